// Corrects a trained network for a drift that new rows show: an offset, a gain, a trend, or a smooth change.
#pragma once

#include "ganglion/models/rbf/detail/cells.hpp"
#include "ganglion/models/rbf/detail/equations.hpp"

namespace ganglion::detail {

/// Each correction applies to the whole input range, and only if it is significant.
template <class T>
class DriftCorrection {
 public:
  /// `old_rows` are pseudo-rows. `prior_errors` and `prior_variances` are the mean squared error and the
  /// variance of each output on the `prior_weight` old rows.
  DriftCorrection(const Overlap<T>& overlap, const WeightedRows<T>& old_rows, Eigen::ArrayXd prior_errors,
                  Eigen::ArrayXd prior_variances, double prior_weight, int threads)
      : overlap_(overlap),
        old_rows_(old_rows),
        prior_errors_(std::move(prior_errors)),
        prior_variances_(std::move(prior_variances)),
        prior_weight_(prior_weight),
        threads_(threads) {}

  /// Adds a linear function of the inputs to each output whose residuals it explains better than a gain does.
  GANGLION_NOINLINE void correct_trend(RbfFit<T>& fit, const CellMetric<T>& metric) {
    const WeightedRows<T>& rows = overlap_.rows;
    const Index input_count = rows.inputs.cols();
    if (rows.size() < input_count + 2) return;
    const Matrix<T> points = metric.transform(rows.inputs), old_points = metric.transform(old_rows_.inputs),
                    outputs = fit.predict(rows.inputs, threads_), residuals = rows.targets - outputs;
    Matrix<T> corrections = Matrix<T>::Zero(old_rows_.size(), outputs.cols());
    for (Index j = 0; j < outputs.cols(); ++j) {
      const Matrix<T> column = residuals.col(j);
      if (!is_widespread(column)) continue;
      const auto [trend, evidence_gain] = fit_linear_model(points, column, j);
      if (evidence_gain < std::max(min_evidence_gain, fit_linear_model(outputs.col(j), column, j).second))
        continue;
      const Matrix<T> values = points.lazyProduct(trend.head(input_count)).array() + trend[input_count],
                      old_values =
                          old_points.lazyProduct(trend.head(input_count)).array() + trend[input_count];
      const double explained = rows.compute_mean_squares(values, true)[0];
      if (explained > min_variance_fraction * old_rows_.compute_mean_squares(old_values, true)[0] &&
          exceeds_own_error(fit, j, explained, rows.compute_mean_squares(column - values)[0]))
        corrections.col(j) = old_values;
    }
    if (corrections.isZero(0)) return;
    const NormalEquations<T> equations(fit.hidden, old_rows_, corrections, threads_);
    const RidgeFit ridge = equations.make_solver().search_penalty(0);
    if (ridge.is_valid()) equations.add_solution(ridge, fit.output);
    parameter_count_ += static_cast<double>(input_count + 1);
  }

  /// Replaces each output f by gain * f + offset, and returns the gains.
  GANGLION_NOINLINE Eigen::ArrayXd correct_offset_and_gain(RbfFit<T>& fit) {
    const WeightedRows<T>& rows = overlap_.rows;
    const Matrix<T> outputs = fit.predict(rows.inputs, threads_), residuals = rows.targets - outputs;
    const Eigen::ArrayXd means = rows.compute_means(outputs),
                         variances = rows.compute_mean_squares(outputs, true),
                         offsets = rows.compute_means(residuals),
                         errors = rows.compute_mean_squares(residuals, true);
    Eigen::ArrayXd gains = Eigen::ArrayXd::Ones(outputs.cols());
    for (Index j = 0; j < outputs.cols(); ++j) {
      if (!is_widespread(residuals.col(j))) continue;
      double slope = 0;
      if (variances[j] > min_variance_fraction * prior_variances_[j]) {
        slope = rows.compute_mean([&](Index row) {
          return (static_cast<double>(outputs(row, j)) - means[j]) *
                 (static_cast<double>(residuals(row, j)) - offsets[j]);
        }) / variances[j];
      }
      const double slope_square = slope * slope * variances[j];
      if (is_significant(fit, j, slope_square, std::max(errors[j] - slope_square, 0.0), 2)) {
        gains[j] = 1 + slope;
      } else if (!is_significant(fit, j, offsets[j] * offsets[j], errors[j], 1)) {
        continue;
      }
      parameter_count_ = std::max(parameter_count_, gains[j] == 1 ? 1.0 : 2.0);
      kernel::scale(fit.output.row(j), static_cast<T>(gains[j]), fit.hidden.units());
      fit.output.threshold(j) = static_cast<T>(
          gains[j] * (static_cast<double>(fit.output.threshold(j)) + means[j]) - means[j] - offsets[j]);
    }
    prior_errors_ *= gains.square();
    return gains;
  }

