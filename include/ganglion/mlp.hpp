// The back-propagation network and its training.
//
//     gn::Mlp<float> net({2, 16, 1});
//     gn::train(net, X, Y);
//     const gn::Matrix<float> predictions = net.predict(X);
//
// The public files, in models/mlp/:
//   backpropagation_rule.hpp   the textbook's delta rule in plain Eigen; read this first
//   mlp.hpp, options.hpp       the network
//   train.hpp, loss.hpp        training and the loss over a table
//   hidden_size.hpp            the search for a hidden size
//   backprop_workspace.hpp     the forward and backward passes, for a loss of your own
//   optimizer.hpp              gradient descent and Adam, one step at a time
#pragma once

#include "ganglion/core/metrics.hpp"
#include "ganglion/models/mlp/backpropagation_rule.hpp"
#include "ganglion/models/mlp/detail/instances.hpp"
#include "ganglion/models/mlp/hidden_size.hpp"
#include "ganglion/models/mlp/loss.hpp"
#include "ganglion/models/mlp/optimizer.hpp"
