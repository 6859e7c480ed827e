#pragma once

#include "ganglion/models/mlp/detail/predict.hpp"
#include "ganglion/models/mlp/detail/sample_kernels.hpp"

namespace ganglion {

/// The back-propagation network, or multilayer perceptron (Rumelhart, Hinton and Williams, 1986): layers of
/// units
///
///     y = f(w . x - threshold)
///
/// Weights are read and set in the user's units, whatever scaling training has stored.
///
///     gn::Mlp<float> net({2, 16, 1});  // 2 inputs, 16 tanh units, 1 linear output
///     gn::train(net, X, Y);
///     const gn::Matrix<float> predictions = net.predict(X);
template <class T>
class Mlp : public detail::ModelBase<detail::Network<T>> {
  using Base = detail::ModelBase<detail::Network<T>>;
  using Base::impl;

 public:
  using Scalar = T;

  /// `sizes` holds the number of inputs and then each layer's number of units.
  explicit Mlp(std::vector<Index> sizes, MlpOptions options = {})
      : Base({std::move(sizes), std::move(options)}) {}

  /// The same from a list, which `{2, 1}` would otherwise confuse with a copy.
  explicit Mlp(std::initializer_list<Index> sizes, MlpOptions options = {})
      : Mlp(std::vector<Index>(sizes), std::move(options)) {}

  Index inputs() const { return impl().inputs(); }
  Index outputs() const { return impl().outputs(); }
  /// The number of layers, which count from 0 at the first hidden one.
  Index layers() const { return impl().depth(); }
  const std::vector<Index>& sizes() const { return impl().sizes; }
  const MlpOptions& options() const { return impl().options; }
  Activation activation(Index layer) const { return impl().at(layer).activation.kind; }
  /// The alpha of a leaky_relu or elu layer, and 0 for any other.
  double alpha(Index layer) const { return impl().at(layer).activation.alpha; }
  /// The number of labels that classify() can give: one for each output, or 2 for a single output.
  Index classes() const { return impl().label_encoding().class_count(); }

  void set_names(Names names) { this->assign_names(std::move(names), inputs(), outputs(), classes()); }

  /// The outputs for one sample.
  Vector<T> operator()(const DenseData auto& x) const {
    Vector<T> y(outputs());
    evaluate(x, y);
    return y;
  }

  /// Writes the outputs for one sample to y, a vector of the right length, without allocating.
  template <class Output>
  void evaluate(const DenseData auto& x, Output&& y) const {
    const detail::Network<T>& net = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, net.inputs());
    if constexpr (detail::is_contiguous<Output>) {
      auto&& output = detail::as_output<T>(y);
      detail::require_length("y", output, net.outputs());
      detail::evaluate_sample(net, sample.data(), output.data());
    } else {
      const auto values = GANGLION_SCRATCH(net.outputs(), nullptr);
      detail::evaluate_sample(net, sample.data(), values.data());
      detail::write_vector<T>("y", y, net.outputs(), [&](Index j) { return values.data()[j]; });
    }
  }

  /// The outputs for each row of X. `threads` limits OpenMP; 0 is its own limit.
  Matrix<T> predict(const DenseData auto& X, int threads = 0) const {
    const detail::SharedView<T> rows("X", X, inputs());
    Matrix<T> Y(rows.rows, outputs());
    detail::predict_rows<T>(impl(), rows, threads, Y.data(), nullptr);
    return Y;
  }

  /// The label of each row: its largest output, or whether a single output is above the middle of its range.
  Eigen::VectorXi classify(const DenseData auto& X, int threads = 0) const {
    const detail::SharedView<T> rows("X", X, inputs());
    Eigen::VectorXi labels(rows.rows);
    detail::predict_rows<T>(impl(), rows, threads, nullptr, labels.data());
    return labels;
  }

  /// The derivative of each output (row) by each input (column) at x.
  Matrix<T> jacobian(const DenseData auto& x) const {
    Matrix<T> J(outputs(), inputs());
    jacobian(x, J);
    return J;
  }

