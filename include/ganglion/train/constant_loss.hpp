// The baseline of Report::constant_loss.
#pragma once

#include "ganglion/data/dataset.hpp"

namespace ganglion::detail {

/// The weighted mean squared error, over rows and outputs, of predicting each target's mean.
template <class T>
double compute_constant_loss(const Dataset<T>& data) {
  const View<T>& targets = *data.tables().targets.values;
  std::vector<double> means(to_size(targets.columns));
  const auto for_each_target = [&](const auto& visit) {
    for (Index i = 0; i < data.row_count(); ++i) {
      const Index row = data.table_row(i);
      const double fraction = data.weight(row) / data.total_weight();
      for (Index j = 0; j < targets.columns; ++j)
        visit(static_cast<double>(targets(row, j)), fraction, means[to_size(j)]);
    }
  };
  for_each_target([](double target, double fraction, double& mean) { mean += fraction * target; });
  data.cluster().sum(means.data(), targets.columns);
  double loss = 0;
  for_each_target([&](double target, double fraction, double mean) {
    loss += fraction * (target - mean) * (target - mean);
  });
  return data.cluster().total(loss) / static_cast<double>(targets.columns);
}

}  // namespace ganglion::detail
