#pragma once

#include <cstdint>

namespace test {

/// Whether this build can count: it needs glibc, and no sanitizer that owns malloc.
bool counts_allocations();

/// Calls of malloc and related functions by this thread so far; operator new and Eigen both end there.
std::int64_t allocation_count();

/// Bytes that those calls asked for.
std::int64_t allocated_bytes();

/// How often `run` allocates.
template <class Function>
std::int64_t count_allocations(const Function& run) {
  const std::int64_t before = allocation_count();
  run();
  return allocation_count() - before;
}

/// Makes this thread's allocation fail after `count` more have succeeded; a negative count cancels that.
void fail_allocation_after(std::int64_t count);

}  // namespace test
