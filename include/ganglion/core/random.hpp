#pragma once

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "ganglion/core/types.hpp"

namespace ganglion {

/// SplitMix64 with its own distributions, so that a seed means the same in every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) {}

  /// The next 64 random bits.
  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(static_cast<std::int64_t>(bits() >> 11)) * 0x1p-53; }

  /// Uniform in [low, high).
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// Standard normal, by the Box-Muller transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// An integer from 0 to count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// Puts the items in a random order.
  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (Index i = std::ssize(items); i > 1; --i) {
      std::swap(items[detail::to_size(i - 1)], items[detail::to_size(below(i))]);
    }
  }

  /// A matrix of values uniform in [low, high), drawn row by row.
  template <class T>
  Matrix<T> uniform_matrix(Index rows, Index columns, double low = -1, double high = 1) {
    Matrix<T> values(rows, columns);
    for (Index i = 0; i < values.size(); ++i) values.data()[i] = static_cast<T>(uniform(low, high));
    return values;
  }

  /// The whole state: Random(state()) continues with the same draws.
  std::uint64_t state() const { return state_; }

 private:
  std::uint64_t state_;
};

}  // namespace ganglion
