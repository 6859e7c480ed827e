// What the CMAC's training methods share: the check of the ranges, the scale of the sample weights, and the
// losses.
#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "ganglion/models/cmac/cmac.hpp"
#include "ganglion/train/loss.hpp"

namespace ganglion::detail {

/// The table rows whose weight is above 0.
template <class T>
std::vector<Index> list_weighted_rows(const Dataset<T>& data) {
  std::vector<Index> rows;
  for (Index i = 0; i < data.row_count(); ++i) {
    if (data.weight(data.table_row(i)) > 0) rows.push_back(data.table_row(i));
  }
  return rows;
}

/// Sample weights are relative. This finds the weight that stands for one row, whatever a few rows weigh.
struct WeightScale {
  template <class T>
  explicit WeightScale(const Dataset<T>& data) {
    constexpr std::size_t rows_per_heavy_row = 20;
    if (!data.has_weights()) return;
    std::vector<double> weights;
    for (const Index row : list_weighted_rows(data)) weights.push_back(data.weight(row));
    std::ranges::sort(weights);
    limit = weights[weights.size() - 1 - (weights.size() + rows_per_heavy_row - 2) / rows_per_heavy_row];
    for (double& weight : weights) weight = std::min(weight, limit);
    double remainder = std::accumulate(weights.begin(), weights.end(), 0.0) / 2;
    for (const double weight : weights) {
      if (remainder <= 0) break;
      typical = weight;
      remainder -= weight;
    }
  }

  double limit = 1;    ///< The largest weight but for those of a few heavy rows.
  double typical = 1;  ///< The median of the weights up to `limit`, weighted by themselves.
};

/// Fails if more than a few rows are outside an axis's range, where they would all be clamped to one level.
template <class T>
void require_rows_in_range(const CmacImpl<T>& impl, const Dataset<T>& data) {
  constexpr double margin_fraction = 0.02;
  constexpr Index rows_per_outside_row = 5, extra_outside_count = 3;
  const std::vector<Index> rows = list_weighted_rows(data);
  const Index row_count = std::ssize(rows);
  // A new table needs at least one row in range.
  const Index tolerated_count = std::min(row_count / rows_per_outside_row + extra_outside_count,
                                         impl.prior_weight > 0 ? row_count : row_count - 1);
  for (Index i = 0; const Axis& axis : impl.layout.axes) {
    const Index input = i++;
    if (axis.periodic || axis.ignored) continue;
    const double margin = axis.discrete ? 0.5 : margin_fraction * (axis.max - axis.min);
    double min = std::numeric_limits<double>::max(), max = -min;
    Index outside_count = 0;
    for (const Index row : rows) {
      const auto value = static_cast<double>(data.tables().inputs(row, input));
      outside_count += value < axis.min - margin || value > axis.max + margin ? 1 : 0;
      min = std::min(min, value);
      max = std::max(max, value);
    }
    require(outside_count <= tolerated_count, "X: expected input ", input, " within the range of axes[",
            input, "], ", axis.min, " to ", axis.max, ", got values from ", min, " to ", max, ", with ",
            outside_count, " of ", row_count,
            " rows outside; set the axis's min and max, or use suggest_axes(X, Y)");
  }
}

template <class T>
class CmacLearner : public Learner {
 public:
  /// A checkpoint copies the whole table, so there is one only for validation.
  void save_checkpoint() override {
    if (data_.validation) checkpoint_ = impl_;
  }
  void restore_checkpoint() override { impl_.restore(*checkpoint_); }

 protected:
  CmacLearner(CmacImpl<T>& impl, const TrainingData<T>& data, const TrainOptions& options)
      : impl_(impl), data_(data), options_(options) {}

  /// The losses of the current weights.
  EpochResult compute_losses() const {
    Matrix<T> outputs = predict_cmac_rows(impl_, data_.training.tables().inputs, options_.threads);
    EpochResult epoch{.loss = compute_mean_squared_error(make_view(outputs), data_.training)};
    // Rows that were split off are in the training rows' tables.
    if (options_.validation.has_rows())
      outputs = predict_cmac_rows(impl_, data_.validation->tables().inputs, options_.threads);
    if (data_.validation)
      epoch.validation_loss = compute_mean_squared_error(make_view(outputs), *data_.validation);
    require(is_finite(epoch.loss + epoch.validation_loss.value_or(0)), "Y: expected errors below ",
            std::sqrt(std::numeric_limits<T>::max()), ", got a loss that is not finite");
    return epoch;
  }

  CmacImpl<T>& impl_;
  const TrainingData<T>& data_;
  const TrainOptions& options_;

 private:
  std::optional<CmacTable<T>> checkpoint_;
};

}  // namespace ganglion::detail
