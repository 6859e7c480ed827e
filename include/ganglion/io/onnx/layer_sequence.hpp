// Collects dense layers, and folds the elementwise affine operations between them into the weights.
#pragma once

#include "ganglion/io/onnx/tensor.hpp"
#include "ganglion/models/mlp/mlp.hpp"

namespace ganglion::detail::onnx {

/// Computes in double, whatever the network's scalar type. Vector arguments have width() elements.
class LayerSequence {
 public:
  LayerSequence(Index input_count, ValueBudget& budget) : budget_(budget) {
    reset_columns(input_count);
    input_transform_ = pending_;
  }

  /// The number of values of one sample after the operations so far.
  Index width() const { return std::ssize(unit_indices_); }

  void add(const Eigen::VectorXd& terms) {
    Eigen::VectorXd& target = awaits_bias_ ? layers_.back().biases : pending_.shift;
    for (Index j = 0; j < width(); ++j) target[unit_indices_[to_size(j)]] += terms[j];
    awaits_bias_ = false;
  }

  void multiply(const Eigen::VectorXd& factors) {
    for (Index j = 0; j < width(); ++j) {
      pending_.scale[unit_indices_[to_size(j)]] *= factors[j];
      pending_.shift[unit_indices_[to_size(j)]] *= factors[j];
    }
    awaits_bias_ = false;
  }

  void add(double term) { add(Eigen::VectorXd::Constant(width(), term)); }
  void multiply(double factor) { multiply(Eigen::VectorXd::Constant(width(), factor)); }

  /// Column j becomes the present column view[j].
  void permute_columns(const StridedView& view) {
    const Indices source = unit_indices_;
    for (Index j = 0; j < width(); ++j) unit_indices_[to_size(j)] = source[to_size(view[j])];
  }

  /// Keeps the last layer's units for the given `columns`, in that order.
  void select_columns(Indices columns) {
    require(!columns.empty() && !layers_.empty() && !normalizes_layer(layers_.back().activation),
            "expected at least one unit of a layer, and one without Softmax or LogSoftmax");
    for (Index& column : columns) column = unit_indices_[to_size(column)];
    unit_indices_ = std::move(columns);
    gather_units();
  }

  /// Appends a linear layer with one row of `weights` a unit. An add() directly after it sets its biases.
  void append_layer(const Matrix<double>& weights) {
    require(layers_.empty() || !normalizes_layer(layers_.back().activation),
            "the operators Softmax and LogSoftmax are supported only at the output");
    if (layers_.empty()) extract_input_transform();
    Layer layer{Matrix<double>(weights.rows(), width()), Eigen::VectorXd::Zero(weights.rows())};
    for (Index i = 0; i < weights.rows(); ++i) {
      for (Index j = 0; j < width(); ++j) {
        const Index unit = unit_indices_[to_size(j)];
        layer.weights(i, unit) = weights(i, j) * pending_.scale[unit];
        layer.biases[i] += weights(i, j) * pending_.shift[unit];
      }
    }
    layers_.push_back(std::move(layer));
    reset_columns(weights.rows());
    awaits_bias_ = true;
  }

  void apply_activation(Activation activation, double alpha = 0) {
    if (activation == Activation::linear) return;
    require_finite_number("alpha", alpha);
    if (!ends_with_linear_layer()) append_identity_layer();
    fold_pending_transform();
    layers_.back().activation = activation;
    layers_.back().alpha = alpha;
  }

  /// Whether the present values are the unchanged outputs of `activation`.
  bool ends_with(Activation activation) const {
    return !layers_.empty() && layers_.back().activation == activation && pending_.is_identity();
  }

  void replace_last_activation(Activation activation) { layers_.back().activation = activation; }

  /// Replaces the one output p = sigmoid(z) by [1 - p, p], which is the softmax of [0, z].
  void split_binary_probability() {
    require(width() == 1 && ends_with(Activation::sigmoid), "expected the output of one sigmoid unit");
    Layer& layer = layers_.back();
    Layer pair{Matrix<double>::Zero(2, layer.weights.cols()), Eigen::VectorXd::Zero(2), Activation::softmax};
    pair.weights.row(1) = layer.weights.row(0);
    pair.biases[1] = layer.biases[0];
    layer = std::move(pair);
    reset_columns(2);
  }

