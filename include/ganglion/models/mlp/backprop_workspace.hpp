#pragma once

#include "ganglion/kernel/subnormals.hpp"
#include "ganglion/models/mlp/detail/backward_pass.hpp"
#include "ganglion/models/mlp/mlp.hpp"

namespace ganglion {
namespace detail {

/// A row-major view of a matrix argument of at most as many values as `staging` holds, copied there if
/// necessary.
template <class T>
View<T> stage_row_major(const View<T>& matrix, Buffer<T>& staging) {
  if (matrix.row_major()) return matrix;
  kernel::copy_rows(matrix, staging.data(), matrix.columns);
  return {staging.data(), matrix.rows, matrix.columns, matrix.columns};
}

template <class T>
struct WorkspaceImpl {
  enum class Stage { empty, forward, backward };

  GANGLION_COLD WorkspaceImpl(const Layout& net, Index max_rows)
      : layout(net),
        max_batch_size(check_batch_size(max_rows)),
        pass(net, max_rows),
        inputs(max_rows * net.inputs()),
        outputs(max_rows * net.outputs()),
        output_gradient(outputs),
        output_deltas(outputs),
        gradient(net.parameter_count),
        user_gradient(gradient),
        input_weights(net.inputs() * net.layer(0).unit_count),
        input_factors(net.inputs()),
        input_gradient(inputs) {}

  static Index check_batch_size(Index size) {
    require_between("max_batch_size", size, 1, Index{1} << 24);
    return size;
  }

  GANGLION_NOINLINE void run_forward(const Network<T>& net, const View<T>& X) {
    layout.require_same_layers(net);
    require_columns("X", X.rows, X.columns, net.inputs());
    require_between("X's rows", X.rows, 1, max_batch_size);
    stage = Stage::empty;
    if (!pass.load_inputs(net, stage_row_major(X, inputs), nullptr, X.rows)) kernel::require_finite("X", X);
    pass.run(net, true);
    net.output_scaling.inverse_transform(pass.outputs(net.depth() - 1).get(), outputs.data(), X.rows);
    stage = Stage::forward;
  }

  GANGLION_NOINLINE void run_backward(const Network<T>& net, const View<T>& dY) {
    layout.require_same_layers(net);
    require_stage(Stage::forward);
    net.require_differentiable();
    const Index rows = pass.row_count(), output_count = net.outputs();
    require_shape("output_gradient", dY.rows, dY.columns, rows, output_count);
    kernel::require_finite("output_gradient", dY);
    const kernel::FlushSubnormals flush;
    const Padded<T> deltas = pass.deltas(net.depth() - 1);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < output_count; ++j)
        deltas[i * output_count + j] = dY(i, j) * net.output_scaling.scale(j);
    }
    pass.compute_gradient(net, false, GradientAccumulator<T>{gradient.padded()});
    for (Index k = 0; k < rows * output_count; ++k)
      output_deltas[k] = deltas[k] * net.output_scaling.factor(k % output_count);

    // input_gradient() is computed on request, by when the network may have been updated.
    const Index unit_count = net.layer(0).unit_count;
    kernel::copy_rows<T>({net.parameters.data(), unit_count, net.inputs(), 1, unit_count},
                         input_weights.data(), net.inputs());
    for (Index i = 0; i < net.inputs(); ++i) input_factors[i] = net.input_scaling.factor(i);
    has_scaling = net.has_scaling();
    if (has_scaling) convert_gradient(net);
    stage = Stage::backward;
  }

  /// The gradient by the parameters in the user's units, by the chain rule through convert_layer().
  void convert_gradient(const Network<T>& net) {
    user_gradient = gradient;
    const Layer &first = net.layer(0), &last = net.last_layer();
    for (Index i = 0, k = 0; i < first.input_count; ++i) {
      for (Index j = 0; j < first.unit_count; ++j, ++k)
        user_gradient[k] = gradient[k] * net.input_scaling.scale(i) +
                           (first.has_bias ? gradient[first.bias_offset + j] * net.input_scaling.mean(i) : 0);
    }
    for (Index k = 0; k < count_parameters(last); ++k)
      user_gradient[last.weight_offset + k] *= net.output_scaling.factor(k % last.unit_count);
  }

  void require_stage(Stage expected) const {
    require(stage >= expected, "workspace: expected a call of ",
            expected == Stage::forward ? "run_forward" : "run_backward", " first, got none");
  }

