// One point and a Pack of points sum their terms in the same order, so their distances and ties are equal.

template <DistanceTerm Kind, int Count, class T>
GANGLION_INLINE void add_terms(Pack<T> (&sums)[Count], const T* x, T x_scale, const T* w, const T* w_scales,
                               Index column_count, Index columns) {
  const Pack<T> sample = load(x, columns);
  GANGLION_UNROLL
  for (int i = 0; i < Count; ++i, w += column_count) {
    const Pack<T> point = load(w, columns);
    if constexpr (Kind == DistanceTerm::absolutes) {
      sums[i] = sums[i] + abs(zero_where_nan(sample, sample - point));
    } else {
      const Pack<T> difference = Kind == DistanceTerm::squares
                                     ? sample - point
                                     : zero_where_nan(sample, fma(sample, x_scale, point * -w_scales[i]));
      sums[i] = fma(difference, difference, sums[i]);
    }
  }
}

/// Sums the terms of Count consecutive points, lane by lane.
template <DistanceTerm Kind, int Count, class T>
GANGLION_INLINE void sum_terms(Pack<T> (&sums)[Count], const T* x, T x_scale, const T* w, const T* w_scales,
                               Index column_count) {
  GANGLION_UNROLL
  for (int i = 0; i < Count; ++i) sums[i] = T(0);
  Index j = 0;
  for (; j + lanes<T> <= column_count; j += lanes<T>) {
    add_terms<Kind>(sums, x + j, x_scale, w + j, w_scales, column_count, lanes<T>);
  }
  if (j < column_count)
    add_terms<Kind>(sums, x + j, x_scale, w + j, w_scales, column_count, (column_count - j) % lanes<T>);
}

template <DistanceTerm Kind, class T>
GANGLION_INLINE T sum_point_terms(const T* x, T x_scale, const T* w, T w_scale, Index column_count) {
  Pack<T> sums[1];
  sum_terms<Kind>(sums, x, x_scale, w, &w_scale, column_count);
  return sum(sums[0]);
}

template <DistanceTerm Kind, class T>
GANGLION_INLINE Pack<T> sum_pack_terms(const T* x, T x_scale, const T* w, const T* w_scales,
                                       Index column_count) {
  Pack<T> sums[lanes<T>];
  sum_terms<Kind>(sums, x, x_scale, w, w_scales, column_count);
  return sum_each(sums);
}

template <class T>
GANGLION_INLINE Pack<T> compute_inverse_sqrt(Pack<T> squared) {
  constexpr T min_normal = std::numeric_limits<T>::min();
  return if_less(squared, min_normal, T(0), Pack<T>(1) / sqrt(max(squared, min_normal)));
}

/// The inverse norm of w over the columns where x is not NaN.
template <class T>
GANGLION_NOINLINE T compute_masked_inverse_norm(const T* x, const T* w, Index column_count) {
  return compute_inverse_sqrt(
             Pack<T>(sum_point_terms<DistanceTerm::scaled_squares>(x, T(0), w, T(1), column_count)))
      .raw[0];
}

template <class T>
T compute_inverse_norm(Target, const T* x, Index column_count) {
  Pack<T> squares = T(0);
  for (Index j = 0; j < column_count; j += lanes<T>) {
    const Pack<T> raw_values = load(x + j, column_count - j), values = zero_where_nan(raw_values, raw_values);
    squares = fma(values, values, squares);
  }
  return compute_inverse_sqrt(Pack<T>(sum(squares))).raw[0];
}

template <class T>
GANGLION_NOINLINE T compute_general_distance(const T* x, const T* w, Index column_count, Distance distance) {
  if (distance == Distance::manhattan)
    return sum_point_terms<DistanceTerm::absolutes>(x, T(1), w, T(1), column_count);
  const bool is_cosine = distance == Distance::cosine;
  const T x_scale = is_cosine ? compute_inverse_norm(Target{}, x, column_count) : 1,
          w_scale = is_cosine ? compute_masked_inverse_norm(x, w, column_count) : 1;
  return x_scale == 0 || w_scale == 0
             ? 2
             : sum_point_terms<DistanceTerm::scaled_squares>(x, x_scale, w, w_scale, column_count);
}

