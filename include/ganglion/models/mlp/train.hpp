// train() for an Mlp: with no method, or GradientDescent, Adam, AdamW, Rprop, Lbfgs, LevenbergMarquardt or
// Genetic.
#pragma once

#include "ganglion/models/mlp/detail/automatic.hpp"
#include "ganglion/train/minimize.hpp"

namespace ganglion {
namespace detail {

/// The checked data of a call on a network, and the loss that the options stand for.
template <class T>
std::pair<TrainingData<T>, Loss> prepare_mlp_data(const Network<T>& net, const Dataset<T>& data,
                                                  const TrainOptions& options, const char* method,
                                                  SupportedOptions supported) {
  supported.any_loss = supported.sample_weights = true;
  TrainingData<T> prepared = prepare_data<T>(data,
                                             {.method = method,
                                              .supported_options = supported,
                                              .input_count = net.inputs(),
                                              .outputs = net.label_encoding(),
                                              .reads_labels = true,
                                              .reads_subsets = true},
                                             options);
  options.cluster.require_equal(
      {{"The number of parameters", net.parameter_count}, {"The number of outputs", net.outputs()}});
  Loss loss = options.loss;
  options.cluster.run_collectively([&] {
    loss = resolve_loss(loss, net, prepared.training.tables().targets);
    if (options.validation.has_rows()) resolve_loss(loss, net, prepared.validation->tables().targets);
  });
  return {std::move(prepared), loss};
}

/// A bounded output is not scaled, so targets far outside its range would silently give a poor fit.
template <class T>
void require_reachable(const View<T>& targets, const Network<T>& net) {
  constexpr T margin = 0.5;
  const Activation f = net.output_activation();
  const T low = net.label_encoding().off_value;
  if (low == 0 && f != Activation::sigmoid && f != Activation::gaussian && f != Activation::softmax) return;
  for (Index row = 0; row < targets.rows; ++row) {
    for (Index column = 0; column < targets.columns; ++column) {
      const T value = targets(row, column);
      require(value >= low - margin && value <= 1 + margin, "Y: a ", f, " output cannot reach ", value,
              " in row ", row, ", column ", column, "; use a linear one");
    }
  }
}

/// Records that a named method, which has no prior, has trained on these rows.
template <class T>
void record_rows(Network<T>& net, const Dataset<T>& data) {
  net.prior.weight = std::max(net.prior.weight, static_cast<double>(data.total_row_count()));
  net.prior.loss = 0;
}

template <class T, class Method>
Report train_by_method(Network<T>& net, const TrainingData<T>& data, Loss loss, const Method& method,
                       const TrainOptions& options) {
  bool fits_scaling = options.scale.value_or(true) && !net.has_scaling();
  // A rate of plain gradient descent applies in the units that the weights were set in.
  if constexpr (std::same_as<Method, FirstOrderMethod>)
    fits_scaling =
        fits_scaling && (net.weight_state == WeightState::initial || method.rule == kernel::UpdateRule::adam);
  const std::vector<Index> constant_inputs =
      fits_scaling ? fit_scaling(net, data.training) : std::vector<Index>();
  zero_input_weights(net, constant_inputs);
  net.mark_modified();
  record_rows(net, data.training);

  Evaluator<T> evaluator(net, loss, options);
  const TrainingRun<T> run{net, data, evaluator, options, options.weight_decay.value_or(0)};
  SearchMonitor monitor(options);
  [[maybe_unused]] double min_decay = 0;
  if constexpr (std::same_as<Method, LevenbergMarquardt>) {
    if (method.bayesian) min_decay = find_min_bayesian_decay(run, monitor);
  }
  Report report = run_restarts(run, options.restarts.value_or(0), [&](std::optional<std::uint64_t> seed) {
    if (seed) net.draw_weights(*seed);
    zero_input_weights(net, constant_inputs);
    if constexpr (std::same_as<Method, LevenbergMarquardt>) {
      return std::optional(monitor.is_cancelled() ? make_report("cross-validation", Stop::cancelled,
                                                                evaluator.measure(data.training))
                                                  : run_method(run, method, min_decay));
    } else {
      return std::optional(run_method(run, method));
    }
  });
  report.constant_loss = measure_constant(net, data.training, loss, options);
  return report;
}

template <class T, class Method>
Report train_by_gradient(Network<T>& net, const Dataset<T>& dataset, const Method& method,
                         const TrainOptions& options) {
  const auto [data, loss] =
      prepare_mlp_data(net, dataset, options, "an Mlp",
                       {.weight_decay = true, .validation = true, .restarts = true, .cluster = true});
  options.cluster.run_collectively([&] {
    net.require_differentiable();
    check_method(method, net, loss, options);
    if (const auto& targets = data.training.tables().targets.values) require_reachable(*targets, net);
  });
  const T* const weights = net.parameters.data();
  options.cluster.require_equal(
      {{"The sum of the weights", std::accumulate(weights, weights + net.parameter_count, T(0))},
       {"The network's scaling", net.weight_state},
       {"The loss", loss}});

  if constexpr (std::same_as<Method, AutomaticMethod>) {
    options.cluster.require_equal({{"The prior's weight", net.prior.weight}});
    return MlpDefaultTraining<T>(net, data, loss, options).run(method.search);
  } else {
    return train_by_method(net, data, loss, method, options);
  }
}

template <class T>
Report train_by_evolution(Network<T>& net, const Dataset<T>& dataset, const Genetic& method,
                          const TrainOptions& options) {
  const auto [data, loss] = prepare_mlp_data(net, dataset, options, "the genetic algorithm", {});
  Network<T> candidate = net;
  const std::vector<Index> constant_inputs = options.scale.value_or(true) && !net.has_scaling()
                                                 ? fit_scaling(candidate, data.training)
                                                 : std::vector<Index>();
  candidate.mark_modified();
  record_rows(candidate, data.training);

  Evaluator<T> evaluator(candidate, loss, options);
  const auto load_genes = [&](const Vector<T>& genes) -> const Network<T>& {
    candidate.parameters.vector() = genes;
    zero_input_weights(candidate, constant_inputs);
    return candidate;
  };
  const auto compute_cost = [&](const Vector<T>& genes) {
    load_genes(genes);
    return evaluator.measure(data.training);
  };
  Report report = GeneticLearner<T>::run(
      candidate.parameters.vector(), compute_cost, [&](const Vector<T>& genes) { net = load_genes(genes); },
      method, options);
  report.constant_loss = measure_constant(candidate, data.training, loss, options);
  return report;
}

template <class T>
struct Trainer<Mlp<T>> {
  static constexpr bool is_supervised = true;
  using DefaultMethod = AutomaticMethod;

