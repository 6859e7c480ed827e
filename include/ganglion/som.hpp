// The self-organizing map.
//
//     gn::Som<float> som(3, gn::Grid::hexagonal(10, 12));
//     gn::train(som, X);
//     const Eigen::VectorXi best_matching_units = som.winners(X);
//     gn::train(som, X, labels);  // A supervised map, for som.classify(X) and som.predict(X).
//
// Public files, in models/som/:
//   som.hpp           the class Som
//   grid.hpp          its topology
//   options.hpp       its options and training methods
//   kohonen_rule.hpp  the learning rules in plain Eigen
//   initialize.hpp    initialize() and suggest_grid()
//   train.hpp         training, with and without targets
//   measures.hpp      errors, the U-matrix, hits and imputation
//   labels.hpp        node labels
//   clusters.hpp      clusters of nodes
#pragma once

#include "ganglion/core/metrics.hpp"
#include "ganglion/models/som/clusters.hpp"
#include "ganglion/models/som/detail/instances.hpp"
#include "ganglion/models/som/kohonen_rule.hpp"
#include "ganglion/models/som/labels.hpp"
#include "ganglion/models/som/train.hpp"
