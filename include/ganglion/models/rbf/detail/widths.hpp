// The default widths of a basis-function network's units.
#pragma once

#include "ganglion/data/standardizer.hpp"

namespace ganglion::detail {

/// The width in an input that the units ignore.
template <class T>
inline constexpr T ignored_width = static_cast<T>(sizeof(T) == 4 ? 1e30 : 1e250);

/// Limits standardized values to the range in which the neighbor search squares them.
template <class T>
inline constexpr T max_coordinate = static_cast<T>(1e14);

template <class T>
Matrix<T> clamp_magnitudes(Matrix<T> values, T max_magnitude) {
  for (Index i = 0; i < values.size(); ++i)
    values(i) = is_nan(values(i)) ? 0 : std::clamp(values(i), -max_magnitude, max_magnitude);
  return values;
}

/// The distances between points, from their minimum spanning tree.
struct PointSpacing {
  Eigen::ArrayXd nearest_distances;
  /// The mean of nearest_distances, which a few duplicate or distant points hardly change.
  double typical_distance = 1;
  /// The length-weighted mean of the tree's edges: the distance between clusters, if there are any.
  double cluster_distance = 1;
};

/// Prim's algorithm.
template <class T>
GANGLION_NOINLINE PointSpacing measure_spacing(const Matrix<T>& points) {
  constexpr double max_quartile_ratio = 10, min_quartile_ratio = 0.4;
  struct Edge {
    double squared_length;
    Index tree_point, point;
  };
  const Index count = points.rows();
  PointSpacing spacing{Eigen::ArrayXd::Zero(count)};
  std::vector<Edge> edges;  // The shortest one from the tree to each other point.
  for (Index point = 1; point < count; ++point)
    edges.push_back({std::numeric_limits<double>::max(), 0, point});
  std::vector<double> lengths;
  double sum = 0, squares = 0;
  for (Index latest = 0; !edges.empty(); edges.pop_back()) {
    Edge* shortest = edges.data();
    const T* const origin = &points(latest, 0);
    for (Edge& edge : edges) {
      const T* const point = &points(edge.point, 0);
      double distance = 0;
      for (Index j = 0; j < points.cols(); ++j) {
        const auto offset = static_cast<double>(point[j] - origin[j]);
        distance += offset * offset;
      }
      if (distance < edge.squared_length) edge = {distance, latest, edge.point};
      if (edge.squared_length < shortest->squared_length) shortest = &edge;
    }
    const double length = std::sqrt(shortest->squared_length);
    double& tree_distance = spacing.nearest_distances[shortest->tree_point];
    tree_distance = lengths.empty() ? length : std::min(tree_distance, length);
    latest = shortest->point;
    spacing.nearest_distances[latest] = length;
    lengths.push_back(length);
    sum += length;
    squares += shortest->squared_length;
    *shortest = edges.back();
  }
  if (sum == 0) return spacing;
  std::erase(lengths, 0.0);
  std::ranges::sort(lengths);
  const double quartile = lengths[3 * (lengths.size() - 1) / 4];
  spacing.typical_distance = std::max(spacing.nearest_distances.min(max_quartile_ratio * quartile).mean(),
                                      min_quartile_ratio * quartile);
  spacing.cluster_distance = squares / sum;
  return spacing;
}

/// Makes transform() return 0 in the constant columns, unless all are constant.
template <class T>
Standardizer<T> ignore_constant_columns(Standardizer<T> standardizer) {
  if (std::ssize(standardizer.constant_columns()) == standardizer.column_count()) return standardizer;
  for (const Index j : standardizer.constant_columns())
    standardizer.set_column(j, standardizer.mean(j), ignored_width<T>, 0);
  return standardizer;
}

/// Widths in proportion to each center's standardized distance from its nearest neighbor, or to the typical
/// distance if that is larger. If the centers form clusters, which may be near-duplicates, a second table has
/// widths that span the distance between those.
template <class T>
std::vector<Matrix<T>> suggest_widths(const Matrix<T>& centers, const Standardizer<T>& standardizer) {
  constexpr double overlap_factor = 1.5, min_cluster_ratio = 3;
  const PointSpacing spacing =
      measure_spacing(clamp_magnitudes(standardizer.transform(centers), max_coordinate<T>));
  std::vector<Matrix<T>> tables;
  for (const double min_distance : {spacing.typical_distance, spacing.cluster_distance}) {
    if (!tables.empty() && min_distance < min_cluster_ratio * spacing.typical_distance) break;
    Matrix<T>& widths = tables.emplace_back(centers.rows(), centers.cols());
    for (Index i = 0; i < centers.rows(); ++i) {
      const auto width =
          static_cast<T>(overlap_factor * std::max(spacing.nearest_distances[i], min_distance));
      for (Index j = 0; j < centers.cols(); ++j)
        widths(i, j) = standardizer.factor(j) == 0 ? ignored_width<T>
                                                   : std::clamp(width * standardizer.scale(j),
                                                                1 / ignored_width<T>, ignored_width<T>);
    }
  }
  return tables;
}

}  // namespace ganglion::detail
