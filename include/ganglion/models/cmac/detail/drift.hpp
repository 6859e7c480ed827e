// Compares new rows with what a CMAC has learned, for one output.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "ganglion/core/types.hpp"

namespace ganglion::detail {

/// The weighted moments of predictions and targets, and from them the mean squared errors of some
/// corrections.
struct PredictionMoments {
  void add_row(double prediction, double target, double weight) {
    if (weight <= 0) return;
    count += weight;
    const double prediction_offset = prediction - prediction_mean, target_offset = target - target_mean;
    const double fraction = weight / count;
    prediction_mean += fraction * prediction_offset;
    target_mean += fraction * target_offset;
    prediction_variance =
        (1 - fraction) * (prediction_variance + fraction * prediction_offset * prediction_offset);
    target_variance = (1 - fraction) * (target_variance + fraction * target_offset * target_offset);
    covariance = (1 - fraction) * (covariance + fraction * prediction_offset * target_offset);
  }

  double get_best_gain() const { return prediction_variance > 0 ? covariance / prediction_variance : 1; }
  /// The error of gain * prediction + the best offset.
  double get_corrected_error(double gain) const {
    return std::max(target_variance - 2 * gain * covariance + gain * gain * prediction_variance, 0.0);
  }
  double get_error() const {
    return get_corrected_error(1) + (target_mean - prediction_mean) * (target_mean - prediction_mean);
  }

  double count = 0, prediction_mean = 0, target_mean = 0;
  double prediction_variance = 0, target_variance = 0, covariance = 0;
};

/// A likelihood-ratio test of whether a correction's lower mean squared error is more than chance.
struct DriftTest {
  bool is_significant(double error_before, double error_after, double row_count,
                      double parameter_count) const {
    constexpr double min_statistic = 16;  // Four standard errors, since a stream of batches repeats the test.
    if (row_count < parameter_count + 0.5) return false;
    const double degrees_of_freedom = row_count - parameter_count + 0.5;
    const double variance = std::max(error_after, expected_error) + degrees_of_freedom * bias_variance;
    return error_before - error_after > variance * std::expm1(min_statistic / degrees_of_freedom);
  }

  double expected_error;  ///< The model's mean squared error on rows like its own.
  /// The variance of the model's own mean error over the rows' region. More rows do not average that out.
  double bias_variance;
};

/// A correction of all outputs: gain * output + offset.
struct Drift {
  double gain = 1, offset = 0;
};

/// An error up to this times the expected one is ordinary.
inline constexpr double ordinary_error_ratio = 3;
/// A correction explains the targets if it leaves at most this fraction of their variance.
inline constexpr double max_unexplained_fraction = 0.5;

/// The drift that the rows show. There is none unless it accounts for their error, so that a change of the
/// function in one region stays there.
inline Drift estimate_drift(const PredictionMoments& moments, const DriftTest& test) {
  constexpr double max_remaining_fraction = 0.25;
  const double error = moments.get_error(), gain = moments.get_best_gain(),
               offset_error = moments.get_corrected_error(1), gain_error = moments.get_corrected_error(gain);
  const bool is_explained = gain_error < max_unexplained_fraction * moments.target_variance;
  const auto accounts_for_error = [&](double remaining_error) {
    return remaining_error <= ordinary_error_ratio * test.expected_error ||
           (is_explained && remaining_error <= max_remaining_fraction * error);
  };
  const bool is_offset =
      accounts_for_error(offset_error) && test.is_significant(error, offset_error, moments.count, 1);
  if (is_explained && accounts_for_error(gain_error) &&
      test.is_significant(is_offset ? offset_error : error, gain_error, moments.count, 2))
    return {gain, moments.target_mean - gain * moments.prediction_mean};
  if (is_offset) return {1, moments.target_mean - moments.prediction_mean};
  return {};
}

/// Whether the predictions are clearly worse than a constant, and no drift accounts for that.
inline bool is_unrelated(const PredictionMoments& moments, const DriftTest& test) {
  constexpr double min_row_count = 9.5;
  const double ordinary_error = ordinary_error_ratio * test.expected_error;
  return moments.count > min_row_count && moments.get_error() > ordinary_error &&
         test.is_significant(moments.get_error(), moments.target_variance, moments.count, 1) &&
         moments.get_corrected_error(moments.get_best_gain()) >=
             max_unexplained_fraction * moments.target_variance &&
         moments.get_corrected_error(1) > std::min(ordinary_error, 2 * moments.target_variance);
}

}  // namespace ganglion::detail
