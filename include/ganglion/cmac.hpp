// The CMAC, a table of weights that learns a function on line.
//
//     gn::Cmac<float> cmac(gn::suggest_axes(X, Y));
//     gn::train(cmac, X, Y);
//     cmac.learn(x, 0.7f, 0.1f);
//     const float y = cmac(x)[0];
//
// The public files, in models/cmac/:
//     lms_rule.hpp      the addressing, the output and the learning rule in plain Eigen
//     options.hpp       Axis, CmacOptions and the limits
//     suggest_axes.hpp  ranges and resolution from the data
//     cmac.hpp          the class
//     state.hpp         what a CMAC has learned
//     train.hpp         train() and its method Lms
//     cells.hpp         active cells, occupancy and collisions
#pragma once

#include "ganglion/core/metrics.hpp"
#include "ganglion/models/cmac/cells.hpp"
#include "ganglion/models/cmac/cmac.hpp"
#include "ganglion/models/cmac/detail/instances.hpp"
#include "ganglion/models/cmac/lms_rule.hpp"
#include "ganglion/models/cmac/suggest_axes.hpp"
#include "ganglion/models/cmac/train.hpp"
