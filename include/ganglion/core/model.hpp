// What all models share: value semantics, names, and the concepts that state their interface.
#pragma once

#include "ganglion/core/arguments.hpp"
#include "ganglion/core/names.hpp"

namespace ganglion {

/// A model is a value with a scalar type, a number of inputs and names. `train` accepts any of ours.
template <class Model>
concept NeuralModel = std::copyable<Model> && requires(Model model, const Model constant) {
  typename Model::Scalar;
  { constant.inputs() } -> std::same_as<Index>;
  { constant.names() } -> std::same_as<const Names&>;
  model.set_names(Names());
};

/// A model that learns outputs from targets or labels: Neuron, Perceptron, Mlp, Cmac and Rbf.
template <class Model, class T = typename Model::Scalar>
concept SupervisedModel =
    NeuralModel<Model> && requires(Model model, const Model constant, Vector<T> x, Vector<T> y, Matrix<T> X) {
      { constant.outputs() } -> std::same_as<Index>;
      { constant.classes() } -> std::same_as<Index>;
      constant(x);
      constant.evaluate(x, y);
      constant.predict(X);
      { constant.classify(X) } -> std::same_as<Eigen::VectorXi>;
      model.learn(x, y, T());
      model.learn(x, 0, T());
    };

/// A supervised model that gives its outputs' derivatives by its inputs: Mlp, Cmac and Rbf.
template <class Model, class T = typename Model::Scalar>
concept DifferentiableModel =
    SupervisedModel<Model> && requires(const Model model, Vector<T> x, Matrix<T> J) {
      { model.jacobian(x) } -> std::same_as<Matrix<T>>;
      model.jacobian(x, J);
    };

namespace detail {

/// Holds a class's data members in one struct. An assignment succeeds or changes nothing, and a call on an
/// object that was moved from is an error.
template <class Impl>
class ValueBase {
 public:
  ValueBase(const ValueBase&) = default;
  ValueBase(ValueBase&& other) noexcept
      : impl_(std::move(other.impl_)), is_valid_(std::exchange(other.is_valid_, false)) {}
  ~ValueBase() = default;

  ValueBase& operator=(const ValueBase& other) { return *this = ValueBase(other); }

  ValueBase& operator=(ValueBase&& other) noexcept {
    static_assert(std::is_nothrow_move_assignable_v<Impl>);
    if (this == &other) return *this;
    impl_ = std::move(other.impl_);
    is_valid_ = std::exchange(other.is_valid_, false);
    return *this;
  }

  /// The library's own access to the data members; not public interface.
  GANGLION_INLINE friend Impl& get_impl(ValueBase& value) { return value.impl(); }
  GANGLION_INLINE friend const Impl& get_impl(const ValueBase& value) { return value.impl(); }

 protected:
  explicit ValueBase(Impl impl) : impl_(std::move(impl)) {}

  GANGLION_INLINE const Impl& impl() const {
    require(is_valid_, "object: expected a usable one, got one that was moved from");
    return impl_;
  }

  GANGLION_INLINE Impl& impl() { return const_cast<Impl&>(std::as_const(*this).impl()); }

 private:
  Impl impl_;
  bool is_valid_ = true;
};

/// The same with the names that every model carries.
template <class Impl>
class ModelBase : public ValueBase<Impl> {
 public:
  ModelBase(const ModelBase&) = default;
  ModelBase(ModelBase&&) noexcept = default;
  ~ModelBase() = default;

  ModelBase& operator=(const ModelBase& other) { return this == &other ? *this : *this = ModelBase(other); }

  ModelBase& operator=(ModelBase&& other) noexcept {
    names_ = std::exchange(other.names_, {});
    ValueBase<Impl>::operator=(std::move(other));
    return *this;
  }

  /// The names of the columns and classes.
  const Names& names() const { return names_; }

 protected:
  explicit ModelBase(Impl impl) : ValueBase<Impl>(std::move(impl)) {}

  void assign_names(Names names, Index input_count, Index output_count, Index class_count) {
    require_names(names, input_count, output_count, class_count);
    assign_names(std::move(names));
  }

  void assign_names(Names names) { names_ = std::move(names); }

 private:
  Names names_;
};

/// How labels and outputs correspond. With several outputs, that of the label is 1 and the others are
/// `off_value`. A single output is 1 for the label 1, and `off_value` for the label 0.
template <class T>
struct LabelEncoding {
  Index output_count;
  T off_value = 0;

  Index class_count() const { return std::max<Index>(output_count, 2); }

  T encode(Index label, Index output) const {
    // A lookup, because compilers turn a choice into a branch, which labels defeat.
    const T values[] = {off_value, 1};
    return values[label == (output_count == 1 ? 1 : output) ? 1 : 0];
  }

  int decode(const T* outputs) const {
    if (output_count == 1) return *outputs > (1 + off_value) / 2 ? 1 : 0;
    return static_cast<int>(std::max_element(outputs, outputs + output_count) - outputs);
  }

  /// The label of each row of contiguous outputs.
  Eigen::VectorXi decode_rows(const T* outputs, Index row_count) const {
    Eigen::VectorXi labels(row_count);
    for (Index row = 0; row < row_count; ++row) labels[row] = decode(outputs + row * output_count);
    return labels;
  }

  /// The targets for a number that is passed to learn(): the value of a single output, or the label among
  /// several.
  template <class Number>
  GANGLION_INLINE void write_targets(Number target, T* targets) const {
    *targets = static_cast<T>(target);
    if (output_count == 1) return;
    require(std::is_integral_v<Number> && *targets >= 0 && *targets < static_cast<T>(output_count),
            "target: expected a vector of ", output_count, " values or an integer label below that, got ",
            target);
    for (Index j = 0; j < output_count; ++j) targets[j] = encode(static_cast<Index>(target), j);
  }
};

/// A target or a label that is passed as one number.
template <class Number>
concept Arithmetic = std::is_arithmetic_v<Number>;

}  // namespace detail
}  // namespace ganglion
