// The phases of a basis-function network's training, as a sequence of epochs.
#pragma once

#include "ganglion/models/rbf/detail/basis_search.hpp"
#include "ganglion/models/rbf/detail/update.hpp"
#include "ganglion/train/constant_loss.hpp"
#include "ganglion/train/loss.hpp"

namespace ganglion::detail {

/// Each epoch solves for the weights once. A network with a prior has up to three candidates, which compete
/// by their leave-one-out errors on the new rows. The model always holds the best so far, so it needs no
/// checkpoints.
template <class T>
class RbfLearner final : public Learner {
 public:
  RbfLearner(RbfImpl<T>& net, const Dataset<T>& data, const TrainOptions& options)
      : net_(net),
        data_(data),
        options_(options),
        kept_(net.state),
        rows_(WeightedRows<T>::copy_dataset(data)) {
    if (data.has_weights()) rows_ = rows_.select_rows([&](Index row) { return data.weight(row) > 0; });
    if (options.weight_decay) {
      Standardizer<T>::fit_targets(data);  // Checks the targets' range.
      return;
    }
    rows_ = screen_rows(rows_, net.hidden.units());
    if (!PriorUpdate<T>::has_prior(net)) return;
    update_.emplace(net, rows_, data.has_labels(), options.threads);
    if (!net.state.has_centres && !update_->is_similar()) {
      update_.reset();  // On-line steps on the placeholder centers have not learned these rows.
      return;
    }
    kept_ = {.has_centres = net.state.has_centres && !net.prior.has_learned_centers,
             .has_widths = net.state.has_widths && !net.prior.has_learned_widths};
    phase_ = Phase::update;
  }

  EpochResult run_epoch(std::int64_t index, std::int64_t count) override {
    progress_ = {.epoch = index, .epochs = count, .loss = loss_};
    if (phase_ == Phase::update) {
      update_weights();
    } else {
      run_search_step();
    }
    if (!best_) return {std::numeric_limits<double>::infinity(), {}, Stop::diverged};
    if (is_cancelled_) return {loss_, {}, Stop::cancelled};
    return phase_ == Phase::done ? EpochResult{loss_, {}, Stop::converged} : EpochResult{loss_};
  }

  /// Stores the prior for the next training, and completes the report.
  GANGLION_NOINLINE void finish_training(Report& report) {
    if (!best_) return;
    if (search_ && !update_) best_errors_ = compute_search_errors();
    const WeightedRows<T>& rows = best_phase_ == Phase::replacement ? rows_ : best_combined_rows_;
    net_.prior = {
        .weight = best_phase_ == Phase::replacement ? static_cast<double>(rows.size()) : rows.weights.sum(),
        .has_learned_centers = net_.prior.has_learned_centers || !kept_.has_centres,
        .has_learned_widths = net_.prior.has_learned_widths || !kept_.has_widths,
        .summary =
            options_.weight_decay ? nullptr : std::make_shared<const RowSummary<T>>(make_summary(rows))};
    report.method += text(best_phase_ == Phase::replacement ? "" : " from the prior", ", weight decay ",
                          best_->penalty / rows.weights.sum());
    if (rows_.size() < data_.row_count())
      report.method += text(", ", rows_.size(), " of ", data_.row_count(), " rows used");
    // The held-out loss omits outliers, so its baseline does too.
    report.constant_loss = compute_constant_loss(rows_.make_dataset());
    if (!options_.weight_decay && rows_.size() >= min_evidence_rows)
      report.held_out_loss = best_errors_.mean();
  }

 private:
  enum class Phase {
    update,       ///< New weights on the present centers, from the old and the new rows.
    refit,        ///< A new network on the old and the new rows.
    replacement,  ///< A new network on the new rows alone.
    done
  };

  /// Twice the logarithm of the likelihood ratio by which a candidate must beat a more conservative one.
  static constexpr double min_evidence_gain = 20;
  static constexpr int max_outlier_passes = 3;

