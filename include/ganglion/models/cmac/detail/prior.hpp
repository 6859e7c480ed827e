// What a CMAC has learned, as the starting point of a ridge regression on new rows.
#pragma once

#include "ganglion/models/cmac/detail/drift.hpp"
#include "ganglion/models/cmac/detail/regression.hpp"

namespace ganglion::detail {

/// Compares a table with new rows, and corrects what applies to the table as a whole. A slot is known if
/// earlier rows activated it.
template <class T>
class CmacPrior {
 public:
  /// Claims the rows' cells. If the table has no bearing on the rows, clears it first.
  CmacPrior(CmacImpl<T>& impl, const DistinctRows<T>& data) : impl_(impl), data_(data) {
    count_untracked_slots();
    read_rows();
    if (!is_empty() && is_obsolete()) {
      CmacTable<T> table(impl.layout);
      table.dropped = impl.dropped;
      table.prior_counts = Buffer<T>(impl.layout.slot_count);
      impl.restore(table);
      total_count_ = 0;
      read_rows();
    }
  }

  bool is_empty() const { return total_count_ == 0; }
  const DesignMatrix& design() const { return design_; }
  /// The earlier rows of each column.
  const std::vector<double>& counts() const { return counts_; }

  /// Corrects one output for a drift, sets its level in unknown slots, and returns the rows with the errors
  /// that remain as their targets.
  RidgeRows fit_trend(Index output) {
    RidgeRows rows = std::move(outputs_[to_size(output)]);
    const DriftTest test = make_drift_test(output);
    // A batch with other proportions of the classes would look like an offset.
    if (!data_.data.has_labels())
      correct_drift(output, estimate_drift(compare_rows(output, rows, max_unknown_fraction), test));
    fit_unknown_level(output, rows, test);
    const std::vector<double> predictions = predict_rows(output);
    for (std::size_t row = 0; row < predictions.size(); ++row) rows.targets[row] -= predictions[row];
    return rows;
  }

  /// The larger of the earlier error and that of `residuals`, over the standard deviation of the outputs; at
  /// most 1.
  double estimate_relative_error(Index output, const RidgeRows& residuals) const {
    PredictionMoments moments;
    for (std::size_t row = 0; row < residuals.targets.size(); ++row)
      moments.add_row(0, residuals.targets[row], residuals.evidence[row]);
    const double error = std::max(moments.get_error(), make_drift_test(output).expected_error),
                 variance = estimate_variance(output);
    return error < variance ? std::sqrt(error / variance) : 1;
  }

  /// Adds the new rows to the prior. Their slots keep the fraction `retention` of their earlier rows.
  void add_rows(double retention) {
    std::vector<double> added_counts(counts_.size());
    double added_weight = 0;
    for (Index row = 0; row < design_.row_count(); ++row) {
      design_.add_row(row, data_.evidence[to_size(row)], added_counts.data());
      added_weight += data_.evidence[to_size(row)];
    }
    for (std::size_t column = 0; column < counts_.size(); ++column) {
      if (!is_absent(column))
        impl_.prior_counts[design_.slots[column]] =
            static_cast<T>(retention * counts_[column] + added_counts[column]);
    }
    impl_.prior_weight = impl_.prior_weight * (1 - (1 - retention) * coverage_) + added_weight;
  }

  bool is_absent(std::size_t column) const { return design_.slots[column] == impl_.layout.slot_count; }
  T& get_weight(Index slot, Index output) const {
    return impl_.weights[slot * impl_.layout.options.outputs + output];
  }

 private:
  /// A row tests the table if at most this fraction of its strength is in unknown slots.
  static constexpr double max_unknown_fraction = 0.05;

  double get_layer_count() const { return static_cast<double>(design_.layer_count); }

  /// The variance of the outputs, as the known weights imply it.
  double estimate_variance(Index output) const {
    PredictionMoments moments;
    for (Index slot = 0; slot < impl_.used_slot_count; ++slot)
      moments.add_row(get_layer_count() * static_cast<double>(get_weight(slot, output)), 0,
                      static_cast<double>(impl_.prior_counts[slot]));
    return moments.prediction_variance;
  }

