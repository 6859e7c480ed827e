// The batch rule, and what the default method adds to it.
#pragma once

#include "ganglion/models/som/detail/relocation.hpp"
#include "ganglion/models/som/detail/smoothing.hpp"
#include "ganglion/train/loop.hpp"

namespace ganglion::detail {

/// How the rows that a map has already learned enter an epoch.
enum class PriorUse {
  none,
  /// Each node's old weights count as the rows in its neighborhood did. The map keeps its layout.
  anchors,
  /// Each node's old weights are a row with the weight of its hits. The map can reorganize.
  rows
};

/// The default values give the plain rule.
struct BatchPlan {
  BatchSom method{};
  PriorUse prior_use = PriorUse::none;
  /// Rows farther from the map are extreme. See OutlierRule.
  double extreme_distance = OutlierRule::no_limit;
  /// Rows that are much farther from the map than the others, and farther than this, are far.
  double min_far_distance = OutlierRule::no_limit;
  /// If set, the epochs start from these weights, and the map's own are only the prior.
  Matrix<double> start{};
};

/// The nodes' counts of old rows, raised to half their mean. A node without any would follow a single new
/// row.
inline Eigen::VectorXd add_count_floor(const Eigen::VectorXd& counts) {
  return counts.cwiseMax(counts.mean() / 2);
}

/// Sums the samples of each best-matching unit, then convolves the sums with the neighborhood function.
template <class T>
class BatchSomLearner final : public Learner {
 public:
  /// A prior that the plan uses must have a weight and node fractions. With a `sample` of the rows, the last
  /// epochs lower a radius that keeps nodes from their rows, and relocate nodes to groups that have none.
  BatchSomLearner(SomImpl<T>& map, const Dataset<T>& data, const BatchPlan& plan, int threads,
                  const Matrix<T>* sample = nullptr)
      : map_(map),
        plan_(plan),
        sample_(plan.prior_use == PriorUse::anchors ? nullptr : sample),
        row_count_(static_cast<double>(count_weighted_rows(data).second)),
        row_weight_(data.total_weight() / row_count_),
        prior_(plan.prior_use == PriorUse::none ? SomPrior() : map.prior),
        sums_(data, map.grid.nodes(), map.make_search_options(threads)),
        smoother_(map.grid, map.options.neighbourhood, sums_.values_per_centroid(), threads),
        means_(kernel::copy_to_matrix(map.codebook().view())),
        rule_{.extreme_distance = plan.extreme_distance} {
    if (plan.extreme_distance < OutlierRule::no_limit || plan.min_far_distance < OutlierRule::no_limit)
      rule_.max_group_weight = row_weight_ * compute_max_outlier_count(row_count_ + prior_.weight);
    if (plan.prior_use != PriorUse::none) initialize_prior();
    if (plan.start.size() > 0) {
      map.weights = plan.start.cast<T>();
      means_ = kernel::copy_to_matrix(map.codebook().view());
    }
    assign_rows();
  }

  /// The search that gives this epoch's loss also gives the next epoch's sums.
  EpochResult run_epoch(std::int64_t index, std::int64_t count) override {
    constexpr double adaptive_fraction = 0.3;
    const BatchSom& method = plan_.method;
    const bool is_late = static_cast<double>(count - index) <= adaptive_fraction * static_cast<double>(count);
    if (sample_ && is_late) adapt_to_groups();
    radius_ = radius_factor_ * (method.length > 0 ? method.radius.at(map_.state.epochs, method.length)
                                                  : method.radius.at(index, count));
    sums_.write_means(compute_smoothed_sums(), means_);
    map_.assign_scaled_weights(means_);
    ++map_.state.epochs;
    return {assign_rows()};
  }

  /// The number of the prior's rows that each node represents now.
  const Eigen::VectorXd& prior_counts() const { return prior_counts_; }

  /// The prior for the next training: the old one with this call's rows.
  SomPrior compute_posterior() const {
    const double weight = prior_.weight + row_count_;
    const Eigen::VectorXd counts = prior_counts_ + sums_.compute_centroid_weights() / row_weight_;
    const DistanceMoments moments = sums_.inlier_moments();
    const double known_weight = prior_.mean_distance > 0 ? prior_.weight : 0,
                 distance_weight = known_weight + moments.weight / row_weight_;
    // The fractions are rounded to T, in which a model file holds them.
    return {.weight = weight,
            .node_fractions =
                counts.sum() > 0
                    ? Eigen::VectorXd((counts / counts.sum()).template cast<T>().template cast<double>())
                    : Eigen::VectorXd(),
            .mean_distance =
                distance_weight > 0
                    ? (known_weight * prior_.mean_distance + moments.sum / row_weight_) / distance_weight
                    : 0,
            .radius = radius_};
  }

