// iRPROP+ (Igel and Huesken, 2000): each parameter has its own step, moved by the sign of its gradient alone.
#pragma once

#include "ganglion/optim/objective.hpp"

namespace ganglion {

/// Resilient back-propagation over all rows at once. It has no rate to tune.
struct Rprop {
  double first_step = 0.01;
  double largest_step = 1;
};

namespace detail {

inline void check_method(const Rprop& method) {
  require_positive("first_step", method.first_step);
  require_positive("largest_step", method.largest_step);
}

template <class T>
class RpropSolver : public Solver {
 public:
  RpropSolver(Objective<T>& objective, const Rprop& method)
      : objective_(objective),
        max_step_(static_cast<T>(method.largest_step)),
        gradient_(objective.parameters().size()),
        steps_(gradient_),
        signs_(gradient_) {
    set_value(objective.evaluate(gradient_.data()));
    std::fill_n(steps_.data(), steps_.size(), std::min(static_cast<T>(method.first_step), max_step_));
  }

  bool step() override {
    Buffer<T>& parameters = objective_.parameters();
    for (Index i = 0; i < parameters.size(); ++i) {
      const T sign = static_cast<T>((gradient_[i] > 0) - (gradient_[i] < 0)), sign_product = sign * signs_[i];
      if (sign_product < 0) {
        if (has_increased_) parameters[i] += signs_[i] * steps_[i];
        steps_[i] = std::max(steps_[i] / 2, min_step);
        signs_[i] = 0;
      } else {
        if (sign_product > 0) steps_[i] = std::min(steps_[i] * growth_factor, max_step_);
        parameters[i] -= sign * steps_[i];
        signs_[i] = sign;
      }
    }
    const double previous_objective = value().objective;
    set_value(objective_.evaluate(gradient_.data()));
    has_increased_ = value().objective > previous_objective;
    return !has_converged(value().objective, relative_tolerance, convergence_window);
  }

 private:
  static constexpr T growth_factor = T(1.2), min_step = T(1e-12);
  static constexpr double relative_tolerance = 1e-4;
  static constexpr int convergence_window = 100;

  Objective<T>& objective_;
  T max_step_;
  Buffer<T> gradient_, steps_, signs_;
  bool has_increased_ = false;
};

}  // namespace detail
}  // namespace ganglion
