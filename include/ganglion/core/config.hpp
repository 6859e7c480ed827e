// The language that the headers require, and the attributes that they use.
#pragma once

// A missing file stops the compiler after one message, where #error would go on to hundreds more.
#if __cplusplus <= 202002L || !defined(__GNUC__) && !defined(__clang__)
#include "ganglion requires C++23: compile with -std=c++23, using GCC 16 or Clang 22"
#endif

#define GANGLION_INLINE inline __attribute__((always_inline))
#define GANGLION_NOINLINE __attribute__((noinline))
#define GANGLION_COLD __attribute__((noinline, cold))

/// For a large local array, which C++26 and -fhardened would otherwise zero on every call.
#if __has_cpp_attribute(indeterminate) && __cplusplus > 202302L
#define GANGLION_UNINITIALIZED [[indeterminate, gnu::uninitialized]]
#elifdef __clang__
#define GANGLION_UNINITIALIZED [[clang::uninitialized]]
#else
#define GANGLION_UNINITIALIZED [[gnu::uninitialized]]
#endif

/// Expands LIST(PREFIX, T), a list of template instantiations: to their declarations in a program that links
/// ganglion::compiled, to their definitions in that library itself, and to nothing in a header-only build.
#ifdef GANGLION_COMPILED_SCALAR
#define GANGLION_INSTANTIATE(LIST) LIST(template, GANGLION_COMPILED_SCALAR)
#elifdef GANGLION_COMPILED
#define GANGLION_INSTANTIATE(LIST) LIST(extern template, float) LIST(extern template, double)
#else
#define GANGLION_INSTANTIATE(LIST)
#endif

#ifdef __cpp_exceptions
#define GANGLION_EXCEPTIONS 1
#else
#define GANGLION_EXCEPTIONS 0
#endif
