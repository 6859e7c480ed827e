// A block of rows through the network.
#pragma once

#include "ganglion/kernel/activation.hpp"
#include "ganglion/kernel/product.hpp"
#include "ganglion/models/mlp/detail/network.hpp"

namespace ganglion::detail {

/// Rows in a block: enough to reuse each weight, and few enough that the block stays in cache.
inline Index choose_block_rows(const Layout& layout) { return layout.activation_count <= 96 ? 128 : 64; }

/// Each layer's values for a block of rows, as contiguous row-major matrices.
template <class T>
class ForwardPass {
 public:
  /// `keeps_net_inputs` also stores what a backward pass needs besides the outputs.
  ForwardPass(const Layout& layout, Index max_row_count, bool keeps_net_inputs)
      : standardized_inputs_(max_row_count * layout.inputs()), layers_(layout.layers.size()) {
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = layout.layers[i];
      const Index size = max_row_count * layer.unit_count;
      layers_[i].outputs.reserve(size);
      if (keeps_net_inputs && layer.activation.derivative_needs_net_input())
        layers_[i].net_inputs.reserve(size);
      if (keeps_net_inputs && layer.has_gain) layers_[i].weighted_sums.reserve(size);
    }
  }

  /// Standardizes `count` rows of a row-major table: those at `row_indices`, or the first ones if that is
  /// null. Returns whether they were finite.
  bool load_inputs(const Network<T>& net, const View<T>& table, const Index* row_indices, Index count) {
    row_count_ = count;
    return kernel::standardize(net.input_scaling.kernel_arguments(), table, row_indices, count,
                               standardized_inputs_.padded());
  }

  /// Computes every layer from the loaded inputs. The last activation is left out unless
  /// `applies_last_activation`.
  void run(const Network<T>& net, bool applies_last_activation,
           kernel::PrefetchQueue* prefetch_queue = nullptr) {
    run(net, inputs(net, 0), applies_last_activation, prefetch_queue);
  }

  /// The same from row-major inputs that need no scaling, read in place.
  void run(const Network<T>& net, View<T> x, bool applies_last_activation,
           kernel::PrefetchQueue* prefetch_queue) {
    row_count_ = x.rows;
    const Padded<const T> parameters = net.parameters.padded();
    for (Index index = 0; index < net.depth(); ++index) {
      const Layer& layer = net.layer(index);
      const Index count = layer.unit_count;
      const Padded<const T> weights = parameters + layer.weight_offset,
                            biases = layer.has_bias ? parameters + layer.bias_offset : nullptr;
      if (index > 0) x = inputs(net, index);
      if (count == 1) {
        kernel::dot_rows(x, weights.get(), biases ? biases[0] : 0, weighted_sums(index).get());
      } else {
        kernel::multiply<T>({.a = x,
                             .b = weights,
                             .b_stride = count,
                             .c = weighted_sums(index),
                             .c_stride = count,
                             .columns = count,
                             .initial = biases,
                             .prefetch_queue = prefetch_queue});
      }
      if (layer.has_gain)
        kernel::scale_columns(net_inputs(index).get(), weighted_sums(index).get(),
                              parameters.get() + layer.gain_offset, nullptr, row_count_, count);
      if (layer.activation.kind != Activation::linear && (applies_last_activation || index + 1 < net.depth()))
        kernel::activate(layer.activation, net_inputs(index), outputs(index), row_count_, count);
    }
  }

  Index row_count() const { return row_count_; }

  /// A layer's inputs; those of layer 0 are the loaded ones.
  PaddedView<T> inputs(const Layout& layout, Index layer) const {
    const Index count = layout.layer(layer).input_count;
    return {(layer == 0 ? standardized_inputs_ : layers_[to_size(layer - 1)].outputs).padded(), row_count_,
            count, count};
  }

  // A stage that is not stored separately is overwritten in place by the next one.
  Padded<T> outputs(Index layer) { return layers_[to_size(layer)].outputs.padded(); }
  Padded<T> net_inputs(Index layer) {
    return select_buffer(layers_[to_size(layer)].net_inputs, outputs(layer));
  }
  Padded<T> weighted_sums(Index layer) {
    return select_buffer(layers_[to_size(layer)].weighted_sums, net_inputs(layer));
  }

 private:
  struct LayerValues {
    Buffer<T> outputs, net_inputs, weighted_sums;
  };

  static Padded<T> select_buffer(Buffer<T>& own, Padded<T> shared) {
    return own.size() > 0 ? own.padded() : shared;
  }

  Buffer<T> standardized_inputs_;
  std::vector<LayerValues> layers_;
  Index row_count_ = 0;
};

}  // namespace ganglion::detail
