// What ganglion::compiled builds of the Hopfield.
#pragma once

#include "ganglion/models/hopfield/train.hpp"

#define GANGLION_HOPFIELD_INSTANCES(PREFIX, T)          \
  namespace ganglion::detail {                          \
  GANGLION_TRAINING(PREFIX, T, Hopfield, Hebb)          \
  GANGLION_TRAINING(PREFIX, T, Hopfield, PseudoInverse) \
  }

GANGLION_INSTANTIATE(GANGLION_HOPFIELD_INSTANCES)
