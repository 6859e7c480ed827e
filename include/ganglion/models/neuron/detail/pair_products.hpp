// The sums of products of activities that Hebb's rule adds.
#pragma once

#include "ganglion/kernel/product.hpp"
#include "ganglion/kernel/unit_layer.hpp"

namespace ganglion::detail {

/// The most units of a fully connected group: its weights then reach UnitLayer's limit.
inline constexpr Index max_connected_units = 16384;

/// Adds factor * S'S to a square layer's weights, and zeroes their diagonal. The sum is exactly symmetric if
/// `factor` is 1, or if every state is -1 or 1.
template <class T>
void add_pair_products(const View<T>& states, T factor, UnitLayer<T>& layer) {
  constexpr Index block_rows = 256;
  const Index unit_count = states.columns, stride = layer.view().row_stride;
  Buffer<T> block(std::min(block_rows, states.rows) * stride), scaled = block;
  for (Index first = 0; first < states.rows; first += block_rows) {
    const Index row_count = std::min(block_rows, states.rows - first);
    kernel::copy_rows(states.middle_rows(first, row_count), block.data(), stride);
    scaled.vector() = factor * block.vector();
    kernel::multiply_add<T>({.a = View<T>{scaled.data(), row_count, unit_count, stride}.transposed(),
                             .b = block.padded(),
                             .b_stride = stride,
                             .c = layer.padded_row(0),
                             .c_stride = stride,
                             .columns = unit_count});
  }
  for (Index unit = 0; unit < unit_count; ++unit) layer.row(unit)[unit] = 0;
}

}  // namespace ganglion::detail
