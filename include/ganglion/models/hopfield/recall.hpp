// The options and the result of Hopfield::recall().
#pragma once

#include "ganglion/train/report.hpp"

namespace ganglion {

struct RecallOptions {
  bool synchronous = false;    ///< All units change at once, not one at a time.
  std::int64_t sweeps = 1000;  ///< The maximum number of passes over the units.
  std::uint64_t seed = 0;      ///< For the order of the units, which is new in each asynchronous sweep.
  int threads = 0;  ///< The maximum number of OpenMP threads for predict(); 0 is OpenMP's own limit.
};

/// The final state of a recall, and how it was reached.
template <class T>
struct Recall {
  Vector<T> state{};
  Stop stop = Stop::epochs;        ///< converged, cycle (synchronous recall only), or epochs at the limit.
  std::int64_t sweeps = 0;         ///< Including a last one that changed nothing.
  std::vector<double> energies{};  ///< Of the cue, then after each change: of one unit, or of all at once.
};

}  // namespace ganglion
