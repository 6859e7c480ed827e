template <class T>
void write_outer_products(Target, detail::View<T> a, detail::View<T> b, T* products, Index stride) {
  if (b.columns == 1) std::swap(a, b);
  for (Index row = 0; row < a.rows; ++row) {
    const T *const left = a.row(row), *const right = b.row(row);
    T* product = products + row * stride;
    for (Index i = 0; i < a.columns; ++i, product += b.columns) {
      const Pack<T> factor = left[i];
      for (Index j = 0; j < b.columns; j += lanes<T>) store(product + j, factor * load(right + j));
    }
  }
}
