// The structure of an ONNX model: its nodes, initializers, input and outputs, indexed by value name.
#pragma once

#include <optional>
#include <set>

#include "ganglion/io/onnx/node.hpp"

namespace ganglion::detail::onnx {

inline constexpr std::size_t max_node_count = 20'000;

class Graph {
 public:
  struct Initializer {
    Message message;
    bool is_sparse = false;
  };

  explicit Graph(const Message& file) {
    const Message body = file.message(model::graph);
    for (const std::string_view bytes : body.strings(graph::output))
      outputs.push_back(Message(bytes).string(value::name));
    require(!outputs.empty(), "corrupt, or not an ONNX file: it holds no graph with an output");
    for (const std::string_view bytes : file.strings(model::opset)) {
      if (is_default_domain(Message(bytes).string(opset::domain)))
        opset_version = Message(bytes).integer(opset::version);
    }
    require(opset_version >= min_opset && opset_version <= max_opset, "opset: expected ", min_opset, " to ",
            max_opset, ", got ", opset_version);

    for (const std::string_view bytes : body.strings(graph::initializer))
      initializers[define_value(Message(bytes).string(tensor::name))] = {Message(bytes), false};
    for (const std::string_view bytes : body.strings(graph::sparse_initializer))
      initializers[define_value(Message(bytes).message(sparse::values).string(tensor::name))] = {
          Message(bytes), true};
    for (const std::string_view bytes : body.strings(graph::input)) read_input(Message(bytes));
    require(!input.empty(), "expected a graph with one input, got none");

    const std::vector<std::string_view> nodes = body.strings(graph::node);
    require(nodes.size() <= max_node_count, "expected at most ", max_node_count, " nodes, got ",
            nodes.size());
    nodes_.reserve(nodes.size());
    for (const std::string_view bytes : nodes) {
      for (const std::string_view output : nodes_.emplace_back(Message(bytes)).outputs) {
        if (!output.empty()) producer_indices_[define_value(output)] = nodes_.size() - 1;
      }
    }
  }

  /// The node that computes the value `name`, or a node with an empty operator.
  const Node& find_producer(std::string_view name) const {
    const auto entry = producer_indices_.find(name);
    return entry == producer_indices_.end() ? null_node_ : nodes_[entry->second];
  }

  /// The validated nodes that the value `output` depends on, in topological order.
  std::vector<const Node*> sort_ancestors(std::string_view output) const {
    std::vector<const Node*> sorted;
    std::map<const Node*, bool> is_sorted;
    std::vector<std::pair<const Node*, std::size_t>> stack;  // A node, and the index of its next input.
    const auto visit_value = [&](std::string_view name) {
      if (name == input || initializers.contains(name)) return;
      const Node& producer = find_producer(name);
      require(&producer != &null_node_, "corrupt: the value ", excerpt(name), " is not defined");
      const auto [entry, is_new] = is_sorted.try_emplace(&producer, false);
      require(is_new || entry->second, "corrupt: the value ", excerpt(name), " depends on itself");
      if (is_new) {
        producer.validate(opset_version);
        stack.emplace_back(&producer, 0);
      }
      require(name == producer.outputs[0], "only the first output of the operator ", excerpt(producer.op),
              " is supported");
    };
    for (visit_value(output); !stack.empty();) {
      const Node* current = stack.back().first;
      if (const std::size_t index = stack.back().second++; index >= current->inputs.size()) {
        is_sorted[current] = true;
        sorted.push_back(current);
        stack.pop_back();
      } else if (!current->inputs[index].empty()) {
        visit_value(current->inputs[index]);
      }
    }
    return sorted;
  }

  std::int64_t opset_version = 0;
  std::string_view input;
  int input_type = 0;
  std::optional<Indices> input_dims;  ///< Absent if the rank is unknown. A symbolic dimension is 0.
  std::vector<std::string_view> outputs;
  std::map<std::string_view, Initializer> initializers;

 private:
  std::string_view define_value(std::string_view name) {
    require(!name.empty() && value_names_.insert(name).second, "corrupt: the value name ", excerpt(name),
            " is empty or not unique");
    return name;
  }

  void read_input(const Message& value_info) {
    if (initializers.contains(value_info.string(value::name))) return;
    require(input.empty(), "expected a graph with one input, got more");
    input = define_value(value_info.string(value::name));
    const Message type = value_info.message(value::type).message(value::tensor_type);
    input_type = static_cast<int>(type.integer(value::element));
    if (!type.has_field(value::shape)) return;
    input_dims.emplace();
    for (const std::string_view bytes : type.message(value::shape).strings(value::dim))
      input_dims->push_back(
          std::max<Index>(to_index(static_cast<double>(Message(bytes).integer(value::size))), 0));
  }

  std::set<std::string_view> value_names_;
  std::vector<Node> nodes_;
  std::map<std::string_view, std::size_t> producer_indices_;
  Node null_node_;
};

}  // namespace ganglion::detail::onnx
