#pragma once

#include "ganglion/core/view.hpp"

namespace ganglion::kernel {

/// Ranges of memory that the caller needs next, which a kernel prefetches line by line while it computes.
struct PrefetchQueue {
  const void* base = nullptr;
  Index range_count = 0, range_bytes = 0;
  Index stride = 0;                      ///< Bytes from one range to the next.
  const Index* range_indices = nullptr;  ///< Which ranges, if not the first ones.
  Index range = 0, byte = 0;             ///< The position of the next line.

  static constexpr Index line_size = detail::cache_line_bytes;

  bool empty() const { return range >= range_count; }

  /// The approximate number of cache lines that are left.
  Index line_count() const {
    return (range_count - range) * (range_bytes / line_size + 1) - byte / line_size;
  }

  /// Removes up to `max_count` lines of the current range. Returns their address and number.
  GANGLION_INLINE std::pair<const char*, Index> pop_lines(Index max_count) {
    const char* const first =
        static_cast<const char*>(base) + (range_indices ? range_indices[range] : range) * stride + byte;
    const Index count = std::min(max_count, (range_bytes - byte) / line_size + 1);
    byte += count * line_size;
    if (byte > range_bytes) {
      byte = 0;
      ++range;
    }
    return {first, count};
  }

  /// Prefetches up to `max_count` lines at once.
  GANGLION_INLINE void prefetch_lines(Index max_count) {
    while (max_count > 0 && !empty()) {
      const auto [first, count] = pop_lines(max_count);
      for (Index i = 0; i < count; ++i) __builtin_prefetch(first + i * line_size);
      max_count -= count;
    }
  }
};

/// The memory of `count` rows of a matrix: those at `row_indices`, or the first ones if that is null.
template <class T>
PrefetchQueue make_prefetch_queue(const detail::View<T>& matrix, const Index* row_indices, Index count) {
  constexpr auto bytes = static_cast<Index>(sizeof(T));
  if (count <= 0) return {};
  if (!matrix.row_major())
    return {matrix.data, matrix.row_stride == 1 ? matrix.columns : 0, count * bytes,
            matrix.column_stride * bytes};
  if (!row_indices && matrix.row_stride == matrix.columns)
    return {matrix.data, 1, count * matrix.columns * bytes};
  return {matrix.data, count, matrix.columns * bytes, matrix.row_stride * bytes, row_indices};
}

}  // namespace ganglion::kernel
