#pragma once

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/models/cmac/cmac.hpp"

namespace ganglion::detail {

template <class Archive>
void visit_fields(Archive& archive, Axis& axis) {
  archive("min", axis.min)("max", axis.max)("levels", axis.levels)("periodic", axis.periodic);
  archive("closed_right", axis.closed_right);
  archive.visit_since(2, "discrete", axis.discrete, false).visit_since(2, "ignored", axis.ignored, false);
}

template <class T>
struct Stored<Cmac<T>> {
  static constexpr const char* kind = "cmac";

  std::vector<Axis> axes;
  CmacOptions options;
  CmacState<T> state;

  Stored() = default;
  explicit Stored(const Cmac<T>& cmac) : axes(cmac.axes()), options(cmac.options()), state(cmac.state()) {}

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("axes", axes)("layers", options.layers)("hash_size", options.hash_size)("checked",
                                                                                    options.checked);
    archive("outputs", options.outputs)("field", options.field)("shifts", options.shifts);
    archive("custom_shifts", options.custom_shifts);
    archive("credit", options.credit)("leakage", options.leakage)("seed", options.seed)("dropped",
                                                                                        state.dropped);
    archive("weights", state.weights)("visits", state.visits)("keys", state.keys);
    archive.visit_since(2, "initial_value", options.initial_value, std::optional<double>());
    archive.visit_since(2, "intercept", state.intercept, Vector<T>());
    archive.visit_since(2, "prior_weight", state.prior_weight, 0.0);
    archive.visit_since(2, "prior_counts", state.prior_counts, Vector<T>());
    archive.visit_since(2, "prior_errors", state.prior_errors, Vector<T>());
  }

  Cmac<T> build_model() const {
    require_shape("weights", state.weights.rows(), state.weights.cols(),
                  CmacLayout<T>(axes, options).slot_count, options.outputs);
    Cmac<T> cmac(axes, options);
    cmac.set_state(state);
    return cmac;
  }
};

}  // namespace ganglion::detail
