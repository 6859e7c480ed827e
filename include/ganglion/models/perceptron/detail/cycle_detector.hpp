#pragma once

#include "ganglion/kernel/unit_layer.hpp"

namespace ganglion::detail {

/// Detects repeated weights by Brent's method, in constant memory: it compares them with those of the
/// previous epoch, and with a snapshot taken at epochs 1, 2, 4, 8, ... The units learn independently, so each
/// has its own cycle.
template <class T>
class CycleDetector {
 public:
  explicit CycleDetector(const UnitLayer<T>& initial)
      : previous_(initial), snapshot_(initial), has_repeated_(to_size(initial.units())) {}

  /// Records the weights after `epoch_count` epochs. Returns whether every unit has repeated earlier weights.
  bool detect_cycle(const UnitLayer<T>& layer, std::int64_t epoch_count) {
    for (Index unit = 0; unit < layer.units(); ++unit) {
      if (layer.has_equal_unit(previous_, unit) || layer.has_equal_unit(snapshot_, unit))
        has_repeated_[to_size(unit)] = true;
    }
    previous_ = layer;
    if (std::has_single_bit(static_cast<std::uint64_t>(epoch_count))) snapshot_ = layer;
    return std::ranges::all_of(has_repeated_, std::identity());
  }

 private:
  UnitLayer<T> previous_, snapshot_;
  std::vector<bool> has_repeated_;
};

}  // namespace ganglion::detail
