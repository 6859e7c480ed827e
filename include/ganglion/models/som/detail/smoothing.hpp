// Convolves the nodes' sums with the neighborhood function, without forming the nodes x nodes matrix.
#pragma once

#include "ganglion/core/buffer.hpp"
#include "ganglion/kernel/parallel.hpp"
#include "ganglion/kernel/product.hpp"
#include "ganglion/models/som/detail/neighborhood.hpp"

namespace ganglion::detail {

/// Weights along one axis of the grid, by the source index minus the destination index.
template <class T>
class GridStencil {
 public:
  template <class Weight>
  GridStencil(Index size, bool is_wrapped, const Weight& weight)
      : size_(size), is_wrapped_(is_wrapped), weights_(2 * size - 1) {
    for (Index offset = 1 - size; offset < size; ++offset) {
      weights_[offset + size - 1] = weight(offset);
      const Index distance = std::max(offset, -offset);
      if (weights_[offset + size - 1] > 0)
        cutoff_offset_ =
            std::max(cutoff_offset_, is_wrapped ? std::min(distance, size - distance) : distance);
    }
  }

  /// Adds the weighted rows of `from` to those of `to`, as products with blocks of a Toeplitz matrix.
  void add_convolution(Padded<const T> from, Padded<T> to, Index stride, Index column_count) const {
    constexpr Index tile_size = 16;
    for (Index first = 0; first < size_ && cutoff_offset_ >= 0; first += tile_size) {
      const Index rows = std::min(tile_size, size_ - first), low = first - cutoff_offset_,
                  high = first + rows - 1 + cutoff_offset_;
      const bool covers_all = is_wrapped_ && high - low >= size_;
      for_each_range(covers_all ? 0 : low, covers_all ? size_ - 1 : high, size_, is_wrapped_,
                     [&](Index start, Index count, Index) {
                       const View<T> block{weights_.data() + size_ - 1 + start - first, rows, count, -1, 1};
                       kernel::multiply_add<T>({.a = block,
                                                .b = from + start * stride,
                                                .b_stride = stride,
                                                .c = to + first * stride,
                                                .c_stride = stride,
                                                .columns = column_count});
                     });
    }
  }

 private:
  Index size_;
  bool is_wrapped_;
  Vector<T> weights_;
  Index cutoff_offset_ = -1;
};

template <class T>
class GridSmoother {
 public:
  /// For `column_count` values a node.
  GridSmoother(const Grid& grid, Neighbourhood kind, Index column_count, int thread_limit)
      : grid_(grid),
        kind_(kind),
        column_count_(column_count),
        grid_row_size_(grid.columns() * column_count),
        thread_count_(choose_thread_count(thread_limit, grid.rows(),
                                          4 * static_cast<double>(grid.nodes() * column_count) *
                                              static_cast<double>(grid.rows() + grid.columns()))),
        smoothed_(grid.nodes() * column_count) {}

  /// For each node, the sum of all nodes' values, weighted by the neighborhood function.
  const Buffer<T>& smooth(const Buffer<T>& values, double radius) {
    // Large enough to update nodes that are far from every sample, and small enough not to underflow.
    constexpr double cutoff_exponent = 70;
    const NeighborhoodFunction neighborhood(kind_, radius, cutoff_exponent);
    if (kind_ == Neighbourhood::gaussian) {
      for (Index parity = 0; parity < (grid_.is_hexagonal() ? 2 : 1); ++parity)
        add_separable(values, neighborhood, parity);
    } else {
      add_row_by_row(values, neighborhood);
    }
    return smoothed_;
  }

 private:
  /// For a source row at a vertical offset of `distance` rows and a horizontal one of `shift` half columns.
  GridStencil<T> make_row_stencil(const NeighborhoodFunction& neighborhood, Index distance,
                                  Index shift) const {
    return {grid_.columns(), grid_.is_wrapped(),
            [&](Index offset) { return neighborhood(grid_.squared_length(distance, 2 * offset + shift)); }};
  }

  /// A Gaussian is separable into a vertical and a horizontal factor. On a hexagonal grid, that holds
  /// separately for even and for odd row offsets.
  void add_separable(const Buffer<T>& values, const NeighborhoodFunction& neighborhood, Index parity) {
    const GridStencil<T> vertical(grid_.rows(), grid_.is_wrapped(), [&](Index distance) {
      return grid_.row_shift(distance) == parity ? neighborhood(grid_.squared_length(distance, 0)) : 0;
    });
    constexpr Index slice_size = 512;
    intermediate_.reserve(smoothed_.size());
    parallel_for(ceil_div(grid_row_size_, slice_size), thread_count_, [&](Index task, int) {
      const Index first = task * slice_size, count = std::min(slice_size, grid_row_size_ - first);
      for (Index row = 0; row < grid_.rows(); ++row)
        std::fill_n(&intermediate_[row * grid_row_size_ + first], count, T(0));
      vertical.add_convolution(values.padded() + first, intermediate_.padded() + first, grid_row_size_,
                               count);
    });
    const GridStencil<T> horizontal[] = {make_row_stencil(neighborhood, 0, parity),
                                         make_row_stencil(neighborhood, 0, -parity)};
    parallel_for(grid_.rows(), thread_count_, [&](Index row, int) {
      if (parity == 0) std::fill_n(&smoothed_[row * grid_row_size_], grid_row_size_, T(0));
      horizontal[row & 1].add_convolution(intermediate_.padded() + row * grid_row_size_,
                                          smoothed_.padded() + row * grid_row_size_, column_count_,
                                          column_count_);
    });
  }

  void add_row_by_row(const Buffer<T>& values, const NeighborhoodFunction& neighborhood) {
    std::vector<GridStencil<T>> stencils;  // For each row offset: to an even row, then to an odd row.
    for (Index distance = 0; distance < grid_.rows(); ++distance) {
      for (const Index sign : {1, -1})
        stencils.push_back(make_row_stencil(neighborhood, distance, sign * grid_.row_shift(distance)));
    }
    parallel_for(grid_.rows(), thread_count_, [&](Index row, int) {
      std::fill_n(&smoothed_[row * grid_row_size_], grid_row_size_, T(0));
      for (Index other = 0; other < grid_.rows(); ++other) {
        const GridStencil<T>& stencil = stencils[to_size(2 * std::max(row - other, other - row) + (row & 1))];
        stencil.add_convolution(values.padded() + other * grid_row_size_,
                                smoothed_.padded() + row * grid_row_size_, column_count_, column_count_);
      }
    });
  }

  Grid grid_;
  Neighbourhood kind_;
  Index column_count_, grid_row_size_;
  int thread_count_;
  Buffer<T> smoothed_, intermediate_;
};

}  // namespace ganglion::detail
