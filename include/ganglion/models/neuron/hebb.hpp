// Hebb's rule: the weight between two units grows by the product of their activities. See Hebb, "The
// Organization of Behavior", 1949.
#pragma once

#include "ganglion/core/arguments.hpp"
#include "ganglion/models/neuron/detail/pair_products.hpp"

namespace ganglion {

/// Hebb's rule as a method of train(), for a Neuron or a Hopfield network.
struct Hebb {
  double rate = 1;
};

/// What Hebb's rule adds to the weight between each pair of units, rate * s_i * s_j, summed over `states`,
/// which has one row a state and one column a unit. The diagonal is zero.
template <DenseData Data, class T = detail::ScalarOf<Data>>
Matrix<T> hebb(const Data& states, std::type_identity_t<T> rate = 1) {
  const detail::SharedView<T> table(states);
  detail::require_between("states' columns", table.columns, 1, detail::max_connected_units);
  kernel::require_finite("states", table);
  detail::require_positive("rate", rate);
  detail::UnitLayer<T> sums(table.columns, table.columns);
  detail::add_pair_products<T>(table, 1, sums);
  Matrix<T> increments = sums.weights();
  increments *= rate;
  return increments;
}

}  // namespace ganglion
