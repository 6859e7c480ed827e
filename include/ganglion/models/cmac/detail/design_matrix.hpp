// The sparse matrix C H of a data set, so that training addresses each row once.
#pragma once

#include <vector>

#include "ganglion/models/cmac/detail/impl.hpp"

namespace ganglion::detail {

/// Each row has one entry for each layer. There is a column for each slot that some row activates.
struct DesignMatrix {
  Index row_count() const { return std::ssize(columns) / layer_count; }
  Index column_count() const { return std::ssize(slots); }

  /// Calls visit(column, strength) for each entry of a row.
  GANGLION_INLINE void visit_row(Index row, const auto& visit) const {
    for (std::size_t k = to_size(row * layer_count); k < to_size((row + 1) * layer_count); ++k)
      visit(columns[k], strengths.empty() ? 1 : static_cast<double>(strengths[k]));
  }

  /// The product of a row and x.
  GANGLION_INLINE double multiply_row(Index row, const double* x) const {
    const std::uint32_t* const indices = columns.data() + row * layer_count;
    double sums[4] = {};
    Index k = 0;
    for (; strengths.empty() && k + 4 <= layer_count; k += 4) {
      GANGLION_UNROLL
      for (Index j = 0; j < 4; ++j) sums[j] += x[indices[k + j]];
    }
    for (; k < layer_count; ++k) sums[0] += get_strength(row * layer_count + k) * x[indices[k]];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// Adds factor times a row to x.
  GANGLION_INLINE void add_row(Index row, double factor, double* x) const {
    const std::uint32_t* const indices = columns.data() + row * layer_count;
    Index k = 0;
    for (; strengths.empty() && k + 4 <= layer_count; k += 4) {
      GANGLION_UNROLL
      for (Index j = 0; j < 4; ++j) x[indices[k + j]] += factor;
    }
    for (; k < layer_count; ++k) x[indices[k]] += get_strength(row * layer_count + k) * factor;
  }

  Index layer_count = 1;
  std::vector<std::uint32_t> columns{};  ///< By row and layer.
  std::vector<float> strengths{};        ///< The same; empty for a binary field.
  /// By column. All cells that a checked table lacks share the column whose slot is the number of slots.
  std::vector<Index> slots{};

 private:
  GANGLION_INLINE double get_strength(Index entry) const {
    return strengths.empty() ? 1 : static_cast<double>(strengths[to_size(entry)]);
  }
};

/// The matrix for these rows of X, which must be finite and row-major. A checked table claims their cells.
template <class T>
GANGLION_NOINLINE DesignMatrix make_design_matrix(CmacImpl<T>& impl, const View<T>& X,
                                                  const std::vector<Index>& rows) {
  constexpr std::uint32_t no_column = ~0U;
  const Index layer_count = impl.layout.options.layers;
  const bool has_splines = impl.layout.options.field != Field::binary;
  DesignMatrix design{.layer_count = layer_count};
  design.columns.reserve(rows.size() * to_size(layer_count));
  design.strengths.reserve(has_splines ? design.columns.capacity() : 0);
  std::vector<std::uint32_t> slot_columns(to_size(impl.layout.slot_count + 1), no_column);
  void* const workspace = GANGLION_ALLOCA(impl.workspace_bytes);
  for (const Index row : rows) {
    ActiveCells<T> active(impl.layout, workspace);
    kernel::dispatch<T>([&](auto target) {
      cmac_find(target, impl, X.row(row), active);
      if (active.absent_count > 0) cmac_claim(target, impl, active);
    });
    for (Index k = 0; k < layer_count; ++k) {
      std::uint32_t& column = slot_columns[active.slots[k]];
      if (column == no_column) {
        column = static_cast<std::uint32_t>(design.slots.size());
        design.slots.push_back(active.slots[k]);
      }
      design.columns.push_back(column);
      if (has_splines) design.strengths.push_back(static_cast<float>(active.strengths[k]));
    }
  }
  return design;
}

}  // namespace ganglion::detail
