// Constant tensors, shapes with a symbolic batch size, and the index arithmetic on both.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "ganglion/io/onnx/message.hpp"

namespace ganglion::detail::onnx {

inline constexpr Index max_rank = 16, max_element_count = (Index{1} << 30) - 1;
inline constexpr double max_exact_integer = 0x1p53 - 1;

using Indices = std::vector<Index>;

/// Saturates at max_element_count, since exporters write INT64_MAX for the end of an axis.
inline Index to_index(double value) {
  require(is_finite(value), "expected an integer, got ", value);
  return static_cast<Index>(std::clamp<double>(value, -max_element_count, max_element_count));
}

/// The size factor * N^batch_exponent, where N is the symbolic batch size.
struct Dimension {
  Index factor = 1;
  int batch_exponent = 0;

  bool operator==(const Dimension&) const = default;
};

using Shape = std::vector<Dimension>;

inline Dimension count_elements(std::span<const Dimension> shape) {
  require(std::ssize(shape) <= max_rank, "expected a rank of at most ", max_rank, ", got ", shape.size());
  Dimension count;
  double nonzero_product = 1;
  for (const Dimension& dimension : shape) {
    nonzero_product *= static_cast<double>(std::max<Index>(dimension.factor, 1));
    require(dimension.factor >= 0 && nonzero_product < max_element_count,
            "expected non-negative dimensions with fewer than ", max_element_count, " elements in total");
    count = {count.factor * dimension.factor, count.batch_exponent + dimension.batch_exponent};
  }
  return count;
}

inline Shape to_shape(const Indices& dims) {
  Shape shape;
  for (const Index size : dims) shape.push_back({size});
  return shape;
}

/// The dimensions for a batch size of 1.
inline Indices to_dims(std::span<const Dimension> shape) {
  Indices dims;
  for (const Dimension& dimension : shape) dims.push_back(dimension.factor);
  return dims;
}

inline std::string format_shape(const Shape& shape) {
  std::string result;
  for (const auto& [factor, batch_exponent] : shape) {
    result += text(result.empty() ? "" : ", ", batch_exponent > 0 && factor == 1 ? "" : text(factor),
                   batch_exponent > 0 ? "N" : "");
  }
  return "[" + result + "]";
}

/// Resolves a negative axis.
inline std::size_t normalize_axis(Index axis, std::size_t rank) {
  const auto signed_rank = static_cast<Index>(rank);
  require(axis >= -signed_rank && axis < signed_rank, "expected an axis of a tensor of rank ", rank, ", got ",
          axis);
  return to_size(axis < 0 ? axis + signed_rank : axis);
}

inline bool is_float_or_double(int type) { return type == element::float32 || type == element::float64; }

/// The number of bits of an integer or boolean element type, negated if it is signed; 0 for other types.
inline int get_integer_bits(int type) {
  switch (type) {
    case element::boolean: return 1;
    case element::uint8: return 8;
    case element::uint16: return 16;
    case element::uint32: return 32;
    case element::uint64: return 64;
    case element::int8: return -8;
    case element::int16: return -16;
    case element::int32: return -32;
    case element::int64: return -64;
    default: return 0;
  }
}

/// A constant in row-major order. Element i is values[i] * N^batch_exponents[i], so it can hold a shape.
struct Tensor {
  int type = element::float32;
  Indices dims{};
  std::vector<double> values{};
  std::vector<std::uint8_t> batch_exponents{};
  std::vector<std::string_view> strings{};  ///< The elements, if `type` is string.
  /// The true shape if the tensor is expanded along the batch axis, for which `dims` holds 1.
  Shape expanded_shape{};

  Index size() const { return std::ssize(values); }

  void push_back(double value, int batch_exponent = 0) {
    values.push_back(value);
    batch_exponents.push_back(static_cast<std::uint8_t>(batch_exponent));
  }

  void push_back(const Tensor& source, Index index) {
    push_back(source.values[to_size(index)], source.batch_exponents[to_size(index)]);
  }

