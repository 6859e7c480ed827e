// One fit of the default method: the loss plus a decay for each parameter, minimized over all rows at once.
#pragma once

#include "ganglion/models/mlp/detail/learners.hpp"
#include "ganglion/optim/preconditioned_lbfgs.hpp"

namespace ganglion::detail {

/// The floating-point operations of one gradient, with the activations at their equivalent in time.
inline double count_gradient_operations(const Layout& layout, Index row_count) {
  return static_cast<double>(row_count) * (6 * static_cast<double>(layout.parameter_count) +
                                           20 * static_cast<double>(layout.activation_count));
}

/// Counts the work of a search for settings, reports it as epoch 0, and notices cancellation.
class SearchMonitor {
 public:
  explicit SearchMonitor(const TrainOptions& options) : options_(options) {}

  /// Records a step.
  GANGLION_COLD void record_step(double operations, double loss) {
    constexpr double callback_interval = 2e8;  // In operations: about 10 ms.
    operation_count_ += operations;
    if (is_cancelled_ || operation_count_ < next_callback_) return;
    next_callback_ = operation_count_ + callback_interval;
    bool should_continue = true;
    options_.cluster.run_collectively([&] {
      if (options_.callback)
        should_continue = options_.callback({0, options_.epochs.value_or(max_epochs), loss});
    });
    is_cancelled_ = detail::is_cancelled(options_, !should_continue);
  }

  bool is_cancelled() const { return is_cancelled_; }
  double operation_count() const { return operation_count_; }

  static constexpr std::int64_t max_epochs = 2000;

 private:
  const TrainOptions& options_;
  double operation_count_ = 0, next_callback_ = 0;
  bool is_cancelled_ = false;
};

/// `count` evenly spaced rows of all ranks, or all rows if there are no more.
template <class T>
GANGLION_COLD Dataset<T> select_spaced_rows(const Dataset<T>& data, Index count, std::uint64_t seed = 0) {
  if (count >= data.total_row_count()) return data;
  const double spacing = static_cast<double>(data.total_row_count()) / static_cast<double>(count);
  std::vector<Index> indices;
  Random random(seed);
  for (Index i = 0; i < count; ++i) {
    // A random row of each interval, since a table may be periodic.
    const double position = static_cast<double>(i) + random.uniform();
    const Index index = static_cast<Index>(position * spacing) - data.rank_offset();
    if (index >= 0 && index < data.row_count() && (indices.empty() || indices.back() != index))
      indices.push_back(index);
  }
  Dataset<T> sample = data.select_rows(std::move(indices));
  return sample.total_weight() > 0 ? sample : data;
}

/// Adds half the sum of decay[i] (parameter[i] - center[i])^2 to the mean loss on `data`, from the network's
/// present weights.
template <class T>
class PenalizedFit final : public PenalizedObjective<T> {
 public:
  GANGLION_COLD PenalizedFit(Network<T>& net, Evaluator<T>& evaluator, const Dataset<T>& data,
                             Buffer<T> decay, const Buffer<T>* center = nullptr)
      : net_(net),
        evaluator_(evaluator),
        data_(data),
        decay_(std::move(decay)),
        center_(center ? *center : Buffer<T>(decay_.size())),
        offsets_(decay_),
        penalty_gradient_(decay_) {}

  /// Takes at most `max_steps` steps that are part of a search. Returns the last objective.
  GANGLION_COLD double minimize(std::int64_t max_steps, SearchMonitor& monitor) {
    PreconditionedLbfgsSolver<T> solver(*this);
    for (bool is_improving = true; is_improving && max_steps > 0 && !monitor.is_cancelled(); --max_steps) {
      {
        const kernel::FlushSubnormals flush;
        is_improving = solver.step();
      }
      monitor.record_step(std::exchange(operation_count_, 0), solver.value().loss);
    }
    return solver.value().objective;
  }

  const Dataset<T>& data() const { return data_; }
  Index row_count() const override { return data_.total_row_count(); }
  Buffer<T>& parameters() override { return net_.parameters; }
  const Buffer<T>& decay() const override { return decay_; }

