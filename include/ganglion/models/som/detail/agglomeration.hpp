// Agglomerative clustering of a few hundred weighted points, by the recurrence of Lance and Williams.
#pragma once

#include <functional>

#include "ganglion/core/check.hpp"
#include "ganglion/core/enumeration.hpp"

namespace ganglion {

/// The distance between two clusters of nodes. The closest two merge first.
enum class Linkage {
  automatic,  ///< Ward's method until the clusters have about 50 rows each, and then average linkage.
  average,    ///< The mean distance between a node of one and a node of the other.
  complete,   ///< The largest such distance.
  ward        ///< The increase of the sum of squared distances from the clusters' means.
};

constexpr auto enumerator_names(Linkage) { return std::array{"automatic", "average", "complete", "ward"}; }

namespace detail {

/// A cluster's index is its first point. Time is about quadratic in the points.
class Agglomeration {
 public:
  Agglomeration(Matrix<double> distances, Eigen::VectorXd sizes, Linkage linkage)
      : linkage_(linkage),
        costs_(std::move(distances)),
        sizes_(std::move(sizes)),
        count_(sizes_.size()),
        parents_(to_size(count_), -1),
        nearest_(parents_),
        is_barred_(Matrix<bool>::Constant(count_, count_, false)) {
    for (Index a = 0; a < count_ && linkage == Linkage::ward; ++a) {
      for (Index b = 0; b < count_; ++b) costs_(a, b) *= costs_(a, b) / (1 / sizes_[a] + 1 / sizes_[b]);
    }
  }

  /// The cluster that each point merged into, which has a lower index, or -1.
  const std::vector<Index>& parents() const { return parents_; }

  /// Merges the closest pair that try_merge(target, source) accepts, until `count` clusters remain or it has
  /// refused every pair.
  void merge_until(Index count, const std::function<bool(Index, Index)>& try_merge) {
    is_barred_.setConstant(false);
    for (Index a = 0; a < sizes_.size(); ++a) find_nearest(a);
    while (count_ > count) {
      Index target = -1;
      for (Index a = 0; a < sizes_.size(); ++a) {
        if (get_nearest(a) >= 0 &&
            (target < 0 || costs_(a, get_nearest(a)) < costs_(target, get_nearest(target))))
          target = a;
      }
      if (target < 0) return;
      const Index source = get_nearest(target);
      if (try_merge(target, source)) {
        merge(target, source);
      } else {
        is_barred_(target, source) = true;
        find_nearest(target);
      }
    }
  }

 private:
  bool is_active(Index a) const { return parents_[to_size(a)] < 0; }
  Index get_nearest(Index a) const { return nearest_[to_size(a)]; }

  /// Among the clusters with a higher index.
  void find_nearest(Index a) {
    Index nearest = -1;
    for (Index b = a + 1; b < sizes_.size() && is_active(a); ++b) {
      if (is_active(b) && !is_barred_(a, b) && (nearest < 0 || costs_(a, b) < costs_(a, nearest)))
        nearest = b;
    }
    nearest_[to_size(a)] = nearest;
  }

  void merge(Index target, Index source) {
    const double target_size = sizes_[target], source_size = sizes_[source], size = target_size + source_size;
    parents_[to_size(source)] = target;
    sizes_[target] = size;
    --count_;
    for (Index other = 0; other < sizes_.size(); ++other) {
      if (!is_active(other) || other == target) continue;
      const double to_target = costs_(target, other), to_source = costs_(source, other);
      const double weighted_sum = target_size * to_target + source_size * to_source;
      costs_(target, other) = costs_(other, target) =
          linkage_ == Linkage::complete ? std::max(to_target, to_source)
          : linkage_ == Linkage::average
              ? weighted_sum / size
              : (weighted_sum + sizes_[other] * (to_target + to_source - costs_(target, source))) /
                    (size + sizes_[other]);
      is_barred_(target, other) = is_barred_(other, target) = false;
    }
    for (Index a = 0; a <= source; ++a) {
      const Index nearest = get_nearest(a);
      if (a == target || a == source || nearest == target || nearest == source) {
        find_nearest(a);
      } else if (a < target && is_active(a) && (nearest < 0 || costs_(a, target) < costs_(a, nearest))) {
        nearest_[to_size(a)] = target;
      }
    }
  }

  Linkage linkage_;
  Matrix<double> costs_;
  Eigen::VectorXd sizes_;
  Index count_;
  std::vector<Index> parents_, nearest_;
  Matrix<bool> is_barred_;
};

}  // namespace detail
}  // namespace ganglion
