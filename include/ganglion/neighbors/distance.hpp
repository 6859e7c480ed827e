// Distances computed from differences, and exhaustive search for the best-matching unit.
#pragma once

#include "ganglion/core/arguments.hpp"
#include "ganglion/kernel/pack.hpp"

namespace ganglion {

/// The distance between a sample x and a codebook vector w.
enum class Distance {
  euclidean,  ///< The root of the sum of (x - w)^2.
  manhattan,  ///< The sum of |x - w|.
  cosine      ///< 1 - cos of the angle between x and w; 1 if either is zero.
};

constexpr auto enumerator_names(Distance) { return std::array{"euclidean", "manhattan", "cosine"}; }

namespace kernel {

/// The bound on absolute values, below which a sum of `max_columns` squares cannot overflow.
template <class T>
inline constexpr T max_magnitude = static_cast<T>(sizeof(T) == 4 ? 0x1p50 : 0x1p500);
/// The product with this factor overflows exactly for values of max_magnitude or more.
template <class T>
inline constexpr T overflow_factor = static_cast<T>(sizeof(T) == 4 ? 0x1p78 : 0x1p524);
inline constexpr Index max_columns = Index{1} << 20;

/// Kernels hold point indices in float lanes, which are exact up to this value.
inline constexpr Index max_points = Index{1} << 24;

/// Greater than any reduced distance.
template <class T>
inline constexpr T distance_sentinel = std::numeric_limits<T>::max() / 8;

/// A view of the points that are searched, one contiguous row each, with their metric. Kernels compare
/// reduced distances, which order points as distances do: the squared Euclidean distance, the Manhattan
/// distance, or twice the cosine distance, each over the columns where the sample is not NaN.
template <class T>
struct Codebook {
  const T* data = nullptr;
  Index point_count = 0, column_count = 0;
  Distance distance = Distance::euclidean;
  /// If set, the search of a table first multiplies each column by its factor. The points, and the rows that
  /// the search visits, are in those scaled units.
  const T* column_factors = nullptr;
  T distance_unit = 1;  ///< Multiplies Euclidean and Manhattan distances.

  const T* row(Index index) const { return data + index * column_count; }
  detail::View<T> view() const { return {data, point_count, column_count, column_count, 1}; }

  /// Converts a reduced distance over `present_count` columns to a distance over all columns.
  T to_distance(T reduced_distance, Index present_count) const {
    if (distance == Distance::cosine) return present_count > 0 ? reduced_distance / 2 : 0;
    if (present_count < column_count && present_count > 0)
      reduced_distance *= static_cast<T>(column_count) / static_cast<T>(present_count);
    return distance_unit * (distance == Distance::euclidean ? std::sqrt(reduced_distance) : reduced_distance);
  }
};

/// The best-matching unit of a sample and the second best. Ties go to the lower index.
template <class T>
struct Nearest {
  int first = 0, second = 0;
  T reduced_distance = distance_sentinel<T>, second_reduced_distance = distance_sentinel<T>;

  GANGLION_INLINE void insert(int point, T candidate_distance) {
    if (candidate_distance < reduced_distance || (candidate_distance == reduced_distance && point < first)) {
      *this = {point, first, candidate_distance, reduced_distance};
    } else if (candidate_distance < second_reduced_distance ||
               (candidate_distance == second_reduced_distance && point < second)) {
      second = point;
      second_reduced_distance = candidate_distance;
    }
  }

  /// Updates only the first match, without a branch, which would often be mispredicted.
  GANGLION_INLINE void insert_first(int point, T candidate_distance) {
    const int is_closer = int{candidate_distance < reduced_distance} |
                          (int{candidate_distance <= reduced_distance} & int{point < first});
    first += (point - first) & -is_closer;
    reduced_distance = std::min(reduced_distance, candidate_distance);
  }
};

/// The terms that a reduced distance sums. Only `squares` requires a sample without NaN.
enum class DistanceTerm { squares, scaled_squares, absolutes };

}  // namespace kernel
}  // namespace ganglion

#define GANGLION_KERNEL "ganglion/neighbors/distance.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// Counts the values of each contiguous row that are not NaN. Returns false if one reaches max_magnitude.
template <class T>
bool count_present(const detail::View<T>& rows, int* present_counts) {
  return dispatch<T>([&](auto target) { return count_present(target, rows, present_counts); });
}

/// The reciprocal of the Euclidean norm of x, ignoring NaN, or 0 if that norm is 0.
template <class T>
T compute_inverse_norm(const T* x, Index column_count) {
  return dispatch<T>([&](auto target) { return compute_inverse_norm(target, x, column_count); });
}

/// The factor by which a sample is multiplied before a codebook learns it. It is 1, except that under cosine
/// distance it gives the sample a squared norm of present_count / column_count.
template <class T>
T compute_sample_scale(const T* x, Index column_count, Index present_count, Distance distance) {
  if (distance != Distance::cosine) return 1;
  return compute_inverse_norm(x, column_count) *
         std::sqrt(static_cast<T>(present_count) / static_cast<T>(column_count));
}

/// The distance between two rows without NaN.
template <class T>
T compute_distance(const T* a, const T* b, Index column_count, Distance distance) {
  const Codebook<T> point{.data = b, .point_count = 1, .column_count = column_count, .distance = distance};
  return point.to_distance(
      dispatch<T>([&](auto target) { return compute_point_distance(target, point, 0, a, true); }),
      column_count);
}

/// The best-matching unit of x; `is_complete` means that x has no NaN. The second match is not set.
template <class T>
Nearest<T> find_nearest(const Codebook<T>& codebook, const T* x, bool is_complete) {
  return dispatch<T>([&](auto target) { return find_nearest(target, codebook, x, is_complete); });
}

/// The best-matching unit of x, or -1 if a value is NaN or reaches max_magnitude.
template <class T>
GANGLION_INLINE int find_nearest_if_complete(const Codebook<T>& codebook, const T* x) {
  return dispatch<T>([&](auto target) { return find_nearest_if_complete(target, codebook, x); });
}

}  // namespace ganglion::kernel
