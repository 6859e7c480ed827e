// The radial basis-function network.
//
//     gn::Rbf<float> net(2, 60);
//     gn::train(net, X, Y);
//     const gn::Matrix<float> predictions = net.predict(X);
//
// Public files, in models/rbf/:
//   rbf.hpp      the class Rbf
//   options.hpp  its options and state
//   train.hpp    k-means and ridge least squares
#pragma once

#include "ganglion/core/metrics.hpp"
#include "ganglion/models/rbf/detail/instances.hpp"
#include "ganglion/models/rbf/train.hpp"
#include "ganglion/train/loss.hpp"