/// From this number of columns on, Euclidean distances are computed for one point at a time.
template <class T>
inline constexpr Index min_long_row_size = Index{16} * lanes<T>;

/// Four partial sums hide the latency of each addition. May exit early with a partial sum above `bound`.
template <class T>
GANGLION_INLINE T compute_long_squared_distance(const T* x, const T* w, Index column_count, T bound) {
  Pack<T> sums[4] = {T(0), T(0), T(0), T(0)};
  Index j = 0;
  for (; j + 4 * lanes<T> <= column_count; j += 4 * lanes<T>) {
    if (j % 256 == 0 && j > 0 && j + 128 <= column_count && bound < distance_sentinel<T>) {
      const T partial_sum = sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
      if (partial_sum > bound) return partial_sum;
    }
    GANGLION_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Pack<T> difference = load(x + j + i * lanes<T>) - load(w + j + i * lanes<T>);
      sums[i] = fma(difference, difference, sums[i]);
    }
  }
  for (; j < column_count; j += lanes<T>) {
    const Pack<T> difference = load(x + j, column_count - j) - load(w + j, column_count - j);
    sums[0] = fma(difference, difference, sums[0]);
  }
  return sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// The reduced distance. If that exceeds `bound`, the result may be any value above `bound`.
template <class T>
GANGLION_INLINE T compute_reduced_distance(const Codebook<T>& codebook, Index point, const T* x,
                                           bool is_complete, T bound = distance_sentinel<T>) {
  const T* w = codebook.row(point);
  if (!is_complete || codebook.distance != Distance::euclidean)
    return compute_general_distance(x, w, codebook.column_count, codebook.distance);
  return codebook.column_count < min_long_row_size<T>
             ? sum_point_terms<DistanceTerm::squares>(x, T(1), w, T(1), codebook.column_count)
             : compute_long_squared_distance(x, w, codebook.column_count, bound);
}

template <class T>
GANGLION_NOINLINE T compute_point_distance(Target, const Codebook<T>& codebook, Index point, const T* x,
                                           bool is_complete) {
  return compute_reduced_distance(codebook, point, x, is_complete);
}

template <class T>
GANGLION_NOINLINE void store_scaled_distances(const T* x, T x_scale, const T* w, const T* w_scales,
                                              Index column_count, T* distances) {
  store(distances, sum_pack_terms<DistanceTerm::scaled_squares>(x, x_scale, w, w_scales, column_count));
}

/// The nearest of the points that fill whole Packs.
template <DistanceTerm Kind, class T>
GANGLION_NOINLINE Nearest<T> find_nearest_in_packs(const Codebook<T>& argument, const T* x) {
  const Codebook<T> codebook = argument;
  const bool is_cosine = codebook.distance == Distance::cosine;
  const T x_scale = is_cosine ? compute_inverse_norm(Target{}, x, codebook.column_count) : 1;
  Pack<T> best_distances = distance_sentinel<T>, best_indices = T(0), index = lane_indices<T>();
  for (Index first = 0; first + lanes<T> <= codebook.point_count;
       first += lanes<T>, index = index + T(lanes<T>)) {
    Pack<T> distances = T(0);
    if constexpr (Kind == DistanceTerm::scaled_squares) {
      T scales[lanes<T>], sums[lanes<T>];
      store(scales, Pack<T>(1));
      if (is_cosine) {
        store_scaled_distances(x, T(0), codebook.row(first), scales, codebook.column_count, sums);
        store(scales, compute_inverse_sqrt(load(sums)));
      }
      store_scaled_distances(x, x_scale, codebook.row(first), scales, codebook.column_count, sums);
      distances = if_less(Pack<T>(0), min(load(scales), x_scale), load(sums), T(2));
    } else {
      distances = sum_pack_terms<Kind, T>(x, 1, codebook.row(first), nullptr, codebook.column_count);
    }
    best_indices = if_less(distances, best_distances, index, best_indices);
    best_distances = min(distances, best_distances);
  }
  const T reduced_distance = reduce_min(best_distances);
  return {static_cast<int>(reduce_min(
              if_less(Pack<T>(reduced_distance), best_distances, distance_sentinel<T>, best_indices))),
          0, reduced_distance, distance_sentinel<T>};
}

