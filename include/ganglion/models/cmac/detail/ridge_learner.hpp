// The CMAC's default training. With L layers, and n_i earlier rows in slot i, it minimizes over the changes d
//
//     sum over rows of weight * error^2 + penalty * sum over slots of L (n_i + n_0) d_i^2
//
// At a penalty of 1, the second sum bounds the error that the changes add on the earlier rows. In a new
// table, it is a ridge regression toward the targets' mean.
#pragma once

#include "ganglion/kernel/subnormals.hpp"
#include "ganglion/models/cmac/detail/prior.hpp"

namespace ganglion::detail {

template <class T>
class RidgeLearner final : public CmacLearner<T> {
 public:
  RidgeLearner(CmacImpl<T>& impl, const TrainingData<T>& data, const TrainOptions& options)
      : CmacLearner<T>(impl, data, options), rows_(data.training), prior_(impl, rows_) {
    const DesignMatrix& design = prior_.design();
    for (std::size_t column = 0; column < design.slots.size(); ++column) {
      const double factor =
          prior_.is_empty() ? 1 : get_layer_count() * (prior_.counts()[column] + base_count);
      scales_.push_back(prior_.is_absent(column) ? 0 : 1 / std::sqrt(factor));
    }
    // A goal states how closely to fit, so the preferred penalty stays.
    const auto folds = choose_folds(options.goal && prior_.is_empty() ? 0 : design.row_count(), options.seed);
    for (Index output = 0; output < impl.layout.options.outputs; ++output) {
      const RidgeRows residuals = prior_.fit_trend(output);
      fits_.emplace_back(design, scales_, residuals, choose_penalties(output, residuals), folds);
      for (const Index slot : design.slots) initial_weights_.push_back(prior_.get_weight(slot, output));
    }
  }

  Report run() {
    constexpr std::int64_t max_epochs = 300;
    Report report = run_loop(*this, {.method = "ridge regression", .epochs = max_epochs}, options_);
    if (!prior_.is_empty()) report.method += " toward the earlier weights";
    if (fits_.size() == 1) report.method += text(", penalty ", fits_[0].penalty());
    record_errors(report);
    record_rows();
    return report;
  }

  EpochResult run_epoch(std::int64_t, std::int64_t) override {
    const std::vector<Index>& slots = prior_.design().slots;
    const T* initial_weight = initial_weights_.data();
    bool has_converged = true;
    for (Index output = 0; CrossValidatedRidge& fit : fits_) {
      {
        const kernel::FlushSubnormals flush;
        has_converged &= fit.run_iteration();
      }
      for (std::size_t column = 0; column < slots.size(); ++column) {
        prior_.get_weight(slots[column], output) =
            static_cast<T>(static_cast<double>(*initial_weight++) + fit.get_coefficient(column));
      }
      ++output;
    }
    EpochResult epoch = this->compute_losses();
    if (has_converged) epoch.stop = Stop::converged;
    return epoch;
  }

 private:
  using CmacLearner<T>::impl_, CmacLearner<T>::options_;
  static constexpr double base_count = 0.5;  ///< n_0.

  double get_layer_count() const { return static_cast<double>(impl_.layout.options.layers); }

  PenaltyGrid choose_penalties(Index output, const RidgeRows& residuals) const {
    constexpr double max_preferred_penalty = 0.5, max_penalty = 1e3, min_relative_penalty = 1e-4;
    // A standard error from few rows is itself uncertain, so they need more of them to overrule the prior.
    constexpr double min_significance = 2.5, doubling_row_count = 20;
    const double significance =
        min_significance * (1 + doubling_row_count / static_cast<double>(residuals.targets.size()));
    if (prior_.is_empty()) return PenaltyGrid::make_initial(impl_.layout.options.layers);
    // The earlier rows resist a change of whole blocks with a penalty of 1, and one of single slots with 1 /
    // L. The lower the noise, the finer is the detail that remains to be learned.
    const double preferred_penalty =
        std::min(std::max(prior_.estimate_relative_error(output, residuals), 1 / get_layer_count()),
                 max_preferred_penalty);
    const std::vector<double>& counts = prior_.counts();
    const double mean_count =
        std::accumulate(counts.begin(), counts.end(), 0.0) / static_cast<double>(counts.size());
    return {min_relative_penalty / (mean_count + base_count), preferred_penalty, max_penalty, significance};
  }

  /// Puts the held-out errors into the report, and into the running averages of the prior.
  void record_errors(Report& report) {
    constexpr double max_earlier_weight = 100;
    const auto row_count = static_cast<double>(rows_.indices.size());
    for (Index output = 0; const CrossValidatedRidge& fit : fits_) {
      T& prior_error = impl_.prior_errors[output++];
      const std::optional<double> error = fit.held_out_error();
      if (!error) continue;
      report.held_out_loss =
          report.held_out_loss.value_or(0) + *error * *error / static_cast<double>(fits_.size());
      const double earlier_weight = prior_error > 0 ? std::min(impl_.prior_weight, max_earlier_weight) : 0;
      prior_error += static_cast<T>(row_count / (row_count + earlier_weight) *
                                    (*error - static_cast<double>(prior_error)));
    }
  }

  void record_rows() {
    // A penalty well below 1 / L shows that the earlier rows no longer apply in full.
    constexpr double tolerance_factor = 8;
    double retention = 0;
    for (const CrossValidatedRidge& fit : fits_)
      retention += std::min(tolerance_factor * fit.penalty() * get_layer_count(), 1.0);
    prior_.add_rows(retention / static_cast<double>(fits_.size()));
    for (Index row = 0; impl_.layout.options.credit && row < prior_.design().row_count(); ++row) {
      prior_.design().visit_row(row, [&](std::size_t column, double strength) {
        if (!prior_.is_absent(column))
          impl_.visits[prior_.design().slots[column]] += static_cast<T>(strength);
      });
    }
  }

  DistinctRows<T> rows_;
  CmacPrior<T> prior_;
  std::vector<double> scales_;  ///< They put each slot's factor of the penalty into its column.
  std::vector<CrossValidatedRidge> fits_;
  std::vector<T> initial_weights_;  ///< By output and column.
};

}  // namespace ganglion::detail
