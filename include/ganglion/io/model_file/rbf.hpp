#pragma once

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/models/rbf/rbf.hpp"

namespace ganglion::detail {

template <class Archive, class T>
void visit_fields(Archive& archive, RowSummary<T>& summary) {
  archive("cell_weights", summary.cell_weights)("cell_means", summary.cell_means);
  archive("cell_deviations", summary.cell_deviations)("penalty", summary.penalty);
  archive("training_rmse", summary.training_rmse)("held_out_rmse", summary.held_out_rmse);
}

template <class T>
struct Stored<Rbf<T>> {
  static constexpr const char* kind = "rbf";

  RbfOptions options;
  RbfState state;
  Matrix<T> centers, widths, weights;
  Vector<T> thresholds;
  RbfPrior<T> prior;
  std::optional<RowSummary<T>> summary;

  Stored() = default;
  explicit Stored(const Rbf<T>& model)
      : options(model.options()),
        state(model.state()),
        centers(model.centres()),
        widths(model.widths()),
        weights(model.weights()),
        thresholds(model.thresholds()),
        prior(get_impl(model).prior) {
    if (prior.summary) summary = *prior.summary;
  }

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("basis", options.basis)("seed", options.seed);
    archive("has_centres", state.has_centres)("has_widths", state.has_widths);
    archive("centres", centers)("widths", widths)("weights", weights)("thresholds", thresholds);
    // A version 1 file does not record the origin of its parameters.
    const bool is_trained = (weights.array() != 0).any();
    archive.visit_since(2, "prior_weight", prior.weight, 0.0);
    archive.visit_since(2, "has_given_weights", prior.has_given_weights, is_trained);
    archive.visit_since(2, "has_learned_centres", prior.has_learned_centers, is_trained);
    archive.visit_since(2, "has_learned_widths", prior.has_learned_widths, is_trained);
    archive.visit_since(2, "row_summary", summary, {});
  }

  Rbf<T> build_model() const {
    require_shape("weights", weights.rows(), weights.cols(), weights.rows(), centers.rows());
    Rbf<T> model(centers.cols(), centers.rows(), weights.rows(), options);
    model.set_widths(widths);
    model.set_centres(centers);
    model.set_weights(weights);
    model.set_thresholds(thresholds);
    model.set_state(state);
    check_prior();
    get_impl(model).prior = prior;
    if (summary) get_impl(model).prior.summary = std::make_shared<const RowSummary<T>>(*summary);
    return model;
  }

  void check_prior() const {
    constexpr double max_weight = 1e18;
    const auto check_weight = [&](const char* name, double weight, double min_weight) {
      require(weight >= min_weight && weight <= max_weight, name, ": expected ", min_weight, " to ",
              max_weight, " rows, got ", weight);
    };
    const double min_weight = summary ? 1e-3 : 0;
    check_weight("prior_weight", prior.weight, min_weight);
    if (!summary) return;
    const auto check_table = [](const char* name, const auto& table, Index row_count, Index column_count) {
      require_shape(name, table.rows(), table.cols(), row_count, column_count);
      require_non_negative(name, table.minCoeff());
    };
    require_shape("cell_means", summary->cell_means.rows(), summary->cell_means.cols(), centers.rows(),
                  centers.cols());
    check_table("cell_weights", summary->cell_weights, centers.rows(), 1);
    check_table("cell_deviations", summary->cell_deviations, centers.rows(), centers.cols());
    check_table("training_rmse", summary->training_rmse, weights.rows(), 1);
    check_table("held_out_rmse", summary->held_out_rmse, weights.rows(), 1);
    check_weight("cell_weights", static_cast<double>(summary->cell_weights.sum()), min_weight);
    require_non_negative("penalty", summary->penalty);
  }
};

}  // namespace ganglion::detail
