// Threads, where the user compiles with OpenMP. Callers divide their work into tasks by its size alone, never
// by the number of threads, which keeps results bit-identical for any number.
#pragma once

#include "ganglion/kernel/subnormals.hpp"
#include "ganglion/kernel/target.hpp"

#ifdef _OPENMP
#include <omp.h>

#include <exception>
#endif

namespace ganglion::detail {

/// Below this many floating-point operations, waking a thread costs more than it saves.
inline constexpr double min_threaded_operations = 8e6;

/// The number of threads for `task_count` tasks of `operation_count` operations in all. A `limit` of 0 is
/// OpenMP's.
inline int choose_thread_count([[maybe_unused]] int limit, [[maybe_unused]] Index task_count,
                               [[maybe_unused]] double operation_count) {
#ifdef _OPENMP
  if (operation_count < min_threaded_operations || task_count < 2) return 1;
  return static_cast<int>(std::min<Index>(task_count, limit > 0 ? limit : omp_get_max_threads()));
#else
  return 1;
#endif
}

#ifdef _OPENMP
/// Carries the caller's floating-point mode and instruction set into the tasks of a parallel region, and
/// their first exception out of it.
class ParallelRegion {
 public:
  // A thread that OpenMP starts inherits the mode for good, so that must be the user's and not the library's.
  ParallelRegion() { kernel::set_float_mode(float_mode_ & ~kernel::FlushSubnormals::get_library_bits()); }
  ParallelRegion(const ParallelRegion&) = delete;
  ParallelRegion& operator=(const ParallelRegion&) = delete;
  ~ParallelRegion() = default;

  /// Calls task(arguments..., thread_index) on a thread of the region.
  void run(const auto& task, auto... arguments) {
    const kernel::InstructionSetScope scope(instruction_set_);
    const std::uint64_t own_mode = kernel::get_float_mode();
    kernel::set_float_mode(float_mode_);
#if GANGLION_EXCEPTIONS
    try {
      task(arguments..., omp_get_thread_num());
    } catch (...) {
#pragma omp critical(ganglion_exception)
      if (!exception_) exception_ = std::current_exception();
    }
#else
    task(arguments..., omp_get_thread_num());
#endif
    kernel::set_float_mode(own_mode);
  }

  void finish() const {
    kernel::set_float_mode(float_mode_);
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::uint64_t float_mode_ = kernel::get_float_mode();
  InstructionSet instruction_set_ = instruction_set();
  std::exception_ptr exception_;
};
#endif

/// Calls run_task(task, thread_index) for every task, in any order.
void parallel_for(Index task_count, [[maybe_unused]] int thread_count, const auto& run_task) {
#ifdef _OPENMP
  if (thread_count > 1) {
    ParallelRegion region;
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
    for (Index task = 0; task < task_count; ++task) region.run(run_task, task);
    return region.finish();
  }
#endif
  for (Index task = 0; task < task_count; ++task) run_task(task, 0);
}

/// Calls run_task(task, thread_index) and then merge(thread_index) for every task. The merges run in task
/// order.
void parallel_reduce(Index task_count, [[maybe_unused]] int thread_count, const auto& run_task,
                     const auto& merge) {
#ifdef _OPENMP
  if (thread_count > 1) {
    ParallelRegion region;
#pragma omp parallel for ordered schedule(static, 1) num_threads(thread_count)
    for (Index task = 0; task < task_count; ++task) {
      region.run(run_task, task);
#pragma omp ordered
      region.run(merge);
    }
    return region.finish();
  }
#endif
  for (Index task = 0; task < task_count; ++task) {
    run_task(task, 0);
    merge(0);
  }
}

}  // namespace ganglion::detail
