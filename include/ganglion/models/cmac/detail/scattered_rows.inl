template <bool Weighted, class T>
GANGLION_INLINE T apply_factor(T value, const ScatteredRows<T>& rows, Index i) {
  return Weighted ? value * rows.factors[i] : value;
}

/// Four row indices in two registers. Reading them before any store matters: they have just been stored, and
/// a processor that has seen that makes such a load wait for the address of every earlier store.
struct RowIndexGroup {
  RowIndexGroup() = default;
  GANGLION_INLINE explicit RowIndexGroup(const std::uint32_t* indices) {
    std::memcpy(&pairs[0], indices, sizeof pairs[0]);
    std::memcpy(&pairs[1], indices + 2, sizeof pairs[1]);
  }
  GANGLION_INLINE Index operator[](Index i) const {
    return static_cast<std::uint32_t>(pairs[i / 2] >>
                                      ((i % 2 == 0) == (std::endian::native == std::endian::big) ? 32 : 0));
  }
  std::uint64_t pairs[2];
};

/// The first values of a column, kept in registers from summing to updating.
template <class T>
struct RegisterCache {
  static constexpr Index size = 16;
  GANGLION_INLINE static bool can_hold(Index count) { return count <= size && count % 4 == 0; }
  T values[size];
  RowIndexGroup indices[size / 4];
};

