// The options and the state of a basis-function network.
#pragma once

#include "ganglion/core/enumeration.hpp"

namespace ganglion {

/// A unit's value, where u is the sum over the inputs of ((x - center) / width)^2.
enum class Basis {
  gaussian,  ///< exp(-u)
  wavelet    ///< The Mexican hat, (1 - 2 u / inputs) exp(-u), whose integral is 0.
};

constexpr auto enumerator_names(Basis) { return std::array{"gaussian", "wavelet"}; }

struct RbfOptions {
  Basis basis = Basis::gaussian;
  std::uint64_t seed = 0;  ///< For the centers.
};

/// The parameters that have been set or learned. train() never changes those that were set.
struct RbfState {
  bool has_centres = false;
  bool has_widths = false;
};

}  // namespace ganglion
