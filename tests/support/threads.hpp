// Evidence that a call used a second OpenMP thread.
#pragma once

#include <algorithm>
#include <filesystem>
#include <set>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace test {

/// Calls run(), and returns whether OpenMP had to start a thread for it. In a build that cannot tell, that is
/// one without OpenMP or outside Linux, it returns true.
bool starts_thread(const auto& run) {
#if defined(_OPENMP) && defined(__linux__)
  const auto list_threads = [] {
    return std::set<std::filesystem::path>(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  omp_pause_resource_all(omp_pause_hard);  // Ends the idle threads of earlier calls.
  const auto before = list_threads();
  run();
  return !std::ranges::includes(before, list_threads());
#else
  run();
  return true;
#endif
}

}  // namespace test
