// What an export adds to a network that is part of a TableModel.
#pragma once

#include <vector>

#include "ganglion/core/types.hpp"

namespace ganglion::detail {

template <class T>
struct ExportExtras {
  /// Replaces the output z at `index` by offset + scale sinh(clamp(z, min, max)).
  struct Expansion {
    Index index;
    T offset, scale, min, max;
  };

  std::vector<T> fill_values{};  ///< One for each input, or none.
  std::vector<Expansion> expansions{};
};

}  // namespace ganglion::detail
