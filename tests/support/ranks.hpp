// A Cluster whose ranks are threads of this process.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "ganglion/core/cluster.hpp"

namespace test {

/// Calls run_rank(cluster) on `size` threads. Returns each rank's error message, which is empty if it had
/// none.
inline std::vector<std::string> run_ranks(int size,
                                          const std::function<void(const ganglion::Cluster&)>& run_rank) {
  const auto ranks = static_cast<std::size_t>(size);
  std::mutex mutex;
  std::condition_variable sum_complete;
  std::vector<double*> buffers(ranks);
  std::size_t arrived_count = 0, round = 0;
  const auto sum = [&](std::size_t rank, double* values, ganglion::Index count) {
    std::unique_lock lock(mutex);
    buffers[rank] = values;
    if (++arrived_count < ranks)
      return sum_complete.wait(lock, [&, own_round = round] { return round != own_round; });
    for (ganglion::Index i = 0; i < count; ++i) {
      double total = 0;
      for (const double* buffer : buffers) total += buffer[i];
      for (double* buffer : buffers) buffer[i] = total;
    }
    arrived_count = 0;
    ++round;
    sum_complete.notify_all();
  };

  std::vector<std::string> errors(ranks);
  std::vector<std::thread> threads;
  threads.reserve(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      const ganglion::Cluster cluster(
          static_cast<int>(rank), size,
          [&](double* values, ganglion::Index count) { sum(rank, values, count); });
#if GANGLION_EXCEPTIONS
      try {
        run_rank(cluster);
      } catch (const ganglion::Error& error) {
        errors[rank] = error.what();
      }
#else
      run_rank(cluster);
#endif
    });
  }
  for (std::thread& thread : threads) thread.join();
  return errors;
}

}  // namespace test
