#pragma once

#include <limits>
#include <optional>

#include "ganglion/core/enumeration.hpp"

namespace ganglion {

/// The default of Axis::levels and CmacOptions::layers. The constructor replaces it; see Cmac::axes().
inline constexpr Index automatic_count = std::numeric_limits<Index>::min();

/// One input of a CMAC: a range divided into equal levels. A value outside it is clamped.
struct Axis {
  double min = 0;
  double max = 1;
  /// By default 128, or fewer from three inputs on if the layers are automatic too.
  Index levels = automatic_count;
  /// The range is one period, and wraps around. The levels are raised to a multiple of the layers, at least
  /// twice their number, so that a period holds whole blocks.
  bool periodic = false;
  bool closed_right = false;  ///< An edge belongs to the level below it, not to the one above.
  /// The input is an integer from min to max, such as an action. Each value is one level, and no two values
  /// share a cell.
  bool discrete = false;
  bool ignored = false;  ///< The input has no effect on the outputs.
  /// The range's width in blocks. If it is set, the levels become this times the layers, and automatic layers
  /// are as many as give at least `levels`.
  std::optional<double> blocks{};
};

/// How the layers are shifted against each other.
enum class Shifts {
  odd,      ///< By an odd multiple of the layer's index, another on each axis, to cover the space evenly.
  diagonal  ///< Albus's: by the layer's index on every axis.
};

constexpr auto enumerator_names(Shifts) { return std::array{"odd", "diagonal"}; }

/// How strongly a cell responds across its block.
enum class Field {
  binary,    ///< Fully everywhere, so the output is a staircase.
  linear,    ///< As a B-spline of order 2, so the output is continuous.
  quadratic  ///< As a B-spline of order 3, so the derivative is continuous too.
};

constexpr auto enumerator_names(Field) { return std::array{"binary", "linear", "quadratic"}; }

/// Where the cells' weights are kept.
enum class Storage {
  plain,   ///< Every cell has its own slot.
  hashed,  ///< Cells are hashed to slots, and may share one.
  checked  ///< A cell gets its own slot when it first learns, until the table is full.
};

constexpr auto enumerator_names(Storage) { return std::array{"plain", "hashed", "checked"}; }

struct CmacOptions {
  /// The cells that an input activates, and the width of a block in levels. By default 16, unless that makes
  /// the blocks too wide or too narrow for the levels.
  Index layers = automatic_count;
  Index hash_size = 0;   ///< The slots of a hashed or checked table; 0 for a plain one.
  bool checked = false;  ///< Keeps each cell's key beside its slot, so that no two collide.
  Index outputs = 1;
  Field field = Field::binary;
  Shifts shifts = Shifts::odd;
  Eigen::MatrixXi custom_shifts{};  ///< In place of `shifts`: layers x inputs, from 0 to layers - 1 levels.
  bool credit = false;              ///< Gives more of each correction to the cells that have learned less.
  double leakage = 0;               ///< Each step shrinks the active weights by rate * leakage.
  std::uint64_t seed = 0;           ///< Chooses the hash.
  /// The output where nothing has been learned. If it is unset, that is 0 until train() fits the intercept.
  std::optional<double> initial_value{};
};

/// The maximum sizes of a CMAC.
struct CmacLimits {
  static constexpr Index inputs = 1024;
  static constexpr Index spline_inputs = 32;  ///< The product of more splines would underflow.
  static constexpr Index levels = 1 << 24;
  static constexpr Index layers = 1024;
  static constexpr Index outputs = 256;
  static constexpr Index weights = 1 << 28;  ///< Slots times outputs.
  static constexpr Index key_words = 32;     ///< Of 32 bits, in a checked table.
};

}  // namespace ganglion
