// train() for a Perceptron, with no method or with PerceptronRule. It ends with Stop::converged if the
// weights separate the rows, and with Stop::cycle if no weights do.
#pragma once

#include "ganglion/models/neuron/detail/linear_fit.hpp"
#include "ganglion/models/perceptron/detail/learner.hpp"
#include "ganglion/train/loss.hpp"

namespace ganglion::detail {

template <class T>
struct Trainer<Perceptron<T>> {
  static constexpr bool is_supervised = true;
  using DefaultMethod = LinearFit;

  static Report train(Perceptron<T>& perceptron, const Dataset<T>& data, const LinearFit&,
                      const TrainOptions& options) {
    PerceptronImpl<T>& model = get_impl(perceptron);
    const UnitResponse<T> response{.activation = {model.options.activation},
                                   .has_thresholds = model.options.thresholds,
                                   .is_multiclass = data.has_labels() && perceptron.outputs() > 1};
    const auto compute_loss = [&](const Dataset<T>& rows) {
      const View<T>& X = rows.tables().inputs;
      if (!response.is_multiclass)
        return compute_mean_squared_error(make_view(model.predict(X, options.threads)), rows);
      const Eigen::VectorXi labels = model.classify(X, options.threads);
      double error_weight = 0;
      for (Index i = 0; i < rows.row_count(); ++i) {
        const Index row = rows.table_row(i);
        error_weight += labels[row] == rows.label(row) ? 0 : rows.weight(row);
      }
      return error_weight / rows.total_weight();
    };
    return fit_linear_model<T>({model.layer, model.prior, response, model.is_untrained(), compute_loss},
                               prepare(model, data, options), options);
  }

  static Report train(Perceptron<T>& perceptron, const Dataset<T>& dataset, const PerceptronRule& rule,
                      const TrainOptions& options) {
    constexpr std::int64_t default_epochs = 1000;
    PerceptronImpl<T>& model = get_impl(perceptron);
    TrainingData<T> data = prepare(model, dataset, options);
    if (data.training.is_subset()) data.training = Dataset<T>(data.training.copy_tables());
    require_positive("rate", static_cast<T>(rule.rate));

    PerceptronLearner<T> learner(model, data, rule, options);
    // An epoch's loss is that of changing weights, so the learner tests the goal itself, on the final ones.
    TrainOptions loop_options = options;
    loop_options.goal.reset();
    Report report = run_loop(learner, {.method = "perceptron rule", .epochs = default_epochs}, loop_options);
    report.loss = learner.finish_training();
    if (report.stop == Stop::converged && report.loss > 0)
      report.stop = data.validation ? Stop::validation : Stop::epochs;
    model.prior = {.weight = static_cast<double>(data.training.row_count())};
    return report;
  }

 private:
  static TrainingData<T> prepare(const PerceptronImpl<T>& model, const Dataset<T>& data,
                                 const TrainOptions& options) {
    return prepare_linear_data(data, "a Perceptron", model.layer.inputs(), model.label_encoding(), true,
                               options);
  }
};

}  // namespace ganglion::detail
