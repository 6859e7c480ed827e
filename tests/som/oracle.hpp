// The map's definitions in plain loops, and test data.
#pragma once

#include "ganglion/som.hpp"
#include "support/catch.hpp"

namespace oracle {

using gn::Index;

inline const gn::Distance all_distances[] = {gn::Distance::euclidean, gn::Distance::manhattan,
                                             gn::Distance::cosine};

template <class T>
double compute_distance(const T* x, const T* w, Index column_count, gn::Distance kind) {
  double squares = 0, absolutes = 0, x_squares = 0, w_squares = 0, present_count = 0;
  for (Index j = 0; j < column_count; ++j) {
    if (gn::detail::is_nan(x[j])) continue;
    const double a = x[j], b = w[j];
    squares += (a - b) * (a - b);
    absolutes += std::abs(a - b);
    x_squares += a * a;
    w_squares += b * b;
    ++present_count;
  }
  if (present_count == 0) return 0;
  const double scale = static_cast<double>(column_count) / present_count;
  if (kind != gn::Distance::cosine)
    return kind == gn::Distance::euclidean ? std::sqrt(squares * scale) : absolutes * scale;
  if (x_squares == 0 || w_squares == 0) return 1;
  // Half the squared distance of the unit vectors is 1 - cos, without its cancellation.
  const double x_scale = 1 / std::sqrt(x_squares), w_scale = 1 / std::sqrt(w_squares);
  double squared_difference = 0;
  for (Index j = 0; j < column_count; ++j) {
    if (!gn::detail::is_nan(x[j])) squared_difference += std::pow(x[j] * x_scale - w[j] * w_scale, 2);
  }
  return squared_difference / 2;
}

/// Every node's distance from x with its index, the two nearest first.
template <class T>
std::vector<std::pair<double, int>> rank_nodes(const gn::Som<T>& som, const T* x) {
  std::vector<std::pair<double, int>> nodes;
  nodes.reserve(gn::detail::to_size(som.nodes()));
  for (int node = 0; node < som.nodes(); ++node) {
    nodes.emplace_back(compute_distance(x, &som.weights()(node, 0), som.inputs(), som.options().distance),
                       node);
  }
  std::partial_sort(nodes.begin(), nodes.begin() + (som.nodes() > 1 ? 2 : 1), nodes.end());
  return nodes;
}

/// From the nodes' positions; for a wrapped grid, the minimum over its periodic images.
inline double compute_grid_distance(const gn::Grid& grid, Index a, Index b) {
  const double height = static_cast<double>(grid.rows()) * (grid.is_hexagonal() ? std::sqrt(0.75) : 1);
  const Eigen::Vector2d displacement = grid.position(a) - grid.position(b);
  double shortest = displacement.norm();
  for (int copy = 0; copy < 9 && grid.is_wrapped(); ++copy) {
    const int column_copy = copy % 3 - 1, row_copy = copy / 3 - 1;
    const Eigen::Vector2d offset(static_cast<double>(column_copy * grid.columns()), row_copy * height);
    shortest = std::min(shortest, (displacement + offset).norm());
  }
  return shortest;
}

inline double compute_neighborhood(gn::Neighbourhood kind, double distance, double radius) {
  if (kind != gn::Neighbourhood::gaussian && distance > radius + 1e-9) return 0;
  return kind == gn::Neighbourhood::bubble ? 1 : std::exp(-distance * distance / (2 * radius * radius));
}

inline gn::Grid make_random_grid(gn::Random& random) {
  const bool hexagonal = random.below(2) == 0, wrapped = random.below(2) == 0;
  Index rows = 1 + random.below(random.below(6) == 0 ? 40 : 6);
  const Index columns = 1 + random.below(rows < 4 ? 45 : 7);
  if (hexagonal && wrapped && rows > 1) rows += rows % 2;
  const gn::Grid grid = hexagonal ? gn::Grid::hexagonal(rows, columns) : gn::Grid::rectangular(rows, columns);
  return wrapped ? grid.wrapped() : grid;
}

/// Row i belongs to cluster i % count.
template <class T>
gn::Matrix<T> sample_clusters(Index rows, Index column_count, Index count, double half_range,
                              std::uint64_t seed = 1) {
  gn::Random random(seed);
  const gn::Matrix<T> centers = random.uniform_matrix<T>(count, column_count);
  gn::Matrix<T> X = random.uniform_matrix<T>(rows, column_count, -half_range, half_range);
  for (Index row = 0; row < rows; ++row) X.row(row) += centers.row(row % count);
  return X;
}

template <class T>
gn::Matrix<T> sample_normal(Index rows, Index column_count, std::uint64_t seed) {
  gn::Random random(seed);
  gn::Matrix<T> X(rows, column_count);
  std::generate_n(X.data(), X.size(), [&] { return static_cast<T>(random.normal()); });
  return X;
}

template <class T>
gn::Som<T> train_map(const gn::Matrix<T>& X, const gn::Grid& grid, const gn::SomOptions& options = {}) {
  gn::Som<T> som(X.cols(), grid, options);
  gn::train(som, X);
  return som;
}

template <class T>
void insert_missing_values(gn::Matrix<T>& X, double fraction, gn::Random& random) {
  for (Index i = 0; i < X.size(); ++i) {
    if (random.uniform() < fraction) X.data()[i] = test::nan<T>();
  }
}

template <class T>
gn::Matrix<T> make_matrix(std::initializer_list<std::initializer_list<T>> rows) {
  return gn::Matrix<T>(rows);
}

template <class T>
gn::Som<T> make_map(const gn::Matrix<T>& weights, const gn::Grid& grid, const gn::SomOptions& options = {}) {
  gn::Som<T> som(weights.cols(), grid, options);
  som.set_weights(weights);
  return som;
}

template <class T>
gn::Som<T> make_line_map(const gn::Matrix<T>& weights, const gn::SomOptions& options = {}) {
  return make_map(weights, gn::Grid::line(weights.rows()), options);
}

}  // namespace oracle
