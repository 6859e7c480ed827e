// The objective that the default method minimizes for a Neuron or a Perceptron.
#pragma once

#include "ganglion/kernel/product.hpp"
#include "ganglion/models/neuron/detail/linear_rows.hpp"
#include "ganglion/optim/objective.hpp"

namespace ganglion::detail {

/// strength / 2 times the squared distance of the parameters from `center`, in units of one row's loss.
template <class T>
struct LinearPenalty {
  double strength = 0;
  const T* center = nullptr;  ///< Of all units, or null for zeros.
  bool includes_biases = false;
  /// Grows only logarithmically once the weights exceed 1, so that a sharp boundary stays possible.
  bool is_heavy_tailed = false;
};

/// The total loss of some units over the rows, plus the penalty.
///
/// For threshold units the loss is the cross-entropy of a sigmoid s, whose gradient is the perceptron rule
/// with a smooth step: w += (d - s(z)) x. With a softmax for s, it is the multiclass rule. For other units
/// the loss is half the squared error.
template <class T>
class LinearObjective final : public Objective<T> {
 public:
  struct Settings {
    LinearPenalty<T> penalty{};
    double row_count = 1;  ///< That the rows represent.
    bool uses_softmax = false;
    /// The assumed fraction of random labels. Above 0, a row far on the wrong side has no influence.
    double label_noise = 0;
    bool moves_units_together = false;  ///< Every unit gets the mean gradient, which changes no label.
  };

  /// Of the last evaluation.
  struct Statistics {
    double loss = 0;   ///< Without the penalty.
    double error = 0;  ///< The fraction of wrong outputs or labels, or the standardized mean squared error.
    double curvature = 0;   ///< The mean second derivative of the loss by a net input.
    T min_probability = 1;  ///< Of a row's target.
  };

  /// `parameters` has one row for each unit from `first_unit` on.
  LinearObjective(const LinearRows<T>& rows, const UnitResponse<T>& response, Buffer<T> parameters,
                  Index first_unit, const Settings& initial_settings)
      : settings(initial_settings),
        rows_(rows),
        response_(response),
        parameters_(std::move(parameters)),
        first_unit_(first_unit),
        unit_count_(parameters_.size() / rows.column_count),
        net_inputs_(2 * block_rows * unit_count_),
        outputs_(net_inputs_),
        deltas_(net_inputs_),
        zeros_(unit_count_),
        gradient_(parameters_.size()) {}

  Buffer<T>& parameters() override { return parameters_; }
  bool is_classifier() const { return response_.is_classifier(); }
  Index first_unit() const { return first_unit_; }
  /// The multiplications that give all net inputs.
  Index operation_count() const { return rows_.row_count() * parameters_.size(); }
  const Statistics& statistics() const { return statistics_; }

  ObjectiveValue evaluate(T* gradient) override {
    const Index columns = rows_.column_count;
    statistics_ = {};
    gradient_.fill(0);
    for (Index first = 0; first < rows_.row_count(); first += block_rows) {
      const Index count = std::min(block_rows, rows_.row_count() - first);
      const Padded<const T> inputs = rows_.inputs.padded() + first * columns;
      kernel::compute_net_inputs<T>({{parameters_.padded(), unit_count_, columns, columns}, zeros_.data()},
                                    {inputs.get(), count, columns, columns}, net_inputs_.data());
      if (!response_.is_classifier()) {
        score_targets(first, count);
      } else if (settings.uses_softmax) {
        score_labels(first, count);
      } else {
        score_binary_targets(first, count);
      }
      if (!gradient) continue;
      kernel::multiply_add<T>({.a = {deltas_.data(), unit_count_, count, 1, unit_count_},
                               .b = inputs,
                               .b_stride = columns,
                               .c = gradient_.padded(),
                               .c_stride = columns,
                               .columns = columns});
    }
    kernel::scale(gradient_.data(), static_cast<T>(settings.row_count), gradient_.size());
    const double objective = settings.row_count * statistics_.loss + add_penalty();
    if (settings.moves_units_together) average_gradient();
    if (gradient) std::copy_n(gradient_.data(), gradient_.size(), gradient);
    return {objective, statistics_.error};
  }

  Settings settings;

 private:
  static constexpr Index block_rows = 64;

  /// The outputs of a unit that is no classifier, with their derivatives in deltas_.
  void compute_outputs(Index count) {
    for (Index i = 0; i < count; ++i)
      net_inputs_[i] = net_inputs_[i] * rows_.output_scale + rows_.output_mean;
    if (!response_.function) {
      deltas_.fill(1);
      kernel::activate<T>(response_.activation, net_inputs_.padded(), outputs_.padded(), count, 1);
      return kernel::backpropagate_activation<T>(response_.activation, net_inputs_.padded(),
                                                 outputs_.padded(), deltas_.padded(), count, 1);
    }
    const T relative_step = std::cbrt(std::numeric_limits<T>::epsilon());  // Of the central difference.
    for (Index i = 0; i < count; ++i) {
      const T z = net_inputs_[i], step = relative_step * (1 + std::abs(z));
      outputs_[i] = response_.function(z);
      deltas_[i] = (response_.function(z + step) - response_.function(z - step)) / (2 * step);
    }
  }

  // Each of these adds `count` rows from `first` on to the statistics, and sets their deltas.

  void score_targets(Index first, Index count) {
    compute_outputs(count);
    T error = 0, curvature = 0;
    for (Index i = 0; i < count; ++i) {
      const T fraction = rows_.fractions[first + i],
              residual = (outputs_[i] - rows_.targets[first + i]) / rows_.output_scale;
      error += fraction * residual * residual;
      curvature += fraction * deltas_[i] * deltas_[i];
      deltas_[i] *= fraction * residual;
    }
    add_statistics(error / 2, error, curvature);
  }

