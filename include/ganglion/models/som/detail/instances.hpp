// What ganglion::compiled builds of the Som.
#pragma once

#include "ganglion/models/som/clusters.hpp"
#include "ganglion/models/som/train.hpp"

#define GANGLION_SOM_INSTANCES(PREFIX, T)                                                \
  namespace ganglion::detail {                                                           \
  GANGLION_TRAINING(PREFIX, T, Som, AutomaticSom)                                        \
  GANGLION_TRAINING(PREFIX, T, Som, BatchSom)                                            \
  GANGLION_TRAINING(PREFIX, T, Som, OnlineSom)                                           \
  PREFIX Matches<T> find_best_matching_units(const kernel::Codebook<T>&, const View<T>&, \
                                             const SearchOptions&, bool);                \
  PREFIX MapErrors compute_map_errors(const SomImpl<T>&, const Dataset<T>&, int, bool);  \
  PREFIX Clusters cluster_rows(const SomImpl<T>&, const View<T>&, Index, Linkage, int);  \
  PREFIX Clusters cluster_codebook(const SomImpl<T>&, Index, Linkage);                   \
  PREFIX void prepare_plain_rule(SomImpl<T>&, const Dataset<T>&, const TrainOptions&);   \
  PREFIX Grid choose_grid(const Dataset<T>&, const SomOptions&);                         \
  PREFIX class NeighborSearch<T>;                                                        \
  }

GANGLION_INSTANTIATE(GANGLION_SOM_INSTANCES)
