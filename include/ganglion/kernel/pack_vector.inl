// Pack's primitives on GCC's and Clang's vector extensions, with intrinsics only where those do not suffice.

#if GANGLION_VECTOR_BYTES == 64
#define GANGLION_X86(name, ...)                      \
  if constexpr (sizeof(T) == 4) {                    \
    return Pack<T>(_mm512_##name##_ps(__VA_ARGS__)); \
  } else {                                           \
    return Pack<T>(_mm512_##name##_pd(__VA_ARGS__)); \
  }
#elif GANGLION_VECTOR_BYTES == 32
#define GANGLION_X86(name, ...)                      \
  if constexpr (sizeof(T) == 4) {                    \
    return Pack<T>(_mm256_##name##_ps(__VA_ARGS__)); \
  } else {                                           \
    return Pack<T>(_mm256_##name##_pd(__VA_ARGS__)); \
  }
#elif defined(__SSE2__)
#define GANGLION_X86(name, ...)                   \
  if constexpr (sizeof(T) == 4) {                 \
    return Pack<T>(_mm_##name##_ps(__VA_ARGS__)); \
  } else {                                        \
    return Pack<T>(_mm_##name##_pd(__VA_ARGS__)); \
  }
#endif

template <class T>
using Raw = typename Pack<T>::Raw;

/// The lanes of a Pack<T> as unsigned integers.
template <class T>
using RawBits = Raw<detail::Bits<T>>;

template <class T>
struct Unaligned {
  // NOLINTNEXTLINE(modernize-use-using)
  typedef T Raw __attribute__((vector_size(GANGLION_VECTOR_BYTES), aligned(sizeof(T))));
};

template <class T>
GANGLION_INLINE Pack<T> load(const T* from) {
  // A named copy: Clang would bind Pack's reference, which must be aligned, to the source itself.
  const Raw<T> values = *reinterpret_cast<const typename Unaligned<T>::Raw*>(from);
  return Pack<T>(values);
}

template <class T>
GANGLION_INLINE void store(T* to, Pack<T> values) {
  *reinterpret_cast<typename Unaligned<T>::Raw*>(to) = values.raw;
}

/// Reads as many values as a Pack of doubles holds.
template <class T>
GANGLION_INLINE Pack<double> load_as_double(const T* from) {
  Pack<double> wide = 0.0;
  GANGLION_UNROLL
  for (int i = 0; i < lanes<double>; ++i) wide.raw[i] = static_cast<double>(from[i]);
  return wide;
}

#if GANGLION_VECTOR_BYTES == 64
GANGLION_INLINE Pack<double> load_as_double(const float* from) {
  return Pack<double>(_mm512_cvtps_pd(_mm256_loadu_ps(from)));
}
GANGLION_INLINE Pack<float> masked_load(const float* from, int count) {
  return Pack<float>(_mm512_maskz_loadu_ps(static_cast<__mmask16>((1U << count) - 1), from));
}
GANGLION_INLINE Pack<double> masked_load(const double* from, int count) {
  return Pack<double>(_mm512_maskz_loadu_pd(static_cast<__mmask8>((1U << count) - 1), from));
}
GANGLION_INLINE void masked_store(float* to, Pack<float> values, int count) {
  _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1U << count) - 1), values.raw);
}
GANGLION_INLINE void masked_store(double* to, Pack<double> values, int count) {
  _mm512_mask_storeu_pd(to, static_cast<__mmask8>((1U << count) - 1), values.raw);
}
#elif GANGLION_VECTOR_BYTES == 32
GANGLION_INLINE Pack<double> load_as_double(const float* from) {
  return Pack<double>(_mm256_cvtps_pd(_mm_loadu_ps(from)));
}
GANGLION_INLINE __m256i word_mask(int words) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
GANGLION_INLINE Pack<float> masked_load(const float* from, int count) {
  return Pack<float>(_mm256_maskload_ps(from, word_mask(count)));
}
GANGLION_INLINE Pack<double> masked_load(const double* from, int count) {
  return Pack<double>(_mm256_maskload_pd(from, word_mask(2 * count)));
}
/// In pieces, because AMD's masked store takes a dozen cycles.
template <class T>
GANGLION_INLINE void masked_store(T* to, Pack<T> values, int count) {
  const int bytes = count * static_cast<int>(sizeof(T));
  const auto whole = reinterpret_cast<__m256i>(values.raw);
  const __m128i low = _mm256_castsi256_si128(whole);
  if (bytes & 16) std::memcpy(to, &low, 16);
  const __m128i remainder = bytes & 16 ? _mm256_extracti128_si256(whole, 1) : low;
  char* const destination = reinterpret_cast<char*>(to) + (bytes & 16);
  if (bytes & 8) std::memcpy(destination, &remainder, 8);
  const int last = bytes & 8 ? _mm_extract_epi32(remainder, 2) : _mm_cvtsi128_si32(remainder);
  if (bytes & 4) std::memcpy(destination + (bytes & 8), &last, 4);
}
#endif

/// a * b + c, in one rounding where the target can. A compiler by itself fuses only some of them.
template <class T>
GANGLION_INLINE Pack<T> fma(Pack<T> a, Operand<T> b, Operand<T> c) {
#if GANGLION_VECTOR_BYTES >= 32 || (GANGLION_WIDE_TARGETS && defined(__FMA__))
  GANGLION_X86(fmadd, a.raw, b.raw, c.raw)
#elif defined(__aarch64__)
  if constexpr (sizeof(T) == 4) {
    return Pack<T>(vfmaq_f32(c.raw, a.raw, b.raw));
  } else {
    return Pack<T>(vfmaq_f64(c.raw, a.raw, b.raw));
  }
#else
  return Pack<T>(a.raw * b.raw + c.raw);
#endif
}

/// Lane by lane, a < b ? then : otherwise.
template <class T>
GANGLION_INLINE Pack<T> if_less(Pack<T> a, Operand<T> b, Operand<T> then, Operand<T> otherwise) {
  return Pack<T>(a.raw < b.raw ? then.raw : otherwise.raw);
}

/// Bit i is set where lane i of a is less than that of b.
template <class T>
GANGLION_INLINE unsigned less_bits(Pack<T> a, Operand<T> b) {
#if GANGLION_VECTOR_BYTES == 64
  if constexpr (sizeof(T) == 4) {
    return _mm512_cmp_ps_mask(a.raw, b.raw, _CMP_LT_OQ);
  } else {
    return _mm512_cmp_pd_mask(a.raw, b.raw, _CMP_LT_OQ);
  }
#elif GANGLION_VECTOR_BYTES == 32
  const auto less = reinterpret_cast<Raw<T>>(a.raw < b.raw);
  if constexpr (sizeof(T) == 4) {
    return static_cast<unsigned>(_mm256_movemask_ps(less));
  } else {
    return static_cast<unsigned>(_mm256_movemask_pd(less));
  }
#else
  const auto less = a.raw < b.raw;
  unsigned bits = 0;
  GANGLION_UNROLL
  for (int i = 0; i < lanes<T>; ++i) bits |= static_cast<unsigned>(less[i]) & (1U << i);
  return bits;
#endif
}

/// The smaller of each pair of lanes; b where either is NaN.
template <class T>
GANGLION_INLINE Pack<T> min(Pack<T> a, Operand<T> b) {
#ifdef GANGLION_X86
  GANGLION_X86(min, a.raw, b.raw)
#else
  return if_less(a, b, a, b);
#endif
}

/// The larger of each pair of lanes; b where either is NaN.
template <class T>
GANGLION_INLINE Pack<T> max(Pack<T> a, Operand<T> b) {
#ifdef GANGLION_X86
  GANGLION_X86(max, a.raw, b.raw)
#else
  return if_less(b, a, a, b);
#endif
}

template <class T>
GANGLION_INLINE Pack<T> abs(Pack<T> x) {
  return Pack<T>(reinterpret_cast<Raw<T>>(reinterpret_cast<RawBits<T>>(x.raw) & (~detail::Bits<T>(0) >> 1)));
}

template <class T>
GANGLION_INLINE Pack<T> sqrt(Pack<T> x) {
#if defined(GANGLION_X86)
  GANGLION_X86(sqrt, x.raw)
#elif defined(__aarch64__)
  if constexpr (sizeof(T) == 4) {
    return Pack<T>(vsqrtq_f32(x.raw));
  } else {
    return Pack<T>(vsqrtq_f64(x.raw));
  }
#else
  for (int i = 0; i < lanes<T>; ++i) x.raw[i] = std::sqrt(x.raw[i]);
  return x;
#endif
}

/// Lane i of the result is lane Permutation::lane(i) of a followed by b.
template <class Permutation, class T, int... Lane>
GANGLION_INLINE Pack<T> shuffle(Pack<T> a, Pack<T> b, std::integer_sequence<int, Lane...>) {
  return Pack<T>(__builtin_shufflevector(a.raw, b.raw, Permutation::lane(Lane)...));
}

template <class Permutation, class T>
GANGLION_INLINE Pack<T> shuffle(Pack<T> a, Pack<T> b) {
  return shuffle<Permutation>(a, b, std::make_integer_sequence<int, lanes<T>>());
}

template <int Distance>
struct Exchange {
  static constexpr int lane(int i) { return i ^ Distance; }
};

/// The sum of the lanes, added in the same order as in sum_each.
template <class T, int Distance = 1>
GANGLION_INLINE T sum(Pack<T> x) {
  if constexpr (Distance == lanes<T>) {
    return x.raw[0];
  } else {
    return sum<T, 2 * Distance>(x + shuffle<Exchange<Distance>>(x, x));
  }
}

/// The smallest lane.
template <class T, int Distance = lanes<T> / 2>
GANGLION_INLINE T reduce_min(Pack<T> x) {
  if constexpr (Distance == 0) {
    return x.raw[0];
  } else {
    return reduce_min<T, Distance / 2>(min(x, shuffle<Exchange<Distance>>(x, x)));
  }
}

/// One of the two results of swapping the off-diagonal blocks of two rows.
template <int Lanes, int Block, bool Second>
struct SwapBlocks {
  static constexpr int lane(int i) {
    return ((i & Block) != 0 ? Lanes + i - Block : i) + (Second ? Block : 0);
  }
};

/// Transposes a square of Packs in destination.
template <class T, int Block = 1>
GANGLION_INLINE void transpose(Pack<T> (&rows)[lanes<T>]) {
  if constexpr (Block < lanes<T>) {
    GANGLION_UNROLL
    for (int pair = 0; pair < lanes<T> / 2; ++pair) {
      const int i = pair + pair / Block * Block;
      const Pack<T> first = shuffle<SwapBlocks<lanes<T>, Block, false>>(rows[i], rows[i + Block]);
      rows[i + Block] = shuffle<SwapBlocks<lanes<T>, Block, true>>(rows[i], rows[i + Block]);
      rows[i] = first;
    }
    transpose<T, 2 * Block>(rows);
  }
}

/// Lane i of the result is the sum of rows[i], which are overwritten.
template <class T, int Block = 1>
GANGLION_INLINE Pack<T> sum_each(Pack<T> (&rows)[lanes<T>]) {
  if constexpr (Block == lanes<T>) {
    return rows[0];
  } else {
    GANGLION_UNROLL
    for (int i = 0; i < lanes<T>; i += 2 * Block) {
      rows[i] = shuffle<SwapBlocks<lanes<T>, Block, false>>(rows[i], rows[i + Block]) +
                shuffle<SwapBlocks<lanes<T>, Block, true>>(rows[i], rows[i + Block]);
    }
    return sum_each<T, 2 * Block>(rows);
  }
}

/// Hides a value from the optimizer, so that -ffast-math cannot reason across it.
template <class Register>
GANGLION_INLINE void optimization_barrier(Register& raw) {
#if defined(__SSE2__)
  asm("" : "+v"(raw));
#elif defined(__aarch64__)
  asm("" : "+w"(raw));
#else
  asm("" : "+m"(raw));
#endif
}

/// `value` in the lanes where x is not NaN, and 0 in the others.
template <class T>
GANGLION_INLINE Pack<T> zero_where_nan(Pack<T> x, Operand<T> value) {
  auto bits = reinterpret_cast<RawBits<T>>(x.raw);
  optimization_barrier(bits);
  using Signed = std::make_signed_t<detail::Bits<T>>;
  const auto magnitude = reinterpret_cast<Raw<Signed>>(bits & (~detail::Bits<T>(0) >> 1));
  return Pack<T>(magnitude > static_cast<Signed>(detail::exponent_mask<T>) ? Raw<T>{} : value.raw);
}

/// Checks whether any value that is added is NaN or infinite.
template <class T>
struct FiniteCheck {
  GANGLION_INLINE FiniteCheck() : carries() {}

  GANGLION_INLINE void add(Pack<T> x) {
    // Adding one to an exponent of all ones carries into the sign bit.
    constexpr detail::Bits<T> mask = detail::exponent_mask<T>;
    auto bits = reinterpret_cast<RawBits<T>>(x.raw);
    optimization_barrier(bits);
    carries |= (bits & mask) + (mask & ~(mask << 1));
  }

  GANGLION_INLINE bool all_finite() const {
    const RawBits<T> signs = carries & ~(~detail::Bits<T>(0) >> 1);
    const Pack<T> plus_or_minus_one(
        reinterpret_cast<Raw<T>>(signs | reinterpret_cast<RawBits<T>>(Pack<T>(1).raw)));
    return less_bits(plus_or_minus_one, T(0)) == 0;
  }

  RawBits<T> carries;
};

#undef GANGLION_X86
