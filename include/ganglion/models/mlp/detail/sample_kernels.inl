// `cache` is the activation cache of detail::activation_cache_sections. backpropagation_rule.hpp has the same
// mathematics in plain Eigen.

template <class T>
GANGLION_INLINE void multiply_each(const T* a, const T* b, T* products, Index count) {
  for (Index i = 0; i < count; i += lanes<T>) store(products + i, load(a + i) * load(b + i));
}

/// Packs vectors of a layer's weighted sums, or of their tanh. They are stored whole, so that the next
/// layer's loads can be forwarded from the stores.
template <int Packs, class T>
GANGLION_INLINE void compute_panel(const detail::Layer& layer, const T* parameters, const T* x, T* y,
                                   Index column, bool applies_tanh) {
  Pack<T> sums[Packs];
  if (layer.has_bias) {
    load_row(sums, parameters, layer.bias_offset + column);
  } else {
    load_row<Packs, T>(sums, nullptr, 0);
  }
  accumulate_row(sums, x, 1, parameters + layer.weight_offset + column, layer.unit_count, layer.input_count);
  if (applies_tanh) {
    GANGLION_UNROLL
    for (int j = 0; j < Packs; ++j) sums[j] = tanh(sums[j]);
  }
  GANGLION_UNROLL
  for (int j = 0; j < Packs; ++j) store(y + column + j * lanes<T>, sums[j]);
}

template <class T>
GANGLION_INLINE T compute_single_unit(const detail::Layer& layer, const T* parameters, const T* x) {
  const T* const weights = parameters + layer.weight_offset;
  const Index count = layer.input_count;
  Pack<T> sums = layer.has_bias ? load(parameters + layer.bias_offset, 1) : Pack<T>(0);
  Index i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) sums = fma(load(x + i), load(weights + i), sums);
  if (i < count) sums = sums + first_lanes(load(x + i) * load(weights + i), count - i, T(0));
  return sum(sums);
}

/// Applies the gains and an activation that is not fused to the weighted sums at y.
template <class T>
GANGLION_NOINLINE void finish_layer(const detail::Layer& layer, const T* parameters, T* y,
                                    Index section_size) {
  T* const z = y + section_size;
  for (Index i = 0; i < layer.unit_count; i += lanes<T>) {
    const Pack<T> sums = load(y + i);
    store(z + section_size + i, sums);
    store(z + i, layer.has_gain ? sums * load(parameters + layer.gain_offset + i) : sums);
  }
  activate(Target{}, layer.activation, z, y, 1, layer.unit_count);
}

/// Returns the last layer's standardized outputs. With a section size of 0, all sections coincide.
template <class T>
GANGLION_INLINE const T* propagate_forward(const detail::Network<T>& net, const T* x, T* cache,
                                           Index section_size) {
  FiniteCheck<T> check;
  standardize_row(net.input_scaling.kernel_arguments(), x, net.inputs(), cache, check);
  if (!check.all_finite()) detail::require_finite_values("x", x, net.inputs());
  const T* const parameters = net.parameters.data();
  T* y = cache;
  for (const detail::Layer& layer : net.layers) {
    const T* const inputs = std::exchange(y, cache + layer.output_offset);
    const Index count = layer.unit_count;
    const bool applies_tanh = layer.fused_activation == detail::FusedActivation::tanh;
    if (count == 1) {
      store(y, Pack<T>(compute_single_unit(layer, parameters, inputs)));
    } else if (count <= lanes<T>) {
      compute_panel<1>(layer, parameters, inputs, y, 0, applies_tanh);
    } else {
      Index column = 0;
      for (; count - column > 3 * lanes<T>; column += 4 * lanes<T>)
        compute_panel<4>(layer, parameters, inputs, y, column, applies_tanh);
      // An odd last vector is computed with the one before it.
      for (; column < count; column += 2 * lanes<T>)
        compute_panel<2>(layer, parameters, inputs, y, count - column > lanes<T> ? column : column - lanes<T>,
                         applies_tanh);
    }
    if (layer.fused_activation == detail::FusedActivation::none)
      finish_layer(layer, parameters, y, section_size);
  }
  return y;
}

template <class T>
GANGLION_NOINLINE void evaluate_sample(Target, const detail::Network<T>& net, const T* x, T* y) {
  const auto cache = GANGLION_SCRATCH(net.activation_count, &net.spare);
  const T* const outputs = propagate_forward(net, x, cache.data(), 0);
  for (Index j = 0, count = net.outputs(); j < count; ++j)
    y[j] = net.output_scaling.inverse_transform(outputs[j], j);
}

/// The same, keeping what propagate_deltas() needs.
template <class T>
GANGLION_NOINLINE const T* fill_activation_cache(const detail::Network<T>& net, const T* x, T* cache) {
  return propagate_forward(net, x, cache, net.activation_count);
}

