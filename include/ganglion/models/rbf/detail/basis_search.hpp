// Fits a new network: centers by k-means, then the widths and the penalty with the greatest evidence.
#pragma once

#include "ganglion/models/rbf/detail/equations.hpp"
#include "ganglion/neighbors/centroid_sums.hpp"
#include "ganglion/train/options.hpp"

#include <numeric>

namespace ganglion::detail {

/// Lloyd's k-means on the standardized inputs. Long runs poll `should_continue`.
template <class T>
Matrix<T> fit_centers(const WeightedRows<T>& rows, const Standardizer<T>& standardizer, Index count,
                      std::uint64_t seed, int threads, const std::function<bool()>& should_continue) {
  constexpr int max_iterations = 30;
  constexpr double converged_ratio = 0.998;  // Of the mean distance to that of the previous iteration.
  constexpr double poll_operations = 1e8;
  DataTables<T> tables = rows.make_dataset().tables();
  tables.inputs = SharedView<T>(clamp_magnitudes(standardizer.transform(rows.inputs), max_coordinate<T>));
  const Dataset<T> data(std::move(tables));
  // Stratified sampling: one row from each of `count` equal intervals.
  Random random(seed);
  std::vector<Index> order(to_size(count));
  std::ranges::iota(order, 0);
  random.shuffle(order);
  Matrix<T> centers(count, rows.inputs.cols());
  for (Index i = 0; i < count; ++i) {
    const Index first = i * rows.size() / count,
                row = first + random.below((i + 1) * rows.size() / count - first);
    std::copy_n(data.tables().inputs.row(row), centers.cols(), &centers(order[to_size(i)], 0));
  }
  CentroidSums<T> sums(data, count, {.thread_limit = threads});
  double previous_distance = std::numeric_limits<double>::max(), operations = 0;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    const double distance = sums.assign_rows(make_codebook(centers));
    sums.write_means(sums.totals(), centers);
    if (distance >= converged_ratio * std::exchange(previous_distance, distance)) break;
    operations += static_cast<double>(rows.size()) * static_cast<double>(centers.size());
    if (operations < poll_operations) continue;
    operations = 0;
    if (!should_continue()) break;
  }
  return clamp_magnitudes(standardizer.inverse_transform(centers), std::numeric_limits<T>::max());
}

/// Each step solves for the weights with other widths: first the suggested ones, then multiples of the best.
template <class T>
class BasisSearch {
 public:
  /// `kept` says which parameters of `net` stay as they are. `rows` must outlive the search.
  GANGLION_NOINLINE BasisSearch(const RbfImpl<T>& net, RbfState kept, const WeightedRows<T>& rows,
                                NoiseModel noise, const TrainOptions& options,
                                const std::function<bool()>& should_continue)
      : basis_(net.options.basis),
        rows_(rows),
        noise_(std::move(noise)),
        options_(options),
        has_evidence_(std::round(rows.weights.sum()) >= min_evidence_rows),
        tunes_widths_(!kept.has_widths && has_evidence_) {
    if (kept.has_centres && kept.has_widths) {
      initial_layers_.push_back(net.hidden);
      return;
    }
    auto standardizer = Standardizer<T>::fit_inputs(rows.make_dataset());
    for (Index j = 0; j < rows.inputs.cols() && !options.scale.value_or(true); ++j)
      standardizer.set_column(j, standardizer.mean(j), 1, 1);
    standardizer = ignore_constant_columns(std::move(standardizer));
    const Matrix<T> centers = kept.has_centres
                                  ? net.hidden.centers()
                                  : fit_centers(rows, standardizer, net.hidden.units(), net.options.seed,
                                                options.threads, should_continue);
    for (Matrix<T>& widths :
         kept.has_widths ? std::vector{net.hidden.widths()} : suggest_widths(centers, standardizer))
      initial_layers_.emplace_back(basis_, centers, std::move(widths));
  }

  /// Returns whether the step improved the best fit.
  GANGLION_NOINLINE bool run_step() {
    if (is_done_) return try_layer(*std::exchange(final_layer_, std::nullopt));
    const Index scaling_index = step_count_ - std::ssize(initial_layers_);
    const bool is_better = try_layer(scaling_index < 0 ? std::move(initial_layers_[to_size(step_count_)])
                                                       : scale_widths(best_->fit.hidden));
    if (scaling_index == 0 && !is_better) width_factor_ = 1 / width_factor_;
    is_done_ =
        ++step_count_ == max_step_count || !best_ || !tunes_widths_ || (scaling_index > 0 && !is_better);
    return is_better;
  }

  /// One more candidate, for a last step.
  void set_final_layer(const RadialLayer<T>& layer) { final_layer_ = layer; }

  bool is_done() const { return is_done_ && !final_layer_; }
  bool has_fit() const { return best_.has_value(); }
  /// These require has_fit().
  const RbfFit<T>& fit() const { return best_->fit; }
  const NormalEquations<T>& equations() const { return best_->equations; }
  double negative_log_evidence() const { return best_->negative_log_evidence; }

 private:
  static constexpr Index max_step_count = 12;

  struct Candidate {
    RbfFit<T> fit;
    NormalEquations<T> equations;
    double negative_log_evidence;
  };

  RadialLayer<T> scale_widths(const RadialLayer<T>& layer) const {
    Matrix<T> widths = layer.widths();
    for (Index i = 0; i < widths.size(); ++i) {
      if (widths(i) < ignored_width<T>) widths(i) *= width_factor_;
    }
    return {basis_, layer.centers(), std::move(widths)};
  }

  bool try_layer(RadialLayer<T> hidden) {
    NormalEquations<T> equations(hidden, rows_, rows_.targets, options_.threads,
                                 best_ ? &best_->equations : nullptr);
    RidgeSolver solver = equations.make_solver(noise_);
    const RidgeFit ridge = options_.weight_decay || !has_evidence_
                               ? solver.solve(rows_.weights.sum() * options_.weight_decay.value_or(0))
                               : solver.search_penalty(best_ ? best_->fit.penalty : 0);
    if (!ridge.is_valid() || (best_ && ridge.negative_log_evidence >= best_->negative_log_evidence))
      return false;
    UnitLayer<T> output(hidden.units(), rows_.targets.cols());
    equations.add_solution(ridge, output);
    if (!output.all_finite()) return false;
    best_ = {{std::move(hidden), std::move(output), ridge.penalty},
             std::move(equations),
             ridge.negative_log_evidence};
    return true;
  }

  Basis basis_;
  const WeightedRows<T>& rows_;
  NoiseModel noise_;
  const TrainOptions& options_;
  bool has_evidence_, tunes_widths_, is_done_ = false;
  std::vector<RadialLayer<T>> initial_layers_;
  std::optional<RadialLayer<T>> final_layer_;
  std::optional<Candidate> best_;
  Index step_count_ = 0;
  T width_factor_ = static_cast<T>(1.4);
};

}  // namespace ganglion::detail
