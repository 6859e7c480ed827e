// The BP network's default training over functions, rows, inputs, noise, widths and depths. Each cell is also
// trained with twice the rows and with twice the width, which should cost at most 10% and 25% in error.
//
//   sweep                  the default design
//   sweep 0-5 12           these cells of it
//   sweep friedman,3000,20,0.1,16,2     one cell: function, rows, inputs, noise, width and hidden layers
//
// The options --seeds=N (3) and --base, which skips the doubled runs, save time.
#include <ctime>
#include <ganglion/mlp.hpp>
#include <numbers>
#include <sstream>

#include "support/timing.hpp"

namespace gn = ganglion;

namespace {

/// For a regression, `noise` is a fraction of the targets' standard deviation; for classes, that of the
/// labels which are drawn at random.
struct Cell {
  std::string function;
  gn::Index row_count, input_count;
  double noise;
  gn::Index width, layer_count;
};

/// Every value of each factor occurs with several values of the others.
const Cell default_design[] = {{"sine", 20, 1, 0, 4, 1},
                               {"sine", 20, 1, 0.3, 64, 1},
                               {"sine", 200, 10, 0.1, 8, 2},
                               {"sine", 100000, 1, 1, 8, 1},
                               {"bump", 100, 2, 0.3, 16, 2},
                               {"bump", 1000, 2, 0, 16, 1},
                               {"bump", 3000, 20, 0.1, 64, 2},
                               {"linear", 50, 20, 0.3, 32, 1},
                               {"linear", 300, 200, 1, 16, 1},
                               {"linear", 10000, 50, 1, 64, 2},
                               {"friedman", 100, 5, 0, 8, 1},
                               {"friedman", 500, 10, 0.2, 32, 1},
                               {"friedman", 3000, 200, 0.2, 16, 1},
                               {"friedman", 3000, 5, 0, 16, 2},
                               {"friedman", 30000, 10, 1, 4, 2},
                               {"kink", 300, 3, 0.1, 4, 1},
                               {"kink", 5000, 8, 0.3, 16, 1},
                               {"rings", 40, 2, 0, 8, 1},
                               {"rings", 500, 10, 0.2, 64, 1},
                               {"rings", 20000, 2, 0.2, 8, 2},
                               {"checker", 1000, 2, 0, 16, 2},
                               {"checker", 2000, 50, 0.1, 16, 1}};

constexpr gn::Index class_count = 3, test_row_count = 10000;
constexpr double max_row_ratio = 1.1, max_width_ratio = 1.25;
/// The square root of float's epsilon: below it the squared error is lost against the targets' variance.
constexpr double error_floor = 3.5e-4;

bool has_classes(const Cell& cell) { return cell.function == "rings" || cell.function == "checker"; }

/// The target, or the label, of a row of inputs in [-1, 1]. Only "linear" uses more than the first five.
double compute_target(const Cell& cell, const float* row) {
  using std::numbers::pi;
  const auto x = [&](gn::Index j) { return j < cell.input_count ? double{row[j]} : 0; };
  const auto u = [&](gn::Index j) { return (x(j) + 1) / 2; };
  if (cell.function == "sine") return std::sin(5 * x(0)) + x(0);
  if (cell.function == "bump") return std::exp(-4 * (x(0) * x(0) + x(1) * x(1))) + x(0) * x(1) / 2;
  if (cell.function == "kink") return std::abs(x(0) + x(1) / 2) + std::max(x(1), x(2));
  if (cell.function == "friedman")
    return 10 * std::sin(pi * u(0) * u(1)) + 5 * x(2) * x(2) + 10 * u(3) + 5 * u(4);
  if (cell.function == "rings") return std::min(std::floor(2.5 * (x(0) * x(0) + x(1) * x(1))), 2.0);
  if (cell.function == "checker") return std::fmod(std::floor(3 * u(0)) + std::floor(2 * u(1)), 3);
  gn::detail::require(cell.function == "linear", "function: expected one of the design's, got ",
                      cell.function);
  double sum = 0;
  for (gn::Index j = 0; j < cell.input_count; ++j) sum += x(j) / std::sqrt(static_cast<double>(j + 1));
  return sum;
}

Eigen::VectorXf compute_targets(const Cell& cell, const gn::Matrix<float>& X) {
  Eigen::VectorXf Y(X.rows());
  for (gn::Index i = 0; i < X.rows(); ++i) Y[i] = static_cast<float>(compute_target(cell, &X(i, 0)));
  return Y;
}

/// The error against the noiseless function: the RMSE over its standard deviation, or the fraction of wrong
/// classes. A longer table starts with the rows of a shorter one.
double measure_error(const Cell& cell, std::uint64_t seed) {
  const gn::Matrix<float> X = gn::Random(seed + 100).uniform_matrix<float>(cell.row_count, cell.input_count),
                          test_X = gn::Random(99).uniform_matrix<float>(test_row_count, cell.input_count);
  const Eigen::VectorXf expected = compute_targets(cell, test_X);
  const double deviation = std::sqrt((expected.array() - expected.mean()).square().mean());
  Eigen::VectorXf Y = compute_targets(cell, X);
  gn::Random random(seed + 200);
  for (float& y : Y) {
    if (!has_classes(cell)) y += static_cast<float>(cell.noise * deviation * random.normal());
    if (has_classes(cell) && random.uniform() < cell.noise) y = static_cast<float>(random.below(class_count));
  }
  std::vector<gn::Index> sizes(static_cast<std::size_t>(cell.layer_count + 2), cell.width);
  sizes.front() = cell.input_count;
  sizes.back() = has_classes(cell) ? class_count : 1;
  gn::Mlp<float> net(
      sizes, {.output = has_classes(cell) ? gn::Activation::softmax : gn::Activation::linear, .seed = seed});
  if (has_classes(cell)) {
    gn::train(net, X, Y.cast<int>(), {.seed = seed});
    return 1 - gn::accuracy(expected.cast<int>(), net.classify(test_X));
  }
  gn::train(net, X, Y, {.seed = seed});
  return gn::rmse(expected, net.predict(test_X)) / deviation;
}

struct Result {
  std::string name;
  double error, row_ratio, width_ratio, seconds;

