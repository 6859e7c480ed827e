// train() for a Neuron. With no method it fits the targets; Hebb's rule takes them as its activity, for one
// epoch by default. The loss is the mean squared error.
#pragma once

#include "ganglion/models/neuron/detail/linear_fit.hpp"
#include "ganglion/models/neuron/hebb.hpp"
#include "ganglion/models/neuron/neuron.hpp"
#include "ganglion/train/loss.hpp"

namespace ganglion::detail {

template <class T>
class HebbLearner final : public Learner {
 public:
  HebbLearner(NeuronImpl<T>& model, const Dataset<T>& data, T rate)
      : model_(model), data_(data), increment_(data.input_count(), 1), checkpoint_(model.layer) {
    // Every epoch adds the same increment, in any order of the rows.
    const View<T>&X = data.tables().inputs, &Y = *data.tables().targets.values;
    for (Index row = 0; row < X.rows; ++row)
      kernel::add_to_row(increment_.padded_row(0), rate * Y(row, 0), X.row(row), X.columns);
  }

  EpochResult run_epoch(std::int64_t, std::int64_t) override {
    UnitLayer<T> updated = model_.layer;
    kernel::add_to_row(updated.padded_row(0), T(1), increment_.row(0), updated.inputs());
    Vector<T> outputs(data_.row_count());
    const auto copy_block = [&](Index first_row, Index row_count, Padded<T> z) {
      std::copy_n(z.get(), row_count, outputs.data() + first_row);
    };
    if (!updated.for_each_block(data_.tables().inputs, 1, copy_block))
      return {.loss = std::numeric_limits<double>::infinity(), .stop = Stop::diverged};
    model_.layer = std::move(updated);
    for (T& value : outputs) value = model_.activate(value);
    return {.loss = compute_mean_squared_error(make_view(outputs), data_)};
  }

  void save_checkpoint() override { checkpoint_ = model_.layer; }
  void restore_checkpoint() override { model_.layer = checkpoint_; }

 private:
  NeuronImpl<T>& model_;
  const Dataset<T>& data_;
  UnitLayer<T> increment_, checkpoint_;
};

template <class T>
struct Trainer<Neuron<T>> {
  static constexpr bool is_supervised = true;
  using DefaultMethod = LinearFit;

  static Report train(Neuron<T>& neuron, const Dataset<T>& data, const LinearFit&,
                      const TrainOptions& options) {
    NeuronImpl<T>& model = get_impl(neuron);
    const UnitResponse<T> response{
        .activation = model.activation, .gain = model.gain, .function = model.function};
    const auto compute_loss = [&](const Dataset<T>& rows) {
      return compute_mean_squared_error(make_view(model.predict(rows.tables().inputs, options.threads)),
                                        rows);
    };
    const bool is_untrained =
        model.layer.has_equal_unit(UnitLayer<T>(neuron.inputs(), 1), 0) && model.prior.weight == 0;
    return fit_linear_model<T>({model.layer, model.prior, response, is_untrained, compute_loss},
                               prepare_linear_data(data, "a Neuron", neuron.inputs(), model.label_encoding(),
                                                   response.is_classifier(), options),
                               options);
  }

  static Report train(Neuron<T>& neuron, const Dataset<T>& data, const Hebb& rule,
                      const TrainOptions& options) {
    const DataRequirements<T> requirements{.method = "Hebb's rule",
                                           .supported_options = {.squared_loss = true},
                                           .input_count = neuron.inputs(),
                                           .outputs = get_impl(neuron).label_encoding()};
    const Dataset<T> training = prepare_data(data, requirements, options).training;
    require_positive("rate", static_cast<T>(rule.rate));
    HebbLearner<T> learner(get_impl(neuron), training, static_cast<T>(rule.rate));
    get_impl(neuron).prior = {};
    return run_loop(learner, {.method = requirements.method, .epochs = 1}, options);
  }
};

}  // namespace ganglion::detail
