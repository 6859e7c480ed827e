// The supervised map. As in the X-Y fused network of Melssen, Wehrens and Buydens, training finds winners
// over inputs and targets together, so it is the training of a joint map. Prediction uses the inputs alone.
#pragma once

#include "ganglion/models/som/detail/retraining.hpp"

namespace ganglion::detail {

/// The number of outputs that the targets or labels of all ranks need. A map keeps the classes that it has.
template <class T>
Index count_outputs(const SomImpl<T>& map, const Dataset<T>& data, const Cluster& cluster) {
  constexpr Index max_class_count = 1 << 12;
  Index count = 0;
  cluster.run_collectively([&] {
    if (data.has_targets()) {
      count = data.tables().targets.values->columns;
      require_at_least("Y's columns", count, 1);
      return;
    }
    const Eigen::VectorXi labels = data.labels();
    count = std::max<Index>(2, map.outputs.has_labels ? map.outputs.values.cols() : 0);
    for (const int label : labels)
      count = std::max(count, std::min<Index>(label + Index{1}, max_class_count));
  });
  return static_cast<Index>(std::ranges::max(cluster.gather(static_cast<double>(count))));
}

/// The scales and outliers of targets. Labels have the scale 1, so that a rare class is no farther from the
/// others than a common one.
template <class T>
Standardizer<T> fit_target_statistics(const Dataset<T>& data) {
  return data.has_labels() ? Standardizer<T>(data.tables().targets.values->columns)
                           : Standardizer<T>::fit_targets(data);
}

template <class T>
bool has_outlier(const Standardizer<T>& target_statistics, const T* y) {
  for (Index j = 0; target_statistics.has_outliers() && j < target_statistics.column_count(); ++j) {
    if (target_statistics.is_outlier(y[j], j)) return true;
  }
  return false;
}

/// Gives the map one output for each target or class. Returns whether it keeps outputs that it had; else they
/// are 0, and their factors 1.
template <class T>
bool adapt_outputs(SomImpl<T>& map, const Dataset<T>& data) {
  const SomOutputs<T>& old = map.outputs;
  const Index count = data.tables().targets.values->columns, old_count = old.values.cols();
  const bool keeps_outputs = map.state.initialized && old.has_labels == data.has_labels() &&
                             (old.has_labels ? old_count > 0 : old_count == count);
  SomOutputs<T> outputs{Matrix<T>::Zero(map.grid.nodes(), count),
                        Vector<T>::Constant(count, keeps_outputs ? old.factors[0] : 1), data.has_labels()};
  if (keeps_outputs) {
    outputs.values.leftCols(old_count) = old.values;
    outputs.factors.head(old_count) = old.factors;
  }
  map.outputs = std::move(outputs);
  return keeps_outputs;
}

/// Each row's inputs, then its targets. Under cosine distance the inputs are normalized, since the joint map
/// takes Euclidean distances. A row without inputs has no values.
template <class T>
Dataset<T> make_joint_data(const SomImpl<T>& map, const Dataset<T>& data) {
  const View<T>&X = data.tables().inputs, &Y = *data.tables().targets.values;
  Matrix<T> rows(X.rows, X.columns + Y.columns);
  if (X.rows > 0) {
    kernel::copy_rows(X, rows.data(), rows.cols());
    kernel::copy_rows(Y, rows.data() + X.columns, rows.cols());
  }
  for (Index row = 0; row < X.rows; ++row) {
    T* const x = &rows(row, 0);
    if (map.options.missing && std::all_of(x, x + X.columns, [](T value) { return is_nan(value); }))
      std::fill_n(x, rows.cols(), *x);
    // An invalid value stays as it is, so that the search reports it.
    if (map.options.distance == Distance::cosine && is_within_range(x, X.columns, map.scaling))
      kernel::scale(x, map.scaling.compute_cosine_scale(x, X.columns), X.columns);
  }
  DataTables<T> tables = data.tables();
  tables.inputs = SharedView<T>(std::move(rows));
  tables.targets = {};
  return Dataset<T>(std::move(tables), data.cluster());
}

/// The map whose nodes are the weights and the outputs of `map`, which must have both.
template <class T>
SomImpl<T> make_joint_map(const SomImpl<T>& map) {
  const Index input_count = map.weights.cols(), output_count = map.outputs.values.cols();
  SomOptions options = map.options;
  if (options.distance == Distance::cosine) options.distance = Distance::euclidean;
  SomImpl<T> joint(input_count + output_count, map.grid, options);
  joint.weights.leftCols(input_count) = map.weights;
  joint.weights.rightCols(output_count) = map.outputs.values;
  joint.scaling = {Vector<T>(input_count + output_count), true};
  for (Index j = 0; j < input_count; ++j) joint.scaling.factors[j] = map.scaling.get_factor(j);
  joint.scaling.factors.tail(output_count) = map.outputs.factors;
  joint.state = map.state;
  joint.prior = map.prior;
  return joint;
}

/// The inverse of make_joint_map().
template <class T>
void assign_joint_map(SomImpl<T>& map, const SomImpl<T>& joint) {
  map.weights = joint.weights.leftCols(map.weights.cols());
  map.outputs.values = joint.weights.rightCols(map.outputs.values.cols());
  map.state = joint.state;
}

/// Rows with targets, and the winners of their inputs.
template <class T>
class MatchedTargets {
 public:
  MatchedTargets(const SomImpl<T>& map, const Dataset<T>& data, int threads)
      : data_(data), targets_(*data.tables().targets.values) {
    data.cluster().run_collectively(
        [&] { winners_ = map.search_rows(data.tables().inputs, threads, false, false).winners; });
  }