 private:
  void initialize_prior() {
    prior_points_ = means_;
    prior_weights_ = row_weight_ * prior_.weight * prior_.node_fractions;
    combined_sums_ = sums_.totals();
    prior_counts_ = prior_weights_ / row_weight_;
    if (plan_.prior_use != PriorUse::anchors) return;
    Buffer<double> hits(map_.grid.nodes());
    hits.vector() = add_count_floor(prior_weights_);
    prior_weights_ = GridSmoother<double>(map_.grid, map_.options.neighbourhood, 1, 1)
                         .smooth(hits, plan_.method.radius.end())
                         .vector();
  }

  void adapt_to_groups() {
    constexpr double radius_reduction = 0.8, relocated_radius = 0.2;
    if (is_oversmoothed()) radius_factor_ *= radius_reduction;
    // Relocation is tried again once the radius is small, when the nodes have reached their rows.
    if (!may_relocate_ || !relocate_nodes(map_, *sample_)) {
      may_relocate_ = may_relocate_ && radius_factor_ < 1;
      return;
    }
    // A relocated node's neighbors on the grid must not pull it back.
    radius_factor_ = std::min(radius_factor_, relocated_radius / plan_.method.radius.end());
    assign_rows();
  }

  double assign_rows() {
    constexpr double far_deviations = 4.5, min_far_ratio = 1.4;
    const ScaledCodebook<T> codebook = map_.codebook();
    const double loss = sums_.assign_rows(codebook, rule_);
    const DistanceMoments moments = sums_.inlier_moments();
    rule_.far_distance = std::max({plan_.min_far_distance, min_far_ratio * moments.mean(),
                                   moments.mean() + far_deviations * moments.standard_deviation()});
    if (plan_.prior_use != PriorUse::rows) return loss;
    kernel::Codebook<T> scaled_nodes = codebook;
    scaled_nodes.column_factors = nullptr;  // The prior's points are already scaled.
    prior_nodes_ =
        find_best_matching_units(scaled_nodes, make_view(prior_points_), {.thread_limit = 1}).winners;
    prior_counts_.setZero();
    for (Index i = 0; i < prior_nodes_.size(); ++i)
      prior_counts_[prior_nodes_[i]] += prior_weights_[i] / row_weight_;
    return loss;
  }

  const Buffer<double>& compute_smoothed_sums() {
    if (plan_.prior_use == PriorUse::none) return smoother_.smooth(sums_.totals(), radius_);
    const bool is_anchored = plan_.prior_use == PriorUse::anchors;
    combined_sums_ = is_anchored ? smoother_.smooth(sums_.totals(), radius_) : sums_.totals();
    const Index column_count = means_.cols(), stride = sums_.values_per_centroid();
    for (Index i = 0; i < prior_points_.rows(); ++i) {
      double* const sums = &combined_sums_[(is_anchored ? i : prior_nodes_[i]) * stride];
      for (Index j = 0; j < stride; ++j)
        sums[j] += prior_weights_[i] * (j < column_count ? static_cast<double>(prior_points_(i, j)) : 1);
    }
    return is_anchored ? combined_sums_ : smoother_.smooth(combined_sums_, radius_);
  }

  /// Whether much of the squared error is the nodes' distance from the means of their rows, beyond what
  /// sampling explains. That is so where adjacent nodes lie in different clusters.
  bool is_oversmoothed() const {
    constexpr double max_bias_fraction = 0.35;
    const ScaledCodebook<T> codebook = map_.codebook();
    const Eigen::VectorXd weights = sums_.compute_centroid_weights();
    const DistanceMoments moments = sums_.inlier_moments();
    const auto hit_count = static_cast<double>((weights.array() > 0).count());
    if (hit_count >= row_count_) return false;
    Matrix<T> row_means = means_;
    sums_.write_means(sums_.totals(), row_means);
    // Cosine distance is already a square.
    const bool is_cosine = codebook.distance == Distance::cosine;
    double bias = 0;
    for (Index node = 0; node < weights.size(); ++node) {
      const double distance = codebook.compute_distance(&row_means(node, 0), node);
      bias += weights[node] * distance * (is_cosine ? 1 : distance);
    }
    const double error = is_cosine ? moments.sum : moments.squares;
    return bias - (error - bias) * hit_count / (row_count_ - hit_count) > max_bias_fraction * error;
  }

  SomImpl<T>& map_;
  BatchPlan plan_;
  const Matrix<T>* sample_;
  bool may_relocate_ = plan_.prior_use == PriorUse::none;
  double row_count_, row_weight_;  ///< The rows with a weight above 0, and their mean weight.
  SomPrior prior_;
  CentroidSums<T> sums_;
  GridSmoother<double> smoother_;
  Matrix<T> means_;  ///< The codebook in scaled units.
  OutlierRule rule_;
  double radius_ = 0, radius_factor_ = 1;
  Matrix<T> prior_points_;
  Eigen::VectorXd prior_weights_, prior_counts_ = Eigen::VectorXd::Zero(map_.grid.nodes());
  Eigen::VectorXi prior_nodes_;
  Buffer<double> combined_sums_;
};

}  // namespace ganglion::detail
