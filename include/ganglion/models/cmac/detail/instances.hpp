// What ganglion::compiled builds of the Cmac.
#pragma once

#include "ganglion/models/cmac/suggest_axes.hpp"
#include "ganglion/models/cmac/train.hpp"

#define GANGLION_CMAC_KERNELS(TARGET, PREFIX, T)                                                       \
  PREFIX bool ganglion::kernel::TARGET::cmac_recall(Target, const detail::CmacImpl<T>&, const T*, T*); \
  PREFIX bool ganglion::kernel::TARGET::cmac_learn(Target, detail::CmacImpl<T>&, const T*, const T*, T, T*);

#define GANGLION_CMAC_INSTANCES(PREFIX, T)                                     \
  namespace ganglion::detail {                                                 \
  GANGLION_TRAINING(PREFIX, T, Cmac, Lms)                                      \
  GANGLION_TRAINING(PREFIX, T, Cmac, CmacRidge)                                \
  PREFIX std::vector<Axis> search_axes(const Dataset<T>&);                     \
  PREFIX Matrix<T> predict_cmac_rows(const CmacImpl<T>&, const View<T>&, int); \
  }                                                                            \
  GANGLION_EACH_TARGET(GANGLION_CMAC_KERNELS, PREFIX, T)

GANGLION_INSTANTIATE(GANGLION_CMAC_INSTANCES)
