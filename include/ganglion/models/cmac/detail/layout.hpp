#pragma once

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "ganglion/core/random.hpp"
#include "ganglion/models/cmac/detail/shifts.hpp"
#include "ganglion/models/cmac/detail/tiling.hpp"

namespace ganglion::detail {

/// A CMAC's checked options and what follows from them: everything but the table, so it is cheap to build.
template <class T>
struct CmacLayout {
  CmacLayout(std::vector<Axis> initial_axes, CmacOptions initial_options)
      : axes(std::move(initial_axes)), options(std::move(initial_options)) {
    check_options();
    choose_resolution(axes, options);
    check_layers();
    for (Index axis = 0; axis < std::ssize(axes); ++axis) add_axis(axis);
    choose_storage();
    shifts = make_layer_shifts(axes, options);
    pack_keys();
    fill_layer_tables();
    kernel::group_axes(tiling);
  }

  /// A hash of everything that decides an input's slots and strengths. It is never 0.
  std::uint64_t compute_fingerprint() const {
    std::uint64_t hash = 0;
    const auto combine = [&](auto... values) {
      ((hash = Random(hash ^ static_cast<std::uint64_t>(values)).bits()), ...);
    };
    const auto get_bits = [](double value) { return value == 0 ? 0 : std::bit_cast<std::uint64_t>(value); };
    combine(options.layers, options.field, storage, slot_count, storage == Storage::plain ? 0 : options.seed);
    for (const Axis& axis : axes) {
      combine(get_bits(axis.min), get_bits(axis.max), axis.levels, axis.periodic, axis.closed_right,
              axis.discrete, axis.ignored);
    }
    for (Index i = 0; i < shifts.size(); ++i) combine(shifts.data()[i]);
    return std::max<std::uint64_t>(hash, 1);
  }

  std::vector<Axis> axes;
  CmacOptions options;
  Eigen::MatrixXi shifts;
  std::vector<Index> block_counts;  ///< On each axis, in every layer.
  double cell_count = 1;            ///< Saturates, since the count can overflow any integer.
  Storage storage = Storage::plain;
  Index slot_count = 0;
  Index padding_slot_count = 0;  ///< Unused slots after each layer of a plain table.
  kernel::Tiling<T> tiling;
  /// Each layer hashes into its own partition of the table, so that the cells of one input collide only if
  /// there are fewer slots than layers, and then only in adjacent layers.
  Buffer<std::uint32_t> partition_starts, partition_sizes;

 private:
  /// A bound on the relative error of a few operations in double.
  static constexpr double arithmetic_error = 0x1p-50;

  void check_options() const {
    require_enumerator("field", options.field);
    require_enumerator("shifts", options.shifts);
    const bool has_splines = options.field != Field::binary;
    require_between(has_splines ? "axes, with a spline field" : "axes", std::ssize(axes), 1,
                    has_splines ? CmacLimits::spline_inputs : CmacLimits::inputs);
    require_between("outputs", options.outputs, 1, CmacLimits::outputs);
    require_between("hash_size", options.hash_size, 0, CmacLimits::weights / options.outputs);
    require_fraction("leakage", options.leakage);
    require_finite_number("initial_value", static_cast<T>(options.initial_value.value_or(0)));
  }

  void check_layers() const {
    require(!options.checked || options.hash_size >= options.layers,
            "hash_size: expected at least one slot for each of ", options.layers,
            " layers in a checked table, got ", options.hash_size);
  }

  /// Every finite input is at the center of the one block, where a spline is 1.
  void add_ignored_axis() {
    constexpr double half_range = 0x1p1000;
    const auto width = static_cast<double>(options.layers);
    tiling.axes.push_back(
        {.origin = -half_range, .scale = width / 2 / half_range, .max_position = std::nextafter(width, 0.0)});
    block_counts.push_back(1);
  }

  /// For the kernels, each value of a discrete axis is one whole block, in every layer.
  void add_axis(Index index) {
    const Axis& axis = axes[to_size(index)];
    if (axis.ignored) return add_ignored_axis();
    const Index layers = options.layers, level_count = axis.discrete ? axis.levels * layers : axis.levels;
    const double margin = axis.discrete ? 0.5 : 0, min = axis.min - margin, max = axis.max + margin;
    const double levels = static_cast<double>(level_count), range = max - min;
    require(is_finite(range) && range > 0 && is_finite(levels / range), "axes[", index,
            "]: expected a finite min below a finite max, got ", axis.min, " and ", axis.max);
    constexpr Index max_level_count = 1 << 30;
    require(level_count <= max_level_count, "axes[", index, "]: expected at most ", max_level_count / layers,
            " discrete values with ", layers, " layers, got ", axis.levels);

    // Moving the edges by a rounding error puts a decimal such as 0.3 on the side that owns the edge.
    const double relative_error =
        static_cast<double>(std::numeric_limits<T>::epsilon()) / 2 + arithmetic_error;
    constexpr double max_offset_in_levels = 1.0 / 64;
    const double edge_offset = std::min(relative_error * std::max(std::abs(min), std::abs(max)),
                                        range / levels * max_offset_in_levels);
    kernel::TileAxis tile;
    tile.origin = axis.closed_right ? min + edge_offset : min - edge_offset;
    tile.scale = levels / range;
    tile.max_position = std::nextafter(levels, 0.0);
    tile.period = axis.periodic ? level_count : 0;
    tiling.axes.push_back(tile);
    block_counts.push_back(axis.periodic || axis.discrete ? level_count / layers
                                                          : (level_count + layers - 2) / layers + 1);
  }

