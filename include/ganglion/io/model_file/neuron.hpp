#pragma once

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/models/neuron/neuron.hpp"

namespace ganglion::detail {

/// A version 1 file does not say how many rows its weights came from, so they count as `version_1_weight`.
template <class Archive, class T>
void visit_prior(Archive& archive, LinearPrior<T>& prior, double version_1_weight) {
  archive.visit_since(2, "prior_weight", prior.weight, version_1_weight);
  archive.visit_since(2, "prior_curvature", prior.curvature, 0.0);
  archive.visit_since(2, "prior_mean", prior.mean, {});
  archive.visit_since(2, "prior_scale", prior.scale, {});
}

template <class T>
struct Stored<Neuron<T>> {
  static constexpr const char* kind = "neuron";

  NeuronOptions options;
  Vector<T> weights;
  T threshold = 0;
  LinearPrior<T> prior;

  Stored() = default;

  explicit Stored(const Neuron<T>& neuron)
      : options(neuron.options()),
        weights(neuron.weights()),
        threshold(neuron.threshold()),
        prior(get_impl(neuron).prior) {
    require(!neuron.function(),
            "neuron: expected a built-in activation, got a function, which a file cannot hold");
  }

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("activation", options.activation)("gain", options.gain)("fires_at_zero", options.fires_at_zero);
    archive.visit_since(2, "alpha", options.alpha, {});
    archive("weights", weights)("threshold", threshold);
    visit_prior(archive, prior, 0);
  }

  Neuron<T> build_model() const {
    Neuron<T> neuron(weights, threshold, options);
    prior.require_valid(neuron.inputs());
    get_impl(neuron).prior = prior;
    return neuron;
  }
};

}  // namespace ganglion::detail
