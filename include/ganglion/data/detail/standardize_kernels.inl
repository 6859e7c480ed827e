/// One row. The last vector is written whole, past the row's end.
template <class T>
GANGLION_INLINE void standardize_row(const Standardization<T>& columns, const T* row, Index count,
                                     T* destination, FiniteCheck<T>& check) {
  const T *const mean = columns.mean.get(), *const factor = columns.factor.get();
  for (Index j = 0; j < count; j += lanes<T>) {
    const Pack<T> values = load(row + j, count - j);
    check.add(values);
    store(destination + j, (values - load(mean + j)) * load(factor + j));
  }
}

template <class T>
bool standardize(Target, Standardization<T> columns, const detail::View<T>& table, const Index* row_indices,
                 Index count, T* destination) {
  const detail::View<T> source = table;
  FiniteCheck<T> check;
  for (Index i = 0; i < count; ++i)
    standardize_row(columns, source.row(row_indices ? row_indices[i] : i), source.columns,
                    destination + i * source.columns, check);
  return check.all_finite();
}

// In double, because the squares of ordinary floats overflow.
template <class T>
void add_moments(Target, const Moments& moments, const T* values, Index count, double weight) {
  const auto [shifts, sums, squares] = moments;
  Index j = 0;
  for (; j + lanes<double> <= count; j += lanes<double>) {
    const Pack<double> offset = load_as_double(values + j) - load(shifts + j), weighted = offset * weight;
    store(sums + j, load(sums + j) + weighted);
    store(squares + j, fma(weighted, offset, load(squares + j)));
  }
  for (; j < count; ++j) {
    const double offset = static_cast<double>(values[j]) - shifts[j];
    sums[j] += weight * offset;
    squares[j] += weight * offset * offset;
  }
}
