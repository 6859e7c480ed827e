// Test errors with defaults on PROBEN1 (Prechelt, 1994). The variable PROBEN1 names a directory of
// SET.train.csv, SET.validation.csv and SET.test.csv, each with the target in its last columns.
#include <cstdlib>
#include <format>
#include <ganglion/io/table.hpp>
#include <ganglion/mlp.hpp>

#include "support/timing.hpp"

namespace gn = ganglion;

int main() {
  const char* directory = std::getenv("PROBEN1");
  if (directory == nullptr) {
    std::fputs("skipped: set PROBEN1 to the directory of its CSV files\n", stderr);
    return 0;
  }
  const std::pair<std::string, double> data_sets[] = {
      {"cancer1", 1.38}, {"card1", 14.05}, {"diabetes1", 24.10}, {"glass1", 32.70}, {"thyroid1", 2.38}};
  double mean_error = 0, published_mean = 0;
  for (const auto& [name, published_error] : data_sets) {
    const auto read_split = [&](const char* split) {
      return gn::read_table<float>(std::format("{}/{}.{}.csv", directory, name, split)).numbers();
    };
    const gn::Matrix<float> training = read_split("train"), validation = read_split("validation"),
                            test = read_split("test");
    gn::Matrix<float> rows(training.rows() + validation.rows(), training.cols());
    rows << training, validation;
    const gn::Index input_count = rows.cols() - 1;
    const Eigen::VectorXi labels = rows.col(input_count).cast<int>();
    double error = 0;
    const double start = bench::get_time();
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      gn::Mlp<float> net({input_count, 32, labels.maxCoeff() + 1},
                         {.output = gn::Activation::softmax, .seed = seed});
      gn::train(net, rows.leftCols(input_count), labels, {.seed = seed});
      error +=
          100 *
          (1 - gn::accuracy(test.col(input_count).cast<int>(), net.classify(test.leftCols(input_count)))) / 5;
    }
    bench::print_result(name, "ganglion", error, "%",
                        std::format("{:g} s a fit", std::round((bench::get_time() - start) * 20) / 100));
    bench::print_result(name, "published", published_error, "%");
    mean_error += error / 5;
    published_mean += published_error / 5;
  }
  bench::print_result("Mean test error", "ganglion", mean_error, "%");
  bench::print_result("Mean test error", "published", published_mean, "%");
}
