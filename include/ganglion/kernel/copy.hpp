// Copies between storage orders.
#pragma once

#include "ganglion/core/dense_data.hpp"
#include "ganglion/kernel/pack.hpp"

#define GANGLION_KERNEL "ganglion/kernel/copy.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// Copies a table in any storage order to contiguous rows `stride` apart.
template <class T>
void copy_rows(const detail::View<T>& from, T* to, Index stride) {
  dispatch<T>([&](auto target) { copy_rows(target, from, to, stride); });
}

/// Copies the rows at `row_indices` from a row-major table to rows whose stride is whole cache lines.
template <class T>
void gather_rows(const detail::View<T>& from, const Index* row_indices, Index count, detail::Padded<T> to,
                 Index stride) {
  dispatch<T>([&](auto target) { gather_rows(target, from, row_indices, count, to.get(), stride); });
}

/// A row-major copy.
template <class T>
Matrix<T> copy_to_matrix(const detail::View<T>& table) {
  Matrix<T> copy(table.rows, table.columns);
  copy_rows(table, copy.data(), table.columns);
  return copy;
}

}  // namespace ganglion::kernel
