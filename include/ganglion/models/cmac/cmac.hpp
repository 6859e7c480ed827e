#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "ganglion/kernel/copy.hpp"
#include "ganglion/models/cmac/detail/predict.hpp"
#include "ganglion/models/cmac/state.hpp"

namespace ganglion {

/// The cells that an input activates, one in each layer. The output is the intercept plus the sum of
/// strength * weights.row(slot).
template <class T>
struct CmacFeatures {
  Eigen::VectorXi slots{};  ///< Rows of weights(); -1 for a cell that a checked table lacks.
  Vector<T> strengths{};    ///< They sum to the number of layers; each is 1 with a binary field.
};

/// The cerebellar model articulation controller: a table of weights addressed through overlapping blocks.
///
///     y = c H W + b
///
/// The row c holds the strength of each cell at the input, H maps cells to slots, and W has one row of
/// weights for each slot; lms_rule.hpp states this in plain Eigen. The intercept b starts at 0. Calls on one
/// sample allocate nothing, take no lock and do bounded work, unless they return a Vector or a Matrix.
///
///     gn::Cmac<float> cmac({{.min = 0, .max = 1}, {.min = -5, .max = 5}}, {.layers = 16});
///     const std::array x{0.3f, 1.0f};
///     cmac.learn(x, 0.7f, 0.5f);
///     const float y = cmac(x)[0];  // 0.35
///
/// Albus, "A new approach to manipulator control: the cerebellar model articulation controller" (1975). The
/// spline fields are from Lane, Handelman and Gelfand (1992), and the credit assignment is from Su, Tao and
/// Hung (2003).
template <class T>
class Cmac : public detail::ModelBase<detail::CmacImpl<T>> {
  using Impl = detail::CmacImpl<T>;
  using detail::ModelBase<Impl>::impl;

 public:
  using Scalar = T;
  /// A vector with inline storage.
  using Output = Eigen::Matrix<T, Eigen::Dynamic, 1, Eigen::DontAlign, CmacLimits::outputs, 1>;

  /// Starts with every weight at 0.
  explicit Cmac(std::vector<Axis> axes, CmacOptions options = {})
      : detail::ModelBase<Impl>(Impl(detail::CmacLayout<T>(std::move(axes), std::move(options)))) {}

  /// The same from a list. Without this overload, a list of two axes would be ambiguous with a copy.
  explicit Cmac(std::initializer_list<Axis> axes, CmacOptions options = {})
      : Cmac(std::vector<Axis>(axes), std::move(options)) {}

  Index inputs() const { return impl().layout.tiling.inputs; }
  Index outputs() const { return options().outputs; }
  /// The number of labels: one for each output, or 2 for a single output.
  Index classes() const { return impl().label_encoding().class_count(); }
  Index layers() const { return options().layers; }
  /// The rows of weights().
  Index slots() const { return impl().layout.slot_count; }
  Storage storage() const { return impl().layout.storage; }
  const std::vector<Axis>& axes() const { return impl().layout.axes; }
  const CmacOptions& options() const { return impl().layout.options; }
  /// Layers x inputs. A layer puts level q of a continuous axis in block (q + shift) / layers.
  const Eigen::MatrixXi& shifts() const { return impl().layout.shifts; }
  /// How often a cell could not learn because a checked table was full.
  std::int64_t dropped() const { return impl().dropped; }
  /// The number of rows that the default method of train() has learned from and still relies on.
  double prior_weight() const { return impl().prior_weight; }

  /// The outputs where nothing has been learned, to which the active weights are added.
  Vector<T> intercept() const { return impl().intercept.vector(); }
  void set_intercept(const DenseData auto& intercept) {
    impl().intercept.vector() = detail::copy_vector<T>("intercept", intercept, outputs());
  }

  void set_names(Names names) { this->assign_names(std::move(names), inputs(), outputs(), classes()); }

  /// The outputs for one input.
  GANGLION_INLINE Output operator()(const DenseData auto& x) const {
    return make_output([&](T* y) __attribute__((always_inline)) { recall_outputs(impl(), x, y); });
  }

