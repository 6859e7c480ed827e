#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "ganglion/io/c/writer.hpp"
#include "ganglion/models/cmac/cmac.hpp"

namespace ganglion {
namespace detail {

/// Writes the tables of the axes and the layers, and $_quantize. Positions are doubles, as in the library,
/// so that both assign every input to the same level.
template <class T>
void write_c_axes(CWriter<T>& writer, const CmacLayout<T>& layout) {
  const auto append_axis_array = [&](const char* name, auto get_value) {
    std::vector<decltype(get_value(kernel::TileAxis()))> values;
    values.reserve(layout.tiling.axes.size());
    for (const kernel::TileAxis& axis : layout.tiling.axes) values.push_back(get_value(axis));
    writer.append_array(name, values.data(), std::ssize(values));
  };
  append_axis_array("origins", [](const kernel::TileAxis& axis) { return axis.origin; });
  append_axis_array("scales", [](const kernel::TileAxis& axis) { return axis.scale; });
  append_axis_array("max_positions", [](const kernel::TileAxis& axis) { return axis.max_position; });
  append_axis_array("periods",
                    [](const kernel::TileAxis& axis) { return static_cast<std::int32_t>(axis.period); });
  append_axis_array("strides", [](const kernel::TileAxis& axis) { return axis.stride; });
  append_axis_array("ends_word",
                    [](const kernel::TileAxis& axis) { return static_cast<std::int16_t>(axis.ends_word); });
  writer.append_array("shifts", Matrix<std::int16_t>(layout.shifts.template cast<std::int16_t>()))
      .append_array("first_words", layout.tiling.first_words.data(), layout.options.layers)
      .append_code(R"(
/* Returns the level of a value of input i, and stores the fractional part of its position. A periodic axis
 * wraps in integers, because -ffast-math may round a quotient differently. */
static long $_quantize(int i, double value, double *fraction) {
  const double limit = )",
                   writer.format_literal(kernel::max_periodic_position), R"(;
  const double low = $_periods[i] != 0 ? -limit : 0, high = $_periods[i] != 0 ? limit : $_max_positions[i];
  double position = (value - $_origins[i]) * $_scales[i];
  position = position < low ? low : position > high ? high : position;
  long long level = (long long)floor(position);
  *fraction = position - (double)level;
  if ($_periods[i] != 0) level %= $_periods[i];
  return (long)(level < 0 ? level + $_periods[i] : level);
}

)");
}

/// Writes the occupied slots of a checked table, sorted by key, and a binary search over them.
template <class T>
void write_c_checked_table(CWriter<T>& writer, const Cmac<T>& cmac) {
  const Index occupied_count = get_impl(cmac).keys.size(),
              word_count = get_impl(cmac).layout.tiling.key_word_count;
  const auto get_key = [&](Index slot) { return get_impl(cmac).keys.keys() + slot * word_count; };
  std::vector<Index> order(to_size(std::max<Index>(occupied_count, 1)));  // C has no empty arrays.
  std::ranges::iota(order, 0);
  std::ranges::sort(order, [&](Index a, Index b) {
    return std::lexicographical_compare(get_key(a), get_key(a + 1), get_key(b), get_key(b + 1));
  });
  std::vector<std::uint32_t> keys;
  std::vector<T> weights;
  for (const Index slot : order) {
    keys.insert(keys.end(), get_key(slot), get_key(slot + 1));
    for (Index j = 0; j < cmac.outputs(); ++j) weights.push_back(cmac.weights()(slot, j));
  }
  writer.append_array("keys", keys.data(), std::ssize(keys))
      .append_array("weights", weights.data(), std::ssize(weights))
      .append_code(R"(
/* The row of weights for a key, or -1 if the table does not contain the key. */
static long $_find_slot(const unsigned long *key) {
  long low = 0, high = )",
                   occupied_count, R"(;
  while (low < high) {
    const long middle = low + (high - low) / 2;
    const unsigned long *other = $_keys + middle * $_KEY_WORDS;
    int word = 0;
    while (word < $_KEY_WORDS && key[word] == other[word]) ++word;
    if (word == $_KEY_WORDS) return middle;
    if (key[word] < other[word]) high = middle; else low = middle + 1;
  }
  return -1;
}

)");
}

template <class T>
void write_c_hash(CWriter<T>& writer, const CmacLayout<T>& layout) {
  writer.append_array("part_starts", layout.partition_starts.data(), layout.options.layers)
      .append_array("part_sizes", layout.partition_sizes.data(), layout.options.layers)
      .append_code(R"(
/* The row of weights for a key: each layer hashes into its own part of the table. */
static long $_find_slot(int layer, const unsigned long *key) {
  unsigned long hash = 0;
  for (int word = 0; word < $_KEY_WORDS; ++word) {
    hash = (key[word] + (hash ^ (hash >> 16))) & 0xFFFFFFFFul;
    hash = (hash ^ (hash >> 15)) * )",
                   kernel::hash_multiplier, R"(ul & 0xFFFFFFFFul;
  }
  return (long)($_part_starts[layer] + ((unsigned long long)hash * $_part_sizes[layer] >> 32));
}

)");
}

