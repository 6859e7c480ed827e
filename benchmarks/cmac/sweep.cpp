// Detects performance discontinuities: times online learning and batch prediction for every storage and
// field, from 1 to 12 inputs and 3 to 64 layers. With any argument, it also prints all times on stderr.
#include <format>
#include <ganglion/cmac.hpp>

#include "benchmarks/support/timing.hpp"

namespace gn = ganglion;

constexpr gn::Index input_counts[] = {1, 2, 3, 4, 6, 8, 12},
                    layer_counts[] = {3, 4, 8, 13, 16, 17, 32, 47, 64};
using TimeGrid = Eigen::Matrix<double, std::size(input_counts), std::size(layer_counts)>;

/// Chooses levels that give about 2^16 cells, or two blocks on each axis if that is more.
gn::Cmac<float> make_cmac(gn::Index input_count, gn::Index layer_count, gn::Storage storage,
                          gn::Field field) {
  const double blocks =
      std::pow(65536.0 / static_cast<double>(layer_count), 1 / static_cast<double>(input_count));
  const gn::Axis axis{.levels = std::max(std::lround(blocks) - 1, 1L) * layer_count};
  return gn::Cmac<float>(std::vector<gn::Axis>(static_cast<std::size_t>(input_count), axis),
                         {.layers = layer_count,
                          .hash_size = storage == gn::Storage::plain ? 0 : 1 << 18,
                          .checked = storage == gn::Storage::checked,
                          .field = field});
}

/// Returns the maximum ratio, between adjacent sizes, of time / (input count x layer count).
double compute_max_growth(const TimeGrid& times) {
  const auto get_normalized_time = [&](gn::Index i, gn::Index j) {
    return times(i, j) / static_cast<double>(input_counts[i] * layer_counts[j]);
  };
  double max_growth = 0;
  for (gn::Index i = 0; i < times.rows(); ++i) {
    for (gn::Index j = 0; j < times.cols(); ++j) {
      if (i > 0) max_growth = std::max(max_growth, get_normalized_time(i, j) / get_normalized_time(i - 1, j));
      if (j > 0) max_growth = std::max(max_growth, get_normalized_time(i, j) / get_normalized_time(i, j - 1));
    }
  }
  return max_growth;
}

void print_summary(const std::string& workload, const TimeGrid& times, bool verbose) {
  const std::string note =
      std::format("{:.0f} ns at 1 x 3, {:.0f} ns at 12 x 64; steepest step {:.2f}", times(0, 0),
                  times(times.rows() - 1, times.cols() - 1), compute_max_growth(times));
  bench::print_result(workload, "ganglion", times(3, 4), "ns", note);
  for (gn::Index i = 0; verbose && i < times.rows(); ++i) {
    for (gn::Index j = 0; j < times.cols(); ++j)
      std::fprintf(stderr, j + 1 < times.cols() ? "%6.1f" : "%6.1f\n", times(i, j));
  }
}

int main(int argc, char**) {
  constexpr gn::Index row_count = 4000;
  const std::string storages[] = {"plain", "hashed", "checked"}, fields[] = {"binary", "linear", "quadratic"};
  gn::Random random(1);
  for (int configuration = 0; configuration < 9; ++configuration) {
    TimeGrid learn_times, predict_times;
    for (gn::Index i = 0; i < learn_times.rows(); ++i) {
      const gn::Matrix<float> X = random.uniform_matrix<float>(row_count, input_counts[i], 0, 1);
      for (gn::Index j = 0; j < learn_times.cols(); ++j) {
        gn::Cmac<float> cmac = make_cmac(input_counts[i], layer_counts[j], gn::Storage(configuration / 3),
                                         gn::Field(configuration % 3));
        learn_times(i, j) = 1e9 / row_count * bench::measure_seconds(7, [&] {
                              for (gn::Index row = 0; row < row_count; ++row)
                                cmac.learn(X.row(row), X(row, 0), 0.1F);
                            });
        predict_times(i, j) =
            1e9 / row_count * bench::measure_seconds(5, [&] { bench::do_not_optimize(cmac.predict(X)); });
      }
    }
    const std::string name =
        "CMAC, 4 inputs x 16 layers, " + storages[configuration / 3] + ", " + fields[configuration % 3];
    print_summary(name + ": learn", learn_times, argc > 1);
    print_summary(name + ": a row of predict", predict_times, argc > 1);
  }
}
