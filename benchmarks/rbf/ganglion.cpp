// The basis-function network on the peaks surface.
#include <format>
#include <ganglion/rbf.hpp>

#include "examples/support/peaks.hpp"
#include "support/timing.hpp"

namespace gn = ganglion;

int main() {
  const auto data = example::sample_peaks<float>(2000, 1), test = example::sample_peaks<float>(100000, 2);
  const auto format_rmse = [&](const gn::Rbf<float>& net) {
    return std::format("RMSE {:g}", gn::rmse(test.Y, net.predict(test.X)));
  };
  const gn::Rbf<float> untrained(2, 150);
  gn::Rbf<float> net = untrained;
  const double fit_seconds = bench::measure_seconds(9, [&] { gn::train(net = untrained, data.X, data.Y); });
  bench::print_result("Fit peaks, 150 units", "ganglion", 1e3 * fit_seconds, "ms",
                      "chooses width and decay; " + format_rmse(net));
  const double solve_seconds =
      bench::measure_seconds(9, [&] { gn::train(net, data.X, data.Y, {.weight_decay = 1e-9}); });
  bench::print_result("Solve for the weights alone", "ganglion", 1e3 * solve_seconds, "ms", format_rmse(net));
  bench::print_result("Predict, a row", "ganglion",
                      1e4 * bench::measure_seconds(9, [&] { bench::do_not_optimize(net.predict(test.X)); }),
                      "ns");
  const double learn_seconds = bench::measure_seconds(9, [&] {
    for (gn::Index i = 0; i < test.X.rows(); ++i) net.learn(test.X.row(i), test.Y(i, 0), 0.1f);
  });
  bench::print_result("On-line step", "ganglion", 1e4 * learn_seconds, "ns");
}
