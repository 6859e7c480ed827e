// L-BFGS (Liu and Nocedal, 1989).
#pragma once

#include <algorithm>
#include <vector>

#include "ganglion/optim/line_search.hpp"
#include "ganglion/optim/objective.hpp"

namespace ganglion {

/// A quasi-Newton method over all rows at once, for any smooth loss.
struct Lbfgs {
  int memory = 20;  ///< The number of past steps that estimate the curvature.
};

namespace detail {

inline void check_method(const Lbfgs& method) { require_between("memory", method.memory, 1, 10000); }

template <class T>
class LbfgsSolver : public Solver {
 public:
  /// It has converged once the objective decreases by less than the fraction `tolerance` in 20 steps.
  LbfgsSolver(Objective<T>& objective, const Lbfgs& method, double tolerance = 1e-4)
      : objective_(objective),
        tolerance_(tolerance),
        memory_(method.memory),
        gradient_(objective.parameters().size()),
        next_gradient_(gradient_) {
    set_value(objective.evaluate(gradient_.data()));
  }

  bool step() override {
    if (!search_step()) {
      // The line search failed. Clear the (s, y) history and retry along the negative gradient.
      if (history_.empty()) return false;
      history_.clear();
      if (!search_step()) return false;
    }
    return !has_converged(value().objective, tolerance_, convergence_window);
  }

 protected:
  /// Multiplies a vector by the initial estimate of the inverse Hessian, up to a factor.
  virtual void precondition(Buffer<T>&) {}
  void clear_history() { history_.clear(); }

 private:
  static constexpr int convergence_window = 20;

  /// One step s, and the change y of the gradient over it.
  struct Correction {
    Buffer<T> parameter_change, gradient_change;
    T curvature = 0, coefficient = 0;
  };

  /// The two-loop recursion, which multiplies the gradient by the estimate of the inverse Hessian.
  void compute_ascent_direction() {
    ascent_direction_ = gradient_;
    for (auto correction = history_.rbegin(); correction != history_.rend(); ++correction) {
      correction->coefficient = dot(correction->parameter_change, ascent_direction_) / correction->curvature;
      assign_step(ascent_direction_, ascent_direction_, -correction->coefficient,
                  correction->gradient_change);
    }
    precondition(ascent_direction_);
    if (history_.empty()) return;
    const Correction& last = history_.back();
    origin_ = last.gradient_change;
    precondition(origin_);
    kernel::scale(ascent_direction_.data(), last.curvature / dot(last.gradient_change, origin_),
                  ascent_direction_.size());
    for (const Correction& correction : history_) {
      assign_step(
          ascent_direction_, ascent_direction_,
          correction.coefficient - dot(correction.gradient_change, ascent_direction_) / correction.curvature,
          correction.parameter_change);
    }
  }

  bool search_step() {
    compute_ascent_direction();
    const double derivative = -static_cast<double>(dot(gradient_, ascent_direction_));
    if (!is_finite(derivative) || derivative >= 0) return false;
    Buffer<T>& parameters = objective_.parameters();
    origin_ = parameters;
    ObjectiveValue trial_value;
    const double first_step = history_.empty() ? std::min(1.0, 1 / std::sqrt(-derivative)) : 1;
    const auto minimum = search_line({0, value().objective, derivative}, first_step, [&](double step_size) {
      assign_step(parameters, origin_, static_cast<T>(-step_size), ascent_direction_);
      trial_value = objective_.evaluate(next_gradient_.data());
      return LinePoint{step_size, trial_value.objective,
                       -static_cast<double>(dot(next_gradient_, ascent_direction_))};
    });
    if (!minimum) {
      parameters = origin_;
      return false;
    }
    set_value(trial_value);
    Correction correction{origin_, gradient_};
    assign_step(correction.parameter_change, parameters, -1, origin_);
    assign_step(correction.gradient_change, next_gradient_, -1, gradient_);
    correction.curvature = dot(correction.parameter_change, correction.gradient_change);
    std::swap(gradient_, next_gradient_);
    if (correction.curvature > 0) history_.push_back(std::move(correction));
    if (std::ssize(history_) > memory_) history_.erase(history_.begin());
    return true;
  }

  Objective<T>& objective_;
  double tolerance_;
  int memory_;
  std::vector<Correction> history_;
  Buffer<T> gradient_, next_gradient_, ascent_direction_, origin_;
};

}  // namespace detail
}  // namespace ganglion
