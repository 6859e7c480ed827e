// Detects and corrects a translation of the data.
#pragma once

#include "ganglion/models/som/detail/row_sample.hpp"

namespace ganglion::detail {

/// Each row's distance from its winner, as a length.
template <class T>
Eigen::VectorXd measure_lengths(const SomImpl<T>& map, const Matrix<T>& rows) {
  const Vector<T> distances = match_sampled_rows(map.codebook(), rows).distances;
  return distances.unaryExpr([&](T distance) { return to_length(distance, map.options.distance); });
}

inline double compute_median(const Eigen::VectorXd& values) {
  return compute_quantile({values.begin(), values.end()}, 0.5);
}

/// Adds to each node the mean of the rows' differences from get_reference(row, column).
template <class T>
void add_mean_residual(SomImpl<T>& map, const Matrix<T>& rows, const auto& get_reference) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(rows.cols()), counts = sums;
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Index j = 0; j < rows.cols(); ++j) {
      if (is_nan(rows(row, j))) continue;
      sums[j] += static_cast<double>(rows(row, j)) - static_cast<double>(get_reference(row, j));
      ++counts[j];
    }
  }
  map.weights.rowwise() += (sums / counts.max(1)).matrix().transpose().template cast<T>();
}

/// The map, translated onto the rows by the iterative closest point method.
template <class T>
SomImpl<T> align_map(SomImpl<T> map, const Matrix<T>& rows) {
  constexpr int iteration_count = 8;
  const Eigen::RowVectorXd mean =
      map.prior.node_fractions.transpose().lazyProduct(map.weights.template cast<double>());
  add_mean_residual(map, rows, [&](Index, Index column) { return mean[column]; });
  for (int iteration = 0; iteration < iteration_count; ++iteration) {
    const Eigen::VectorXi winners = match_sampled_rows(map.codebook(), rows).winners;
    add_mean_residual(map, rows, [&](Index row, Index column) { return map.weights(winners[row], column); });
  }
  return map;
}

/// Translates the map if that fits held-out rows significantly better, and about as well as the old rows.
template <class T>
void correct_drift(SomImpl<T>& map, const Matrix<T>& rows, double max_like_distance) {
  constexpr double min_relative_gain = 0.05, min_error_ratio = 1.15;
  const Index count = rows.rows(), half = count / 2;
  const double min_t_statistic = 2.5 + 15 / static_cast<double>(count);
  const Matrix<T> first = rows.topRows(half), second = rows.bottomRows(count - half);
  const Eigen::VectorXd before = measure_lengths(map, rows);
  if (before.mean() <= min_error_ratio * to_length(map.prior.mean_distance, map.options.distance)) return;
  Eigen::VectorXd after(count);
  after << measure_lengths(align_map(map, second), first), measure_lengths(align_map(map, first), second);
  const Eigen::ArrayXd gains = before - after;
  const double standard_error =
      std::sqrt((gains - gains.mean()).square().mean() / static_cast<double>(count - 1));
  if (gains.mean() <= std::max(min_t_statistic * standard_error, min_relative_gain * before.mean())) return;
  const SomImpl<T> aligned = align_map(map, rows);
  if (compute_median(measure_lengths(aligned, rows)) <= max_like_distance) map.weights = aligned.weights;
}

}  // namespace ganglion::detail
