// The result shapes of the operators that only rearrange elements, for constants and samples alike.
#pragma once

#include "ganglion/io/onnx/node.hpp"

namespace ganglion::detail::onnx {

inline Shape infer_reshape(const Shape& shape, Shape target, bool allows_zero) {
  const std::string requested = format_shape(target);
  Dimension* inferred = nullptr;
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    if (target[axis].factor == 0 && !allows_zero && axis < shape.size()) target[axis] = shape[axis];
    if (target[axis] == Dimension{-1} && inferred == nullptr) *(inferred = &target[axis]) = {1};
  }
  const Dimension total = count_elements(shape), known = count_elements(target);
  if (inferred != nullptr && known.factor > 0 && known.batch_exponent <= total.batch_exponent)
    *inferred = {total.factor / known.factor, total.batch_exponent - known.batch_exponent};
  // A graph that declares a symbolic batch size but reshapes to a literal one runs only at that size.
  const Dimension actual = count_elements(target);
  const bool fixes_batch_size = total.batch_exponent > 0 && actual.batch_exponent == 0 && actual.factor > 0 &&
                                actual.factor % total.factor == 0;
  require(actual == total || fixes_batch_size, "cannot reshape ", format_shape(shape), " to ", requested);
  return target;
}

inline Shape infer_flatten(std::span<const Dimension> shape, Index axis) {
  const std::size_t split = axis == std::ssize(shape) ? shape.size() : normalize_axis(axis, shape.size());
  return {count_elements(shape.first(split)), count_elements(shape.subspan(split))};
}

/// Empty `axes` select every dimension of size 1.
inline Shape infer_squeeze(const Shape& shape, const Indices& axes) {
  std::vector<bool> is_selected(shape.size());
  for (const Index axis : axes) is_selected[normalize_axis(axis, shape.size())] = true;
  Shape result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    require(!is_selected[axis] || shape[axis] == Dimension{1}, "cannot squeeze axis ", axis, " of ",
            format_shape(shape));
    if (axes.empty() ? shape[axis] != Dimension{1} : !is_selected[axis]) result.push_back(shape[axis]);
  }
  return result;
}

inline Shape infer_unsqueeze(Shape shape, Indices axes) {
  const std::size_t rank = shape.size() + axes.size();
  require_between("rank", static_cast<Index>(rank), 0, max_rank);
  for (Index& axis : axes) axis = static_cast<Index>(normalize_axis(axis, rank));
  std::ranges::sort(axes);
  require(std::ranges::adjacent_find(axes) == axes.end(), "expected distinct axes");
  for (const Index axis : axes) shape.insert(shape.begin() + axis, Dimension{1});
  return shape;
}

/// The `perm` of a Transpose node, which reverses the axes by default.
inline Indices get_permutation(const Node& transpose, std::size_t rank) {
  Indices reversed(rank);
  std::ranges::iota(reversed | std::views::reverse, 0);
  if (!transpose.attributes.contains("perm")) return reversed;
  Indices permutation = transpose.get_integers("perm").indices();
  require(std::ranges::is_permutation(permutation, reversed), "perm: expected a permutation of ", rank,
          " axes");
  return permutation;
}

}  // namespace ganglion::detail::onnx
