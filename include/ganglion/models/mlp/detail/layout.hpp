// The layers of an Mlp, and where their parameters and activations are stored.
#pragma once

#include "ganglion/models/mlp/options.hpp"
#include "ganglion/optim/first_order.hpp"

namespace ganglion::detail {

inline constexpr Index max_layers = 1024;
inline constexpr Index max_parameters = Index{1} << 28;

/// An activation that the single-sample kernel applies in the registers of the weighted sums.
enum class FusedActivation : char { none, linear, tanh };

/// y = f(gain * (x * weights + bias)). Its parameters are consecutive in a flat vector: the weights with one
/// row an input, then the biases and the gains if it has them.
struct Layer {
  Index input_count = 0, unit_count = 0;
  ActivationFunction activation{};
  bool has_bias = false, has_gain = false;
  FusedActivation fused_activation = FusedActivation::none;
  Index weight_offset = 0, bias_offset = 0, gain_offset = 0;  ///< Among the parameters.
  Index input_offset = 0, output_offset = 0;                  ///< Among a sample's activations.
  Index first_group = 0;                                      ///< The ParameterGroup of its weights.

  bool operator==(const Layer&) const = default;
};

struct Layout {
  GANGLION_COLD Layout(std::vector<Index> layer_sizes, MlpOptions layer_options)
      : sizes(std::move(layer_sizes)), options(std::move(layer_options)) {
    const Index count = std::ssize(sizes) - 1;
    require(count >= 1 && count <= max_layers, "sizes: expected the inputs and 1 to ", max_layers,
            " layers, got ", sizes.size(), " sizes");
    require(options.activations.empty() || std::ssize(options.activations) == count, "activations: expected ",
            count, ", one for each layer, got ", options.activations.size());
    require(options.alphas.size() <= 1 || std::ssize(options.alphas) == count, "alphas: expected 1, or ",
            count, " with one for each layer, got ", options.alphas.size());
    for (const double alpha : options.alphas) require_finite_number("alphas", static_cast<float>(alpha));
    for (const Index size : sizes) require_between("layer size", size, 1, max_parameters);
    activation_count = round_up(sizes[0], cache_line_size<float>);
    for (std::size_t index = 0; index + 1 < sizes.size(); ++index)
      add_layer(index, index + 2 == sizes.size());
  }

  Index inputs() const { return layers.data()->input_count; }
  Index outputs() const { return last_layer().unit_count; }
  Index depth() const { return std::ssize(layers); }
  const Layer& layer(Index index) const { return layers[to_size(index)]; }
  const Layer& last_layer() const { return *(layers.end() - 1); }
  Activation output_activation() const { return last_layer().activation.kind; }

  /// The layer at a user's index.
  const Layer& at(Index index) const {
    require_between("layer", index, 0, depth() - 1);
    return layer(index);
  }

  GANGLION_INLINE void require_differentiable() const {
    require(!has_step_function,
            "net: expected smooth units, got threshold or sign units, which have no gradient; train with "
            "Genetic");
  }

  /// Fails unless a workspace or an optimizer with this layout was made for a network like `net`.
  void require_same_layers(const Layout& net) const {
    require(layers == net.layers,
            "net: expected the sizes and options that this object was constructed for, got others");
  }

  std::vector<Index> sizes;
  MlpOptions options;
  std::vector<Layer> layers;
  std::vector<ParameterGroup> groups;  ///< Each layer's weights, biases and gains, as far as it has them.
  Index parameter_count = 0;
  Index activation_count =
      0;  ///< A sample's inputs and all layers' outputs, each rounded up to whole cache lines.
  bool has_step_function = false;

 private:
  void add_layer(std::size_t index, bool is_last) {
    const Activation kind = !options.activations.empty() ? options.activations[index]
                            : is_last                    ? options.output
                                                         : options.hidden;
    Layer layer{.input_count = sizes[index],
                .unit_count = sizes[index + 1],
                .activation = {kind},
                .has_bias = is_last ? options.output_thresholds : options.hidden_thresholds,
                .has_gain = options.gains && !is_last,
                .input_offset = layers.empty() ? 0 : last_layer().output_offset,
                .output_offset = activation_count,
                .first_group = std::ssize(groups)};
    require_enumerator("activation", kind);
    require(!normalizes_layer(kind) || is_last, "hidden: expected an activation of single units, got ", kind);
    require(!normalizes_layer(kind) || layer.unit_count > 1, "output: ", kind,
            " needs at least 2 units, got 1; use sigmoid");
    if (has_alpha(kind) && !options.alphas.empty())
      layer.activation.alpha = options.alphas[index % options.alphas.size()];
    if (!layer.has_gain && kind == Activation::linear) layer.fused_activation = FusedActivation::linear;
    if (!layer.has_gain && kind == Activation::tanh && layer.unit_count > 1)
      layer.fused_activation = FusedActivation::tanh;
    has_step_function = has_step_function || is_step_function(kind);
    layer.weight_offset = add_group(std::int64_t{layer.input_count} * layer.unit_count, true);
    if (layer.has_bias) layer.bias_offset = add_group(layer.unit_count, false);
    if (layer.has_gain) layer.gain_offset = add_group(layer.unit_count, false);
    activation_count += round_up(layer.unit_count, cache_line_size<float>);
    layers.push_back(layer);
  }

  Index add_group(std::int64_t size, bool has_weight_decay) {
    require(size <= max_parameters - parameter_count, "sizes: expected at most ", max_parameters,
            " parameters, got at least ", parameter_count + size);
    groups.push_back({std::ssize(groups), parameter_count, static_cast<Index>(size), has_weight_decay});
    parameter_count += groups.back().size;
    return groups.back().first;
  }
};

}  // namespace ganglion::detail
