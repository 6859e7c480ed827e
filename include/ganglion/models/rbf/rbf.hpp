#pragma once

#include "ganglion/models/rbf/detail/rbf_impl.hpp"

namespace ganglion {

/// The radial basis-function network: a linear combination of units with local responses. Centers and widths
/// are in the inputs' own units, and `Basis` selects phi.
///
///     u_j = sum_i ((x_i - center_ji) / width_ji)^2        y_k = sum_j weight_kj phi(u_j) - threshold_k
///
/// J. Moody and C. J. Darken, "Fast learning in networks of locally-tuned processing units", Neural
/// Computation 1, 1989.
///
///     gn::Rbf<float> net(2, 60);
///     gn::train(net, X, Y);
///     const float y = net(X.row(0))[0];
template <class T>
class Rbf : public detail::ModelBase<detail::RbfImpl<T>> {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "ganglion: an Rbf holds float or double");
  using Base = detail::ModelBase<detail::RbfImpl<T>>;
  using Base::impl;

 public:
  using Scalar = T;
  static constexpr Index max_units = detail::RbfImpl<T>::max_units,
                         max_outputs = detail::RbfImpl<T>::max_outputs;

  /// Until they are trained or set, centers are uniform in [-1, 1), widths are 1 and weights are 0.
  Rbf(Index inputs, Index units, Index outputs = 1, const RbfOptions& options = {})
      : Base({inputs, units, outputs, options}) {}

  Index inputs() const { return impl().hidden.inputs(); }
  Index units() const { return impl().hidden.units(); }
  Index outputs() const { return impl().output.units(); }
  /// The number of outputs, or 2 for a single output.
  Index classes() const { return impl().label_encoding().class_count(); }
  const RbfOptions& options() const { return impl().options; }
  const RbfState& state() const { return impl().state; }
  /// The number of rows that the weights were learned from, which the next train() weighs against its own.
  double prior_weight() const { return impl().prior.weight; }

  /// One row a hidden unit.
  const Matrix<T>& centres() const { return impl().hidden.centers(); }
  /// One row a hidden unit, one column an input.
  const Matrix<T>& widths() const { return impl().hidden.widths(); }
  /// One row an output, one column a hidden unit.
  Matrix<T> weights() const { return impl().output.weights(); }
  Vector<T> thresholds() const { return impl().output.thresholds(); }

  /// Unless the widths have been set or learned, they are computed from the centers' spacing.
  void set_centres(const DenseData auto& centers) { impl().set_centers(detail::SharedView<T>(centers)); }
  void set_widths(const DenseData auto& widths) { impl().set_widths(detail::SharedView<T>(widths)); }
  /// One width for every unit and input.
  void set_widths(T width) { set_widths(Matrix<T>::Constant(units(), inputs(), width)); }
  void set_weights(const DenseData auto& weights) { impl().set_weights(detail::SharedView<T>(weights)); }
  void set_thresholds(const DenseData auto& thresholds) {
    impl().output.set_thresholds(detail::copy_vector<T>("thresholds", thresholds, outputs()).data());
  }

  /// After `{}`, the next train() has no prior, and chooses new centers and widths.
  void set_state(const RbfState& state) { impl().set_state(state); }
  void set_names(Names names) { this->assign_names(std::move(names), inputs(), outputs(), classes()); }

  /// The outputs for one sample.
  Vector<T> operator()(const DenseData auto& x) const {
    Vector<T> y(outputs());
    evaluate(x, y);
    return y;
  }

  /// Writes the outputs for one sample to y, a vector of outputs() values, without allocating.
  void evaluate(const DenseData auto& x, auto&& y) const {
    const auto& net = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, net.hidden.inputs());
    const auto scratch = GANGLION_SCRATCH(net.forward_scratch_size(), &net.spare);
    const T* const result = net.run_forward(sample.data(), scratch.padded());
    detail::write_vector<T>("y", y, net.output.units(), [&](Index j) { return result[j]; });
  }

  /// The outputs for each row of X. `threads` limits OpenMP; 0 is its own limit.
  Matrix<T> predict(const DenseData auto& X, int threads = 0) const {
    const auto& net = impl();
    return detail::predict_rbf_outputs(net.hidden, net.output,
                                       detail::SharedView<T>("X", X, net.hidden.inputs()), threads);
  }

  /// For each row, the index of the largest output, or for a single output whether it is above 0.5.
  Eigen::VectorXi classify(const DenseData auto& X, int threads = 0) const {
    const Matrix<T> Y = predict(X, threads);
    return impl().label_encoding().decode_rows(Y.data(), Y.rows());
  }

  /// The derivatives of the outputs by the inputs at x, as outputs() x inputs().
  Matrix<T> jacobian(const DenseData auto& x) const {
    Matrix<T> J(outputs(), inputs());
    jacobian(x, J);
    return J;
  }

  /// The same into the caller's matrix, without allocating.
  void jacobian(const DenseData auto& x, auto&& J) const {
    const auto& net = impl();
    const Index input_count = net.hidden.inputs();
    auto&& result = detail::as_output<T>(J);
    detail::require_shape("J", result.rows(), result.cols(), net.output.units(), input_count);
    const auto scratch = GANGLION_SCRATCH(net.jacobian_scratch_size(), &net.spare);
    T *const sample = scratch.data(), *const gradient = sample + input_count,
             *const derivatives = gradient + input_count;
    // x is copied, since J may overlap it.
    std::copy_n(detail::VectorArgument<T>("x", x, input_count, gradient).data(), input_count, sample);
    detail::require_finite_values("x", sample, input_count);
    for (Index unit = 0; unit < net.hidden.units(); ++unit)
      derivatives[unit] = net.hidden.compute_derivative(unit, sample);
    for (Index j = 0; j < result.rows(); ++j) {
      net.compute_gradient(j, sample, derivatives, gradient);
      for (Index i = 0; i < input_count; ++i) result.coeffRef(j, i) = gradient[i];
    }
  }

  /// Moves the outputs at x by `rate` times their error, without allocating. Centers and widths are
  /// unchanged.
  void learn(const DenseData auto& x, const DenseData auto& target, T rate) {
    auto& net = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, net.hidden.inputs());
    const auto targets = GANGLION_VECTOR_ARGUMENT("target", target, net.output.units());
    net.learn_sample(sample.data(), targets.data(), rate);
  }

  /// The same with the value of a single output, or with a label among several outputs.
  void learn(const DenseData auto& x, detail::Arithmetic auto target, T rate) {
    auto& net = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, net.hidden.inputs());
    T* const targets = static_cast<T*>(GANGLION_ALLOCA(detail::to_size(net.output.units()) * sizeof(T)));
    net.label_encoding().write_targets(target, targets);
    net.learn_sample(sample.data(), targets, rate);
  }
};

}  // namespace ganglion
