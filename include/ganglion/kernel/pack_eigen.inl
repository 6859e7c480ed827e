// Pack's primitives through Eigen, for other scalar types. pack_vector.inl documents them.

template <class T>
using Raw = typename Pack<T>::Raw;

template <class T>
GANGLION_INLINE Pack<T> load(const T* from) {
  return Pack<T>(Raw<T>(Raw<T>::Map(from)));
}

template <class T>
GANGLION_INLINE Pack<double> load_as_double(const T* from) {
  return Pack<double>(Raw<double>(Eigen::Array<T, lanes<double>, 1>::Map(from).template cast<double>()));
}

template <class T>
GANGLION_INLINE void store(T* to, Pack<T> values) {
  Raw<T>::Map(to) = values.raw;
}

template <class T>
GANGLION_INLINE Pack<T> fma(Pack<T> a, Operand<T> b, Operand<T> c) {
  return a * b + c;
}

template <class T>
GANGLION_INLINE Pack<T> if_less(Pack<T> a, Operand<T> b, Operand<T> then, Operand<T> otherwise) {
  return Pack<T>(Raw<T>((a.raw < b.raw).select(then.raw, otherwise.raw)));
}

template <class T>
GANGLION_INLINE unsigned less_bits(Pack<T> a, Operand<T> b) {
  unsigned bits = 0;
  for (int i = 0; i < lanes<T>; ++i) bits |= unsigned{a.raw[i] < b.raw[i]} << i;
  return bits;
}

template <class T>
GANGLION_INLINE Pack<T> min(Pack<T> a, Operand<T> b) {
  return if_less(a, b, a, b);
}

template <class T>
GANGLION_INLINE Pack<T> max(Pack<T> a, Operand<T> b) {
  return if_less(b, a, a, b);
}

template <class T>
GANGLION_INLINE Pack<T> abs(Pack<T> x) {
  return Pack<T>(Raw<T>(x.raw.abs()));
}

template <class T>
GANGLION_INLINE Pack<T> sqrt(Pack<T> x) {
  return Pack<T>(Raw<T>(x.raw.sqrt()));
}

template <class T>
GANGLION_INLINE T sum(Pack<T> x) {
  return x.raw.sum();
}

template <class T>
GANGLION_INLINE T reduce_min(Pack<T> x) {
  return x.raw.minCoeff();
}

template <class T>
GANGLION_INLINE void transpose(Pack<T> (&rows)[lanes<T>]) {
  for (int i = 0; i < lanes<T>; ++i) {
    for (int j = 0; j < i; ++j) std::swap(rows[i].raw[j], rows[j].raw[i]);
  }
}

template <class T>
GANGLION_INLINE Pack<T> sum_each(Pack<T> (&rows)[lanes<T>]) {
  Pack<T> sums;
  for (int i = 0; i < lanes<T>; ++i) sums.raw[i] = sum(rows[i]);
  return sums;
}

template <class T>
GANGLION_INLINE Pack<T> zero_where_nan(Pack<T> x, Operand<T> value) {
  for (int i = 0; i < lanes<T>; ++i) value.raw[i] = detail::is_nan(x.raw[i]) ? T(0) : value.raw[i];
  return value;
}

template <class T>
struct FiniteCheck {
  GANGLION_INLINE void add(Pack<T> x) {
    for (int i = 0; i < lanes<T>; ++i) finite = finite && detail::is_finite(x.raw[i]);
  }
  GANGLION_INLINE bool all_finite() const { return finite; }
  bool finite = true;
};
