// What ganglion::compiled builds of the Neuron.
#pragma once

#include "ganglion/models/neuron/train.hpp"

#define GANGLION_NEURON_INSTANCES(PREFIX, T)      \
  namespace ganglion::detail {                    \
  GANGLION_TRAINING(PREFIX, T, Neuron, Hebb)      \
  GANGLION_TRAINING(PREFIX, T, Neuron, LinearFit) \
  }

GANGLION_INSTANTIATE(GANGLION_NEURON_INSTANCES)
