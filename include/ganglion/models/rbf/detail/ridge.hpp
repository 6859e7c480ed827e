// Ridge regression from normal equations, with the penalty chosen by MacKay's evidence.
#pragma once

#include <utility>

#include "ganglion/kernel/cholesky.hpp"

namespace ganglion::detail {

struct RidgeFit {
  Matrix<double> weights{};  ///< One row a target; the last column is the constant's.
  double penalty = 0;
  double negative_log_evidence =
      std::numeric_limits<double>::max();  ///< Minus twice the log of the evidence, less a constant.

  bool is_valid() const { return weights.size() > 0; }
};

/// What is known of each target's noise besides its residuals. An empty array stands for zeros.
struct NoiseModel {
  Eigen::ArrayXd extra_squares{};  ///< Added to the sum of the squared residuals.
  Eigen::ArrayXd min_variances{};
};

class RidgeSolver {
 public:
  /// `gram` is the upper triangle of transpose(A) * A for A = [features, 1, targets], summed over `row_count`
  /// rows.
  RidgeSolver(const View<double>& gram, Index feature_count, double row_count, NoiseModel noise,
              kernel::Cholesky<double>& workspace)
      : gram_(gram),
        feature_count_(feature_count),
        row_count_(row_count),
        noise_(std::move(noise)),
        cholesky_(workspace) {
    for (Eigen::ArrayXd* values : {&noise_.extra_squares, &noise_.min_variances}) {
      if (values->size() == 0) values->setZero(gram.rows - feature_count - 1);
    }
    for (Index i = 0; i < feature_count; ++i)
      mean_diagonal_ += gram(i, i) / static_cast<double>(feature_count);
    mean_diagonal_ = std::max(mean_diagonal_, rounding_tolerance * row_count);
  }

  /// The fit with this penalty on the squared weights, which is increased if the equations are singular.
  RidgeFit solve(double penalty) {
    for (penalty = std::max(penalty, rounding_tolerance * mean_diagonal_);
         !try_penalty(penalty) && penalty < max_penalty;)
      penalty *= 10;
    return best_;
  }

  /// The fit whose penalty maximizes the evidence, within a factor of 10. An `initial_penalty` of 0 selects a
  /// default.
  RidgeFit search_penalty(double initial_penalty) {
    solve(initial_penalty > 0 ? initial_penalty : default_penalty());
    if (!best_.is_valid()) return best_;
    if (initial_penalty == 0) search_by_factor(100);
    search_by_factor(10);
    return best_;
  }

  /// The same over the whole range, for an evidence with several maxima.
  RidgeFit scan_penalties() {
    double penalty = max_relative_penalty;
    while (penalty > rounding_tolerance) {
      try_penalty(penalty * mean_diagonal_);
      penalty /= 100;
    }
    if (best_.is_valid()) search_by_factor(10);
    return best_;
  }

  /// The fit of the constant alone.
  RidgeFit solve_constant() { return solve(mean_diagonal_ / rounding_tolerance); }

  double default_penalty() const { return initial_relative_penalty * mean_diagonal_; }

  /// After solve(), the solution of the same equations for another right-hand side.
  Eigen::VectorXd apply_inverse(Eigen::VectorXd values) {
    if (best_.is_valid()) cholesky_.solve(values.data());
    return values;
  }

 private:
  /// The relative rounding error of a sum of squares.
  static constexpr double rounding_tolerance = 1e-12;
  static constexpr double initial_relative_penalty = 1e-6, max_relative_penalty = 100, max_penalty = 1e300;

  void search_by_factor(double factor) {
    const double start = best_.penalty;
    while (best_.penalty > 2 * rounding_tolerance * mean_diagonal_ &&
           try_penalty(std::max(best_.penalty / factor, rounding_tolerance * mean_diagonal_)))
      continue;
    if (best_.penalty != start) return;
    while (best_.penalty < max_relative_penalty * mean_diagonal_ && try_penalty(best_.penalty * factor))
      continue;
  }

  bool try_penalty(double penalty) {
    const Index size = feature_count_ + 1;
    Buffer<double> shifts(size);
    std::fill_n(shifts.data(), feature_count_, penalty);
    if (!cholesky_.factor({gram_.data, size, size, gram_.row_stride, 1}, 0, shifts.data())) return false;
    const double complexity =
        cholesky_.log_determinant() - static_cast<double>(feature_count_) * std::log(penalty);
    RidgeFit fit{Matrix<double>(gram_.rows - size, size), penalty, 0};
    for (Index target = size; target < gram_.rows; ++target) {
      double* const solution = &fit.weights(target - size, 0);
      for (Index i = 0; i < size; ++i) solution[i] = gram_(i, target);
      cholesky_.solve(solution);
      double residual_squares = gram_(target, target);
      for (Index i = 0; i < size; ++i) residual_squares -= solution[i] * gram_(i, target);

      if (gram_(target, target) == 0) continue;
      residual_squares = std::max(residual_squares, rounding_tolerance * gram_(target, target)) +
                         noise_.extra_squares[target - size];
      const double degrees_of_freedom = std::max(row_count_ - 1, 1.0),
                   variance =
                       std::max({residual_squares / degrees_of_freedom, noise_.min_variances[target - size],
                                 std::numeric_limits<double>::min()});
      fit.negative_log_evidence +=
          complexity + degrees_of_freedom * std::log(variance) + residual_squares / variance;
    }
    if (!(fit.negative_log_evidence < best_.negative_log_evidence)) return false;
    best_ = std::move(fit);
    return true;
  }

  View<double> gram_;
  Index feature_count_;
  double row_count_, mean_diagonal_ = 0;
  NoiseModel noise_;
  kernel::Cholesky<double>& cholesky_;
  RidgeFit best_;
};

}  // namespace ganglion::detail
