#pragma once

#include "ganglion/io/model_file/mlp.hpp"
#include "ganglion/models/mlp/optimizer.hpp"

namespace ganglion::detail {

template <class T>
struct Stored<Optimizer<T>> {
  static constexpr const char* kind = "optimizer";

  std::vector<Index> sizes;
  MlpOptions options;
  FirstOrderMethod method;
  std::int64_t step_count = 0;
  double beta1_power = 1, beta2_power = 1;
  /// Two rows; those that the rule does not use are 0. So the file's size bounds the network's.
  Matrix<T> moments;

  Stored() = default;

  explicit Stored(const Optimizer<T>& optimizer) {
    const Layout& layout = get_impl(optimizer).layout;
    const FirstOrderState<T>& state = get_impl(optimizer).descent.state;
    sizes = layout.sizes;
    options = layout.options;
    method = state.method;
    step_count = state.step_count;
    beta1_power = state.beta1_power;
    beta2_power = state.beta2_power;
    moments.setZero(2, layout.parameter_count);
    for (Index k = 0; k < method.moment_count(); ++k)
      std::copy_n(&state.moments[k * state.moment_stride], moments.cols(), &moments(k, 0));
  }

  void visit_fields(auto& archive) {
    archive("sizes", sizes);
    visit_mlp_options(archive, options);
    archive("rule", method.rule)("rate", method.rate)("group_rates", method.group_rates);
    archive("batch", method.batch);
    archive("beta1", method.beta1)("beta2", method.beta2)("epsilon", method.epsilon)("decay", method.decay);
    archive("step_count", step_count)("beta1_power", beta1_power)("beta2_power", beta2_power);
    archive("moments", moments);
  }

  Optimizer<T> build_model() const {
    require_shape("moments", moments.rows(), moments.cols(), 2, Layout(sizes, options).parameter_count);
    require(moments.row(1).minCoeff() >= 0, "moments: expected second moments of 0 or more");
    require_between("step_count", step_count, 0, std::int64_t{1} << 62);
    for (const double power : {beta1_power, beta2_power})
      require(power >= 0 && power <= 1, "beta1_power and beta2_power: expected 0 to 1, got ", power);
    Optimizer<T> optimizer(Mlp<T>(sizes, options), method);
    FirstOrderState<T>& state = get_impl(optimizer).descent.state;
    state.step_count = step_count;
    state.beta1_power = beta1_power;
    state.beta2_power = beta2_power;
    for (Index k = 0; k < method.moment_count(); ++k)
      std::copy_n(&moments(k, 0), moments.cols(), &state.moments[k * state.moment_stride]);
    return optimizer;
  }
};

}  // namespace ganglion::detail