  /// The mean squared error of the nodes' outputs.
  double compute_loss(const Matrix<T>& outputs) const {
    double squares = 0, total_weight = 0;
    for_each_row([&](Index node, const T* y, double weight) {
      for (Index j = 0; j < targets_.columns; ++j)
        squares += weight * square(static_cast<double>(y[j]) - static_cast<double>(outputs(node, j)));
      total_weight += weight;
    });
    total_weight = data_.cluster().total(total_weight);
    return data_.cluster().total(squares) /
           (total_weight > 0 ? total_weight * static_cast<double>(targets_.columns) : 1);
  }

  /// Sets each node's outputs to the mean target of its rows, of the neighboring nodes' rows, and of its
  /// present outputs, which count as `prior_counts` rows. Leave-one-out validation weighs the neighbors. Rows
  /// with a target that is an outlier by `target_statistics` are left out.
  void fit_outputs(SomImpl<T>& map, const Eigen::VectorXd& prior_counts,
                   const Standardizer<T>& target_statistics) const {
    constexpr double radius = 1, min_prior_count = 1e-9;
    const Index node_count = map.grid.nodes(), output_count = targets_.columns, stride = output_count + 2;
    const double row_weight = data_.total_weight() / static_cast<double>(count_weighted_rows(data_).second);
    const auto for_each_inlier = [&](const auto& visit) {
      for_each_row([&](Index node, const T* y, double weight) {
        if (!has_outlier(target_statistics, y)) visit(node, y, weight / row_weight);
      });
    };
    // For each node: the sums of its targets, its number of rows, and its number of the prior's rows.
    Buffer<double> sums(node_count * stride);
    for_each_inlier([&](Index node, const T* y, double count) {
      for (Index j = 0; j < output_count; ++j) sums[node * stride + j] += count * static_cast<double>(y[j]);
      sums[node * stride + output_count] += count;
    });
    data_.cluster().sum(sums.data(), sums.size());
    for (Index node = 0; node < node_count; ++node)
      sums[node * stride + output_count + 1] = prior_counts[node] + min_prior_count;
    GridSmoother<double> smoother(map.grid, Neighbourhood::gaussian, stride, 1);
    const Buffer<double>& neighbor_sums = smoother.smooth(sums, radius);

    Matrix<T>& outputs = map.outputs.values;
    Matrix<double> estimates(node_count, output_count), best_estimates = outputs.template cast<double>();
    Eigen::VectorXd total_counts(node_count);
    double best_error = std::numeric_limits<double>::max();
    for (const double neighbor_weight : {0.003, 0.03, 0.3, 3.0}) {
      for (Index node = 0; node < node_count; ++node) {
        const auto get_sum = [&](Index j) {
          return sums[node * stride + j] + neighbor_weight * neighbor_sums[node * stride + j];
        };
        const double prior_count = get_sum(output_count + 1);
        total_counts[node] = get_sum(output_count) + prior_count;
        for (Index j = 0; j < output_count; ++j)
          estimates(node, j) =
              (get_sum(j) + prior_count * static_cast<double>(outputs(node, j))) / total_counts[node];
      }
      double error = 0;
      for_each_inlier([&](Index node, const T* y, double count) {
        const double leverage = count * (1 + neighbor_weight) / total_counts[node];
        for (Index j = 0; j < output_count; ++j)
          error += count * square((static_cast<double>(y[j]) - estimates(node, j)) *
                                  static_cast<double>(map.outputs.factors[j]) /
                                  std::max(1 - leverage, min_prior_count));
      });
      error = data_.cluster().total(error);
      if (error >= best_error) continue;
      best_error = error;
      best_estimates = estimates;
    }
    outputs = best_estimates.template cast<T>();
    if (!map.outputs.has_labels) return;
    // The correction of a drift can take probabilities out of their range.
    outputs = outputs.cwiseMax(std::numeric_limits<T>::min());
    for (Index node = 0; node < node_count; ++node) outputs.row(node) /= outputs.row(node).sum();
  }