/// The sum over a table of one column.
template <bool Weighted, class T>
GANGLION_INLINE T sum_column(const T* column, const ScatteredRows<T>& rows, RegisterCache<T>& cache) {
  T sums[4] = {};
  GANGLION_UNROLL
  for (Index group = 0; group < cache.size / 4; ++group) {
    if (4 * group + 3 >= rows.count) break;
    cache.indices[group] = RowIndexGroup(rows.indices + 4 * group);
    GANGLION_UNROLL
    for (Index j = 0; j < 4; ++j) {
      const Index i = 4 * group + j;
      cache.values[i] = column[cache.indices[group][j]];
      const T term = apply_factor<Weighted>(cache.values[i], rows, i);
      sums[j] = group == 0 ? term : sums[j] + term;
    }
  }
  if (cache.can_hold(rows.count)) return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  Index i = std::min(cache.size, rows.count & -4);
  for (; i + 4 <= rows.count; i += 4) {
    GANGLION_UNROLL
    for (Index j = 0; j < 4; ++j) sums[j] += apply_factor<Weighted>(column[rows.indices[i + j]], rows, i + j);
  }
  for (; i < rows.count; ++i) sums[0] += apply_factor<Weighted>(column[rows.indices[i]], rows, i);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// The same order of summation for a few columns.
template <bool Weighted, Index Columns, class T>
GANGLION_INLINE void sum_narrow_rows(const T* table, const ScatteredRows<T>& rows, const T* offsets,
                                     T* results) {
  T sums[4 * Columns] = {};
  Index i = 0;
  for (; i + 4 <= rows.count; i += 4) {
    GANGLION_UNROLL
    for (Index k = 0; k < 4 * Columns; ++k) {
      const T* const row = table + rows.indices[i + k / Columns] * Columns;
      sums[k] += apply_factor<Weighted>(row[k % Columns], rows, i + k / Columns);
    }
  }
  for (; i < rows.count; ++i) {
    GANGLION_UNROLL
    for (Index j = 0; j < Columns; ++j)
      sums[j] += apply_factor<Weighted>(table[rows.indices[i] * Columns + j], rows, i);
  }
  GANGLION_UNROLL
  for (Index j = 0; j < Columns; ++j)
    results[j] = (sums[j] + sums[Columns + j]) + (sums[2 * Columns + j] + sums[3 * Columns + j]) + offsets[j];
}

/// The same for the `width` columns that one vector holds.
template <bool Weighted, class T>
GANGLION_INLINE void sum_wide_rows(const T* table, const ScatteredRows<T>& rows, Index width,
                                   const T* offsets, T* sums) {
  Pack<T> total = T(0);
  for (Index i = 0; i < rows.count; ++i) {
    const Pack<T> row = load(table + rows.indices[i] * rows.column_count, width);
    total = Weighted ? fma(row, rows.factors[i], total) : total + row;
  }
  store(sums, total + load(offsets, width), width);
}

/// Adds the offsets last, so that large ones cost a single rounding.
template <bool Weighted, class T>
GANGLION_INLINE void sum_rows(const T* table, const ScatteredRows<T>& rows, const T* offsets, T* sums) {
  if (rows.column_count == 1) {
    RegisterCache<T> cache;
    *sums = sum_column<Weighted>(table, rows, cache) + *offsets;
    return;
  }
  if (rows.column_count == 2) return sum_narrow_rows<Weighted, 2>(table, rows, offsets, sums);
  if (rows.column_count == 3) return sum_narrow_rows<Weighted, 3>(table, rows, offsets, sums);
  Index j = 0;
  for (; j + lanes<T> <= rows.column_count; j += lanes<T>)
    sum_wide_rows<Weighted>(table + j, rows, lanes<T>, offsets + j, sums + j);
  if (j < rows.column_count)
    sum_wide_rows<Weighted>(table + j, rows, rows.column_count - j, offsets + j, sums + j);
}

/// Adds scale * steps to the rows from index `i`, in a table of a few columns.
template <bool Weighted, Index Columns, class T>
GANGLION_INLINE void add_to_narrow_rows(T* table, const ScatteredRows<T>& rows, const T* steps, T scale,
                                        Index i = 0) {
  T scaled_steps[Columns];
  GANGLION_UNROLL
  for (Index j = 0; j < Columns; ++j) scaled_steps[j] = steps[j] * scale;
  for (; i + 8 <= rows.count; i += 8) {
    const RowIndexGroup indices[] = {RowIndexGroup(rows.indices + i), RowIndexGroup(rows.indices + i + 4)};
    GANGLION_UNROLL
    for (Index k = 0; k < 8 * Columns; ++k) {
      const Index row = k / Columns, j = k % Columns;
      table[indices[row / 4][row % 4] * Columns + j] +=
          apply_factor<Weighted>(scaled_steps[j], rows, i + row);
    }
  }
  for (; i < rows.count; ++i) {
    GANGLION_UNROLL
    for (Index j = 0; j < Columns; ++j)
      table[rows.indices[i] * Columns + j] += apply_factor<Weighted>(scaled_steps[j], rows, i);
  }
}

/// The same for the `width` columns that one vector holds.
template <bool Weighted, class T>
GANGLION_INLINE void add_to_wide_rows(T* table, const ScatteredRows<T>& rows, Index width, const T* steps,
                                      T scale) {
  const Pack<T> step = load(steps, width) * scale;
  for (Index i = 0; i < rows.count; ++i) {
    T* const address = table + rows.indices[i] * rows.column_count;
    const Pack<T> row = load(address, width);
    store(address, Weighted ? fma(step, rows.factors[i], row) : row + step, width);
  }
}

/// Adds a step to a table of one column that has just been summed. The rows must differ.
template <bool Weighted, class T>
GANGLION_INLINE void add_to_cached_rows(T* column, const ScatteredRows<T>& rows,
                                        const RegisterCache<T>& cache, T step) {
  GANGLION_UNROLL
  for (Index group = 0; group < cache.size / 4; ++group) {
    if (4 * group + 3 >= rows.count) break;
    GANGLION_UNROLL
    for (Index j = 0; j < 4; ++j) {
      const Index i = 4 * group + j;
      column[cache.indices[group][j]] = cache.values[i] + apply_factor<Weighted>(step, rows, i);
    }
  }
  if (cache.can_hold(rows.count)) return;
  add_to_narrow_rows<Weighted, 1>(column, rows, &step, T(1), std::min(cache.size, rows.count & -4));
}

/// Adds scale * steps to each row.
template <bool Weighted, class T>
GANGLION_INLINE void add_to_rows(T* table, const ScatteredRows<T>& rows, const T* steps, T scale) {
  if (rows.column_count == 1) return add_to_narrow_rows<Weighted, 1>(table, rows, steps, scale);
  if (rows.column_count == 2) return add_to_narrow_rows<Weighted, 2>(table, rows, steps, scale);
  if (rows.column_count == 3) return add_to_narrow_rows<Weighted, 3>(table, rows, steps, scale);
  Index j = 0;
  for (; j + lanes<T> <= rows.column_count; j += lanes<T>)
    add_to_wide_rows<Weighted>(table + j, rows, lanes<T>, steps + j, scale);
  if (j < rows.column_count)
    add_to_wide_rows<Weighted>(table + j, rows, rows.column_count - j, steps + j, scale);
}

/// Adds a step that rounding would lose to one column. Each value passes its rounding error on to the next,
/// so that their sum, weighted by `factors` unless that is null, changes by about the right amount.
template <class T>
GANGLION_COLD void add_small_step(T* column, Index column_count, const std::uint32_t* indices,
                                  const T* factors, Index count, T step) {
  const auto get_value = [&](Index i) -> T& { return column[indices[i] * column_count]; };
  // The first row is pseudo-random, so that all rows share the steps evenly.
  Index i = Random(std::bit_cast<std::uint64_t>(static_cast<double>(step)) ^
                   std::bit_cast<std::uint64_t>(static_cast<double>(get_value(0))))
                .below(count);
  const Index strongest = factors ? std::max_element(factors, factors + count) - factors : i;
  T total = 0, remainder = 0;
  for (Index k = 0; k < count; ++k, i = i + 1 == count ? 0 : i + 1) {
    const T previous = get_value(i), own_step = factors ? step * factors[i] : step;
    const T fraction = factors ? factors[i] / factors[strongest] : 1;
    // These are volatile so that -ffast-math cannot reassociate them, which would lose the rounding error.
    const volatile T change = own_step + fraction * remainder, sum = previous + change,
                     applied = sum - previous;
    get_value(i) = sum;
    total += fraction * own_step;
    remainder += fraction * (own_step - applied);
  }
  if (step != 0 && remainder / total > T(0.5))
    get_value(strongest) =
        std::nextafter(get_value(strongest), std::copysign(std::numeric_limits<T>::max(), step));
}
