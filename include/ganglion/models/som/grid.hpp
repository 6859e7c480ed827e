#pragma once

#include <algorithm>
#include <vector>

#include "ganglion/neighbors/distance.hpp"

namespace ganglion {

/// The topology of a map. Node row * columns + column is at distance 1 from the nodes beside it.
///
///     const gn::Grid torus = gn::Grid::hexagonal(10, 12).wrapped();
///     torus.distance(0, 11);  // 1
class Grid {
 public:
  static Grid rectangular(Index rows, Index columns) { return {rows, columns, false}; }

  /// Odd rows lie half a node to the right, and rows are sqrt(3) / 2 apart.
  static Grid hexagonal(Index rows, Index columns) { return {rows, columns, true}; }

  /// One row.
  static Grid line(Index nodes) { return rectangular(1, nodes); }

  /// The same grid with its opposite edges joined: a torus, or for a line a ring.
  Grid wrapped() const {
    detail::require(!hexagonal_ || rows_ % 2 == 0 || rows_ == 1,
                    "rows: expected an even number for a wrapped hexagonal grid, got ", rows_);
    Grid grid = *this;
    grid.wrapped_ = true;
    return grid;
  }

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  Index nodes() const { return rows_ * columns_; }
  bool is_hexagonal() const { return hexagonal_; }
  bool is_wrapped() const { return wrapped_; }

  /// The node's coordinates: x along its row, y down the rows.
  Eigen::Vector2d position(Index node) const {
    require_node(node);
    const Index row = node / columns_;
    return {static_cast<double>(node % columns_) + 0.5 * static_cast<double>(row_shift(row)),
            static_cast<double>(row) * std::sqrt(squared_row_spacing())};
  }

  /// The Euclidean distance between two nodes, across the edges if the grid is wrapped and that is shorter.
  double distance(Index a, Index b) const { return std::sqrt(squared_distance(a, b)); }

  /// Whether two nodes are neighbors. A node has up to 8 on a rectangular grid and 6 on a hexagonal one.
  bool adjacent(Index a, Index b) const { return squared_distance(a, b) <= 2 && a != b; }

  /// The adjacent nodes, in ascending order.
  std::vector<Index> neighbours(Index node) const {
    require_node(node);
    std::vector<Index> indices;
    for (Index i = 0; i < 9; ++i) {
      const Index row = (node / columns_ + i / 3 - 1 + rows_) % rows_;
      const Index other = row * columns_ + (node % columns_ + i % 3 - 1 + columns_) % columns_;
      const auto insertion_point = std::ranges::lower_bound(indices, other);
      if (adjacent(node, other) && (insertion_point == indices.end() || *insertion_point != other))
        indices.insert(insertion_point, other);
    }
    return indices;
  }

  /// The horizontal offset of a row, in half columns.
  Index row_shift(Index row) const { return hexagonal_ ? row & 1 : 0; }
  double squared_row_spacing() const { return hexagonal_ ? 0.75 : 1; }

  /// The squared length of a displacement by `rows` rows and `half_columns` half columns.
  double squared_length(Index rows, Index half_columns) const {
    const double vertical = get_shortest_offset(rows, rows_),
                 horizontal = get_shortest_offset(half_columns, 2 * columns_) / 2;
    return horizontal * horizontal + squared_row_spacing() * vertical * vertical;
  }

  bool operator==(const Grid&) const = default;

 private:
  Grid(Index rows, Index columns, bool hexagonal) : rows_(rows), columns_(columns), hexagonal_(hexagonal) {
    detail::require_between("rows", rows, 1, kernel::max_points);
    detail::require_between("columns", columns, 1, kernel::max_points / rows);
  }

  void require_node(Index node) const { detail::require_between("node", node, 0, nodes() - 1); }

  double get_shortest_offset(Index offset, Index period) const {
    const Index length = offset < 0 ? -offset : offset;
    return static_cast<double>(wrapped_ ? std::min(length, period - length) : length);
  }

  double squared_distance(Index a, Index b) const {
    require_node(a);
    require_node(b);
    const Index row_a = a / columns_, row_b = b / columns_;
    return squared_length(row_a - row_b,
                          2 * (a % columns_ - b % columns_) + row_shift(row_a) - row_shift(row_b));
  }

  Index rows_, columns_;
  bool hexagonal_, wrapped_ = false;
};

}  // namespace ganglion
