// What ganglion::compiled builds of the Perceptron.
#pragma once

#include "ganglion/models/perceptron/train.hpp"

#define GANGLION_PERCEPTRON_INSTANCES(PREFIX, T)           \
  namespace ganglion::detail {                             \
  GANGLION_TRAINING(PREFIX, T, Perceptron, PerceptronRule) \
  GANGLION_TRAINING(PREFIX, T, Perceptron, LinearFit)      \
  }

GANGLION_INSTANTIATE(GANGLION_PERCEPTRON_INSTANCES)
