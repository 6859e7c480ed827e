// Back-propagation of a block of rows: the deltas of each layer, and the gradient that follows from them.
#pragma once

#include "ganglion/models/mlp/detail/forward_pass.hpp"
#include "ganglion/models/mlp/detail/outer_product.hpp"

namespace ganglion::detail {

/// Where a block of the gradient goes: sums = initial + block.
template <class T>
struct GradientDestination {
  Padded<T> sums;
  Padded<const T> initial{};
  kernel::PrefetchQueue* prefetch_queue = nullptr;  ///< What the sink will read once the block is complete.
};

/// A sink for BackwardPass::compute_gradient() that stores the gradient, or adds it to an earlier one.
template <class T>
struct GradientAccumulator {
  GradientDestination<T> begin_block(Index first, Index) const {
    return {gradient + first, accumulates ? gradient + first : nullptr};
  }
  void end_block(const ParameterGroup&, Index, Index) const {}

  Padded<T> gradient;
  bool accumulates = false;
};

/// The rows of a layer's weights in one block of the gradient, which stays in the L1 cache until it is used.
inline Index count_gradient_block_rows(const Layer& layer) {
  return layer.unit_count == 1 ? layer.input_count
                               : std::min(layer.input_count, 24 * std::max<Index>(256 / layer.unit_count, 1));
}

/// A layer's deltas are the loss's derivatives by its weighted sums, with one row a sample.
template <class T>
class BackwardPass : public ForwardPass<T> {
 public:
  GANGLION_COLD BackwardPass(const Layout& layout, Index max_row_count)
      : ForwardPass<T>(layout, max_row_count, true), ones_(max_row_count) {
    ones_.fill(1);
    Index max_weight_count = 0;
    for (const Layer& layer : layout.layers) {
      deltas_.emplace_back(max_row_count * layer.unit_count);
      gain_gradients_.push_back(layer.has_gain ? deltas_.back() : Buffer<T>());
      if (layer.input_offset > 0)
        max_weight_count = std::max(max_weight_count, layer.input_count * layer.unit_count);
    }
    transposed_weights_.reserve(max_weight_count);
  }

  using ForwardPass<T>::row_count;

  /// Those of the last layer are the caller's to fill in: with the gradient by that layer's outputs, or by
  /// its net inputs if `is_by_net_input` is passed to the next call.
  Padded<T> deltas(Index layer) { return deltas_[to_size(layer)].padded(); }

  /// Back-propagates, and passes the gradient to the sink block by block, each after the last use of its
  /// parameters. sink.begin_block(first, count) gives a GradientDestination, and sink.end_block(group, first,
  /// count) completes it.
  void compute_gradient(const Network<T>& net, bool is_by_net_input, auto&& sink) {
    for (Index index = net.depth() - 1; index >= 0; --index, is_by_net_input = false) {
      propagate_deltas(net, index, is_by_net_input);
      const Layer& layer = net.layer(index);
      const Index count = layer.unit_count, block_rows = count_gradient_block_rows(layer);
      const ParameterGroup* group = &net.groups[to_size(layer.first_group)];
      const PaddedView<T> x = this->inputs(net, index);
      for (Index row = 0; row < layer.input_count; row += block_rows) {
        const Index rows = std::min(block_rows, layer.input_count - row),
                    first = layer.weight_offset + row * count;
        const auto [sums, initial, prefetch_queue] = sink.begin_block(first, rows * count);
        if (count == 1) {
          kernel::multiply<T>({.a = {deltas(index).get(), 1, x.rows, 0},
                               .b = x.padded,
                               .b_stride = rows,
                               .c = sums,
                               .c_stride = 0,
                               .columns = rows,
                               .initial = initial});
        } else {
          kernel::multiply<T>({.a = x.transposed().middle_rows(row, rows),
                               .b = deltas(index),
                               .b_stride = count,
                               .c = sums,
                               .c_stride = count,
                               .columns = count,
                               .initial = initial,
                               .initial_stride = count,
                               .prefetch_queue = prefetch_queue});
        }
        sink.end_block(*group, first, rows * count);
      }
      const auto emit_column_sums = [&](Padded<const T> values) {
        ++group;
        const GradientDestination<T> destination = sink.begin_block(group->first, count);
        sum_columns(values, count, destination.sums, destination.initial);
        sink.end_block(*group, group->first, count);
      };
      if (layer.has_bias) emit_column_sums(deltas(index));
      if (layer.has_gain) emit_column_sums(gain_gradients(index));
    }
  }

