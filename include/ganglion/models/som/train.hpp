// Training a map by the default method, the batch rule or the on-line rule; kohonen_rule.hpp has both rules
// in plain Eigen. The loss is the quantization error, or with targets the mean squared error of predict().
// Nodes only move toward samples, so training cannot diverge and needs no checkpoints.
#pragma once

#include "ganglion/models/som/detail/automatic.hpp"
#include "ganglion/models/som/detail/online_learner.hpp"
#include "ganglion/train/constant_loss.hpp"

namespace ganglion::detail {

template <class T>
struct Trainer<Som<T>> {
  static constexpr bool is_supervised = true, is_unsupervised = true;
  using DefaultMethod = AutomaticSom;

  static Report train(Som<T>& som, const Dataset<T>& data, AutomaticSom, const TrainOptions& options) {
    SomImpl<T>& map = get_impl(som);
    const Dataset<T> rows = prepare_rows(map, data, options, true);
    AutomaticTraining<T> training(map, rows, options);
    return rows.has_targets() ? add_constant_loss(training.run_supervised(), rows)
                              : training.run_unsupervised();
  }

  static Report train(Som<T>& som, const Dataset<T>& data, BatchSom method, const TrainOptions& options) {
    SomImpl<T>& map = get_impl(som);
    const Dataset<T> rows = prepare_rows(map, data, options, true);
    options.cluster.run_collectively([&] { method = resolve_defaults(method, map.grid, map.options); });
    const Ramp& radius = method.radius;
    options.cluster.require_equal({{"BatchSom::length", method.length},
                                   {"The first radius", radius.start()},
                                   {"The last radius", radius.end()},
                                   {"The middle radius", static_cast<float>(radius.interpolate(0.5))}});
    const std::int64_t epochs = method.length > 0
                                    ? std::max<std::int64_t>(method.length - map.state.epochs, 1)
                                    : default_batch_epochs;
    return apply_plain_rule(
        map, rows, options, [&](SomImpl<T>& trained, const Dataset<T>& samples, const RunLoop& run) {
          BatchSomLearner<T> learner(trained, samples, {method}, options.threads);
          Report report =
              run(learner,
                  {describe_training(map, "batch map", text("radius ", radius.start(), " to ", radius.end())),
                   epochs});
          map.prior = learner.compute_posterior();
          return report;
        });
  }

  static Report train(Som<T>& som, const Dataset<T>& data, OnlineSom method, const TrainOptions& options) {
    constexpr Index steps_per_node = 500, max_default_epochs = 1000;  // 500 is Kohonen's recommendation.
    SomImpl<T>& map = get_impl(som);
    const Dataset<T> rows = prepare_rows(map, data, options, false);
    method = resolve_defaults(method, map.grid, map.options);
    const bool was_initialized = map.state.initialized;
    const std::int64_t epochs =
        method.length > 0 ? 1
                          : std::clamp<Index>(ceil_div(steps_per_node * map.grid.nodes(), rows.row_count()),
                                              1, max_default_epochs);
    return apply_plain_rule(
        map, rows, options, [&](SomImpl<T>& trained, const Dataset<T>& samples, const RunLoop& run) {
          // Validates every value, so that an error names its row.
          if (was_initialized)
            compute_column_means(samples, trained.options.distance,
                                 trained.make_search_options(options.threads), trained.scaling.get_factors());
          const double earlier_weight = method.length > 0 ? map.prior.weight : 0;
          OnlineSomLearner<T> learner(trained, samples, method, options);
          const std::string settings = text("rate ", method.rate.start(), " to ", method.rate.end(),
                                            ", radius ", method.radius.start(), " to ", method.radius.end());
          Report report = run(learner, {describe_training(map, "on-line map", settings), epochs});
          map.prior = {.weight = earlier_weight + static_cast<double>(count_weighted_rows(rows).second),
                       .mean_distance = rows.has_targets() ? 0 : report.loss};
          return report;
        });
  }

 private:
  using RunLoop = std::function<Report(Learner&, const LoopDefaults&)>;

  static Dataset<T> prepare_rows(const SomImpl<T>& map, const Dataset<T>& data, const TrainOptions& options,
                                 bool is_batch) {
    const bool has_outputs = data.has_targets() || data.has_labels();
    options.cluster.require_equal({{"The use of targets", has_outputs}});
    Dataset<T> rows = prepare_map_data(map, data, options, is_batch ? "a batch map" : "an on-line map",
                                       is_batch, has_outputs ? count_outputs(map, data, options.cluster) : 0);
    options.cluster.run_collectively([&] {
      require(!is_batch || !options.shuffle.value_or(false),
              "shuffle: a batch map does not take this option");
    });
    return rows;
  }

  static Report add_constant_loss(Report report, const Dataset<T>& rows) {
    report.constant_loss = compute_constant_loss(rows);
    return report;
  }

  /// Calls train_map() with the map that the rule trains and its rows: with targets, the joint ones.
  static Report apply_plain_rule(
      SomImpl<T>& map, const Dataset<T>& rows, const TrainOptions& options,
      const std::function<Report(SomImpl<T>&, const Dataset<T>&, const RunLoop&)>& train_map) {
    if (!rows.has_targets()) {
      map.outputs = {};
      prepare_plain_rule(map, rows, options);
      return train_map(map, rows, [&](Learner& learner, const LoopDefaults& defaults) {
        return run_loop(learner, defaults, options);
      });
    }
    const bool keeps_factors = adapt_outputs(map, rows) && !contradicts_scaling(map, options.scale);
    prepare_plain_rule(map, rows, options);
    const Dataset<T> joint_rows = make_joint_data(map, rows);
    if (!keeps_factors) {
      const Standardizer<T> target_statistics = fit_target_statistics(rows);
      map.outputs.factors = balance_targets(map, draw_rows(joint_rows, get_sample_size(rows.input_count())),
                                            target_statistics) /
                            2;
      MatchedTargets<T>(map, rows, options.threads)
          .fit_outputs(map, Eigen::VectorXd::Zero(map.grid.nodes()), target_statistics);
    }
    SomImpl<T> joint = make_joint_map(map);
    return add_constant_loss(train_map(joint, joint_rows,
                                       [&](Learner& joint_learner, const LoopDefaults& defaults) {
                                         SupervisedLearner<T> learner(map, joint, joint_learner, rows,
                                                                      options.threads);
                                         return run_loop(learner, defaults, options);
                                       }),
                             rows);
  }
};

}  // namespace ganglion::detail
