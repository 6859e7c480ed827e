// Training a basis-function network: centers by k-means, then output weights by ridge least squares.
#pragma once

#include "ganglion/models/rbf/detail/learner.hpp"
#include "ganglion/models/rbf/rbf.hpp"

namespace ganglion::detail {

/// Chooses the centers and widths, unless the network has them, and solves for the weights. The loss is the
/// mean squared error. What the network has learned is a prior, and the evidence selects the weight decay.
/// With options.weight_decay, the weights are the plain ridge solution for the given rows alone.
template <class T>
struct Trainer<Rbf<T>> {
  static constexpr bool is_supervised = true;
  struct DefaultMethod {};

  static Report train(Rbf<T>& model, const Dataset<T>& data, DefaultMethod, const TrainOptions& options) {
    constexpr std::int64_t default_epochs = 100;  // More than all phases take.
    RbfImpl<T>& net = get_impl(model);
    const Dataset<T> rows =
        prepare_data<T>(
            data,
            {.method = "an Rbf",
             .supported_options = {.squared_loss = true, .weight_decay = true, .sample_weights = true},
             .input_count = net.hidden.inputs(),
             .outputs = net.label_encoding(),
             .reads_raw_inputs = true},
            options)
            .training;
    require(!options.shuffle.value_or(false), "shuffle: an Rbf does not take this option");
    kernel::require_finite("X", rows.tables().inputs);
    RbfLearner<T> learner(net, rows, options);
    Report report = run_loop(learner, {"ridge least squares", default_epochs}, options);
    learner.finish_training(report);
    return report;
  }
};

}  // namespace ganglion::detail
