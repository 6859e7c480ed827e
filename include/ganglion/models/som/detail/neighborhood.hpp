// The neighborhood function, and Kohonen's on-line update of the nodes around a best-matching unit.
#pragma once

#include "ganglion/models/som/detail/update_kernel.hpp"
#include "ganglion/models/som/options.hpp"

namespace ganglion::detail {

/// Calls visit(start, count, unwrapped_start) for each contiguous range in [0, size) that the indices `first`
/// to `last` cover. A wrapped interval may cover each index at most once.
GANGLION_INLINE void for_each_range(Index first, Index last, Index size, bool is_wrapped, const auto& visit) {
  for (Index offset = is_wrapped ? -size : 0; offset <= (is_wrapped ? size : 0); offset += size) {
    const Index from = std::max(first, offset), to = std::min(last, offset + size - 1);
    if (from <= to) visit(from - offset, to - from + 1, from);
  }
}

/// h(d^2) = exp(-decay_rate * d^2) for d^2 up to squared_cutoff_radius, and 0 beyond.
struct NeighborhoodFunction {
  static constexpr double min_squared_radius = 1e-6, radius_tolerance = 1e-12;
  double decay_rate, squared_cutoff_radius;

  /// A Gaussian is cut off where it falls to exp(-cutoff_exponent).
  NeighborhoodFunction(Neighbourhood kind, double radius, double cutoff_exponent)
      : decay_rate(kind == Neighbourhood::bubble ? 0 : 0.5 / std::max(radius * radius, min_squared_radius)),
        squared_cutoff_radius(
            radius * radius *
            (kind == Neighbourhood::gaussian ? 2 * cutoff_exponent : 1 + radius_tolerance)) {}

  double operator()(double squared_distance) const {
    return squared_distance <= squared_cutoff_radius ? std::exp(-decay_rate * squared_distance) : 0;
  }

  /// The cutoff on either side, in half columns, within a row at this squared distance.
  Index count_half_columns(const Grid& grid, double squared_distance = 0) const {
    const double half_column_count =
        2 * std::sqrt(std::max<double>(squared_cutoff_radius - squared_distance, 0));
    return static_cast<Index>(std::min(half_column_count, static_cast<double>(2 * grid.columns())));
  }
};

/// exp(-decay_rate * i^2) for i = 0, 1, 2, ..., by two multiplications each.
class GaussianRecurrence {
 public:
  explicit GaussianRecurrence(double decay_rate)
      : ratio_(decay_rate > 0 ? std::exp(-decay_rate) : 1), ratio_factor_(ratio_ * ratio_) {}
  double next() { return std::exchange(value_, value_ * std::exchange(ratio_, ratio_ * ratio_factor_)); }

 private:
  double value_ = 1, ratio_, ratio_factor_;
};

/// The size of the workspace of update_neighborhood().
inline Index count_neighborhood_factors(const Grid& grid) { return 4 * grid.columns() + 1; }

/// Applies `update`, whose weights are the whole codebook, to the nodes around the best-matching unit.
template <class T>
void update_neighborhood(const Grid& grid, const NeighborhoodFunction& neighborhood, Index best_matching_unit,
                         kernel::KohonenUpdate<T> update, T* workspace) {
  const Index rows = grid.rows(), columns = grid.columns(), row = best_matching_unit / columns,
              column = best_matching_unit % columns;
  const bool is_wrapped = grid.is_wrapped();
  T* const column_factors = workspace + 2 * columns;  // Indexed by the offset in half columns.
  GaussianRecurrence horizontal(neighborhood.decay_rate / 4),
      vertical(neighborhood.decay_rate * grid.squared_row_spacing());
  for (Index half_column = 0, half_column_count = neighborhood.count_half_columns(grid);
       half_column <= half_column_count; ++half_column) {
    column_factors[half_column] = column_factors[-half_column] = static_cast<T>(horizontal.next());
  }

  T* const codebook = update.weights;
  const double rate = update.rate;
  const Index rows_above = is_wrapped ? (rows - 1) / 2 : row,
              rows_below = is_wrapped ? rows / 2 : rows - 1 - row;
  for (Index row_offset = 0; row_offset <= std::max(rows_above, rows_below); ++row_offset) {
    const double squared_row_distance =
        grid.squared_row_spacing() * static_cast<double>(row_offset * row_offset);
    if (squared_row_distance > neighborhood.squared_cutoff_radius) break;
    update.rate = static_cast<T>(rate * vertical.next());
    const Index shift = grid.row_shift(row + row_offset) - grid.row_shift(row),
                half_column_count = neighborhood.count_half_columns(grid, squared_row_distance);
    Index left = (half_column_count + shift + 2) / 2 - 1, right = (half_column_count - shift + 2) / 2 - 1;
    if (is_wrapped) {
      left = std::min(left, (columns + shift) / 2);
      right = std::min(right, columns - 1 - (columns + shift) / 2);
    }
    const auto update_row = [&](Index target_row) {
      for_each_range(column - left, column + right, columns, is_wrapped,
                     [&](Index start, Index count, Index unwrapped_start) {
                       update.weights = codebook + (target_row * columns + start) * update.column_count;
                       update.node_count = count;
                       update.factors = column_factors + 2 * (unwrapped_start - column) + shift;
                       kernel::update_codebook(update);
                     });
    };
    if (row_offset <= rows_below) update_row(row + row_offset - (row + row_offset >= rows ? rows : 0));
    if (row_offset <= rows_above && row_offset > 0)
      update_row(row - row_offset + (row < row_offset ? rows : 0));
  }
}

}  // namespace ganglion::detail
