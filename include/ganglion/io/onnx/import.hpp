// Imports a graph by visiting its nodes in topological order. A node that does not depend on the values of
// the samples is folded to a constant. Any other is either converted to layers or part of a decomposed
// activation.
#pragma once

#include "ganglion/io/onnx/classifier.hpp"
#include "ganglion/io/onnx/layer_converter.hpp"

namespace ganglion::detail::onnx {

class Importer {
 public:
  Importer(const Graph& graph, std::string_view output, ConstantFolder& constants, ValueBudget& budget)
      : graph_(graph), constants_(constants) {
    use_counts_[graph.input] = 0;
    for (const Node* node : graph.sort_ancestors(output)) {
      const auto is_known = [&](std::string_view name) {
        return name.empty() || constants.is_constant(name);
      };
      if (std::ranges::all_of(node->inputs, is_known)) {
        run_for_node(*node, [&] { constants.fold_node(*node); });
        continue;
      }
      nodes_.push_back(node);
      const std::vector<std::size_t> sample_indices = find_sample_inputs(*node);
      for (const std::size_t index : sample_indices) ++use_counts_[node->input(index)];
      if (!sample_indices.empty()) use_counts_[node->outputs[0]] = 0;
    }
    require(use_counts_.contains(output), "expected an output that depends on the input, got a constant");
    use_counts_[output] = 1;

    const std::optional<Index> layer_input_count = find_layer_input_count();
    const Shape shape = resolve_input_shape(layer_input_count);
    const Index input_count =
        layer_input_count.value_or(count_elements(std::span(shape).subspan(shape.size() > 1 ? 1 : 0)).factor);
    converter_.emplace(shape, input_count, graph.opset_version, constants, budget);
    constants.sample_types[graph.input] = {graph.input_type, shape};
    start_expression(graph.input);
    for (const Node* node : nodes_) run_for_node(*node, [&] { visit_node(*node); });
    if (!expression_nodes_.empty()) refuse_expression("the output");
    require(is_float_or_double(constants.get_type(output).element_type) && !converter_->layout.is_transposed,
            "output: expected float or double values, with the batch axis first");
    // The first layer's width is a sample only if it is also a whole number of the input's axes.
    SampleLayout{shape}.find_first_sample_axis(input_count);
  }

  LayerSequence& layers() { return converter_->layers; }

 private:
  static constexpr std::size_t max_expression_nodes = 32;

  /// Runs `action`, and adds the node's operator to the message of an Error.
  template <class Action>
  static void run_for_node(const Node& node, const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      fail("the operator ", excerpt(node.op), ": ", error.what());
    }
  }

