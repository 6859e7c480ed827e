#pragma once

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/models/hopfield/hopfield.hpp"

namespace ganglion::detail {

template <class T>
struct Stored<Hopfield<T>> {
  static constexpr const char* kind = "hopfield";

  Matrix<T> weights, patterns;
  Vector<T> thresholds;

  Stored() = default;
  explicit Stored(const Hopfield<T>& model)
      : weights(model.weights()), patterns(model.patterns()), thresholds(model.thresholds()) {}

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("weights", weights)("thresholds", thresholds)("patterns", patterns);
  }

  Hopfield<T> build_model() const {
    require_shape("weights", weights.rows(), weights.cols(), weights.rows(), weights.rows());
    Hopfield<T> model(weights.rows());
    model.set_weights(weights);
    model.set_thresholds(thresholds);
    model.set_patterns(patterns);
    return model;
  }
};

}  // namespace ganglion::detail