  /// Writes the outputs for one input into y, which must have their number.
  void evaluate(const DenseData auto& x, auto&& y) const {
    if constexpr (detail::is_contiguous<decltype(y)>) {
      auto&& values = detail::as_output<T>(y);
      detail::require_length("y", values, outputs());
      recall_outputs(impl(), x, values.data());
    } else {
      const Output values = (*this)(x);
      detail::write_vector<T>("y", y, values.size(), [&](Index j) { return values[j]; });
    }
  }

  /// Also writes the outputs' derivatives by the inputs into J, of outputs x inputs. Needs a spline field.
  void evaluate(const DenseData auto& x, auto&& y, auto&& J) const {
    detail::require_length("y", detail::as_output<T>(y), outputs());
    differentiate_outputs(impl(), x, detail::as_output<T>(J), [&](const T* values) {
      detail::write_vector<T>("y", y, outputs(), [&](Index j) { return values[j]; });
    });
  }

  /// The outputs' derivatives by the inputs, outputs x inputs. Needs a spline field.
  Matrix<T> jacobian(const DenseData auto& x) const {
    Matrix<T> J(outputs(), inputs());
    jacobian(x, J);
    return J;
  }

  /// The same into a matrix of that shape, without allocating.
  void jacobian(const DenseData auto& x, auto&& J) const {
    differentiate_outputs(impl(), x, detail::as_output<T>(J), [](const T*) {});
  }

  /// One row of outputs for each row of X, on at most `threads` OpenMP threads; 0 is OpenMP's own limit.
  Matrix<T> predict(const DenseData auto& X, int threads = 0) const {
    detail::require_at_least("threads", threads, 0);
    const detail::SharedView<T> rows("X", X, inputs());
    kernel::require_finite("X", rows);
    return detail::predict_cmac_rows(impl(), rows, threads);
  }

  /// The label of each row of X: the index of the largest output, or whether a single output is above 0.5.
  Eigen::VectorXi classify(const DenseData auto& X, int threads = 0) const {
    const Matrix<T> Y = predict(X, threads);
    return impl().label_encoding().decode_rows(Y.data(), Y.rows());
  }

  /// Moves the outputs at x by `rate` times their error, and returns their values from before the step.
  /// The rate must be below 2. An input that has a cell for which a checked table has no slot is skipped.
  GANGLION_INLINE Output learn(const DenseData auto& x, const DenseData auto& target, T rate) {
    return make_output([&](T* y) {
      use_vector("target", target, outputs(),
                 [&](const T* targets) { learn_sample(impl(), x, targets, rate, y); });
    });
  }

  /// The same for the value of a single output, or for a label among several. Returns that output, or the
  /// label's.
  GANGLION_INLINE T learn(const DenseData auto& x, detail::Arithmetic auto target, T rate) {
    Impl& model = impl();
    if (model.layout.options.outputs > 1) [[unlikely]]
      return learn_label(model, x, target, rate);
    const T value = static_cast<T>(target);
    T y = 0;
    learn_sample(model, x, &value, rate, &y);
    return y;
  }

  /// The active cells of an input.
  CmacFeatures<T> features(const DenseData auto& x) const {
    CmacFeatures<T> result;
    features(x, result);
    return result;
  }

  /// The same, with no allocation when `result` is reused.
  void features(const DenseData auto& x, CmacFeatures<T>& result) const {
    find_features(impl(), GANGLION_VECTOR_ARGUMENT("x", x, inputs()).data(), result);
  }

  /// As features(), but a checked table first assigns slots to the cells that it lacks, as learn() does.
  /// If the table has too few, every slot is -1, so that the input changes no weight.
  void claim(const DenseData auto& x, CmacFeatures<T>& result) {
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, inputs());
    find_features(impl(), sample.data(), result);
  }

