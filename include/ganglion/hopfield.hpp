// The Hopfield network: an associative memory.
//
//     gn::Hopfield<float> memory(64);
//     gn::train(memory, patterns);  // One row of -1 and 1 for each pattern.
//     const gn::Vector<float> restored = memory(cue);
//
// The public files, in models/hopfield/:
//   hopfield.hpp   Hopfield
//   recall.hpp     The options and the result of recall()
//   train.hpp      train() by the pseudo-inverse rule or Hebb's rule
#pragma once

#include "ganglion/models/hopfield/detail/instances.hpp"
#include "ganglion/models/hopfield/train.hpp"
