// Training again. Pseudo-rows, whose targets are the network's own outputs, stand for the earlier rows.
#pragma once

#include "ganglion/models/rbf/detail/drift.hpp"
#include "ganglion/models/rbf/detail/screening.hpp"

namespace ganglion::detail {

/// Compares new rows with a trained network, and weights the two against each other.
template <class T>
class PriorUpdate {
 public:
  /// Whether the network has learned anything that new rows should not overwrite.
  static bool has_prior(const RbfImpl<T>& net) {
    return net.prior.summary || net.prior.has_given_weights || net.prior.weight >= min_evidence_rows;
  }

  /// Removes the outliers from `rows`, and corrects a copy of the network for any drift.
  GANGLION_NOINLINE PriorUpdate(const RbfImpl<T>& net, WeightedRows<T>& rows, bool has_labels, int threads)
      : summary_(get_summary(net)),
        teacher_{net.hidden, net.output, summary_.penalty},
        ridge_output_(net.output),
        metric_(net.hidden),
        threads_(threads) {
    constexpr double min_rows_per_unit = 4;
    const auto summary_weight = static_cast<double>(summary_.cell_weights.sum());
    const auto unit_count = static_cast<double>(net.hidden.units());
    needs_refit_ = net.prior.summary && (summary_weight < min_rows_per_unit * unit_count ||
                                         std::ilogb(summary_weight + static_cast<double>(rows.size())) >
                                             std::ilogb(summary_weight));
    is_interpolation_ = net.prior.summary && std::round(net.prior.weight) < min_evidence_rows;
    prior_weight_ = net.prior.summary
                        ? std::min(net.prior.weight, summary_weight + assumed_rows_per_unit * unit_count)
                        : summary_weight;
    pseudo_rows_ =
        generate_pseudo_rows(summary_, net.options.seed + static_cast<std::uint64_t>(prior_weight_), cells_);
    pseudo_rows_.targets = teacher_.predict(pseudo_rows_.inputs, threads);
    if (!has_labels) remove_outliers(rows);
    initialize_errors(rows);
    if (!is_interpolation_) compare_rows(rows, has_labels);
    pseudo_rows_.weights *= prior_weight_ / summary_weight;
    if (is_interpolation_) replace_repeated_inputs(rows);
    align_ignored_inputs(rows);
  }

  /// Whether the network predicts the new rows about as well as the old ones, up to a linear drift.
  bool is_similar() const { return is_similar_; }
  /// Whether the centers, the widths and the penalty came from few rows, or the row count passes a power
  /// of 2.
  bool needs_refit() const { return needs_refit_; }
  /// Whether the new rows extend the old range without a gap, and a network for both has small `errors` on
  /// them.
  bool is_extension(const Eigen::ArrayXd& errors) const {
    return is_adjacent_ && (errors <= error_margin * max_similar_errors()).all();
  }
  bool is_interpolation() const { return is_interpolation_; }
  /// Whether the new rows cover so much of the old range that they alone can judge a network.
  bool covers_old_rows() const { return overlap_fraction_ >= min_covering_fraction; }
  /// Whether the new rows show another function over most of the old range.
  bool is_obsolete() const { return shape_errors_ && overlap_fraction_ >= 0.5; }
  const std::vector<int>& pseudo_row_cells() const { return cells_; }

  /// The new rows, with a lower weight if their error is far above the old rows'. With `moves_centers`, the
  /// error outside the old range does not count.
  WeightedRows<T> weight_rows(WeightedRows<T> rows, bool moves_centers) const {
    const double ratio = moves_centers ? overlap_error_ratio_ : error_ratio_;
    rows.weights /= std::max(ratio / error_margin, 1.0);
    return rows;
  }

  /// The pseudo-rows, followed by `rows`.
  GANGLION_NOINLINE WeightedRows<T> combine_rows(const WeightedRows<T>& rows) const {
    const auto concatenate = []<class Table>(Table first, const Table& second) {
      first.conservativeResize(first.rows() + second.rows(), second.cols());
      std::copy_n(second.data(), second.size(), first.data() + first.size() - second.size());
      return first;
    };
    return {concatenate(pseudo_rows_.inputs, rows.inputs), concatenate(pseudo_rows_.targets, rows.targets),
            concatenate(pseudo_rows_.weights, rows.weights)};
  }

  /// The old rows' sum of squared residuals, which the pseudo-rows lack.
  Eigen::ArrayXd residual_squares() const { return prior_weight_ * training_errors_; }

  /// Adds to the pseudo-rows' targets the part of the old residuals that the penalty caused. Otherwise a new
  /// fit would shrink the weights twice, and could never choose a lower penalty.
  GANGLION_NOINLINE void undo_shrinkage(WeightedRows<T>& combined_rows, Eigen::ArrayXd& squares) const {
    if (teacher_.penalty == 0) return;
    const NormalEquations<T> equations(teacher_.hidden, pseudo_rows_, pseudo_rows_.targets, threads_);
    const Matrix<T> shrinkage =
        equations.compute_shrinkage({teacher_.hidden, ridge_output_, teacher_.penalty})
            .predict(pseudo_rows_.inputs, threads_);
    const Eigen::ArrayXd shrinkage_squares = prior_weight_ * pseudo_rows_.compute_mean_squares(shrinkage);
    for (Index j = 0; j < shrinkage.cols(); ++j) {
      if (!is_finite(shrinkage_squares[j]) || shrinkage_squares[j] == 0) continue;
      const double part = std::min(shrinkage_squares[j], squares[j]);
      combined_rows.targets.col(j).head(shrinkage.rows()) +=
          static_cast<T>(std::sqrt(part / shrinkage_squares[j])) * shrinkage.col(j);
      squares[j] -= part;
    }
  }