  /// Back-propagates, and writes each sample's own gradient as a row of `jacobian`.
  /// Its rows need a cache line of padding between them.
  void write_jacobian(const Network<T>& net, bool is_by_net_input, Padded<T> jacobian, Index stride) {
    for (Index index = net.depth() - 1; index >= 0; --index, is_by_net_input = false)
      propagate_deltas(net, index, is_by_net_input);
    // Each outer product overwrites some values after its end, so they are written in ascending order.
    const PaddedView<T> ones(ones_.padded(), row_count(), 1, 1);
    for (Index index = 0; index < net.depth(); ++index) {
      const Layer& layer = net.layer(index);
      const auto view = [&](Padded<const T> values) {
        return PaddedView<T>(values, row_count(), layer.unit_count, layer.unit_count);
      };
      kernel::write_outer_products(this->inputs(net, index), view(deltas(index)),
                                   jacobian + layer.weight_offset, stride);
      if (layer.has_bias)
        kernel::write_outer_products(ones, view(deltas(index)), jacobian + layer.bias_offset, stride);
      if (layer.has_gain)
        kernel::write_outer_products(ones, view(gain_gradients(index)), jacobian + layer.gain_offset, stride);
    }
  }

  /// sums = initial + the sum of the block's rows of `column_count` values.
  void sum_columns(Padded<const T> values, Index column_count, Padded<T> sums,
                   Padded<const T> initial = nullptr) const {
    kernel::multiply<T>({.a = {ones_.data(), 1, row_count(), 0},
                         .b = values,
                         .b_stride = column_count,
                         .c = sums,
                         .c_stride = 0,
                         .columns = column_count,
                         .initial = initial});
  }

 private:
  /// Each sample's gradient by a layer's gains.
  Padded<T> gain_gradients(Index layer) { return gain_gradients_[to_size(layer)].padded(); }

  /// Turns the gradient in a layer's deltas into its deltas, and computes the gradient by the previous
  /// layer's outputs.
  void propagate_deltas(const Network<T>& net, Index index, bool is_by_net_input) {
    const Layer& layer = net.layer(index);
    const Index rows = row_count(), count = layer.unit_count;
    T* const delta = deltas(index).get();
    if (layer.activation.kind != Activation::linear && !is_by_net_input)
      kernel::backpropagate_activation(layer.activation, this->net_inputs(index), this->outputs(index),
                                       deltas(index), rows, count);
    if (layer.has_gain) {
      kernel::scale_columns(gain_gradients(index).get(), delta, this->weighted_sums(index).get(), nullptr, 1,
                            rows * count);
      kernel::scale_columns(delta, delta, net.parameters.data() + layer.gain_offset, nullptr, rows, count);
    }
    if (index == 0) return;

    const PaddedView<T> weights(net.parameters.padded() + layer.weight_offset, layer.input_count, count,
                                count);
    constexpr Index min_transposed_rows = 4;  // Fewer rows do not repay transposing the weights.
    if (count > 1 && rows < min_transposed_rows) {
      for (Index i = 0; i < rows; ++i)
        kernel::dot_rows(weights, delta + i * count, T(0), deltas(index - 1).get() + i * layer.input_count);
      return;
    }
    if (count > 1) kernel::copy_rows(weights.transposed(), transposed_weights_.data(), layer.input_count);
    kernel::multiply<T>({.a = {delta, rows, count, count},
                         .b = count > 1 ? std::as_const(transposed_weights_).padded() : weights.padded,
                         .b_stride = layer.input_count,
                         .c = deltas(index - 1),
                         .c_stride = layer.input_count,
                         .columns = layer.input_count});
  }

  std::vector<Buffer<T>> deltas_, gain_gradients_;
  Buffer<T> transposed_weights_, ones_;
};

}  // namespace ganglion::detail
