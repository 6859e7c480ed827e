#include "support/allocations.hpp"

#include <cerrno>
#include <cstdlib>

#if defined(__GLIBC__) && !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
#define COUNTING 1
#else
#define COUNTING 0
#endif

namespace {
thread_local std::int64_t call_count = 0, byte_count = 0, failing_call = -1;
}

bool test::counts_allocations() { return COUNTING; }
std::int64_t test::allocation_count() { return call_count; }
std::int64_t test::allocated_bytes() { return byte_count; }
void test::fail_allocation_after(std::int64_t count) { failing_call = count < 0 ? -1 : call_count + count; }

#if COUNTING
/// Returns whether the allocation may succeed.
static bool record_allocation(std::size_t size) {
  byte_count += static_cast<std::int64_t>(size);
  return call_count++ != failing_call;
}

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
// NOLINTEND(readability-identifier-naming)

void* malloc(std::size_t size) noexcept { return record_allocation(size) ? __libc_malloc(size) : nullptr; }
void* calloc(std::size_t count, std::size_t size) noexcept {
  return record_allocation(count * size) ? __libc_calloc(count, size) : nullptr;
}
void* realloc(void* block, std::size_t size) noexcept {
  return record_allocation(size) ? __libc_realloc(block, size) : nullptr;
}
int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  *block = record_allocation(size) ? __libc_memalign(alignment, size) : nullptr;
  return *block ? 0 : ENOMEM;
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return record_allocation(size) ? __libc_memalign(alignment, size) : nullptr;
}
}
#endif
