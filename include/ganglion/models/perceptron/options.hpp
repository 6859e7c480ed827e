// The options of a Perceptron and of its training.
#pragma once

#include "ganglion/core/activation.hpp"

#include <functional>

namespace ganglion {

struct PerceptronOptions {
  Activation activation = Activation::threshold;  ///< threshold for outputs of 0 and 1, sign for -1 and 1.
  bool thresholds = true;      ///< Without them, every hyperplane passes through the origin.
  bool fires_at_zero = false;  ///< Whether a unit gives 1 at a net input of exactly 0.
  double spread = 0.05;        ///< Weights and thresholds start uniform in [-spread, spread].
  std::uint64_t seed = 0;
};

/// The record of one sample that PerceptronRule::trace receives.
struct PerceptronStep {
  std::int64_t epoch = 0;       ///< From 1.
  Index row = 0;                ///< Of X.
  Vector<double> outputs{};     ///< Before the update.
  Matrix<double> weights{};     ///< After the update.
  Vector<double> thresholds{};  ///< After the update.
};

/// The textbook's method for train(): after each sample, w += rate * (target - y) * x.
struct PerceptronRule {
  double rate = 1;
  bool keep_best = false;  ///< End on the weights with the fewest errors, not on the last ones.
  std::function<void(const PerceptronStep&)> trace{};  ///< Called after every sample.
};

}  // namespace ganglion
