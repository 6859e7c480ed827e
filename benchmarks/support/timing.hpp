// Timing and printing that all benchmarks share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace bench {

/// Returns the monotonic clock's time in seconds.
inline double get_time() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double compute_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// Calls `function` `run_count` times, and returns the median duration in seconds.
template <class Function>
double measure_seconds(int run_count, const Function& function) {
  std::vector<double> times;
  for (int run = 0; run < run_count; ++run) {
    const double start = get_time();
    function();
    times.push_back(get_time() - start);
  }
  return compute_median(times);
}

/// An optimization barrier that prevents the compiler from eliminating the computation of `value`.
template <class T>
void do_not_optimize(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

/// Returns the field `key` of /proc/self/status, in MiB.
inline double read_status_mebibytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stod(line.substr(key.size())) / 1024;
  }
  return 0;
}

/// Returns the peak increase in resident memory during `function`, in MiB. Linux only.
template <class Function>
double measure_added_mebibytes(const Function& function) {
  std::ofstream("/proc/self/clear_refs") << "5";
  const double before = read_status_mebibytes("VmRSS:");
  function();
  return read_status_mebibytes("VmHWM:") - before;
}

/// Prints one result for run.py, as tab-separated workload, implementation, value, unit and note.
inline void print_result(const std::string& workload, const std::string& implementation, double value,
                         const std::string& unit, const std::string& note = "") {
  std::printf("%s\t%s\t%.6g\t%s\t%s\n", workload.c_str(), implementation.c_str(), value, unit.c_str(),
              note.c_str());
  std::fflush(stdout);
}

}  // namespace bench
