template <class T>
GANGLION_INLINE Pack<T> sigmoid(Pack<T> z) {
  return Pack<T>(1) / (exp(-z) + T(1));
}

template <class T>
GANGLION_INLINE Pack<T> softplus(Pack<T> z) {
  return max(Pack<T>(0), z) + log1p(exp(-abs(z)));
}

/// Beyond this magnitude of z, both forms of GELU are 0 or z to working precision.
inline constexpr int gelu_saturation = 40;

/// Below the negative of this, SiLU underflows. The sigmoid stays above 0, so its factor z must be bounded.
inline constexpr int silu_saturation = 1000;

/// The tanh form of GELU is z * sigmoid(z * (linear + cubic * z^2)).
inline constexpr double gelu_linear = 1.5957691216057308, gelu_cubic = 0.044715 * gelu_linear;

template <class T>
GANGLION_INLINE Pack<T> gelu_tanh_gate(Pack<T> z) {
  return sigmoid(z * fma(z * z, T(gelu_cubic), T(gelu_linear)));
}

/// f(z), for every activation that treats units one by one.
template <class T>
GANGLION_INLINE Pack<T> apply_activation(Activation f, T alpha, Pack<T> z) {
  const Pack<T> zero = T(0), saturation = T(gelu_saturation);
  switch (f) {
    case Activation::threshold: return if_less(zero, z, T(1), zero);
    case Activation::sign: return if_less(zero, z, T(1), T(-1));
    case Activation::saturating: return clamp(z, T(-1), T(1));
    case Activation::tanh: return tanh(z);
    case Activation::sigmoid: return sigmoid(z);
    case Activation::gaussian: return exp(-z * z);
    case Activation::relu: return max(zero, z);
    case Activation::leaky_relu: return if_less(z, zero, z * alpha, z);
    case Activation::softplus: return softplus(z);
    case Activation::silu: return max(Pack<T>(-silu_saturation), z) * sigmoid(z);
    case Activation::elu: return if_less(z, zero, expm1(min(z, zero)) * alpha, z);
    case Activation::gelu: return max(-saturation, z) * normal_cdf(clamp(z, -saturation, saturation));
    case Activation::gelu_tanh:
      return max(-saturation, z) * gelu_tanh_gate(clamp(z, -saturation, saturation));
    default: return z;
  }
}

/// f'(z), given y = f(z). Unless the derivative needs the net input, y may be passed as z.
template <class T>
GANGLION_INLINE Pack<T> differentiate_activation(Activation f, T alpha, Pack<T> z, Pack<T> y) {
  const Pack<T> zero = T(0), one = T(1), bounded = clamp(z, T(-gelu_saturation), T(gelu_saturation));
  switch (f) {
    case Activation::threshold:
    case Activation::sign: return zero;
    case Activation::saturating: return if_less(abs(y), one, one, zero);
    case Activation::tanh: return fma(-y, y, one);
    case Activation::sigmoid: return fma(-y, y, y);
    case Activation::gaussian: return z * y * T(-2);
    case Activation::relu: return if_less(zero, y, one, zero);
    case Activation::leaky_relu: return if_less(zero, z, one, alpha);
    case Activation::elu: return if_less(zero, z, one, y + alpha);
    case Activation::softplus:
    case Activation::silu: {
      const Pack<T> s = sigmoid(z);
      return f == Activation::silu ? fma(y, one - s, s) : s;
    }
    case Activation::gelu: {
      const Pack<T> density =
          exp(bounded * bounded * T(-0.5)) * (std::numbers::inv_sqrtpi_v<T> / std::numbers::sqrt2_v<T>);
      return fma(bounded, density, normal_cdf(bounded));
    }
    case Activation::gelu_tanh: {
      const Pack<T> s = gelu_tanh_gate(bounded);
      return fma(bounded * fma(-s, s, s), fma(bounded * bounded, T(3 * gelu_cubic), T(gelu_linear)), s);
    }
    default: return one;
  }
}

