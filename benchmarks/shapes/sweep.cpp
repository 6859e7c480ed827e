// Times untuned layer sizes in each scalar type and storage order. A slow path appears as low GFLOP/s.
#include <format>
#include <ganglion/mlp.hpp>

#include "support/problems.hpp"
#include "support/timing.hpp"

namespace gn = ganglion;

namespace {

struct Shape {
  std::vector<gn::Index> sizes;
  gn::Index batch;
};

struct Times {
  double train, predict;
};

template <class T, int Order>
Times time_rows(const Shape& shape) {
  gn::Mlp<T> net(shape.sizes);
  const gn::Index row_count = std::clamp<gn::Index>(
      20000000 / net.parameter_count() * std::min<gn::Index>(shape.batch, 8), 2048, 50000);
  const auto data = bench::make_smooth_data<T>(row_count, net.inputs(), net.outputs());
  const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Order> X = data.X, Y = data.Y;
  const double train = bench::measure_seconds(
                           3, [&] { gn::train(net, X, Y, gn::Adam{.batch = shape.batch}, {.epochs = 3}); }) /
                       3;
  const double predict = bench::measure_seconds(7, [&] { bench::do_not_optimize(net.predict(X)); });
  return {train / static_cast<double>(row_count) * 1e9, predict / static_cast<double>(row_count) * 1e9};
}

}  // namespace

int main() {
  const Shape shapes[] = {{{3, 7, 1}, 1},        {{5, 33, 2}, 3},         {{17, 17, 17, 3}, 8},
                          {{30, 100, 1}, 17},    {{11, 65, 65, 5}, 50},   {{100, 49, 7}, 1},
                          {{257, 129, 31}, 100}, {{2, 300, 300, 2}, 128}, {{1000, 3, 1000}, 255},
                          {{512, 512, 10}, 512}};
  for (const Shape& shape : shapes) {
    std::string name = std::to_string(shape.sizes[0]);
    for (std::size_t i = 1; i < shape.sizes.size(); ++i) name += std::format("-{}", shape.sizes[i]);
    const Times float_times = time_rows<float, Eigen::RowMajor>(shape),
                double_times = time_rows<double, Eigen::RowMajor>(shape);
    const Times column_major_times = time_rows<float, Eigen::ColMajor>(shape);
    const auto parameter_count = static_cast<double>(gn::Mlp<float>(shape.sizes).parameter_count());
    const auto first_layer_weight_count = static_cast<double>(shape.sizes[0] * shape.sizes[1]);
    const auto print_times = [&](const std::string& workload, double Times::* time, double flop_count) {
      const auto compute_ratio = [&](const Times& other) {
        return std::round(other.*time / float_times.*time * 100) / 100;
      };
      bench::print_result(workload, "ganglion", float_times.*time, "ns",
                          std::format("{:g} GFLOP/s; double {:g} times; column-major {:g} times",
                                      std::round(flop_count / float_times.*time), compute_ratio(double_times),
                                      compute_ratio(column_major_times)));
    };
    print_times(std::format("Train {}, batch {}", name, shape.batch), &Times::train,
                6 * parameter_count - 2 * first_layer_weight_count);
    print_times("Predict " + name, &Times::predict, 2 * parameter_count);
  }
}