  /// Adds to one weight, for a learning rule of your own. A checked table ignores the slot -1.
  void add_to_weight(Index slot, Index output, T amount) {
    Impl& model = impl();
    const Index output_count = model.layout.options.outputs, slot_count = model.used_slot_count;
    detail::require(detail::to_size(output) < detail::to_size(output_count), "output: expected 0 to ",
                    output_count - 1, ", got ", output);
    if (detail::to_size(slot) >= detail::to_size(slot_count)) [[unlikely]] {
      return detail::require(slot == -1 && model.layout.storage == Storage::checked, "slot: expected 0 to ",
                             slot_count - 1, ", got ", slot);
    }
    T& weight = model.weights[slot * output_count + output];
    detail::require(detail::is_finite(weight + amount),
                    "amount: expected one that keeps the weight finite, got ", amount);
    weight += amount;
  }

  /// Slots x outputs: a view, valid until the CMAC is destroyed or assigned to, or its state is set.
  Eigen::Map<const Matrix<T>> weights() const { return {impl().weights.data(), slots(), outputs()}; }

  void set_weights(const DenseData auto& weights) {
    Impl& model = impl();
    detail::SharedView<T> view(weights);
    detail::require_cmac_weights(model.layout, view, model.keys.size());
    if (model.exposes(view.data)) view = detail::SharedView<T>(kernel::copy_to_matrix(view));
    kernel::copy_rows(view, model.weights.data(), view.columns);
  }

  /// A copy of all that has been learned.
  CmacState<T> state() const { return detail::copy_cmac_state(impl()); }

  /// Replaces what has been learned by the state of a CMAC with the same addressing.
  void set_state(const CmacState<T>& state) {
    static_cast<detail::CmacTable<T>&>(impl()) = detail::make_cmac_table(impl().layout, state);
  }

 private:
  /// The values that write_outputs(T*) writes. C++26 and -fhardened zero all of the caller's Output. The
  /// compiler can remove that for `cmac(x)[0]`, provided that no function gets the Output's address and that
  /// its first value is stored last.
  GANGLION_INLINE Output make_output(const auto& write_outputs) const {
    GANGLION_UNINITIALIZED T values[CmacLimits::outputs];
    const Index length = outputs();
    GANGLION_ASSUME(length > 0 && length <= CmacLimits::outputs);
    Output y(length);
    write_outputs(values);
    for (Index j = 1; j < length; ++j) y.data()[j] = values[j];
    y[0] = values[0];
    return y;
  }

  /// Calls use(const T*) with the contiguous values of x. Only an argument that may need a copy costs a call.
  GANGLION_INLINE static void use_vector(const char* name, const DenseData auto& x, Index length,
                                         const auto& use) {
    if constexpr (detail::is_contiguous<decltype(x)>) {
      use(detail::VectorArgument<T>(name, x, length).data());
    } else {
      [&] { use(GANGLION_VECTOR_ARGUMENT(name, x, length).data()); }();
    }
  }

  GANGLION_INLINE static void recall_outputs(const Impl& model, const DenseData auto& x, T* y) {
    use_vector("x", x, model.layout.tiling.inputs, [&](const T* sample) __attribute__((always_inline)) {
      if (!kernel::dispatch<T>([&](auto target) { return cmac_recall(target, model, sample, y); }))
        fail_on_sample(model, sample, nullptr);
    });
  }

  GANGLION_INLINE static void learn_sample(Impl& model, const DenseData auto& x, const T* targets, T rate,
                                           T* y) {
    if (!detail::is_stable_rate(rate, model.max_rate)) [[unlikely]]
      detail::require_stable_rate(rate, model.max_rate);
    use_vector("x", x, model.layout.tiling.inputs, [&](const T* sample) __attribute__((always_inline)) {
      if (!kernel::dispatch<T>(
              [&](auto target) { return cmac_learn(target, model, sample, targets, rate, y); }))
        fail_on_sample(model, sample, targets);
    });
  }

  GANGLION_NOINLINE static T learn_label(Impl& model, const DenseData auto& x, auto label, T rate) {
    const Index output_count = model.layout.options.outputs;
    const auto scratch = GANGLION_SCRATCH(2 * output_count, nullptr);
    T *const targets = scratch.data(), *const y = targets + output_count;
    model.label_encoding().write_targets(label, targets);
    learn_sample(model, x, targets, rate, y);
    return y[static_cast<Index>(label)];
  }

