// Evaluates every node that does not depend on the values of the samples, with a symbolic batch size.
#pragma once

#include "ganglion/io/onnx/graph.hpp"
#include "ganglion/io/onnx/shape_inference.hpp"
#include "ganglion/io/onnx/tensor_reader.hpp"

namespace ganglion::detail::onnx {

/// What is known of a value without its elements.
struct TensorType {
  int element_type = 0;
  Shape shape;
};

class ConstantFolder {
 public:
  ConstantFolder(const Graph& graph, TensorReader& reader, ValueBudget& budget)
      : graph_(graph), reader_(reader), budget_(budget) {}

  bool is_constant(std::string_view name) const {
    return constants_.contains(name) || graph_.initializers.contains(name);
  }

  /// An initializer or a folded value of any kind.
  const Tensor& get_tensor(std::string_view name) {
    require(is_constant(name), "expected a constant, got the value ", excerpt(name));
    if (!constants_.contains(name)) {
      const auto& [message, is_sparse] = graph_.initializers.at(name);
      constants_[name] = is_sparse ? reader_.read_sparse(message) : reader_.read_dense(message);
    }
    return constants_[name];
  }

  /// A numeric constant input whose shape does not depend on the batch size.
  const Tensor& get_operand(const Node& node, std::size_t index) {
    const Tensor& operand = get_tensor(node.input(index));
    require(operand.type != element::string && operand.expanded_shape.empty(),
            "expected a numeric constant of a fixed shape, got the value ", excerpt(node.input(index)));
    budget_.consume(operand.size());
    return operand;
  }

  TensorType get_type(std::string_view name) {
    if (const auto entry = sample_types.find(name); entry != sample_types.end()) return entry->second;
    const Tensor& constant = get_tensor(name);
    return {constant.type,
            constant.expanded_shape.empty() ? to_shape(constant.dims) : constant.expanded_shape};
  }

  /// The target element type of a Cast or CastLike node.
  int get_cast_type(const Node& node) {
    return node.op == "Cast" ? static_cast<int>(node.get_integer("to", 0))
                             : get_type(node.input(1)).element_type;
  }

  /// The result shape of a Reshape, Flatten, Squeeze or Unsqueeze node.
  Shape infer_shape(const Node& node, const Shape& shape) {
    if (node.op == "Flatten") return infer_flatten(shape, node.get_integer("axis", 1));
    if (node.op == "Squeeze") return infer_squeeze(shape, get_indices(node, "axes", 1));
    if (node.op == "Unsqueeze") return infer_unsqueeze(shape, get_indices(node, "axes", 1));
    return infer_reshape(shape, get_operand(node, 1).to_dimensions(), node.get_integer("allowzero", 0) != 0);
  }

  void fold_node(const Node& node) { constants_[node.outputs[0]] = evaluate_node(node); }

  /// Applies a Gather or Slice node to `source`. It must not index an axis before `first_axis`.
  Tensor select_elements(const Node& node, const Tensor& source, std::size_t first_axis) {
    return node.op == "Gather" ? evaluate_gather(node, source, first_axis)
                               : evaluate_slice(node, source, first_axis);
  }

  Tensor copy_view(const Tensor& source, const StridedView& view) {
    Tensor result = allocate_tensor(source.type, view.dims);
    for (Index i = 0, size = view.size(); i < size; ++i) result.push_back(source, view[i]);
    return result;
  }

  /// The types of the values that depend on the samples, which Shape, Size and CastLike read.
  std::map<std::string_view, TensorType> sample_types;

 private:
  static constexpr int max_batch_exponent = 4;

