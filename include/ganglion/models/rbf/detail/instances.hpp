// What ganglion::compiled builds of the Rbf.
#pragma once

#include "ganglion/models/rbf/train.hpp"

#define GANGLION_RBF_INSTANCES(PREFIX, T)                                                                \
  namespace ganglion::detail {                                                                           \
  GANGLION_TRAINING(PREFIX, T, Rbf, Trainer<Rbf<T>>::DefaultMethod)                                      \
  PREFIX Matrix<T> predict_rbf_outputs(const RadialLayer<T>&, const UnitLayer<T>&, const View<T>&, int); \
  }

GANGLION_INSTANTIATE(GANGLION_RBF_INSTANCES)
