// The phases in which the default method fits one unit, or the units of a multiclass perceptron.
#pragma once

#include "ganglion/models/neuron/detail/linear_objective.hpp"
#include "ganglion/optim/lbfgs.hpp"

namespace ganglion::detail {

/// The fraction of random labels that a classifier assumes where the rows are not separable.
inline constexpr double assumed_label_noise = 0.02;

enum class LinearPhase {
  penalized,   ///< The loss with its penalty. A classifier continues only if it then makes errors.
  separating,  ///< The loss alone, which falls to 0 if and only if the rows are separable.
  robust,      ///< The first phase's weights again, under a loss that allows for wrong labels.
  finished
};

inline constexpr LinearPhase one_phase[] = {LinearPhase::penalized, LinearPhase::finished};
inline constexpr LinearPhase separation_phase[] = {LinearPhase::separating, LinearPhase::finished};
inline constexpr LinearPhase robust_phase[] = {LinearPhase::robust, LinearPhase::finished};
inline constexpr LinearPhase cautious_phases[] = {LinearPhase::penalized, LinearPhase::robust,
                                                  LinearPhase::finished};
inline constexpr LinearPhase all_phases[] = {LinearPhase::penalized, LinearPhase::separating,
                                             LinearPhase::robust, LinearPhase::finished};

/// L-BFGS on one LinearObjective, through the phases.
template <class T>
class LinearSolver {
 public:
  /// `phases` is one of the lists above.
  LinearSolver(LinearObjective<T> objective, const LinearPhase* phases)
      : objective_(std::move(objective)), phase_(phases), penalty_(objective_.settings.penalty) {}

  bool is_finished() const { return *phase_ == LinearPhase::finished; }
  LinearObjective<T>& objective() { return objective_; }
  /// LinearObjective::Statistics::error of the present parameters.
  double error() const { return solver_->value().loss; }

  /// The solver must not be moved after the first step.
  void step() {
    if (values_.empty()) start_phase();
    const bool can_continue = solver_->step();
    values_.push_back(solver_->value().objective);
    const bool is_separated = objective_.is_classifier() && error() == 0;
    if (can_continue && !has_converged()) return;
    values_.clear();
    do ++phase_;
    while (is_separated && !is_finished());
  }

  void run() {
    constexpr int max_steps = 500;
    for (int step_count = 0; step_count < max_steps && !is_finished(); ++step_count) step();
  }

 private:
  void start_phase() {
    if (*phase_ == LinearPhase::separating) {
      penalized_parameters_ = objective_.parameters();
      objective_.settings.penalty = {};
    } else if (*phase_ == LinearPhase::robust) {
      if (penalized_parameters_.size() > 0) objective_.parameters() = penalized_parameters_;
      objective_.settings.penalty = penalty_;
      objective_.settings.label_noise = assumed_label_noise;
    }
    solver_.emplace(objective_, Lbfgs{});
    values_.push_back(solver_->value().objective);
  }

  bool has_converged() {
    // In nats for each parameter; fitting noise alone gains a half.
    constexpr double min_gain = 0.01;
    constexpr double min_separating_gain = 0.02;  // Relative.
    // Gains are measured over a window of steps. A plateau may precede further progress, so the window is
    // longer where steps are cheap, and where few errors remain.
    constexpr Index window_operations = 20000000, min_window = 2, max_window = 20;
    constexpr double small_error = 0.02;
    constexpr T safe_probability = T(0.6);  // Rounding does not move such a row across the boundary.
    const bool is_separating = *phase_ == LinearPhase::separating;
    if (is_separating && error() == 0 && objective_.statistics().min_probability > safe_probability)
      return true;
    Index window = std::clamp(window_operations / objective_.operation_count(), min_window, max_window);
    if (is_separating) window *= error() < small_error ? 5 : 2;
    if (std::ssize(values_) <= window) return false;
    const double value = values_.back(), gain = values_[values_.size() - 1 - to_size(window)] - value;
    if (is_separating) return gain < min_separating_gain * value;
    // Twice the mean of a squared loss estimates the variance of the noise.
    return gain <= min_gain * static_cast<double>(objective_.parameters().size()) *
                       (objective_.is_classifier() ? 1 : 2 * value / objective_.settings.row_count);
  }

  LinearObjective<T> objective_;
  const LinearPhase* phase_;
  LinearPenalty<T> penalty_;
  std::optional<LbfgsSolver<T>> solver_;
  std::vector<double> values_;  ///< The objective after each step of this phase.
  Buffer<T> penalized_parameters_;
};

/// One way to fit the rows: as a new model, or near the present weights.
template <class T>
struct LinearCandidate {
  LinearCoordinates<T> coordinates;
  Buffer<T> start;  ///< The parameters of all units.
  LinearPenalty<T> penalty;
  const LinearPhase* phases;
  double prior_weight = 0;  ///< The number of old rows that still count; 0 for a new model.

  /// The objective of `unit_count` units from `first_unit` on, at their start. `rows` represent `row_count`
  /// rows.
  LinearObjective<T> make_objective(const LinearRows<T>& rows, const UnitResponse<T>& response,
                                    double row_count, Index first_unit, Index unit_count) const {
    Buffer<T> parameters(unit_count * rows.column_count);
    std::copy_n(&start[first_unit * rows.column_count], parameters.size(), parameters.data());
    LinearPenalty<T> centered = penalty;
    if (prior_weight > 0) centered.center = start.data();
    return {rows,
            response,
            std::move(parameters),
            first_unit,
            {.penalty = centered, .row_count = row_count, .uses_softmax = response.is_multiclass}};
  }

  /// One solver for each group of units that is independent of the others.
  std::vector<LinearSolver<T>> make_solvers(const LinearRows<T>& rows, const UnitResponse<T>& response,
                                            double row_count) const {
    const Index unit_count = start.size() / rows.column_count,
                group_size = response.is_multiclass ? unit_count : 1;
    std::vector<LinearSolver<T>> solvers;
    solvers.reserve(to_size(unit_count / group_size));
    for (Index unit = 0; unit < unit_count; unit += group_size)
      solvers.emplace_back(make_objective(rows, response, row_count, unit, group_size), phases);
    return solvers;
  }
};

}  // namespace ganglion::detail
