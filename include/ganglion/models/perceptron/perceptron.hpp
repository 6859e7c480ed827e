#pragma once

#include "ganglion/core/random.hpp"
#include "ganglion/models/neuron/neuron.hpp"
#include "ganglion/models/perceptron/options.hpp"

namespace ganglion {
namespace detail {

template <class T>
struct PerceptronImpl {
  PerceptronImpl(Index input_count, Index output_count, const PerceptronOptions& perceptron_options)
      : layer(input_count, output_count), options(perceptron_options), spare(2 * output_count) {
    require(is_step_function(options.activation), "activation: expected threshold or sign, got ",
            options.activation);
    require_non_negative("spread", static_cast<T>(options.spread));
    Random random(options.seed);
    const auto draw_weight = [&] { return static_cast<T>(options.spread * random.uniform(-1, 1)); };
    for (Index unit = 0; options.spread > 0 && unit < output_count; ++unit) {
      std::generate_n(layer.row(unit), input_count, draw_weight);
      if (options.thresholds) layer.threshold(unit) = draw_weight();
    }
  }

  /// Whether the weights are the constructor's.
  bool is_untrained() const {
    const PerceptronImpl initial(layer.inputs(), layer.units(), options);
    for (Index unit = 0; unit < layer.units(); ++unit) {
      if (!layer.has_equal_unit(initial.layer, unit)) return false;
    }
    return true;
  }

  LabelEncoding<T> label_encoding() const { return {layer.units(), off_value}; }

  /// The units' activation, as a value that a loop keeps in registers while it stores outputs.
  auto make_step_function() const {
    // Branch-free, because a branch here is mispredicted half the time.
    return [off = off_value, at_zero = options.fires_at_zero](T z) {
      return off + (1 - off) * static_cast<T>(kernel::fires(z, at_zero));
    };
  }

  T activate(T net_input) const { return make_step_function()(net_input); }

  /// The threshold is the weight of a constant input of -1.
  void update_unit(Index unit, T factor, const T* x) {
    kernel::add_to_row(layer.padded_row(unit), factor, x, layer.inputs());
    if (options.thresholds) layer.threshold(unit) -= factor;
  }

  /// Checks every unit's update before it applies any. `errors` is scratch memory of one value a unit.
  bool learn_sample(const T* x, const T* target, T rate, T* errors) {
    require_non_negative("rate", rate);
    require_binary_targets<T>("target", {target, 1, layer.units()}, off_value);
    layer.net_inputs(x, errors);
    bool has_error = false;
    for (Index unit = 0; unit < layer.units(); ++unit) {
      const T error = errors[unit] = target[unit] - activate(errors[unit]);
      if (error == 0) continue;
      layer.require_safe_step(unit, rate * error, x, options.thresholds ? rate * error : 0);
      has_error = true;
    }
    for (Index unit = 0; has_error && unit < layer.units(); ++unit) {
      if (errors[unit] != 0) update_unit(unit, rate * errors[unit], x);
    }
    return has_error;
  }

  Matrix<T> predict(const View<T>& X, int threads) const {
    Matrix<T> Y(X.rows, layer.units());
    layer.predict_blocks(X, threads, [&](Index first_row, Index row_count, Padded<T> z) {
      std::transform(z.get(), z.get() + row_count * Y.cols(), &Y(first_row, 0), make_step_function());
    });
    return Y;
  }

  Eigen::VectorXi classify(const View<T>& X, int threads) const {
    Eigen::VectorXi labels(X.rows);
    layer.predict_blocks(X, threads, [&](Index first_row, Index row_count, Padded<T> z) {
      const Index unit_count = layer.units();
      int* const block = labels.data() + first_row;
      for (Index row = 0; unit_count == 1 && row < row_count; ++row)
        block[row] = kernel::fires(z[row], options.fires_at_zero);
      for (Index row = 0; unit_count > 1 && row < row_count; ++row, z = z + unit_count) {
        int best = 0;
        for (int unit = 1; unit < unit_count; ++unit) best = z[unit] > z[best] ? unit : best;
        block[row] = best;
      }
    });
    return labels;
  }

  UnitLayer<T> layer;
  PerceptronOptions options;
  T off_value = options.activation == Activation::sign ? T(-1) : T(0);
  SpareBuffer<T> spare;  ///< For one sample's net inputs and targets.
  LinearPrior<T> prior;
};

}  // namespace detail

/// A layer of threshold units, y = step(W x - thresholds), that learns by W += rate * (target - y) * x'. See
/// perceptron_rule.hpp, and Rosenblatt, "Principles of Neurodynamics", 1962.
///
///     gn::Perceptron<float> perceptron(2);
///     perceptron.learn(Eigen::Vector2f(0, 1), 1, 0.1f);  // x, target, rate
///     const gn::Vector<float> y = perceptron(Eigen::Vector2f(0, 1));
template <class T>
class Perceptron : public detail::ModelBase<detail::PerceptronImpl<T>> {
  using Base = detail::ModelBase<detail::PerceptronImpl<T>>;
  using Base::impl;

