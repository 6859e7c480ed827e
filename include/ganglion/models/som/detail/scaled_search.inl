template <DistanceTerm Kind, int Count, class T>
GANGLION_INLINE void add_scaled_terms(Pack<T> (&sums)[Count], const T* x, const T* factors, const T* w,
                                      Index column_count, Index columns) {
  const Pack<T> factor = load(factors, columns), negated_sample = -(load(x, columns) * factor);
  GANGLION_UNROLL
  for (int i = 0; i < Count; ++i, w += column_count) {
    Pack<T> difference = fma(load(w, columns), factor, negated_sample);
    if constexpr (Kind != DistanceTerm::squares) difference = zero_where_nan(negated_sample, difference);
    sums[i] =
        Kind == DistanceTerm::absolutes ? sums[i] + abs(difference) : fma(difference, difference, sums[i]);
  }
}

/// Sums the terms of Count consecutive points, lane by lane.
template <DistanceTerm Kind, int Count, class T>
GANGLION_INLINE void sum_scaled_terms(Pack<T> (&sums)[Count], const T* x, const T* factors, const T* w,
                                      Index column_count) {
  GANGLION_UNROLL
  for (int i = 0; i < Count; ++i) sums[i] = T(0);
  Index j = 0;
  for (; j + lanes<T> <= column_count; j += lanes<T>)
    add_scaled_terms<Kind>(sums, x + j, factors + j, w + j, column_count, lanes<T>);
  if (j < column_count)
    add_scaled_terms<Kind>(sums, x + j, factors + j, w + j, column_count, (column_count - j) % lanes<T>);
}

template <DistanceTerm Kind, class T>
GANGLION_NOINLINE int find_scaled_nearest_by_terms(const Codebook<T>& argument, const T* factors,
                                                   const T* x) {
  const Codebook<T> codebook = argument;
  Pack<T> best_distances = distance_sentinel<T>, best_indices = T(0), index = lane_indices<T>();
  Index point = 0;
  for (; point + lanes<T> <= codebook.point_count; point += lanes<T>, index = index + T(lanes<T>)) {
    Pack<T> sums[lanes<T>];
    sum_scaled_terms<Kind>(sums, x, factors, codebook.row(point), codebook.column_count);
    const Pack<T> distances = sum_each(sums);
    best_indices = if_less(distances, best_distances, index, best_indices);
    best_distances = min(distances, best_distances);
  }
  Nearest<T> match{.reduced_distance = reduce_min(best_distances)};
  match.first = static_cast<int>(reduce_min(
      if_less(Pack<T>(match.reduced_distance), best_distances, distance_sentinel<T>, best_indices)));
  for (; point < codebook.point_count; ++point) {
    Pack<T> sums[1];
    sum_scaled_terms<Kind>(sums, x, factors, codebook.row(point), codebook.column_count);
    match.insert_first(static_cast<int>(point), sum(sums[0]));
  }
  return match.first;
}

/// The norm of `values` times `factors`, squared, over the columns where x is not NaN.
template <class T>
GANGLION_INLINE T sum_scaled_squares(const T* values, const T* factors, const T* x, Index column_count) {
  Pack<T> squares = T(0);
  for (Index j = 0; j < column_count; j += lanes<T>) {
    const Index count = column_count - j;
    const Pack<T> scaled =
        zero_where_nan(load(x + j, count), load(values + j, count) * load(factors + j, count));
    squares = fma(scaled, scaled, squares);
  }
  return sum(squares);
}

template <class T>
GANGLION_NOINLINE int find_scaled_nearest_by_angle(const Codebook<T>& codebook, const T* factors,
                                                   const T* x) {
  const Index column_count = codebook.column_count;
  const T x_scale = compute_inverse_sqrt(Pack<T>(sum_scaled_squares(x, factors, x, column_count))).raw[0];
  Nearest<T> match;
  for (Index point = 0; point < codebook.point_count; ++point) {
    const T* const w = codebook.row(point);
    const T w_scale = compute_inverse_sqrt(Pack<T>(sum_scaled_squares(w, factors, x, column_count))).raw[0];
    Pack<T> squares = T(0);
    for (Index j = 0; j < column_count; j += lanes<T>) {
      const Index count = column_count - j;
      const Pack<T> sample = load(x + j, count),
                    difference = zero_where_nan(sample, fma(sample, x_scale, load(w + j, count) * -w_scale) *
                                                            load(factors + j, count));
      squares = fma(difference, difference, squares);
    }
    match.insert_first(static_cast<int>(point), x_scale == 0 || w_scale == 0 ? 2 : sum(squares));
  }
  return match.first;
}

template <class T>
int find_scaled_nearest(Target, const Codebook<T>& codebook, const T* factors, const T* x, bool is_complete) {
  if (codebook.distance == Distance::cosine) return find_scaled_nearest_by_angle(codebook, factors, x);
  if (codebook.distance == Distance::manhattan)
    return find_scaled_nearest_by_terms<DistanceTerm::absolutes>(codebook, factors, x);
  return is_complete ? find_scaled_nearest_by_terms<DistanceTerm::squares>(codebook, factors, x)
                     : find_scaled_nearest_by_terms<DistanceTerm::scaled_squares>(codebook, factors, x);
}
