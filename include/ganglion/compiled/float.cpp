// The float half of the optional library ganglion::compiled.
#define GANGLION_COMPILED_SCALAR float
#include "ganglion/ganglion.hpp"