  void update_weights() {
    const WeightedRows<T> rows = update_->weight_rows(rows_, false);
    best_combined_rows_ = update_->combine_rows(rows);
    auto [fit, errors] = update_->update_weights(best_combined_rows_, rows);
    if (try_assign_fit(fit)) best_errors_ = std::move(errors);
    advance_phase();
  }

  void run_search_step() {
    const bool is_refit = phase_ == Phase::refit;
    if (!search_) {
      if (is_refit) {
        combined_rows_ = update_->combine_rows(update_->weight_rows(rows_, true));
        refit_noise_.extra_squares = update_->residual_squares();
        update_->undo_shrinkage(combined_rows_, refit_noise_.extra_squares);
      }
      search_.emplace(net_, kept_, is_refit ? combined_rows_ : rows_, is_refit ? refit_noise_ : NoiseModel(),
                      options_, [this] { return report_progress(); });
      if (is_refit && !update_->is_interpolation()) search_->set_final_layer(best_->hidden);
    }
    if (search_->run_step() && !update_) try_assign_fit(search_->fit());
    if (!search_->has_fit()) return advance_phase();
    if (!search_->is_done()) return;
    const Eigen::ArrayXd errors = compute_search_errors();
    if (!update_ || (is_better(errors) && try_assign_fit(search_->fit()))) {
      best_errors_ = errors;
      if (is_refit) best_combined_rows_ = combined_rows_;
    }
    if (!is_refit && try_remove_outliers()) return search_.reset();
    advance_phase();
  }

  void advance_phase() {
    search_.reset();
    const bool has_evidence = rows_.size() >= min_evidence_rows;
    if (phase_ == Phase::update && (update_->needs_refit() || (has_evidence && !update_->is_similar()))) {
      phase_ = Phase::refit;
    } else if (phase_ != Phase::replacement && has_evidence && !update_->is_extension(best_errors_) &&
               (!update_->is_similar() || update_->covers_old_rows() || update_->is_obsolete())) {
      phase_ = Phase::replacement;
    } else {
      phase_ = Phase::done;
    }
  }

  /// For the phases within an epoch. Returns whether training should continue.
  bool report_progress() {
    if (!best_) progress_.loss = compute_constant_loss(data_);
    is_cancelled_ = is_cancelled(options_, options_.callback && !options_.callback(progress_));
    return !is_cancelled_;
  }

  /// Without a prior, `fit` is the model's, whose outputs on the data are known.
  Matrix<T> compute_residuals(const RbfFit<T>& fit, const WeightedRows<T>& rows) const {
    if (!update_ && rows.size() == outputs_.rows()) return rows.targets - outputs_;
    return fit.compute_residuals(rows, options_.threads);
  }

  Eigen::ArrayXd compute_search_errors() const {
    const RbfFit<T>& fit = search_->fit();
    if (options_.weight_decay) return {};
    if (phase_ == Phase::refit)
      return update_->compute_held_out_errors(search_->equations(), fit, update_->weight_rows(rows_, true));
    return search_->equations()
        .compute_leave_one_out_errors(fit, rows_, compute_residuals(fit, rows_))
        .mean_squares;
  }

  /// Whether the present phase's candidate, with these errors, replaces the best one.
  bool is_better(const Eigen::ArrayXd& errors) const {
    constexpr double min_error = std::numeric_limits<double>::min();
    const double gain = static_cast<double>(rows_.size()) *
                        (best_errors_.max(min_error).log() - errors.max(min_error).log()).mean();
    if (phase_ == Phase::replacement)
      return best_phase_ == phase_ || gain > (update_->is_obsolete() ? 0 : min_evidence_gain);
    if (update_->is_interpolation() || gain > min_evidence_gain) return true;
    // On the old and the new rows together, the refit competes with the present units and penalty.
    constexpr double min_refit_gain = 2;
    const NormalEquations<T> equations(best_->hidden, combined_rows_, combined_rows_.targets,
                                       options_.threads);
    const RidgeFit present = equations.make_solver(refit_noise_).solve(best_->penalty);
    return present.negative_log_evidence - search_->negative_log_evidence() > min_refit_gain;
  }

