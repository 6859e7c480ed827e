#pragma once

#include "ganglion/core/model.hpp"
#include "ganglion/kernel/unit_layer.hpp"
#include "ganglion/models/neuron/detail/linear_prior.hpp"

#include <functional>
#include <optional>

namespace ganglion {

struct NeuronOptions {
  Activation activation = Activation::threshold;
  /// Multiplies the net input: the saturating k, the sigmoid's beta, the Gaussian's 1 / sigma.
  double gain = 1;
  bool fires_at_zero = false;     ///< Whether a threshold or sign unit gives 1 at a net input of exactly 0.
  std::optional<double> alpha{};  ///< Of leaky_relu and elu, in place of their defaults.
};

/// The position of a point relative to a neuron's hyperplane.
enum class Side { below, on, above };

constexpr auto enumerator_names(Side) { return std::array{"below", "on", "above"}; }

namespace detail {

template <class T>
struct NeuronImpl {
  NeuronImpl(Index input_count, const NeuronOptions& neuron_options)
      : layer(input_count, 1), options(neuron_options) {
    const Activation kind = options.activation;
    require_enumerator("activation", kind);
    require(!normalizes_layer(kind), "activation: expected a function of one net input, got ", kind);
    require_positive("gain", gain);
    require(!options.fires_at_zero || is_step_function(kind),
            "fires_at_zero: expected a threshold or sign unit, got ", kind);
    require(!options.alpha || kind == Activation::leaky_relu || kind == Activation::elu,
            "alpha: expected a leaky_relu or elu unit, got ", kind);
    require_finite_number("alpha", static_cast<T>(activation.alpha));
  }

  LabelEncoding<T> label_encoding() const {
    using enum Activation;
    const bool is_bipolar =
        activation.kind == sign || activation.kind == saturating || activation.kind == tanh;
    return {.output_count = 1, .off_value = is_bipolar ? T(-1) : T(0)};
  }

  /// gain * z, within the finite range. The kernel's step functions are off at 0, so fires_at_zero maps 0
  /// to 1.
  T scale_net_input(T z) const {
    constexpr T limit = std::numeric_limits<T>::max();
    return options.fires_at_zero && z == 0 ? 1 : std::min(std::max(gain * z, -limit), limit);
  }

  T activate(T z) const {
    return function ? function(gain * z) : kernel::activate_one(activation, scale_net_input(z));
  }

  Vector<T> predict(const View<T>& X, int threads) const {
    Vector<T> y(X.rows);
    layer.predict_blocks(X, threads, [&](Index first_row, Index row_count, Padded<T> z) {
      if (!function) {
        for (Index row = 0; row < row_count; ++row) z[row] = scale_net_input(z[row]);
        kernel::activate<T>(activation, z, z, 1, row_count);
      }
      std::copy_n(z.get(), row_count, y.data() + first_row);
    });
    // The user's function need not be thread-safe, so it runs on the calling thread.
    for (Index row = 0; function && row < X.rows; ++row) y[row] = activate(y[row]);
    return y;
  }

  void apply_hebb_rule(const T* x, T activity, T rate) {
    require_finite_values("x", x, layer.inputs());
    require_finite_number("activity", activity);
    require_non_negative("rate", rate);
    layer.require_safe_step(0, rate * activity, x, 0);
    kernel::add_to_row(layer.padded_row(0), rate * activity, x, layer.inputs());
  }

  UnitLayer<T> layer;
  NeuronOptions options;
  ActivationFunction activation{options.activation,
                                options.alpha.value_or(get_default_alpha(options.activation))};
  T gain = static_cast<T>(options.gain);
  std::function<T(T)> function;
  LinearPrior<T> prior;
};

}  // namespace detail

/// One unit, y = f(gain * (w . x - threshold)). See McCulloch and Pitts, "A logical calculus of the ideas
/// immanent in nervous activity", 1943.
///
///     const gn::Neuron<double> neuron({3, 4}, 5, {.activation = gn::Activation::sigmoid});  // w, threshold
///     const double y = neuron(Eigen::Vector2d(1, 1));
template <class T>
class Neuron : public detail::ModelBase<detail::NeuronImpl<T>> {
  using Base = detail::ModelBase<detail::NeuronImpl<T>>;
  using Base::impl;

 public:
  using Scalar = T;