  GANGLION_COLD ObjectiveValue evaluate(T* gradient) override {
    ObjectiveValue value = evaluator_.evaluate(data_, Derivatives::gradient);
    assign_step(offsets_, net_.parameters, -1, center_);
    kernel::scale_columns(penalty_gradient_.data(), offsets_.data(), decay_.data(), nullptr, 1,
                          decay_.size());
    value.objective += static_cast<double>(dot(offsets_, penalty_gradient_)) / 2;
    kernel::combine(gradient, 1, evaluator_.derivatives().get(), 1, penalty_gradient_.data(), decay_.size());
    operation_count_ += count_gradient_operations(net_, data_.total_row_count());
    return value;
  }

  GANGLION_COLD View<T> compute_curvature() override {
    evaluator_.evaluate(select_spaced_rows(data_, curvature_row_count(), curvature_count_++),
                        Derivatives::normal_equations);
    operation_count_ += curvature_cost() * count_gradient_operations(net_, data_.total_row_count());
    return {evaluator_.derivatives().get(), decay_.size(), decay_.size(), evaluator_.stride()};
  }

  Index curvature_row_count() const override {
    constexpr Index min_row_count = 256, residuals_per_parameter = 4;
    return std::min(data_.total_row_count(),
                    min_row_count + residuals_per_parameter * decay_.size() / net_.outputs());
  }

  double curvature_cost() const override {
    constexpr double max_parameter_count = 2048;  // Beyond this, solving with the factor dominates a step.
    constexpr double relative_speed = 2;          // Of these large products, over that of a gradient.
    const auto size = static_cast<double>(decay_.size());
    if (size > max_parameter_count) return std::numeric_limits<double>::max();
    return size * size * (static_cast<double>(curvature_row_count() * net_.outputs()) + size / 2) /
           (relative_speed * count_gradient_operations(net_, data_.total_row_count()));
  }

 private:
  Network<T>& net_;
  Evaluator<T>& evaluator_;
  const Dataset<T>& data_;
  Buffer<T> decay_, center_, offsets_, penalty_gradient_;
  double operation_count_ = 0;
  std::uint64_t curvature_count_ = 0;
};

/// How an input's decay grows as the squared norm of its weights falls.
struct InputPenalty {
  double max_factor = 1;
  double exponent = 1;
};

/// A factor of each input's decay: about 1 for those with the largest weights, and up to max_factor for the
/// others. It is the quadratic bound of a concave penalty on each input's weights, which removes irrelevant
/// inputs.
template <class T>
GANGLION_COLD std::vector<double> compute_input_factors(const Layout& layout, const Buffer<T>& parameters,
                                                        const InputPenalty& penalty) {
  const Index unit_count = layout.layer(0).unit_count;
  std::vector<double> factors(to_size(layout.inputs()));
  double sum = 0, sum_of_squares = 0;
  for (const T* weights = parameters.data(); double& squared_norm : factors) {
    squared_norm = static_cast<double>(kernel::dot(weights, weights, unit_count));
    sum += squared_norm;
    sum_of_squares += squared_norm * squared_norm;
    weights += unit_count;
  }
  for (double& factor : factors)
    factor = sum_of_squares > 0 ? 1 / std::lerp(std::pow(factor * sum / sum_of_squares, penalty.exponent),
                                                1.0, 1 / penalty.max_factor)
                                : 1;
  return factors;
}

/// Each parameter's decay, which is `decay` for most weights. `input_factors` may be empty.
template <class T>
GANGLION_COLD Buffer<T> make_decays(const Layout& layout, double decay,
                                    const std::vector<double>& input_factors) {
  constexpr double bias_factor = 0.1;  // For hidden layers; the outputs' biases are free.
  Buffer<T> decays(layout.parameter_count);
  for (const Layer& layer : layout.layers) {
    for (Index i = 0; i < layer.input_count; ++i) {
      const double factor = layer.input_offset == 0 && !input_factors.empty() ? input_factors[to_size(i)] : 1;
      std::fill_n(&decays[layer.weight_offset + i * layer.unit_count], layer.unit_count,
                  static_cast<T>(decay * factor));
    }
    if (layer.has_bias && &layer != &layout.last_layer())
      std::fill_n(&decays[layer.bias_offset], layer.unit_count, static_cast<T>(decay * bias_factor));
    if (layer.has_gain) std::fill_n(&decays[layer.gain_offset], layer.unit_count, static_cast<T>(decay));
  }
  return decays;
}

}  // namespace ganglion::detail