  Layout layout;
  Index max_batch_size;
  mutable BackwardPass<T> pass;
  Buffer<T> inputs, outputs, output_gradient, output_deltas;
  Buffer<T> gradient;  ///< By the stored parameters.
  Buffer<T> user_gradient, input_weights, input_factors;
  mutable Buffer<T> input_gradient;
  Stage stage = Stage::empty;
  bool has_scaling = false;
};

}  // namespace detail

/// The forward and backward passes of an Mlp over a batch, for a loss E of your own. Everything is in the
/// user's units, and nothing allocates after construction. The results are views with one row a sample, which
/// the next pass overwrites. One thread at a time may use a workspace. backpropagation_rule.hpp has the
/// formulas.
///
///     gn::BackpropWorkspace workspace(net, 32);
///     const auto& Y = workspace.run_forward(net, X);
///     workspace.run_backward(net, Y - targets);  // the gradient of E = sum of (y - t)^2 / 2
///     net.set_parameters(net.parameters() - 0.01F * workspace.parameter_gradient());
template <class T>
class BackpropWorkspace : public detail::ValueBase<detail::WorkspaceImpl<T>> {
  using Base = detail::ValueBase<detail::WorkspaceImpl<T>>;
  using Base::impl;
  using Stage = typename detail::WorkspaceImpl<T>::Stage;

 public:
  using Scalar = T;
  using MatrixView = Eigen::Map<const Matrix<T>>;

  /// For any network with the sizes and options of `net`, and batches of up to `max_batch_size` rows.
  BackpropWorkspace(const Mlp<T>& net, Index max_batch_size) : Base({get_impl(net), max_batch_size}) {}

  Index max_batch_size() const { return impl().max_batch_size; }

  /// Computes every layer for the rows of X, and returns the network's outputs.
  MatrixView run_forward(const Mlp<T>& net, const DenseData auto& X) {
    impl().run_forward(get_impl(net), detail::SharedView<T>(X, &impl().inputs));
    return layer_outputs(net.layers() - 1);
  }

  /// Back-propagates dE/dY, the gradient of your loss by the outputs of the last run_forward() on the same
  /// network.
  void run_backward(const Mlp<T>& net, const DenseData auto& output_gradient) {
    impl().run_backward(get_impl(net), detail::SharedView<T>(output_gradient, &impl().output_gradient));
  }

  /// A layer's outputs, after run_forward().
  MatrixView layer_outputs(Index layer) const {
    return view_layer(layer, Stage::forward, impl().outputs, [&] { return impl().pass.outputs(layer); });
  }

  /// A layer's deltas, after run_backward(): dE/dz for each unit's weighted sum z = w . x - threshold. The
  /// textbook's delta has the opposite sign.
  MatrixView layer_deltas(Index layer) const {
    return view_layer(layer, Stage::backward, impl().output_deltas,
                      [&] { return impl().pass.deltas(layer); });
  }

  /// The gradient of E by Mlp::parameters(), after run_backward().
  Eigen::Map<const Vector<T>> parameter_gradient() const {
    impl().require_stage(Stage::backward);
    return (impl().has_scaling ? impl().user_gradient : impl().gradient).vector();
  }

  /// dE/dX, after run_backward(). Each call computes it.
  MatrixView input_gradient() const {
    const detail::WorkspaceImpl<T>& w = impl();
    w.require_stage(Stage::backward);
    const Index rows = w.pass.row_count(), columns = w.layout.inputs(),
                unit_count = w.layout.layer(0).unit_count;
    kernel::multiply<T>({.a = {w.pass.deltas(0).get(), rows, unit_count, unit_count},
                         .b = w.input_weights.padded(),
                         .b_stride = columns,
                         .c = w.input_gradient.padded(),
                         .c_stride = columns,
                         .columns = columns});
    kernel::scale_columns(w.input_gradient.data(), w.input_gradient.data(), w.input_factors.data(), nullptr,
                          rows, columns);
    return {w.input_gradient.data(), rows, columns};
  }

 private:
  /// Only the last layer's values differ between the user's units and the stored ones.
  MatrixView view_layer(Index layer, Stage stage, const detail::Buffer<T>& last_values,
                        const auto& get_hidden_values) const {
    const Index unit_count = impl().layout.at(layer).unit_count;
    impl().require_stage(stage);
    return {layer + 1 == impl().layout.depth() ? last_values.data() : get_hidden_values().get(),
            impl().pass.row_count(), unit_count};
  }
};

}  // namespace ganglion
