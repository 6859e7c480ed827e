// Conjugate gradients for a ridge regression on a DesignMatrix A, with row weights W and column scales S:
//
//     minimize |W^1/2 (targets - A S x)|^2 + penalty |x|^2
//
// Its normal equations for all penalties have one Krylov space, so one run gives the predictions of each.
// Jegerlehner, "Krylov space solvers for shifted linear systems" (1996).
#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "ganglion/models/cmac/detail/design_matrix.hpp"

namespace ganglion::detail {

class ConjugateGradient {
 public:
  /// Starts from x = 0. `design` and `scales` must outlive the solver.
  ConjugateGradient(const DesignMatrix& design, const std::vector<double>& scales,
                    std::vector<double> weights, const std::vector<double>& targets, double penalty)
      : design_(&design),
        scales_(&scales),
        weights_(std::move(weights)),
        penalty_(penalty),
        solution_(scales.size()),
        gradient_(scales.size()) {
    for (Index row = 0; row < design.row_count(); ++row)
      design.add_row(row, weights_[to_size(row)] * targets[to_size(row)], gradient_.data());
    for (std::size_t i = 0; i < scales.size(); ++i) gradient_[i] *= scales[i];
    set_penalty(penalty);
    min_squared_norm_ = squared_norm_ * relative_tolerance * relative_tolerance;
  }

  /// Restarts from the current solution.
  void set_penalty(double penalty) {
    for (std::size_t i = 0; i < gradient_.size(); ++i) gradient_[i] += (penalty_ - penalty) * solution_[i];
    penalty_ = penalty;
    direction_ = gradient_;
    squared_norm_ = std::inner_product(gradient_.begin(), gradient_.end(), gradient_.begin(), 0.0);
  }

  bool has_converged() const { return squared_norm_ <= min_squared_norm_; }

  struct Step {
    double length;    ///< x moved by this times the direction.
    double momentum;  ///< The next direction is the negative gradient plus this times the direction.
    double decrease;  ///< Of the objective.
  };

  /// One iteration, unless has_converged(). It writes A S direction to `projections`.
  GANGLION_NOINLINE Step run_iteration(std::vector<double>& projections) {
    const std::vector<double>& scales = *scales_;
    const std::size_t size = scales.size();
    std::vector<double> scaled(size), product(size);
    for (std::size_t i = 0; i < size; ++i) scaled[i] = scales[i] * direction_[i];
    projections.resize(weights_.size());
    for (std::size_t row = 0; row < weights_.size(); ++row) {
      projections[row] = design_->multiply_row(static_cast<Index>(row), scaled.data());
      if (weights_[row] > 0)
        design_->add_row(static_cast<Index>(row), weights_[row] * projections[row], product.data());
    }
    double curvature = 0, squared_norm = 0;
    for (std::size_t i = 0; i < size; ++i) {
      product[i] = scales[i] * product[i] + penalty_ * direction_[i];
      curvature += product[i] * direction_[i];
    }
    const double length = squared_norm_ / curvature;
    for (std::size_t i = 0; i < size; ++i) {
      solution_[i] += length * direction_[i];
      gradient_[i] -= length * product[i];
      squared_norm += gradient_[i] * gradient_[i];
    }
    const Step step{length, squared_norm / squared_norm_, length * squared_norm_};
    for (std::size_t i = 0; i < size; ++i) direction_[i] = gradient_[i] + step.momentum * direction_[i];
    squared_norm_ = squared_norm;
    return step;
  }

  /// An entry of S x.
  double get_coefficient(std::size_t column) const { return (*scales_)[column] * solution_[column]; }

 private:
  static constexpr double relative_tolerance = 1e-9;  ///< Of the gradient's norm.

  const DesignMatrix* design_;
  const std::vector<double>* scales_;
  std::vector<double> weights_;
  double penalty_, squared_norm_ = 0, min_squared_norm_ = 0;
  std::vector<double> solution_, gradient_, direction_;  // gradient_ is half the negative gradient.
};

inline constexpr std::size_t penalty_count = 24;
using ByPenalty = std::array<double, penalty_count>;

/// The errors on held-out rows under each of several penalties, in ascending order, as the iterations
/// proceed.
class RidgePath {
 public:
  struct HeldOutRow {
    std::size_t index;
    ByPenalty errors{}, directions{};
    double previous_projection = 0;
  };

  /// `weights` must be 0 for the held-out rows.
  RidgePath(const DesignMatrix& design, const std::vector<double>& scales, std::vector<double> weights,
            const std::vector<double>& targets, const ByPenalty& penalties,
            const std::vector<std::size_t>& held_out_indices)
      : solver_(design, scales, std::move(weights), targets, penalties[0]), penalties_(penalties) {
    rows_.reserve(held_out_indices.size());
    for (const std::size_t index : held_out_indices) rows_.emplace_back(index).errors.fill(targets[index]);
    gradient_factors_.fill(1);
    factor_ratios_.fill(1);
  }

  GANGLION_NOINLINE void run_iteration(std::vector<double>& projections) {
    if (solver_.has_converged()) return;
    const ConjugateGradient::Step step = solver_.run_iteration(projections);
    const ByPenalty factors = gradient_factors_;
    ByPenalty momenta, lengths;
    for (std::size_t k = 0; k < penalty_count; ++k) {
      double& ratio = factor_ratios_[k];
      momenta[k] = previous_.momentum * ratio * ratio;
      ratio = 1 / (1 + step.length * (penalties_[k] - penalties_[0] +
                                      previous_.momentum / previous_.length * (1 - ratio)));
      lengths[k] = step.length * ratio;
      gradient_factors_[k] *= ratio;
    }
    for (HeldOutRow& row : rows_) {
      const double projection = projections[row.index];
      const double gradient =
          projection - previous_.momentum * std::exchange(row.previous_projection, projection);
      for (std::size_t k = 0; k < penalty_count; ++k) {
        row.directions[k] = factors[k] * gradient + momenta[k] * row.directions[k];
        row.errors[k] -= lengths[k] * row.directions[k];
      }
    }
    previous_ = step;
  }

  const std::vector<HeldOutRow>& rows() const { return rows_; }

 private:
  ConjugateGradient solver_;
  ByPenalty penalties_;
  /// Each penalty's gradient over that of the first, and the last factor by which that ratio changed.
  ByPenalty gradient_factors_{}, factor_ratios_{};
  ConjugateGradient::Step previous_{.length = 1, .momentum = 0, .decrease = 0};
  std::vector<HeldOutRow> rows_;
};

}  // namespace ganglion::detail
