// What a CMAC has learned, as plain matrices.
#pragma once

#include <algorithm>

#include "ganglion/kernel/finite.hpp"
#include "ganglion/models/cmac/detail/impl.hpp"

namespace ganglion {

/// With the axes and the options, this is the whole of a CMAC.
template <class T>
struct CmacState {
  Matrix<T> weights{};           ///< Slots x outputs.
  Vector<T> visits{};            ///< One for each slot with `credit`, else empty.
  Matrix<std::uint32_t> keys{};  ///< In a checked table, one row for each slot in use; else empty.
  std::int64_t dropped = 0;      ///< How often a cell found a checked table full.
  /// A hash of the axes and options that decide the addressing. set_state() checks it unless it is 0.
  std::uint64_t fingerprint = 0;
  Vector<T> intercept{};  ///< One for each output. If it is empty, each is the initial value.
  // The prior for training again, which the default method of train() maintains.
  double prior_weight = 0;   ///< The number of rows that it came from.
  Vector<T> prior_counts{};  ///< How many of those rows activated each slot; or empty.
  Vector<T> prior_errors{};  ///< Each output's root-mean-square error on held-out rows, or 0; or empty.
};

namespace detail {

template <class T>
std::uint32_t hash_key(const CmacLayout<T>& layout, const std::uint32_t* key) {
  std::uint32_t hash = 0;
  for (Index word = 0; word < layout.tiling.key_word_count; ++word)
    hash = kernel::portable::hash_word(hash, key[word]);
  return hash;
}

/// Checks weights for a table in which `key_count` slots belong to a cell.
template <class T>
void require_cmac_weights(const CmacLayout<T>& layout, const View<T>& weights, Index key_count) {
  require_shape("weights", weights.rows, weights.columns, layout.slot_count, layout.options.outputs);
  kernel::require_finite("weights", weights);
  if (layout.storage != Storage::checked) return;
  for (Index slot = key_count; slot < weights.rows; ++slot) {
    for (Index j = 0; j < weights.columns; ++j) {
      require(weights(slot, j) == 0, "weights: expected 0 in slot ", slot,
              ", which no cell has claimed, got ", weights(slot, j));
    }
  }
}

template <class T>
CmacState<T> copy_cmac_state(const CmacImpl<T>& impl) {
  const CmacLayout<T>& layout = impl.layout;
  return {.weights = Matrix<T>::Map(impl.weights.data(), layout.slot_count, layout.options.outputs),
          .visits = Vector<T>::Map(impl.visits.data(), layout.options.credit ? layout.slot_count : 0),
          .keys = Matrix<std::uint32_t>::Map(impl.keys.keys(), impl.keys.size(),
                                             impl.keys.size() > 0 ? layout.tiling.key_word_count : 0),
          .dropped = impl.dropped,
          .fingerprint = layout.compute_fingerprint(),
          .intercept = impl.intercept.vector(),
          .prior_weight = impl.prior_weight,
          .prior_counts = impl.prior_counts.vector(),
          .prior_errors = impl.prior_errors.vector()};
}

/// A copy of a vector that is either empty or has `length` finite values of 0 or more.
template <class T>
Buffer<T> copy_statistics(const char* name, const Vector<T>& values, Index length) {
  if (values.size() == 0) return {};
  require_length(name, values, length);
  Buffer<T> copy(length);
  for (Index i = 0; i < length; ++i) require_non_negative(name, copy[i] = values[i]);
  return copy;
}

template <class T>
CmacTable<T> make_cmac_table(const CmacLayout<T>& layout, const CmacState<T>& state) {
  constexpr std::int64_t max_dropped = std::int64_t{1} << 62;
  const bool is_checked = layout.storage == Storage::checked;
  const Index key_count = state.keys.rows();
  require(state.fingerprint == 0 || state.fingerprint == layout.compute_fingerprint(),
          "state.fingerprint: expected ", layout.compute_fingerprint(), ", got ", state.fingerprint,
          "; the state is from a CMAC with other axes, layers, shifts, field, storage or seed");
  require_between("keys, in rows", key_count, 0, is_checked ? layout.slot_count : 0);
  if (key_count > 0)
    require_shape("keys", key_count, state.keys.cols(), key_count, layout.tiling.key_word_count);
  require_cmac_weights(layout, make_view(state.weights), key_count);
  require_length("visits", state.visits, layout.options.credit ? layout.slot_count : 0);
  for (Index slot = 0; slot < state.visits.size(); ++slot) require_non_negative("visits", state.visits[slot]);
  require_between("dropped", state.dropped, 0, is_checked ? max_dropped : 0);

  CmacTable<T> table(layout);
  std::copy_n(state.weights.data(), state.weights.size(), table.weights.data());
  std::copy_n(state.visits.data(), state.visits.size(), table.visits.data());
  for (Index slot = 0; slot < key_count; ++slot) {
    const std::uint32_t* key = &state.keys(slot, 0);
    const std::uint32_t hash = hash_key(layout, key);
    require(std::cmp_equal(table.keys.find(hash, key, 1), layout.slot_count) &&
                std::cmp_equal(table.keys.insert(hash, key, 1), slot),
            "keys: expected distinct keys that fit the table, got one that does not in row ", slot);
  }
  if (is_checked) table.used_slot_count = key_count;
  table.dropped = state.dropped;
  if (state.intercept.size() > 0)
    table.intercept.vector() = copy_vector<T>("intercept", state.intercept, layout.options.outputs);
  require_non_negative("prior_weight", table.prior_weight = state.prior_weight);
  table.prior_counts = copy_statistics("prior_counts", state.prior_counts, layout.slot_count);
  for (Index slot = key_count; is_checked && slot < table.prior_counts.size(); ++slot) {
    require(table.prior_counts[slot] == 0, "prior_counts: expected 0 in slot ", slot,
            ", which no cell has claimed, got ", table.prior_counts[slot]);
  }
  if (state.prior_errors.size() > 0)
    table.prior_errors = copy_statistics("prior_errors", state.prior_errors, layout.options.outputs);
  return table;
}

}  // namespace detail
}  // namespace ganglion
