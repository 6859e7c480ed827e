// Replaces automatic levels and layers by numbers that suit each other and the number of inputs.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "ganglion/core/check.hpp"
#include "ganglion/models/cmac/options.hpp"

namespace ganglion::detail {

inline constexpr Index default_layer_count = 16, default_level_count = 128;

/// Whether nearby values share cells.
inline bool is_continuous(const Axis& axis) { return !axis.discrete && !axis.ignored; }

/// The number of blocks across a range, for a number of continuous inputs. The cells multiply with each
/// input, so the blocks must widen if a sample is to share cells with others.
struct BlockCounts {
  explicit BlockCounts(Index input_count)
      : typical(input_count <= 2   ? 8
                : input_count == 3 ? 4
                                   : std::max(8 / static_cast<double>(input_count), 1.0)),
        max(input_count <= 1   ? 32
            : input_count == 2 ? 16
                               : 8) {}

  /// A period of n blocks cannot represent the harmonic n, so a periodic axis needs more of them.
  double get_typical(const Axis& axis) const { return axis.periodic ? std::max(typical, 4.0) : typical; }
  double get_min(const Axis& axis) const {
    return axis.periodic ? get_typical(axis) : std::min(typical, 2.0);
  }

  double typical, max;
};

/// The layers that one continuous axis would choose.
inline Index suggest_layer_count(const Axis& axis, const BlockCounts& block_counts) {
  constexpr double max_layer_count = 256;
  if (axis.levels == automatic_count) return default_layer_count;
  const auto levels = static_cast<double>(axis.levels);
  const double width = axis.blocks ? std::ceil(levels / *axis.blocks)
                                   : std::clamp(double{default_layer_count}, levels / block_counts.max,
                                                levels / block_counts.get_min(axis));
  const auto layer_count = static_cast<Index>(std::clamp(width, 1.0, max_layer_count));
  // A divisor of a period's levels leaves their edges where they are.
  for (Index divisor = layer_count; axis.periodic && !axis.blocks && 2 * divisor >= layer_count; --divisor) {
    if (axis.levels % divisor == 0) return divisor;
  }
  return layer_count;
}

/// The levels of an axis, which may exceed the limit. `block_counts` is set if the layers were automatic.
inline double choose_level_count(const Axis& axis, Index layer_count,
                                 const std::optional<BlockCounts>& block_counts) {
  if (axis.ignored) return 1;
  if (axis.discrete) return axis.max - axis.min + 1;
  const auto width = static_cast<double>(layer_count);
  auto levels = static_cast<double>(axis.levels);
  if (axis.blocks) {
    levels = std::max(std::round(*axis.blocks * width), 1.0);
  } else if (axis.levels == automatic_count) {
    levels = block_counts ? std::round(block_counts->get_typical(axis) * width) : default_level_count;
  } else if (axis.periodic && block_counts && layer_count > 1) {
    levels *= std::ceil(block_counts->get_min(axis) * width / levels);  // Another axis needs these layers.
  }
  return axis.periodic ? std::max(std::ceil(levels / width), 2.0) * width : levels;
}

inline void check_axis(const Axis& axis, const std::string& name) {
  if (axis.levels != automatic_count)
    require_between((name + ".levels").c_str(), axis.levels, 1, CmacLimits::levels);
  require_positive((name + ".blocks").c_str(), axis.blocks.value_or(1));
  constexpr double max_integer = 0x1p50;
  const auto is_integer = [](double value) {
    return is_finite(value) && std::abs(value) < max_integer && value == std::round(value);
  };
  require(!axis.discrete || (is_integer(axis.min) && is_integer(axis.max) && axis.min <= axis.max), name,
          ": expected integers with min <= max on a discrete axis, got ", axis.min, " and ", axis.max);
  require(is_finite(axis.min) && is_finite(axis.max), name,
          ": expected a finite min below a finite max, got ", axis.min, " and ", axis.max);
}

/// Sets options.layers and each axis's levels, and clears `blocks`. A second call changes nothing.
inline void choose_resolution(std::vector<Axis>& axes, CmacOptions& options) {
  const auto get_name = [](std::size_t index) { return "axes[" + std::to_string(index) + "]"; };
  for (std::size_t i = 0; i < axes.size(); ++i) check_axis(axes[i], get_name(i));
  const bool has_splines = options.field != Field::binary;
  std::optional<BlockCounts> block_counts;
  if (options.layers == automatic_count && options.custom_shifts.size() > 0) {
    options.layers = options.custom_shifts.rows();
  } else if (options.layers == automatic_count) {
    const Index input_count = std::ranges::count_if(axes, is_continuous);
    block_counts.emplace(input_count);
    // With no more layers than inputs, all splines vanish at some points.
    options.layers = has_splines ? std::max<Index>(input_count, 1) + 1 : 1;
    for (const Axis& axis : axes) {
      if (is_continuous(axis))
        options.layers = std::max(options.layers, suggest_layer_count(axis, *block_counts));
    }
  }
  require_between(has_splines ? "layers, with a spline field" : "layers", options.layers, has_splines ? 2 : 1,
                  CmacLimits::layers);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const double levels = choose_level_count(axes[i], options.layers, block_counts);
    require(levels <= CmacLimits::levels, get_name(i), ".levels: expected 1 to ", CmacLimits::levels,
            ", got ", levels);
    axes[i].levels = static_cast<Index>(levels);
    axes[i].blocks.reset();
  }
}

}  // namespace ganglion::detail
