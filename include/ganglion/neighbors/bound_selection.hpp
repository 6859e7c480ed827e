// Chooses the fastest kind of distance bounds for a codebook and a table, from a sample of the rows.
#pragma once

#include "ganglion/kernel/subnormals.hpp"
#include "ganglion/neighbors/checks.hpp"
#include "ganglion/neighbors/distance_bounds.hpp"

namespace ganglion::detail {

struct SearchOptions {
  bool allows_missing = false;  ///< Whether NaN is a missing value, and not an error.
  bool finds_second = false;    ///< Whether to find the second-nearest point too.
  int thread_limit = 0;         ///< 0 is OpenMP's own limit.
};

/// The mean number of exact distances that `bounds` computes for a row, over a random sample of X.
template <class T>
double estimate_distance_count(const DistanceBounds<T>& bounds, const View<T>& X, const T* column_factors,
                               const SearchOptions& options) {
  constexpr Index row_count = kernel::bound_tile_rows, large_table_rows = 10000;
  const Index round_count = X.rows < large_table_rows ? 2 : 8;
  auto workspace = bounds.make_workspace();
  Matrix<T> rows(row_count, X.columns);
  int present_counts[row_count];
  kernel::Nearest<T> matches[row_count];
  Random random;
  Index total = 0;
  for (Index round = 0; round < round_count; ++round) {
    for (Index i = 0; i < row_count; ++i)
      copy_scaled_rows(X.middle_rows(random.below(X.rows), 1), column_factors, &rows(i, 0));
    if (scan_rows(make_view(rows), options.allows_missing, present_counts))
      total += bounds.find_matches(make_view(rows), present_counts, options.finds_second, workspace, matches);
  }
  return static_cast<double>(total) / static_cast<double>(row_count * round_count);
}

/// Costs are in dot products of a row with a point. The result may reuse the axes of `previous`, so that the
/// rows need not be projected again.
template <class T>
DistanceBounds<T> choose_bounds(const kernel::Codebook<T>& codebook, const View<T>& X,
                                const SearchOptions& options, const DistanceBounds<T>* previous) {
  constexpr Index min_bounded_rows = 8, min_bounded_points = 17, min_sampled_rows = 200,
                  min_projected_rows = 1000;
  constexpr double distance_cost = 6, differences_overhead = 30, max_projection_fraction = 0.8;
  const kernel::FlushSubnormals flush;
  if (X.rows < min_bounded_rows || codebook.point_count < min_bounded_points)
    return {codebook, BoundKind::none};
  if (codebook.distance == Distance::manhattan) return {codebook, BoundKind::differences};
  if (X.rows < min_sampled_rows)
    return {codebook, options.allows_missing ? BoundKind::differences : BoundKind::product};
  const auto point_count = static_cast<double>(codebook.point_count);
  const double projection_cost =
      kernel::projected_depth * (2 + point_count / static_cast<double>(codebook.column_count));
  if (X.rows >= min_projected_rows && projection_cost < max_projection_fraction * point_count) {
    DistanceBounds<T> refitted(codebook, BoundKind::projected);
    const double distance_count = estimate_distance_count(refitted, X, codebook.column_factors, options);
    if (previous) {
      DistanceBounds<T> reused(codebook, BoundKind::projected, previous);
      if (estimate_distance_count(reused, X, codebook.column_factors, options) <
          std::min(distance_count + 2, point_count / distance_cost))
        return reused;
    }
    if (projection_cost + distance_cost * distance_count < point_count) return refitted;
  }
  DistanceBounds<T> product(codebook, BoundKind::product);
  if (distance_cost * estimate_distance_count(product, X, codebook.column_factors, options) <
      point_count + differences_overhead)
    return product;
  return {codebook, BoundKind::differences};
}

}  // namespace ganglion::detail