/// Back-propagates the last layer's gradient, which is by its net inputs if `is_by_net_input` and else by its
/// outputs. With `reaches_inputs`, it goes on to the standardized inputs. A gain's gradient overwrites the
/// weighted sum before it.
template <class T>
void propagate_deltas(const detail::Network<T>& net, T* cache, bool is_by_net_input, bool reaches_inputs) {
  const Index section_size = net.activation_count;
  const T* const parameters = net.parameters.data();
  T* const all_deltas = cache + 3 * section_size;
  for (Index index = net.depth() - 1; index >= 0; --index, is_by_net_input = false) {
    const detail::Layer& layer = net.layer(index);
    const Index count = layer.unit_count;
    T *const y = cache + layer.output_offset, *const deltas = all_deltas + layer.output_offset;
    if (!is_by_net_input)
      backpropagate_activation(Target{}, layer.activation, y + section_size, y, deltas, 1, count);
    if (layer.has_gain) {
      multiply_each(deltas, y + 2 * section_size, y + 2 * section_size, count);
      multiply_each(deltas, parameters + layer.gain_offset, deltas, count);
    }
    if (index == 0 && !reaches_inputs) break;
    const T* const weights = parameters + layer.weight_offset;
    T* const input_gradient = all_deltas + layer.input_offset;
    if (count == 1) {
      for (Index i = 0; i < layer.input_count; i += lanes<T>)
        store(input_gradient + i, load(weights + i) * *deltas);
    } else {
      dot_rows(Target{}, detail::View<T>{weights, layer.input_count, count, count}, deltas, T(0),
               input_gradient);
    }
  }
}

template <class T, class Store>
void differentiate_sample(Target, const detail::Network<T>& net, const T* x, const Store& store_row) {
  const auto cache = GANGLION_SCRATCH(detail::activation_cache_sections * net.activation_count, &net.spare);
  fill_activation_cache(net, x, cache.data());
  T *const derivatives = cache.data() + 3 * net.activation_count, *const deltas =
                                                                      derivatives +
                                                                      net.last_layer().output_offset;
  for (Index output = 0; output < net.outputs(); ++output) {
    for (Index j = 0; j < net.outputs(); ++j) deltas[j] = j == output ? net.output_scaling.scale(j) : 0;
    propagate_deltas(net, cache.data(), false, true);
    multiply_each(derivatives, net.input_scaling.kernel_arguments().factor.get(), derivatives, net.inputs());
    store_row(output, derivatives);
  }
}

/// sums += scale * values, where both are read in whole vectors.
template <class T>
GANGLION_INLINE void add_padded(T* sums, T scale, const T* values, Index count) {
  Index i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) store(sums + i, fma(load(values + i), scale, load(sums + i)));
  if (i < count) store(sums + i, fma(load(values + i), scale, load(sums + i)), count - i);
}

template <class T>
GANGLION_INLINE void check_squares(FiniteCheck<T>& check, const T* values, Index count) {
  for (Index i = 0; i < count; i += lanes<T>) {
    const Pack<T> pack = first_lanes(load(values + i), count - i, T(0));
    check.add(pack * pack);
  }
}

/// The delta rule: adds delta * input to each weight. Returns false, and changes nothing, if that could
/// overflow.
template <class T>
GANGLION_INLINE bool apply_deltas(detail::Network<T>& net, detail::Padded<const T> cache) {
  const detail::Padded<const T> all_deltas = cache + 3 * net.activation_count;
  FiniteCheck<T> check;
  for (const detail::Layer& layer : net.layers) {
    check_squares(check, cache.get() + layer.input_offset, layer.input_count);
    check_squares(check, all_deltas.get() + layer.output_offset, layer.unit_count);
  }
  if (!check.all_finite()) return false;

  T* const parameters = net.parameters.data();
  for (const detail::Layer& layer : net.layers) {
    const Index input_count = layer.input_count, count = layer.unit_count;
    const T *const x = cache.get() + layer.input_offset, *const deltas =
                                                             all_deltas.get() + layer.output_offset;
    const detail::Padded<T> weights = net.parameters.padded() + layer.weight_offset;
    if (count == 1) {
      add_padded(weights.get(), *deltas, x, input_count);
    } else if (count % lanes<T> == 0) {
      for (Index i = 0; i < input_count; ++i) add_padded(weights.get() + i * count, x[i], deltas, count);
    } else {
      // A tile loads several partial rows before it stores one, so no load waits for the previous store.
      multiply(Target{}, Product<T>{.a = {x, input_count, 1, 1},
                                    .b = all_deltas + layer.output_offset,
                                    .b_stride = 0,
                                    .c = weights,
                                    .c_stride = count,
                                    .columns = count,
                                    .initial = weights,
                                    .initial_stride = count});
    }
    if (layer.has_bias) add_padded(parameters + layer.bias_offset, T(1), deltas, count);
    if (layer.has_gain)
      add_padded(parameters + layer.gain_offset, T(1),
                 cache.get() + 2 * net.activation_count + layer.output_offset, count);
  }
  return true;
}

template <class T>
GANGLION_NOINLINE void learn_sample(Target, detail::Network<T>& net, const T* x, const T* targets, T rate,
                                    bool uses_cross_entropy) {
  const auto cache = GANGLION_SCRATCH(detail::activation_cache_sections * net.activation_count, &net.spare);
  const T* const y = fill_activation_cache(net, x, cache.data());
  const detail::Layer& last = net.last_layer();
  const bool is_logarithm = uses_cross_entropy && last.activation.kind == Activation::log_softmax;
  T* const deltas = cache.data() + 3 * net.activation_count + last.output_offset;
  for (Index j = 0; j < last.unit_count; ++j)
    deltas[j] = rate * (net.output_scaling.transform(targets[j], j) - (is_logarithm ? std::exp(y[j]) : y[j]));
  propagate_deltas(net, cache.data(), uses_cross_entropy || last.activation.kind == Activation::linear,
                   false);
  detail::require(apply_deltas<T>(net, cache.padded()),
                  "rate: expected a step that keeps the weights finite, got one that diverges at rate ",
                  rate);
}