  /// The values, which must not depend on the batch size.
  const std::vector<double>& numbers() const {
    require(std::ranges::count(batch_exponents, 0) == size(),
            "expected a constant, got a value that depends on the batch size");
    return values;
  }

  Indices indices() const {
    Indices result;
    for (const double value : numbers()) result.push_back(to_index(value));
    return result;
  }

  /// The elements as the dimensions of a shape.
  Shape to_dimensions() const {
    require(size() <= max_rank, "expected a shape of at most ", max_rank, " dimensions, got ", size());
    Shape shape;
    for (std::size_t i = 0; i < values.size(); ++i)
      shape.push_back({to_index(values[i]), batch_exponents[i]});
    return shape;
  }

  double scalar() const {
    require(size() == 1, "expected a scalar constant, got the shape ", format_shape(to_shape(dims)));
    return numbers()[0];
  }
};

/// A scalar or a vector with the given elements.
template <class Number>
Tensor make_tensor(int type, const std::vector<Number>& values, bool is_scalar = false) {
  Tensor result{type, is_scalar ? Indices{} : Indices{std::ssize(values)}};
  for (const Number value : values) result.push_back(static_cast<double>(value));
  return result;
}

/// A view of a row-major array: its element (i, j, ...) is at offset + i * strides[0] + j * strides[1] + ...
struct StridedView {
  explicit StridedView(Indices source_dims) : dims(std::move(source_dims)), strides(dims.size(), 1) {
    for (std::size_t axis = dims.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * dims[axis];
  }

  StridedView& transpose(const Indices& permutation) {
    const StridedView source = *this;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      dims[axis] = source.dims[to_size(permutation[axis])];
      strides[axis] = source.strides[to_size(permutation[axis])];
    }
    return *this;
  }

  StridedView& broadcast(const Indices& target_dims) {
    const auto require_compatible = [&](bool condition) {
      if (!condition)
        fail("cannot broadcast ", format_shape(to_shape(dims)), " to ", format_shape(to_shape(target_dims)));
    };
    require_compatible(dims.size() <= target_dims.size());
    strides.insert(strides.begin(), target_dims.size() - dims.size(), 0);
    dims.insert(dims.begin(), target_dims.size() - dims.size(), 1);
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      require_compatible(dims[axis] == 1 || dims[axis] == target_dims[axis]);
      if (dims[axis] == 1) strides[axis] = 0;
    }
    dims = target_dims;
    return *this;
  }

  Index size() const { return count_elements(to_shape(dims)).factor; }

  /// The source index of the view's element `index`, both in row-major order.
  Index operator[](Index index) const {
    Index source_index = offset;
    for (std::size_t axis = dims.size(); axis-- > 0; index /= dims[axis])
      source_index += index % dims[axis] * strides[axis];
    return source_index;
  }

  Indices dims, strides;
  Index offset = 0;
};

/// The dimensions of the result of multidirectional broadcasting. StridedView::broadcast validates them.
inline Indices broadcast_dims(Indices left, Indices right) {
  if (left.size() < right.size()) std::swap(left, right);
  right.insert(right.begin(), left.size() - right.size(), 1);
  for (std::size_t axis = 0; axis < left.size(); ++axis) {
    if (left[axis] == 1) left[axis] = right[axis];
  }
  return left;
}

/// Limits the values that an import computes, so that a small file cannot exhaust the memory.
class ValueBudget {
 public:
  void add_file_bytes(std::size_t byte_count) {
    limit_ += values_per_file_byte * static_cast<double>(byte_count);
  }

  /// Call it before allocating `row_count` by `column_count` values.
  void consume(Index row_count, Index column_count = 1) {
    value_count_ += static_cast<double>(row_count) * static_cast<double>(column_count);
    require(value_count_ <= limit_, "expected a network in proportion to its file, got one of ", value_count_,
            " values or more");
  }

 private:
  static constexpr double base_limit = 4e6, values_per_file_byte = 6;

  double limit_ = base_limit, value_count_ = 0;
};

}  // namespace ganglion::detail::onnx