  /// The most probable weights on the present centers, and their leave-one-out errors on `rows`.
  /// `combined_rows` is combine_rows(rows).
  GANGLION_NOINLINE std::pair<RbfFit<T>, Eigen::ArrayXd> update_weights(const WeightedRows<T>& combined_rows,
                                                                        const WeightedRows<T>& rows) const {
    const NormalEquations<T> equations(teacher_.hidden, combined_rows,
                                       teacher_.compute_residuals(combined_rows, threads_), threads_);
    RidgeSolver solver = equations.make_solver();
    const RidgeFit ridge = solver.solve(teacher_.penalty > 0 ? teacher_.penalty : solver.default_penalty());
    RbfFit<T> fit = teacher_;
    if (ridge.is_valid()) equations.add_solution(ridge, fit.output);
    fit.penalty = ridge.penalty;
    return {fit, compute_held_out_errors(equations, fit, rows)};
  }

  /// The leave-one-out errors on the new rows, which the drift correction has also seen.
  Eigen::ArrayXd compute_held_out_errors(const NormalEquations<T>& equations, const RbfFit<T>& fit,
                                         const WeightedRows<T>& rows) const {
    const Eigen::ArrayXd errors =
        equations.compute_leave_one_out_errors(fit, rows, fit.compute_residuals(rows, threads_)).mean_squares;
    return shape_errors_ ? errors.max(*shape_errors_).eval() : errors;
  }

  /// A moving average of the held-out errors, after `row_count` new rows. One row's influence is bounded.
  Eigen::ArrayXd merge_errors(const Eigen::ArrayXd& errors, Index row_count) const {
    constexpr double window_rows = 40, max_error_ratio = 100;
    const auto count = static_cast<double>(row_count);
    const double fraction = count / (std::min(prior_weight_ / 4, window_rows) + count);
    if (is_interpolation_ || row_count >= min_evidence_rows)
      return (1 - fraction) * prior_errors_ + fraction * errors;
    return (1 - fraction) * prior_errors_ + fraction * errors.min(max_error_ratio * prior_errors_);
  }

 private:
  static constexpr double assumed_rows_per_unit = 10;  ///< For weights without a summary.
  static constexpr double error_margin = 4;            ///< Mean squared errors within this factor are alike.
  static constexpr double min_covering_fraction = 0.9;

  static RowSummary<T> get_summary(const RbfImpl<T>& net) {
    if (net.prior.summary) return *net.prior.summary;
    const double max_weight = assumed_rows_per_unit * static_cast<double>(net.hidden.units());
    return assume_summary(net.hidden,
                          net.prior.has_given_weights ? max_weight : std::min(net.prior.weight, max_weight));
  }

  Eigen::ArrayXd compute_errors(const WeightedRows<T>& rows) const {
    return rows.compute_mean_squares(teacher_.compute_residuals(rows, threads_));
  }

  Eigen::ArrayXd max_similar_errors() const {
    constexpr double max_variance_fraction = 0.01;
    return error_margin * prior_errors_ + max_variance_fraction * prior_variances_;
  }

  double compute_error_ratio(const Eigen::ArrayXd& errors) const {
    constexpr double max_ratio = 1e30;
    return (errors / prior_errors_.max(std::numeric_limits<double>::min())).min(max_ratio).mean();
  }

  void remove_outliers(WeightedRows<T>& rows) const {
    const Matrix<T> residuals = teacher_.compute_residuals(rows, threads_);
    Matrix<T> deviations = residuals;  // From the median, which is any offset.
    for (Index j = 0; j < residuals.cols(); ++j) {
      Vector<T> column = residuals.col(j);
      std::nth_element(column.data(), &column[rows.size() / 2], column.data() + rows.size());
      deviations.col(j).array() -= column[rows.size() / 2];
    }
    remove_target_outliers(rows, teacher_.hidden, residuals, deviations);
  }

  void initialize_errors(const WeightedRows<T>& rows) {
    constexpr double assumed_variance_fraction = 1e-4;  // The error of weights of unknown origin.
    constexpr double rounding_error = 4 * static_cast<double>(std::numeric_limits<T>::epsilon());
    const auto square = [](const Vector<T>& values) -> Eigen::ArrayXd {
      return values.template cast<double>().array().square();
    };
    prior_variances_ = pseudo_rows_.compute_mean_squares(pseudo_rows_.targets, true);
    if (summary_.held_out_rmse.size() > 0) {
      training_errors_ = square(summary_.training_rmse);
      prior_errors_ = square(summary_.held_out_rmse);
    } else {
      training_errors_ = prior_errors_ =
          compute_errors(rows).min(assumed_variance_fraction * prior_variances_);
    }
    prior_errors_ = prior_errors_.max(rounding_error * rounding_error *
                                      pseudo_rows_.compute_mean_squares(pseudo_rows_.targets));
  }

