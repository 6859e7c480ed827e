// Runs a network on encoded rows, and gives its outputs in the targets' units.
#pragma once

#include <numeric>

#include "ganglion/io/table_model/detail/discriminant.hpp"
#include "ganglion/io/table_model/detail/encoding.hpp"
#include "ganglion/models/mlp/mlp.hpp"

namespace ganglion::detail {

/// How a regression's target becomes an output.
struct TargetEncoding {
  NumberTransform transform{};
  /// The range of the training values. It bounds a compressed target, whose errors would grow exponentially.
  double min = 0, max = 0;

  double decode(double output) const {
    const double value = transform.decode(output);
    return transform.scale > 0 ? std::clamp(value, min, max) : value;
  }
};

/// The network's outputs. A row with unknown categories gets their mean over a stratified sample of the
/// likely ones, since the network has not been trained on an input that is in no category.
inline Matrix<float> predict_outputs(const Mlp<float>& network, const std::vector<ColumnEncoding>& columns,
                                     const EncodedRows& rows) {
  constexpr Index sample_count = 32;
  Matrix<float> outputs = network.predict(rows.inputs);
  if (std::ranges::all_of(rows.unknown_columns, &std::vector<int>::empty)) return outputs;

  // Each column visits the strata in its own order, which makes the sample a Latin hypercube.
  std::vector<std::vector<Index>> strata;
  std::vector<Index> first_inputs{0}, order(to_size(sample_count));
  std::ranges::iota(order, 0);
  for (Random random; const ColumnEncoding& column : columns) {
    random.shuffle(strata.emplace_back(order));
    first_inputs.push_back(first_inputs.back() + column.input_count());
  }
  const std::vector<Index> numeric_inputs = find_numeric_inputs(columns);
  Matrix<float> samples(sample_count, rows.inputs.cols());
  for (Index row = 0; row < outputs.rows(); ++row) {
    if (rows.unknown_columns[to_size(row)].empty()) continue;
    samples.rowwise() = rows.inputs.row(row);
    const Eigen::VectorXd numbers = rows.inputs(row, numeric_inputs).transpose().cast<double>();
    for (const int column : rows.unknown_columns[to_size(row)]) {
      Index input = first_inputs[to_size(column)], stratum = 0;
      double cumulative_probability = 0;
      for (const double probability : estimate_probabilities(columns[to_size(column)], numbers)) {
        cumulative_probability = std::min(cumulative_probability + probability, 1.0);
        for (; stratum < std::lround(cumulative_probability * sample_count); ++stratum)
          samples(strata[to_size(column)][to_size(stratum)], input) = 1;
        ++input;
      }
    }
    outputs.row(row) = network.predict(samples, 1).colwise().mean();
  }
  return outputs;
}

/// `targets` is empty for a classifier.
inline Matrix<double> decode_outputs(const Matrix<float>& outputs,
                                     const std::vector<TargetEncoding>& targets) {
  Matrix<double> values = outputs.cast<double>();
  for (Index j = 0; j < std::ssize(targets); ++j) {
    for (double& value : values.col(j)) value = targets[to_size(j)].decode(value);
  }
  return values;
}

/// The index of each row's largest value.
inline Eigen::VectorXi find_largest_columns(const Matrix<double>& values) {
  Eigen::VectorXi labels(values.rows());
  for (Index row = 0; row < values.rows(); ++row) values.row(row).maxCoeff(&labels[row]);
  return labels;
}

}  // namespace ganglion::detail
