// A graph's node, and the signatures of the operators that the import knows.
#pragma once

#include <ranges>

#include "ganglion/io/onnx/tensor.hpp"

namespace ganglion::detail::onnx {

/// The opsets of the default domain whose specifications the signatures below follow.
inline constexpr std::int64_t min_opset = 7, max_opset = 26;

inline bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

/// An operator's inputs and attributes, from `first_opset` until the next signature with that operator.
struct Signature {
  std::string_view operators;  ///< Separated by spaces, like `attributes`.
  std::int64_t first_opset;
  std::size_t min_input_count, max_input_count;
  std::string_view attributes{};
  std::string_view domain{};
};

inline constexpr Signature signatures[] = {
    {"Identity Neg Sqrt Reciprocal Exp Log Relu Tanh Sigmoid Softplus Shape Size", 7, 1, 1},
    {"Add Sub Mul Div Pow Greater Equal MatMul PRelu Reshape", 7, 2, 2},
    {"Sum Max Min", 7, 1, 2},
    {"Erf", 9, 1, 1},
    {"Where", 9, 3, 3},
    {"Gemm", 7, 2, 3, "alpha beta transA transB"},
    {"Conv", 7, 2, 3, "auto_pad dilations group kernel_shape pads strides"},
    {"BatchNormalization", 7, 5, 5, "epsilon momentum spatial"},
    {"BatchNormalization", 9, 5, 5, "epsilon momentum"},
    {"BatchNormalization", 14, 5, 5, "epsilon momentum training_mode"},
    {"Dropout", 7, 1, 1, "ratio"},
    {"Dropout", 12, 1, 3, "seed"},
    {"LeakyRelu Elu", 7, 1, 1, "alpha"},
    {"Celu", 12, 1, 1, "alpha"},
    {"Swish", 24, 1, 1, "alpha"},
    {"Selu", 7, 1, 1, "alpha gamma"},
    {"HardSigmoid", 7, 1, 1, "alpha beta"},
    {"Gelu", 20, 1, 1, "approximate"},
    {"Clip", 7, 1, 1, "min max"},
    {"Clip", 11, 1, 3},
    {"Softmax LogSoftmax Flatten", 7, 1, 1, "axis"},
    // `saturate` and `round_mode` affect only the 8-bit floating-point types, which are refused.
    {"Cast", 7, 1, 1, "to"},
    {"Cast", 19, 1, 1, "to saturate round_mode"},
    {"CastLike", 15, 2, 2, "saturate round_mode"},
    {"Reshape", 14, 2, 2, "allowzero"},
    {"Squeeze Unsqueeze", 7, 1, 1, "axes"},
    {"Squeeze", 13, 1, 2},
    {"Unsqueeze", 13, 2, 2},
    {"Transpose", 7, 1, 1, "perm"},
    {"Shape", 15, 1, 1, "start end"},
    {"Gather", 7, 2, 2, "axis"},
    {"Concat", 7, 1, max_entries, "axis"},
    {"Slice", 7, 1, 1, "starts ends axes"},
    {"Slice", 10, 3, 5},
    {"Expand", 8, 2, 2},
    {"ReduceProd", 7, 1, 1, "axes keepdims"},
    {"ReduceProd", 18, 1, 2, "keepdims"},
    {"ConstantOfShape", 9, 1, 1, "value"},
    {"Constant", 7, 0, 0, "value"},
    {"Constant", 11, 0, 0, "value sparse_value"},
    {"Constant", 12, 0, 0,
     "value sparse_value value_float value_floats value_int value_ints value_string value_strings"},
    {"Scaler", 7, 1, 1, "offset scale", "ai.onnx.ml"},
    {"ZipMap", 7, 1, 1, "classlabels_int64s classlabels_strings", "ai.onnx.ml"}};

/// Whether `word` is one of the space-separated `words`.
inline bool contains_word(std::string_view words, std::string_view word) {
  for (std::size_t begin = 0, end = 0; begin < words.size(); begin = end + 1) {
    end = std::min(words.find(' ', begin), words.size());
    if (words.substr(begin, end - begin) == word) return true;
  }
  return false;
}

struct Node {
  Node() = default;

  explicit Node(const Message& message)
      : op(message.string(node::op)),
        domain(message.string(node::domain)),
        inputs(message.strings(node::input)),
        outputs(message.strings(node::output)) {
    for (const std::string_view bytes : message.strings(node::attribute)) {
      const std::string_view name = Message(bytes).string(attribute::name);
      require(attributes.emplace(name, bytes).second, "corrupt: the operator ", excerpt(op),
              " repeats the attribute ", excerpt(name));
    }
  }

  /// Whether the operator is one of the space-separated `operators`.
  bool is_any_of(std::string_view operators) const { return contains_word(operators, op); }

  /// The name of an input; empty if it is omitted.
  std::string_view input(std::size_t index) const { return index < inputs.size() ? inputs[index] : ""; }

  /// An attribute, which must have the attribute_type `type`; an empty message if it is absent.
  Message get_attribute(std::string_view name, int type) const {
    const auto entry = attributes.find(name);
    if (entry == attributes.end()) return Message();
    const std::int64_t actual = entry->second.integer(attribute::type);
    require(actual == type, "expected the attribute ", name, " to have the type ", type, ", got ", actual);
    return entry->second;
  }

  double get_real(std::string_view name, double fallback) const {
    if (!attributes.contains(name)) return fallback;
    return static_cast<double>(get_attribute(name, attribute_type::real).number(attribute::real, 0.0f));
  }

  Index get_integer(std::string_view name, Index fallback) const {
    if (!attributes.contains(name)) return fallback;
    return to_index(
        static_cast<double>(get_attribute(name, attribute_type::integer).integer(attribute::integer)));
  }

  std::string_view get_string(std::string_view name, std::string_view fallback) const {
    if (!attributes.contains(name)) return fallback;
    return get_attribute(name, attribute_type::string).string(attribute::string);
  }

  Tensor get_reals(std::string_view name) const {
    return make_tensor(element::float32,
                       get_attribute(name, attribute_type::reals).numbers<float>(attribute::reals));
  }

  Tensor get_integers(std::string_view name) const {
    return make_tensor(
        element::int64,
        get_attribute(name, attribute_type::integers).numbers<std::int64_t>(attribute::integers));
  }

  /// Refuses an operator, an input or an attribute that `signatures` does not list for the opset.
  void validate(std::int64_t opset) const {
    const Signature* match = nullptr;
    for (const Signature& signature : signatures) {
      if (signature.first_opset <= opset && is_any_of(signature.operators) &&
          signature.domain == (is_default_domain(domain) ? "" : domain))
        match = &signature;
    }
    const std::string subject = "the operator " + excerpt(op);
    require(match != nullptr, subject, is_default_domain(domain) ? "" : " of the domain " + excerpt(domain),
            " is not supported in opset ", opset);
    require(inputs.size() >= match->min_input_count && inputs.size() <= match->max_input_count, subject,
            " is not supported with ", inputs.size(), " inputs in opset ", opset);
    for (const std::string_view name : attributes | std::views::keys) {
      require(contains_word(match->attributes, name), subject, " is not supported with the attribute ",
              excerpt(name), " in opset ", opset);
    }
  }

  std::string_view op, domain;
  std::vector<std::string_view> inputs, outputs;
  std::map<std::string_view, Message> attributes;
};

}  // namespace ganglion::detail::onnx
