// The mean and the standard deviation of one column without its outliers.
#pragma once

#include "ganglion/core/check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace ganglion::detail {

/// A column's values, each with a weight above 0.
struct WeightedColumn {
  std::vector<double> values, weights;
};

struct ColumnStatistics {
  double mean = 0, standard_deviation = 0;
  /// Values farther than this from the mean are outliers.
  double max_distance = std::numeric_limits<double>::max();
};

/// The values within `radius` of `center`.
struct InlierRange {
  double center = 0, radius = std::numeric_limits<double>::max();
};

/// The range of a column without its outliers: the few values whose distances from the median are all more
/// than min_gap_ratio times every other one. A long tail has no such gap. Values that equal the median up to
/// `relative_tolerance` do not count, so rare events among them are not outliers either.
GANGLION_NOINLINE inline InlierRange find_inlier_range(const std::vector<double>& values,
                                                       double relative_tolerance) {
  constexpr double min_gap_ratio = 10;
  constexpr Index values_per_outlier = 20, min_inlier_count = 4;
  if (values.empty()) return {};
  std::vector<double> distances = values;
  const auto median = distances.begin() + std::ssize(distances) / 2;
  std::nth_element(distances.begin(), median, distances.end());
  const double center = *median;

  distances.clear();
  for (const double value : values) {
    if (std::abs(value - center) > relative_tolerance * std::abs(center))
      distances.push_back(std::abs(value - center));
  }
  if (distances.empty()) return {center, 0};
  const Index count = std::ssize(distances), max_outlier_count = std::clamp<Index>(
                                                 count - min_inlier_count, 0, 2 + count / values_per_outlier);
  auto largest_inlier = distances.end() - 1 - max_outlier_count;
  std::nth_element(distances.begin(), largest_inlier, distances.end());
  // Take in all values within the gap ratio of the largest inlier, until there are no more.
  double radius = *largest_inlier;
  for (double previous_radius = 0; radius > previous_radius;) {
    previous_radius = radius;
    for (auto distance = largest_inlier; distance != distances.end(); ++distance) {
      if (*distance <= min_gap_ratio * radius) radius = std::max(radius, *distance);
    }
  }
  return {center, radius};
}

/// The weighted statistics of the values within `range`.
GANGLION_NOINLINE inline ColumnStatistics compute_statistics(const WeightedColumn& column,
                                                             const InlierRange& range = {}) {
  double total_weight = 0, mean = 0, squares = 0;
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    const double value = column.values[i], offset = value - mean;
    if (std::abs(value - range.center) > range.radius) continue;
    total_weight += column.weights[i];
    mean += offset * (column.weights[i] / total_weight);
    squares += column.weights[i] * offset * (value - mean);
  }
  return {mean, total_weight > 0 ? std::sqrt(squares / total_weight) : 0};
}

}  // namespace ganglion::detail
