#pragma once

#include "ganglion/models/mlp/backprop_workspace.hpp"
#include "ganglion/models/mlp/detail/loss_pass.hpp"
#include "ganglion/train/training_data.hpp"

namespace ganglion {
namespace detail {

/// A first-order method on one network: what both Optimizer and train() step with.
template <class T>
class BatchDescent {
 public:
  /// Up to this many rows, a batch needs no stored gradient: each block of it goes straight into the update.
  static constexpr Index max_fused_rows = 256;

  GANGLION_COLD BatchDescent(const Layout& layout, const FirstOrderMethod& method, Index max_row_count)
      : state(method, layout.parameter_count), pass(layout, max_row_count) {
    for (const Layer& layer : layout.layers)
      gradient_block_.reserve(count_gradient_block_rows(layer) * layer.unit_count);
  }

  /// Updates the network by the gradient of the loss that `pass` has just computed.
  void update_from_pass(Network<T>& net) { pass.compute_loss_gradient(net, UpdateSink{*this, net}); }

  /// Updates the network by a stored gradient.
  void update_from_gradient(Network<T>& net, Padded<const T> gradient) {
    for (const ParameterGroup& group : net.groups)
      state.update(group, group.first, group.size, gradient + group.first, net.parameters.padded());
  }

  FirstOrderState<T> state;
  LossPass<T> pass;

 private:
  struct UpdateSink {
    /// The moments of fewer parameters stay in cache without prefetching.
    static constexpr Index min_prefetched_parameters = 32768;

    GradientDestination<T> begin_block(Index first, Index count) {
      if (net.parameter_count <= min_prefetched_parameters) return {descent.gradient_block_.padded()};
      moments = descent.state.make_prefetch_queue(first, count);
      return {descent.gradient_block_.padded(), nullptr, &moments};
    }

    void end_block(const ParameterGroup& group, Index first, Index count) {
      descent.state.update(group, first, count, descent.gradient_block_.padded(), net.parameters.padded());
    }

    BatchDescent& descent;
    Network<T>& net;
    kernel::PrefetchQueue moments{};
  };

  Buffer<T> gradient_block_;
};

template <class T>
struct OptimizerImpl {
  GANGLION_COLD OptimizerImpl(const Layout& net, const FirstOrderMethod& method)
      : layout(net),
        block_rows(check_method(net, method)),
        descent(net, method, block_rows),
        gradient(net.parameter_count),
        inputs(block_rows * net.inputs()),
        targets(block_rows * net.outputs()),
        labels(block_rows),
        loss_sums(net.outputs()) {}

  /// Returns the rows in a block.
  static Index check_method(const Layout& net, const FirstOrderMethod& method) {
    net.require_differentiable();
    method.check(std::ssize(net.groups));
    require(method.schedule.is_constant(),
            "schedule: an Optimizer has no epochs to schedule; call set_rate instead");
    return std::min(method.batch, BatchDescent<T>::max_fused_rows);
  }

  GANGLION_NOINLINE double learn_batch(Network<T>& net, const View<T>& X, const TargetTable<T>& Y,
                                       Loss requested_loss) {
    layout.require_same_layers(net);
    require_columns("X", X.rows, X.columns, net.inputs());
    require_nonempty("X", X.rows);
    require_targets(Y.labels ? "labels" : "Y", Y, X.rows, net.label_encoding());
    kernel::require_finite("X", X);
    require_enumerator("loss", requested_loss);
    const Loss loss = resolve_loss(requested_loss, net, Y);

    const kernel::FlushSubnormals flush;
    const bool is_fused = X.rows <= block_rows;
    const double row_fraction = 1 / static_cast<double>(X.rows);
    loss_sums.fill(0);
    for (Index first = 0; first < X.rows; first += block_rows) {
      const Index count = std::min(block_rows, X.rows - first);
      DataTables<T> block{stage_row_major(X.middle_rows(first, count), inputs)};
      if (Y.labels) block.targets.labels = Y.labels->middle_rows(first, count);
      if (Y.values) block.targets.values = stage_row_major(Y.values->middle_rows(first, count), targets);
      descent.pass.compute_loss(net,
                                {.tables = block,
                                 .row_indices = nullptr,
                                 .row_count = count,
                                 .loss = loss,
                                 .gradient_scale = row_fraction},
                                loss_sums.data());
      if (!is_fused)
        descent.pass.compute_loss_gradient(net, GradientAccumulator<T>{gradient.padded(), first > 0});
    }
    double mean_loss = 0;
    for (Index j = 0; j < net.outputs(); ++j)
      mean_loss += loss_sums[j] * row_fraction * get_loss_unit(net, loss, 1, j);
    require(is_finite(mean_loss), "net: expected a finite loss, got ", mean_loss,
            "; training has diverged, perhaps at too high a rate");
    descent.state.begin_step();
    is_fused ? descent.update_from_pass(net) : descent.update_from_gradient(net, gradient.padded());
    net.mark_modified();
    return mean_loss;
  }

