#pragma once

#include "ganglion/io/table.hpp"
#include "support/catch.hpp"

using Strings = std::vector<std::string>;

inline gn::Table<double> parse_table(const std::string& text, const gn::TableOptions& options = {}) {
  std::istringstream stream(text);
  return gn::read_table<double>(stream, options);
}
