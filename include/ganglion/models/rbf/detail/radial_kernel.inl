/// Two Packs of units, whose centers begin at `panel`, for the first Rows rows of X.
template <int Rows, class T>
GANGLION_INLINE void compute_radial_tile(const T* panel, T wavelet_factor, const detail::View<T>& X,
                                         T* values, Index stride) {
  Pack<T> sums[Rows * 2];
  GANGLION_UNROLL
  for (int n = 0; n < Rows * 2; ++n) sums[n] = T(0);
  for (Index k = 0; k < X.columns; ++k, panel += 2 * radial_panel_size<T>) {
    GANGLION_UNROLL
    for (int n = 0; n < Rows * 2; ++n) {
      const T* centers = panel + n % 2 * lanes<T>;
      const Pack<T> offset = (Pack<T>(X(n / 2, k)) - load(centers)) * load(centers + radial_panel_size<T>);
      sums[n] = fma(offset, offset, sums[n]);
    }
  }
  GANGLION_UNROLL
  for (int n = 0; n < Rows * 2; ++n) {
    const Pack<T> u = min(sums[n], radial_cutoff<T>);
    store(values + n / 2 * stride + n % 2 * lanes<T>,
          if_less(u, radial_cutoff<T>, fma(u, -wavelet_factor, T(1)) * exp(-u), T(0)));
  }
}

template <class T>
GANGLION_NOINLINE void compute_radial_values(Target, const RadialBasis<T>& argument,
                                             const detail::View<T>& table, T* values, Index stride) {
  const RadialBasis<T> basis = argument;
  const detail::View<T> X = table;
  constexpr int rows = registers == 32 ? 4 : 2;
  for (Index unit = 0; unit < basis.units; unit += 2 * lanes<T>) {
    const Index panel_offset = unit % radial_panel_size<T>;
    const T* panel = basis.panels.get() + 2 * (unit - panel_offset) * X.columns + panel_offset;
    Index row = 0;
    for (; row + rows <= X.rows; row += rows) {
      compute_radial_tile<rows>(panel, basis.wavelet_factor, X.middle_rows(row, rows),
                                values + row * stride + unit, stride);
    }
    for (; row < X.rows; ++row) {
      compute_radial_tile<1>(panel, basis.wavelet_factor, X.middle_rows(row, 1), values + row * stride + unit,
                             stride);
    }
  }
}

/// The compiler vectorizes the blocks of fixed size.
template <class T>
GANGLION_NOINLINE void scale_to_double(Target, double* __restrict to, double factor, const T* __restrict from,
                                       Index count) {
  constexpr Index block_size = 16;
  Index first = 0;
  for (; first + block_size <= count; first += block_size) {
    GANGLION_UNROLL
    for (Index i = 0; i < block_size; ++i) to[first + i] = factor * static_cast<double>(from[first + i]);
  }
  for (; first < count; ++first) to[first] = factor * static_cast<double>(from[first]);
}
