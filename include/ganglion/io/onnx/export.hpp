// Writes an Mlp as a graph of standard operators.
#pragma once

#include "ganglion/io/export_extras.hpp"
#include "ganglion/io/onnx/expression.hpp"
#include "ganglion/models/mlp/mlp.hpp"

namespace ganglion::detail::onnx {

template <class T>
class Exporter {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "ganglion: ONNX needs float or double");

 public:
  static std::string serialize_network(const Mlp<T>& net, const ExportExtras<T>& extras = {}) {
    constexpr std::uint64_t max_parameter_count =
        max_file_bytes / sizeof(T) / 8 * 7;  // The rest is for the graph.
    require(to_size(net.parameter_count()) <= max_parameter_count, "net: expected at most ",
            max_parameter_count, " parameters in one ONNX file, got ", net.parameter_count());
    MessageWriter file;
    file.add(model::ir_version, ir_version)
        .add(model::producer, "ganglion")
        .add(model::graph, Exporter(net, extras).graph_);
    file.add(model::opset, MessageWriter().add(opset::version, opset_version));
    for (const auto& [key, member] : name_lists) {
      for (Index index = 0; const std::string& name : net.names().*member) {
        require(is_utf8(name), "names: expected UTF-8, got ", excerpt(name));
        file.add(model::metadata,
                 MessageWriter().add(entry::key, text(key, index++)).add(entry::value, name));
      }
    }
    for (Index index = 0; const T fill_value : extras.fill_values) {
      std::string digits;
      append_number(digits, fill_value);
      file.add(
          model::metadata,
          MessageWriter().add(entry::key, text("ganglion.fill_values.", index++)).add(entry::value, digits));
    }
    return std::move(file.bytes);
  }

 private:
  static constexpr std::int64_t ir_version = 8, opset_version = 17;
  static constexpr bool is_float = std::is_same_v<T, float>;
  static constexpr int element_type = is_float ? element::float32 : element::float64;

  Exporter(const Mlp<T>& net, const ExportExtras<T>& extras) {
    const Mlp<T> unscaled = net.without_scaling();
    const Scaling<T> scaling = net.scaling();
    std::string x = "input";
    if (net.has_scaling()) {
      x = add_node("Sub", {x, add_vector("input_mean", scaling.input_mean)});
      x = add_node("Mul", {x, add_vector("input_factor", scaling.input_factor)});
    }
    for (Index layer = 0; layer < net.layers(); ++layer) {
      const Matrix<T> weights = unscaled.weights(layer).transpose();
      x = add_node("Gemm",
                   {x, add_tensor(text("weights_", layer), weights.data(), {weights.rows(), weights.cols()}),
                    add_vector(text("biases_", layer), -unscaled.thresholds(layer))});
      if (net.options().gains && layer + 1 < net.layers())
        x = add_node("Mul", {x, add_vector(text("gains_", layer), unscaled.gains(layer))});
      x = add_activation(net.activation(layer), net.alpha(layer), x);
    }
    if (net.has_scaling() && net.activation(net.layers() - 1) == Activation::linear) {
      x = add_node("Mul", {x, add_vector("output_spread", scaling.output_spread)});
      x = add_node("Add", {x, add_vector("output_mean", scaling.output_mean)});
    }
    for (const auto& [index, offset, scale, min, max] : extras.expansions) {
      const std::string expanded =
          add_node("Sinh", {add_node("Clip", {x, add_scalar(min), add_scalar(max)})});
      const std::string mask = add_vector(text("mask_", index), Vector<T>::Unit(net.outputs(), index));
      x = add_node("Where", {add_binary("Greater", mask, 0),
                             add_binary("Add", add_binary("Mul", expanded, scale), offset), x});
    }
    graph_
        .add(graph::node,
             MessageWriter().add(node::input, x).add(node::output, "output").add(node::op, "Identity"))
        .add(graph::name, "mlp")
        .add(graph::input, make_value_info("input", net.inputs()))
        .add(graph::output, make_value_info("output", net.outputs()));
  }

