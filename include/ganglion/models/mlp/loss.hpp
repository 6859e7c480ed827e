// An Mlp's loss over a whole table, and its gradient.
#pragma once

#include "ganglion/models/mlp/train.hpp"

namespace ganglion {

/// A loss, and its derivatives in the order of Mlp::parameters().
template <class T>
struct LossGradient {
  double loss = 0;
  Vector<T> gradient{};
};

namespace detail {

template <class T>
GANGLION_NOINLINE LossGradient<T> compute_mlp_loss(const Network<T>& net, const Dataset<T>& dataset,
                                                   const TrainOptions& options, Derivatives derivatives) {
  const kernel::InstructionSetScope scope(agree_on_instruction_set(options.cluster));
  const auto [data, loss] = prepare_mlp_data(net, dataset, options, "the loss", {.cluster = true});
  Evaluator<T> evaluator(net, loss, options);
  if (derivatives == Derivatives::none) return {evaluator.measure(data.training)};
  require(options.measure == Measure::loss, "measure: the gradient does not take this option");
  const double value = evaluator.evaluate(data.training, derivatives).loss;
  return {value, Vector<T>::Map(evaluator.derivatives().get(), net.parameter_count) *
                     static_cast<T>(get_loss_unit(net, loss, options.huber_delta, 0))};
}

}  // namespace detail

/// The loss that train() would report for these rows, under the options' loss, measure and sample weights.
template <class T>
double loss(const Mlp<T>& net, const DenseData auto& X, const DenseData auto& Y,
            const TrainOptions& options = {}) {
  return detail::compute_mlp_loss(get_impl(net), detail::borrow_data<T>(X, Y), options,
                                  detail::Derivatives::none)
      .loss;
}

/// The same loss with its gradient by net.parameters().
template <class T>
LossGradient<T> loss_gradient(const Mlp<T>& net, const DenseData auto& X, const DenseData auto& Y,
                              const TrainOptions& options = {}) {
  return detail::compute_mlp_loss(detail::fold_scaling(get_impl(net)), detail::borrow_data<T>(X, Y), options,
                                  detail::Derivatives::gradient);
}

}  // namespace ganglion
