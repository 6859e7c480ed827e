// Prediction over a whole table.
#pragma once

#include "ganglion/kernel/parallel.hpp"
#include "ganglion/models/mlp/detail/forward_pass.hpp"
#include "ganglion/models/mlp/detail/scaling.hpp"

namespace ganglion::detail {

/// Whether to fold the scaling into the weights, so that rows can be read in place. That pays off only on
/// many wide rows, and far from the origin the folded sums would cancel.
template <class T>
bool should_fold_scaling(const Network<T>& net, Index row_count) {
  constexpr Index min_input_count = 64, min_values_per_parameter = 16, max_standardized_mean = 4;
  bool should_fold = net.has_scaling() && net.inputs() >= min_input_count &&
                     row_count * net.inputs() >= min_values_per_parameter * net.parameter_count;
  for (Index i = 0; i < net.inputs() && should_fold; ++i)
    should_fold = std::abs(net.input_scaling.transform(0, i)) <= max_standardized_mean;
  return should_fold;
}

/// Writes the outputs for the rows of X, or if that is null their labels, on up to `threads` threads.
template <class T>
GANGLION_NOINLINE void predict_rows(const Network<T>& stored, const View<T>& X, int threads, T* outputs,
                                    int* labels) {
  struct Worker {
    ForwardPass<T> pass;
    Buffer<T> row_major_inputs;
    bool is_finite = true;
  };
  require_at_least("threads", threads, 0);
  std::optional<Network<T>> folded;
  if (should_fold_scaling(stored, X.rows)) folded = fold_scaling(stored);
  const Network<T>& net = folded ? *folded : stored;
  const LabelEncoding<T> encoding = net.label_encoding();
  const Index block_rows = std::clamp<Index>(X.rows, 1, choose_block_rows(net)), task_rows = 8 * block_rows,
              task_count = ceil_div(X.rows, task_rows);
  const int thread_count = choose_thread_count(
      threads, task_count, 2 * static_cast<double>(X.rows) * static_cast<double>(net.parameter_count));
  std::vector<Worker> workers;
  workers.reserve(to_size(thread_count));
  for (int i = 0; i < thread_count; ++i)
    workers.push_back(
        {{net, block_rows, false}, X.row_major() ? Buffer<T>() : Buffer<T>(block_rows * X.columns)});

  parallel_for(task_count, thread_count, [&](Index task, int thread) {
    auto& [pass, row_major_inputs, is_finite] = workers[to_size(thread)];
    for (Index first = task * task_rows; first < std::min((task + 1) * task_rows, X.rows);
         first += block_rows) {
      const Index count = std::min(block_rows, X.rows - first),
                  next_count = std::min(block_rows, X.rows - first - count);
      View<T> block = X.middle_rows(first, count);
      if (!X.row_major()) {
        kernel::copy_rows(block, row_major_inputs.data(), X.columns);
        block = {row_major_inputs.data(), count, X.columns, X.columns};
      }
      if (!(net.has_scaling() ? pass.load_inputs(net, block, nullptr, count) : kernel::all_finite(block)))
        is_finite = false;
      kernel::PrefetchQueue prefetch_queue = kernel::make_prefetch_queue(
          X.middle_rows(next_count > 0 ? first + count : 0, next_count), nullptr, next_count);
      pass.run(net, net.has_scaling() ? View<T>(pass.inputs(net, 0)) : block, true, &prefetch_queue);
      T* const y = pass.outputs(net.depth() - 1).get();
      if (net.has_scaling() && net.output_activation() == Activation::linear)
        net.output_scaling.inverse_transform(y, y, count);
      if (outputs) std::copy_n(y, count * net.outputs(), outputs + first * net.outputs());
      for (Index i = 0; labels && i < count; ++i)
        labels[first + i] = encoding.decode(y + i * encoding.output_count);
    }
  });
  for (const Worker& worker : workers) {
    if (!worker.is_finite) kernel::require_finite("X", X);
  }
}

}  // namespace ganglion::detail
