template <class T>
GANGLION_NOINLINE void accumulate_sums(Target, const PartialSums<T>& arguments, detail::View<T> rows,
                                       const Nearest<T>* matches, const T* weights, const T* scales) {
  const PartialSums<T> partial = arguments;
  const Index column_count = partial.codebook.column_count;
  for (Index i = 0; i < rows.rows; ++i) {
    const Index point = matches[i].first;
    const T *x = rows.row(i), *w = partial.codebook.row(point);
    const Pack<T> weight = weights[i], scale = scales[i];
    T* sums = partial.sums.get() + point * partial.stride;
    partial.point_weights[point] += weights[i];
    Index j = 0;
    for (; !partial.column_weights && j + lanes<T> <= column_count; j += lanes<T>) {
      store(sums + j, fma(fma(load(x + j), scale, -load(w + j)), weight, load(sums + j)));
    }
    for (; j < column_count; j += lanes<T>) {
      const Pack<T> values = load(x + j, column_count - j);
      Pack<T> difference = fma(values, scale, -load(w + j, column_count - j));
      if (partial.column_weights) {
        T* column_weight = partial.column_weights.get() + point * partial.stride + j;
        store(column_weight, load(column_weight) + zero_where_nan(values, weight));
        difference = zero_where_nan(values, difference);
      }
      store(sums + j, fma(difference, weight, load(sums + j)));
    }
  }
}

template <class T>
GANGLION_NOINLINE void flush_sums(Target, const PartialSums<T>& arguments, double* totals) {
  const PartialSums<T> partial = arguments;
  const Index column_count = partial.codebook.column_count;
  for (Index point = 0; point < partial.codebook.point_count;
       ++point, totals += column_count + (partial.column_weights ? column_count : 1)) {
    const double weight = partial.point_weights[point];
    if (weight == 0) continue;
    partial.point_weights[point] = 0;
    T* sums = partial.sums.get() + point * partial.stride;
    const T* w = partial.codebook.row(point);
    Index j = 0;
    for (; !partial.column_weights && j + lanes<double> <= column_count; j += lanes<double>) {
      store(totals + j, load(totals + j) + fma(load_as_double(w + j), weight, load_as_double(sums + j)));
    }
    for (; j < column_count; ++j) {
      const double column_weight =
          partial.column_weights ? std::exchange(partial.column_weights[point * partial.stride + j], T(0))
                                 : weight;
      totals[j] += column_weight * w[j] + sums[j];
      if (partial.column_weights) totals[column_count + j] += column_weight;
    }
    if (!partial.column_weights) totals[column_count] += weight;
    for (j = 0; j < column_count; j += lanes<T>) store(sums + j, Pack<T>(0));
  }
}
