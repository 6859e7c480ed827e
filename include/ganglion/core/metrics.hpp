// Scores of predictions against the truth, for any model.
#pragma once

#include <cmath>
#include <vector>

#include "ganglion/core/arguments.hpp"

namespace ganglion {

namespace detail {

inline Matrix<Index> count_confusions(const Eigen::VectorXi& labels, const Eigen::VectorXi& predictions,
                                      Index class_count) {
  constexpr Index max_class_count = 10000;
  require_rows("predictions", predictions.size(), labels.size());
  if (class_count == 0) {
    for (Index i = 0; i < labels.size(); ++i)
      class_count = std::max(class_count, Index{1} + std::max(labels[i], predictions[i]));
  }
  require_between("classes", class_count, 0, max_class_count);
  require_labels("labels", labels, class_count);
  require_labels("predictions", predictions, class_count);
  Matrix<Index> counts(class_count, class_count);
  counts.setZero();
  for (Index i = 0; i < labels.size(); ++i) ++counts(labels[i], predictions[i]);
  return counts;
}

/// A column's sums of squares: of the errors, and of the targets' deviations from their mean.
struct ColumnErrors {
  double error = 0, deviation = 0;
};

template <class T>
std::vector<ColumnErrors> sum_column_errors(const View<T>& targets, const View<T>& predictions) {
  require_shape("predictions", predictions.rows, predictions.columns, targets.rows, targets.columns);
  require_at_least("number of targets", targets.rows * targets.columns, 1);
  std::vector<ColumnErrors> columns(to_size(targets.columns));
  std::vector<double> offsets(columns.size());
  constexpr Index block_rows = 64;  // Stays in cache in either storage order.
  for (Index first = 0; first < targets.rows; first += block_rows) {
    for (Index column = 0; column < targets.columns; ++column) {
      // Sums relative to the first value cannot cancel, and are exactly 0 for a constant column.
      const auto pivot = static_cast<double>(targets(0, column));
      ColumnErrors sums = columns[to_size(column)];
      double offset = 0;
      for (Index row = first; row < std::min(first + block_rows, targets.rows); ++row) {
        const auto target = static_cast<double>(targets(row, column));
        const double error = static_cast<double>(predictions(row, column)) - target;
        require(is_finite(error), "targets and predictions: expected finite values, got ",
                targets(row, column), " and ", predictions(row, column), " in row ", row, ", column ",
                column);
        sums.error += error * error;
        sums.deviation += (target - pivot) * (target - pivot);
        offset += target - pivot;
      }
      columns[to_size(column)] = sums;
      offsets[to_size(column)] += offset;
    }
  }
  for (std::size_t j = 0; j < columns.size(); ++j)
    columns[j].deviation -= offsets[j] * offsets[j] / static_cast<double>(targets.rows);
  return columns;
}

}  // namespace detail

/// The fraction of predicted labels that equal the true ones.
double accuracy(const DenseData auto& labels, const DenseData auto& predictions) {
  const Eigen::VectorXi expected = detail::copy_labels("labels", labels),
                        actual = detail::copy_labels("predictions", predictions);
  detail::require_at_least("number of labels", expected.size(), 1);
  detail::require_rows("predictions", actual.size(), expected.size());
  Index match_count = 0;
  for (Index i = 0; i < expected.size(); ++i) match_count += expected[i] == actual[i] ? 1 : 0;
  return static_cast<double>(match_count) / static_cast<double>(expected.size());
}

/// How often each label (row) was predicted as each class (column). A `class_count` of 0 is taken from the
/// data.
Matrix<Index> confusion_matrix(const DenseData auto& labels, const DenseData auto& predictions,
                               Index class_count = 0) {
  return detail::count_confusions(detail::copy_labels("labels", labels),
                                  detail::copy_labels("predictions", predictions), class_count);
}

/// The root of the mean squared error over all values.
template <DenseData Targets>
double rmse(const Targets& targets, const DenseData auto& predictions) {
  const detail::SharedView<detail::ScalarOf<Targets>> Y(targets), P(predictions);
  double sum = 0;
  for (const detail::ColumnErrors& column : detail::sum_column_errors(Y, P)) sum += column.error;
  return std::sqrt(sum / static_cast<double>(Y.rows * Y.columns));
}

/// The fraction of the targets' variance that the predictions explain, averaged over the columns.
/// A constant column scores 1 if it is predicted exactly, and else 0.
template <DenseData Targets>
double r_squared(const Targets& targets, const DenseData auto& predictions) {
  const detail::SharedView<detail::ScalarOf<Targets>> Y(targets), P(predictions);
  double sum = 0;
  for (const auto& [error, deviation] : detail::sum_column_errors(Y, P)) {
    sum += deviation > 0 ? 1 - error / deviation : error == 0 ? 1 : 0;
  }
  return sum / static_cast<double>(Y.columns);
}

}  // namespace ganglion
