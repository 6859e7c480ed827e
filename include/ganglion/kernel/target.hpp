// The choice of instruction set. A kernel is a pair of files: name.hpp declares its arguments and
// includes name.inl once for each instruction set, through each_target.inl.
#pragma once

#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "ganglion/core/enumeration.hpp"

#ifndef GANGLION_EIGEN_ONLY
#define GANGLION_VECTOR_TARGETS 1
#else
#define GANGLION_VECTOR_TARGETS 0
#endif

// GCC on Windows spills wide vectors to a stack that it has not aligned for them.
#if GANGLION_VECTOR_TARGETS && defined(__x86_64__) && !defined(_WIN32)
#define GANGLION_WIDE_TARGETS 1
#else
#define GANGLION_WIDE_TARGETS 0
#endif

#if defined(__clang__)
#define GANGLION_UNROLL _Pragma("unroll")
#else
#define GANGLION_UNROLL _Pragma("GCC unroll 32")
#endif

/// Expands ENTRY(target, ...) for the namespace of each target that serves float and double.
#if GANGLION_WIDE_TARGETS
#define GANGLION_EACH_TARGET(ENTRY, ...) \
  ENTRY(avx512, __VA_ARGS__) ENTRY(avx2, __VA_ARGS__) ENTRY(baseline, __VA_ARGS__)
#elif GANGLION_VECTOR_TARGETS
#define GANGLION_EACH_TARGET(ENTRY, ...) ENTRY(baseline, __VA_ARGS__)
#else
#define GANGLION_EACH_TARGET(ENTRY, ...) ENTRY(portable, __VA_ARGS__)
#endif

namespace ganglion {

/// The vector instructions that the kernels run on.
enum class InstructionSet { baseline, avx2, avx512 };

constexpr auto enumerator_names(InstructionSet) { return std::array{"baseline", "avx2", "avx512"}; }

namespace kernel {

inline InstructionSet detect_instruction_set() {
#if GANGLION_WIDE_TARGETS
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return InstructionSet::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
#else
  return InstructionSet::baseline;
#endif
}

/// The widest supported set, or the named one if that is narrower.
GANGLION_COLD inline InstructionSet choose_instruction_set(const char* limit) {
  if (limit == nullptr || *limit == '\0') return detect_instruction_set();
  for (const auto set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (std::strcmp(limit, to_string(set)) == 0) return std::min(set, detect_instruction_set());
  }
  detail::fail("GANGLION_ISA: expected baseline, avx2 or avx512, got ", limit);
}

// A kernel's entry takes its namespace's Target first, so that argument-dependent lookup finds it.
// clang-format off
namespace avx512 { struct Target {}; }
namespace avx2 { struct Target {}; }
namespace baseline { struct Target {}; }
namespace portable { struct Target {}; }
// clang-format on

#if GANGLION_WIDE_TARGETS
/// The instruction set of this thread, or -1 before its first use.
inline constinit thread_local int thread_instruction_set = -1;

GANGLION_COLD inline void initialize_instruction_set() {
  static const InstructionSet chosen = choose_instruction_set(std::getenv("GANGLION_ISA"));
  thread_instruction_set = static_cast<int>(chosen);
}
#endif

}  // namespace kernel

/// The set in use: the widest that the processor has, unless the variable GANGLION_ISA names a narrower one.
GANGLION_INLINE InstructionSet instruction_set() {
#if GANGLION_WIDE_TARGETS
  if (kernel::thread_instruction_set < 0) kernel::initialize_instruction_set();
  return static_cast<InstructionSet>(kernel::thread_instruction_set);
#else
  return InstructionSet::baseline;
#endif
}

namespace kernel {

/// While it exists, this thread uses the given instruction set, which the processor must support.
class InstructionSetScope {
 public:
  explicit InstructionSetScope(InstructionSet set) { select(set); }
  InstructionSetScope(const InstructionSetScope&) = delete;
  InstructionSetScope& operator=(const InstructionSetScope&) = delete;
  ~InstructionSetScope() { select(saved_); }

 private:
  static void select([[maybe_unused]] InstructionSet set) {
#if GANGLION_WIDE_TARGETS
    thread_instruction_set = static_cast<int>(set);
#endif
  }

  InstructionSet saved_ = instruction_set();
};

/// Calls call(target) with the Target that serves scalar type T on this processor.
template <class T, class Call>
GANGLION_INLINE auto dispatch(const Call& call) {
  if constexpr (GANGLION_VECTOR_TARGETS && (std::is_same_v<T, float> || std::is_same_v<T, double>)) {
#if GANGLION_WIDE_TARGETS
    const InstructionSet set = instruction_set();
    if (set == InstructionSet::avx512) return call(avx512::Target{});
    if (set == InstructionSet::avx2) return call(avx2::Target{});
#endif
    return call(baseline::Target{});
  } else {
    return call(portable::Target{});
  }
}

}  // namespace kernel
}  // namespace ganglion
