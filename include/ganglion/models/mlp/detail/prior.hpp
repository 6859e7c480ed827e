// What a network keeps of its past training: the range of the inputs, synthetic rows that stand in for the
// old ones, and a correction of the outputs for drift.
#pragma once

#include "ganglion/models/mlp/detail/screening.hpp"

namespace ganglion::detail {

/// A prior for these rows alone.
template <class T>
GANGLION_COLD NetworkPrior make_network_prior(const Dataset<T>& data, double loss) {
  const Standardizer<T> statistics = Standardizer<T>::fit_inputs(data);
  const std::vector<double> zeros(to_size(data.input_count()));
  NetworkPrior prior{static_cast<double>(data.total_row_count()), loss, zeros, zeros};
  for (Index j = 0; j < data.input_count(); ++j) {
    prior.input_means[to_size(j)] = static_cast<double>(statistics.mean(j));
    prior.input_deviations[to_size(j)] = static_cast<double>(statistics.scale(j));
  }
  for (const Index j : statistics.constant_columns()) prior.input_deviations[to_size(j)] = 0;
  return prior;
}

/// The prior of two sets of rows together.
GANGLION_COLD inline NetworkPrior merge_priors(NetworkPrior prior, const NetworkPrior& other) {
  const double fraction = other.weight / (prior.weight + other.weight);
  for (std::size_t j = 0; j < prior.input_means.size(); ++j) {
    const double shift = other.input_means[j] - prior.input_means[j];
    prior.input_means[j] += fraction * shift;
    prior.input_deviations[j] = std::hypot(
        std::sqrt(1 - fraction) * prior.input_deviations[j],
        std::sqrt(fraction) * std::hypot(other.input_deviations[j], std::sqrt(1 - fraction) * shift));
  }
  prior.loss = prior.loss > 0 ? prior.loss + fraction * (other.loss - prior.loss) : other.loss;
  prior.weight += other.weight;
  return prior;
}

/// The network's prior, with an estimate for each part that is unknown. `rows` summarizes the new rows.
template <class T>
GANGLION_COLD NetworkPrior complete_prior(const Network<T>& net, const NetworkPrior& rows) {
  constexpr double assumed_rows_per_parameter = 10;
  NetworkPrior prior = net.prior;
  if (prior.weight == 0) prior.weight = assumed_rows_per_parameter * static_cast<double>(net.parameter_count);
  if (!prior.input_means.empty()) return prior;
  prior.input_means = rows.input_means;
  prior.input_deviations = rows.input_deviations;
  const Index unit_count = net.layer(0).unit_count;
  double variance = 0;  // Of a unit's net input on the new rows.
  for (Index j = 0; j < net.inputs(); ++j) {
    const T* const weights = &net.parameters[j * unit_count];
    variance += static_cast<double>(kernel::dot(weights, weights, unit_count)) /
                static_cast<double>(unit_count) * rows.input_deviations[to_size(j)] *
                rows.input_deviations[to_size(j)];
  }
  for (Index j = 0; j < net.inputs(); ++j) {
    if (net.has_scaling()) {
      prior.input_means[to_size(j)] = static_cast<double>(net.input_scaling.mean(j));
      prior.input_deviations[to_size(j)] = static_cast<double>(net.input_scaling.scale(j));
    } else if (variance > 0 && variance < 1) {
      // The weights suggest a wider range, over which net inputs have unit variance.
      prior.input_deviations[to_size(j)] /= std::sqrt(variance);
    }
  }
  return prior;
}

/// How the range of new rows relates to the prior's, by the worst input.
struct RangeComparison {
  double shift = 0;     ///< The distance between the means, in the old standard deviations.
  double coverage = 1;  ///< The new standard deviation over the old one, up to 1.
};

GANGLION_COLD inline RangeComparison compare_ranges(const NetworkPrior& prior, const NetworkPrior& rows) {
  RangeComparison comparison;
  for (std::size_t j = 0; j < prior.input_means.size(); ++j) {
    const double deviation = prior.input_deviations[j];
    if (deviation == 0) continue;
    comparison.shift =
        std::max(comparison.shift, std::abs(rows.input_means[j] - prior.input_means[j]) / deviation);
    comparison.coverage = std::min(comparison.coverage, rows.input_deviations[j] / deviation);
  }
  return comparison;
}

/// Tables of `row_count` rows of zeros, and pointers for filling them in.
template <class T>
struct TableBuilder {
  GANGLION_COLD TableBuilder(const Layout& layout, Index row_count) {
    Matrix<T> input_matrix(row_count, layout.inputs()), target_matrix(row_count, layout.outputs());
    inputs = input_matrix.data();
    targets = target_matrix.data();
    tables.inputs = SharedView<T>(std::move(input_matrix));
    tables.targets.values.emplace(std::move(target_matrix));
  }