  GANGLION_NOINLINE void apply_gradient(Network<T>& net, const WorkspaceImpl<T>& workspace) {
    layout.require_same_layers(net);
    workspace.layout.require_same_layers(net);
    workspace.require_stage(WorkspaceImpl<T>::Stage::backward);
    require(kernel::all_finite(workspace.gradient.data(), net.parameter_count),
            "workspace: expected a finite gradient, got one that overflowed");
    const kernel::FlushSubnormals flush;
    descent.state.begin_step();
    descent.update_from_gradient(net, workspace.gradient.padded());
    net.mark_modified();
  }

  Layout layout;
  Index block_rows;
  BatchDescent<T> descent;
  Buffer<T> gradient, inputs, targets;
  Buffer<int> labels;
  Buffer<double> loss_sums;
};

}  // namespace detail

/// GradientDescent, Adam or AdamW, one step at a time. It is a value that keeps the method's moments between
/// calls, and can be saved. Like Mlp::learn, it steps within a stored scaling and fits none. Nothing
/// allocates after construction, except to evaluate an expression of more rows than the method's `batch`, or
/// than 256.
///
///     gn::Optimizer adam(net, gn::Adam{.rate = 1e-3});
///     adam.learn_batch(net, X, targets);    // a step on the usual loss
///     adam.apply_gradient(net, workspace);  // or on your own, after BackpropWorkspace::run_backward
template <class T>
class Optimizer : public detail::ValueBase<detail::OptimizerImpl<T>> {
  using Base = detail::ValueBase<detail::OptimizerImpl<T>>;
  using Base::impl;

 public:
  using Scalar = T;

  /// For any network with the sizes and options of `net`. `method` is a GradientDescent, an Adam or an AdamW.
  Optimizer(const Mlp<T>& net, const detail::FirstOrderMethod& method) : Base({get_impl(net), method}) {}

  /// The number of steps so far.
  std::int64_t step_count() const { return impl().descent.state.step_count; }
  double rate() const { return impl().descent.state.method.rate; }

  /// Sets the rate of the following steps. It must be above 0, and the method must not have group_rates.
  void set_rate(double rate) {
    detail::require_positive("rate", rate);
    detail::require(impl().descent.state.method.group_rates.empty(),
                    "rate: expected a method without group_rates, which replace it");
    impl().descent.state.method.rate = rate;
  }

  /// One step against the gradient that run_backward() has left in the workspace.
  void apply_gradient(Mlp<T>& net, const BackpropWorkspace<T>& workspace) {
    impl().apply_gradient(get_impl(net), get_impl(workspace));
  }

  /// One step on the mean loss of the rows of X, with Y their targets or labels. Returns that loss from
  /// before the step, as train() would report it. Huber's delta is 1.
  double learn_batch(Mlp<T>& net, const DenseData auto& X, const DenseData auto& Y,
                     Loss loss = Loss::automatic) {
    detail::OptimizerImpl<T>& optimizer = impl();
    return optimizer.learn_batch(get_impl(net), detail::SharedView<T>(X, &optimizer.inputs),
                                 detail::TargetTable<T>(Y, &optimizer.targets, &optimizer.labels), loss);
  }

  /// The same for one sample and its vector of targets.
  double learn_sample(Mlp<T>& net, const DenseData auto& x, const DenseData auto& target) {
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, net.inputs());
    const auto targets = GANGLION_VECTOR_ARGUMENT("target", target, net.outputs());
    return learn_batch(net, Matrix<T>::Map(sample.data(), 1, net.inputs()),
                       Matrix<T>::Map(targets.data(), 1, net.outputs()));
  }

  /// The same with a number: the value of a single output, or the label among several.
  template <detail::Arithmetic Number>
  double learn_sample(Mlp<T>& net, const DenseData auto& x, Number target) {
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, net.inputs());
    const auto row = Matrix<T>::Map(sample.data(), 1, net.inputs());
    if constexpr (std::is_integral_v<Number>) {
      if (net.outputs() > 1) return learn_batch(net, row, std::array{target});
    }
    return learn_batch(net, row, std::array{static_cast<T>(target)});
  }
};

}  // namespace ganglion