  /// Writes the Jacobian to J, a matrix of the right shape, without allocating.
  void jacobian(const DenseData auto& x, auto&& J) const {
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, inputs());
    auto&& matrix = detail::as_output<T>(J);
    detail::require_shape("J", matrix.rows(), matrix.cols(), outputs(), inputs());
    detail::differentiate_sample(impl(), sample.data(), [&](Index output, const T* derivatives) {
      for (Index i = 0; i < matrix.cols(); ++i) matrix.coeffRef(output, i) = derivatives[i];
    });
  }

  /// One step of gradient descent towards the target, without allocating.
  void learn(const DenseData auto& x, const DenseData auto& target, T rate) {
    detail::Network<T>& net = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, net.inputs());
    const auto targets = GANGLION_VECTOR_ARGUMENT("target", target, net.outputs());
    detail::require_finite_values("target", targets.data(), net.outputs());
    const bool is_softmax = net.output_activation() == Activation::softmax;
    if (is_softmax) detail::require_probabilities<T>("target", {targets.data(), 1, net.outputs()}, true);
    detail::learn_sample(net, sample.data(), targets.data(), rate, is_softmax);
  }

  /// The same with a number: the value of a single output, or the label among several.
  void learn(const DenseData auto& x, detail::Arithmetic auto target, T rate) {
    detail::Network<T>& net = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, net.inputs());
    const auto targets = GANGLION_SCRATCH(net.outputs(), nullptr);
    detail::require_finite_number("target", static_cast<T>(target));
    net.label_encoding().write_targets(target, targets.data());
    detail::learn_sample(net, sample.data(), targets.data(), rate,
                         detail::normalizes_layer(net.output_activation()));
  }

  /// A layer's weights, one row a unit.
  Matrix<T> weights(Index layer) const {
    const detail::Layer& l = impl().at(layer);
    return kernel::copy_to_matrix<T>(
        {read_parameters(l, l.weight_offset, l.input_count * l.unit_count).data(), l.unit_count,
         l.input_count, 1, l.unit_count});
  }

  /// A layer's thresholds, the negatives of its biases; zeros if it has none.
  Vector<T> thresholds(Index layer) const {
    const detail::Layer& l = impl().at(layer);
    if (!l.has_bias) return Vector<T>::Zero(l.unit_count);
    return -read_parameters(l, l.bias_offset, l.unit_count);
  }

  /// A layer's gains; ones if it has none.
  Vector<T> gains(Index layer) const {
    const detail::Layer& l = impl().at(layer);
    if (!l.has_gain) return Vector<T>::Ones(l.unit_count);
    return read_parameters(l, l.gain_offset, l.unit_count);
  }

  /// Sets a layer's weights, one row a unit. Like every setter, it keeps the stored scaling.
  void set_weights(Index layer, const DenseData auto& values) {
    const detail::Layer& l = impl().at(layer);
    const detail::SharedView<T> table(values);
    detail::require_shape("weights", table.rows, table.columns, l.unit_count, l.input_count);
    kernel::require_finite<T>("weights", table);
    detail::assign_parameters(impl(), "weights", l.weight_offset,
                              kernel::copy_to_matrix(table.transposed()).data(),
                              l.input_count * l.unit_count);
  }

  void set_thresholds(Index layer, const DenseData auto& values) {
    const detail::Layer& l = impl().at(layer);
    detail::require(l.has_bias, "layer: expected one with thresholds, got layer ", layer);
    const Vector<T> biases = -detail::copy_vector<T>("thresholds", values, l.unit_count);
    detail::assign_parameters(impl(), "thresholds", l.bias_offset, biases.data(), l.unit_count);
  }

  void set_gains(Index layer, const DenseData auto& values) {
    const detail::Layer& l = impl().at(layer);
    detail::require(l.has_gain, "layer: expected one with gains, got layer ", layer);
    detail::assign_parameters(impl(), "gains", l.gain_offset,
                              detail::copy_vector<T>("gains", values, l.unit_count).data(), l.unit_count);
  }

  Index parameter_count() const { return impl().parameter_count; }

  /// All parameters: for each layer its weights input by input, then its biases and its gains if it has them.
  Vector<T> parameters() const { return detail::convert_parameters(impl(), detail::Units::user).vector(); }

  void set_parameters(const DenseData auto& values) {
    detail::assign_parameters(impl(), "parameters", 0,
                              detail::copy_vector<T>("parameters", values, parameter_count()).data(),
                              parameter_count());
  }

  /// Draws every weight, threshold and gain uniformly from [low, high), as the textbook does.
  void randomize(double low, double high, std::uint64_t seed = 0) {
    detail::require(low < high, "high: expected more than low, ", low, ", got ", high);
    Matrix<T> values = Random(seed).uniform_matrix<T>(parameter_count(), 1, low, high);
    for (const detail::Layer& l : impl().layers) {
      if (l.has_bias) values.middleRows(l.bias_offset, l.unit_count) *= T(-1);
    }
    set_parameters(values);
    impl().prior = {};
  }

  /// Whether the weights are still those that the constructor drew.
  bool is_untrained() const { return impl().weight_state == detail::WeightState::initial; }

  /// The number of rows that the network has learned from, which is its weight against new rows when it is
  /// trained again. It is 0 if that is unknown.
  double prior_weight() const { return impl().prior.weight; }

  /// Whether a scaling is stored.
  bool has_scaling() const { return impl().has_scaling(); }

  /// The stored scaling, or the identity.
  Scaling<T> scaling() const {
    const detail::Network<T>& net = impl();
    return {net.input_scaling.mean(), net.input_scaling.factor(), net.output_scaling.mean(),
            net.output_scaling.scale()};
  }

  /// The layers alone, exactly as stored: a network from standardized inputs to standardized outputs.
  Mlp without_scaling() const {
    Mlp unscaled = *this;
    unscaled.impl().clear_scaling();
    unscaled.impl().prior = {.weight = prior_weight()};
    return unscaled;
  }

  /// Puts a scaling around the stored layers, in place of any other; it undoes without_scaling().
  void set_scaling(const Scaling<T>& scaling) { detail::assign_scaling(impl(), scaling); }

 private:
  /// Some of a layer's parameters, in the user's units.
  Vector<T> read_parameters(const detail::Layer& layer, Index first, Index count) const {
    const auto values = detail::read_layer(impl(), layer, detail::Units::user);
    return Vector<detail::WideScalar<T>>::Map(values.data() + (first - layer.weight_offset), count)
        .template cast<T>();
  }
};

}  // namespace ganglion
