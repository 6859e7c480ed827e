// Sums and updates a few rows at arbitrary indices of a large row-major table. Narrow rows are read one
// value at a time, which is faster than the gather and scatter instructions.
#pragma once

#include <bit>

#include "ganglion/core/random.hpp"
#include "ganglion/kernel/pack.hpp"

namespace ganglion::kernel {

/// Some rows of a table, with a factor for each where the operation is Weighted.
template <class T>
struct ScatteredRows {
  const std::uint32_t* indices;
  const T* factors;
  Index count;
  Index column_count;
};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/models/cmac/detail/scattered_rows.inl"
#include "ganglion/kernel/each_target.inl"
