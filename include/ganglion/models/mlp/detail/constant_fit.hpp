// The loss of the best constant prediction, under any of the network's losses.
#pragma once

#include "ganglion/models/mlp/detail/evaluator.hpp"

namespace ganglion::detail {

/// A table row's target for one output, standardized.
template <class T>
double read_target(const Network<T>& net, const Dataset<T>& data, Index row, Index output) {
  const T target = data.has_labels() ? net.label_encoding().encode(data.label(row), output)
                                     : (*data.tables().targets.values)(row, output);
  return static_cast<double>(net.output_scaling.transform(target, output));
}

/// The least mean Huber loss of a constant on one output's standardized targets. `fractions` are the rows'
/// weights, which sum to 1 over the ranks, and `limit` is where the loss becomes linear.
GANGLION_COLD inline double minimize_huber_loss(const std::vector<double>& targets,
                                                const std::vector<double>& fractions, double limit,
                                                const Cluster& cluster) {
  constexpr int bisection_count = 30;
  // The mean loss at a constant, and its derivative.
  const auto evaluate = [&](double constant) {
    std::array<double, 2> sums{};
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const double error = constant - targets[i], clamped = std::clamp(error, -limit, limit);
      sums[0] += fractions[i] * clamped * (error - clamped / 2);
      sums[1] += fractions[i] * clamped;
    }
    cluster.sum(sums.data(), 2);
    return sums;
  };
  double constant = 0, step = 1;
  while (evaluate(-step)[1] > 0 || evaluate(step)[1] < 0) step *= 2;
  for (int i = 0; i < bisection_count; ++i) constant -= std::copysign(step /= 2, evaluate(constant)[1]);
  return evaluate(constant)[0] / std::min(limit, 1.0);
}

/// The least mean loss of a constant on one output. `limit` is that of the Huber loss.
template <class T>
GANGLION_NOINLINE double minimize_constant_loss(const Network<T>& net, const Dataset<T>& data, Index output,
                                                Loss loss, double limit) {
  if (loss == Loss::absolute || loss == Loss::huber) {
    std::vector<double> targets(to_size(data.row_count())), fractions = targets;
    for (Index i = 0; i < data.row_count(); ++i) {
      fractions[to_size(i)] = data.weight(data.table_row(i)) / data.total_weight();
      targets[to_size(i)] = fractions[to_size(i)] > 0 ? read_target(net, data, data.table_row(i), output) : 0;
    }
    return minimize_huber_loss(targets, fractions,
                               loss == Loss::huber ? limit : double{std::numeric_limits<float>::epsilon()},
                               data.cluster());
  }
  // Under the other losses the best constant is the mean. The second pass sums the squares around it.
  const auto compute_mean = [&](const auto& get_value) {
    double sum = 0;
    for (Index i = 0; i < data.row_count(); ++i) {
      const Index row = data.table_row(i);
      if (data.weight(row) > 0) sum += data.weight(row) * get_value(read_target(net, data, row, output));
    }
    return data.cluster().total(sum) / data.total_weight();
  };
  const double mean = compute_mean(std::identity());
  if (loss == Loss::squared)
    return compute_mean([&](double target) { return (target - mean) * (target - mean) / 2; });
  const auto get_entropy = [](double p) { return p > 0 && p < 1 ? -p * std::log(p) : 0; };
  return get_entropy(mean) + (loss == Loss::binary_cross_entropy ? get_entropy(1 - mean) : 0);
}

template <class T>
GANGLION_COLD ObjectiveValue evaluate_constant(const Network<T>& net, const Dataset<T>& data, Loss loss,
                                               double huber_delta) {
  ObjectiveValue value;
  for (Index j = 0; j < net.outputs(); ++j) {
    const double mean = minimize_constant_loss(
        net, data, j, loss, huber_delta * static_cast<double>(net.output_scaling.factor(j)));
    value.objective += mean;
    value.loss += mean * get_loss_unit(net, loss, huber_delta, j);
  }
  return value;
}

/// Report::constant_loss, in the units of options.measure.
template <class T>
double measure_constant(const Network<T>& net, const Dataset<T>& data, Loss loss,
                        const TrainOptions& options) {
  if (options.measure == Measure::loss) return evaluate_constant(net, data, loss, options.huber_delta).loss;
  return evaluate_constant(net, data, Loss::absolute, 1).loss * data.total_weight() *
         data.tables().max_weight * static_cast<double>(net.outputs());
}

}  // namespace ganglion::detail
