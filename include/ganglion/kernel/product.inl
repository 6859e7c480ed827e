/// The widest tile, in Packs: its sums, one row of b and one value of a fill the registers.
inline constexpr int tile_packs = registers == 32 ? 4 : 3;

template <int Rows, int Packs, class T>
GANGLION_INLINE void accumulate_step(Pack<T> (&sums)[Rows][Packs], const T* const (&a)[Rows], Index offset,
                                     const T* b) {
  Pack<T> b_row[Packs];
  GANGLION_UNROLL
  for (int j = 0; j < Packs; ++j) b_row[j] = load(b + j * lanes<T>);
  GANGLION_UNROLL
  for (int i = 0; i < Rows; ++i) {
    const Pack<T> a_value = a[i][offset];
    GANGLION_UNROLL
    for (int j = 0; j < Packs; ++j) sums[i][j] = fma(a_value, b_row[j], sums[i][j]);
  }
}

/// sums += a * b for one tile, which stays in registers for the caller to finish. Each of the first
/// steps also fetches one cache line from `lines` on; in a burst they would delay the tile's own loads.
template <int Rows, int Packs, class T>
GANGLION_INLINE void accumulate_tile(Pack<T> (&sums)[Rows][Packs], const T* const (&a)[Rows], Index a_step,
                                     const T* b, Index b_stride, Index depth, const char* lines = nullptr,
                                     Index line_count = 0) {
  Index k = 0, offset = 0;
  for (; k < line_count; ++k, offset += a_step, b += b_stride) {
    __builtin_prefetch(lines + k * PrefetchQueue::line_size);
    accumulate_step(sums, a, offset, b);
  }
  for (; k < depth; ++k, offset += a_step, b += b_stride) accumulate_step(sums, a, offset, b);
}

/// sums += a * b for a single row. Several partial sums hide the latency of each addition.
template <int Packs, class T>
GANGLION_INLINE void accumulate_row(Pack<T> (&sums)[Packs], const T* a, Index a_step, const T* b,
                                    Index b_stride, Index depth) {
  constexpr int chain_count = Packs <= 2 ? 4 : 2;
  Pack<T> partial[chain_count][Packs];
  GANGLION_UNROLL
  for (int n = 0; n < chain_count * Packs; ++n)
    partial[n / Packs][n % Packs] = n < Packs ? sums[n % Packs] : Pack<T>(0);
  for (; depth >= chain_count; depth -= chain_count) {
    GANGLION_UNROLL
    for (int chain = 0; chain < chain_count; ++chain, a += a_step, b += b_stride) {
      GANGLION_UNROLL
      for (int j = 0; j < Packs; ++j)
        partial[chain][j] = fma(Pack<T>(*a), load(b + j * lanes<T>), partial[chain][j]);
    }
  }
  for (; depth > 0; --depth, a += a_step, b += b_stride) {
    GANGLION_UNROLL
    for (int j = 0; j < Packs; ++j) partial[0][j] = fma(Pack<T>(*a), load(b + j * lanes<T>), partial[0][j]);
  }
  GANGLION_UNROLL
  for (int j = 0; j < Packs; ++j) {
    sums[j] = partial[0][j] + partial[1][j];
    if constexpr (chain_count == 4) sums[j] = sums[j] + (partial[2][j] + partial[3][j]);
  }
}

/// Writes one row of a tile, whose last Pack may be ragged.
template <int Packs, class T>
GANGLION_INLINE void store_row(T* c, const Pack<T> (&sums)[Packs], Index columns) {
  GANGLION_UNROLL
  for (int j = 0; j < Packs - 1; ++j) store(c + j * lanes<T>, sums[j]);
  store(c + (Packs - 1) * lanes<T>, sums[Packs - 1], columns - Index{Packs - 1} * lanes<T>);
}

