/// Copies a whole square of a column-major table, whose columns lie `step` apart.
template <class T>
GANGLION_NOINLINE void transpose_square(const T* from, Index step, T* to, Index stride) {
  Pack<T> square[lanes<T>];
  GANGLION_UNROLL
  for (int j = 0; j < lanes<T>; ++j) square[j] = load(from + j * step);
  transpose(square);
  GANGLION_UNROLL
  for (int i = 0; i < lanes<T>; ++i) store(to + i * stride, square[i]);
}

/// The same for at most so many rows and columns.
template <class T>
GANGLION_INLINE void transpose_part(const T* from, Index step, T* to, Index stride, Index rows,
                                    Index columns) {
  if (rows >= lanes<T> && columns >= lanes<T>) return transpose_square(from, step, to, stride);
  GANGLION_UNINITIALIZED alignas(Pack<T>) T square[lanes<T> * lanes<T>];
  for (Index j = 0; j < lanes<T>; ++j)
    store(square + j * lanes<T>, j < columns ? load(from + j * step, rows) : Pack<T>(0));
  transpose_square(square, lanes<T>, square, lanes<T>);
  for (Index i = 0; i < std::min<Index>(rows, lanes<T>); ++i)
    store(to + i * stride, load(square + i * lanes<T>), columns);
}

template <class T>
GANGLION_NOINLINE void copy_rows(Target, const detail::View<T>& table, T* to, Index stride) {
  const detail::View<T> from = table;
  if (from.row_major()) {
    for (Index row = 0; row < from.rows; ++row) {
      for (Index j = 0; j < from.columns; j += lanes<T>) {
        store(to + row * stride + j, load(from.row(row) + j, from.columns - j), from.columns - j);
      }
    }
  } else if (from.row_stride == 1 && from.columns > 2) {
    constexpr Index block_rows = 256;  // Long enough to stream each column, short enough to stay in cache.
    for (Index first = 0; first < from.rows; first += block_rows) {
      for (Index next = 0; next < from.columns; next += lanes<T>) {
        // The last square overlaps the one before it, if that makes it whole.
        const Index column = std::min(next, std::max<Index>(from.columns - lanes<T>, 0));
        for (Index row = first; row < std::min(first + block_rows, from.rows); row += lanes<T>) {
          transpose_part(&from(row, column), from.column_stride, to + row * stride + column, stride,
                         from.rows - row, from.columns - column);
        }
      }
    }
  } else {
    for (Index row = 0; row < from.rows; ++row) {
      for (Index j = 0; j < from.columns; ++j) to[row * stride + j] = from(row, j);
    }
  }
}

template <class T>
GANGLION_NOINLINE void gather_rows(Target, const detail::View<T>& table, const Index* row_indices,
                                   Index count, T* to, Index stride) {
  const detail::View<T> from = table;
  for (Index i = 0; i < count; ++i, to += stride) {
    const T* row = from.row(row_indices[i]);
    for (Index j = 0; j < from.columns; j += lanes<T>) store(to + j, load(row + j, from.columns - j));
  }
}
