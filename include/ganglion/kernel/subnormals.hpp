// The thread's floating-point control register.
#pragma once

#include "ganglion/core/config.hpp"

#include <cstdint>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace ganglion::kernel {

#ifdef __SSE2__
inline constexpr std::uint64_t flush_to_zero_bits = 0x8040;
inline std::uint64_t get_float_mode() { return _mm_getcsr(); }
inline void set_float_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elifdef __aarch64__
inline constexpr std::uint64_t flush_to_zero_bits = 1 << 24;
inline std::uint64_t get_float_mode() {
  std::uint64_t bits;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
inline void set_float_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits) : "memory"); }
#else
inline constexpr std::uint64_t flush_to_zero_bits = 0;
inline std::uint64_t get_float_mode() { return 0; }
inline void set_float_mode(std::uint64_t) {}
#endif

/// While it exists, this thread treats subnormal numbers as zero. Many processors take a hundred times longer
/// over them, and decaying weights and moments pass through them.
class FlushSubnormals {
 public:
  FlushSubnormals() : saved_mode_(get_float_mode()), added_bits_(flush_to_zero_bits & ~saved_mode_) {
    if (added_bits_ == 0) return;
    set_float_mode(saved_mode_ | added_bits_);
    get_library_bits() = added_bits_;
  }

  ~FlushSubnormals() {
    if (added_bits_ == 0) return;
    set_float_mode(saved_mode_);
    get_library_bits() = 0;
  }

  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

  /// The bits of this thread's mode that the library has set, and the user has not.
  static std::uint64_t& get_library_bits() {
    constinit thread_local std::uint64_t bits = 0;
    return bits;
  }

 private:
  std::uint64_t saved_mode_, added_bits_;
};

}  // namespace ganglion::kernel
