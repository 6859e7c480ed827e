#pragma once

#include <cstdlib>
#include <sstream>

#include "ganglion/core/error.hpp"

namespace gn = ganglion;

inline std::istringstream make_stream(const std::uint8_t* data, std::size_t size) {
  return std::istringstream(std::string(data, data + size));
}

/// Runs `operation`, which may reject its input with a gn::Error. Any other exception is a finding.
template <class Operation>
void allow_error(const Operation& operation) {
  try {
    operation();
  } catch (const gn::Error&) {
    return;
  }
}

inline void expect(bool condition) {
  if (!condition) std::abort();
}
