// The standardized form in which the default method fits a Neuron or a Perceptron.
#pragma once

#include "ganglion/data/standardizer.hpp"
#include "ganglion/kernel/unit_layer.hpp"

#include <functional>

namespace ganglion::detail {

/// How a layer's net inputs become its outputs.
template <class T>
struct UnitResponse {
  ActivationFunction activation;
  T gain = 1;
  std::function<T(T)> function{};  ///< Replaces the activation if it is set.
  bool has_thresholds = true;
  bool is_multiclass = false;  ///< The unit with the largest net input gives the label.

  bool is_classifier() const { return !function && is_step_function(activation.kind); }
  /// What a wrong output or label adds to the reported loss.
  double get_error_weight() const {
    return is_classifier() && !is_multiclass && activation.kind == Activation::sign ? 4 : 1;
  }
};

/// The units of a fit. A unit's parameters are its standardized weights p and then a bias b, so that
/// gain * (w . x - threshold) = output_scale * (p . standardized x + b) + output_mean.
template <class T>
struct LinearCoordinates {
  using Wide = std::common_type_t<T, double>;

  Standardizer<T> inputs;
  Wide gain = 1, output_mean = 0, output_scale = 1;

  /// Converts an error rate, or a standardized mean squared error, to the reported loss.
  double get_loss_factor(const UnitResponse<T>& response) const {
    return response.get_error_weight() * static_cast<double>(output_scale * output_scale);
  }

  /// The layer's parameters, one row a unit.
  Buffer<T> read_parameters(const UnitLayer<T>& layer) const {
    Buffer<T> parameters(layer.units() * (layer.inputs() + 1));
    T* parameter = parameters.data();
    for (Index unit = 0; unit < layer.units(); ++unit) {
      Wide bias = -layer.threshold(unit);
      for (Index j = 0; j < layer.inputs(); ++j) {
        const Wide weight = layer.row(unit)[j];
        bias += weight * inputs.mean(j);
        *parameter++ = static_cast<T>(weight * inputs.scale(j) * gain / output_scale);
      }
      *parameter++ = static_cast<T>((gain * bias - output_mean) / output_scale);
    }
    return parameters;
  }

  /// Sets the units from `first_unit` on to these rows of parameters.
  void write_parameters(const Buffer<T>& parameters, UnitLayer<T>& layer, Index first_unit) const {
    const Index input_count = layer.inputs();
    for (Index k = 0; k * (input_count + 1) < parameters.size(); ++k) {
      const T* const row = parameters.data() + k * (input_count + 1);
      T* const weights = layer.row(first_unit + k);
      Wide threshold = 0 - (row[input_count] * output_scale + output_mean) / gain;
      for (Index j = 0; j < input_count; ++j) {
        weights[j] = static_cast<T>(row[j] * output_scale / gain / inputs.scale(j));
        threshold += Wide{weights[j]} * inputs.mean(j);
      }
      layer.threshold(first_unit + k) = static_cast<T>(threshold);
    }
  }
};

/// A standardized copy of some rows, with a constant last input for the bias.
template <class T>
struct LinearRows {
  LinearRows(const Dataset<T>& data, const LinearCoordinates<T>& coordinates, const UnitResponse<T>& response)
      : column_count(data.input_count() + 1),
        target_count(data.tables().targets.values->columns),
        inputs(data.row_count() * column_count),
        targets(data.row_count() * target_count),
        fractions(data.row_count()),
        labels(response.is_multiclass ? data.row_count() : 0),
        output_mean(static_cast<T>(coordinates.output_mean)),
        output_scale(static_cast<T>(coordinates.output_scale)) {
    // A positive factor changes no sign of a row's net inputs, so a classifier can shorten extreme rows.
    const T max_norm = response.is_classifier() ? max_relative_norm * std::sqrt(static_cast<T>(column_count))
                                                : std::numeric_limits<T>::max();
    const View<T>&X = data.tables().inputs, &Y = *data.tables().targets.values;
    for (Index i = 0; i < data.row_count(); ++i) {
      const Index row = data.table_row(i);
      const Padded<T> z = inputs.padded() + i * column_count;
      kernel::standardize(coordinates.inputs.kernel_arguments(), X, &row, 1, z);
      z[column_count - 1] = response.has_thresholds ? 1 : 0;
      fractions[i] = static_cast<T>(data.weight(row) / data.total_weight());
      if (response.is_multiclass) labels[i] = data.label(row);
      std::copy_n(Y.row(row), Y.columns, &targets[i * Y.columns]);
      T norm = std::sqrt(kernel::dot(z.get(), z.get(), column_count));
      if (!is_finite(norm)) {
        const T limit = std::sqrt(std::numeric_limits<T>::max() / static_cast<T>(2 * column_count));
        for (Index j = 0; j < column_count; ++j) z[j] = std::clamp(z[j], -limit, limit);
        norm = std::sqrt(kernel::dot(z.get(), z.get(), column_count));
      }
      if (norm > max_norm) kernel::scale(z.get(), max_norm / norm, column_count);
    }
  }

  /// Of a row, over that of a typical one.
  static constexpr T max_relative_norm = 3;

  Index row_count() const { return fractions.size(); }

  Index column_count, target_count;
  Buffer<T> inputs, targets;
  Buffer<T> fractions;  ///< Of the total weight.
  Buffer<int> labels;
  T output_mean, output_scale;
};

}  // namespace ganglion::detail
