// The loss of a model whose training minimizes the squared error.
#pragma once

#include "ganglion/train/train.hpp"

namespace ganglion {
namespace detail {

/// The weighted mean over the rows and outputs of the squared error. `outputs` has one row for each table
/// row.
template <class T>
double compute_mean_squared_error(const View<T>& outputs, const Dataset<T>& data) {
  const View<T>& targets = *data.tables().targets.values;
  double total = 0;
  for (Index i = 0; i < data.row_count(); ++i) {
    const Index row = data.table_row(i);
    for (Index j = 0; j < targets.columns && data.weight(row) > 0; ++j) {
      const double error = static_cast<double>(outputs(row, j)) - static_cast<double>(targets(row, j));
      total += data.weight(row) * error * error;
    }
  }
  return total / (data.total_weight() * static_cast<double>(targets.columns));
}

}  // namespace detail

/// The loss that train() would report for these rows: the mean squared error, under the options' sample
/// weights.
template <SupervisedModel Model>
double loss(const Model& model, const DenseData auto& X, const DenseData auto& Y,
            const TrainOptions& options = {}) {
  using T = typename Model::Scalar;
  const Dataset<T> data =
      detail::prepare_data<T>(detail::borrow_data<T>(X, Y),
                              {.method = "the loss",
                               .supported_options = {.squared_loss = true, .sample_weights = true},
                               .input_count = model.inputs(),
                               .outputs = get_impl(model).label_encoding(),
                               .reads_raw_inputs = true},
                              options)
          .training;
  return detail::compute_mean_squared_error(detail::make_view(model.predict(X, options.threads)), data);
}

}  // namespace ganglion
