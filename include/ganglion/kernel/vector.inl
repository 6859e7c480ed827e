template <class T>
T dot(Target, const T* a, const T* b, Index count) {
  Pack<T> even = T(0), odd = T(0);
  Index i = 0;
  for (; i + 2 * lanes<T> <= count; i += 2 * lanes<T>) {
    even = fma(load(a + i), load(b + i), even);
    odd = fma(load(a + i + lanes<T>), load(b + i + lanes<T>), odd);
  }
  for (; i < count; i += lanes<T>) even = fma(load(a + i, count - i), load(b + i, count - i), even);
  return sum(even + odd);
}

template <class T>
void combine(Target, T* to, T a, const T* x, T b, const T* y, Index count) {
  for (Index i = 0; i < count; i += lanes<T>) {
    store(to + i, fma(load(x + i, count - i), a, load(y + i, count - i) * b), count - i);
  }
}

template <class T>
void scale_columns(Target, T* to, const T* from, const T* factors, const T* shifts, Index rows,
                   Index columns) {
  if (columns == 1) {
    const Pack<T> factor = *factors, shift = shifts ? *shifts : T(0);
    for (Index i = 0; i < rows; i += lanes<T>)
      store(to + i, fma(load(from + i, rows - i), factor, shift), rows - i);
    return;
  }
  for (Index row = 0; row < rows; ++row, to += columns, from += columns) {
    Index j = 0;
    for (; j + lanes<T> <= columns; j += lanes<T>) {
      store(to + j, fma(load(from + j), load(factors + j), shifts ? load(shifts + j) : Pack<T>(0)));
    }
    // The next row's load would have to wait for a ragged store.
    for (; j < columns; ++j) to[j] = from[j] * factors[j] + (shifts ? shifts[j] : T(0));
  }
}
