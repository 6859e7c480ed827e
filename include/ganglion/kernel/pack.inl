#if GANGLION_VECTOR_BYTES == 64 || (GANGLION_VECTOR_BYTES == 16 && defined(__aarch64__))
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

/// Values in a Pack.
template <class T>
inline constexpr int lanes = static_cast<int>(std::max<std::size_t>(GANGLION_VECTOR_BYTES, 16) / sizeof(T));

template <class T>
struct Pack {
#if GANGLION_VECTOR_BYTES
  typedef T Raw __attribute__((vector_size(GANGLION_VECTOR_BYTES)));  // NOLINT(modernize-use-using)
  GANGLION_INLINE Pack(T value) : raw(value - Raw{}) {}
#else
  using Raw = Eigen::Array<T, lanes<T>, 1>;
  GANGLION_INLINE Pack(T value) : raw(Raw::Constant(value)) {}
#endif
  Pack() = default;
  // NOLINTNEXTLINE(modernize-pass-by-value): Raw is a register, or a fixed-size array that cannot be moved.
  GANGLION_INLINE explicit Pack(const Raw& values) : raw(values) {}

  GANGLION_INLINE Pack operator+(Pack other) const { return Pack(Raw(raw + other.raw)); }
  GANGLION_INLINE Pack operator-(Pack other) const { return Pack(Raw(raw - other.raw)); }
  GANGLION_INLINE Pack operator*(Pack other) const { return Pack(Raw(raw * other.raw)); }
  GANGLION_INLINE Pack operator/(Pack other) const {
#if GANGLION_VECTOR_BYTES && defined(__SSE2__) && __FINITE_MATH_ONLY__
    // -ffast-math would use an estimate of the reciprocal, with which activations never quite saturate.
    if constexpr (std::is_same_v<T, float>) {
      Raw quotient = raw;
#if GANGLION_VECTOR_BYTES > 16 || defined(__AVX__)
      asm("vdivps {%1, %0, %0|%0, %0, %1}" : "+v"(quotient) : "v"(other.raw));
#else
      asm("divps {%1, %0|%0, %1}" : "+x"(quotient) : "x"(other.raw));
#endif
      return Pack(quotient);
    }
#endif
    return Pack(Raw(raw / other.raw));
  }
  GANGLION_INLINE Pack operator-() const { return Pack(Raw(-raw)); }

  Raw raw;
};

/// A Pack argument that also takes a scalar.
template <class T>
using Operand = std::type_identity_t<Pack<T>>;

#if GANGLION_VECTOR_BYTES
#include "ganglion/kernel/pack_vector.inl"
#else
#include "ganglion/kernel/pack_eigen.inl"
#endif

/// Reads `count` values (at least 1), or a whole Pack if there are more; other lanes are 0.
template <class T>
GANGLION_INLINE Pack<T> load(const T* from, Index count) {
  if (count >= lanes<T>) return load(from);
#if GANGLION_VECTOR_BYTES >= 32
  return masked_load(from, static_cast<int>(count));
#else
  Pack<T> values = T(0);
  GANGLION_UNROLL
  for (int i = 0; i < lanes<T> - 1; ++i) {
    if (i < count) values.raw[i] = from[i];
  }
  return values;
#endif
}

/// Writes the first `count` lanes (at least 1), or all if there are fewer.
template <class T>
GANGLION_INLINE void store(T* to, Pack<T> values, Index count) {
  if (count >= lanes<T>) return store(to, values);
#if GANGLION_VECTOR_BYTES >= 32
  masked_store(to, values, static_cast<int>(count));
#else
  GANGLION_UNROLL
  for (int i = 0; i < lanes<T> - 1; ++i) {
    if (i < count) to[i] = values.raw[i];
  }
#endif
}

/// 0, 1, 2, ... in the lanes.
template <class T>
GANGLION_INLINE Pack<T> lane_indices() {
  static constexpr T indices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(indices);
}

/// The first `count` lanes of values, and `fill` in the others.
template <class T>
GANGLION_INLINE Pack<T> first_lanes(Pack<T> values, Index count, Operand<T> fill) {
  return if_less(lane_indices<T>(), static_cast<T>(count), values, fill);
}

template <class T>
GANGLION_INLINE Pack<T> clamp(Pack<T> x, Operand<T> low, Operand<T> high) {
  return min(high, max(low, x));
}