  GANGLION_INLINE static void find_active_cells(const Impl& model, const T* x,
                                                detail::ActiveCells<T>& active) {
    if (!kernel::dispatch<T>([&](auto target) { return cmac_find(target, model, x, active); }))
      fail_on_sample(model, x, nullptr);
  }

  /// Claims slots too if `model` is not const.
  template <class Model>
  static void find_features(Model& model, const T* x, CmacFeatures<T>& result) {
    const detail::CmacLayout<T>& layout = model.layout;
    detail::ActiveCells<T> active(layout, GANGLION_ALLOCA(model.workspace_bytes));
    find_active_cells(model, x, active);
    const Index layer_count = layout.options.layers;
    if (result.slots.size() != layer_count || result.strengths.size() != layer_count)
      result = {.slots = Eigen::VectorXi(layer_count), .strengths = Vector<T>(layer_count)};
    if constexpr (!std::is_const_v<Model>) {
      if (active.absent_count > 0 &&
          !kernel::dispatch<T>([&](auto target) { return cmac_claim(target, model, active); }))
        std::fill_n(active.slots, layer_count, static_cast<std::uint32_t>(layout.slot_count));
    }
    for (Index k = 0; k < layer_count; ++k) {
      result.slots[k] =
          std::cmp_equal(active.slots[k], layout.slot_count) ? -1 : static_cast<int>(active.slots[k]);
      result.strengths[k] = layout.options.field == Field::binary ? 1 : active.strengths[k];
    }
  }

  /// Writes J, and then calls use_outputs(const T*). It reads all of x first, so that x may overlap them.
  static void differentiate_outputs(const Impl& model, const DenseData auto& x, auto&& J,
                                    const auto& use_outputs) {
    const detail::CmacLayout<T>& layout = model.layout;
    const Index input_count = layout.tiling.inputs, output_count = layout.options.outputs;
    detail::require(layout.options.field != Field::binary,
                    "field: expected linear or quadratic for a derivative, got binary");
    detail::require_shape("jacobian", J.rows(), J.cols(), output_count, input_count);
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, input_count);
    const auto scratch =
        GANGLION_SCRATCH(layout.tiling.layer_stride + 2 * input_count + output_count, nullptr);
    T *const scales = scratch.data() + layout.tiling.layer_stride, *const derivatives = scales + input_count;
    T* const y = derivatives + input_count;
    detail::ActiveCells<T> active(layout, GANGLION_ALLOCA(model.workspace_bytes));
    find_active_cells(model, sample.data(), active);
    kernel::dispatch<T>([&](auto target) { cmac_sum_weights(target, model, active, y); });
    for (std::size_t i = 0; i < layout.axes.size(); ++i) {
      const Axis& axis = layout.axes[i];
      const T value = sample.data()[i];
      const bool is_clamped =
          !axis.periodic && (value < static_cast<T>(axis.min) || value > static_cast<T>(axis.max));
      scales[i] =
          is_clamped || !detail::is_continuous(axis) ? 0 : static_cast<T>(layout.tiling.axes[i].scale);
    }
    for (Index j = 0; j < output_count; ++j) {
      kernel::dispatch<T>([&](auto target) {
        cmac_differentiate(target, model, active, j, y[j], scales, scratch.padded(), derivatives);
      });
      for (Index i = 0; i < input_count; ++i) J.coeffRef(j, i) = derivatives[i];
      y[j] += model.intercept[j];
    }
    use_outputs(y);
  }

  /// Reports why a kernel returned false.
  [[noreturn]] GANGLION_COLD static void fail_on_sample(const Impl& model, const T* x, const T* target) {
    detail::require_finite_values("x", x, model.layout.tiling.inputs);
    if (target) detail::require_finite_values("target", target, model.layout.options.outputs);
    detail::fail("rate: expected rate * error to stay below ", detail::max_cmac_step<T>, ", got more");
  }
};

}  // namespace ganglion
