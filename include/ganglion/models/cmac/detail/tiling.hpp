// Finds a point's block in each of many shifted grids, with one grid in each lane of a vector.
// A block's key holds its layer and then its index on each axis, as the digits of 32-bit words.
#pragma once

#include <vector>

#include "ganglion/core/buffer.hpp"
#include "ganglion/kernel/pack.hpp"

/// [[assume]], which GCC 12 lacks.
#define GANGLION_ASSUME(condition) ((condition) ? void() : __builtin_unreachable())

namespace ganglion::kernel {

struct TileAxis {
  double origin = 0, scale = 1;  ///< A value's position in levels is (value - origin) * scale.
  double max_position = 0;       ///< The last position inside the range.
  std::int64_t period = 0;       ///< The number of levels if the axis wraps around, else 0.
  std::uint32_t stride = 1;      ///< What one block adds to its word of the key.
  std::uint32_t wrap = 0;        ///< stride times the number of blocks: where a periodic axis wraps to 0.
  bool ends_word = false;
};

/// The same for four axes, one in each lane. Lanes past the last axis repeat it, but the fourth lane
/// repeats the first.
struct TileAxisGroup {
  double origin[4] = {}, scale[4] = {}, max_position[4] = {};
  std::uint32_t stride[4] = {}, wrap[4] = {};
};

/// Tables by layer hold whole groups of this many layers, which fill a cache line and the widest vector.
inline constexpr Index layer_group_size = 16;

/// The grids. A block is `layers` levels wide. Tables by layer are padded to `layer_stride` values.
template <class T>
struct Tiling {
  std::vector<TileAxis> axes;
  std::vector<TileAxisGroup> axis_groups;
  Index inputs = 0, layers = 0, layer_stride = 0, key_word_count = 0;
  double reciprocal = 0;                      ///< Just below 1 / layers.
  detail::Buffer<std::uint32_t> first_words;  ///< By layer: the key's first word at the origin.
  /// By group of layers, axis and layer: the offset where the next block starts.
  detail::Buffer<std::uint32_t> edges;
  detail::Buffer<T> knots;  ///< The same numbers by axis and layer, for splines.
};

template <class T>
void group_axes(Tiling<T>& tiling) {
  tiling.axis_groups.resize((tiling.axes.size() + 3) / 4);
  for (std::size_t i = 0; i < 4 * tiling.axis_groups.size(); ++i) {
    const std::size_t last = tiling.axes.size() - 1;
    const TileAxis& axis = tiling.axes[i <= last ? i : i % 4 == 3 ? i - 3 : last];
    TileAxisGroup& group = tiling.axis_groups[i / 4];
    group.origin[i % 4] = axis.origin;
    group.scale[i % 4] = axis.scale;
    group.max_position[i % 4] = axis.max_position;
    group.stride[i % 4] = axis.stride;
    group.wrap[i % 4] = axis.wrap;
  }
}

/// A point's position on four axes. A quantized input is an array of these, one for each TileAxisGroup.
template <class T>
struct QuantizedAxes {
  /// Its level, counted from the start of an unshifted block. At that block's end it may be `layers`.
  std::uint32_t offsets[4];
  /// Its term of the key in the layers whose edge is above that offset, and in the other layers.
  std::uint32_t lower_terms[4], upper_terms[4];
  T fractions[4];  ///< The fractional part of its position.
};

/// Larger positions have no fractional part, and are clamped to this before they wrap around.
inline constexpr double max_periodic_position = 0x1p52;

/// A finite value's position in levels, clamped or wrapped into the range.
GANGLION_INLINE double compute_position(const TileAxis& axis, double value) {
  double position = (value - axis.origin) * axis.scale;
  if (axis.period != 0) {
    position = std::max(-max_periodic_position, std::min(max_periodic_position, position));
    const auto period = static_cast<double>(axis.period);
    const double periods = position / period;
    const auto period_count = static_cast<std::int64_t>(periods);
    position -= static_cast<double>((period_count - (periods < static_cast<double>(period_count) ? 1 : 0)) *
                                    axis.period);
  }
  return std::min(axis.max_position, std::max(position, 0.0));
}

/// Keys that will be hashed have their digits' strides multiplied by the first of these odd numbers, which
/// saves the hash's first multiplication. Both come from Chris Wellons's lowbias32.
inline constexpr std::uint32_t key_multiplier = 0x7FEB352D, hash_multiplier = 0x846CA68B;

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/models/cmac/detail/tiling.inl"
#include "ganglion/kernel/each_target.inl"
