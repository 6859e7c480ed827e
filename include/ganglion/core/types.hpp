#pragma once

#include "ganglion/core/eigen.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace ganglion {

/// Signed size and index, as in Eigen.
using Index = Eigen::Index;

/// A column vector: one sample, or one value for each sample.
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

/// A row-major matrix, one row a sample. Models return it, and train on it without a copy.
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

namespace detail {

constexpr std::size_t to_size(Index count) { return static_cast<std::size_t>(count); }
constexpr Index ceil_div(Index count, Index step) { return (count + step - 1) / step; }
constexpr Index round_up(Index count, Index step) { return ceil_div(count, step) * step; }

}  // namespace detail
}  // namespace ganglion
