// Methods that step after each batch: gradient descent, Adam (Kingma and Ba, 2015) and AdamW
// (Loshchilov and Hutter, 2019).
#pragma once

#include <cmath>
#include <vector>

#include "ganglion/core/buffer.hpp"
#include "ganglion/kernel/prefetch_queue.hpp"
#include "ganglion/optim/detail/update_kernel.hpp"
#include "ganglion/optim/schedule.hpp"

namespace ganglion {

/// w -= rate * gradient, the mean over a batch. With a batch of 1 this is the textbook's rule.
struct GradientDescent {
  double rate = 0.05;
  Index batch = 32;
  double momentum = 0;
  bool nesterov = false;
  Schedule schedule{};
  /// In place of `rate`, one for each of the model's groups of parameters.
  std::vector<double> group_rates{};
};

/// Steps scaled by running moments of the gradient g, each corrected for its start at 0:
///     m = beta1 m + (1 - beta1) g,   v = beta2 v + (1 - beta2) g^2,   w -= rate * m / (sqrt(v) + epsilon)
struct Adam {
  double rate = 1e-3;
  Index batch = 32;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  Schedule schedule{};
};

/// Adam, with each weight also shrinking by rate * decay in each step.
struct AdamW {
  double rate = 1e-3;
  Index batch = 32;
  double decay = 0.01;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  Schedule schedule{};
};

namespace detail {

/// Any of the three in one form.
struct FirstOrderMethod {
  FirstOrderMethod() = default;

  FirstOrderMethod(const GradientDescent& method)
      : rate(method.rate),
        batch(method.batch),
        beta1(method.momentum),
        schedule(method.schedule),
        group_rates(method.group_rates) {
    require_fraction("momentum", method.momentum);
    require(!method.nesterov || method.momentum > 0, "nesterov: expected a momentum above 0, got 0");
    if (method.momentum > 0)
      rule = method.nesterov ? kernel::UpdateRule::nesterov : kernel::UpdateRule::momentum;
  }

  FirstOrderMethod(const AdamW& method)
      : rule(kernel::UpdateRule::adam),
        rate(method.rate),
        batch(method.batch),
        beta1(method.beta1),
        beta2(method.beta2),
        epsilon(method.epsilon),
        decay(method.decay),
        schedule(method.schedule) {}

  FirstOrderMethod(const Adam& method)
      : FirstOrderMethod(AdamW{method.rate, method.batch, 0, method.beta1, method.beta2, method.epsilon,
                               method.schedule}) {}

  /// Checks the values, for a model of `group_count` groups of parameters.
  void check(Index group_count) const {
    require_positive("rate", rate);
    require_at_least("batch", batch, 1);
    require_fraction("beta1", beta1);
    require_fraction("beta2", beta2);
    require_positive("epsilon", epsilon);
    require_non_negative("decay", decay);
    for (const double group_rate : group_rates) require_non_negative("group_rates", group_rate);
    require(group_rates.empty() || std::ssize(group_rates) == group_count, "group_rates: expected ",
            group_count, ", for each layer's weights, thresholds and gains in that order, got ",
            group_rates.size());
  }

  const char* name() const {
    return rule != kernel::UpdateRule::adam ? "gradient descent" : decay > 0 ? "AdamW" : "Adam";
  }

  /// The number of running moments for each parameter.
  Index moment_count() const {
    return rule == kernel::UpdateRule::adam ? 2 : rule == kernel::UpdateRule::plain ? 0 : 1;
  }

  kernel::UpdateRule rule = kernel::UpdateRule::plain;
  double rate = 0;
  Index batch = 0;
  double beta1 = 0, beta2 = 0, epsilon = 1, decay = 0;
  Schedule schedule;
  std::vector<double> group_rates;
};

/// A range of a flat parameter vector that shares a rate.
struct ParameterGroup {
  Index index = 0;  ///< Among the model's groups.
  Index first = 0, size = 0;
  bool has_weight_decay = false;
};

/// The state of a first-order method. It takes a step's gradient block by block, while each is in cache.
template <class T>
struct FirstOrderState {
  FirstOrderState(FirstOrderMethod checked_method, Index parameter_count)
      : method(std::move(checked_method)),
        moment_stride(round_up(parameter_count, cache_line_size<T>) + cache_line_size<T>),
        moments(method.moment_count() * moment_stride) {}

  /// Begins a step, with the rates multiplied by `multiplier`.
  void begin_step(double multiplier = 1) {
    rate_multiplier = multiplier;
    ++step_count;
    beta1_power *= method.beta1;
    beta2_power *= method.beta2;
  }

  /// Updates `count` parameters from `first` on, which are all in `group`.
  void update(const ParameterGroup& group, Index first, Index count, PaddedInput<T> gradient,
              Padded<T> parameters) {
    const double rate = rate_multiplier *
                        (method.group_rates.empty() ? method.rate : method.group_rates[to_size(group.index)]);
    // Adam's bias corrections go into the rate and epsilon, so that the kernel need not divide by them.
    const bool is_adam = method.rule == kernel::UpdateRule::adam;
    const double deviation_bias = is_adam ? std::sqrt(1 - beta2_power) : 1,
                 mean_bias = is_adam ? 1 - beta1_power : 1;
    const Padded<T> first_moments = method.moment_count() > 0 ? moments.padded() + first : nullptr;
    kernel::update<T>({.rule = method.rule,
                       .rate = static_cast<T>(rate * (deviation_bias / mean_bias)),
                       .decay = static_cast<T>(group.has_weight_decay ? weight_decay : 0),
                       .shrink = static_cast<T>(group.has_weight_decay ? 1 - rate * method.decay : 1),
                       .beta1 = static_cast<T>(method.beta1),
                       .beta2 = static_cast<T>(method.beta2),
                       .epsilon = static_cast<T>(method.epsilon * deviation_bias)},
                      gradient, parameters + first, first_moments,
                      is_adam ? first_moments + moment_stride : nullptr, count);
  }

  /// The moments that update() will read for these parameters.
  kernel::PrefetchQueue make_prefetch_queue(Index first, Index count) const {
    if (method.moment_count() == 0) return {};
    return {moments.data() + first, method.moment_count(), count * Index{sizeof(T)},
            moment_stride * Index{sizeof(T)}};
  }

  FirstOrderMethod method;
  Index moment_stride;
  Buffer<T> moments;  ///< One row for each moment.
  double weight_decay = 0, rate_multiplier = 1, beta1_power = 1, beta2_power = 1;
  std::int64_t step_count = 0;
};

}  // namespace detail
}  // namespace ganglion
