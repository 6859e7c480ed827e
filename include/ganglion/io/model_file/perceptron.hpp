#pragma once

#include "ganglion/io/model_file/neuron.hpp"
#include "ganglion/models/perceptron/perceptron.hpp"

namespace ganglion::detail {

template <class T>
struct Stored<Perceptron<T>> {
  static constexpr const char* kind = "perceptron";
  static constexpr double version_1_weight = 100;

  PerceptronOptions options;
  Matrix<T> weights;
  Vector<T> thresholds;
  LinearPrior<T> prior;

  Stored() = default;
  explicit Stored(const Perceptron<T>& model)
      : options(model.options()),
        weights(model.weights()),
        thresholds(model.thresholds()),
        prior(get_impl(model).prior) {}

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("activation", options.activation)("has_thresholds", options.thresholds);
    archive("fires_at_zero", options.fires_at_zero);
    archive("spread", options.spread)("seed", options.seed)("weights", weights)("thresholds", thresholds);
    visit_prior(archive, prior, version_1_weight);
  }

  Perceptron<T> build_model() const {
    Perceptron<T> model(weights.cols(), weights.rows(), options);
    model.set_weights(weights);
    model.set_thresholds(thresholds);
    prior.require_valid(model.inputs());
    get_impl(model).prior = prior;
    return model;
  }
};

}  // namespace ganglion::detail
