template <bool IsComplete, class T>
GANGLION_INLINE Pack<T> apply_kohonen_rule(Pack<T> w, Pack<T> x, T rate) {
  return fma(IsComplete ? x - w : zero_where_nan(x, x - w), rate, w);
}

/// Updates `columns` columns of every node, from `column` on.
template <bool IsComplete, class T>
GANGLION_INLINE void update_columns(const KohonenUpdate<T>& update, Index column, Index columns) {
  const Pack<T> x = load(update.x + column, columns) * update.x_scale;
  T* w = update.weights + column;
  if (columns == lanes<T>) {
    for (Index i = 0; i < update.node_count; ++i, w += update.column_count)
      store(w, apply_kohonen_rule<IsComplete>(load(w), x, update.rate * update.factors[2 * i]));
    return;
  }
  // A load stalls on any partial store whose whole Pack overlaps it, so a batch of loads precedes the stores.
  constexpr Index batch_size = 64;
  for (Index first = 0; first < update.node_count;
       first += batch_size, w += batch_size * update.column_count) {
    const Index count = std::min(batch_size, update.node_count - first);
    GANGLION_UNINITIALIZED Pack<T> updated[batch_size];
    for (Index i = 0; i < count; ++i)
      updated[i] = apply_kohonen_rule<IsComplete>(load(w + i * update.column_count, columns), x,
                                                  update.rate * update.factors[2 * (first + i)]);
    for (Index i = 0; i < count; ++i) store(w + i * update.column_count, updated[i], columns);
  }
}

template <bool IsComplete, class T>
GANGLION_INLINE void update_nodes(const KohonenUpdate<T>& update) {
  const Index packed_columns = update.column_count / lanes<T> * lanes<T>;
  if (packed_columns <= 4 * lanes<T>) {
    for (Index j = 0; j < packed_columns; j += lanes<T>) update_columns<IsComplete>(update, j, lanes<T>);
  } else {
    for (Index i = 0; i < update.node_count; ++i) {
      T* w = update.weights + i * update.column_count;
      const T rate = update.rate * update.factors[2 * i];
      for (Index j = 0; j < packed_columns; j += lanes<T>) {
        store(w + j, apply_kohonen_rule<IsComplete>(load(w + j), load(update.x + j) * update.x_scale, rate));
      }
    }
  }
  if (packed_columns < update.column_count)
    update_columns<IsComplete>(update, packed_columns, update.column_count % lanes<T>);
}

template <class T>
GANGLION_NOINLINE void update_codebook(Target, const KohonenUpdate<T>& arguments) {
  const KohonenUpdate<T> update = arguments;
  if (update.is_complete) {
    update_nodes<true>(update);
  } else {
    update_nodes<false>(update);
  }
}
