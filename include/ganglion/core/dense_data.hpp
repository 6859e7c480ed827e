// The types that public calls accept as data, and their conversion to Eigen expressions.
#pragma once

#include "ganglion/core/error.hpp"
#include "ganglion/core/view.hpp"

#include <ranges>

namespace ganglion {
namespace detail {

template <class Derived>
void accept_eigen_dense(const Eigen::DenseBase<Derived>&);

template <class Data>
concept EigenDense = requires(const Data& data) { detail::accept_eigen_dense(data); };

/// A strided std::mdspan of rank 1 or 2, recognized by its members since cross compilers may lack the header.
template <class Data>
concept StridedSpan = requires {
  requires Data::is_always_strided() && (Data::rank() == 1 || Data::rank() == 2);
  requires std::same_as<typename Data::reference, typename Data::element_type&>;
  requires std::same_as<typename Data::data_handle_type, typename Data::element_type*>;
};

template <class Data>
concept NumberRange = !EigenDense<Data> && std::ranges::sized_range<const Data> &&
                      std::is_arithmetic_v<std::ranges::range_value_t<const Data>>;

template <class Data>
concept RowRange = !EigenDense<Data> && std::ranges::sized_range<const Data> &&
                   std::is_arithmetic_v<std::ranges::range_value_t<std::ranges::range_value_t<const Data>>>;

}  // namespace detail

/// What a call accepts as a vector or a matrix: a dense Eigen expression, a std::mdspan of rank 1 or 2, a
/// sized range of numbers such as a std::vector, std::array or std::span, or a sized range of such rows.
/// Where a matrix is expected, a range of numbers is one column.
template <class Data>
concept DenseData = detail::EigenDense<Data> || detail::StridedSpan<Data> || detail::NumberRange<Data> ||
                    detail::RowRange<Data>;

namespace detail {

/// Whether an Eigen type's data() and strides describe its values. DirectAccessBit does not say so: Eigen 3.4
/// sets it for reshaped views, and Eigen 5 for indexed views, whose strides can be wrong.
template <class Expression>
inline constexpr bool has_exact_strides = std::is_base_of_v<Eigen::PlainObjectBase<Expression>, Expression>;
template <class Expression>
inline constexpr bool has_exact_strides<const Expression> = has_exact_strides<Expression>;
template <class Plain, int Alignment, class Stride>
inline constexpr bool has_exact_strides<Eigen::Map<Plain, Alignment, Stride>> = true;
template <class Plain, int Alignment, class Stride>
inline constexpr bool has_exact_strides<Eigen::Ref<Plain, Alignment, Stride>> = true;
template <class Nested, int Rows, int Columns, bool IsPanel>
inline constexpr bool has_exact_strides<Eigen::Block<Nested, Rows, Columns, IsPanel>> =
    has_exact_strides<Nested>;
template <class Nested>
inline constexpr bool has_exact_strides<Eigen::Transpose<Nested>> = has_exact_strides<Nested>;
template <class Nested>
inline constexpr bool has_exact_strides<Eigen::ArrayWrapper<Nested>> = has_exact_strides<Nested>;
template <class Nested>
inline constexpr bool has_exact_strides<Eigen::MatrixWrapper<Nested>> = has_exact_strides<Nested>;

/// An Eigen::Map of Plain<Element>, which is read-only if Element is const.
template <template <class> class Plain, class Element, class Stride = Eigen::Stride<0, 0>>
using MapOf = Eigen::Map<
    std::conditional_t<std::is_const_v<Element>, const Plain<std::remove_const_t<Element>>, Plain<Element>>,
    Eigen::Unaligned, Stride>;

/// Whether as_eigen() must copy.
template <class Data>
concept Scattered = RowRange<Data> || (NumberRange<Data> && !std::ranges::contiguous_range<const Data>);

/// The data as an Eigen expression: itself, a map of its memory, or a copy if it is scattered.
template <class Reference, class Data = std::remove_const_t<Reference>>
GANGLION_INLINE decltype(auto) as_eigen(Reference& data) {
  if constexpr (EigenDense<Data>) {
    return data.derived();
  } else if constexpr (StridedSpan<Data>) {
    using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    constexpr std::size_t last = Data::rank() - 1;
    return MapOf<Matrix, typename Data::element_type, Stride>(
        data.data_handle(), static_cast<Index>(data.extent(0)),
        last > 0 ? static_cast<Index>(data.extent(last)) : 1,
        Stride(static_cast<Index>(data.stride(0)), static_cast<Index>(data.stride(last))));
  } else if constexpr (!Scattered<Data>) {
    return MapOf<Vector, std::remove_pointer_t<decltype(std::ranges::data(data))>>(std::ranges::data(data),
                                                                                   std::ranges::ssize(data));
  } else if constexpr (NumberRange<Data>) {
    Vector<std::ranges::range_value_t<Data>> copy(std::ranges::ssize(data));
    std::ranges::copy(std::as_const(data), copy.data());
    return copy;
  } else {
    Matrix<std::ranges::range_value_t<std::ranges::range_value_t<Data>>> copy;
    for (Index row = 0; const auto& values : std::as_const(data)) {
      const Index length = std::ranges::distance(values);
      if (row == 0) copy.resize(std::ranges::ssize(data), length);
      require(length == copy.cols(), "data: expected ", copy.cols(), " values in each row, as in row 0, got ",
              length, " in row ", row);
      std::ranges::copy(values, copy.data() + row++ * length);
    }
    return copy;
  }
}

template <class Data>
using EigenType = std::remove_cvref_t<decltype(as_eigen(std::declval<const std::remove_cvref_t<Data>&>()))>;

template <class Data>
using ScalarOf = std::remove_const_t<typename EigenType<Data>::Scalar>;

/// Whether the data can be read in place through a pointer and strides.
template <class Data>
inline constexpr bool is_stored = has_exact_strides<EigenType<Data>> && !Scattered<std::remove_cvref_t<Data>>;

template <class Data>
  requires is_stored<Data>
View<ScalarOf<Data>> make_view(const Data& data) {
  const auto& matrix = as_eigen(data);
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(),
          matrix.cols() == 1 ? 1 : matrix.colStride()};
}

/// Evaluates an Eigen expression into row-major memory.
template <class T, class Expression>
GANGLION_INLINE void evaluate_into(T* destination, const Expression& values) {
  using Plain = std::conditional_t<Expression::ColsAtCompileTime == 1, Vector<T>, Matrix<T>>;
  // Without the identity, Eigen 3.4's assignment would call data() on indexed views, which lack it.
  Eigen::Map<Plain>(destination, values.rows(), values.cols()) =
      values.unaryExpr([](T value) { return value; });
}

}  // namespace detail
}  // namespace ganglion