  template <class T>
  Mlp<T> build_network() {
    if (layers_.empty() || (!pending_.is_identity() && !ends_with_linear_layer())) append_identity_layer();
    gather_units();
    if (!std::ranges::all_of(std::span(pending_.scale.data(), to_size(width())), is_valid_scale))
      fold_pending_transform();

    std::vector<Index> sizes{input_transform_.scale.size()};
    MlpOptions options;
    bool has_alpha = false;
    for (const Layer& layer : layers_) {
      sizes.push_back(layer.weights.rows());
      options.activations.push_back(layer.activation);
      options.alphas.push_back(layer.alpha);
      has_alpha |= layer.activation == Activation::leaky_relu || layer.activation == Activation::elu;
    }
    if (!has_alpha) options.alphas.clear();
    Mlp<T> net(sizes, options);
    for (Index index = 0; const Layer& layer : layers_) {
      net.set_weights(index, Matrix<T>(layer.weights.cast<T>()));
      net.set_thresholds(index++, Vector<T>(-layer.biases.cast<T>()));
    }
    if (!input_transform_.is_identity() || !pending_.is_identity()) {
      net.set_scaling({(-input_transform_.shift).cwiseQuotient(input_transform_.scale).cast<T>(),
                       input_transform_.scale.cast<T>(), pending_.shift.cast<T>(), pending_.scale.cast<T>()});
    }
    return net;
  }

 private:
  /// y = activation(weights x + biases).
  struct Layer {
    Matrix<double> weights;
    Eigen::VectorXd biases;
    Activation activation = Activation::linear;
    double alpha = 0;
  };

  /// y = x * scale + shift, elementwise.
  struct AffineTransform {
    bool is_identity() const {
      const auto is_exactly = [](const Eigen::VectorXd& values, double expected) {
        return std::all_of(values.data(), values.data() + values.size(),
                           [=](double value) { return is_finite(value) && value == expected; });
      };
      return is_exactly(scale, 1) && is_exactly(shift, 0);
    }

    Eigen::VectorXd scale, shift;
  };

  /// Whether a Scaling<float> can hold the factor and its reciprocal.
  static bool is_valid_scale(double scale) {
    constexpr double max_scale = 1e30;
    return is_finite(scale) && scale > 1 / max_scale && scale < max_scale;
  }

  bool ends_with_linear_layer() const {
    return !layers_.empty() && layers_.back().activation == Activation::linear;
  }

  void reset_columns(Index count) {
    require(count > 0, "expected at least one value a sample");
    budget_.consume(count);
    pending_ = {Eigen::VectorXd::Ones(count), Eigen::VectorXd::Zero(count)};
    unit_indices_.resize(to_size(count));
    std::ranges::iota(unit_indices_, 0);
  }

  /// Moves the input's normalization to the network's Scaling, since folding it into the weights would lose
  /// digits on data far from the origin. A Scaling's factors are positive, so the signs stay pending.
  void extract_input_transform() {
    for (Index j = 0; j < width(); ++j) {
      if (!is_valid_scale(std::abs(pending_.scale[j]))) continue;
      const double sign = pending_.scale[j] < 0 ? -1 : 1;
      input_transform_.scale[j] = sign * std::exchange(pending_.scale[j], sign);
      input_transform_.shift[j] = sign * std::exchange(pending_.shift[j], 0);
    }
  }

  /// Rebuilds the last layer so that unit j is column j.
  void gather_units() {
    Layer& layer = layers_.back();
    budget_.consume(width(), layer.weights.cols());
    layer.weights = layer.weights(unit_indices_, Eigen::seqN(0, layer.weights.cols())).eval();
    for (Eigen::VectorXd* values : {&layer.biases, &pending_.scale, &pending_.shift})
      *values = (*values)(unit_indices_).eval();
    std::ranges::iota(unit_indices_, 0);
  }

  void append_identity_layer() {
    budget_.consume(width(), width());
    append_layer(Matrix<double>::Identity(width(), width()));
  }

  void fold_pending_transform() {
    Layer& layer = layers_.back();
    for (Index j = 0; j < width(); ++j) {
      layer.weights.row(j) *= pending_.scale[j];
      layer.biases[j] = layer.biases[j] * pending_.scale[j] + pending_.shift[j];
    }
    pending_.scale.setOnes();
    pending_.shift.setZero();
    awaits_bias_ = false;
  }

  ValueBudget& budget_;
  std::vector<Layer> layers_;
  AffineTransform input_transform_;
  AffineTransform pending_;  // Applied to the last layer's units, or to the inputs if there is no layer.
  Indices unit_indices_;     // The unit or input that each column holds.
  bool awaits_bias_ = false;
};

}  // namespace ganglion::detail::onnx