  void choose_storage() {
    constexpr double max_cell_count = 1e300;
    cell_count = static_cast<double>(options.layers);
    for (const Index count : block_counts)
      cell_count = std::min(cell_count * static_cast<double>(count), max_cell_count);
    storage = options.checked ? Storage::checked : options.hash_size > 0 ? Storage::hashed : Storage::plain;
    const double weights = cell_count * static_cast<double>(options.outputs);
    require(storage != Storage::plain || weights <= static_cast<double>(CmacLimits::weights),
            "axes: expected a plain table of at most ", CmacLimits::weights, " weights, got ", weights, " (",
            weights / 1e9 * sizeof(T), " GB); set hash_size to use hashing, or use fewer levels");
    slot_count = options.hash_size;
    if (storage != Storage::plain) return;
    // Layers that are a power of two apart would map to one cache set, and run ten times slower.
    constexpr Index critical_stride = 128, padding_size = 17;
    const Index cells_per_layer = static_cast<Index>(cell_count) / options.layers;
    if (cells_per_layer >= critical_stride && cells_per_layer * options.outputs % critical_stride == 0)
      padding_slot_count = padding_size;
    slot_count = options.layers * (cells_per_layer + padding_slot_count);
  }

  /// Gives each word of the key as many axes as fit. The first word has the layer as its leading digit, and
  /// earlier axes vary more slowly, so a key of one word is the cell's slot in a plain table.
  void pack_keys() {
    const Index inputs = std::ssize(axes), layers = options.layers;
    const bool plain = storage == Storage::plain;
    const auto seed = static_cast<std::uint32_t>(plain ? 0 : Random(options.seed).bits());
    tiling.first_words = Buffer<std::uint32_t>(layers);
    for (Index first = 0, end = 0; first < inputs; first = end, ++tiling.key_word_count) {
      std::int64_t values = first == 0 ? layers : 1;
      while (end < inputs && values * block_counts[to_size(end)] < std::int64_t{1} << 32)
        values *= block_counts[to_size(end++)];
      tiling.axes[to_size(end - 1)].ends_word = true;
      std::uint32_t stride = plain ? 1 : kernel::key_multiplier;
      for (Index axis = end - 1; axis >= first; --axis) {
        tiling.axes[to_size(axis)].stride = stride;
        stride *= static_cast<std::uint32_t>(block_counts[to_size(axis)]);
        tiling.axes[to_size(axis)].wrap = stride;
      }
      for (Index layer = 0; first == 0 && layer < layers; ++layer) {
        tiling.first_words[layer] = seed + static_cast<std::uint32_t>(layer * (stride + padding_slot_count));
      }
    }
    require(storage != Storage::checked || tiling.key_word_count <= CmacLimits::key_words,
            "axes: expected keys of at most ", CmacLimits::key_words, " words in a checked table, got ",
            tiling.key_word_count);
  }

  void fill_layer_tables() {
    const Index inputs = std::ssize(axes), layers = options.layers;
    tiling.layers = layers;
    tiling.layer_stride = round_up(layers, kernel::layer_group_size);
    tiling.inputs = inputs;
    tiling.reciprocal = (1 - arithmetic_error) / static_cast<double>(layers);
    tiling.edges = Buffer<std::uint32_t>(inputs * tiling.layer_stride);
    tiling.knots = Buffer<T>(inputs * tiling.layer_stride);
    partition_starts = partition_sizes = Buffer<std::uint32_t>(layers);
    for (Index layer = 0; layer < layers; ++layer) {
      for (Index axis = 0; axis < inputs; ++axis) {
        const Index edge = layers - shifts(layer, axis);
        const Index lane = layer % kernel::layer_group_size;
        tiling.edges[(layer - lane) * inputs + axis * kernel::layer_group_size + lane] =
            static_cast<std::uint32_t>(edge);
        tiling.knots[axis * tiling.layer_stride + layer] = static_cast<T>(edge);
      }
      const std::int64_t start = std::int64_t{slot_count} * layer / layers;
      partition_starts[layer] = static_cast<std::uint32_t>(start);
      partition_sizes[layer] =
          static_cast<std::uint32_t>(std::int64_t{slot_count} * (layer + 1) / layers - start);
    }
  }
};

}  // namespace ganglion::detail
