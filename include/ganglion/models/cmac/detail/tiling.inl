// Words holds one word for each of `word_lanes` layers.
#if GANGLION_VECTOR_BYTES
using Words = Raw<std::uint32_t>;
inline constexpr int word_lanes = lanes<std::uint32_t>;

GANGLION_INLINE Words load_words(const std::uint32_t* from) { return load(from).raw; }
GANGLION_INLINE void store_words(std::uint32_t* to, Words words) { store(to, Pack<std::uint32_t>(words)); }

/// Compares as signed numbers, which every target does in one instruction.
GANGLION_INLINE Words select_if_less(Words a, Words b, Words then, Words otherwise) {
  return reinterpret_cast<Raw<std::int32_t>>(a) < reinterpret_cast<Raw<std::int32_t>>(b) ? then : otherwise;
}

/// The 64-bit products of the even lanes.
GANGLION_INLINE Raw<std::uint64_t> multiply_even(Raw<std::uint64_t> a, Raw<std::uint64_t> b) {
  using Wide = Raw<std::uint64_t>;
#if GANGLION_VECTOR_BYTES == 64
  return Wide(_mm512_maskz_mul_epu32(0xFF, __m512i(a), __m512i(b)));
#elif GANGLION_VECTOR_BYTES == 32
  return Wide(_mm256_mul_epu32(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
  return Wide(_mm_mul_epu32(__m128i(a), __m128i(b)));
#else
  return Wide((a & 0xFFFFFFFF) * (b & 0xFFFFFFFF));
#endif
}

/// The upper half of each lane's product.
GANGLION_INLINE Words multiply_high(Words a, Words b) {
  using Wide = Raw<std::uint64_t>;
  const Wide even = multiply_even(Wide(a), Wide(b)), odd = multiply_even(Wide(a) >> 32, Wide(b) >> 32);
  return Words((even >> 32) | (odd & 0xFFFFFFFF00000000));
}
#else
using Words = std::uint32_t;
inline constexpr int word_lanes = 1;

GANGLION_INLINE Words load_words(const std::uint32_t* from) { return *from; }
GANGLION_INLINE void store_words(std::uint32_t* to, Words words) { *to = words; }
GANGLION_INLINE Words select_if_less(Words a, Words b, Words then, Words otherwise) {
  return a < b ? then : otherwise;
}
GANGLION_INLINE Words multiply_high(Words a, Words b) {
  return static_cast<Words>((std::uint64_t{a} * b) >> 32);
}
#endif

GANGLION_INLINE Words broadcast_word(std::uint32_t word) { return word + Words{}; }

/// Combines the hash of a key's earlier words, initially 0, with its next word. It is one-to-one in the word,
/// and its high bits are the best mixed.
GANGLION_INLINE Words hash_word(Words hash, Words word) {
  word += hash ^ (hash >> 16);
  return (word ^ (word >> 15)) * hash_multiplier;
}

/// Quantizes the point on the axes from index `first`. Returns false if a value is not finite.
template <class T>
GANGLION_NOINLINE bool quantize_axes(const Tiling<T>& tiling, const T* point, Index first,
                                     QuantizedAxes<T>* input) {
  for (Index i = first; i < tiling.inputs; ++i) {
    const TileAxis& axis = tiling.axes[detail::to_size(i)];
    if (!detail::is_finite(point[i])) return false;
    const double position = compute_position(axis, static_cast<double>(point[i]));
    const auto level = static_cast<std::int32_t>(position),
               block = static_cast<std::int32_t>(position * tiling.reciprocal);
    const std::uint32_t lower_term = static_cast<std::uint32_t>(block) * axis.stride,
                        upper_term = lower_term + axis.stride;
    input[i / 4].offsets[i % 4] = static_cast<std::uint32_t>(level - block * tiling.layers);
    input[i / 4].lower_terms[i % 4] = lower_term;
    input[i / 4].upper_terms[i % 4] = upper_term == axis.wrap ? 0 : upper_term;
    input[i / 4].fractions[i % 4] = static_cast<T>(position - level);
  }
  return true;
}

#if GANGLION_VECTOR_BYTES
template <class T>
struct Vector4 {
  typedef T Raw __attribute__((vector_size(4 * sizeof(T))));  // NOLINT(modernize-use-using)
  GANGLION_INLINE explicit Vector4(const T* values) { std::memcpy(&raw, values, sizeof raw); }
  GANGLION_INLINE static void store(T* to, const Raw& values) { std::memcpy(to, &values, sizeof values); }
  Raw raw;
};

/// The same for four axes at once, or for the `count` that remain. Returns false if a value is out of its
/// range.
template <bool Fractions, class T>
GANGLION_INLINE bool quantize_axis_group(const Tiling<T>& tiling, const TileAxisGroup& axes, const T* values,
                                         Index count, QuantizedAxes<T>& result) {
  using Doubles = Vector4<double>;
  using Unsigned = Vector4<std::uint32_t>;
  // One load for each value: a vector load would stall on values that the caller has just stored singly.
  using Values = typename Vector4<T>::Raw;
  const Values x = count >= 4 ? Values{values[0], values[1], values[2], values[3]}
                              : Values{values[0], values[count >> 1], values[count - 1], values[0]};
#if GANGLION_VECTOR_BYTES >= 32
  Doubles::Raw values_as_double;
  if constexpr (sizeof(T) == 4) {
    values_as_double = _mm256_cvtps_pd(x);  // GCC's own conversion waits on a register that it does not need.
  } else {
    values_as_double = x;
  }
#else
  const Doubles::Raw values_as_double = {x[0], x[1], x[2], x[3]};
#endif
  const Doubles::Raw position = (values_as_double - Doubles(axes.origin).raw) * Doubles(axes.scale).raw;

  // As bits, a position that is negative or not finite is above max_position too.
  auto bits = reinterpret_cast<Vector4<std::uint64_t>::Raw>(position);
  bits |= reinterpret_cast<Vector4<std::uint64_t>::Raw>(Doubles(axes.max_position).raw) - bits;
#if GANGLION_VECTOR_BYTES >= 32
  if (_mm256_movemask_pd(reinterpret_cast<__m256d>(bits)) != 0) return false;
#else
  if ((bits[0] | bits[1] | bits[2] | bits[3]) >> 63 != 0) return false;
#endif

  const auto level = __builtin_convertvector(position, Vector4<std::int32_t>::Raw);
  const auto block = reinterpret_cast<Unsigned::Raw>(
      __builtin_convertvector(position * tiling.reciprocal, Vector4<std::int32_t>::Raw));
  const Unsigned::Raw lower_term = block * Unsigned(axes.stride).raw,
                      upper_term = lower_term + Unsigned(axes.stride).raw;
  Unsigned::store(result.offsets,
                  reinterpret_cast<Unsigned::Raw>(level) - block * static_cast<std::uint32_t>(tiling.layers));
  Unsigned::store(result.lower_terms, lower_term);
  Unsigned::store(result.upper_terms,
                  upper_term & ~reinterpret_cast<Unsigned::Raw>(upper_term == Unsigned(axes.wrap).raw));
  if constexpr (Fractions) {
    Vector4<T>::store(result.fractions,
                      __builtin_convertvector(position - __builtin_convertvector(level, Doubles::Raw),
                                              typename Vector4<T>::Raw));
  }
  return true;
}
#endif

/// Quantizes the point on every axis. Returns false if a value is not finite.
template <bool Fractions, class T>
GANGLION_INLINE bool quantize_input(const Tiling<T>& tiling, const T* point, QuantizedAxes<T>* input) {
  Index first = 0;
#if GANGLION_VECTOR_BYTES
  const Index input_count = tiling.inputs;
  const TileAxisGroup* axes = tiling.axis_groups.data();
  for (QuantizedAxes<T>* result = input;
       quantize_axis_group<Fractions>(tiling, *axes, point + first, input_count - first, *result);
       ++axes, ++result) {
    first += 4;
    if (first >= input_count) return true;
  }
#endif
  return quantize_axes(tiling, point, first, input);
}

enum class KeyKind {
  plain,   ///< Keys are of one word, which is the result.
  hashed,  ///< The result is the key's hash.
  both     ///< The result is the hash, and the key's words are stored, `word_lanes` apart.
};

/// One axis's term of the keys, in the layers that `edges` begins at.
template <class T>
GANGLION_INLINE Words select_key_term(const QuantizedAxes<T>& group, Index lane, const std::uint32_t* edges) {
  return select_if_less(broadcast_word(group.offsets[lane]), load_words(edges),
                        broadcast_word(group.lower_terms[lane]), broadcast_word(group.upper_terms[lane]));
}

/// The sum of the terms of `axis_count` axes, which is at least 1.
template <class T>
GANGLION_INLINE Words sum_key_terms(const QuantizedAxes<T>* group, Index axis_count,
                                    const std::uint32_t* edges) {
  for (Words total = {};; axis_count -= 4, ++group) {
    GANGLION_UNROLL
    for (Index lane = 0; lane < 4; ++lane, edges += layer_group_size) {
      total += select_key_term(*group, lane, edges);
      if (lane + 1 == axis_count) return total;
    }
  }
}

/// The keys or hashes of the active blocks in `word_lanes` layers, from index `lane` of the group of layers
/// that starts at `first`.
template <KeyKind Kind, class T>
GANGLION_INLINE Words find_blocks(const Tiling<T>& tiling, const QuantizedAxes<T>* input, Index first,
                                  Index lane, [[maybe_unused]] std::uint32_t* keys = nullptr) {
  Words word = load_words(tiling.first_words.data() + first + lane), hash = Words{};
  const std::uint32_t* edges = tiling.edges.data() + first * tiling.inputs + lane;
  const Index inputs = tiling.inputs;
  if (Kind == KeyKind::plain || tiling.key_word_count == 1) {
    word += sum_key_terms(input, inputs, edges);
    if constexpr (Kind == KeyKind::both) store_words(keys, word);
    return Kind == KeyKind::plain ? word : hash_word(hash, word);
  }
  const TileAxis* const axes = tiling.axes.data();
  for (Index axis = 0; axis < inputs; ++axis, edges += layer_group_size) {
    word += select_key_term(input[axis >> 2], axis & 3, edges);
    if (!axes[axis].ends_word) continue;
    if constexpr (Kind == KeyKind::both) {
      store_words(keys, word);
      keys += word_lanes;
    }
    hash = hash_word(hash, word);
    word = Words{};
  }
  return hash;
}