 public:
  using Scalar = T;

  explicit Perceptron(Index inputs, Index outputs = 1, const PerceptronOptions& options = {})
      : Base({inputs, outputs, options}) {}

  Index inputs() const { return impl().layer.inputs(); }
  Index outputs() const { return impl().layer.units(); }
  /// One unit separates two classes; several units represent one class each.
  Index classes() const { return impl().label_encoding().class_count(); }
  const PerceptronOptions& options() const { return impl().options; }

  /// The output of a unit that does not fire: 0 or -1.
  T off_value() const { return impl().off_value; }

  /// One row a unit.
  Matrix<T> weights() const { return impl().layer.weights(); }
  Vector<T> thresholds() const { return impl().layer.thresholds(); }
  /// The number of rows that the weights stand for when train() is called again. set_weights() resets it.
  double prior_weight() const { return impl().prior.weight; }

  void set_weights(const DenseData auto& weights) {
    impl().layer.set_weights(detail::SharedView<T>(weights));
    impl().prior = {};
  }

  void set_thresholds(const DenseData auto& thresholds) {
    const Vector<T> values = detail::copy_vector<T>("thresholds", thresholds, outputs());
    for (const T value : values) {
      detail::require(options().thresholds || value == 0,
                      "thresholds: expected zeros in a perceptron that has none, got ", value);
    }
    impl().layer.set_thresholds(values.data());
  }

  void set_names(Names names) { this->assign_names(std::move(names), inputs(), outputs(), classes()); }

  /// A copy of one unit, for its hyperplane.
  Neuron<T> unit(Index index) const {
    detail::require_between("index", index, 0, outputs() - 1);
    return {Vector<T>::Map(impl().layer.row(index), inputs()),
            impl().layer.threshold(index),
            {.activation = options().activation, .fires_at_zero = options().fires_at_zero}};
  }

  /// The outputs for one sample.
  Vector<T> operator()(const DenseData auto& x) const {
    Vector<T> y(outputs());
    evaluate(x, y);
    return y;
  }

  /// The same into y, a vector of outputs() values that may overlap x. Does not allocate.
  void evaluate(const DenseData auto& x, auto&& y) const {
    const auto& model = impl();
    const Index output_count = model.layer.units();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, model.layer.inputs());
    const auto z = GANGLION_SCRATCH(output_count, &model.spare);
    model.layer.net_inputs(sample.data(), z.data());
    const auto step = model.make_step_function();
    detail::write_vector<T>("y", y, output_count, [&](Index unit) { return step(z.data()[unit]); });
  }

  /// The code of the region that contains x, such as "010": 1 for each unit that fires.
  std::string region(const DenseData auto& x) const {
    std::string code;
    for (const T y : (*this)(x)) code += y > 0 ? '1' : '0';
    return code;
  }

  /// The outputs, one row for each row of X. `threads` limits OpenMP; 0 is its own limit.
  Matrix<T> predict(const DenseData auto& X, int threads = 0) const {
    return impl().predict(detail::SharedView<T>("X", X, inputs()), threads);
  }

  /// Each row's label: whether the single unit fires, or the first unit with the largest net input.
  Eigen::VectorXi classify(const DenseData auto& X, int threads = 0) const {
    return impl().classify(detail::SharedView<T>("X", X, inputs()), threads);
  }

  /// One step of the perceptron rule. Returns whether any output was wrong. Does not allocate.
  bool learn(const DenseData auto& x, const DenseData auto& target, T rate) {
    auto& model = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, model.layer.inputs());
    const auto targets = GANGLION_VECTOR_ARGUMENT("target", target, model.layer.units());
    const auto scratch = GANGLION_SCRATCH(model.layer.units(), &model.spare);
    return model.learn_sample(sample.data(), targets.data(), rate, scratch.data());
  }

  /// The same, where `target` is the value of a single output, or the label among several.
  bool learn(const DenseData auto& x, detail::Arithmetic auto target, T rate) {
    auto& model = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, model.layer.inputs());
    const auto scratch = GANGLION_SCRATCH(2 * model.layer.units(), &model.spare);
    model.label_encoding().write_targets(target, scratch.data());
    return model.learn_sample(sample.data(), scratch.data(), rate, scratch.data() + model.layer.units());
  }
};

}  // namespace ganglion