  DriftTest make_drift_test(Index output) const {
    constexpr double assumed_error_fraction = 0.01;  // Of the variance, if the error was never measured.
    constexpr double rows_per_parameter =
        4;  // With more rows in a cell, most of the error is the targets' noise.
    double known_count = 0, count_sum = 0;
    for (const double count : counts_) {
      known_count += count > 0 ? 1 : 0;
      count_sum += count;
    }
    if (known_count == 0) return {0, 0};
    const double region_count = known_count / get_layer_count(),
                 error = std::pow(static_cast<double>(impl_.prior_errors[output]), 2);
    if (error > 0)
      return {error, error * std::min(rows_per_parameter * known_count / count_sum, 1.0) / region_count};
    const double assumed_error = assumed_error_fraction * estimate_variance(output);
    return {assumed_error, assumed_error / region_count};
  }

  /// Weights from learn(), Lms, set_weights() or a version 1 file have no counts, and get an assumed one.
  void count_untracked_slots() {
    constexpr T assumed_count = 256;
    if (impl_.prior_counts.size() == 0) impl_.prior_counts = Buffer<T>(impl_.layout.slot_count);
    total_count_ = 0;
    for (Index slot = 0; slot < impl_.used_slot_count; ++slot) {
      T& count = impl_.prior_counts[slot];
      for (Index j = 0; count == 0 && j < impl_.layout.options.outputs; ++j)
        count = get_weight(slot, j) == 0 ? 0 : assumed_count;
      total_count_ += static_cast<double>(count);
    }
  }

  void read_rows() {
    design_ = make_design_matrix(impl_, data_.data.tables().inputs, data_.indices);
    counts_.assign(design_.slots.size(), 0);
    std::vector<double> is_unknown(counts_.size()), absent_columns(counts_.size());
    coverage_ = 0;
    for (std::size_t column = 0; column < counts_.size(); ++column) {
      absent_columns[column] = is_absent(column) ? 1 : 0;
      if (!is_absent(column))
        counts_[column] = static_cast<double>(impl_.prior_counts[design_.slots[column]]);
      is_unknown[column] = counts_[column] == 0 ? 1 : 0;
      coverage_ += is_empty() ? 0 : counts_[column] / total_count_;
    }
    unknown_fractions_.clear();
    for (Index row = 0; row < design_.row_count(); ++row)
      unknown_fractions_.push_back(design_.multiply_row(row, is_unknown.data()) / get_layer_count());
    outputs_.clear();
    for (Index output = 0; output < impl_.layout.options.outputs; ++output) {
      RidgeRows& rows = outputs_.emplace_back(data_.get_output(output));
      discard_outliers(design_, counts_, rows);
      // As in learn(), a row that lacks a cell must not change what other rows have learned.
      for (Index row = 0; impl_.dropped > 0 && !is_empty() && row < design_.row_count(); ++row) {
        if (design_.multiply_row(row, absent_columns.data()) > 0)
          rows.weights[to_size(row)] = rows.evidence[to_size(row)] = 0;
      }
    }
  }

  std::vector<double> predict_rows(Index output) const {
    std::vector<double> weights, predictions;
    for (const Index slot : design_.slots) weights.push_back(static_cast<double>(get_weight(slot, output)));
    for (Index row = 0; row < design_.row_count(); ++row)
      predictions.push_back(static_cast<double>(impl_.intercept[output]) +
                            design_.multiply_row(row, weights.data()));
    return predictions;
  }

  PredictionMoments compare_rows(Index output, const RidgeRows& rows, double max_fraction) const {
    const std::vector<double> predictions = predict_rows(output);
    PredictionMoments moments;
    for (std::size_t row = 0; row < predictions.size(); ++row) {
      if (unknown_fractions_[row] <= max_fraction)
        moments.add_row(predictions[row], rows.targets[row], rows.evidence[row]);
    }
    return moments;
  }

