// L-BFGS whose initial inverse Hessian is that of a damped Gauss-Newton matrix. The matrix is renewed as
// often as its cost allows, so the method is close to Levenberg-Marquardt with few parameters and to L-BFGS
// with many.
#pragma once

#include <limits>

#include "ganglion/kernel/cholesky.hpp"
#include "ganglion/optim/lbfgs.hpp"

namespace ganglion::detail {

/// An objective that is a mean loss over rows plus half the sum of decay[i] times a squared offset of
/// parameter i.
template <class T>
class PenalizedObjective : public Objective<T> {
 public:
  virtual const Buffer<T>& decay() const = 0;
  virtual Index row_count() const = 0;

  /// The upper triangle of the loss's Gauss-Newton matrix, summed over curvature_row_count() rows.
  virtual View<T> compute_curvature() = 0;
  virtual Index curvature_row_count() const = 0;

  /// The time to compute and factor that matrix, in evaluations of the gradient. It may be infinite.
  virtual double curvature_cost() const = 0;
};

template <class T>
class PreconditionedLbfgsSolver final : public LbfgsSolver<T> {
 public:
  explicit PreconditionedLbfgsSolver(PenalizedObjective<T>& objective)
      : LbfgsSolver<T>(objective, {},
                       std::min(max_tolerance, 1 / static_cast<double>(objective.row_count()))),
        objective_(objective),
        diagonal_(objective.decay()) {
    for (Index i = 0; i < diagonal_.size(); ++i) diagonal_[i] = 1 / (1 + diagonal_[i] / typical_curvature);
  }

  bool step() override {
    // The steps between two matrices take this multiple of one's time. Curvature matters more as the error
    // falls.
    constexpr double min_time_ratio = 0.25, max_time_ratio = 2, error_factor = 5, min_interval = 3;
    const double time_ratio =
        std::clamp(error_factor * std::sqrt(this->value().objective), min_time_ratio, max_time_ratio);
    if (static_cast<double>(step_count_++) >=
        std::max(min_interval, time_ratio * objective_.curvature_cost()))
      factor_curvature();
    return LbfgsSolver<T>::step();
  }

 private:
  /// A decrease by less than this fraction, and by less than one row's share, is convergence.
  static constexpr double max_tolerance = 1e-3;
  static constexpr T typical_curvature = T(0.1);  // Of the loss in one parameter, on standardized data.

  GANGLION_COLD void factor_curvature() {
    constexpr int max_trials = 4;
    constexpr double relative_damping = 0.03, extra_damping_ratio = 0.7;
    const View<T> curvature = objective_.compute_curvature();
    const auto row_count = static_cast<T>(objective_.curvature_row_count());
    Buffer<T> shifts = objective_.decay();
    kernel::scale(shifts.data(), row_count, shifts.size());
    T max_curvature = 0;
    for (Index i = 0; i < curvature.rows; ++i) max_curvature = std::max(max_curvature, curvature(i, i));
    // The terms of the Hessian that Gauss-Newton omits vanish with the loss, and so does the damping.
    T damping = static_cast<T>((relative_damping + extra_damping_) * this->value().objective) * row_count +
                max_curvature * std::numeric_limits<T>::epsilon();
    is_factored_ = false;
    for (int trial = 0; trial < max_trials && !is_factored_; ++trial, damping *= 8)
      is_factored_ = cholesky_.factor(curvature, damping, shifts.data());
    step_count_ = 1;
    extra_damping_ *= extra_damping_ratio;
    this->clear_history();
  }

  void precondition(Buffer<T>& vector) override {
    if (!is_factored_)
      return kernel::scale_columns(vector.data(), vector.data(), diagonal_.data(), nullptr, 1, vector.size());
    cholesky_.solve(vector.data());
    kernel::scale(vector.data(), static_cast<T>(objective_.curvature_row_count()), vector.size());
  }

  PenalizedObjective<T>& objective_;
  Buffer<T> diagonal_;
  kernel::Cholesky<T> cholesky_;
  /// Long steps from a random start would saturate units, so the first ones are damped more.
  double extra_damping_ = 1;
  bool is_factored_ = false;
  std::int64_t step_count_ = 0;
};

}  // namespace ganglion::detail
