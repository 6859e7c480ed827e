// A ridge regression whose penalty and number of iterations are chosen by cross-validation. The folds and the
// fit to all rows advance together, so there is a usable solution after every iteration.
#pragma once

#include <cmath>
#include <optional>

#include "ganglion/core/random.hpp"
#include "ganglion/models/cmac/detail/conjugate_gradient.hpp"

namespace ganglion::detail {

/// One output's values, by row of a DesignMatrix.
struct RidgeRows {
  std::vector<double> targets;
  std::vector<double> weights;   ///< In the fit; 1 stands for one row.
  std::vector<double> evidence;  ///< The weights in validation, where a heavy row counts as an ordinary one.
};

/// The penalties to choose from. Another replaces the preferred one only if that has a higher held-out error
/// by `significance` standard errors.
struct PenaltyGrid {
  PenaltyGrid(double min, double preferred, double max, double standard_error_count)
      : significance(standard_error_count) {
    const double log_ratio = std::log(max / min) / (penalty_count - 1);
    preferred_index = static_cast<std::size_t>(std::lround(std::log(preferred / min) / log_ratio));
    for (std::size_t k = 0; k < penalty_count; ++k)
      values[k] =
          preferred * std::exp(log_ratio * (static_cast<double>(k) - static_cast<double>(preferred_index)));
  }

  /// For a table that has learned nothing. A row's own squared norm is about `layer_count`.
  static PenaltyGrid make_initial(Index layer_count) {
    constexpr double range = 1e5;
    const auto unit = static_cast<double>(layer_count);
    return {unit / range, unit / range, unit * range, 1};
  }

  ByPenalty values{};
  std::size_t preferred_index;
  double significance;
};

inline std::vector<std::size_t> make_permutation(std::size_t count, std::uint64_t seed) {
  std::vector<std::size_t> order(count);
  for (std::size_t i = 0; i < count; ++i) order[i] = i;
  Random(seed).shuffle(order);
  return order;
}

/// The rows that each fold holds out. A large table needs only part of one fold, and a tiny one has none.
inline std::vector<std::vector<std::size_t>> choose_folds(Index row_count, std::uint64_t seed) {
  constexpr Index min_row_count = 10, max_fold_count = 5, sufficient_count = 1000, max_fold_size = 5000;
  if (row_count < min_row_count) return {};
  const std::vector<std::size_t> order = make_permutation(to_size(row_count), seed);
  std::vector<std::vector<std::size_t>> folds;
  for (Index fold = 0, first = 0; fold < max_fold_count && first < sufficient_count; ++fold) {
    const Index end = std::min((fold + 1) * row_count / max_fold_count, first + max_fold_size);
    folds.emplace_back(order.begin() + std::exchange(first, end), order.begin() + end);
  }
  return folds;
}

class CrossValidatedRidge {
 public:
  /// `design` and `scales` must outlive this. See conjugate_gradient.hpp for the objective.
  GANGLION_NOINLINE CrossValidatedRidge(const DesignMatrix& design, const std::vector<double>& scales,
                                        RidgeRows rows, const PenaltyGrid& grid,
                                        const std::vector<std::vector<std::size_t>>& folds)
      : unit_(normalize_targets(rows)),
        rows_(std::move(rows)),
        grid_(grid),
        penalty_index_(grid.preferred_index),
        solver_(design, scales, rows_.weights, rows_.targets, penalty()) {
    for (const std::vector<std::size_t>& fold : folds) {
      std::vector<double> weights = rows_.weights;
      for (const std::size_t row : fold) weights[row] = 0;
      paths_.emplace_back(design, scales, std::move(weights), rows_.targets, grid.values, fold);
    }
  }

  /// Returns whether further iterations are of no use.
  GANGLION_NOINLINE bool run_iteration() {
    if (has_converged_) return true;
    std::vector<double> projections;
    for (RidgePath& path : paths_) path.run_iteration(projections);
    if (!solver_.has_converged()) decrease_ += solver_.run_iteration(projections).decrease;
    if (++iteration_count_ < next_review_) return false;

    next_review_ = iteration_count_ + std::max<Index>(min_review_interval, iteration_count_ / 3);
    const std::size_t previous_index = std::exchange(penalty_index_, choose_penalty());
    const double total_error =
        std::accumulate(rows_.evidence.begin(), rows_.evidence.end(), 0.0) * held_out_error_.value_or(0);
    const bool has_stalled = std::exchange(decrease_, 0) <= min_relative_decrease * total_error;
    if (penalty_index_ != previous_index) solver_.set_penalty(penalty());
    return has_converged_ = penalty_index_ == previous_index && has_stalled;
  }

  double get_coefficient(std::size_t column) const { return unit_ * solver_.get_coefficient(column); }
  double penalty() const { return grid_.values[penalty_index_]; }
  /// The root-mean-square error on held-out rows, once there is one.
  std::optional<double> held_out_error() const {
    return held_out_error_ ? std::optional(unit_ * std::sqrt(*held_out_error_)) : std::nullopt;
  }

 private:
  /// The penalty is reviewed at growing intervals, since a change restarts the fit to all rows.
  static constexpr Index min_review_interval = 3;
  /// Of the objective between two reviews, relative to the held-out squared error.
  static constexpr double min_relative_decrease = 0.005;

  /// Divides the targets by their largest magnitude, which it returns, so that squares stay in range.
  static double normalize_targets(RidgeRows& rows) {
    double unit = std::numeric_limits<double>::min();
    for (std::size_t row = 0; row < rows.targets.size(); ++row) {
      if (rows.weights[row] == 0) rows.targets[row] = 0;
      unit = std::max(unit, std::abs(rows.targets[row]));
    }
    for (double& target : rows.targets) target /= unit;
    return unit;
  }

  void visit_held_out_rows(const auto& visit) const {
    for (const RidgePath& path : paths_) {
      for (const RidgePath::HeldOutRow& row : path.rows()) visit(row.errors, rows_.evidence[row.index]);
    }
  }

  /// From the penalty of the lowest held-out error, moves toward the preferred one while the error is not
  /// significantly higher.
  std::size_t choose_penalty() {
    ByPenalty sums{}, squares{};
    double total_weight = 0;
    visit_held_out_rows([&](const ByPenalty& errors, double weight) {
      total_weight += weight;
      for (std::size_t k = 0; k < penalty_count; ++k) sums[k] += weight * errors[k] * errors[k];
    });
    if (total_weight == 0) return penalty_index_;
    const auto best = to_size(std::ranges::min_element(sums) - sums.begin());
    visit_held_out_rows([&](const ByPenalty& errors, double weight) {
      for (std::size_t k = 0; k < penalty_count; ++k) {
        const double excess = errors[k] * errors[k] - errors[best] * errors[best];
        const double deviation = weight * (excess - (sums[k] - sums[best]) / total_weight);
        squares[k] += deviation * deviation;
      }
    });
    std::size_t choice = grid_.preferred_index;
    while (choice != best && sums[choice] - sums[best] > grid_.significance * std::sqrt(squares[choice]))
      choice = choice < best ? choice + 1 : choice - 1;
    held_out_error_ = sums[choice] / total_weight;
    return choice;
  }

  double unit_;
  RidgeRows rows_;
  PenaltyGrid grid_;
  std::size_t penalty_index_;
  ConjugateGradient solver_;
  std::vector<RidgePath> paths_;
  Index iteration_count_ = 0, next_review_ = min_review_interval;
  double decrease_ = 0;
  std::optional<double> held_out_error_;  ///< A mean square, of the normalized targets.
  bool has_converged_ = false;
};

}  // namespace ganglion::detail