  void compare_rows(const WeightedRows<T>& rows, bool has_labels) {
    constexpr double min_accuracy_ratio = 10;  // New rows with this much less error lower the prior's weight.
    // Training errors far above the recent ones came from early fits, whose mistakes the pseudo-rows repeat.
    const double discount = std::min(error_margin / 2 / compute_error_ratio(training_errors_), 1.0);
    prior_weight_ = std::max(discount * prior_weight_, std::min<double>(prior_weight_, min_evidence_rows));
    training_errors_ *= discount;
    const Overlap<T> overlap = find_overlap(rows, summary_, metric_, threads_);
    overlap_fraction_ = overlap.weight_fraction;
    // Rows at the edge of the old range show the error of extrapolation, and no drift.
    const bool is_inside = 2 * overlap.rows.size() > rows.size() || overlap_fraction_ >= 0.5;
    // Rows of only some classes have residuals of one sign without any drift.
    const bool may_drift =
        is_inside && (!has_labels || compute_error_ratio(compute_errors(overlap.rows)) > error_margin);
    constexpr double min_nearby_fraction = 0.02;
    is_adjacent_ = !is_inside && overlap.nearby_fraction >= min_nearby_fraction;
    DriftCorrection<T> drift(overlap, pseudo_rows_, prior_errors_, prior_variances_, prior_weight_, threads_);
    if (may_drift) {
      drift.correct_trend(teacher_, metric_);
      const Eigen::ArrayXd gains = drift.correct_offset_and_gain(teacher_), factors = gains.square();
      for (Index j = 0; j < gains.size(); ++j)
        kernel::scale(ridge_output_.row(j), static_cast<T>(gains[j]), ridge_output_.inputs());
      for (Eigen::ArrayXd* squares : {&prior_errors_, &training_errors_, &prior_variances_})
        *squares *= factors;
    }
    is_similar_ = (compute_errors(rows) <= max_similar_errors()).all();
    if (may_drift) shape_errors_ = drift.correct_shape(teacher_);
    prior_weight_ = drift.compute_prior_weight(teacher_.hidden.units());
    pseudo_rows_.targets = teacher_.predict(pseudo_rows_.inputs, threads_);

    error_ratio_ = compute_error_ratio(compute_errors(rows));
    if (rows.size() < min_evidence_rows) {
      overlap_error_ratio_ = error_ratio_;
    } else if (is_inside) {
      overlap_error_ratio_ = compute_error_ratio(shape_errors_.value_or(compute_errors(overlap.rows)));
      // The old rows keep their weight where there are no new ones.
      if (may_drift)
        prior_weight_ *= std::min(
            std::max({min_accuracy_ratio * overlap_error_ratio_, 1 - overlap_fraction_, 1 / prior_weight_}),
            1.0);
    }
  }

  /// A network that interpolates its few rows takes the latest target at each input.
  void replace_repeated_inputs(const WeightedRows<T>& rows) {
    constexpr double remaining_fraction = 1e-9;
    for (Index i = 0; i < pseudo_rows_.size(); ++i) {
      for (Index row = 0; row < rows.size(); ++row) {
        if (rows.inputs.row(row) != pseudo_rows_.inputs.row(i)) continue;
        pseudo_rows_.weights[i] *= remaining_fraction;
        pseudo_rows_.targets.row(i) = rows.targets.row(row);
        break;
      }
    }
    prior_weight_ = pseudo_rows_.weights.sum();
  }

  /// An ignored input that has another constant value in the new rows is still constant.
  void align_ignored_inputs(const WeightedRows<T>& rows) {
    if (rows.size() < min_evidence_rows) return;
    const auto standardizer = Standardizer<T>::fit_inputs(rows.make_dataset());
    for (const Index j : standardizer.constant_columns()) {
      if (metric_.factor(j) == 0) pseudo_rows_.inputs.col(j).setConstant(standardizer.mean(j));
    }
  }

  RowSummary<T> summary_;
  RbfFit<T> teacher_;          ///< The network, corrected for any drift.
  UnitLayer<T> ridge_output_;  ///< Its weights with the gain, but no other correction.
  CellMetric<T> metric_;
  int threads_;
  WeightedRows<T> pseudo_rows_;
  std::vector<int> cells_;
  /// For each output on the old rows: the held-out and the training mean squared error, and the variance.
  Eigen::ArrayXd prior_errors_, training_errors_, prior_variances_;
  std::optional<Eigen::ArrayXd> shape_errors_;
  double prior_weight_ = 0, overlap_fraction_ = 0;
  /// The error on the new rows, and on those inside the old range, relative to prior_errors_.
  double error_ratio_ = 1, overlap_error_ratio_ = 1;
  bool needs_refit_ = false, is_adjacent_ = false, is_interpolation_ = false, is_similar_ = false;
};

}  // namespace ganglion::detail