  DataTables<T> tables;
  T *inputs, *targets;
};

/// Rows on rank 0 whose inputs are random within the prior's range, and whose targets are the network's
/// outputs (pseudorehearsal; Robins, 1995). Half of them mix rows of `data`, so that they have its
/// correlations.
template <class T>
GANGLION_COLD Dataset<T> draw_pseudo_rows(const Network<T>& net, const NetworkPrior& prior,
                                          const Dataset<T>& data, Loss loss, const TrainOptions& options) {
  constexpr Index min_row_count = 512, rows_per_parameter = 4, max_size = 20'000'000, mixed_count = 3;
  constexpr double radius = std::numbers::sqrt3;  // Of a uniform distribution with unit variance.
  const Index row_count = data.cluster().rank() > 0
                              ? 0
                              : min_row_count + std::min(rows_per_parameter * net.parameter_count,
                                                         max_size / net.parameter_count);
  TableBuilder<T> builder(net, row_count);
  Random random(options.seed + static_cast<std::uint64_t>(std::min(prior.weight, 1e18)));
  std::vector<double> offsets(to_size(net.inputs()));
  for (Index i = 0; i < row_count; ++i) {
    const bool is_mixed = i % 2 == 1 && data.row_count() > mixed_count;
    for (std::size_t j = 0; j < offsets.size(); ++j)
      offsets[j] = is_mixed ? 0 : prior.input_deviations[j] * random.uniform(-radius, radius);
    for (Index k = 0; k < mixed_count && is_mixed; ++k) {
      const T* const x = data.tables().inputs.row(data.table_row(random.below(data.row_count())));
      const double coefficient = random.uniform(-1, 1);
      for (std::size_t j = 0; j < offsets.size(); ++j)
        offsets[j] += coefficient * (static_cast<double>(x[j]) - prior.input_means[j]);
    }
    for (std::size_t j = 0; j < offsets.size(); ++j) {
      const double limit = radius * prior.input_deviations[j];
      *builder.inputs++ = static_cast<T>(prior.input_means[j] + std::clamp(offsets[j], -limit, limit));
    }
  }
  predict_rows<T>(net, builder.tables.inputs, options.threads, builder.targets, nullptr);
  const bool is_logarithm = loss == Loss::cross_entropy && net.output_activation() == Activation::log_softmax;
  for (Index i = 0; is_logarithm && i < row_count * net.outputs(); ++i)
    builder.targets[i] = std::exp(builder.targets[i]);
  return Dataset<T>(std::move(builder.tables), data.cluster());
}

/// The rows of `data`, whose mean weight is 1, and the pseudo rows, which together weigh `prior_weight`.
template <class T>
GANGLION_COLD Dataset<T> join_rows(const Network<T>& net, const Dataset<T>& data,
                                   const Dataset<T>& pseudo_rows, double prior_weight) {
  TableBuilder<T> builder(net, data.row_count() + pseudo_rows.row_count());
  std::vector<double> weights(to_size(builder.tables.inputs.rows));
  double* weight = weights.data();
  for (const Dataset<T>* part : {&data, &pseudo_rows}) {
    const double total_weight = part == &data ? static_cast<double>(data.total_row_count()) : prior_weight;
    for (Index i = 0; i < part->row_count(); ++i) {
      const Index row = part->table_row(i);
      builder.inputs = std::copy_n(part->tables().inputs.row(row), net.inputs(), builder.inputs);
      for (Index j = 0; j < net.outputs(); ++j)
        *builder.targets++ = part->has_labels() ? net.label_encoding().encode(part->label(row), j)
                                                : (*part->tables().targets.values)(row, j);
      *weight++ = part->weight(row) / part->total_weight() * total_weight;
    }
  }
  assign_weights(builder.tables, weights.data(), data.cluster());
  return Dataset<T>(std::move(builder.tables), data.cluster());
}

/// The log-likelihood, in nats, by which a change must improve on the prior. Chance exceeds it about once in
/// 200.
inline constexpr double min_evidence_nats = 4;

/// The weighted moments of one output f and its target t, both standardized.
struct OutputMoments {
  double output_mean = 0, error_mean = 0;  ///< The error is t - f.
  double output_variance = 0, error_variance = 0, covariance = 0;
};

template <class T>
GANGLION_COLD OutputMoments compute_output_moments(const Network<T>& net, const Dataset<T>& data,
                                                   const Buffer<T>& outputs, Index output) {
  std::array<double, 5> sums{};
  for (Index i = 0; i < data.row_count(); ++i) {
    const Index row = data.table_row(i);
    const double fraction = data.weight(row) / data.total_weight(),
                 f = static_cast<double>(
                     net.output_scaling.transform(outputs[row * net.outputs() + output], output)),
                 error = read_target(net, data, row, output) - f;
    const std::array<double, 5> terms{f, error, f * f, error * error, f * error};
    for (std::size_t k = 0; k < sums.size() && fraction > 0; ++k) sums[k] += fraction * terms[k];
  }
  data.cluster().sum(sums.data(), std::ssize(sums));
  return {sums[0], sums[1], std::max(sums[2] - sums[0] * sums[0], 0.0),
          std::max(sums[3] - sums[1] * sums[1], 0.0), sums[4] - sums[0] * sums[1]};
}

/// A standardized output f becomes offset + gain * f.
struct OutputDrift {
  double offset = 0, gain = 1;
};

/// The offset, and perhaps the gain, that explain most of an output's error on `row_count` new rows, beyond
/// both chance and `old_error`, the mean squared error that the network already had.
GANGLION_COLD inline OutputDrift estimate_output_drift(const OutputMoments& moments, double row_count,
                                                       double old_error) {
  constexpr double max_unexplained = 0.25;  // The fraction of the error that may remain.
  constexpr double max_extrapolation =
      25;  // The squared change over the old range, over that on the new rows.
  const double error = moments.error_variance + moments.error_mean * moments.error_mean;
  const auto is_supported = [&](double before, double after, double parameter_count) {
    return before > after * std::exp(2 * min_evidence_nats / std::max(row_count - parameter_count, 0.01)) &&
           row_count > parameter_count && before - after > 4 * (old_error - after) &&
           after <= std::max(2 * old_error, max_unexplained * error);
  };
  const double slope = moments.output_variance > 0 ? moments.covariance / moments.output_variance : 0,
               residual = std::max(moments.error_variance - slope * moments.covariance, 0.0);
  if (slope > -1 && is_supported(moments.error_variance, residual, 2) &&
      slope * slope <= max_extrapolation * error &&
      residual < (1 + slope) * (1 + slope) * moments.output_variance)
    return {moments.error_mean - slope * moments.output_mean, 1 + slope};
  return {is_supported(error, moments.error_variance, 1) ? moments.error_mean : 0};
}

}  // namespace ganglion::detail