 private:
  static double square(double value) { return value * value; }

  void for_each_row(const auto& visit) const {
    for (Index row = 0; row < targets_.rows; ++row) {
      if (winners_[row] >= 0) visit(Index{winners_[row]}, targets_.row(row), data_.weight(row));
    }
  }

  const Dataset<T>& data_;
  View<T> targets_;
  Eigen::VectorXi winners_;
};

/// The inputs and targets of joint rows, read in place.
template <class T>
Dataset<T> split_joint_rows(const Matrix<T>& rows, Index input_count) {
  return borrow_data<T>(rows.leftCols(input_count), rows.rightCols(rows.cols() - input_count));
}

/// The factors under which the targets spread as widely as the inputs of `joint_rows` do.
template <class T>
Vector<T> balance_targets(const SomImpl<T>& map, const Matrix<T>& joint_rows,
                          const Standardizer<T>& target_statistics) {
  const Distance distance =
      map.options.distance == Distance::manhattan ? Distance::manhattan : Distance::euclidean;
  const RowExtent<T> extent(joint_rows.leftCols(map.weights.cols()), distance, map.scaling);
  const double typical_radius = extent.median_radius > 0 ? extent.median_radius : extent.outer_radius;
  const double radius =
      typical_radius > 0 ? typical_radius / static_cast<double>(map.scaling.get_distance_unit()) : 1;
  const auto output_count = static_cast<double>(target_statistics.column_count());
  const double divisor = map.outputs.has_labels            ? 1
                         : distance == Distance::manhattan ? output_count
                                                           : std::sqrt(output_count);
  return target_statistics.factor() * static_cast<T>(radius / divisor);
}

/// The map's squared error on the rows, over that of the mean of its outputs; 1 if both are 0. Targets that
/// are outliers do not count.
template <class T>
double compute_relative_error(SomImpl<T> map, const Dataset<T>& rows,
                              const Standardizer<T>& target_statistics) {
  map.options.missing = true;  // The search of all rows reports a NaN that is not allowed.
  const Matrix<T> predictions = map.predict(rows.tables().inputs, 1), targets = rows.targets();
  const Eigen::RowVectorX<T> mean = map.outputs.values.colwise().mean();
  double error = 0, baseline_error = 0;
  for (Index row = 0; row < targets.rows(); ++row) {
    for (Index j = 0; j < targets.cols(); ++j) {
      const T target = targets(row, j), factor = map.outputs.factors[j];
      if (is_nan(predictions(row, j)) || target_statistics.is_outlier(target, j)) continue;
      error += std::pow(static_cast<double>((predictions(row, j) - target) * factor), 2);
      baseline_error += std::pow(static_cast<double>((mean[j] - target) * factor), 2);
    }
  }
  return error == baseline_error
             ? 1
             : error / std::max(baseline_error, error * std::numeric_limits<double>::epsilon());
}

/// Whether such a relative error on `row_count` rows shows that the targets follow another function. The more
/// rows of the prior are at stake, the more evidence it takes.
inline bool contradicts_outputs(double relative_error, double row_count, double prior_weight) {
  constexpr double min_error_ratio = 1.25, min_nats = 2;
  return relative_error > min_error_ratio &&
         row_count / 2 * std::log(relative_error) > min_nats + std::log1p(prior_weight / row_count);
}

/// Multiplies the map's target factors by the weight with which a new map predicts held-out rows best.
/// Returns the loss on those, if there are enough.
template <class T>
std::optional<double> choose_target_weight(SomImpl<T>& map, const Matrix<T>& joint_rows,
                                           const Standardizer<T>& target_statistics,
                                           const TrainOptions& options) {
  constexpr Index min_row_count = 20, fold_count = 4, max_cross_validated_rows = 1000;
  constexpr double min_relative_gain = 0.02;
  const Matrix<T> rows = select_rows_within_range(joint_rows, make_joint_map(map).scaling);
  if (rows.rows() < min_row_count) return std::nullopt;
  const Index input_count = map.weights.cols(),
              used_fold_count = rows.rows() <= max_cross_validated_rows ? fold_count : 1;
  const Vector<T> balanced_factors = map.outputs.factors;
  std::optional<double> best_loss;
  for (const T weight : {T(0.5), T(0.15), T(1.5)}) {
    SomImpl<T> candidate = map;
    candidate.outputs.factors = weight * balanced_factors;
    double loss = 0;
    for (Index fold = 0; fold < used_fold_count; ++fold) {
      const Matrix<T> training_rows =
                          select_rows_if(rows, [&](Index row) { return row % fold_count != fold; }),
                      held_out_rows =
                          select_rows_if(rows, [&](Index row) { return row % fold_count == fold; });
      const Dataset<T> training = split_joint_rows(training_rows, input_count),
                       held_out = split_joint_rows(held_out_rows, input_count);
      SomImpl<T> joint = make_joint_map(candidate);
      train_candidate(joint, training_rows);
      assign_joint_map(candidate, joint);
      candidate.options.missing = true;  // The search of all rows reports a NaN that is not allowed.
      MatchedTargets<T>(candidate, training, 1)
          .fit_outputs(candidate, Eigen::VectorXd::Zero(map.grid.nodes()), target_statistics);
      loss += MatchedTargets<T>(candidate, held_out, 1).compute_loss(candidate.outputs.values) /
              static_cast<double>(used_fold_count);
    }
    if (!best_loss || loss < (1 - min_relative_gain) * *best_loss) {
      best_loss = loss;
      map.outputs.factors = candidate.outputs.factors;
    }
    if (is_cancelled(options)) break;
  }
  return best_loss;
}

/// Trains the joint map by another learner, and passes each epoch's result on to the supervised map.
template <class T>
class SupervisedLearner final : public Learner {
 public:
  /// `fit_outputs` may replace the joint map's outputs.
  SupervisedLearner(SomImpl<T>& map, const SomImpl<T>& joint, Learner& joint_learner, const Dataset<T>& data,
                    int threads, std::function<void(const MatchedTargets<T>&)> fit_outputs = {})
      : map_(map),
        joint_(joint),
        joint_learner_(joint_learner),
        data_(data),
        threads_(threads),
        fit_outputs_(std::move(fit_outputs)) {}

  EpochResult run_epoch(std::int64_t index, std::int64_t count) override {
    EpochResult result = joint_learner_.run_epoch(index, count);
    assign_joint_map(map_, joint_);
    const MatchedTargets<T> targets(map_, data_, threads_);
    if (fit_outputs_) fit_outputs_(targets);
    result.loss = targets.compute_loss(map_.outputs.values);
    return result;
  }

 private:
  SomImpl<T>& map_;
  const SomImpl<T>& joint_;
  Learner& joint_learner_;
  const Dataset<T>& data_;
  int threads_;
  std::function<void(const MatchedTargets<T>&)> fit_outputs_;
};

}  // namespace ganglion::detail
