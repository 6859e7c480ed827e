// A CMAC's axes from its data.
#pragma once

#include <vector>

#include "ganglion/models/cmac/detail/axis_search.hpp"

namespace ganglion {

/// One axis for each input, with its range and resolution. The ranges leave out outliers. The blocks are as
/// wide as predicts held-out rows best, an integer input may become discrete, and an input that does not help
/// is ignored. The axes fit a plain table, and keep the width of their blocks under any number of layers.
///
///     gn::Cmac<float> cmac(gn::suggest_axes(X, Y));
///     gn::train(cmac, X, Y);
template <class T>
std::vector<Axis> suggest_axes(const Dataset<T>& data) {
  return detail::search_axes(data);
}

/// The same for the rows of X. Y holds one row of targets for each, or integer labels from 0.
template <DenseData Inputs>
std::vector<Axis> suggest_axes(const Inputs& X, const DenseData auto& Y) {
  return suggest_axes(detail::borrow_data<detail::ScalarOf<Inputs>>(X, Y));
}

}  // namespace ganglion