  /// Adds a ridge fit of the residuals. Returns its leave-one-out errors, or nothing if it is not
  /// significant. The correction on the old rows is at most about as large as the residuals.
  GANGLION_NOINLINE std::optional<Eigen::ArrayXd> correct_shape(RbfFit<T>& fit) {
    constexpr double max_extrapolation_ratio = 2;
    const WeightedRows<T>& rows = overlap_.rows;
    if (rows.size() < min_evidence_rows) return {};
    const Matrix<T> residuals = fit.compute_residuals(rows, threads_);
    const NormalEquations<T> equations(fit.hidden, rows, residuals, threads_);
    RidgeSolver solver = equations.make_solver({.min_variances = prior_errors_});
    const RidgeFit constant = solver.solve_constant();
    RidgeFit ridge = solver.scan_penalties();
    const Eigen::ArrayXd residual_squares = rows.compute_mean_squares(residuals);
    for (;; ridge = equations.make_solver({.min_variances = prior_errors_}).solve(10 * ridge.penalty)) {
      if (!ridge.is_valid() ||
          constant.negative_log_evidence - ridge.negative_log_evidence < min_evidence_gain)
        return {};
      RbfFit<T> correction{fit.hidden, {fit.hidden.units(), fit.output.units()}};
      equations.add_solution(ridge, correction.output);
      if ((old_rows_.compute_mean_squares(correction.predict(old_rows_.inputs, threads_)) <=
           max_extrapolation_ratio * residual_squares)
              .all())
        break;
    }
    RbfFit<T> corrected{fit.hidden, fit.output, ridge.penalty};
    equations.add_solution(ridge, corrected.output);
    const LeaveOneOutErrors errors =
        equations.compute_leave_one_out_errors(corrected, rows, corrected.compute_residuals(rows, threads_));
    const Eigen::ArrayXd explained = residual_squares - errors.mean_squares;
    for (Index j = 0; j < explained.size(); ++j) {
      if (!exceeds_own_error(fit, j, explained[j], errors.mean_squares[j])) continue;
      fit.output = corrected.output;
      parameter_count_ += errors.mean_leverage * static_cast<double>(rows.size());
      return errors.mean_squares;
    }
    return {};
  }

  /// The number of rows that would give the accuracy of the corrected network. The variances of the old
  /// weights and of the corrections add up.
  double compute_prior_weight(Index unit_count) const {
    if (parameter_count_ == 0) return prior_weight_;
    return 1 /
           (1 / prior_weight_ + parameter_count_ / static_cast<double>(unit_count * overlap_.rows.size()));
  }

 private:
  static constexpr double min_evidence_gain = 12;        ///< Twice the logarithm of a likelihood ratio.
  static constexpr double min_variance_fraction = 0.04;  ///< Rows that span less of a range give no slope.

  /// The slopes and the intercept of a ridge fit of one output's residuals, and its gain in evidence over a
  /// constant.
  GANGLION_NOINLINE std::pair<Vector<T>, double> fit_linear_model(const Matrix<T>& features,
                                                                  const Matrix<T>& residuals,
                                                                  Index output) const {
    const WeightedRows<T>& rows = overlap_.rows;
    const Index count = features.cols(), size = count + 2;
    const Eigen::ArrayXd means = rows.compute_means(features);
    const double mean_residual = rows.compute_means(residuals)[0];
    Matrix<double> gram = Matrix<double>::Zero(size, size);
    Eigen::ArrayXd equation = Eigen::ArrayXd::Ones(size);
    for (Index row = 0; row < rows.size(); ++row) {
      for (Index i = 0; i < count; ++i) equation[i] = static_cast<double>(features(row, i)) - means[i];
      equation[count + 1] = static_cast<double>(residuals(row)) - mean_residual;
      for (Index i = 0; i < size; ++i)
        kernel::add_scaled(&gram(i, 0), rows.weights[row] * equation[i], equation.data(), size);
    }
    kernel::Cholesky<double> workspace;
    RidgeSolver solver(make_view(gram), count, rows.weights.sum(),
                       {.min_variances = prior_errors_.segment(output, 1)}, workspace);
    const RidgeFit constant = solver.solve_constant();
    RidgeFit ridge = solver.scan_penalties();
    if (!ridge.is_valid()) return {};
    ridge.weights(count) += mean_residual - kernel::dot(ridge.weights.data(), means.data(), count);
    return {ridge.weights.transpose().cast<T>(),
            constant.negative_log_evidence - ridge.negative_log_evidence};
  }

  /// Whether most rows share the residual. A line can pass through an outlier among a few rows by chance.
  static bool is_widespread(const Matrix<T>& residuals) {
    constexpr auto min_fraction = static_cast<T>(0.01);  // Of the largest residual.
    return 2 * (residuals.array().abs() > min_fraction * residuals.cwiseAbs().maxCoeff()).count() >
           residuals.size();
  }

  /// Whether a term that explains the mean square `explained`, and leaves `unexplained`, is more than noise.
  bool is_significant(const RbfFit<T>& fit, Index output, double explained, double unexplained,
                      Index parameter_count) const {
    const auto degrees_of_freedom = static_cast<double>(overlap_.rows.size() - parameter_count);
    return degrees_of_freedom > 0 && exceeds_own_error(fit, output, explained, unexplained) &&
           degrees_of_freedom * std::log1p(explained / std::max(unexplained, prior_errors_[output])) >
               min_evidence_gain;
  }

  /// The network's own error, from too few units or rows, is alike for the rows of one cell. A drift must
  /// exceed it, and by more if the rows lie in few cells.
  bool exceeds_own_error(const RbfFit<T>& fit, Index output, double explained, double noise_variance) const {
    constexpr double min_ratio_in_one_cell = 100, noise_margin = 2;
    constexpr double border_error_fraction = 0.5;  // A single cell can hold much of the total error.
    const double error = prior_errors_[output],
                 approximation_error = std::max(error - noise_margin * noise_variance, 0.0),
                 estimation_error =
                     error * std::min(static_cast<double>(fit.hidden.units()) / prior_weight_, 1.0);
    const double border_error = border_error_fraction * error / overlap_.cell_count;
    return explained * overlap_.cell_count >
           min_ratio_in_one_cell * (approximation_error + estimation_error + border_error);
  }

  const Overlap<T>& overlap_;
  const WeightedRows<T>& old_rows_;
  Eigen::ArrayXd prior_errors_, prior_variances_;
  double prior_weight_, parameter_count_ = 0;
  int threads_;
};

}  // namespace ganglion::detail