template <class T>
void write_c_spline(CWriter<T>& writer, Field field) {
  writer.append_code(
      R"(/* The cell's B-spline basis function, at an offset in levels from the start of its block. */
static @T $_evaluate_spline(@T offset) {
  @T depth = (offset < $_LAYERS - offset ? offset : $_LAYERS - offset) * (2.0@f / $_LAYERS);
  if (depth < )",
      writer.format_literal(kernel::min_depth<T>), ") depth = ", writer.format_literal(kernel::min_depth<T>),
      ";\n",
      field == Field::linear ? "  return depth;\n"
                             : R"(  const @T inner = depth > 2.0@f / 3 ? depth - 2.0@f / 3 : 0;
  return 1.5@f * depth * depth - 4.5@f * inner * inner;
)",
      "}\n\n");
}

}  // namespace detail

/// The CMAC's evaluation as one C99 file, with its table in read-only memory.
template <class T>
std::string c_source(const Cmac<T>& cmac, const COptions& options = {}) {
  const detail::CmacLayout<T>& layout = get_impl(cmac).layout;
  const bool has_splines = cmac.options().field != Field::binary,
             is_checked = cmac.storage() == Storage::checked;
  const auto if_splines = [&](const std::string& code) { return has_splines ? code : ""; };
  detail::CWriter<T> writer(options, detail::text("A CMAC of ", cmac.layers(), " layers"), cmac.inputs(),
                            cmac.outputs(), cmac.names(), false);
  if (sizeof(T) == 4)
    writer.require_64_bit_double("A CMAC quantizes its inputs in double, also if its weights are float.");
  writer.append_code("#define $_LAYERS ", cmac.layers(), "\n#define $_KEY_WORDS ",
                     layout.tiling.key_word_count, "\n\n");
  detail::write_c_axes(writer, layout);
  writer.append_array("intercept", cmac.intercept());
  if (is_checked) detail::write_c_checked_table(writer, cmac);
  if (!is_checked) writer.append_array("weights", cmac.weights()).append_code("\n");
  if (cmac.storage() == Storage::hashed) detail::write_c_hash(writer, layout);
  if (has_splines) detail::write_c_spline(writer, cmac.options().field);

  writer.append_code(
      R"(int $_evaluate(const @T x[$_INPUTS], @T y[$_OUTPUTS]) {
  long levels[$_INPUTS];
)",
      if_splines("  @T fractions[$_INPUTS], total = 0;\n"), R"(  if (!$_all_finite(x)) return -1;
  for (int i = 0; i < $_INPUTS; ++i) {
    double fraction;
    levels[i] = $_quantize(i, (double)x[i], &fraction);
)",
      if_splines("    fractions[i] = (@T)fraction;\n"), R"(  }
  for (int j = 0; j < $_OUTPUTS; ++j) y[j] = 0;
  for (int layer = 0; layer < $_LAYERS; ++layer) {
    unsigned long key[$_KEY_WORDS] = {0}, word = $_first_words[layer];
)",
      if_splines("    @T strength = 1;\n"), R"(    for (int i = 0, word_index = 0; i < $_INPUTS; ++i) {
      long shifted = levels[i] + $_shifts[(long)layer * $_INPUTS + i];
      if (shifted >= $_periods[i]) shifted -= $_periods[i];
      word += (unsigned long)(shifted / $_LAYERS) * $_strides[i];
)",
      if_splines("      strength *= $_evaluate_spline((@T)(shifted % $_LAYERS) + fractions[i]);\n"),
      R"(      if ($_ends_word[i]) {
        key[word_index++] = word & 0xFFFFFFFFul;
        word = 0;
      }
    }
)",
      if_splines("    total += strength += " + writer.format_literal(kernel::min_strength<T>) + ";\n"),
      "    const long slot = ",
      is_checked                          ? "$_find_slot(key);\n    if (slot < 0) continue"
      : cmac.storage() == Storage::hashed ? "$_find_slot(layer, key)"
                                          : "(long)key[0]",
      ";\n    for (int j = 0; j < $_OUTPUTS; ++j) y[j] += ", if_splines("strength * "),
      "$_weights[slot * $_OUTPUTS + j];\n  }\n",
      if_splines("  for (int j = 0; j < $_OUTPUTS; ++j) y[j] *= $_LAYERS / total;\n"),
      "  for (int j = 0; j < $_OUTPUTS; ++j) y[j] += $_intercept[j];\n  return 0;\n}\n");
  return writer.source();
}

}  // namespace ganglion
