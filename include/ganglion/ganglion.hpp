// Every model and its training. Needs only Eigen.
#pragma once

#include "ganglion/cmac.hpp"
#include "ganglion/hopfield.hpp"
#include "ganglion/mlp.hpp"
#include "ganglion/neuron.hpp"
#include "ganglion/perceptron.hpp"
#include "ganglion/rbf.hpp"
#include "ganglion/som.hpp"
#include "ganglion/train/minimize.hpp"
#include "ganglion/train/progress_bar.hpp"
