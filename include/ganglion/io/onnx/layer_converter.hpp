// Converts each node that maps one batch of samples to another into operations on a LayerSequence.
#pragma once

#include "ganglion/io/onnx/constant_folding.hpp"
#include "ganglion/io/onnx/expression.hpp"
#include "ganglion/io/onnx/layer_sequence.hpp"
#include "ganglion/io/onnx/sample_layout.hpp"

namespace ganglion::detail::onnx {

class LayerConverter {
 public:
  LayerConverter(Shape input_shape, Index input_count, std::int64_t opset, ConstantFolder& constants,
                 ValueBudget& budget)
      : layout{std::move(input_shape)},
        layers(input_count, budget),
        opset_(opset),
        constants_(constants),
        budget_(budget) {}

  /// Converts a node whose input `sample_index` is the batch, and whose other inputs are constants.
  void convert_node(const Node& node, std::size_t sample_index) {
    budget_.consume(layers.width());
    if (node.is_any_of("Add Sum Sub Mul Div Max Min") && node.inputs.size() == 2)
      return convert_arithmetic(node, sample_index);
    if (node.is_any_of("Gemm MatMul")) return convert_product(node, sample_index);
    require(sample_index == 0, "expected the samples as input 0, got them as input ", sample_index);
    if (node.is_any_of("Identity Dropout Cast CastLike ZipMap Sum Max Min")) return;
    if (node.op == "Transpose") return transpose(get_permutation(node, layout.shape.size()));
    if (node.is_any_of("Gather Slice")) return convert_selection(node);
    if (node.op == "Neg") return layers.multiply(-1);
    if (node.op == "Conv") return convert_convolution(node);
    if (node.op == "BatchNormalization") return convert_batch_normalization(node);
    if (node.op == "Scaler") return convert_scaler(node);
    if (node.is_any_of("Softmax LogSoftmax")) return convert_softmax(node);
    if (node.op == "Clip") return apply_clip(get_clip_bound(node, "min", 1), get_clip_bound(node, "max", 2));
    if (node.op == "HardSigmoid") {
      layers.multiply(node.get_real("alpha", static_cast<double>(0.2f)));
      layers.add(node.get_real("beta", 0.5));
      return apply_clip(0, 1);
    }
    if (node.is_any_of("Reshape Flatten Squeeze Unsqueeze")) {
      require(!layout.is_transposed, "it is not supported on a transposed batch");
      layout.shape = constants_.infer_shape(node, layout.shape);
      return;
    }
    apply_activation(get_activation(node));
  }

  void apply_activation(const ScaledActivation& function) {
    budget_.consume(layers.width());
    layers.multiply(function.input_scale);
    layers.apply_activation(function.activation, function.alpha);
    layers.multiply(function.output_scale);
    layers.add(function.output_shift);
  }

  /// Converts scikit-learn's Concat of 1 - p and p.
  void convert_binary_probabilities(const Node& concat) {
    const std::size_t axis = normalize_axis(concat.get_integer("axis", max_rank), layout.shape.size());
    layout.require_sample_axes(axis, axis + 1, 1);
    layers.split_binary_probability();
    layout.shape[axis] = {2};
  }

  /// A constant input that has one value for all units.
  double get_uniform_input(const Node& node, std::size_t index) {
    const Eigen::VectorXd values = broadcast_input(node, index);
    require(values.minCoeff() == values.maxCoeff(), "expected one value for all units in input ", index,
            ", got values from ", values.minCoeff(), " to ", values.maxCoeff());
    return values[0];
  }

  SampleLayout layout;
  LayerSequence layers;

 private:
  Eigen::VectorXd broadcast(const Tensor& constant) {
    return layout.broadcast_constant(constant, layers.width(), budget_);
  }

  Eigen::VectorXd broadcast_input(const Node& node, std::size_t index) {
    return broadcast(constants_.get_tensor(node.input(index)));
  }

  /// A constant input that is indexed by the channel, which is axis 1.
  Eigen::VectorXd broadcast_channels(const Node& node, std::size_t index) {
    Tensor constant = constants_.get_operand(node, index);
    require(!constant.dims.empty() && constant.dims.size() < layout.shape.size(),
            "expected a value for each channel of the shape ", format_shape(layout.shape), " in input ",
            index);
    constant.dims.resize(layout.shape.size() - 1, 1);
    return broadcast(constant);
  }

  void transpose(const Indices& permutation) {
    layers.permute_columns(layout.transpose(permutation, layers.width()));
  }

  /// Runs Gather or Slice on the column indices, to find the units that remain.
  void convert_selection(const Node& node) {
    require(!layout.is_transposed, "it is not supported on a transposed batch");
    const std::size_t first_axis = layout.find_first_sample_axis(layers.width());
    Tensor columns{element::int64, to_dims(layout.shape)};
    std::fill_n(columns.dims.begin(), first_axis, 1);
    for (Index j = 0; j < layers.width(); ++j) columns.push_back(static_cast<double>(j));
    const Tensor selected = constants_.select_elements(node, columns, first_axis);
    layers.select_columns(selected.indices());
    layout.shape.resize(first_axis);
    for (const Index size : selected.dims | std::views::drop(first_axis)) layout.shape.push_back({size});
  }

