// Where the values of one sample are in a tensor that holds a batch.
#pragma once

#include "ganglion/io/onnx/tensor.hpp"

namespace ganglion::detail::onnx {

/// The tensor's elements, in row-major order, are one sample after another, so reshaping never moves them.
/// The exception is a transposed matrix, which has one sample in each column.
struct SampleLayout {
  /// The start of the longest run of trailing axes that hold `width` elements together.
  std::size_t find_first_sample_axis(Index width) const {
    for (std::size_t axis = 0; axis <= shape.size(); ++axis) {
      if (count_elements(std::span(shape).subspan(axis)) == Dimension{width}) return axis;
    }
    fail("expected trailing axes with one sample of ", width, " values, got the shape ", format_shape(shape));
  }

  /// Fails unless the axes in [first, last) hold exactly one sample.
  void require_sample_axes(std::size_t first, std::size_t last, Index width) const {
    const std::span<const Dimension> axes = shape;
    require(
        count_elements(axes.subspan(first, last - first)) == Dimension{width} &&
            (is_transposed ? first == 0 && last == 1 : count_elements(axes.subspan(last)) == Dimension{1}),
        "expected axis ", first, " of the shape ", format_shape(shape), " to span one sample of ", width,
        " values");
  }

  /// Broadcasts `constant` against the tensor, and returns its value for each element of a sample.
  Eigen::VectorXd broadcast_constant(const Tensor& constant, Index width, ValueBudget& budget) {
    require(constant.type != element::string &&
                (constant.expanded_shape.empty() || constant.expanded_shape == shape),
            "expected a numeric constant that broadcasts to the shape ", format_shape(shape));
    require_finite_values("constant", constant.numbers().data(), constant.size());
    if (constant.dims.size() > shape.size() && !is_transposed)
      shape.insert(shape.begin(), constant.dims.size() - shape.size(), Dimension{1});
    // A batch axis of a fixed size keeps the constant's size, so that its samples can be compared.
    const std::size_t first = is_transposed ? 0 : find_first_sample_axis(width),
                      last = is_transposed ? 1 : shape.size();
    Indices dims = to_dims(shape), constant_dims = constant.dims;
    if (constant_dims.size() < dims.size())
      constant_dims.insert(constant_dims.begin(), dims.size() - constant_dims.size(), 1);
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if ((axis < first || axis >= last) && (constant_dims[axis] == 1 || shape[axis].batch_exponent > 0))
        dims[axis] = 1;
    }
    StridedView view = StridedView(constant.dims).broadcast(dims);
    if (is_transposed) view.transpose({1, 0});
    budget.consume(view.size());
    Eigen::VectorXd values(width);
    for (Index i = 0, size = view.size(); i < size; ++i) {
      const double value = constant.values[to_size(view[i])];
      require(i < width || value == values[i % width],
              "expected a constant that is the same for each sample");
      values[i % width] = value;
    }
    return values;
  }

  /// Permutes the axes, and returns the resulting permutation of a sample's elements.
  StridedView transpose(const Indices& permutation, Index width) {
    const Shape source = shape;
    const std::size_t first = is_transposed ? 0 : find_first_sample_axis(width);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = source[to_size(permutation[axis])];
    if (is_transposed ||
        (permutation == Indices{1, 0} && source[1] == Dimension{width} && source[0] != Dimension{1})) {
      is_transposed = is_transposed != (permutation[0] == 1);
      return StridedView({width});
    }
    // Axes of size 1 can go anywhere. The other batch axes must stay first, in their order.
    Indices dims = to_dims(source), order;
    for (const Index axis : permutation) {
      if (source[to_size(axis)] != Dimension{1}) order.push_back(std::min(axis, static_cast<Index>(first)));
    }
    require(std::ranges::is_sorted(order), "it moves a batch axis of the shape ", format_shape(source));
    std::fill_n(dims.begin(), first, 1);
    return StridedView(dims).transpose(permutation);
  }

  Shape shape;
  bool is_transposed = false;
};

}  // namespace ganglion::detail::onnx