  Tensor evaluate_node(const Node& node) {
    if (node.op == "Constant") return read_constant(node);
    if (node.is_any_of("Shape Size")) return evaluate_shape(node);
    if (node.is_any_of("ConstantOfShape Expand")) return evaluate_expand(node);
    if (node.op == "Concat") return evaluate_concat(node);
    if (node.is_any_of("Gather Slice")) return select_elements(node, get_operand(node, 0), 0);
    if (node.op == "ReduceProd") return evaluate_product(node);
    if (node.is_any_of("Add Sub Mul Div Pow Equal Greater Where Neg Sqrt Reciprocal Exp Log"))
      return evaluate_elementwise(node);
    if (node.op == "Transpose") {
      const Tensor& source = get_operand(node, 0);
      return copy_view(source, StridedView(source.dims).transpose(get_permutation(node, source.dims.size())));
    }
    if (node.is_any_of("Reshape Flatten Squeeze Unsqueeze")) {
      Tensor result = get_operand(node, 0);
      result.dims = to_dims(infer_shape(node, to_shape(result.dims)));
      return result;
    }
    require(node.is_any_of("Identity Cast CastLike"), "it is not supported on constants");
    Tensor result = get_tensor(node.input(0));
    budget_.consume(result.size() + std::ssize(result.strings));
    if (node.op != "Identity") convert_elements(result, get_cast_type(node));
    return result;
  }

  /// An empty tensor with capacity for `dims`.
  Tensor allocate_tensor(int type, const Indices& dims) {
    const Index size = count_elements(to_shape(dims)).factor;
    budget_.consume(size);
    Tensor result{type, dims};
    result.values.reserve(to_size(size));
    return result;
  }

  /// A list that is the attribute `name` in early opsets, and the optional input `index` in later ones.
  Indices get_indices(const Node& node, std::string_view name, std::size_t index) {
    return node.input(index).empty() ? node.get_integers(name).indices() : get_operand(node, index).indices();
  }

  /// Rounds or truncates each element as a conversion to `type` does.
  static void convert_elements(Tensor& tensor, int type) {
    const int bits = get_integer_bits(type);
    require(tensor.type != element::string && (bits != 0 || is_float_or_double(type)),
            "expected numbers and a result of type float, double, integer or bool, got ONNX data type ",
            type);
    if (bits > -32) tensor.numbers();  // Only int32 and int64 can hold a multiple of the batch size.
    const double limit = std::ldexp(1.0, bits < 0 ? -bits - 1 : bits);
    for (double& value : tensor.values) {
      if (type == element::float32) value = static_cast<double>(static_cast<float>(value));
      if (bits == 0) continue;
      require_finite_number("an integer element", value);
      value = type == element::boolean ? (value != 0 ? 1 : 0) : std::trunc(value);
      // A saturated int64 is valid as the end of a slice, and evaluate_elementwise refuses it.
      require((type == element::int64 ? value <= limit : value < limit) && value >= (bits < 0 ? -limit : 0),
              "the value ", value, " overflows ONNX data type ", type);
    }
    tensor.type = type;
  }

  Tensor read_constant(const Node& node) {
    require(node.attributes.size() == 1, "expected one attribute, got ", node.attributes.size());
    const std::string_view name = node.attributes.begin()->first;
    if (name == "value")
      return reader_.read_dense(node.get_attribute(name, attribute_type::tensor).message(attribute::tensor));
    if (name == "sparse_value")
      return reader_.read_sparse(
          node.get_attribute(name, attribute_type::sparse_tensor).message(attribute::sparse_tensor));
    if (name == "value_floats") return node.get_reals(name);
    if (name == "value_ints") return node.get_integers(name);
    if (name == "value_float")
      return make_tensor(element::float32, std::vector{node.get_real(name, 0)}, true);
    if (name == "value_int") {
      const std::int64_t number =
          node.get_attribute(name, attribute_type::integer).integer(attribute::integer);
      return make_tensor(element::int64, std::vector{number}, true);
    }
    if (name == "value_string") return {.type = element::string, .strings = {node.get_string(name, "")}};
    const auto strings = node.get_attribute(name, attribute_type::strings).strings(attribute::strings);
    return {.type = element::string, .dims = {std::ssize(strings)}, .strings = strings};
  }

  Tensor evaluate_shape(const Node& node) {
    Shape shape = get_type(node.input(0)).shape;
    if (node.op == "Size") shape = {count_elements(shape)};
    const Index rank = std::ssize(shape);
    const auto get_bound = [&](const char* name, Index fallback) {
      const Index bound = node.get_integer(name, fallback);
      return std::clamp<Index>(bound < 0 ? bound + rank : bound, 0, rank);
    };
    Tensor result{element::int64};
    for (Index axis = get_bound("start", 0); axis < get_bound("end", rank); ++axis)
      result.push_back(static_cast<double>(shape[to_size(axis)].factor), shape[to_size(axis)].batch_exponent);
    if (node.op == "Shape") result.dims = {result.size()};
    return result;
  }

