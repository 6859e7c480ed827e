// The single neuron, logic gates and Hebb's rule.
//
//     gn::Neuron<double> neuron(3, {.activation = gn::Activation::sign});
//     gn::train(neuron, X, Y);  // or with gn::Hebb{.rate = 0.5}
//     const gn::Vector<double> y = neuron.predict(X);
//
// The public files, in models/neuron/:
//   neuron.hpp   Neuron and its options
//   gates.hpp    McCulloch-Pitts logic gates
//   hebb.hpp     Hebb's rule among a group of units
//   train.hpp    train(), with no method or by Hebb's rule
#pragma once

#include "ganglion/models/neuron/detail/instances.hpp"
#include "ganglion/models/neuron/gates.hpp"
#include "ganglion/models/neuron/train.hpp"
