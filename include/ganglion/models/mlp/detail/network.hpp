// The data members of an Mlp.
#pragma once

#include "ganglion/core/model.hpp"
#include "ganglion/data/standardizer.hpp"
#include "ganglion/models/mlp/detail/layout.hpp"

namespace ganglion::detail {

/// The units of a network's weights, which decide what training does about scaling.
enum class WeightState {
  initial,   ///< Drawn by the constructor, for standardized data.
  unscaled,  ///< In the user's units.
  scaled,    ///< Between the stored standardizers.
};

/// Back-propagation of one sample keeps this many arrays of Layout::activation_count values: the outputs, the
/// net inputs, the weighted sums before the gain, and the deltas. Evaluation needs only the first.
inline constexpr Index activation_cache_sections = 4;

/// What a network was trained on. The default method weighs it against new rows.
struct NetworkPrior {
  double weight = 0;  ///< The number of rows, or 0 if that is unknown.
  double loss = 0;    ///< The objective on held-out rows, or 0 if that is unknown.
  /// Of each input, in the user's units. If they are empty, the scaling's stand in.
  std::vector<double> input_means{}, input_deviations{};
};

template <class T>
struct Network : Layout {
  GANGLION_NOINLINE Network(std::vector<Index> layer_sizes, MlpOptions layer_options)
      : Layout(std::move(layer_sizes), std::move(layer_options)),
        parameters(parameter_count),
        input_scaling(inputs()),
        output_scaling(outputs()),
        spare(activation_cache_sections * activation_count) {
    draw_weights(options.seed);
  }

  // Copies are frequent in cold code, where inlining them only takes time to compile.
  GANGLION_NOINLINE Network(const Network&) = default;
  GANGLION_NOINLINE Network(Network&&) noexcept = default;
  GANGLION_NOINLINE Network& operator=(const Network&) = default;
  GANGLION_NOINLINE Network& operator=(Network&&) noexcept = default;
  GANGLION_NOINLINE ~Network() = default;

  bool has_scaling() const { return weight_state == WeightState::scaled; }

  /// Records that the weights are no longer the constructor's.
  void mark_modified() {
    if (weight_state == WeightState::initial) weight_state = WeightState::unscaled;
  }

  /// Removes the scaling, and keeps the weights as they are.
  void clear_scaling() {
    input_scaling = Standardizer<T>(inputs());
    output_scaling = Standardizer<T>(outputs());
    if (has_scaling()) weight_state = WeightState::unscaled;
  }

  /// An output that is not the label's has the low end of its range as its target.
  LabelEncoding<T> label_encoding() const {
    const Activation f = output_activation();
    return {outputs(),
            f == Activation::tanh || f == Activation::sign || f == Activation::saturating ? T(-1) : T(0)};
  }

  /// Draws weights that preserve the variance of standardized inputs from layer to layer.
  void draw_weights(std::uint64_t seed) {
    Random random(seed);
    for (const Layer& layer : layers) {
      const bool is_last = &layer == &layers.back(), is_first = &layer == &layers.front();
      const double gain = is_last ? 0.5 : layer.activation.kind == Activation::sigmoid ? 2 : 1;
      const double weight_bound = gain * std::sqrt(3 / static_cast<double>(layer.input_count));
      // With few inputs, units without a bias would all be steepest at the origin.
      const double bias_bound = is_first && !is_last ? weight_bound : 0;
      for (Index i = 0; i < layer.input_count * layer.unit_count; ++i)
        parameters[layer.weight_offset + i] = static_cast<T>(random.uniform(-weight_bound, weight_bound));
      for (Index j = 0; j < layer.unit_count; ++j) {
        if (layer.has_bias)
          parameters[layer.bias_offset + j] = static_cast<T>(random.uniform(-bias_bound, bias_bound));
        if (layer.has_gain) parameters[layer.gain_offset + j] = 1;
      }
    }
  }

  Buffer<T> parameters;
  Standardizer<T> input_scaling, output_scaling;
  WeightState weight_state = WeightState::initial;
  NetworkPrior prior;
  SpareBuffer<T> spare;
};

}  // namespace ganglion::detail
