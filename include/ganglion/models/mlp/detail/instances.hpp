// What ganglion::compiled builds of the Mlp.
#pragma once

#include "ganglion/models/mlp/loss.hpp"

#define GANGLION_MLP_KERNELS(TARGET, PREFIX, T)                                                             \
  PREFIX void ganglion::kernel::TARGET::evaluate_sample(Target, const detail::Network<T>&, const T*, T*);   \
  PREFIX void ganglion::kernel::TARGET::learn_sample(Target, detail::Network<T>&, const T*, const T*, T,    \
                                                     bool);                                                 \
  PREFIX const T* ganglion::kernel::TARGET::fill_activation_cache(const detail::Network<T>&, const T*, T*); \
  PREFIX void ganglion::kernel::TARGET::propagate_deltas(const detail::Network<T>&, T*, bool, bool);

#define GANGLION_MLP_INSTANCES(PREFIX, T)                                                            \
  namespace ganglion::detail {                                                                       \
  GANGLION_TRAINING(PREFIX, T, Mlp, AutomaticMethod)                                                 \
  GANGLION_TRAINING(PREFIX, T, Mlp, GradientDescent)                                                 \
  GANGLION_TRAINING(PREFIX, T, Mlp, Adam)                                                            \
  GANGLION_TRAINING(PREFIX, T, Mlp, AdamW)                                                           \
  GANGLION_TRAINING(PREFIX, T, Mlp, Rprop)                                                           \
  GANGLION_TRAINING(PREFIX, T, Mlp, Lbfgs)                                                           \
  GANGLION_TRAINING(PREFIX, T, Mlp, LevenbergMarquardt)                                              \
  GANGLION_TRAINING(PREFIX, T, Mlp, Genetic)                                                         \
  PREFIX struct Network<T>;                                                                          \
  PREFIX class SharedView<T>;                                                                        \
  PREFIX struct WorkspaceImpl<T>;                                                                    \
  PREFIX struct OptimizerImpl<T>;                                                                    \
  PREFIX void predict_rows(const Network<T>&, const View<T>&, int, T*, int*);                        \
  PREFIX LossGradient<T> compute_mlp_loss(const Network<T>&, const Dataset<T>&, const TrainOptions&, \
                                          Derivatives);                                              \
  PREFIX Buffer<T> convert_parameters(const Network<T>&, Units);                                     \
  PREFIX void assign_parameters(Network<T>&, const char*, Index, const T*, Index);                   \
  }                                                                                                  \
  GANGLION_EACH_TARGET(GANGLION_MLP_KERNELS, PREFIX, T)

GANGLION_INSTANTIATE(GANGLION_MLP_INSTANCES)
