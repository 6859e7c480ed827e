/// Adds one vector of columns, of which `count` exist, to a tile of dot products.
template <int Rows, int Count, class T>
GANGLION_INLINE void add_products(Pack<T> (&sums)[Rows][Count], const T* x, Index x_stride, const T* w,
                                  Index w_stride, Index count) {
  GANGLION_UNROLL
  for (int i = 0; i < Rows; ++i) {
    Pack<T> values = load(x + i * x_stride, count);
#if GANGLION_VECTOR_BYTES >= 32
    optimization_barrier(values.raw);  // Or GCC repeats the unaligned load in every multiplication.
#endif
    GANGLION_UNROLL
    for (int j = 0; j < Count; ++j) sums[i][j] = fma(values, load(w + j * w_stride), sums[i][j]);
  }
}

/// The net inputs of Rows samples at Count units, from unit `first` on.
template <int Rows, int Count, class T>
GANGLION_INLINE void compute_tile(const Units<T>& units, Index first, const T* x, Index x_stride, T* z,
                                  const T* prefetch_row) {
  const detail::View<T>& weights = units.weights;
  const T* w = weights.row(first);
  Pack<T> sums[Rows][Count];
  GANGLION_UNROLL
  for (int k = 0; k < Rows * Count; ++k) sums[k / Count][k % Count] = T(0);
  Index column = 0;
  for (; column + lanes<T> <= weights.columns; column += lanes<T>) {
    add_products(sums, x + column, x_stride, w + column, weights.row_stride, lanes<T>);
    // Each tile of a band fetches its own row of the next, so that memory is busy throughout.
    if (prefetch_row) __builtin_prefetch(prefetch_row + column);
  }
  const Index remainder = weights.columns - column;
  if (remainder > 0) add_products(sums, x + column, x_stride, w + column, weights.row_stride, remainder);
  GANGLION_UNROLL
  for (int k = 0; k < Rows * Count; ++k) {
    const Index unit = first + k % Count;
    z[k / Count * weights.rows + unit] = sum(sums[k / Count][k % Count]) - units.thresholds[unit];
  }
}

/// The units from `first` to `end` for Rows samples. `prefetch_row` is the first of the Rows samples after
/// them, or null.
template <int Rows, int Count, class T>
GANGLION_INLINE void compute_band(const Units<T>& units, Index first, Index end, const T* x, Index x_stride,
                                  T* z, const T* prefetch_row) {
  for (Index unit = first, tile = 0; unit < end; ++tile) {
    const T* tile_prefetch_row = prefetch_row && tile < Rows ? prefetch_row + tile * x_stride : nullptr;
    if (unit + Count <= end) {
      compute_tile<Rows, Count>(units, unit, x, x_stride, z, tile_prefetch_row);
      unit += Count;
    } else {
      compute_tile<Rows, 1>(units, unit++, x, x_stride, z, tile_prefetch_row);
    }
  }
}

template <class T>
GANGLION_NOINLINE void compute_net_inputs(Target, const Units<T>& arguments, const detail::View<T>& table,
                                          T* z) {
  const Units<T> units = arguments;
  const detail::View<T> samples = table;
  const Index count = units.weights.rows;
  Index row = 0;
  for (; count == 1 && row + 4 <= samples.rows; row += 4) {
    compute_tile<4, 1, T>(units, 0, samples.row(row), samples.row_stride, z + row, nullptr);
  }
  const Index banded_rows = samples.rows / 4 * 4;
  // As many units at a time as stay in the second-level cache.
  const Index group = count == 1 || banded_rows == 0
                          ? count
                          : 3 * std::max<Index>(65536 / Index{sizeof(T)} / units.weights.columns, 1);
  for (Index first = 0; count > 1 && first < count; first += group) {
    for (row = 0; row < banded_rows; row += 4) {
      const T* prefetch_row = row + 4 < banded_rows ? samples.row(row + 4) : nullptr;
      compute_band<4, 3>(units, first, std::min(first + group, count), samples.row(row), samples.row_stride,
                         z + row * count, prefetch_row);
    }
  }
  for (; row < samples.rows; ++row)
    compute_band<1, 5, T>(units, 0, count, samples.row(row), 0, z + row * count, nullptr);
}

template <bool OneUnit, class T>
GANGLION_NOINLINE Index scan_for_error(const Units<T>& arguments, const TrainingSet<T>& training_set,
                                       Index first, Index end, T* z) {
  Units<T> units = arguments;
  const TrainingSet<T> set = training_set;
  if (OneUnit) units.weights.rows = 1;
  const Index prefetch_distance = units.weights.columns > 64 ? 2 : 16;
  for (Index sample_index = first; sample_index < end; ++sample_index) {
    const Index row = set.order ? set.order[sample_index] : sample_index;
    const Index prefetch_index = std::min(sample_index + prefetch_distance, end - 1),
                prefetch_row = set.order ? set.order[prefetch_index] : prefetch_index;
    __builtin_prefetch(set.targets.row(prefetch_row));
    __builtin_prefetch(set.samples.row(prefetch_row) + units.weights.columns - 1);
    compute_band<1, OneUnit ? 1 : 5>(units, 0, units.weights.rows, set.samples.row(row), 0, z,
                                     set.samples.row(prefetch_row));
    bool is_correct = true;
    for (Index unit = 0; unit < units.weights.rows; ++unit) {
      is_correct &= fires(z[unit], set.fires_at_zero) == (set.targets(row, unit) > 0);
      is_correct &= detail::is_finite(z[unit]);
    }
    if (!is_correct) return sample_index;
  }
  return end;
}

template <class T>
Index find_next_error(Target, const Units<T>& units, const TrainingSet<T>& set, Index first, Index end,
                      T* z) {
  return units.weights.rows == 1 ? scan_for_error<true>(units, set, first, end, z)
                                 : scan_for_error<false>(units, set, first, end, z);
}

template <class T>
GANGLION_NOINLINE void add_to_row(Target, T* row, T factor, const T* x, Index count) {
  for (Index column = 0; column < count; column += lanes<T>) {
    store(row + column, fma(load(x + column, count - column), factor, load(row + column)));
  }
}

template <class T>
GANGLION_NOINLINE T activate_one(Target, const detail::ActivationFunction& f, T z) {
  return apply_activation(f.kind, static_cast<T>(f.alpha), Pack<T>(z)).raw[0];
}
