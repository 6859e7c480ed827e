// The built-in losses on a block of rows: the forward pass, the loss, and its gradient at the last layer.
#pragma once

#include "ganglion/models/mlp/detail/backward_pass.hpp"
#include "ganglion/models/mlp/detail/loss_kernels.hpp"

namespace ganglion::detail {

/// The loss that `loss` stands for on this network and these targets, after checking that it suits them.
template <class T>
Loss resolve_loss(Loss loss, const Layout& layout, const TargetTable<T>& targets) {
  const Activation f = layout.output_activation();
  if (loss == Loss::automatic) {
    loss = f == Activation::softmax || (f == Activation::log_softmax && targets.labels) ? Loss::cross_entropy
           : f == Activation::sigmoid && targets.labels ? Loss::binary_cross_entropy
                                                        : Loss::squared;
  }
  require(loss != Loss::cross_entropy || normalizes_layer(f),
          "loss: cross_entropy expects a softmax output, got ", f);
  require(loss != Loss::binary_cross_entropy || f == Activation::sigmoid,
          "loss: binary_cross_entropy expects a sigmoid output, got ", f);
  if (kernel::is_cross_entropy(loss) && targets.values)
    require_probabilities("Y", *targets.values, loss == Loss::cross_entropy);
  return loss;
}

/// The weight of the kernel's loss of a standardized output in the reported loss, which is in the targets'
/// units.
template <class T>
double get_loss_unit(const Network<T>& net, Loss loss, double huber_delta, Index output) {
  if (loss == Loss::cross_entropy) return 1;
  const auto scale = static_cast<double>(net.output_scaling.scale(output));
  const double unit = loss == Loss::squared ? 2 * scale * scale
                      : loss == Loss::huber ? scale * std::min(scale, huber_delta)
                                            : scale;
  return unit / static_cast<double>(net.outputs());
}

/// Some rows of row-major tables, and how their loss is computed.
template <class T>
struct LossBatch {
  const DataTables<T>& tables;
  const Index* row_indices;  ///< Or null for the first rows.
  Index row_count;
  Index prefetch_count = 0;  ///< Further entries of row_indices, for the next batch.
  Loss loss;
  double huber_delta = 1;
  double weight_scale = 1;  ///< Multiplies the tables' sample weights.
  double gradient_scale;
};

template <class T>
class LossPass : public BackwardPass<T> {
 public:
  GANGLION_COLD LossPass(const Layout& layout, Index max_row_count)
      : BackwardPass<T>(layout, max_row_count),
        targets_(max_row_count * layout.outputs()),
        huber_limits_(targets_),
        losses_(targets_),
        row_weights_(max_row_count),
        loss_sums_(layout.outputs()) {}

  /// Runs the rows forward, and adds each output's weighted loss to `loss_sums`.
  void compute_loss(const Network<T>& net, const LossBatch<T>& batch, double* loss_sums) {
    const Index count = batch.row_count, output_count = net.outputs(), last = net.depth() - 1;
    const auto get_row = [&](Index i) { return batch.row_indices ? batch.row_indices[i] : i; };
    this->load_inputs(net, batch.tables.inputs, batch.row_indices, count);
    if (const auto& labels = batch.tables.targets.labels) {
      const LabelEncoding<T> encoding = net.label_encoding();
      for (Index i = 0; i < count; ++i) {
        for (Index j = 0, label = (*labels)(get_row(i), 0); j < output_count; ++j)
          targets_[i * output_count + j] = net.output_scaling.transform(encoding.encode(label, j), j);
      }
    } else {
      kernel::standardize(net.output_scaling.kernel_arguments(), *batch.tables.targets.values,
                          batch.row_indices, count, targets_.padded());
    }
    for (Index i = 0; batch.loss == Loss::huber && i < count * output_count; ++i)
      huber_limits_[i] = static_cast<T>(batch.huber_delta) * net.output_scaling.factor(i % output_count);

    kernel::PrefetchQueue prefetch_queue;
    if (batch.prefetch_count > 0)
      prefetch_queue =
          kernel::make_prefetch_queue(batch.tables.inputs, batch.row_indices + count, batch.prefetch_count);
    is_by_net_input_ = kernel::is_cross_entropy(batch.loss);
    this->run(net, !is_by_net_input_, &prefetch_queue);
    const Padded<T> gradient = this->deltas(last);
    kernel::compute_losses<T>({.loss = batch.loss,
                               .rows = count,
                               .columns = output_count,
                               .outputs = this->outputs(last),
                               .targets = targets_.padded(),
                               .huber_limits = huber_limits_.padded(),
                               .gradient_scale = static_cast<T>(batch.gradient_scale),
                               .losses = losses_.padded(),
                               .gradient = gradient});
    const double* const weights = batch.tables.weights.data;
    has_weights_ = weights != nullptr;
    for (Index i = 0; has_weights_ && i < count; ++i) {
      const T weight = row_weights_[i] = static_cast<T>(weights[get_row(i)] * batch.weight_scale);
      for (Index k = i * output_count; k < (i + 1) * output_count; ++k) {
        gradient[k] = weight > 0 ? gradient[k] * weight : 0;
        losses_[k] = weight > 0 ? losses_[k] * weight : 0;
      }
    }
    this->sum_columns(losses_.padded(), output_count, loss_sums_.padded());
    for (Index j = 0; j < output_count; ++j) loss_sums[j] += static_cast<double>(loss_sums_[j]);
  }

  /// After compute_loss(): passes the loss's gradient to a sink, as BackwardPass::compute_gradient() does.
  void compute_loss_gradient(const Network<T>& net, auto&& sink) {
    this->compute_gradient(net, is_by_net_input_, sink);
  }

  /// After compute_loss(), for each output in turn: for each row, the output's derivatives by the parameters
  /// and then its residual, all times the square root of the row's weight. Under a cross-entropy the
  /// derivatives are those of a factor of the loss's Hessian, so that their Gram matrix is again the
  /// Gauss-Newton matrix.
  void write_residual_jacobian(const Network<T>& net, Index output, Padded<T> jacobian, Index stride) {
    const Index count = this->row_count(), output_count = net.outputs(), last = net.depth() - 1;
    const auto get_root_weight = [&](Index i) { return has_weights_ ? std::sqrt(row_weights_[i]) : T(1); };
    const bool is_softmax = is_by_net_input_ && normalizes_layer(net.output_activation());
    if (is_by_net_input_ && output == 0)
      kernel::activate({is_softmax ? Activation::softmax : Activation::sigmoid}, this->outputs(last),
                       this->outputs(last), count, output_count);
    std::fill_n(this->deltas(last).get(), count * output_count, T(0));
    for (Index i = 0; i < count; ++i) {
      const T* const p = &this->outputs(last)[i * output_count];
      T* const delta = &this->deltas(last)[i * output_count];
      T factor = get_root_weight(i);
      if (is_by_net_input_) factor *= std::sqrt(is_softmax ? p[output] : p[output] * std::abs(1 - p[output]));
      for (Index j = 0; is_softmax && j < output_count; ++j) delta[j] = -factor * p[j];
      delta[output] += factor;
    }
    this->write_jacobian(net, is_by_net_input_, jacobian, stride);
    for (Index i = 0, k = output; i < count; ++i, k += output_count)
      jacobian[i * stride + net.parameter_count] =
          get_root_weight(i) * (this->outputs(last)[k] - targets_[k]);
  }

 private:
  Buffer<T> targets_, huber_limits_, losses_, row_weights_, loss_sums_;
  bool is_by_net_input_ = false, has_weights_ = false;
};

}  // namespace ganglion::detail
