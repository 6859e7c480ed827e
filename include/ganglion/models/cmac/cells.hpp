// A CMAC's addressing step by step, from which the textbook's matrices C and H follow, and the
// occupancy of its table.
#pragma once

#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "ganglion/models/cmac/cmac.hpp"

namespace ganglion {

namespace detail {

/// Writes a cell's key from its layer and its block on each axis.
template <class T>
void write_cell_key(const CmacLayout<T>& layout, Index layer, const int* blocks, std::uint32_t* key) {
  std::uint32_t word = layout.tiling.first_words[layer];
  for (const kernel::TileAxis& axis : layout.tiling.axes) {
    word += static_cast<std::uint32_t>(*blocks++) * axis.stride;
    if (axis.ends_word) *key++ = std::exchange(word, 0);
  }
}

template <class T>
Index find_key_slot(const CmacImpl<T>& impl, Index layer, const std::uint32_t* key) {
  const CmacLayout<T>& layout = impl.layout;
  if (layout.storage == Storage::plain) return *key;
  const std::uint32_t hash = hash_key(layout, key);
  if (layout.storage == Storage::hashed) {
    return layout.partition_starts[layer] +
           kernel::portable::multiply_high(hash, layout.partition_sizes[layer]);
  }
  const Index slot = impl.keys.find(hash, key, 1);
  return slot == layout.slot_count ? -1 : slot;
}

}  // namespace detail

/// The level of each input, from 0.
template <class T>
Eigen::VectorXi active_levels(const Cmac<T>& cmac, const DenseData auto& x) {
  const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, cmac.inputs());
  detail::require_finite_values("x", sample.data(), cmac.inputs());
  Eigen::VectorXi levels(cmac.inputs());
  for (Index i = 0; i < levels.size(); ++i) {
    const kernel::TileAxis& axis = get_impl(cmac).layout.tiling.axes[detail::to_size(i)];
    levels[i] = static_cast<int>(kernel::compute_position(axis, static_cast<double>(sample.data()[i])));
    if (!detail::is_continuous(cmac.axes()[detail::to_size(i)])) levels[i] /= static_cast<int>(cmac.layers());
  }
  return levels;
}

/// The active block of each layer (row) on each axis (column), from 0.
template <class T>
Matrix<int> active_blocks(const Cmac<T>& cmac, const DenseData auto& x) {
  const Eigen::VectorXi levels = active_levels(cmac, x);
  Matrix<int> blocks(cmac.layers(), cmac.inputs());
  for (Index layer = 0; layer < blocks.rows(); ++layer) {
    for (Index i = 0; i < blocks.cols(); ++i) {
      const Index block = detail::is_continuous(cmac.axes()[detail::to_size(i)])
                              ? (levels[i] + cmac.shifts()(layer, i)) / cmac.layers()
                              : levels[i];
      blocks(layer, i) = static_cast<int>(block % get_impl(cmac).layout.block_counts[detail::to_size(i)]);
    }
  }
  return blocks;
}

/// The number of cells, which are the columns of C. It is an error if there are 2^62 or more.
template <class T>
std::int64_t cell_count(const Cmac<T>& cmac) {
  const detail::CmacLayout<T>& layout = get_impl(cmac).layout;
  constexpr double max_cell_count = 0x1p62;
  detail::require(layout.cell_count < max_cell_count, "cmac: expected fewer than 2^62 cells, got ",
                  layout.cell_count, "; active_blocks() identifies the cells of any CMAC");
  std::int64_t count = cmac.layers();
  for (const Index blocks : layout.block_counts) count *= blocks;
  return count;
}