template <int Packs, class T>
GANGLION_INLINE void load_row(Pack<T> (&sums)[Packs], const T* initial, Index offset) {
  GANGLION_UNROLL
  for (int j = 0; j < Packs; ++j) sums[j] = initial ? load(initial + offset + j * lanes<T>) : Pack<T>(0);
}

/// Takes about `count` lines for a tile of the given depth. Short ranges are prefetched at once; the lines of
/// a long range are returned, for the tile to interleave with its steps.
GANGLION_INLINE std::pair<const char*, Index> take_prefetch_lines(PrefetchQueue* queue, Index count,
                                                                  Index depth) {
  if (count == 0 || queue->empty()) return {nullptr, 0};
  if (queue->range_bytes > 8 * PrefetchQueue::line_size) return queue->pop_lines(std::min(2 * count, depth));
  queue->prefetch_lines(count);
  return {nullptr, 0};
}

/// The rows [first, end) of the Packs vectors of columns that begin at `column`.
template <int Rows, int Packs, class T>
GANGLION_NOINLINE void multiply_tiles(const Product<T>& p, Index first, Index end, Index column, const T* b,
                                      Index b_stride, Index lines_per_row) {
  const Index columns = p.columns - column;
  for (; first < end; first += Rows) {
    const auto [lines, line_count] = take_prefetch_lines(p.prefetch_queue, lines_per_row * Rows, p.a.columns);
    // A ragged tile repeats the last row.
    const T* a[Rows];
    Pack<T> sums[Rows][Packs];
    GANGLION_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const Index row = std::min(first + i, end - 1);
      a[i] = p.a.row(row);
      load_row(sums[i], p.initial.get(), row * p.initial_stride + column);
    }
    accumulate_tile(sums, a, p.a.column_stride, b, b_stride, p.a.columns, lines, line_count);
    const Index c_stride = p.c_stride;
    T* const c = p.c.get() + first * c_stride + column;
    GANGLION_UNROLL
    for (int i = 0; i < Rows; ++i) {
      if (first + i >= end) break;
      store_row(c + i * c_stride, sums[i], columns);
    }
  }
}

/// A panel of b stays in the L1 cache for all rows of a: up to this depth in place.
inline constexpr Index max_depth = 72;

/// And up to this depth as a contiguous copy, which pays off only with narrow vectors and many rows.
inline constexpr Index max_copied_depth = GANGLION_VECTOR_BYTES == 32 ? 200 : max_depth;
inline constexpr Index min_copied_rows = 24;

template <int Packs, class T>
GANGLION_INLINE void multiply_rows(const Product<T>& p, Index column, const T* b, Index b_stride,
                                   Index lines_per_row) {
  const Index rows = p.a.rows;
  Index first = 0;
  if constexpr (Packs == 4) {
    // Taller tiles read b less often. They leave a number of rows that the others divide, if they can.
    first = rows / 6 * 6 - (rows > 6 && (rows % 6 == 1 || rows % 6 == 2) ? 6 : 0);
    if (first > 0) multiply_tiles<6, Packs>(p, 0, first, column, b, b_stride, lines_per_row);
  }
  if (first < rows)
    multiply_tiles<Packs == 1 ? 8 : 4, Packs>(p, first, rows, column, b, b_stride, lines_per_row);
}

// Not inlined, so that only products of many rows have the copy on their stack.
template <int Packs, class T>
GANGLION_NOINLINE void multiply_copied_panel(const Product<T>& p, Index column, Index lines_per_row) {
  GANGLION_UNINITIALIZED Pack<T> copy[max_copied_depth][Packs];
  for (Index k = 0; k < p.a.columns; ++k) load_row(copy[k], p.b.get(), k * p.b_stride + column);
  multiply_rows<Packs>(p, column, reinterpret_cast<const T*>(copy), Index{Packs} * lanes<T>, lines_per_row);
}

