#pragma once

#include "ganglion/core/enumeration.hpp"

namespace ganglion {

/// What training minimizes. Each is a mean over the samples, in the targets' own units.
enum class Loss {
  automatic,             ///< Cross-entropy for a softmax, binary for labels on sigmoids, and else squared.
  squared,               ///< Mean of e * e over the outputs, where e is the error.
  absolute,              ///< Mean of |e|.
  huber,                 ///< Mean of e * e / 2 up to |e| = delta, and linear beyond.
  binary_cross_entropy,  ///< For sigmoid outputs; the mean over them.
  cross_entropy          ///< For softmax and log_softmax outputs.
};

constexpr auto enumerator_names(Loss) {
  return std::array{"automatic", "squared", "absolute", "huber", "binary_cross_entropy", "cross_entropy"};
}

}  // namespace ganglion
