// The first units of each hidden layer as a network of their own, and the weights that a fit starts from.
#pragma once

#include "ganglion/kernel/product.hpp"
#include "ganglion/models/mlp/detail/scaling.hpp"

namespace ganglion::detail {

inline Index get_max_width(const Layout& layout) {
  Index width = 1;
  for (Index index = 0; index + 1 < layout.depth(); ++index)
    width = std::max(width, layout.layer(index).unit_count);
  return width;
}

/// A network with the options and the scaling of `net`, and at most `width` units in each hidden layer.
template <class T>
GANGLION_COLD Network<T> make_subnetwork(const Network<T>& net, Index width) {
  std::vector<Index> sizes = net.sizes;
  for (std::size_t i = 1; i + 1 < sizes.size(); ++i) sizes[i] = std::min(sizes[i], width);
  Network<T> subnetwork(std::move(sizes), net.options);
  subnetwork.input_scaling = net.input_scaling;
  subnetwork.output_scaling = net.output_scaling;
  subnetwork.weight_state = net.weight_state;
  return subnetwork;
}

/// Copies the parameters of the units that another network has in common with `net`. The weights from the
/// other units to these are multiplied by `coupling`; with 0, both networks compute the same function.
template <class T>
GANGLION_COLD void embed_parameters(const Layout& source, const Buffer<T>& parameters, Network<T>& net,
                                    std::type_identity_t<T> coupling = 0) {
  for (Index index = 0; index < net.depth(); ++index) {
    const Layer &from = source.layer(index), &to = net.layer(index);
    for (Index j = 0; j < std::min(from.unit_count, to.unit_count); ++j) {
      for (Index i = 0; i < to.input_count; ++i) {
        T& weight = net.parameters[to.weight_offset + i * to.unit_count + j];
        weight = i < from.input_count ? parameters[from.weight_offset + i * from.unit_count + j]
                                      : coupling * weight;
      }
      if (to.has_bias) net.parameters[to.bias_offset + j] = parameters[from.bias_offset + j];
      if (to.has_gain) net.parameters[to.gain_offset + j] = parameters[from.gain_offset + j];
    }
  }
}

/// How many networks like `narrow` fit side by side in the hidden layers of `wide`.
inline Index count_slots(const Layout& narrow, const Layout& wide) {
  Index count = narrow.depth() > 1 ? max_parameters : 1;
  for (Index index = 0; index + 1 < narrow.depth(); ++index)
    count = std::min(count, wide.layer(index).unit_count / narrow.layer(index).unit_count);
  return count;
}

/// `net` holds the mean of `slot` networks like `narrow`, side by side in its first units. Adds one more to
/// that mean, which is taken before the output's activation.
template <class T>
GANGLION_COLD void add_to_average(const Network<T>& narrow, Index slot, Network<T>& net) {
  for (Index index = 0; index < net.depth(); ++index) {
    const Layer &from = narrow.layer(index), &to = net.layer(index);
    const bool is_last = index + 1 == net.depth();
    const Index first_input = index == 0 ? 0 : slot * from.input_count,
                first_unit = is_last ? 0 : slot * from.unit_count;
    const T fraction = is_last ? 1 / static_cast<T>(slot + 1) : 1;
    const auto blend = [&](Index target, Index source, bool has_source) {
      net.parameters[target] =
          (1 - fraction) * net.parameters[target] + (has_source ? fraction * narrow.parameters[source] : 0);
    };
    for (Index j = 0; j < from.unit_count; ++j) {
      for (Index i = -first_input; i < to.input_count - first_input; ++i)
        blend(to.weight_offset + (first_input + i) * to.unit_count + first_unit + j,
              from.weight_offset + i * from.unit_count + j, i >= 0 && i < from.input_count);
      if (to.has_bias) blend(to.bias_offset + first_unit + j, from.bias_offset + j, true);
      if (to.has_gain) blend(to.gain_offset + first_unit + j, from.gain_offset + j, true);
    }
  }
}

/// Gives each rectifier's net input unit variance, and a mean at which the unit is active for most rows, on
/// standardized random inputs (Mishkin and Matas, 2016). Otherwise a deep narrow network often starts with a
/// layer that is never active.
template <class T>
GANGLION_COLD void normalize_rectifiers(Network<T>& net, Random& random) {
  constexpr Index row_count = 32;
  constexpr double min_mean = -0.5, max_mean = 1.5;
  Buffer<T> inputs(row_count * net.inputs());
  for (Index i = 0; i < inputs.size(); ++i)
    inputs[i] = static_cast<T>(random.uniform(-1, 1) * std::numbers::sqrt3);
  for (const Layer& layer : net.layers) {
    const Activation kind = layer.activation.kind;
    if (&layer == &net.last_layer() || !layer.has_bias ||
        (kind != Activation::relu && kind != Activation::leaky_relu))
      return;
    const Index count = layer.unit_count;
    Buffer<T> sums(row_count * count);
    kernel::multiply<T>({.a = {inputs.data(), row_count, layer.input_count, layer.input_count},
                         .b = net.parameters.padded() + layer.weight_offset,
                         .b_stride = count,
                         .c = sums.padded(),
                         .c_stride = count,
                         .columns = count});
    for (Index j = 0; j < count; ++j) {
      T mean = 0, variance = std::numeric_limits<T>::epsilon();
      for (Index k = j; k < sums.size(); k += count) mean += sums[k] / row_count;
      for (Index k = j; k < sums.size(); k += count)
        variance += (sums[k] - mean) * (sums[k] - mean) / row_count;
      const T factor = 1 / std::sqrt(variance),
              bias = static_cast<T>(random.uniform(min_mean, max_mean)) - factor * mean;
      for (Index i = 0; i < layer.input_count; ++i)
        net.parameters[layer.weight_offset + i * count + j] *= factor;
      net.parameters[layer.bias_offset + j] = bias;
      for (Index k = j; k < sums.size(); k += count) sums[k] = std::max(sums[k] * factor + bias, T(0));
    }
    inputs = std::move(sums);
  }
}

/// Draws the weights that the default method starts from. Those of an input are smaller as its entry of
/// `input_factors`, if there are any, is larger. With `is_steep`, the first layer's units divide the inputs'
/// range among them (Nguyen and Widrow, 1990), as a function with fine detail needs.
template <class T>
GANGLION_COLD void draw_start(Network<T>& net, std::uint64_t seed,
                              const std::vector<double>& input_factors = {}, bool is_steep = false) {
  Random random(seed);
  net.draw_weights(random.bits());
  double relevant_count = 0;
  for (const double factor : input_factors) relevant_count += 1 / factor;
  const Index unit_count = net.layer(0).unit_count;
  for (Index i = 0; const double factor : input_factors)
    kernel::scale(&net.parameters[unit_count * i++],
                  static_cast<T>(std::sqrt(static_cast<double>(net.inputs()) / (relevant_count * factor))),
                  unit_count);
  if (is_steep && net.depth() > 1) {
    constexpr double gain_factor = 0.7;
    const double dimension =
        input_factors.empty() ? static_cast<double>(net.inputs()) : std::max(relevant_count, 1.0);
    const auto gain =
        static_cast<T>(std::max(gain_factor * std::pow(static_cast<double>(unit_count), 1 / dimension), 1.0));
    kernel::scale(net.parameters.data(), gain, (net.inputs() + (net.layer(0).has_bias ? 1 : 0)) * unit_count);
  }
  zero_input_weights(net, net.input_scaling.constant_columns());
  normalize_rectifiers(net, random);
}

}  // namespace ganglion::detail