template <int Packs, class T>
GANGLION_INLINE void multiply_panel(const Product<T>& p, Index column, Index lines_per_row) {
  if (p.a.rows == 1) {
    Pack<T> sums[Packs];
    load_row(sums, p.initial.get(), column);
    accumulate_row(sums, p.a.data, p.a.column_stride, p.b.get() + column, p.b_stride, p.a.columns);
    return store_row(p.c.get() + column, sums, p.columns - column);
  }
  if constexpr (max_copied_depth > max_depth) {
    if (p.a.rows >= min_copied_rows && p.a.columns > max_depth)
      return multiply_copied_panel<Packs>(p, column, lines_per_row);
  }
  multiply_rows<Packs>(p, column, p.b.get() + column, p.b_stride, lines_per_row);
}

template <class T>
GANGLION_NOINLINE void multiply_slice(const Product<T>& p, Index lines_per_row) {
  for (Index column = 0; column < p.columns;) {
    const Index remaining_packs = detail::ceil_div(p.columns - column, lanes<T>);
    // Two medium panels are faster than a wide one and a single vector.
    const Index packs =
        remaining_packs == tile_packs + 1 ? tile_packs - 1 : std::min<Index>(remaining_packs, tile_packs);
    if (packs == 1) {
      multiply_panel<1>(p, column, lines_per_row);
    } else if (packs == 2) {
      multiply_panel<2>(p, column, lines_per_row);
    } else if (tile_packs == 3 || packs == 3) {
      multiply_panel<3>(p, column, lines_per_row);
    } else {
      multiply_panel<tile_packs>(p, column, lines_per_row);
    }
    column += packs * lanes<T>;
  }
}

template <class T>
void multiply(Target, const Product<T>& p) {
  const Index depth_limit = p.a.rows >= min_copied_rows ? max_copied_depth : max_depth;
  const Index slices = p.a.rows > 4 ? detail::ceil_div(p.a.columns, depth_limit) : 1;
  Index lines_per_row = 0;
  if (p.prefetch_queue && p.prefetch_queue->line_count() > 0) {
    const Index visits = slices * p.a.rows * detail::ceil_div(p.columns, Index{tile_packs} * lanes<T>);
    lines_per_row =
        std::min<Index>(detail::ceil_div(p.prefetch_queue->line_count(), std::max<Index>(visits, 1)), 16);
  }
  if (slices <= 1) return multiply_slice(p, lines_per_row);
  const Index depth = detail::ceil_div(p.a.columns, slices);
  Product<T> slice = p;
  for (Index k = 0; k < p.a.columns; k += depth) {
    slice.a.data = &p.a(0, k);
    slice.a.columns = std::min(depth, p.a.columns - k);
    slice.b = p.b + k * p.b_stride;
    multiply_slice(slice, lines_per_row);
    slice.initial = p.c;
    slice.initial_stride = p.c_stride;
  }
}

template <class T>
GANGLION_NOINLINE void dot_rows(Target, const detail::View<T>& table, const T* b, T initial, T* c) {
  const detail::View<T> a = table;
  for (Index first = 0; first < a.rows; first += lanes<T>) {
    const Index count = a.rows - first;
    Pack<T> sums[lanes<T>];
    GANGLION_UNROLL
    for (int i = 0; i < lanes<T>; ++i) sums[i] = T(0);
    Index k = 0;
    for (; count >= lanes<T> && k + lanes<T> <= a.columns; k += lanes<T>) {
      const Pack<T> weights = load(b + k);
      GANGLION_UNROLL
      for (int i = 0; i < lanes<T>; ++i) sums[i] = fma(load(a.row(first + i) + k), weights, sums[i]);
    }
    for (; k < a.columns; k += lanes<T>) {
      const Pack<T> weights = load(b + k, a.columns - k);
      GANGLION_UNROLL
      for (int i = 0; i < lanes<T>; ++i) {
        if (i >= count) break;
        sums[i] = fma(load(a.row(first + i) + k, a.columns - k), weights, sums[i]);
      }
    }
    store(c + first, sum_each(sums) + initial, count);
  }
}
