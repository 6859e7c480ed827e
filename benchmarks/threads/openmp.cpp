// Compares two threads with one.
#include <ganglion/mlp.hpp>
#include <ganglion/som.hpp>

#include "examples/support/fashion_mnist.hpp"
#include "support/clusters.hpp"
#include "support/problems.hpp"
#include "support/timing.hpp"

namespace gn = ganglion;

namespace {

/// The runs alternate, so that transient system load affects both thread counts equally.
template <class Function>
void compare_thread_counts(const std::string& workload, int run_count, const Function& function) {
  std::vector<double> one_thread_times, two_thread_times;
  for (int run = 0; run < run_count; ++run) {
    one_thread_times.push_back(bench::measure_seconds(1, [&] { function(1); }));
    two_thread_times.push_back(bench::measure_seconds(1, [&] { function(2); }));
  }
  bench::print_result(workload, "one thread", 1e3 * bench::compute_median(one_thread_times), "ms");
  bench::print_result(workload, "ganglion", 1e3 * bench::compute_median(two_thread_times), "ms",
                      "two threads");
}

void time_som_training(const std::string& workload, const gn::Matrix<float>& X, gn::Index grid_width) {
  compare_thread_counts(workload, 11, [&](int thread_count) {
    gn::Som<float> som(X.cols(), gn::Grid::rectangular(grid_width, grid_width));
    gn::train(som, X, {.epochs = 10, .threads = thread_count});
  });
}

template <class Method>
void time_mlp_training(const std::string& workload, const gn::Mlp<float>& untrained, gn::Index row_count,
                       const Method& method, int epoch_count) {
  const auto data = bench::make_smooth_data<float>(row_count, untrained.inputs(), 1);
  compare_thread_counts(workload, 11, [&](int thread_count) {
    gn::Mlp<float> net = untrained;
    gn::train(net, data.X, data.Y, method, {.epochs = epoch_count, .threads = thread_count});
  });
}

}  // namespace

int main() {
  const auto fashion = fashion_mnist::load_split("train");
  time_som_training("Batch map 20x20, Fashion-MNIST", fashion.images, 20);
  time_som_training("Batch map 30x30, 200,000 x 16", bench::make_clusters(200000, 16), 30);

  const gn::Mlp<float> regressor({16, 64, 64, 1}),
      classifier({784, 128, 10}, {.hidden = gn::Activation::relu, .output = gn::Activation::softmax});
  const gn::Matrix<float> X = bench::make_smooth_data<float>(100000, 16, 1).X;
  compare_thread_counts("Predict 16-64-64-1", 101, [&](int thread_count) {
    bench::do_not_optimize(regressor.predict(X, thread_count));
  });
  compare_thread_counts("Predict 784-128-10", 101, [&](int thread_count) {
    bench::do_not_optimize(classifier.predict(fashion.images.topRows(10000), thread_count));
  });

  time_mlp_training("L-BFGS, 16-64-64-1, 100,000 rows", regressor, 100000, gn::Lbfgs{}, 10);
  time_mlp_training("Levenberg-Marquardt, 2-20-20-1, 20,000 rows", gn::Mlp<float>({2, 20, 20, 1}), 20000,
                    gn::LevenbergMarquardt{}, 5);
  time_mlp_training("Adam, batches of 4,096, 16-64-64-1", regressor, 100000, gn::Adam{.batch = 4096}, 10);
}
