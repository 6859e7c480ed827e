/// Leaves the probabilities in the gradient, and their negative logarithms in the losses.
template <class T>
GANGLION_INLINE void compute_softmax_losses(const LossArguments<T>& a) {
  constexpr Index block_rows = 32;
  for (Index first = 0; first < a.rows; first += block_rows) {
    const Index rows = std::min(block_rows, a.rows - first);
    T peaks[block_rows], sums[block_rows];
    softmax(a.outputs.get() + first * a.columns, a.gradient.get() + first * a.columns, rows, a.columns, peaks,
            sums);
    for (Index row = 0, offset = first * a.columns; row < rows; ++row, offset += a.columns) {
      const T log_sum = std::log(sums[row]);
      for (Index j = offset; j < offset + a.columns; j += lanes<T>)
        store(a.losses.get() + j, Pack<T>(peaks[row]) - load(a.outputs.get() + j) + log_sum);
    }
  }
}

template <class T>
void compute_losses(Target, const LossArguments<T> a) {
  if (a.loss == Loss::cross_entropy) compute_softmax_losses(a);
  for (Index i = 0; i < a.rows * a.columns; i += lanes<T>) {
    const Pack<T> output = load(a.outputs.get() + i), target = load(a.targets.get() + i),
                  error = output - target, zero = T(0);
    Pack<T> loss = error * error * T(0.5), gradient = error;
    if (a.loss == Loss::absolute) {
      loss = abs(error);
      gradient = if_less(zero, error, T(1), if_less(error, zero, T(-1), zero));
    } else if (a.loss == Loss::huber) {
      const Pack<T> limit = load(a.huber_limits.get() + i), clamped = clamp(error, -limit, limit);
      gradient = clamped / min(limit, T(1));
      loss = gradient * (error - clamped * T(0.5));
    } else if (a.loss == Loss::binary_cross_entropy) {
      loss = fma(-target, output, max(zero, output)) + softplus(-abs(output));
      gradient = sigmoid(output) - target;
    } else if (a.loss == Loss::cross_entropy) {
      loss = load(a.losses.get() + i) * target;
      gradient = load(a.gradient.get() + i) - target;
    }
    store(a.losses.get() + i, loss);
    store(a.gradient.get() + i, gradient * a.gradient_scale);
  }
}
