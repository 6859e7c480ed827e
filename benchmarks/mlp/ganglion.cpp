// The network's main workloads, through the public interface.
#include <format>
#include <ganglion/mlp.hpp>

#include "examples/support/fashion_mnist.hpp"
#include "support/problems.hpp"
#include "support/timing.hpp"

namespace gn = ganglion;

namespace {

std::string format_memory(double mebibytes) {
  return std::format("adds {:g} MiB", std::round(mebibytes * 10) / 10);
}

void time_fashion_mnist() {
  const auto training = fashion_mnist::load_split("train"), test = fashion_mnist::load_split("t10k");
  gn::Mlp<float> net({784, 128, 10}, {.hidden = gn::Activation::relu, .output = gn::Activation::softmax});
  std::vector<double> epoch_seconds;
  const double start = bench::get_time();
  double epoch_start = start;
  const auto record_epoch = [&](const gn::Progress&) {
    epoch_seconds.push_back(bench::get_time() - epoch_start);
    epoch_start = bench::get_time();
    return true;
  };
  const double training_memory = bench::measure_added_mebibytes([&] {
    gn::train(net, training.images, training.labels, gn::Adam{.rate = 1e-3, .batch = 64},
              {.epochs = 5, .callback = record_epoch});
  });
  const double total_seconds = bench::get_time() - start;
  bench::print_result(
      "Train 784-128-10, an epoch", "ganglion", bench::compute_median(epoch_seconds), "s",
      std::format("{:g}% after 5; {}", 100 * gn::accuracy(test.labels, net.classify(test.images)),
                  format_memory(training_memory)));
  bench::print_result("Train 784-128-10, an epoch", "ganglion, whole call / 5", total_seconds / 5, "s",
                      "with checks, scaling and the final loss");

  const auto predict = [&] { bench::do_not_optimize(net.predict(test.images)); };
  const double prediction_memory = bench::measure_added_mebibytes(predict);
  bench::print_result("Predict 784-128-10, a row", "ganglion",
                      bench::measure_seconds(31, predict) / 1e4 * 1e9, "ns",
                      format_memory(prediction_memory));
}

void time_regression() {
  const auto data = bench::make_smooth_data<float>(100000, 16, 1);
  gn::Mlp<float> net({16, 64, 64, 1});
  const auto train = [&] { gn::train(net, data.X, data.Y, gn::Adam{.batch = 32}, {.epochs = 5}); };
  const double training_memory = bench::measure_added_mebibytes(train);
  bench::print_result("Train 16-64-64-1, a sample", "ganglion", bench::measure_seconds(5, train) / 5e5 * 1e9,
                      "ns", format_memory(training_memory));

  const auto predict = [&] { bench::do_not_optimize(net.predict(data.X)); };
  const double prediction_memory = bench::measure_added_mebibytes(predict);
  bench::print_result("Predict 16-64-64-1, a row", "ganglion",
                      bench::measure_seconds(31, predict) / 1e5 * 1e9, "ns",
                      format_memory(prediction_memory));
}

void time_single_sample(const std::string& name, const std::vector<gn::Index>& sizes) {
  const gn::Mlp<float> net(sizes);
  const gn::Matrix<float> X = bench::make_smooth_data<float>(256, net.inputs(), 1).X;
  Eigen::VectorXf y(net.outputs());
  const double seconds = bench::measure_seconds(31, [&] {
    for (gn::Index i = 0; i < 20000; ++i) {
      net.evaluate(X.row(i & 255), y);
      bench::do_not_optimize(y[0]);
    }
  });
  bench::print_result("One sample, " + name, "ganglion", seconds / 2e4 * 1e9, "ns");
}

void time_peaks_fit() {
  std::vector<double> times;
  int converged_count = 0;
  double training_memory = 0;
  for (std::uint64_t seed = 0; seed < 9; ++seed) {
    const auto data = example::sample_peaks<float>(2000, seed);
    gn::Mlp<float> net({2, 20, 20, 1}, {.seed = seed});
    const auto fit = [&] {
      times.push_back(bench::measure_seconds(1, [&] { gn::train(net, data.X, data.Y, {.goal = 4e-4}); }));
    };
    training_memory = std::max(training_memory, bench::measure_added_mebibytes(fit));
    converged_count += gn::rmse(data.Y, net.predict(data.X)) <= 0.02 ? 1 : 0;
  }
  bench::print_result("Fit peaks to RMSE 0.02", "ganglion", bench::compute_median(times), "s",
                      std::format("{} of 9 reach it; {}", converged_count, format_memory(training_memory)));
}

void time_online_step() {
  const auto data = bench::make_smooth_data<float>(256, 8, 1);
  gn::Mlp<float> net({8, 16, 1});
  const double seconds = bench::measure_seconds(31, [&] {
    for (gn::Index i = 0; i < 20000; ++i) net.learn(data.X.row(i & 255), data.Y.row(i & 255), 0.01F);
  });
  bench::print_result("On-line step, 8-16-1", "ganglion", seconds / 2e4 * 1e9, "ns");
}

}  // namespace

int main() {
  time_peaks_fit();
  time_regression();
  time_fashion_mnist();
  time_single_sample("8-16-1", {8, 16, 1});
  time_single_sample("16-32-32-4", {16, 32, 32, 4});
  time_single_sample("16-64-64-1", {16, 64, 64, 1});
  time_online_step();
}
