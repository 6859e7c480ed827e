// The double half of the optional library ganglion::compiled.
#define GANGLION_COMPILED_SCALAR double
#include "ganglion/ganglion.hpp"
