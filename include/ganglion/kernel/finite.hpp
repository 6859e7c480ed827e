// Finds NaN and infinity at the speed of memory, under -ffast-math too.
#pragma once

#include "ganglion/core/view.hpp"
#include "ganglion/kernel/pack.hpp"

#define GANGLION_KERNEL "ganglion/kernel/finite.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

template <class T>
bool all_finite(const T* values, Index count) {
  return dispatch<T>([&](auto target) { return all_finite(target, values, count); });
}

template <class T>
bool all_finite(detail::View<T> table) {
  if (table.rows == 0) return true;
  if (table.row_stride == 1) table = table.transposed();
  if (table.row_major() && table.row_stride == table.columns)
    return all_finite(table.data, table.rows * table.columns);
  const Index run_length = table.row_major() ? table.columns : 1;
  for (Index row = 0; row < table.rows; ++row) {
    for (Index column = 0; column < table.columns; column += run_length) {
      if (!all_finite(&table(row, column), run_length)) return false;
    }
  }
  return true;
}

/// Fails with the row and column of the first value that is not finite.
template <class T>
void require_finite(const char* name, const detail::View<T>& table) {
  if (all_finite(table)) return;
  for (Index row = 0; row < table.rows; ++row) {
    for (Index column = 0; column < table.columns; ++column) {
      detail::require(detail::is_finite(table(row, column)), name, ": expected finite values, got ",
                      table(row, column), " in row ", row, ", column ", column);
    }
  }
}

}  // namespace ganglion::kernel