  void convert_arithmetic(const Node& node, std::size_t sample_index) {
    const std::size_t constant_index = 1 - sample_index;
    if (node.op == "Max") return apply_clip(get_uniform_input(node, constant_index), std::nullopt);
    if (node.op == "Min") return apply_clip(std::nullopt, get_uniform_input(node, constant_index));
    const Eigen::VectorXd constant = broadcast_input(node, constant_index);
    if (node.op == "Mul") return layers.multiply(constant);
    if (node.op == "Div") {
      require(constant.cwiseAbs().minCoeff() > 0, "expected a nonzero divisor");
      return layers.multiply(constant.cwiseInverse());
    }
    layers.add(node.op == "Sub" ? Eigen::VectorXd(-constant) : constant);
    if (node.op == "Sub" && sample_index == 1) layers.multiply(-1);
  }

  /// A constant as a matrix with `row_count` rows.
  static Matrix<double> to_matrix(const Tensor& weights, Index row_count) {
    require(weights.size() > 0, "expected weights, got an empty tensor");
    require_finite_values("weights", weights.numbers().data(), weights.size());
    return Matrix<double>::Map(weights.values.data(), row_count, weights.size() / row_count);
  }

  void convert_product(const Node& node, std::size_t sample_index) {
    require(sample_index < 2, "expected the samples as a factor, got them as the addend");
    const bool samples_are_left = sample_index == 0;
    const Tensor& constant = constants_.get_operand(node, 1 - sample_index);
    const std::size_t rank = layout.shape.size(), constant_rank = constant.dims.size();
    require(node.op == "Gemm" ? rank == 2 && constant_rank == 2
                              : rank >= 1 && (constant_rank == 1 || constant_rank == 2),
            "expected a matrix of weights and a batch of vectors, got the shapes ",
            format_shape(to_shape(constant.dims)), " and ", format_shape(layout.shape));
    if (node.get_integer(samples_are_left ? "transA" : "transB", 0) != 0) transpose({1, 0});
    Matrix<double> weights = to_matrix(constant, constant_rank == 1 ? 1 : constant.dims[0]);
    const bool is_transposed = node.get_integer(samples_are_left ? "transB" : "transA", 0) != 0;
    if (constant_rank == 2 && is_transposed != samples_are_left) weights = weights.transpose().eval();

    const std::size_t axis = samples_are_left || rank == 1 ? rank - 1 : rank - 2;
    layout.require_sample_axes(axis, axis + 1, layers.width());
    require(weights.cols() == layers.width(), "expected weights for ", layers.width(), " inputs, got ",
            weights.cols());
    layers.append_layer(weights * node.get_real("alpha", 1));
    layout.shape[axis] = {weights.rows()};
    if (constant_rank == 1) layout = {infer_squeeze(layout.shape, {static_cast<Index>(axis)})};
    if (!node.input(2).empty()) layers.add(broadcast_input(node, 2) * node.get_real("beta", 1));
  }

  /// A convolution whose kernel covers its whole input is a dense layer.
  void convert_convolution(const Node& node) {
    const Tensor& kernel = constants_.get_operand(node, 1);
    const Shape kernel_shape = to_shape(kernel.dims);
    require(kernel_shape.size() >= 3 && layout.shape.size() == kernel_shape.size() &&
                std::equal(kernel_shape.begin() + 1, kernel_shape.end(), layout.shape.begin() + 1),
            "expected a kernel that covers the whole input ", format_shape(layout.shape), ", got ",
            format_shape(kernel_shape));
    layout.require_sample_axes(1, layout.shape.size(), layers.width());
    const bool is_pointwise = kernel.dims[1] == layers.width();
    const auto has_only = [&](const char* name, double expected) {
      return std::ranges::all_of(node.get_integers(name).values,
                                 [=](double value) { return value == expected; });
    };
    require(node.get_integer("group", 1) == 1 && has_only("pads", 0) &&
                (is_pointwise || (has_only("dilations", 1) &&
                                  contains_word("NOTSET VALID", node.get_string("auto_pad", "NOTSET")))),
            "expected one group, no padding and no dilation");
    layers.append_layer(to_matrix(kernel, kernel.dims[0]));
    std::fill(layout.shape.begin() + 1, layout.shape.end(), Dimension{1});
    layout.shape[1] = {layers.width()};
    if (!node.input(2).empty()) layers.add(broadcast_channels(node, 2));
  }