  /// In double, several activations are decomposed: ONNX stores `alpha` as a float, and onnxruntime lacks
  /// kernels.
  std::string add_activation(Activation activation, double alpha, const std::string& z) {
    constexpr double softplus_cutoff = 40;  // Above it, softplus(z) rounds to z.
    const auto select_above = [&](double bound, const std::string& above, const std::string& below) {
      return add_node("Where", {add_binary("Greater", z, bound), above, below});
    };
    const auto add_gelu = [&](const char* op, const std::string& argument) {
      return add_binary("Mul", add_node("Mul", {z, add_binary("Add", add_node(op, {argument}), 1)}), 0.5);
    };
    switch (activation) {
      case Activation::linear: break;
      case Activation::threshold:
      case Activation::sign: {
        const std::string high = add_scalar(1);
        return select_above(0, high, add_scalar(activation == Activation::sign ? -1 : 0));
      }
      case Activation::saturating: return add_node("Clip", {z, add_scalar(-1), add_scalar(1)});
      case Activation::tanh: return add_node("Tanh", {z});
      case Activation::sigmoid: return add_node("Sigmoid", {z});
      case Activation::gaussian: return add_node("Exp", {add_node("Neg", {add_node("Mul", {z, z})})});
      case Activation::relu: return add_node("Relu", {z});
      case Activation::leaky_relu:
        if (is_float) return add_node("LeakyRelu", {z}, alpha);
        return select_above(0, z, add_binary("Mul", z, alpha));
      case Activation::elu:
        if (is_float) return add_node("Elu", {z}, alpha);
        return select_above(0, z, add_binary("Mul", add_binary("Sub", add_node("Exp", {z}), 1), alpha));
      case Activation::softplus:
        if (is_float) return add_node("Softplus", {z});
        return select_above(softplus_cutoff, z,
                            add_node("Log", {add_binary("Add", add_node("Exp", {z}), 1)}));
      case Activation::silu:
        if (is_float) return add_node("Mul", {z, add_node("Sigmoid", {z})});
        return add_node("Div", {z, add_binary("Add", add_node("Exp", {add_node("Neg", {z})}), 1)});
      case Activation::gelu: return add_gelu("Erf", add_binary("Div", z, std::numbers::sqrt2));
      case Activation::gelu_tanh: {
        const std::string cubic =
            add_binary("Mul", add_node("Mul", {add_node("Mul", {z, z}), z}), gelu_tanh_cubic);
        return add_gelu("Tanh", add_binary("Mul", add_node("Add", {z, cubic}), gelu_tanh_scale));
      }
      case Activation::softmax: return add_node("Softmax", {z});
      case Activation::log_softmax: return add_node("LogSoftmax", {z});
    }
    return z;
  }

  /// Returns the name of the node's output, as the other add_ functions return that of their value.
  std::string add_node(const char* op, std::initializer_list<std::string> inputs,
                       std::optional<double> alpha = {}) {
    std::string output = text(op, '_', value_count_++);
    MessageWriter message;
    for (const std::string& input : inputs) message.add(node::input, input);
    message.add(node::output, output).add(node::op, op);
    if (alpha) {
      MessageWriter field;
      field.add(attribute::name, "alpha").add(attribute::type, attribute_type::real);
      protozero::pbf_writer(field.bytes).add_float(attribute::real, static_cast<float>(*alpha));
      message.add(node::attribute, field);
    }
    graph_.add(graph::node, message);
    return output;
  }

  std::string add_binary(const char* op, const std::string& left, double right) {
    return add_node(op, {left, add_scalar(right)});
  }

  std::string add_tensor(const std::string& name, const T* values, std::initializer_list<Index> dims) {
    MessageWriter message;
    Index size = 1;
    for (const Index dim : dims) {
      message.add(tensor::dims, dim);
      size *= dim;
    }
    message.add(tensor::type, element_type).add(tensor::name, name);
    graph_.add(graph::initializer, message.add(tensor::raw, little_endian_bytes<std::string>(values, size)));
    return name;
  }

  std::string add_vector(const std::string& name, const Vector<T>& values) {
    return add_tensor(name, values.data(), {values.size()});
  }

  std::string add_scalar(double number) {
    const auto rounded = static_cast<T>(number);
    return add_tensor(text("scalar_", value_count_++), &rounded, {});
  }

  static MessageWriter make_value_info(const char* name, Index column_count) {
    MessageWriter shape, type;
    shape.add(value::dim, MessageWriter().add(value::symbol, "batch"))
        .add(value::dim, MessageWriter().add(value::size, column_count));
    type.add(value::tensor_type, MessageWriter().add(value::element, element_type).add(value::shape, shape));
    return MessageWriter().add(value::name, name).add(value::type, type);
  }

  MessageWriter graph_;
  int value_count_ = 0;
};

}  // namespace ganglion::detail::onnx