  /// Whether the rows contradict every output over much of what is known. Weights that have no prior, such as
  /// those of a few steps of learn(), are also obsolete if the rows replace nearly all of them.
  bool is_obsolete() const {
    constexpr double min_coverage = 0.25, full_coverage = 0.9;
    const bool compares_all_rows = impl_.prior_weight == 0 && coverage_ >= full_coverage;
    for (Index output = 0; output < impl_.layout.options.outputs; ++output) {
      const PredictionMoments moments =
          compare_rows(output, outputs_[to_size(output)], compares_all_rows ? 2 : max_unknown_fraction);
      const DriftTest test = make_drift_test(output);
      // A constant predicts a batch of one class best, whatever the table is worth.
      if (data_.data.has_labels() && moments.target_variance < test.expected_error) return false;
      if (!is_unrelated(moments, test)) return false;
    }
    // A few rows cannot cover much, but they can be spread out: then they share few cells with each other.
    return coverage_ >= min_coverage || 2 * counts_.size() > design_.columns.size();
  }

  /// Changes the outputs in known slots to gain * output + offset, and those in unknown slots by
  /// `intercept_change`.
  void transform_outputs(Index output, const Drift& drift, double intercept_change) {
    const auto intercept = static_cast<double>(impl_.intercept[output]);
    impl_.intercept[output] = static_cast<T>(intercept + intercept_change);
    const double weight_change =
        (drift.gain * intercept + drift.offset - static_cast<double>(impl_.intercept[output])) /
        get_layer_count();
    for (Index slot = 0; slot < impl_.used_slot_count; ++slot) {
      T& weight = get_weight(slot, output);
      if (impl_.prior_counts[slot] > 0)
        weight = static_cast<T>(drift.gain * static_cast<double>(weight) + weight_change);
    }
  }

  bool has_free_intercept() const { return !impl_.layout.options.initial_value; }

  void correct_drift(Index output, const Drift& drift) {
    if (drift.gain == 1 && drift.offset == 0) return;
    const double change = (drift.gain - 1) * static_cast<double>(impl_.intercept[output]) + drift.offset;
    transform_outputs(output, drift, has_free_intercept() ? change : 0);
    impl_.prior_errors[output] *= static_cast<T>(std::abs(drift.gain));
  }

  /// Fits one value to all unknown slots that the rows activate. The intercept moves toward it by the rows'
  /// share of all rows so far, so in a new table it becomes the targets' mean.
  void fit_unknown_level(Index output, const RidgeRows& rows, const DriftTest& test) {
    constexpr double min_unknown_count = 0.25;
    const std::vector<double> predictions = predict_rows(output);
    double row_count = 0, unknown_count = 0, product = 0, squares = 0;
    for (std::size_t row = 0; row < predictions.size(); ++row) {
      const double weight = rows.evidence[row], fraction = unknown_fractions_[row],
                   error = rows.targets[row] - predictions[row];
      if (weight == 0) continue;
      row_count += weight;
      unknown_count += weight * fraction * fraction;
      product += weight * fraction * error;
      squares += weight * error * error;
    }
    if (unknown_count < min_unknown_count) return;
    const double change = product / unknown_count,
                 level = static_cast<double>(impl_.intercept[output]) + change;
    const bool is_supported =
        is_empty() || impl_.prior_weight > 0 ||
        test.is_significant(squares / row_count, std::max(squares - change * product, 0.0) / row_count,
                            row_count, 1);
    if (has_free_intercept() && is_supported)
      transform_outputs(output, {}, change * unknown_count / (unknown_count + impl_.prior_weight));
    const auto weight =
        static_cast<T>((level - static_cast<double>(impl_.intercept[output])) / get_layer_count());
    for (std::size_t column = 0; column < counts_.size(); ++column) {
      if (counts_[column] == 0 && !is_absent(column)) get_weight(design_.slots[column], output) = weight;
    }
  }

  CmacImpl<T>& impl_;
  const DistinctRows<T>& data_;
  DesignMatrix design_;
  std::vector<RidgeRows> outputs_;
  std::vector<double> counts_, unknown_fractions_;
  double total_count_ = 0;  ///< Over all slots.
  double coverage_ = 0;     ///< The fraction of total_count_ in slots that the rows activate.
};

}  // namespace ganglion::detail