  /// With all weights and the threshold zero.
  explicit Neuron(Index inputs, const NeuronOptions& options = {}) : Base({inputs, options}) {}

  Neuron(const DenseData auto& weights, T threshold, const NeuronOptions& options = {})
      : Neuron(detail::as_eigen(weights).size(), options) {
    set_weights(weights);
    set_threshold(threshold);
  }

  Neuron(std::initializer_list<T> weights, T threshold, const NeuronOptions& options = {})
      : Neuron(Vector<T>::Map(weights.begin(), std::ssize(weights)), threshold, options) {}

  Index inputs() const { return impl().layer.inputs(); }
  Index outputs() const { return impl().layer.units(); }
  Index classes() const { return impl().label_encoding().class_count(); }
  const NeuronOptions& options() const { return impl().options; }

  Vector<T> weights() const { return Vector<T>::Map(impl().layer.row(0), inputs()); }
  T threshold() const { return impl().layer.threshold(0); }
  /// The number of rows that the weights stand for when train() is called again. set_weights() resets it.
  double prior_weight() const { return impl().prior.weight; }

  void set_weights(const DenseData auto& weights) {
    std::ranges::copy(detail::copy_vector<T>("weights", weights, inputs()), impl().layer.row(0));
    impl().prior = {};
  }

  void set_threshold(T threshold) {
    detail::require_finite_number("threshold", threshold);
    impl().layer.threshold(0) = threshold;
  }

  /// Uses any callable as f. An empty one restores the options' activation.
  void set_function(std::function<T(T)> f) { impl().function = std::move(f); }
  const std::function<T(T)>& function() const { return impl().function; }

  void set_names(Names names) { this->assign_names(std::move(names), inputs(), 1, classes()); }

  /// w . x - threshold.
  T net_input(const DenseData auto& x) const { return compute_net_input(impl().layer, x); }

  /// The output at a net input.
  T activate(T net_input) const {
    detail::require_finite_number("net_input", net_input);
    return impl().activate(net_input);
  }

  /// The output for one sample. Does not allocate.
  T operator()(const DenseData auto& x) const {
    const auto& model = impl();
    return model.activate(compute_net_input(model.layer, x));
  }

  /// The same into y, a vector of one value.
  void evaluate(const DenseData auto& x, auto&& y) const {
    detail::write_vector<T>("y", y, 1, [&](Index) { return (*this)(x); });
  }

  /// The output for each row of X. `threads` limits OpenMP; 0 is its own limit.
  Vector<T> predict(const DenseData auto& X, int threads = 0) const {
    return impl().predict(detail::SharedView<T>("X", X, inputs()), threads);
  }

  /// The label 1 for each row whose output is above 0.5, or above 0 for sign, saturating and tanh; else 0.
  Eigen::VectorXi classify(const DenseData auto& X, int threads = 0) const {
    const Vector<T> y = predict(X, threads);
    return impl().label_encoding().decode_rows(y.data(), y.size());
  }

  Side side(const DenseData auto& x) const {
    const T z = net_input(x);
    return z > 0 ? Side::above : z < 0 ? Side::below : Side::on;
  }

  /// The signed distance from the hyperplane, which is positive above it.
  T distance(const DenseData auto& x) const {
    const auto& layer = impl().layer;
    T norm = 0;
    for (Index i = 0; i < layer.inputs(); ++i) norm = std::hypot(norm, layer.row(0)[i]);
    detail::require(norm > 0, "weights: expected a hyperplane, got all zeros");
    return compute_net_input(layer, x) / norm;
  }

  /// One step of Hebb's rule, w += rate * activity * x, where `activity` is a target or the unit's own
  /// output.
  void learn(const DenseData auto& x, T activity, T rate) {
    auto& model = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, model.layer.inputs());
    model.apply_hebb_rule(sample.data(), activity, rate);
  }

  /// The same with the activity as a vector of one value.
  void learn(const DenseData auto& x, const DenseData auto& activity, T rate) {
    T storage;
    learn(x, *detail::VectorArgument<T>("activity", activity, 1, &storage).data(), rate);
  }

 private:
  static T compute_net_input(const detail::UnitLayer<T>& layer, const DenseData auto& x) {
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, layer.inputs());
    T z;
    layer.net_inputs(sample.data(), &z);
    return z;
  }
};

}  // namespace ganglion
