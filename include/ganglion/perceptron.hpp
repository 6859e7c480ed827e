// The perceptron and its learning rule.
//
//     gn::Perceptron<float> perceptron(4, 3);  // inputs, outputs
//     gn::train(perceptron, X, labels);
//     const Eigen::VectorXi predictions = perceptron.classify(X);
//
// The public files, in models/perceptron/:
//   perceptron_rule.hpp   The mathematics in plain Eigen; read it first
//   perceptron.hpp        Perceptron
//   options.hpp           PerceptronOptions, and PerceptronRule, the textbook's method for train()
//   train.hpp             train()
#pragma once

#include "ganglion/core/metrics.hpp"
#include "ganglion/models/perceptron/detail/instances.hpp"
#include "ganglion/models/perceptron/perceptron_rule.hpp"
#include "ganglion/models/perceptron/train.hpp"
#include "ganglion/train/loss.hpp"