  /// Above 1, a ratio exceeds its limit.
  double get_excess() const { return std::max(row_ratio / max_row_ratio, width_ratio / max_width_ratio); }
};

Result measure_cell(const Cell& cell, std::uint64_t seed_count, bool measures_ratios) {
  const auto measure_median = [&](gn::Index row_factor, gn::Index width_factor) {
    Cell scaled = cell;
    scaled.row_count *= row_factor;
    scaled.width *= width_factor;
    std::vector<double> errors;
    errors.reserve(seed_count);
    for (std::uint64_t seed = 0; seed < seed_count; ++seed) errors.push_back(measure_error(scaled, seed));
    return bench::compute_median(errors);
  };
  const std::clock_t start = std::clock();
  const double error = measure_median(1, 1), seconds = static_cast<double>(std::clock() - start) /
                                                       CLOCKS_PER_SEC / static_cast<double>(seed_count);
  const auto measure_ratio = [&](gn::Index row_factor, gn::Index width_factor) {
    return measures_ratios ? std::max(measure_median(row_factor, width_factor), error_floor) /
                                 std::max(error, error_floor)
                           : 1;
  };
  std::ostringstream name;
  name << cell.function << ',' << cell.row_count << ',' << cell.input_count << ',' << cell.noise << ','
       << cell.width << ',' << cell.layer_count;
  return {name.str(), error, measure_ratio(2, 1), measure_ratio(1, 2), seconds};
}

/// Appends the cells that an argument selects.
void parse_cells(std::string argument, std::vector<Cell>& cells) {
  const bool is_cell = argument.contains(',');
  std::ranges::replace(argument, is_cell ? ',' : '-', ' ');
  std::istringstream stream(argument);
  if (is_cell) {
    Cell& cell = cells.emplace_back();
    stream >> cell.function >> cell.row_count >> cell.input_count >> cell.noise >> cell.width >>
        cell.layer_count;
    return gn::detail::require(!stream.fail(), "expected the six values of a cell, got ", argument);
  }
  std::size_t first = std::size(default_design), last = 0;
  const bool has_first = !(stream >> first).fail();
  if (!(stream >> last)) last = first;
  gn::detail::require(has_first && last < std::size(default_design), "expected cells below ",
                      std::size(default_design), ", got ", argument);
  for (; first <= last; ++first) cells.push_back(default_design[first]);
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Cell> cells;
  std::uint64_t seed_count = 3;
  bool measures_ratios = true;
  for (const std::string argument : std::span(argv + 1, argv + argc)) {
    if (argument.starts_with("--seeds=")) {
      seed_count = std::max(std::stoul(argument.substr(argument.find('=') + 1)), 1UL);
    } else if (argument == "--base") {
      measures_ratios = false;
    } else {
      parse_cells(argument, cells);
    }
  }
  if (cells.empty()) cells.assign(std::begin(default_design), std::end(default_design));

  std::vector<Result> results;
  results.reserve(cells.size());
  for (const Cell& cell : cells) results.push_back(measure_cell(cell, seed_count, measures_ratios));
  std::ranges::stable_sort(results, std::greater(), &Result::get_excess);
  for (const Result& result : results) {
    std::ostringstream note;
    note.precision(3);
    if (measures_ratios)
      note << "twice the rows " << result.row_ratio << ", twice the width " << result.width_ratio << "; ";
    note << result.seconds << " s a fit" << (result.get_excess() > 1 ? "; OVER THE LIMIT" : "");
    bench::print_result(result.name, "ganglion", result.error, "error", note.str());
  }
}