  /// The indices of the inputs whose elements depend on the samples and are read by the node.
  std::vector<std::size_t> find_sample_inputs(const Node& node) const {
    const std::size_t count = node.is_any_of("Shape Size") ? 0
                              : node.op == "CastLike"      ? 1
                                                           : node.inputs.size();
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < count; ++index) {
      if (use_counts_.contains(node.input(index))) indices.push_back(index);
    }
    return indices;
  }

  std::vector<const Node*>::const_iterator find_first_layer() const {
    return std::ranges::find_if(nodes_, [](const Node* node) { return node->is_any_of("Gemm MatMul Conv"); });
  }

  /// The number of inputs of the first dense layer, if there is one with weights that are known by now.
  std::optional<Index> find_layer_input_count() {
    const auto layer = find_first_layer();
    if (layer == nodes_.end()) return std::nullopt;
    const Node& node = **layer;
    const bool weights_are_left = constants_.is_constant(node.input(0));
    const std::string_view weights = node.input(weights_are_left ? 0 : 1);
    if (!constants_.is_constant(weights)) return std::nullopt;
    const Indices& dims = constants_.get_tensor(weights).dims;
    if (dims.empty()) return std::nullopt;
    if (node.op == "Conv") {
      // The declared shape is preferred, so that a kernel that is too small is reported as such.
      if (graph_.input_dims && std::ranges::count(*graph_.input_dims | std::views::drop(1), 0) == 0)
        return std::nullopt;
      return infer_flatten(to_shape(dims), 1)[1].factor;
    }
    const bool is_transposed = node.get_integer(weights_are_left ? "transA" : "transB", 0) != 0;
    return is_transposed != weights_are_left ? dims.back() : dims.front();
  }

  /// A symbolic first dimension is the batch size. The last other one gets the size that the first layer
  /// implies, and the remaining ones get 1.
  Shape resolve_input_shape(std::optional<Index> input_count) const {
    Shape shape = to_shape(graph_.input_dims.value_or(Indices{0, 0}));
    if (!shape.empty() && shape[0].factor == 0 && (shape.size() > 1 || input_count == 1)) shape[0] = {1, 1};
    Dimension* inferred = nullptr;
    Index symbolic_count = 0;
    for (Dimension& dimension : shape) {
      if (dimension.factor > 0) continue;
      *(inferred = &dimension) = {1};
      ++symbolic_count;
    }
    count_elements(shape);
    if (inferred == nullptr) return shape;
    const bool is_ambiguous = std::any_of(nodes_.begin(), find_first_layer(), [&](const Node* node) {
      return use_counts_.contains(node->input(0)) &&
             (node->is_any_of("Gather Slice") || (node->op == "Transpose" && symbolic_count > 1));
    });
    require(input_count > 0 && !is_ambiguous,
            "input: expected symbolic dimensions that the first layer's weights determine");
    const Index known = count_elements(std::span(shape).subspan(shape.size() > 1 ? 1 : 0)).factor;
    if (*input_count % known == 0) {
      *inferred = {*input_count / known};
    } else if (inferred == &shape.back()) {
      *inferred = {*input_count};
    }
    return shape;
  }

  /// The node's result type. Refuses integer arithmetic, conversions other than to float or double, and
  /// training mode.
  int infer_element_type(const Node& node) {
    const int type = constants_.get_type(node.input(node.op == "Where" ? 1 : 0)).element_type;
    require(type != element::string, "expected numbers, got strings");
    if (node.is_any_of("Identity Reshape Flatten Squeeze Unsqueeze Transpose Gather Slice")) return type;
    if (node.op == "Scaler") return element::float32;
    const int checked_type = node.is_any_of("Cast CastLike") ? constants_.get_cast_type(node) : type;
    require(is_float_or_double(checked_type), "expected float or double, got ONNX data type ", checked_type);
    require(node.op != "Dropout" || node.input(2).empty() || constants_.get_operand(node, 2).scalar() == 0,
            "training mode is not supported; export the model in evaluation mode");
    return node.op == "Greater" ? element::boolean : checked_type;
  }

  void visit_node(const Node& node) {
    const std::vector<std::size_t> sample_indices = find_sample_inputs(node);
    if (sample_indices.empty()) return constants_.fold_node(node);
    const int type = infer_element_type(node);
    const bool starts_expression = node.is_any_of("Exp Log Erf Sqrt Pow Reciprocal Greater Where") ||
                                   (node.op == "Div" && sample_indices[0] == 1);
    const bool is_only_consumer = expression_nodes_.empty() && sample_indices.size() == 1 &&
                                  use_counts_[node.input(sample_indices[0])] == 1;
    if (is_only_consumer && node.op == "Log" && layers().ends_with(Activation::softmax)) {
      layers().replace_last_activation(Activation::log_softmax);
      start_expression(node.outputs[0]);
    } else if (is_only_consumer && !starts_expression) {
      converter_->convert_node(node, sample_indices[0]);
      start_expression(node.outputs[0]);
    } else if (is_binary_probabilities(node)) {
      converter_->convert_binary_probabilities(node);
      start_expression(node.outputs[0]);
    } else {
      extend_expression(node, sample_indices, type);
    }
    constants_.sample_types[node.outputs[0]] = {type, converter_->layout.shape};
  }

  /// Makes `name`, the result of the layers so far, the variable z of the next expression.
  void start_expression(std::string_view name) {
    context_ = {};
    expression_nodes_.clear();
    live_values_ = {{name, ExpressionContext::get_net_input()}};
  }

  /// Whether the node is the last consumer of z and of 1 - z, and concatenates them.
  bool is_binary_probabilities(const Node& node) {
    const auto is_last_use = [&](std::size_t index, const Polynomial& expected) {
      const auto value = live_values_.find(node.input(index));
      return value != live_values_.end() && use_counts_[value->first] == 1 &&
             value->second.is_close_to(expected);
    };
    const Polynomial z = ExpressionContext::get_net_input();
    return node.op == "Concat" && node.inputs.size() == 2 && live_values_.size() == 2 &&
           is_last_use(0, 1 - z) && is_last_use(1, z);
  }

  /// Adds an elementwise node to the expression, and converts the expression once it is a whole activation.
  void extend_expression(const Node& node, const std::vector<std::size_t>& sample_indices, int type) {
    const bool is_pass_through = node.is_any_of("Identity Dropout Cast CastLike");
    if (!(is_pass_through || node.is_any_of("Add Sum Sub Mul Div Neg Pow Sqrt Reciprocal Exp Log Erf Tanh "
                                            "Sigmoid Softplus Relu Max Min Greater Where")) ||
        expression_nodes_.size() == max_expression_nodes) {
      if (live_values_.size() == 1 && !expression_nodes_.empty()) refuse_expression("its input");
      refuse_branch(node);
    }
    std::vector<Polynomial> operands;
    for (std::size_t index = 0; index < (is_pass_through ? 1 : node.inputs.size()); ++index) {
      const auto value = live_values_.find(node.input(index));
      operands.push_back(value != live_values_.end()
                             ? value->second
                             : Polynomial(converter_->get_uniform_input(node, index)));
    }
    const Polynomial& result = live_values_[node.outputs[0]] = context_.apply_operator(node, operands);
    expression_nodes_.push_back(&node);
    for (const std::size_t index : sample_indices) {
      if (--use_counts_[node.input(index)] == 0) live_values_.erase(node.input(index));
    }
    if (live_values_.size() > 1 || type == element::boolean) return;
    if (const std::optional<ScaledActivation> activation = context_.match_activation(result)) {
      converter_->apply_activation(*activation);
      start_expression(node.outputs[0]);
    }
  }

  [[noreturn]] void refuse_expression(const char* subject) const {
    std::string operators;
    for (const Node* node : expression_nodes_)
      operators += (operators.empty() ? "" : ", ") + excerpt(node->op);
    fail(subject, " is computed by ", operators, ", which is not a supported activation");
  }

  [[noreturn]] void refuse_branch(const Node& node) const {
    const auto join = std::find_if(std::ranges::find(nodes_, &node), nodes_.end(),
                                   [&](const Node* later) { return find_sample_inputs(*later).size() > 1; });
    fail("it is on a branch that ends at the operator ",
         excerpt(join == nodes_.end() ? node.op : (*join)->op), "; only a chain of layers is supported");
  }

  const Graph& graph_;
  ConstantFolder& constants_;
  std::vector<const Node*> nodes_;  // Those that depend on the input, or on its shape.
  std::map<std::string_view, std::size_t>
      use_counts_;  // The unvisited consumers of each sample-dependent value.
  std::optional<LayerConverter> converter_;
  ExpressionContext context_;
  std::vector<const Node*> expression_nodes_;
  std::map<std::string_view, Polynomial> live_values_;  // Those with unvisited consumers, as functions of z.
};

inline Names read_names(const Message& file) {
  const auto entries = file.entries(model::metadata);
  Names names;
  for (const auto& [key, member] : name_lists) {
    std::vector<std::string>& list = names.*member;
    while (entries.contains(text(key, list.size()))) list.emplace_back(entries.at(text(key, list.size())));
  }
  return names;
}

/// `path` is empty for a stream. `max_bytes` includes the size of `source`.
template <class T>
Mlp<T> import_network(const Source& source, const std::filesystem::path& path, std::uint64_t max_bytes) {
  try {
    const Message file(source.bytes);
    const Graph graph(file);
    ValueBudget budget;
    budget.add_file_bytes(source.bytes.size());
    TensorReader reader(path, max_bytes - source.bytes.size(), budget);
    ConstantFolder constants(graph, reader, budget);
    Names names = read_names(file);
    Importer importer(graph, select_output(graph, constants, names.classes), constants, budget);
    Mlp<T> net = importer.layers().build_network<T>();
    net.set_names(std::move(names));
    return net;
  } catch (const protozero::exception& error) {
    source.fail("corrupt, or not an ONNX file: ", error.what());
  } catch (const Error& error) {
    source.fail(error.what());
  }
}

}  // namespace ganglion::detail::onnx