  bool try_remove_outliers() {
    if (options_.weight_decay || data_.has_labels() || ++outlier_pass_count_ > max_outlier_passes)
      return false;
    const RbfFit<T>& fit = search_->fit();
    return remove_target_outliers(rows_, fit.hidden, rows_.targets, compute_residuals(fit, rows_));
  }

  /// Assigns the fit to the model. Returns false, and changes nothing, if the loss overflows.
  bool try_assign_fit(const RbfFit<T>& fit) {
    Matrix<T> outputs = predict_rbf_outputs(fit.hidden, fit.output, data_.tables().inputs, options_.threads);
    const double loss = compute_mean_squared_error(make_view(outputs), data_);
    if (!is_finite(loss)) return false;
    loss_ = loss;
    outputs_ = std::move(outputs);
    best_ = fit;
    best_phase_ = phase_;
    net_.hidden = fit.hidden;
    net_.output = fit.output;
    net_.state = {.has_centres = true, .has_widths = true};
    return true;
  }

  /// `rows` are those that the best candidate was fitted to.
  RowSummary<T> make_summary(WeightedRows<T> rows) const {
    if (update_ && !update_->is_interpolation() && rows_.size() < min_evidence_rows) {
      // So few new rows show their outliers only next to the old ones. One would inflate its cell.
      const auto standardizer = Standardizer<T>::fit_inputs(rows.make_dataset());
      for (Index row = rows.size() - rows_.size(); row < rows.size(); ++row) {
        if (has_outlier(rows.inputs, row, standardizer)) rows.weights[row] = 0;
      }
    }
    const CellMetric<T> metric(net_.hidden);
    Eigen::VectorXi cells = metric.find_cells(metric.transform(rows.inputs), options_.threads);
    // Pseudo-rows stay in their cells, or the summary would diffuse with each update.
    if (best_phase_ == Phase::update) std::ranges::copy(update_->pseudo_row_cells(), cells.data());
    RowSummary<T> summary = summarize_rows(rows, cells, net_.hidden.units());
    Eigen::ArrayXd training_errors = rows.compute_mean_squares(compute_residuals(*best_, rows)),
                   held_out_errors = best_errors_;
    if (best_phase_ != Phase::replacement) {
      training_errors +=
          (best_phase_ == Phase::refit ? refit_noise_.extra_squares : update_->residual_squares()) /
          rows.weights.sum();
      held_out_errors = update_->merge_errors(best_errors_, rows_.size());
    }
    // An interpolation of a few rows has no reliable held-out error.
    if (rows.weights.sum() < min_evidence_rows)
      held_out_errors = rows.compute_mean_squares(rows.targets, true);
    const auto to_rmse = [](const Eigen::ArrayXd& errors) -> Vector<T> {
      constexpr double max_rmse = sizeof(T) == 4 ? 1e38 : 1e150;
      return errors.sqrt().min(max_rmse).template cast<T>();
    };
    summary.training_rmse = to_rmse(training_errors);
    summary.held_out_rmse = to_rmse(held_out_errors);
    summary.penalty = best_->penalty;
    return summary;
  }

  RbfImpl<T>& net_;
  const Dataset<T>& data_;
  const TrainOptions& options_;
  RbfState kept_;  ///< The parameters that no candidate changes.
  WeightedRows<T> rows_, combined_rows_, best_combined_rows_;
  std::optional<PriorUpdate<T>> update_;
  std::optional<BasisSearch<T>> search_;
  std::optional<RbfFit<T>> best_;
  Matrix<T> outputs_;
  NoiseModel refit_noise_;
  Eigen::ArrayXd best_errors_;
  Phase phase_ = Phase::replacement, best_phase_ = Phase::replacement;
  Progress progress_;
  double loss_ = 0;
  int outlier_pass_count_ = 0;
  bool is_cancelled_ = false;
};

}  // namespace ganglion::detail