  void score_labels(Index first, Index count) {
    kernel::activate<T>({Activation::softmax}, net_inputs_.padded(), outputs_.padded(), count, unit_count_);
    const auto noise = static_cast<T>(settings.label_noise), class_count = static_cast<T>(unit_count_);
    T loss = 0, error = 0, curvature = 0;
    for (Index i = 0; i < count; ++i) {
      const T *const z = &net_inputs_[i * unit_count_], *const p = &outputs_[i * unit_count_];
      const Index label = rows_.labels[first + i], best = std::max_element(z, z + unit_count_) - z;
      const T fraction = rows_.fractions[first + i], regular = (1 - noise) * p[label],
              total = regular + noise / class_count,
              factor = noise > 0 ? fraction * regular / total : fraction;
      loss -= fraction * (noise > 0 ? std::log(total) : z[label] - z[best] + std::log(p[best]));
      error += best == label ? 0 : fraction;
      curvature += fraction * 2 * p[best] * (1 - p[best]) / class_count;
      statistics_.min_probability = std::min(statistics_.min_probability, p[label]);
      for (Index k = 0; k < unit_count_; ++k) deltas_[i * unit_count_ + k] = factor * p[k];
      deltas_[i * unit_count_ + label] -= factor;
    }
    add_statistics(loss, error, curvature);
  }

  // With the margin m = z or -z, by the target, a row has the probability (a exp(m) + b) / (exp(m) + 1),
  // where b = label_noise / 2 and a = 1 - b. Its loss is softplus(-m) - softplus(-m - log(a / b)) - log(a).
  void score_binary_targets(Index first, Index count) {
    const Index size = count * unit_count_;
    const auto for_each_output = [&](const auto& visit) {
      for (Index k = 0; k < unit_count_; ++k) {
        const T* const targets = &rows_.targets[first * rows_.target_count + first_unit_ + k];
        for (Index i = 0; i < count; ++i)
          visit(i * unit_count_ + k, 2 * static_cast<T>(targets[i * rows_.target_count] > 0) - 1,
                rows_.fractions[first + i]);
      }
    };
    const bool has_noise = settings.label_noise > 0;
    const double b = settings.label_noise / 2;
    const auto shift = static_cast<T>(has_noise ? std::log((1 - b) / b) : 0),
               log_a = static_cast<T>(std::log1p(-b));
    // The second half of each buffer holds the shifted terms.
    T *const z = net_inputs_.data(), *const losses = outputs_.data(), *const derivatives = deltas_.data();
    for_each_output([&](Index i, T sign, T) { z[size + i] = (z[i] *= -sign) - shift; });
    kernel::activate<T>({Activation::softplus}, net_inputs_.padded(), outputs_.padded(), has_noise ? 2 : 1,
                        size);
    kernel::activate<T>({Activation::sigmoid}, net_inputs_.padded(), deltas_.padded(), has_noise ? 2 : 1,
                        size);
    T loss = 0, error = 0, curvature = 0, max_derivative = 0;
    for_each_output([&](Index i, T sign, T fraction) {
      loss += fraction * (losses[i] - (has_noise ? losses[size + i] + log_a : 0));
      error += fraction * static_cast<T>(z[i] >= 0);
      curvature += fraction * derivatives[i] * (1 - derivatives[i]);
      max_derivative = std::max(max_derivative, derivatives[i]);
      derivatives[i] = -sign * fraction * (derivatives[i] - (has_noise ? derivatives[size + i] : 0));
    });
    statistics_.min_probability = std::min(statistics_.min_probability, 1 - max_derivative);
    add_statistics(loss, error, curvature);
  }

  void add_statistics(T loss, T error, T curvature) {
    statistics_.loss += static_cast<double>(loss);
    statistics_.error += static_cast<double>(error);
    statistics_.curvature += static_cast<double>(curvature);
  }

  /// Returns the penalty, and adds its gradient.
  double add_penalty() {
    const LinearPenalty<T>& penalty = settings.penalty;
    const Index columns = rows_.column_count;
    const auto for_each_offset = [&](const auto& visit) {
      for (Index first = 0; first < parameters_.size(); first += columns) {
        for (Index i = first; i < first + columns - (penalty.includes_biases ? 0 : 1); ++i)
          visit(i, parameters_[i] - (penalty.center ? penalty.center[first_unit_ * columns + i] : 0));
      }
    };
    double squares = 0;
    for_each_offset(
        [&](Index, T offset) { squares += static_cast<double>(offset) * static_cast<double>(offset); });
    const double strength = penalty.strength, size = static_cast<double>(parameters_.size());
    const auto factor = static_cast<T>(penalty.is_heavy_tailed ? strength / (1 + squares / size) : strength);
    for_each_offset([&](Index i, T offset) { gradient_[i] += factor * offset; });
    return strength / 2 * (penalty.is_heavy_tailed ? size * std::log1p(squares / size) : squares);
  }

  void average_gradient() {
    const Index columns = rows_.column_count;
    for (Index k = 1; k < unit_count_; ++k)
      kernel::add_scaled(gradient_.data(), 1, &gradient_[k * columns], columns);
    kernel::scale(gradient_.data(), 1 / static_cast<T>(unit_count_), columns);
    for (Index k = 1; k < unit_count_; ++k) std::copy_n(gradient_.data(), columns, &gradient_[k * columns]);
  }

  const LinearRows<T>& rows_;
  const UnitResponse<T>& response_;
  Buffer<T> parameters_;
  Index first_unit_, unit_count_;
  Buffer<T> net_inputs_, outputs_, deltas_, zeros_, gradient_;
  Statistics statistics_;
};

}  // namespace ganglion::detail
