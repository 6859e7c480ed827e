#pragma once

#include <algorithm>
#include <vector>

#include "support/allocations.hpp"

#ifdef __GLIBC__
#include <ucontext.h>
#endif

namespace test {

/// The stack that run() uses, found by running it on a stack of known contents. It is 0 in a build that
/// cannot tell: one without optimization or glibc, or with a sanitizer.
template <class Function>
std::ptrdiff_t measure_stack_bytes(const Function& run) {
  run();  // The dynamic linker resolves symbols on the first call, with a large frame.
#if defined(__GLIBC__) && defined(__OPTIMIZE__)
  if (!counts_allocations()) return 0;
  static const Function* function;
  function = &run;
  std::vector<char> stack(1 << 20, 'x');
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  callee.uc_link = &caller;
  makecontext(&callee, [] { (*function)(); }, 0);
  swapcontext(&caller, &callee);
  return stack.end() - std::ranges::find_if(stack, [](char byte) { return byte != 'x'; });
#else
  return 0;
#endif
}

}  // namespace test
