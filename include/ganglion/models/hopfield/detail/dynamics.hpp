// The state updates of a Hopfield network. A unit's field is its net input.
#pragma once

#include "ganglion/core/random.hpp"
#include "ganglion/kernel/unit_layer.hpp"
#include "ganglion/models/hopfield/recall.hpp"

#include <numeric>

namespace ganglion::detail {

template <class T>
double compute_energy(const UnitLayer<T>& layer, const T* state, const T* fields) {
  double sum = 0;
  for (Index unit = 0; unit < layer.units(); ++unit) {
    sum += static_cast<double>(state[unit]) *
           (static_cast<double>(layer.threshold(unit)) - static_cast<double>(fields[unit]));
  }
  return sum / 2;
}

/// Updates one state, and its fields incrementally.
template <class T>
struct HopfieldDynamics {
  const UnitLayer<T>& layer;
  T* state;
  Padded<T> fields;
  Recall<T>* record = nullptr;  ///< Receives the sweeps and the energies, unless null.

  /// The sign of the unit's field. With a field of 0 the unit keeps its value, and an unknown one becomes 1.
  T compute_next_value(Index unit) const {
    return std::copysign(T(1), fields[unit] != 0 ? fields[unit] : state[unit] + T(0.5));
  }

  /// Only a unit that changes costs a pass over its weights.
  void set_unit(Index unit, T value) const {
    kernel::add_to_row(fields, value - state[unit], layer.row(unit), layer.units());
    state[unit] = value;
  }

  Stop run_asynchronously(const RecallOptions& options) const {
    Random random(options.seed);
    std::vector<int> order(to_size(layer.units()));
    std::ranges::iota(order, 0);
    for (std::int64_t sweep = 0; sweep < options.sweeps; ++sweep) {
      if (record) ++record->sweeps;
      if (std::ranges::all_of(order, [&](int unit) { return compute_next_value(unit) == state[unit]; }))
        return Stop::converged;
      random.shuffle(order);
      for (const int unit : order) {
        const T value = compute_next_value(unit);
        if (value == state[unit]) continue;
        if (record)
          record->energies.push_back(record->energies.back() -
                                     static_cast<double>((value - state[unit]) * fields[unit]));
        set_unit(unit, value);
      }
    }
    return Stop::epochs;
  }

  /// Symmetric weights allow only fixed points and cycles of two states.
  Stop run_synchronously(const RecallOptions& options) const {
    std::vector<std::pair<Index, T>> changes, inverse_changes;
    for (std::int64_t sweep = 0; sweep < options.sweeps; ++sweep) {
      if (record) ++record->sweeps;
      changes.clear();
      for (Index unit = 0; unit < layer.units(); ++unit) {
        if (const T value = compute_next_value(unit); value != state[unit]) changes.emplace_back(unit, value);
      }
      if (changes.empty()) return Stop::converged;
      const bool is_cycle = changes == inverse_changes;
      inverse_changes.clear();
      for (const auto& [unit, value] : changes) {
        inverse_changes.emplace_back(unit, state[unit]);
        set_unit(unit, value);
      }
      if (record) record->energies.push_back(compute_energy(layer, state, fields.get()));
      if (is_cycle) return Stop::cycle;
    }
    return Stop::epochs;
  }

  Stop run_sweeps(const RecallOptions& options) const {
    return options.synchronous ? run_synchronously(options) : run_asynchronously(options);
  }
};

}  // namespace ganglion::detail
