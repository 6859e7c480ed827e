// Checks a Dataset against a model and the options, and applies the sample weights and the validation split.
#pragma once

#include "ganglion/core/model.hpp"
#include "ganglion/kernel/finite.hpp"
#include "ganglion/train/options.hpp"

namespace ganglion::detail {

/// What a method requires of its data. By default it gets finite, row-major tables, and all their rows.
template <class T>
struct DataRequirements {
  const char* method;  ///< Its name in messages.
  SupportedOptions supported_options{};
  Index input_count;
  /// The outputs of a supervised model, and how labels correspond to them.
  std::optional<LabelEncoding<T>> outputs{};
  bool reads_labels = false;      ///< Labels are not converted to targets.
  bool reads_subsets = false;     ///< The method uses Dataset::table_row(); required for validation.
  bool reads_raw_inputs = false;  ///< The method checks the inputs' values itself, in any storage order.
  const char* input_name = "X";
};

template <class T>
struct TrainingData {
  Dataset<T> training;
  std::optional<Dataset<T>> validation{};
};

/// Fails unless there are `row_count` valid labels, or rows of finite targets.
template <class T>
void require_targets(const char* name, const TargetTable<T>& targets, Index row_count,
                     const LabelEncoding<T>& encoding) {
  const auto& [values, labels] = targets;
  require(values || labels, name, ": expected targets or labels, got none");
  if (!labels) {
    require_shape(name, values->rows, values->columns, row_count, encoding.output_count);
    return kernel::require_finite(name, *values);
  }
  require_shape(name, labels->rows, labels->columns, row_count, 1);
  const Index class_count = encoding.class_count();
  Index row = 0;
  while (row < row_count && (*labels)(row, 0) >= 0 && (*labels)(row, 0) < class_count) ++row;
  if (row == row_count) return;
  fail(name, ": expected labels from 0 to ", class_count - 1, ", got ", (*labels)(row, 0), " in row ", row,
       encoding.output_count == 1 ? "; cast integer targets to the model's scalar type" : "");
}

/// The checked tables of `data`, in the form that the method reads. Does not communicate.
template <class T>
DataTables<T> check_tables(const Dataset<T>& data, const DataRequirements<T>& requirements,
                           const char* input_name, const char* target_name) {
  DataTables<T> tables = data.is_subset() && !requirements.reads_subsets ? data.copy_tables() : data.tables();
  auto& [values, labels] = tables.targets;
  const Index row_count = tables.inputs.rows;
  require_columns(input_name, row_count, tables.inputs.columns, requirements.input_count);
  if (!requirements.outputs) {
    tables.targets = {};
  } else {
    const LabelEncoding<T> encoding = *requirements.outputs;
    require_targets(target_name, tables.targets, row_count, encoding);
    if (values) values = make_row_major(*values);
    if (labels && !requirements.reads_labels) {
      Matrix<T> targets(row_count, encoding.output_count);
      for (Index row = 0; row < row_count; ++row) {
        for (Index j = 0; j < encoding.output_count; ++j)
          targets(row, j) = encoding.encode((*labels)(row, 0), j);
      }
      values.emplace(std::move(targets));
    }
  }
  if (!requirements.reads_raw_inputs) {
    kernel::require_finite(input_name, tables.inputs);
    tables.inputs = make_row_major(tables.inputs);
  }
  return tables;
}

/// The data of one call, over the ranks of options.cluster. An error on any rank is an error on all.
template <class T>
GANGLION_NOINLINE TrainingData<T> prepare_data(const Dataset<T>& data,
                                               const DataRequirements<T>& requirements,
                                               const TrainOptions& options) {
  const Cluster& cluster = options.cluster;
  const Eigen::VectorXd& weights = options.sample_weights;
  const Dataset<T> rows = weights.size() > 0 && data.is_subset() ? Dataset<T>(data.copy_tables()) : data;
  DataTables<T> tables, validation_tables;
  cluster.run_collectively([&] {
    check_options(options, requirements.method, requirements.supported_options);
    require(!data.has_weights() || requirements.supported_options.sample_weights,
            "data: ", requirements.method, " does not take sample weights");
    require(!data.has_weights() || weights.size() == 0,
            "sample_weights: expected none, since the Dataset has its own");
    tables = check_tables(rows, requirements, requirements.input_name, data.has_labels() ? "labels" : "Y");
    if (weights.size() > 0) require_rows("sample_weights", weights.size(), data.row_count());
    require_sample_weights(weights.data(), weights.size());
    if (!options.validation.has_rows()) return;
    const Dataset<T> validation(options.validation.data<T>().copy_tables());
    require(validation.has_labels() == data.has_labels(), "options.validation: expected ",
            data.has_labels() ? "labels" : "targets", ", as in the training data");
    validation_tables = check_tables(validation, requirements, "validation inputs", "validation targets");
  });
  require_equal_options(options);
  cluster.require_equal(
      {{"The number of inputs", requirements.input_count}, {"The use of labels", data.has_labels()}});
  require_nonempty(requirements.input_name, cluster.total(data.row_count()));

  // Weights are relative to the largest on any rank.
  if (cluster.total(weights.size()) > 0 ||
      (cluster.size() > 1 && cluster.total(data.has_weights() ? 1 : 0) > 0)) {
    const Eigen::VectorXd own_weights = weights.size() > 0 ? weights : Dataset<T>(tables).weights();
    assign_weights(tables, own_weights.data(), cluster);
  }
  TrainingData<T> result{requirements.reads_subsets ? rows.rebind(std::move(tables), cluster)
                                                    : Dataset<T>(std::move(tables), cluster)};
  require(result.training.total_weight() > 0, "sample_weights: expected a weight above 0, got only zeros");

  if (const double fraction = options.validation.fraction().value_or(0); fraction > 0) {
    DatasetSplit<T> split = result.training.split(fraction, options.seed);
    require(split.validation.total_weight() > 0 && split.training.total_weight() > 0,
            "validation: expected a fraction that leaves rows on both sides, got ", fraction, " of ",
            result.training.total_row_count(), " rows");
    return {std::move(split.training), std::move(split.validation)};
  }
  if (cluster.total(options.validation.has_rows() ? 1 : 0) > 0)
    require_nonempty("validation",
                     result.validation.emplace(std::move(validation_tables), cluster).total_row_count());
  return result;
}

/// The narrowest instruction set of any rank. Ranks take the same steps independently, so they must round
/// alike.
inline InstructionSet agree_on_instruction_set(const Cluster& cluster) {
  return static_cast<InstructionSet>(
      std::ranges::min(cluster.gather(static_cast<double>(instruction_set()))));
}

}  // namespace ganglion::detail
