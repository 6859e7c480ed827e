// Includes the file named by GANGLION_KERNEL once in each target's namespace. GANGLION_VECTOR_BYTES is
// the target's vector width, or 0 where Eigen stands in. Such a file includes nothing, runs no Eigen
// code and holds no lambda, and every function in it that takes or returns a Pack is GANGLION_INLINE.

#if GANGLION_WIDE_TARGETS

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq,avx512vl,avx512bw"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,avx512f,avx512dq,avx512vl,avx512bw")
#endif
#define GANGLION_VECTOR_BYTES 64
namespace ganglion::kernel::avx512 {
#include GANGLION_KERNEL
}
#undef GANGLION_VECTOR_BYTES

#ifdef __clang__
#pragma clang attribute pop
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC pop_options
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif
#define GANGLION_VECTOR_BYTES 32
namespace ganglion::kernel::avx2 {
#include GANGLION_KERNEL
}
#undef GANGLION_VECTOR_BYTES

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif

#if GANGLION_VECTOR_TARGETS
#define GANGLION_VECTOR_BYTES 16
namespace ganglion::kernel::baseline {
#include GANGLION_KERNEL
}
#undef GANGLION_VECTOR_BYTES
#endif

#define GANGLION_VECTOR_BYTES 0
namespace ganglion::kernel::portable {
#include GANGLION_KERNEL
}
#undef GANGLION_VECTOR_BYTES

#undef GANGLION_KERNEL