  static Report train(Mlp<T>& net, const Dataset<T>& data, const AutomaticMethod& method,
                      const TrainOptions& options) {
    return train_by_gradient(get_impl(net), data, method, options);
  }

  static Report train(Mlp<T>& net, const Dataset<T>& data, const FirstOrderMethod& method,
                      const TrainOptions& options) {
    return train_by_gradient(get_impl(net), data, method, options);
  }

  template <class Method>
    requires std::same_as<Method, Rprop> || std::same_as<Method, Lbfgs> ||
             std::same_as<Method, LevenbergMarquardt>
  static Report train(Mlp<T>& net, const Dataset<T>& data, const Method& method,
                      const TrainOptions& options) {
    return train_by_gradient(get_impl(net), data, method, options);
  }

  static Report train(Mlp<T>& net, const Dataset<T>& data, const Genetic& method,
                      const TrainOptions& options) {
    return train_by_evolution(get_impl(net), data, method, options);
  }
};

}  // namespace detail

/// Searches for the network of the lowest cost, such as a controller's error in a simulation, by the genetic
/// algorithm. Any stored scaling is kept.
template <class T>
Report minimize(Mlp<T>& net, const std::type_identity_t<std::function<double(const Mlp<T>&)>>& cost,
                const Genetic& method = {}, const TrainOptions& options = {}) {
  detail::check_minimize_arguments(options, static_cast<bool>(cost));
  const auto load_genes = [](Mlp<T>& model, const Vector<T>& genes) -> const Mlp<T>& {
    get_impl(model).parameters.vector() = genes;
    get_impl(model).mark_modified();
    return model;
  };
  Mlp<T> candidate = net;
  return detail::run_or_restore(get_impl(net), [&] {
    return detail::GeneticLearner<T>::run(
        get_impl(net).parameters.vector(),
        [&](const Vector<T>& genes) { return cost(load_genes(candidate, genes)); },
        [&](const Vector<T>& genes) { load_genes(net, genes); }, method, options);
  });
}

}  // namespace ganglion
