// A CMAC's data members, and the kernels that read and update them.
#pragma once

#include <utility>

#include "ganglion/core/model.hpp"
#include "ganglion/models/cmac/detail/key_table.hpp"
#include "ganglion/models/cmac/detail/layout.hpp"
#include "ganglion/models/cmac/detail/scattered_rows.hpp"
#include "ganglion/models/cmac/detail/spline.hpp"

namespace ganglion::detail {

/// The cells that one input activates, in stack memory that is sized to the model. The arrays are, in order:
/// slots, strengths, the quantized input, errors and keys. Those that kernels access in vectors hold whole
/// vectors.
template <class T>
struct ActiveCells {
  /// The layers whose keys a checked table looks up together.
  static constexpr Index key_group_size = kernel::layer_group_size;

  static std::size_t count_bytes(const CmacLayout<T>& layout) {
    const kernel::Tiling<T>& tiling = layout.tiling;
    const Index key_size = layout.storage == Storage::checked ? tiling.key_word_count : 0;
    return to_size(tiling.layer_stride) * (sizeof(std::uint32_t) + sizeof(T)) +
           tiling.axis_groups.size() * sizeof(kernel::QuantizedAxes<T>) +
           to_size(layout.options.outputs) * sizeof(T) +
           to_size(key_group_size * key_size) * sizeof(std::uint32_t) + 2 * cache_line_bytes;
  }

  /// `workspace` has count_bytes(layout) bytes.
  GANGLION_INLINE ActiveCells(const CmacLayout<T>& layout, void* workspace)
      : slots(align_words(workspace)),
        strengths(reinterpret_cast<T*>(slots + layout.tiling.layer_stride)),
        input(reinterpret_cast<kernel::QuantizedAxes<T>*>(strengths + layout.tiling.layer_stride)) {}

  GANGLION_INLINE T* errors(const CmacLayout<T>& layout) const {
    return reinterpret_cast<T*>(input + layout.tiling.axis_groups.size());
  }
  GANGLION_INLINE std::uint32_t* keys(const CmacLayout<T>& layout) const {
    return align_words(errors(layout) + layout.options.outputs);
  }

  std::uint32_t* slots;
  T* strengths;  ///< Set for spline fields only.
  kernel::QuantizedAxes<T>* input;
  T squared_norm = 0;      ///< The sum of the squared strengths.
  Index absent_count = 0;  ///< Cells that a checked table lacks.

 private:
  GANGLION_INLINE static std::uint32_t* align_words(void* address) {
    return reinterpret_cast<std::uint32_t*>(
        (reinterpret_cast<std::uintptr_t>(address) + cache_line_bytes - 1) & -cache_line_bytes);
  }
};

/// All that learning changes. Assigning an earlier copy to a table does not allocate.
template <class T>
struct CmacTable {
  explicit CmacTable(const CmacLayout<T>& layout)
      : weights((layout.slot_count + 1) * layout.options.outputs),
        intercept(layout.options.outputs),
        used_slot_count(layout.storage == Storage::checked ? 0 : layout.slot_count),
        prior_errors(layout.options.outputs) {
    intercept.fill(static_cast<T>(layout.options.initial_value.value_or(0)));
    if (layout.options.credit) visits = Buffer<T>(layout.slot_count);
    if (layout.storage == Storage::checked)
      keys = kernel::KeyTable(layout.slot_count, layout.tiling.key_word_count);
  }

  /// One row for each slot, and a last row of zeros for every cell that a checked table lacks.
  Buffer<T> weights;
  Buffer<T> intercept, visits;
  kernel::KeyTable keys;
  Index used_slot_count;  ///< The slots that belong to cells: in a checked table, one for each key.
  std::int64_t dropped = 0;
  /// See CmacState.
  Buffer<T> prior_counts, prior_errors;
  double prior_weight = 0;
};

template <class T>
struct CmacImpl : CmacTable<T> {
  explicit CmacImpl(CmacLayout<T> source) : CmacTable<T>(source), layout(std::move(source)) {}

  LabelEncoding<T> label_encoding() const { return {.output_count = layout.options.outputs}; }
  bool exposes(const T* address) const {
    return points_into(address, this->weights.data(), this->weights.size());
  }
  void restore(const CmacTable<T>& backup) noexcept { CmacTable<T>::operator=(backup); }
  const T* get_zero_row() const { return this->weights.data() + layout.slot_count * layout.options.outputs; }

  CmacLayout<T> layout;
  /// From this rate on, a step does not reduce the error of its own sample.
  T max_rate = static_cast<T>(2 / (1 + layout.options.leakage));
  std::size_t workspace_bytes = ActiveCells<T>::count_bytes(layout);
  /// No credit, no leakage, and no two cells of one input in one slot.
  bool has_simple_rule =
      !layout.options.credit && layout.options.leakage == 0 && layout.slot_count >= layout.options.layers;
  bool has_scalar_rule = has_simple_rule && layout.options.outputs == 1 && !layout.options.checked;
};

/// No finite weight overflows by a step below this.
template <class T>
inline constexpr T max_cmac_step = std::numeric_limits<T>::max() * std::numeric_limits<T>::epsilon() / 8;

template <class T>
inline constexpr bool has_integer_bits = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <class T>
GANGLION_INLINE bool is_safe_step(T step) {
  if constexpr (has_integer_bits<T>) {
    return magnitude_bits(step) <= std::bit_cast<Bits<T>>(max_cmac_step<T>);
  } else {
    return is_finite(step);
  }
}

/// Whether rounding would lose most of a step on weights with this sum, although the error is above rounding.
template <class T>
GANGLION_INLINE bool is_small_step(T step, T error, T sum) {
  constexpr T epsilon = std::numeric_limits<T>::epsilon();
  const T resolution = std::abs(sum) * epsilon;
  return __builtin_expect(std::abs(step) < resolution, 0) && step != 0 && std::abs(error) > resolution;
}

/// Whether 0 < rate < max_rate, or the rate is 0 with a positive sign.
template <class T>
GANGLION_INLINE bool is_stable_rate(T rate, T max_rate) {
  if constexpr (has_integer_bits<T>) {
    return std::bit_cast<Bits<T>>(rate) < std::bit_cast<Bits<T>>(max_rate);
  } else {
    return is_finite(rate) && rate >= 0 && rate < max_rate;
  }
}

/// Fails unless 0 <= rate < max_rate.
template <class T>
GANGLION_COLD void require_stable_rate(T rate, T max_rate) {
  require_non_negative("rate", rate);
  require(rate < max_rate, "rate: expected less than ", max_rate, ", where learning starts to diverge, got ",
          rate);
}

}  // namespace ganglion::detail

#define GANGLION_KERNEL "ganglion/models/cmac/detail/recall.inl"
#include "ganglion/kernel/each_target.inl"

#define GANGLION_KERNEL "ganglion/models/cmac/detail/learn.inl"
#include "ganglion/kernel/each_target.inl"