/// Softmax of each row. `peaks` and `sums`, unless null, get each row's largest z and its sum of exp(z -
/// peak).
template <class T>
GANGLION_NOINLINE void softmax(const T* z, T* y, Index rows, Index columns, T* peaks, T* sums) {
  Pack<T> head = load(z);
  for (Index row = 0; row < rows; ++row, z += columns, y += columns) {
    Pack<T> largest = first_lanes(head, columns, head.raw[0]);
    for (Index i = lanes<T>; i < columns; i += lanes<T>)
      largest = max(largest, first_lanes(load(z + i), columns - i, largest));
    const T peak = -reduce_min(-largest);
    Pack<T> last = first_lanes(exp(head - peak), columns, T(0)), total = last;
    // Read before this row's ragged store, which a later load would have to wait for.
    head = load(z + columns);
    Index i = 0;
    for (; i + lanes<T> < columns; i += lanes<T>) {
      store(y + i, last);
      last = first_lanes(exp(load(z + i + lanes<T>) - peak), columns - i - lanes<T>, T(0));
      total = total + last;
    }
    const T denominator = sum(total);
    const Pack<T> scale = T(1) / denominator;
    for (Index j = 0; j < i; j += lanes<T>) store(y + j, load(y + j) * scale);
    store(y + i, last * scale, columns - i);
    if (peaks) {
      peaks[row] = peak;
      sums[row] = denominator;
    }
  }
}

/// The logarithm of each row's softmax, which does not underflow. `logarithms` may be z.
template <class T>
GANGLION_NOINLINE void log_softmax(const T* z, T* logarithms, Index rows, Index columns) {
  for (Index row = 0; row < rows; ++row, z += columns, logarithms += columns) {
    const T peak = *std::max_element(z, z + columns);
    Pack<T> total = T(0);
    for (Index j = 0; j < columns; j += lanes<T>)
      total = total + first_lanes(exp(load(z + j) - peak), columns - j, T(0));
    const T log_total = std::log(sum(total));
    for (Index j = 0; j < columns; ++j) logarithms[j] = z[j] - peak - log_total;
  }
}

template <class T>
GANGLION_INLINE void activate_each(Activation f, T alpha, const T* z, T* y, Index count) {
  for (Index i = 0; i < count; i += lanes<T>) store(y + i, apply_activation(f, alpha, load(z + i)));
}

// The two most common activations get loops of their own, without the switch.
template <class T>
GANGLION_NOINLINE void activate(Target, const detail::ActivationFunction& f, const T* z, T* y, Index rows,
                                Index columns) {
  switch (f.kind) {
    case Activation::tanh: return activate_each(Activation::tanh, T(0), z, y, rows * columns);
    case Activation::relu: return activate_each(Activation::relu, T(0), z, y, rows * columns);
    case Activation::softmax: return softmax<T>(z, y, rows, columns, nullptr, nullptr);
    case Activation::log_softmax: return log_softmax(z, y, rows, columns);
    default: return activate_each(f.kind, static_cast<T>(f.alpha), z, y, rows * columns);
  }
}

template <class T>
GANGLION_INLINE void backpropagate_each(Activation f, T alpha, const T* z, const T* y, T* gradient,
                                        Index count) {
  for (Index i = 0; i < count; i += lanes<T>) {
    store(gradient + i, load(gradient + i) * differentiate_activation(f, alpha, load(z + i), load(y + i)));
  }
}

template <class T>
GANGLION_NOINLINE void backpropagate_activation(Target, const detail::ActivationFunction& f, const T* z,
                                                const T* y, T* gradient, Index rows, Index columns) {
  const Index count = rows * columns;
  if (f.kind == Activation::tanh) return backpropagate_each(Activation::tanh, T(0), z, y, gradient, count);
  if (f.kind == Activation::relu) return backpropagate_each(Activation::relu, T(0), z, y, gradient, count);
  if (!detail::normalizes_layer(f.kind))
    return backpropagate_each(f.kind, static_cast<T>(f.alpha), z, y, gradient, count);
  const bool is_log = f.kind == Activation::log_softmax;
  for (Index row = 0; row < rows; ++row, y += columns, gradient += columns) {
    T total = 0;
    for (Index j = 0; j < columns; ++j) total += is_log ? gradient[j] : y[j] * gradient[j];
    for (Index j = 0; j < columns; ++j)
      gradient[j] = is_log ? gradient[j] - std::exp(y[j]) * total : y[j] * (gradient[j] - total);
  }
}
