// Checks of numbers, shapes and labels that every model shares.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "ganglion/core/error.hpp"
#include "ganglion/core/view.hpp"

namespace ganglion::detail {

/// The unsigned integer as wide as a float or a double.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
inline constexpr Bits<T> exponent_mask =
    static_cast<Bits<T>>(sizeof(T) == 4 ? 0x7F800000 : 0x7FF0000000000000);

/// The bits of a value without its sign, behind an optimization barrier, since -ffast-math assumes that all
/// values are finite.
template <class T>
GANGLION_INLINE Bits<T> magnitude_bits(const T& value) {
  auto bits = std::bit_cast<Bits<T>>(value);
  asm("" : "+r"(bits));
  return bits & (~Bits<T>(0) >> 1);
}

template <class T>
GANGLION_INLINE bool is_finite(const T& value) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return magnitude_bits(value) < exponent_mask<T>;
  } else {
    return is_finite(static_cast<double>(value));
  }
}

template <class T>
GANGLION_INLINE bool is_nan(const T& value) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return magnitude_bits(value) > exponent_mask<T>;
  } else {
    return is_nan(static_cast<double>(value));
  }
}

inline void require_at_least(const char* name, std::int64_t value, std::int64_t min_value) {
  require(value >= min_value, name, ": expected at least ", min_value, ", got ", value);
}

inline void require_between(const char* name, std::int64_t value, std::int64_t min_value,
                            std::int64_t max_value) {
  require(value >= min_value && value <= max_value, name, ": expected ", min_value, " to ", max_value,
          ", got ", value);
}

template <class T>
GANGLION_INLINE void require_finite_number(const char* name, T value) {
  require(is_finite(value), name, ": expected a finite number, got ", value);
}

template <class T>
GANGLION_INLINE void require_positive(const char* name, T value) {
  require(is_finite(value) && value > 0, name, ": expected a finite number above 0, got ", value);
}

template <class T>
GANGLION_INLINE void require_non_negative(const char* name, T value) {
  require(is_finite(value) && value >= 0, name, ": expected a finite number of 0 or more, got ", value);
}

/// A value in [0, 1).
inline void require_fraction(const char* name, double value) {
  require(is_finite(value) && value >= 0 && value < 1, name, ": expected at least 0 and below 1, got ",
          value);
}

/// A table with one row a sample must have the model's number of columns.
inline void require_columns(const char* name, Index rows, Index columns, Index expected) {
  require(columns == expected, name, ": expected ", expected, " columns with one row a sample, got ", rows,
          " x ", columns, rows == expected ? "; is it transposed?" : "");
}

inline void require_shape(const char* name, Index rows, Index columns, Index expected_rows,
                          Index expected_columns) {
  require(rows == expected_rows && columns == expected_columns, name, ": expected ", expected_rows, " x ",
          expected_columns, ", got ", rows, " x ", columns,
          rows == expected_columns && columns == expected_rows ? "; is it transposed?" : "");
}

inline void require_nonempty(const char* name, Index rows) {
  require(rows > 0, name, ": expected at least one row, got none");
}

/// Targets, labels and sample weights need one row for each sample.
inline void require_rows(const char* name, Index rows, Index samples) {
  require(rows == samples, name, ": expected ", samples, " rows, one for each sample, got ", rows);
}

/// One sample is a row or a column of the given length.
template <class Derived>
GANGLION_INLINE void require_length(const char* name, const Eigen::DenseBase<Derived>& x, Index length) {
  require(x.size() == length && (x.rows() == 1 || x.cols() == 1), name, ": expected a vector of ", length,
          " values, got ", x.rows(), " x ", x.cols());
}

/// For one sample; tables go through kernel/finite.hpp.
template <class T>
void require_finite_values(const char* name, const T* values, Index count) {
  for (Index i = 0; i < count; ++i) {
    require(is_finite(values[i]), name, ": expected finite values, got ", values[i], " in column ", i);
  }
}

/// Cross-entropy needs targets from 0 to 1, and for a softmax rows that sum to 1.
template <class T>
void require_probabilities(const char* name, const View<T>& targets, bool must_sum_to_one) {
  constexpr T sum_tolerance = T(1e-3);
  for (Index row = 0; row < targets.rows; ++row) {
    T total = 0;
    for (Index column = 0; column < targets.columns; ++column) {
      const T value = targets(row, column);
      require(value >= 0 && value <= 1, name, ": cross-entropy expects values from 0 to 1, got ", value,
              " in row ", row, ", column ", column);
      total += value;
    }
    require(!must_sum_to_one || std::abs(total - 1) < sum_tolerance, name,
            ": cross-entropy expects rows that sum to 1, got ", total, " in row ", row);
  }
}

inline void require_labels(const char* name, const Eigen::VectorXi& labels, Index classes) {
  for (Index row = 0; row < labels.size(); ++row) {
    require(labels[row] >= 0 && labels[row] < classes, name, ": expected classes 0 to ", classes - 1,
            ", got ", labels[row], " in row ", row);
  }
}

}  // namespace ganglion::detail
