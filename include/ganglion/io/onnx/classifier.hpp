// Separates the outputs of a scikit-learn classifier: probabilities, and labels derived from them.
#pragma once

#include "ganglion/io/onnx/constant_folding.hpp"

namespace ganglion::detail::onnx {

/// The value before a run of nodes with any of the space-separated `operators`.
inline std::string_view skip_operators(const Graph& graph, std::string_view name,
                                       std::string_view operators) {
  constexpr int max_run_length = 16;
  for (int i = 0; i < max_run_length && graph.find_producer(name).is_any_of(operators); ++i)
    name = graph.find_producer(name).input(0);
  return name;
}

inline std::vector<std::string> format_labels(const Tensor& labels) {
  std::vector<std::string> classes(labels.strings.begin(), labels.strings.end());
  for (const double label : labels.numbers()) {
    require(is_finite(label) && std::abs(label) <= max_exact_integer,
            "expected class labels below 2^53, got ", label);
    append_plain_number(classes.emplace_back(), label);
  }
  return classes;
}

/// The output that the network computes. The only other outputs allowed are constants and a label output,
/// which is the class of the largest probability, or each probability compared with a threshold.
/// In the first case, `classes` receives the labels.
inline std::string_view select_output(const Graph& graph, ConstantFolder& constants,
                                      std::vector<std::string>& classes) {
  std::vector<std::string_view> outputs = graph.outputs;
  if (outputs.size() == 1) return outputs[0];
  std::erase_if(outputs, [&](auto name) {
    return constants.is_constant(skip_operators(graph, name, "Identity Cast"));
  });
  if (outputs.size() == 1) return outputs[0];
  for (std::size_t index = 0; outputs.size() == 2 && index < 2; ++index) {
    const std::string_view probabilities = outputs[1 - index];
    const auto reads_probabilities = [&](const Node& node) {
      return skip_operators(graph, node.input(0), "Identity") ==
             skip_operators(graph, probabilities, "Identity ZipMap");
    };
    const Node& label = graph.find_producer(skip_operators(graph, outputs[index], "Identity Cast Reshape"));
    if (label.op == "Binarizer" && reads_probabilities(label)) return probabilities;
    const Node& argmax = graph.find_producer(label.input(1));
    if (label.op == "ArrayFeatureExtractor" && argmax.op == "ArgMax" && reads_probabilities(argmax) &&
        std::abs(argmax.get_integer("axis", 0)) == 1) {
      for (const Node* node : graph.sort_ancestors(label.input(0))) {
        require(node->is_any_of("Constant Identity"), "expected constant class labels, got the operator ",
                excerpt(node->op));
        constants.fold_node(*node);
      }
      classes = format_labels(constants.get_tensor(label.input(0)));
      return probabilities;
    }
  }
  fail("expected one output, or a classifier's label and probabilities; got ", graph.outputs.size(),
       " outputs, the first from the operator ", excerpt(graph.find_producer(graph.outputs[0]).op));
}

}  // namespace ganglion::detail::onnx
