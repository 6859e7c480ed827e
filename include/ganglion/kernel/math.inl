#if GANGLION_VECTOR_BYTES

/// The Taylor series of exp from the term of the given power on, divided by r to that power.
template <int Power, class T>
GANGLION_INLINE Pack<T> exp_series(Pack<T> r) {
  constexpr T coefficient = static_cast<T>(inverse_factorial(Power));
  if constexpr (Power == (sizeof(T) == 4 ? 7 : 13)) {
    return coefficient;
  } else {
    return fma(exp_series<Power + 1>(r), r, coefficient);
  }
}

/// The integer nearest to x * factor, and 2 to that power, which must not overflow.
template <class T>
GANGLION_INLINE Pack<T> nearest_power(Pack<T> x, T factor, Pack<T>& power) {
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  // Adding this rounds to an integer, and leaves the biased exponent in the lowest bits.
  constexpr T rounder = T(3ULL << (fraction_bits - 1)) + (std::numeric_limits<T>::max_exponent - 1);
  Pack<T> rounded = fma(x, factor, rounder);
  optimization_barrier(rounded.raw);
  power = Pack<T>(reinterpret_cast<Raw<T>>(reinterpret_cast<RawBits<T>>(rounded.raw) << fraction_bits));
  Pack<T> n = rounded - rounder;
  optimization_barrier(n.raw);
  return n;
}

/// Writes exp(x) as power * (1 + result), where power is a power of 2.
template <class T>
GANGLION_INLINE Pack<T> split_exponential(Pack<T> x, Pack<T>& power) {
  constexpr T limit = sizeof(T) == 4 ? 88 : 709;
  // NOLINTNEXTLINE(modernize-use-std-numbers): the head has few bits, so its products are exact.
  constexpr T log2_head = T(0.693145751953125), log2_tail = T(1.42860682030941723212e-6);
  x = clamp(x, -limit, limit);
  const Pack<T> n = nearest_power(x, std::numbers::log2e_v<T>, power);
  Pack<T> r = fma(n, -log2_head, x);
  optimization_barrier(r.raw);
  r = fma(n, -log2_tail, r);
  return fma(exp_series<2>(r), r * r, r);
}

/// exp(x), which is 0 below the normal range and stays finite above it.
template <class T>
GANGLION_INLINE Pack<T> exp(Pack<T> x) {
  Pack<T> power;
  const Pack<T> excess = split_exponential(x, power);
  return fma(power, excess, power);
}

/// exp(x) - 1.
template <class T>
GANGLION_INLINE Pack<T> expm1(Pack<T> x) {
  Pack<T> power;
  const Pack<T> excess = split_exponential(x, power);
  Pack<T> power_minus_one = power - T(1);
  optimization_barrier(power_minus_one.raw);
  return fma(power, excess, power_minus_one);
}

/// The standard normal distribution function.
template <class T>
GANGLION_INLINE Pack<T> normal_cdf(Pack<T> z) {
  constexpr int term_count = sizeof(T) == 4 ? std::size(normal_tail_float) : std::size(normal_tail_double);
  constexpr const double* coefficients = sizeof(T) == 4 ? normal_tail_float : normal_tail_double;
  const Pack<T> t = Pack<T>(4) / (abs(z) + T(4)), u = fma(t, T(2), T(-1));
  Pack<T> polynomial = T(0);
  GANGLION_UNROLL
  for (int i = 0; i < term_count; ++i) polynomial = fma(polynomial, u, static_cast<T>(coefficients[i]));
  const Pack<T> tail = t * polynomial * exp(z * z * T(-0.5));
  return if_less(z, T(0), tail, Pack<T>(1) - tail);
}

/// A minimax rational function, within 3e-8 of tanh up to 9, where float reaches 1.
GANGLION_INLINE Pack<float> tanh(Pack<float> x) {
  const Pack<float> u = min(Pack<float>(81), x * x);
  const Pack<float> p =
      fma(fma(fma(fma(u, 1.341982765e-8F, 2.066126662e-5F), u, 3.498996320e-3F), u, 1.338398047e-1F), u, 1);
  const Pack<float> q =
      fma(fma(fma(fma(u, 7.804731697e-7F, 3.291038772e-4F), u, 2.589020729e-2F), u, 4.671730196e-1F), u, 1);
  return clamp(x * p / q, -1, 1);
}

/// By the addition formula, for x = r + n log(2) / 2. The tanh of the second term is (2^n - 1) / (2^n + 1),
/// and that of r is odd / even, from Lambert's continued fraction.
template <class T>
GANGLION_INLINE Pack<T> tanh(Pack<T> x) {
  x = clamp(x, T(-20), T(20));
  Pack<T> power;
  const Pack<T> r = fma(nearest_power(x, T(2.8853900817779268), power), T(-0.34657359027997264), x),
                u = r * r;
  const Pack<T> odd = fma(fma(u, T(21), T(1260)), u, T(10395)) * r;
  const Pack<T> even = fma(fma(u + T(210), u, T(4725)), u, T(10395));
  Pack<T> numerator_term = power - T(1), denominator_term = power + T(1);
  optimization_barrier(numerator_term.raw);
  optimization_barrier(denominator_term.raw);
  return clamp(
      fma(numerator_term, even, denominator_term * odd) / fma(denominator_term, even, numerator_term * odd),
      T(-1), T(1));
}

/// log(1 + x) for x in [0, 1], as twice the series of atanh(x / (2 + x)).
template <class T>
GANGLION_INLINE Pack<T> log1p(Pack<T> x) {
  const Pack<T> s = x / (x + T(2)), square = s * s;
  Pack<T> series = T(0);
  GANGLION_UNROLL
  for (int odd = sizeof(T) == 4 ? 15 : 33; odd > 0; odd -= 2)
    series = fma(series, square, T(2) / static_cast<T>(odd));
  return series * s;
}

#else

template <class T>
GANGLION_INLINE Pack<T> exp(Pack<T> x) {
  constexpr T limit = sizeof(T) == 4 ? 88 : 709;
  return if_less(x, -limit, T(0), Pack<T>(Raw<T>(clamp(x, -limit, limit).raw.exp())));
}

template <class T>
GANGLION_INLINE Pack<T> tanh(Pack<T> x) {
  return Pack<T>(Raw<T>(x.raw.tanh()));
}

template <class T>
GANGLION_INLINE Pack<T> log1p(Pack<T> x) {
  return Pack<T>(Raw<T>(x.raw.log1p()));
}

template <class T>
GANGLION_INLINE Pack<T> expm1(Pack<T> x) {
  for (T& value : x.raw) value = std::expm1(value);
  return x;
}

template <class T>
GANGLION_INLINE Pack<T> normal_cdf(Pack<T> z) {
  for (T& value : z.raw) value = std::erfc(-value / std::numbers::sqrt2_v<T>) / 2;
  return z;
}

#endif
