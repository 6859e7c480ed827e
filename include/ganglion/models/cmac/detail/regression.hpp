// Turns a data set into the rows of a ridge regression.
#pragma once

#include "ganglion/data/detail/column_statistics.hpp"
#include "ganglion/models/cmac/detail/learner.hpp"
#include "ganglion/models/cmac/detail/ridge.hpp"

namespace ganglion::detail {

/// The distinct rows of a data set whose weight is above 0.
template <class T>
struct DistinctRows {
  explicit DistinctRows(const Dataset<T>& source)
      : data(source.merge_duplicates()), indices(list_weighted_rows(data)) {
    const WeightScale scale(data);
    for (const Index row : indices) {
      weights.push_back(data.weight(row) / scale.typical);
      evidence.push_back(std::min(data.weight(row), scale.limit) / scale.typical);
    }
  }

  RidgeRows get_output(Index output) const {
    RidgeRows rows{{}, weights, evidence};
    for (const Index row : indices)
      rows.targets.push_back(static_cast<double>((*data.tables().targets.values)(row, output)));
    return rows;
  }

  Dataset<T> data;
  std::vector<Index> indices;  ///< Table rows.
  std::vector<double> weights, evidence;
};

/// Gives a weight of 0 to each row whose target is an outlier, unless the rows that share its cells support
/// it, as they do for a rare event. `prior_counts` has the earlier rows of each column.
GANGLION_NOINLINE inline void discard_outliers(const DesignMatrix& design,
                                               const std::vector<double>& prior_counts, RidgeRows& rows) {
  constexpr double min_support = 0.25;  // The fraction of a row's neighbors that are outliers too.
  constexpr double relative_tolerance = 1e-6;
  const InlierRange range = find_inlier_range(rows.targets, relative_tolerance);
  std::vector<Index> outliers;
  for (Index row = 0; row < design.row_count(); ++row) {
    if (std::abs(rows.targets[to_size(row)] - range.center) > range.radius && range.radius > 0)
      outliers.push_back(row);
  }
  if (outliers.empty()) return;
  std::vector<double> counts = prior_counts, outlier_counts(counts.size());
  for (Index row = 0; row < design.row_count(); ++row) design.add_row(row, 1, counts.data());
  for (const Index row : outliers) design.add_row(row, 1, outlier_counts.data());
  for (const Index row : outliers) {
    double squared_norm = 0;
    design.visit_row(row, [&](std::size_t, double strength) { squared_norm += strength * strength; });
    const double neighbors = design.multiply_row(row, counts.data()) - squared_norm,
                 support = design.multiply_row(row, outlier_counts.data()) - squared_norm;
    if (support > min_support * neighbors) continue;
    rows.evidence[to_size(row)] = 0;
    // A row that shares no cell does no harm.
    if (neighbors > relative_tolerance * squared_norm) rows.weights[to_size(row)] = 0;
  }
}

}  // namespace ganglion::detail
