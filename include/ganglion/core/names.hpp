#pragma once

#include <string>
#include <vector>

#include "ganglion/core/error.hpp"

namespace ganglion {

/// Column and class names that travel with a model. Any list may be empty.
struct Names {
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};  ///< Target columns; a classifier has one, the label column.
  std::vector<std::string> classes{};  ///< The name of each label, from 0.
};

namespace detail {

inline void require_names(const char* name, const std::vector<std::string>& names, Index count) {
  require(names.empty() || std::ssize(names) == count, name, ": expected ", count, " names or none, got ",
          names.size());
}

/// Where classes have names, there is one output name: that of the label column.
inline void require_names(const Names& names, Index inputs, Index outputs, Index classes = 0) {
  require_names("names.inputs", names.inputs, inputs);
  require_names("names.classes", names.classes, classes);
  require_names("names.outputs", names.outputs, names.classes.empty() ? outputs : 1);
}

}  // namespace detail
}  // namespace ganglion
