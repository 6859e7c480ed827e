// The metric of a map. Its weights stay in the data's units, and each column's factor enters only distances.
#pragma once

#include "ganglion/neighbors/search.hpp"

#define GANGLION_KERNEL "ganglion/models/som/detail/scaled_search.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::detail {

template <class T>
struct MapScaling {
  /// One for each column, or none. Unless is_standardized is set, they are one power of 2, which only keeps
  /// squares within the range of T; distances are then reported in the data's units.
  Vector<T> factors{};
  bool is_standardized = false;

  const T* get_factors() const { return factors.size() > 0 ? factors.data() : nullptr; }
  T get_factor(Index column) const { return factors.size() > 0 ? factors[column] : 1; }
  T get_distance_unit() const { return is_standardized ? 1 : 1 / get_factor(0); }

  /// kernel::compute_sample_scale() under cosine distance, for a sample in the data's units.
  GANGLION_NOINLINE T compute_cosine_scale(const T* x, Index column_count) const {
    if (factors.size() == 0) {
      int present_count = 0;
      kernel::count_present(View<T>{x, 1, column_count, column_count, 1}, &present_count);
      return kernel::compute_sample_scale(x, column_count, present_count, Distance::cosine);
    }
    T squares = 0, present_count = 0;
    for (Index j = 0; j < column_count; ++j) {
      if (is_nan(x[j])) continue;
      squares += (x[j] * factors[j]) * (x[j] * factors[j]);
      ++present_count;
    }
    return squares < std::numeric_limits<T>::min()
               ? 0
               : std::sqrt(present_count / static_cast<T>(column_count) / squares);
  }
};

/// Points in the data's units, as a codebook for the search of a table. It copies them only to scale them.
template <class T>
class ScaledCodebook : public kernel::Codebook<T> {
 public:
  ScaledCodebook(const Matrix<T>& points, Distance kind, const MapScaling<T>& scaling)
      : kernel::Codebook<T>(make_codebook(points, kind, scaling.get_factors())) {
    if (!this->column_factors) return;
    scaled_points_.resize(points.rows(), points.cols());
    copy_scaled_rows(make_view(points), this->column_factors, scaled_points_.data());
    this->data = scaled_points_.data();
    if (kind != Distance::cosine) this->distance_unit = scaling.get_distance_unit();
  }
  ScaledCodebook(const ScaledCodebook&) = delete;
  ScaledCodebook& operator=(const ScaledCodebook&) = delete;
  ~ScaledCodebook() = default;

  /// The distance from a scaled row without NaN to a point.
  T compute_distance(const T* x, Index point) const {
    return this->distance_unit *
           kernel::compute_distance(x, this->row(point), this->column_count, this->distance);
  }

 private:
  Matrix<T> scaled_points_;
};

/// A distance as a length, so that ratios of distances compare: for cosine distance, that of the chord.
inline double to_length(double distance, Distance kind) {
  return kind == Distance::cosine ? std::sqrt(2 * distance) : distance;
}

struct SampleMatch {
  int best_matching_unit;  ///< -1 if all values are missing.
  int present_count;
};

/// Checks a sample that has NaN or a value too large, and finds its nearest point.
template <class T>
GANGLION_NOINLINE SampleMatch match_incomplete_sample(const kernel::Codebook<T>& points, const T* x,
                                                      bool allows_missing) {
  const View<T> row{x, 1, points.column_count, points.column_count, 1};
  int present_count = 0;
  if (!scan_rows(row, allows_missing, &present_count)) fail_on_invalid_value("x", row, allows_missing);
  return {present_count > 0 ? kernel::find_nearest(points, x, false).first : -1, present_count};
}

/// Checks one sample and finds its nearest point. Both are in the data's units.
template <class T>
GANGLION_NOINLINE SampleMatch match_scaled_sample(const kernel::Codebook<T>& points, const T* factors,
                                                  const T* x, bool allows_missing) {
  int present_count = 0;
  for (Index j = 0; j < points.column_count; ++j) {
    if (is_finite(x[j]) && std::abs(x[j]) * factors[j] < kernel::max_magnitude<T>) {
      ++present_count;
    } else if (!allows_missing || !is_nan(x[j])) {
      fail_on_invalid_value("x", View<T>{x, 1, points.column_count, points.column_count, 1}, allows_missing,
                            factors);
    }
  }
  if (present_count == 0) return {-1, 0};
  return {kernel::dispatch<T>([&](auto target) {
            return find_scaled_nearest(target, points, factors, x, present_count == points.column_count);
          }),
          present_count};
}

}  // namespace ganglion::detail