  void convert_batch_normalization(const Node& node) {
    // Before opset 14, only the additional outputs indicate training mode.
    require(node.get_integer("training_mode", 0) == 0 &&
                std::ranges::all_of(node.outputs | std::views::drop(1), &std::string_view::empty),
            "training mode is not supported; export the model in evaluation mode");
    const Eigen::ArrayXd variance =
        broadcast_channels(node, 4).array() + node.get_real("epsilon", static_cast<double>(1e-5f));
    layers.add(-broadcast_channels(node, 3));
    layers.multiply(broadcast_channels(node, 1).array() / variance.sqrt());
    layers.add(broadcast_channels(node, 2));
  }

  void convert_scaler(const Node& node) {
    const Tensor offset = node.get_reals("offset"), scale = node.get_reals("scale");
    require(layout.shape.size() <= 2 || std::max(offset.size(), scale.size()) <= 1,
            "expected a matrix of samples, got the shape ", format_shape(layout.shape));
    if (offset.size() > 0) layers.add(-broadcast(offset));
    if (scale.size() > 0) layers.multiply(broadcast(scale));
  }

  /// From opset 13 it normalizes one axis. Before, it normalizes that axis and all later ones together.
  void convert_softmax(const Node& node) {
    const bool is_single_axis = opset_ >= 13;
    const std::size_t rank = layout.shape.size(),
                      axis = normalize_axis(node.get_integer("axis", is_single_axis ? -1 : 1), rank);
    layout.require_sample_axes(axis, is_single_axis ? axis + 1 : rank, layers.width());
    require(layers.width() > 1, "expected at least 2 values a sample, got 1");
    layers.apply_activation(node.op == "Softmax" ? Activation::softmax : Activation::log_softmax);
  }

  /// Absent if the bound is omitted, or at least as wide as the range of float.
  std::optional<double> get_clip_bound(const Node& node, std::string_view name, std::size_t index) {
    if (node.input(index).empty() && !node.attributes.contains(name)) return std::nullopt;
    const double bound =
        node.input(index).empty() ? node.get_real(name, 0) : constants_.get_operand(node, index).scalar();
    if (!is_nan(bound) &&
        (name == "min" ? -bound : bound) >= static_cast<double>(std::numeric_limits<float>::max()))
      return std::nullopt;
    require_finite_number("bound", bound);
    return bound;
  }

  /// clip(z) = offset + scale * f((z - offset) / scale), where f is `saturating` for two bounds and `relu`
  /// for one.
  void apply_clip(std::optional<double> low, std::optional<double> high) {
    if (!low && !high) return;
    if (low && high && *low >= *high) return apply_activation({.output_scale = 0, .output_shift = *high});
    const double offset = low && high ? (*low + *high) / 2 : low ? *low : *high;
    const double scale = low && high ? (*high - *low) / 2 : low ? 1 : -1;
    // Subtracting the offset rounds every value to the offset's precision.
    constexpr double max_offset_ratio = 512;
    const double min_magnitude = std::max({1.0, low.value_or(0), -high.value_or(0)});
    require(std::abs(offset) <= max_offset_ratio * min_magnitude, "its bounds need an offset of ", offset,
            ", which would lose the precision of values near ", min_magnitude);
    layers.add(-offset);
    apply_activation({low && high ? Activation::saturating : Activation::relu, 0, 1 / scale, scale, offset});
  }

  ScaledActivation get_activation(const Node& node) {
    constexpr double selu_alpha = 1.67326319217681884765625, selu_gamma = 1.05070102214813232421875;
    if (node.op == "Relu") return {Activation::relu};
    if (node.op == "Tanh") return {Activation::tanh};
    if (node.op == "Sigmoid") return {Activation::sigmoid};
    if (node.op == "Softplus") return {Activation::softplus};
    if (node.op == "LeakyRelu") return {Activation::leaky_relu, node.get_real("alpha", 0.01)};
    if (node.op == "PRelu") return {Activation::leaky_relu, get_uniform_input(node, 1)};
    if (node.op == "Elu") return {Activation::elu, node.get_real("alpha", 1)};
    if (node.op == "Selu")
      return {Activation::elu, node.get_real("alpha", selu_alpha), 1, node.get_real("gamma", selu_gamma)};
    if (node.is_any_of("Celu Swish")) {
      const double alpha = node.get_real("alpha", 1);
      require_positive("alpha", alpha);
      if (node.op == "Celu") return {Activation::elu, 1, 1 / alpha, alpha};
      return {Activation::silu, 0, alpha, 1 / alpha};
    }
    require(node.op == "Gelu", "it is supported only on constants and shapes, not on the samples");
    const std::string_view approximation = node.get_string("approximate", "none");
    require(contains_word("none tanh", approximation), "approximate: expected none or tanh, got ",
            excerpt(approximation));
    return {approximation == "tanh" ? Activation::gelu_tanh : Activation::gelu};
  }

  std::int64_t opset_;
  ConstantFolder& constants_;
  ValueBudget& budget_;
};

}  // namespace ganglion::detail::onnx
