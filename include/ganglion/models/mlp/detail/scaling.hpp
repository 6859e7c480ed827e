// Fits a network's standardization to data, and converts parameters between it and the user's units.
#pragma once

#include "ganglion/models/mlp/detail/network.hpp"

namespace ganglion::detail {

/// Conversions go through this type, so that a float parameter survives one there and back.
template <class T>
using WideScalar = std::common_type_t<T, double>;

enum class Units { user, standardized };

/// The number of parameters in a layer.
inline Index count_parameters(const Layer& layer) {
  return (layer.input_count + (layer.has_bias ? 1 : 0) + (layer.has_gain ? 1 : 0)) * layer.unit_count;
}

/// Converts a copy of a layer's parameters to the given units, so that the network computes the same
/// function.
template <class T>
void convert_layer(const Network<T>& net, const Layer& layer, Units units, WideScalar<T>* values) {
  using Wide = WideScalar<T>;
  const bool is_first = &layer == &net.layers.front(), is_last = &layer == &net.layers.back();
  if (!net.has_scaling() || (!is_first && !is_last)) return;
  // In the user's units, w = factor * w' * scale and b = b' * scale + output mean - the sum of w * input
  // mean.
  const Index unit_count = layer.unit_count;
  const bool to_user = units == Units::user;
  std::vector<Wide> shifts(to_size(unit_count));
  const auto get_scale = [&](Index j) {
    return static_cast<Wide>(is_last ? net.output_scaling.scale(j) : 1);
  };
  for (Index i = 0; i < layer.input_count; ++i) {
    const Wide factor = is_first ? net.input_scaling.factor(i) : 1,
               mean = is_first ? net.input_scaling.mean(i) : 0;
    for (Index j = 0; j < unit_count; ++j, ++values) {
      const Wide user_weight = to_user ? *values * (factor * get_scale(j)) : *values;
      shifts[to_size(j)] -= user_weight * mean;
      *values = to_user ? user_weight : user_weight / (factor * get_scale(j));
    }
  }
  for (Index j = 0; j < unit_count && layer.has_bias; ++j) {
    const Wide shift = shifts[to_size(j)] + (is_last ? net.output_scaling.mean(j) : 0);
    values[j] = to_user ? values[j] * get_scale(j) + shift : (values[j] - shift) / get_scale(j);
  }
}

/// A layer's parameters, converted from the other units.
template <class T>
std::vector<WideScalar<T>> read_layer(const Network<T>& net, const Layer& layer, Units units) {
  const T* const stored = net.parameters.data() + layer.weight_offset;
  std::vector<WideScalar<T>> values(stored, stored + count_parameters(layer));
  convert_layer(net, layer, units, values.data());
  return values;
}

/// All parameters, converted from the other units.
template <class T>
GANGLION_NOINLINE Buffer<T> convert_parameters(const Network<T>& net, Units units) {
  Buffer<T> result = net.parameters;
  if (!net.has_scaling()) return result;
  for (const Layer& layer : net.layers) {
    for (Index i = layer.weight_offset; const auto value : read_layer(net, layer, units))
      result[i++] = static_cast<T>(value);
  }
  return result;
}

/// Sets `count` parameters from `first` on, in the user's units. The scaling and the other parameters'
/// meaning stay.
template <class T>
GANGLION_NOINLINE void assign_parameters(Network<T>& net, const char* name, Index first, const T* values,
                                         Index count) {
  Buffer<T> result = net.parameters;
  for (const Layer& layer : net.layers) {
    const Index offset = layer.weight_offset, begin = std::max(first, offset),
                end = std::min(first + count, offset + count_parameters(layer));
    if (begin >= end) continue;
    std::vector<WideScalar<T>> converted = read_layer(net, layer, Units::user);
    std::copy(values + (begin - first), values + (end - first), converted.begin() + (begin - offset));
    convert_layer(net, layer, Units::standardized, converted.data());
    for (Index i = offset; const auto value : converted) result[i++] = static_cast<T>(value);
  }
  require(kernel::all_finite(result.data(), result.size()), name,
          ": expected values that stay finite within the stored scaling, got larger ones");
  net.parameters = std::move(result);
  net.mark_modified();
}

/// The same function with its weights in the user's units, and no scaling.
template <class T>
Network<T> fold_scaling(Network<T> net) {
  net.parameters = convert_parameters(net, Units::user);
  net.clear_scaling();
  return net;
}

/// Replaces the scaling around the stored layers. Accepts only what fit_scaling() could have produced.
template <class T>
void assign_scaling(Network<T>& net, const Scaling<T>& scaling) {
  const auto check = [](const char* name, const Vector<T>& values, Index size, T identity, bool may_differ) {
    require_length(name, values, size);
    require_finite_values(name, values.data(), size);
    for (const T value : values) {
      require(identity == 0 || (value > 0 && is_finite(1 / value)), name, ": expected values above 0, got ",
              value);
      require(may_differ || value == identity, name, ": expected ", identity,
              " for a layer with no thresholds or an output that is not linear, got ", value);
    }
  };
  const bool is_linear = net.output_activation() == Activation::linear;
  check("input_mean", scaling.input_mean, net.inputs(), 0, net.layer(0).has_bias);
  check("input_factor", scaling.input_factor, net.inputs(), 1, true);
  check("output_mean", scaling.output_mean, net.outputs(), 0, is_linear && net.last_layer().has_bias);
  check("output_spread", scaling.output_spread, net.outputs(), 1, is_linear);
  for (Index i = 0; i < net.inputs(); ++i)
    net.input_scaling.set_column(i, scaling.input_mean[i], 1 / scaling.input_factor[i],
                                 scaling.input_factor[i]);
  for (Index j = 0; j < net.outputs(); ++j)
    net.output_scaling.set_column(j, scaling.output_mean[j], scaling.output_spread[j],
                                  1 / scaling.output_spread[j]);
  net.weight_state = WeightState::scaled;
}

/// Stores a scaling for the data, which can always be folded into the weights: only a linear output is
/// scaled, and nothing is centered without a bias to absorb the shift. Weights in the user's units keep their
/// function. Returns the constant inputs if the weights are the initial ones.
template <class T>
std::vector<Index> fit_scaling(Network<T>& net, const Dataset<T>& data) {
  net.input_scaling = Standardizer<T>::fit_inputs(data, net.layer(0).has_bias);
  if (!data.has_labels() && net.output_activation() == Activation::linear)
    net.output_scaling = Standardizer<T>::fit_targets(data, net.last_layer().has_bias);
  if (std::exchange(net.weight_state, WeightState::scaled) == WeightState::initial)
    return net.input_scaling.constant_columns();
  net.parameters = convert_parameters(net, Units::standardized);
  return {};
}

/// A constant input gets no gradient, so its random initial weights would remain as noise.
template <class T>
void zero_input_weights(Network<T>& net, const std::vector<Index>& inputs) {
  const Index unit_count = net.layer(0).unit_count;
  for (const Index i : inputs) std::fill_n(&net.parameters[i * unit_count], unit_count, T(0));
}

}  // namespace ganglion::detail