/// The active cell of each layer: where the input's row of C is not 0. Cells are numbered from 0, layer by
/// layer, with the first input's block varying slowest.
template <class T>
Vector<std::int64_t> active_cells(const Cmac<T>& cmac, const DenseData auto& x) {
  cell_count(cmac);  // Fails if the indices could overflow.
  const Matrix<int> blocks = active_blocks(cmac, x);
  Vector<std::int64_t> cells(cmac.layers());
  for (Index layer = 0; layer < cells.size(); ++layer) {
    cells[layer] = layer;
    for (Index i = 0; i < blocks.cols(); ++i) {
      cells[layer] = cells[layer] * get_impl(cmac).layout.block_counts[detail::to_size(i)] + blocks(layer, i);
    }
  }
  return cells;
}

/// A cell's slot: where its row of H holds the 1. It is -1 for a cell that a checked table lacks.
template <class T>
Index slot_of(const Cmac<T>& cmac, std::int64_t cell) {
  detail::require_between("cell", cell, 0, cell_count(cmac) - 1);
  const detail::CmacLayout<T>& layout = get_impl(cmac).layout;
  std::vector<int> blocks(layout.block_counts.size());
  for (std::size_t i = blocks.size(); i-- > 0; cell /= layout.block_counts[i]) {
    blocks[i] = static_cast<int>(cell % layout.block_counts[i]);
  }
  std::vector<std::uint32_t> key(detail::to_size(layout.tiling.key_word_count));
  detail::write_cell_key(layout, static_cast<Index>(cell), blocks.data(), key.data());
  return detail::find_key_slot(get_impl(cmac), static_cast<Index>(cell), key.data());
}

/// The use of a table's slots.
struct Occupancy {
  Index slots = 0;
  Index used = 0;  ///< Slots that a cell has claimed in a checked table; else those with a weight not 0.
  std::int64_t dropped = 0;  ///< How often a cell could not learn because a checked table was full.
};

template <class T>
Occupancy occupancy(const Cmac<T>& cmac) {
  const Index used = cmac.storage() == Storage::checked
                         ? get_impl(cmac).keys.size()
                         : (cmac.weights().array() != 0).rowwise().any().count();
  return {cmac.slots(), used, cmac.dropped()};
}

/// How the cells that some inputs activate map to slots.
struct Collisions {
  Index cells = 0;      ///< Distinct active cells.
  Index slots = 0;      ///< Distinct slots that they have.
  Index colliding = 0;  ///< Those of the cells that share their slot with another of them.
};

/// Counts the collisions among the cells that the rows of X activate.
template <class T>
Collisions collisions(const Cmac<T>& cmac, const DenseData auto& X) {
  const detail::CmacLayout<T>& layout = get_impl(cmac).layout;
  const detail::SharedView<T> rows("X", X, cmac.inputs());
  kernel::require_finite("X", rows);
  // A key's bytes in a string need no hash function of their own, and no allocation up to three words.
  std::unordered_set<std::string> visited_keys;
  std::vector<std::uint32_t> key(detail::to_size(layout.tiling.key_word_count));
  std::vector<std::uint8_t> cell_counts(detail::to_size(layout.slot_count));  // Counts up to 2.
  Collisions result;
  for (Index row = 0; row < rows.rows; ++row) {
    const Eigen::InnerStride<> stride(rows.column_stride);
    const Matrix<int> blocks = active_blocks(cmac, Vector<T>::Map(rows.row(row), rows.columns, stride));
    for (Index layer = 0; layer < cmac.layers(); ++layer) {
      detail::write_cell_key(layout, layer, &blocks(layer, 0), key.data());
      if (!visited_keys
               .insert(std::string(reinterpret_cast<const char*>(key.data()), key.size() * sizeof key[0]))
               .second)
        continue;
      const Index slot = detail::find_key_slot(get_impl(cmac), layer, key.data());
      if (slot < 0) continue;
      std::uint8_t& count = cell_counts[detail::to_size(slot)];
      result.slots += count == 0 ? 1 : 0;
      result.colliding += count == 0 ? 0 : count == 1 ? 2 : 1;
      count = count == 0 ? 1 : 2;
    }
  }
  result.cells = std::ssize(visited_keys);
  return result;
}

}  // namespace ganglion
