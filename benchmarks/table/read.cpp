// Reads and writes CSV files. The files stay in the temporary directory for the peers, which remove them.
#include <cstdlib>
#include <ganglion/io/table.hpp>
#include <ganglion/mlp.hpp>

#include "support/timing.hpp"

namespace gn = ganglion;
namespace fs = std::filesystem;

namespace {

std::vector<std::string> make_column_names(int column_count) {
  std::vector<std::string> names;
  names.reserve(static_cast<std::size_t>(column_count));
  for (int i = 0; i < column_count; ++i) names.push_back("x" + std::to_string(i));
  return names;
}

std::string quote_fields(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) quoted += c == ',' || c == '\n' ? std::string{'"', c, '"'} : std::string{c};
  quoted.pop_back();
  return quoted;
}

/// Writes a file of about `megabytes` by repeating the rows of `text`.
fs::path write_repeated_rows(const std::string& name, const std::string& text, double megabytes) {
  fs::path path = fs::temp_directory_path() / "ganglion-tables" / (name + ".csv");
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  const std::string rows = text.substr(text.find('\n') + 1);
  for (file << text; static_cast<double>(file.tellp()) < megabytes * 1e6;) file << rows;
  return path;
}

template <class T>
void time_reading(const std::string& workload, const std::string& implementation, const fs::path& path,
                  int run_count) {
  const double seconds = bench::measure_seconds(run_count, [&] {
    gn::Table<T> table = gn::read_table<T>(path);
    if (table.has("kind")) {
      bench::do_not_optimize(table.labels("kind"));
      bench::do_not_optimize(table.numbers(make_column_names(8)));
    } else {
      bench::do_not_optimize(std::move(table).numbers());
    }
  });
  const auto bytes = static_cast<double>(fs::file_size(path));
  bench::print_result(workload, implementation, seconds / bytes * 1e9, "s/GB",
                      std::to_string(static_cast<int>(bytes / seconds / 1e6)) + " MB/s");
}

}  // namespace

int main() {
  gn::Random random(1);
  const gn::Matrix<float> decimals = random.uniform_matrix<float>(5000, 16, -100, 100);
  const Eigen::MatrixXi pixels = random.uniform_matrix<float>(200, 784, -200, 256).cwiseMax(0.f).cast<int>();
  const Eigen::VectorXi labels = random.uniform_matrix<float>(5000, 1, 0, 2.99).cast<int>();
  const gn::Matrix<double> rounded = (decimals.leftCols(8).cast<double>() * 100).array().round() / 100;
  const gn::Sheet decimal_sheet = gn::Sheet().add(make_column_names(16), decimals);
  const std::pair<std::string, std::string> files[] = {
      {"decimals", decimal_sheet.text()},
      {"decimal commas", decimal_sheet.text({';', ','})},
      {"all quoted", quote_fields(decimal_sheet.text())},
      {"full precision",
       gn::Sheet().add(make_column_names(16), random.uniform_matrix<double>(5000, 16)).text()},
      {"pixels", gn::Sheet().add(make_column_names(784), pixels).text()},
      {"with labels", gn::Sheet()
                          .add(make_column_names(8), rounded)
                          .add_labels("kind", labels, {"ash", "oak, red", "elm"})
                          .text()}};
  for (const auto& [name, text] : files) {
    const fs::path path = write_repeated_rows(name, text, 30);
    time_reading<float>("Read 30 MB, " + name, "ganglion", path, 3);
    time_reading<double>("Read 30 MB, " + name, "ganglion, double", path, 3);
  }
  for (const int megabytes : {1, 100, 1000}) {
    const fs::path path = write_repeated_rows("sized", decimal_sheet.text(), megabytes);
    time_reading<float>("Read " + std::to_string(megabytes) + " MB, decimals", "ganglion", path, 3);
    fs::remove(path);
  }
  const auto bytes = static_cast<double>(decimal_sheet.text().size());
  const double seconds = bench::measure_seconds(9, [&] { bench::do_not_optimize(decimal_sheet.text()); });
  bench::print_result("Write decimals", "ganglion", seconds / bytes * 1e9, "s/GB",
                      std::to_string(static_cast<int>(bytes / seconds / 1e6)) + " MB/s");
}