  Tensor evaluate_expand(const Node& node) {
    Tensor source = make_tensor(element::float32, std::vector{0.0});
    if (node.op == "Expand") source = get_operand(node, 0);
    if (node.attributes.contains("value"))
      source =
          reader_.read_dense(node.get_attribute("value", attribute_type::tensor).message(attribute::tensor));
    if (node.op == "ConstantOfShape") source = make_tensor(source.type, std::vector{source.scalar()}, true);
    Shape shape = get_operand(node, node.inputs.size() - 1).to_dimensions();
    if (shape.size() < source.dims.size())
      shape.insert(shape.begin(), source.dims.size() - shape.size(), Dimension{1});
    Indices dims = broadcast_dims(to_dims(shape), source.dims);
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (shape[axis] == Dimension{1}) shape[axis] = {dims[axis]};
      dims[axis] = shape[axis].batch_exponent > 0 ? 1 : shape[axis].factor;
    }
    Tensor result = copy_view(source, StridedView(source.dims).broadcast(dims));
    if (count_elements(shape).batch_exponent > 0) result.expanded_shape = shape;
    return result;
  }

  Tensor evaluate_concat(const Node& node) {
    const Tensor& first = get_operand(node, 0);
    const std::size_t axis = normalize_axis(node.get_integer("axis", max_rank), first.dims.size());
    std::vector<const Tensor*> parts;
    Indices dims = first.dims;
    dims[axis] = 0;
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
      const Tensor& part = get_operand(node, index);
      Indices expected = first.dims;
      if (part.dims.size() == expected.size()) expected[axis] = part.dims[axis];
      require(part.dims == expected, "expected inputs whose shapes differ only on axis ", axis);
      dims[axis] = std::min(dims[axis] + part.dims[axis], max_element_count);
      if (part.size() > 0) parts.push_back(&part);
    }
    Tensor result = allocate_tensor(first.type, dims);
    const Index block_count =
        parts.empty() ? 0 : infer_flatten(to_shape(dims), static_cast<Index>(axis))[0].factor;
    for (Index block = 0; block < block_count; ++block) {
      for (const Tensor* part : parts) {
        const Index block_size = part->size() / block_count;
        for (Index i = 0; i < block_size; ++i) result.push_back(*part, block * block_size + i);
      }
    }
    return result;
  }

  Tensor evaluate_gather(const Node& node, const Tensor& source, std::size_t first_axis) {
    const Tensor& selection = get_operand(node, 1);
    const std::size_t axis = normalize_axis(node.get_integer("axis", 0), source.dims.size());
    require(axis >= first_axis, "expected an axis within a sample, got the batch axis ", axis);
    const Index length = source.dims[axis], stride = StridedView(source.dims).strides[axis];
    Indices dims = source.dims, indices = selection.indices();
    dims.insert(dims.erase(dims.begin() + static_cast<Index>(axis)), selection.dims.begin(),
                selection.dims.end());
    for (Index& index : indices) {
      require_between("indices", index, -length, length - 1);
      if (index < 0) index += length;
    }
    Tensor result = allocate_tensor(source.type, dims);
    for (Index block = 0; block < source.size(); block += length * stride) {
      for (const Index index : indices) {
        for (Index i = 0; i < stride; ++i) result.push_back(source, block + index * stride + i);
      }
    }
    return result;
  }

  Tensor evaluate_slice(const Node& node, const Tensor& source, std::size_t first_axis) {
    const Indices starts = get_indices(node, "starts", 1), ends = get_indices(node, "ends", 2);
    Indices axes = get_indices(node, "axes", 3), steps = get_indices(node, "steps", 4);
    if (steps.empty()) steps.resize(starts.size(), 1);
    if (axes.empty()) {
      axes.resize(starts.size());
      std::ranges::iota(axes, 0);
    }
    require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
            "expected starts, ends, axes and steps of one length");
    StridedView view(source.dims);
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const std::size_t axis = normalize_axis(axes[i], view.dims.size());
      const Index length = view.dims[axis], step = steps[i], last = step > 0 ? length : length - 1;
      require(step != 0, "steps: expected nonzero values");
      require(axis >= first_axis || (starts[i] == 0 && ends[i] == max_element_count && step == 1),
              "expected an axis within a sample, got the batch axis ", axis);
      const auto clamp_bound = [&](Index bound, Index min_bound) {
        return std::min(std::max(bound < 0 ? bound + length : bound, min_bound), last);
      };
      const Index start = clamp_bound(starts[i], 0), end = clamp_bound(ends[i], step > 0 ? 0 : -1);
      view.dims[axis] = std::max<Index>((end - start + step - (step > 0 ? 1 : -1)) / step, 0);
      if (view.dims[axis] > 0) view.offset += start * view.strides[axis];
      if (view.dims[axis] > 1) view.strides[axis] *= step;
    }
    return copy_view(source, view);
  }

  /// The product of a vector of dimensions.
  Tensor evaluate_product(const Node& node) {
    const Tensor& source = get_operand(node, 0);
    require(source.dims.size() == 1 && source.type == element::int64, "it is supported only on a shape");
    for (const Index axis : get_indices(node, "axes", 1)) normalize_axis(axis, 1);
    const Dimension product = count_elements(source.to_dimensions());
    require(product.batch_exponent <= max_batch_exponent, "the batch size is a factor too many times");
    Tensor result{source.type, node.get_integer("keepdims", 1) != 0 ? Indices{1} : Indices{}};
    result.push_back(static_cast<double>(product.factor), product.batch_exponent);
    return result;
  }

  /// The function of an elementwise operator. A unary one ignores `b`.
  static double compute_element(std::string_view op, double a, double b) {
    if (op == "Mul") return a * b;
    if (op == "Div") return a / b;
    if (op == "Add") return a + b;
    if (op == "Sub") return a - b;
    if (op == "Pow") return std::pow(a, b);
    if (op == "Equal") return a == b ? 1 : 0;
    if (op == "Greater") return a > b ? 1 : 0;
    if (op == "Neg") return -a;
    if (op == "Sqrt") return std::sqrt(a);
    if (op == "Reciprocal") return 1 / a;
    return op == "Exp" ? std::exp(a) : std::log(a);
  }

  /// The power of the batch size N in `op`(a N^p, b N^q). Fails if the result is not of that form.
  static int compute_batch_exponent(std::string_view op, double a, int p, double b, int q) {
    if (p == 0 && q == 0) return 0;
    if (op == "Mul" && p + q <= max_batch_exponent) return p + q;
    if (op == "Div" && p >= q && b != 0 && std::fmod(a, b) == 0) return p - q;
    if ((op == "Add" || op == "Sub") && p == q) return p;
    require(op == "Equal" && (p == q || a * b < 0), "it is not supported on the batch size");
    return 0;
  }

  Tensor evaluate_elementwise(const Node& node) {
    Indices dims;
    for (std::size_t index = 0; index < node.inputs.size(); ++index)
      dims = broadcast_dims(dims, get_operand(node, index).dims);
    std::vector<Tensor> operands;
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
      const Tensor& operand = get_operand(node, index);
      operands.push_back(copy_view(operand, StridedView(operand.dims).broadcast(dims)));
    }
    const bool is_selection = node.op == "Where";
    const Tensor &left = operands[is_selection ? 1 : 0], &right = operands.back();
    Tensor result = allocate_tensor(left.type, dims);
    for (std::size_t i = 0; i < left.values.size(); ++i) {
      if (is_selection) {
        result.push_back(operands[0].values[i] != 0 ? left : right, static_cast<Index>(i));
        continue;
      }
      const double a = left.values[i], b = right.values[i], value = compute_element(node.op, a, b);
      require(is_float_or_double(left.type) ||
                  std::max({std::abs(a), std::abs(b), std::abs(value)}) <= max_exact_integer,
              "expected integers below 2^53, got the operands ", a, " and ", b);
      result.push_back(
          value, compute_batch_exponent(node.op, a, left.batch_exponents[i], b, right.batch_exponents[i]));
    }
    convert_elements(result, node.is_any_of("Equal Greater") ? element::boolean : left.type);
    return result;
  }

  const Graph& graph_;
  TensorReader& reader_;
  ValueBudget& budget_;
  std::map<std::string_view, Tensor> constants_;
};

}  // namespace ganglion::detail::onnx
