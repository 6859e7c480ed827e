// Replaces operator new by one that can be made to fail. Include it in one translation unit only.
#pragma once

#include <cstdlib>
#include <new>

#include "ganglion/core/config.hpp"

#if GANGLION_EXCEPTIONS
namespace test {
/// How many more calls of operator new succeed on this thread; negative for all.
inline thread_local long remaining_allocation_count = -1;
}  // namespace test

GANGLION_NOINLINE void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  if (test::remaining_allocation_count == 0) return nullptr;
  if (test::remaining_allocation_count > 0) --test::remaining_allocation_count;
  return std::malloc(size == 0 ? 1 : size);
}

GANGLION_NOINLINE void* operator new(std::size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc();
}

GANGLION_NOINLINE void operator delete(void* block) noexcept { std::free(block); }
GANGLION_NOINLINE void operator delete(void* block, std::size_t) noexcept { std::free(block); }
#endif
