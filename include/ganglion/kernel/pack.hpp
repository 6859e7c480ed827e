// Pack<T>, one vector register of values, and the arithmetic that kernels are written in.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "ganglion/core/check.hpp"
#include "ganglion/kernel/target.hpp"

#if GANGLION_WIDE_TARGETS
#include <immintrin.h>
#elif GANGLION_VECTOR_TARGETS && defined(__SSE2__)
#include <emmintrin.h>
#elif GANGLION_VECTOR_TARGETS && defined(__aarch64__)
#include <arm_neon.h>
#endif

#define GANGLION_KERNEL "ganglion/kernel/pack.inl"
#include "ganglion/kernel/each_target.inl"
