// The arguments of public calls, converted to pointers and strides and checked.
#pragma once

#include "ganglion/core/check.hpp"
#include "ganglion/core/dense_data.hpp"
#include "ganglion/core/scratch.hpp"

#include <limits>
#include <memory>

/// The argument `x` as a VectorArgument<T> of `length` values. See GANGLION_ALLOCA for where it may be used.
#define GANGLION_VECTOR_ARGUMENT(name, x, length)                                                     \
  ::ganglion::detail::VectorArgument<T>(                                                              \
      name, x, length,                                                                                \
      !::ganglion::detail::is_contiguous<decltype(x)> && ::ganglion::detail::fits_on_stack<T>(length) \
          ? GANGLION_ALLOCA(::ganglion::detail::to_size(length) * sizeof(T))                          \
          : nullptr)

namespace ganglion::detail {

/// Stops the build with one short message if data and model differ in scalar type.
template <class T, class Data>
constexpr bool require_scalar() {
  constexpr bool is_same = std::is_same_v<T, ScalarOf<Data>>;
  static_assert(is_same,
                "ganglion: the data's scalar type differs from the model's; "
                "pass data.cast<float>() or data.cast<double>(), or change the model's type");
  return is_same;
}

/// A matrix argument. Stored data are viewed in place, for the duration of the call. Anything else is
/// evaluated once, into a matrix that the copies of this view share.
template <class T>
class SharedView : public View<T> {
 public:
  SharedView() = default;
  SharedView(const View<T>& view) : View<T>(view) {}
  GANGLION_NOINLINE explicit SharedView(Matrix<T>&& matrix)
      : storage_(std::make_shared<const Matrix<T>>(std::move(matrix))) {
    View<T>::operator=(make_view(*storage_));
  }

  /// An expression that fits in `staging` is evaluated there, without allocating.
  template <DenseData Data>
  explicit SharedView(const Data& data, Buffer<T>* staging = nullptr) {
    if constexpr (!require_scalar<T, Data>()) {
    } else if constexpr (is_stored<Data>) {
      View<T>::operator=(make_view(data));
    } else {
      const auto& values = as_eigen(data);
      const Index row_count = values.rows(), column_count = values.cols();
      const bool is_staged = staging && values.size() <= staging->size();
      Matrix<T> matrix(is_staged ? 0 : row_count, column_count);
      evaluate_into(is_staged ? staging->data() : matrix.data(), values);
      *this = is_staged ? SharedView(View<T>{staging->data(), row_count, column_count, column_count})
                        : SharedView(std::move(matrix));
    }
  }

  /// Also checks the number of columns.
  SharedView(const char* name, const DenseData auto& data, Index column_count) : SharedView(data) {
    require_columns(name, this->rows, this->columns, column_count);
  }

  bool owns_data() const { return storage_ != nullptr; }

 private:
  std::shared_ptr<const Matrix<T>> storage_;
};

/// An Eigen expression of any integer type as one of int. A value beyond the range of int stays an invalid
/// label.
template <class Expression>
auto cast_labels(const Expression& labels) {
  static_assert(std::is_integral_v<typename Expression::Scalar>, "ganglion: labels must be integers");
  constexpr double max_label = std::numeric_limits<int>::max();
  return labels.unaryExpr([](auto label) {
    return static_cast<int>(std::clamp(static_cast<double>(label), -1.0, double{max_label}));
  });
}

/// Labels as one column of int. `staging` is as for SharedView.
template <DenseData Data>
SharedView<int> make_label_view(const Data& labels, Buffer<int>* staging = nullptr) {
  SharedView<int> view;
  if constexpr (std::is_same_v<ScalarOf<Data>, int>) {
    view = SharedView<int>(labels, staging);
  } else {
    view = SharedView<int>(cast_labels(as_eigen(labels)), staging);
  }
  if (view.rows == 1) static_cast<View<int>&>(view) = view.transposed();
  return view;
}

/// A copy of a row or a column of labels.
Eigen::VectorXi copy_labels(const char* name, const DenseData auto& labels) {
  const SharedView<int> column = make_label_view(labels);
  require_shape(name, column.rows, column.columns, column.rows, 1);
  Eigen::VectorXi copy(column.rows);
  for (Index row = 0; row < column.rows; ++row) copy[row] = column(row, 0);
  return copy;
}

/// Whether the type alone shows that a vector's values are adjacent in memory.
template <class Data>
inline constexpr bool is_contiguous = is_stored<Data> && EigenType<Data>::IsVectorAtCompileTime &&
                                      EigenType<Data>::InnerStrideAtCompileTime == 1;

/// One sample as contiguous values, for the duration of a call. A strided vector or an expression is copied
/// to `stack`, or to the heap if that is null. GANGLION_VECTOR_ARGUMENT creates one.
template <class T>
class VectorArgument {
 public:
  template <DenseData Data>
  GANGLION_INLINE VectorArgument(const char* name, const Data& x, Index length, void* stack = nullptr) {
    if constexpr (require_scalar<T, Data>()) {
      const auto& values = as_eigen(x);
      require_length(name, values, length);
      if constexpr (is_stored<Data>) {
        data_ = values.data();
        if (is_contiguous<Data> || (values.rows() == 1 ? values.colStride() : values.rowStride()) == 1)
          return;
      }
      if (!stack) heap_ = Buffer<T>(length);
      T* const copy = stack ? static_cast<T*>(stack) : heap_.data();
      evaluate_into(copy, values);
      data_ = copy;
    }
  }

  VectorArgument(const VectorArgument&) = delete;
  VectorArgument& operator=(const VectorArgument&) = delete;
  GANGLION_INLINE ~VectorArgument() = default;

  const T* data() const { return data_; }

 private:
  const T* data_ = nullptr;
  Buffer<T> heap_;
};

/// A checked copy of a vector of finite values.
template <class T>
Vector<T> copy_vector(const char* name, const DenseData auto& x, Index length) {
  const VectorArgument<T> values(name, x, length);
  require_finite_values(name, values.data(), length);
  return Vector<T>::Map(values.data(), length);
}

/// The caller's storage for a result, as a writable Eigen expression.
template <class T, class Data>
GANGLION_INLINE decltype(auto) as_output(Data& output) {
  require_scalar<T, Data>();
  static_assert(!Scattered<std::remove_const_t<Data>>,
                "ganglion: an output must be an Eigen object, a std::mdspan or a contiguous range");
  return as_eigen(output);
}

/// Writes get_value(index) for each index below `length` to the caller's row or column.
template <class T>
GANGLION_INLINE void write_vector(const char* name, auto& output, Index length, const auto& get_value) {
  auto&& y = as_output<T>(output);
  require_length(name, y, length);
  const bool is_row = std::remove_cvref_t<decltype(y)>::ColsAtCompileTime != 1 && y.rows() == 1;
  for (Index i = 0; i < length; ++i) (is_row ? y.coeffRef(0, i) : y.coeffRef(i, 0)) = get_value(i);
}

}  // namespace ganglion::detail
