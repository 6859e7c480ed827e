// FANN on single samples.
#include <floatfann.h>

#include <memory>

#include "support/problems.hpp"
#include "support/timing.hpp"

namespace {

using Network = std::unique_ptr<fann, void (*)(fann*)>;

Network make_network(const std::vector<unsigned>& sizes) {
  Network net(fann_create_standard_array(static_cast<unsigned>(sizes.size()), sizes.data()), fann_destroy);
  fann_set_activation_function_hidden(net.get(), FANN_SIGMOID_SYMMETRIC);
  fann_set_activation_function_output(net.get(), FANN_LINEAR);
  fann_set_learning_rate(net.get(), 0.01F);
  return net;
}

void time_single_sample(const std::string& name, const std::vector<unsigned>& sizes) {
  const Network net = make_network(sizes);
  auto data = bench::make_smooth_data<float>(256, sizes[0], 1);
  const double seconds = bench::measure_seconds(11, [&] {
    for (Eigen::Index i = 0; i < 10000; ++i)
      bench::do_not_optimize(*fann_run(net.get(), &data.X(i & 255, 0)));
  });
  bench::print_result("One sample, " + name, "FANN", seconds / 1e4 * 1e9, "ns");
}

}  // namespace

int main() {
  time_single_sample("8-16-1", {8, 16, 1});
  time_single_sample("16-32-32-4", {16, 32, 32, 4});
  time_single_sample("16-64-64-1", {16, 64, 64, 1});

  const Network net = make_network({8, 16, 1});
  auto data = bench::make_smooth_data<float>(256, 8, 1);
  const double seconds = bench::measure_seconds(31, [&] {
    for (Eigen::Index i = 0; i < 20000; ++i) fann_train(net.get(), &data.X(i & 255, 0), &data.Y(i & 255, 0));
  });
  bench::print_result("On-line step, 8-16-1", "FANN", seconds / 2e4 * 1e9, "ns");
}