template <class T>
GANGLION_NOINLINE Nearest<T> find_nearest(Target, const Codebook<T>& codebook, const T* x, bool is_complete) {
  Nearest<T> match;
  const bool is_plain_euclidean = is_complete && codebook.distance == Distance::euclidean;
  const Index packed_count = is_plain_euclidean && codebook.column_count >= min_long_row_size<T>
                                 ? 0
                                 : codebook.point_count / lanes<T> * lanes<T>;
  if (packed_count > 0) {
    match = is_plain_euclidean ? find_nearest_in_packs<DistanceTerm::squares>(codebook, x)
            : codebook.distance == Distance::manhattan
                ? find_nearest_in_packs<DistanceTerm::absolutes>(codebook, x)
                : find_nearest_in_packs<DistanceTerm::scaled_squares>(codebook, x);
  }
  for (Index point = packed_count; point < codebook.point_count; ++point) {
    match.insert_first(static_cast<int>(point),
                       compute_reduced_distance(codebook, point, x, is_complete, match.reduced_distance));
  }
  return match;
}

template <class T>
GANGLION_NOINLINE int find_nearest_if_complete(Target, const Codebook<T>& codebook, const T* x) {
  FiniteCheck<T> values;
  Index j = 0;
  for (; j + lanes<T> <= codebook.column_count; j += lanes<T>) values.add(load(x + j) * overflow_factor<T>);
  if (j < codebook.column_count) values.add(load(x + j, codebook.column_count - j) * overflow_factor<T>);
  return values.all_finite() ? find_nearest(Target{}, codebook, x, true).first : -1;
}

template <class T>
GANGLION_NOINLINE bool count_present(Target, const detail::View<T>& table, int* present_counts) {
  const detail::View<T> rows = table;
  constexpr T overflow_factor = kernel::overflow_factor<T>;
  FiniteCheck<T> all_values, present_values;
  const bool is_contiguous = rows.row_stride == rows.columns;
  const Index run_length = is_contiguous ? rows.rows * rows.columns : rows.columns;
  for (Index i = 0; i < (is_contiguous ? 1 : rows.rows); ++i) {
    const T* values = rows.row(i);
    Index j = 0;
    for (; j + 2 * lanes<T> <= run_length; j += 2 * lanes<T>) {
      all_values.add(load(values + j) * overflow_factor);
      all_values.add(load(values + j + lanes<T>) * overflow_factor);
    }
    for (; j < run_length; j += lanes<T>) all_values.add(load(values + j, run_length - j) * overflow_factor);
  }
  for (Index i = 0; i < rows.rows; ++i) present_counts[i] = static_cast<int>(rows.columns);
  if (all_values.all_finite()) return true;
  for (Index i = 0; i < rows.rows; ++i) {
    Pack<T> missing_counts = T(0);
    for (Index j = 0; j < rows.columns; j += lanes<T>) {
      const Pack<T> values = load(rows.row(i) + j, rows.columns - j);
      present_values.add(zero_where_nan(values, values * overflow_factor));
      missing_counts = missing_counts + (Pack<T>(1) - zero_where_nan(values, T(1)));
    }
    present_counts[i] -= static_cast<int>(sum(missing_counts));
  }
  return present_values.all_finite();
}
