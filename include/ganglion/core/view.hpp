#pragma once

#include "ganglion/core/buffer.hpp"

#include <functional>

namespace ganglion::detail {

/// A non-owning matrix with any strides. Code behind the public calls works on views, so it is compiled once
/// for each scalar type.
template <class T>
struct View {
  const T* data = nullptr;
  Index rows = 0, columns = 0;
  Index row_stride = 0, column_stride = 1;

  const T& operator()(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }
  const T* row(Index index) const { return data + index * row_stride; }
  View middle_rows(Index first, Index count) const {
    return {row(first), count, columns, row_stride, column_stride};
  }
  View transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  bool row_major() const { return column_stride == 1; }
};

/// A row-major view of padded memory.
template <class T>
struct PaddedView : View<T> {
  PaddedView(Padded<const T> values, Index row_count, Index column_count, Index stride)
      : View<T>{values.get(), row_count, column_count, stride, 1}, padded(values) {}

  Padded<const T> padded;
};

/// Whether `address` points into the `size` values at `array`.
template <class T>
bool points_into(const T* address, const T* array, Index size) {
  return !std::less<>()(address, array) && std::less<>()(address, array + size);
}

}  // namespace ganglion::detail
