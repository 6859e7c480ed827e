// Removes the rows that are no evidence: copies and outliers.
#pragma once

#include "ganglion/models/rbf/detail/cells.hpp"

namespace ganglion::detail {

/// Merges the copies of each row. Rows that differ by little more than rounding are copies too if there are
/// many of them, and so few distinct rows that `unit_count` units could fit their noise.
template <class T>
WeightedRows<T> merge_copies(const WeightedRows<T>& rows, const Standardizer<T>& input_standardizer,
                             const Standardizer<T>& target_standardizer, Index unit_count) {
  constexpr double steps_per_deviation = 512, max_step = 1e15, max_distinct_fraction = 0.8;
  constexpr Index max_rows_per_unit = 20;
  const auto quantize = [&](Matrix<T> values, const Standardizer<T>& standardizer) {
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index j = 0; j < values.cols(); ++j) {
        const double step =
            steps_per_deviation * static_cast<double>(standardizer.transform(values(row, j), j));
        values(row, j) = static_cast<T>(static_cast<std::int64_t>(std::clamp(step, -max_step, max_step)));
      }
    }
    return values;
  };
  const WeightedRows<T> quantized{quantize(rows.inputs, input_standardizer),
                                  quantize(rows.targets, target_standardizer), rows.weights};
  const Dataset<T> data = rows.make_dataset(), distinct = quantized.make_dataset().merge_duplicates();
  if (distinct.row_count() == rows.size()) return rows;
  if (distinct.row_count() > max_rows_per_unit * unit_count ||
      static_cast<double>(distinct.row_count()) > max_distinct_fraction * static_cast<double>(rows.size()))
    return WeightedRows<T>::copy_dataset(data.merge_duplicates());
  DataTables<T> tables = data.tables();
  tables.weights = distinct.tables().weights;
  return WeightedRows<T>::copy_dataset(distinct.rebind(std::move(tables), {}));
}

template <class T>
bool has_outlier(const Matrix<T>& values, Index row, const Standardizer<T>& standardizer) {
  for (Index j = 0; j < values.cols(); ++j) {
    if (standardizer.is_outlier(values(row, j), j)) return true;
  }
  return false;
}

/// The distinct rows without a value that a wide gap separates from the rest of its column.
template <class T>
WeightedRows<T> screen_rows(const WeightedRows<T>& rows, Index unit_count) {
  const Dataset<T> data = rows.make_dataset();
  const auto input_standardizer = Standardizer<T>::fit_inputs(data),
             target_standardizer = Standardizer<T>::fit_targets(data);
  WeightedRows<T> distinct = merge_copies(rows, input_standardizer, target_standardizer, unit_count);
  if (!input_standardizer.has_outliers() && !target_standardizer.has_outliers()) return distinct;
  WeightedRows<T> inliers = distinct.select_rows([&](Index row) {
    return !has_outlier(distinct.inputs, row, input_standardizer) &&
           !has_outlier(distinct.targets, row, target_standardizer);
  });
  // With many columns, most rows can have an outlier.
  return 2 * inliers.size() > distinct.size() ? inliers : distinct;
}

/// Whether values(row, output) lies far outside the range that it has at the nearest other `points`.
template <class T>
bool differs_from_neighbors(const Matrix<T>& points, const Matrix<T>& values, Index row, Index output) {
  constexpr std::size_t neighbor_count = 8;
  constexpr T min_range_ratio = 1.5;
  std::array<std::pair<T, T>, neighbor_count> neighbors;  // Squared distance and value, the nearest first.
  neighbors.fill({std::numeric_limits<T>::max(), values(row, output)});
  for (Index other = 0; other < points.rows(); ++other) {
    std::pair<T, T> neighbor{(points.row(other) - points.row(row)).squaredNorm(), values(other, output)};
    if (other == row || neighbor.first >= neighbors.back().first) continue;
    for (auto& entry : neighbors) {
      if (neighbor.first < entry.first) std::swap(neighbor, entry);
    }
  }
  const auto [low, high] = std::ranges::minmax(neighbors, {}, &std::pair<T, T>::second);
  return std::max(values(row, output) - high.second, low.second - values(row, output)) >
         min_range_ratio * (high.second - low.second);
}

/// Removes the rows whose residual is far above the median one, and whose value the neighboring rows
/// contradict. Neighbors confirm a peak, a step or a rare event that the units cannot follow. `layer` defines
/// the distances. Returns whether any row was removed.
template <class T>
bool remove_target_outliers(WeightedRows<T>& rows, const RadialLayer<T>& layer, const Matrix<T>& values,
                            const Matrix<T>& residuals) {
  constexpr T min_median_ratio = 8;               // 5.4 standard deviations of normal noise.
  constexpr double min_deviation_fraction = 0.1;  // Of the targets'; smaller residuals do little harm.
  constexpr Index max_candidate_count = 256;      // Each takes a pass over the rows.
  if (rows.size() < min_evidence_rows) return false;
  const Eigen::ArrayXd variances = rows.compute_mean_squares(rows.targets, true);
  Matrix<T> points;
  std::vector<char> is_outlier(to_size(rows.size()));
  for (Index output = 0; output < residuals.cols(); ++output) {
    Vector<T> magnitudes = residuals.col(output).cwiseAbs();
    const auto find_largest = [&](Index rank) {
      T* const entry = &magnitudes[std::max<Index>(rows.size() - 1 - rank, 0)];
      std::nth_element(magnitudes.data(), entry, magnitudes.data() + rows.size());
      return *entry;
    };
    auto threshold = static_cast<T>(min_deviation_fraction * std::sqrt(variances[output]));
    if (magnitudes.maxCoeff() <= threshold) continue;
    if (points.size() == 0) points = CellMetric<T>(layer).transform(rows.inputs);
    threshold = std::max(
        {threshold, min_median_ratio * find_largest(rows.size() / 2), find_largest(max_candidate_count)});
    for (Index row = 0; row < rows.size(); ++row) {
      if (std::abs(residuals(row, output)) > threshold && differs_from_neighbors(points, values, row, output))
        is_outlier[to_size(row)] = 1;
    }
  }
  const Index outlier_count = std::ranges::count(is_outlier, 1);
  if (outlier_count == 0 || 2 * outlier_count >= rows.size()) return false;
  rows = rows.select_rows([&](Index row) { return is_outlier[to_size(row)] == 0; });
  return true;
}

}  // namespace ganglion::detail
