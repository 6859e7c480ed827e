// Trains a TableModel.
#pragma once

#include "ganglion/io/table_model/detail/training_table.hpp"
#include "ganglion/models/mlp/detail/instances.hpp"

namespace ganglion {
namespace detail {

struct TrainedNetwork {
  Mlp<float> network;
  Report report;
};

/// Trains a new network on the rows of `data` at `indices`.
inline TrainedNetwork train_network(const TrainingTable& data, const std::vector<Index>& indices,
                                    const TableModelOptions& options) {
  constexpr Index default_hidden_size = 32;
  const TableTargets& targets = data.targets;
  std::vector<Index> sizes = options.hidden.empty() ? std::vector{default_hidden_size} : options.hidden;
  sizes.insert(sizes.begin(), data.rows.inputs.cols());
  sizes.push_back(std::ssize(targets.has_classes() ? targets.classes : targets.names));
  TrainOptions training = options.training;
  Mlp<float> network(sizes, {.output = targets.has_classes() ? Activation::softmax : Activation::linear,
                             .seed = training.seed});
  network.set_names({{}, targets.names, targets.classes});
  if (training.sample_weights.size() > 0)
    training.sample_weights = Eigen::VectorXd(options.training.sample_weights(data.table_rows)(indices));

  const auto select_rows = [&](const Matrix<float>& values) -> Matrix<float> {
    return values(indices, Eigen::seqN(0, values.cols()));
  };
  const Matrix<float> X = select_rows(data.rows.inputs);
  Report report = targets.has_classes()
                      ? train(network, X, Eigen::VectorXi(targets.labels(indices)), training)
                      : train(network, X, select_rows(data.outputs), training);
  return {std::move(network), std::move(report)};
}

inline void require_table_options(const Table<double>& table, const TrainOptions& options) {
  if (options.sample_weights.size() > 0)
    require_length("sample_weights", options.sample_weights, table.rows());
  require(!options.validation.has_rows(), "validation: expected a fraction, got rows");
}

inline std::pair<TableModel, Report> train_on_all_rows(const TrainingTable& data,
                                                       const TableModelOptions& options,
                                                       const NoteList& notes) {
  std::vector<Index> indices(data.table_rows.size());
  std::ranges::iota(indices, 0);
  auto [network, report] = train_network(data, indices, options);
  return {TableModel({data.encoding, data.target_encodings, std::move(network), notes.notes}),
          std::move(report)};
}

}  // namespace detail

/// The names of the target columns: one, or several for a regression.
struct TargetNames : std::vector<std::string> {
  TargetNames(const char* name) : vector{name} {}
  TargetNames(const std::string& name) : vector{name} {}
  TargetNames(std::initializer_list<std::string> names) : vector(names) {}
  TargetNames(std::vector<std::string> names) : vector(std::move(names)) {}
};

/// Chooses and encodes the inputs, and trains a network on all rows that have their targets. The model's
/// notes() say what was left out.
template <class T>
TableModel train_table_model(const Table<T>& table, const TargetNames& targets,
                             const TableModelOptions& options = {}) {
  return detail::use_precise_table(table, {}, [&](const Table<double>& precise_table) {
    detail::require_table_options(precise_table, options.training);
    detail::NoteList notes{options.on_note};
    const detail::TrainingTable data(precise_table, targets, options, notes);
    return detail::train_on_all_rows(data, options, notes).first;
  });
}

}  // namespace ganglion
