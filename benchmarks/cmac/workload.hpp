// The online workload that the CMAC and scalar_peer.cpp share: 4 inputs of 128 levels, 16 layers and 2^20
// hashed weights. A step predicts the target and then updates the weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "benchmarks/support/timing.hpp"

namespace bench {

constexpr int cmac_inputs = 4, cmac_levels = 128, cmac_layers = 16, cmac_slots = 1 << 20, cmac_steps = 200000;

/// Generates rows of inputs and a target: uniformly scattered, or along a smooth path as in a control loop.
template <class T>
std::vector<T> make_cmac_samples(bool scattered) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the workload must be reproducible.
  std::vector<T> values;
  for (int step = 0; step < cmac_steps; ++step) {
    double sum = 0;
    for (int i = 0; i < cmac_inputs; ++i) {
      const double x = scattered ? static_cast<double>(random()) * 0x1p-32
                                 : 0.5 + 0.5 * std::sin(0.01 * std::sqrt(i + 2) * step);
      values.push_back(static_cast<T>(x));
      sum += x;
    }
    values.push_back(static_cast<T>(std::sin(2 * sum)));
  }
  return values;
}

/// Reports the mean time of step(x, target), which returns its prediction, and with
/// `report_tail_latency` the 99.9th percentile of individually timed steps.
template <class T, class Step>
void time_cmac_steps(const std::string& workload, const std::string& implementation, bool scattered,
                     bool report_tail_latency, Step step) {
  const std::vector<T> samples = make_cmac_samples<T>(scattered);
  T squared_error_sum = 0;
  const double epoch_seconds = measure_seconds(9, [&] {
    T total = 0;
    for (const T* x = samples.data(); x != samples.data() + samples.size(); x += cmac_inputs + 1) {
      const T error = x[cmac_inputs] - step(x, x[cmac_inputs]);
      total += error * error;
    }
    squared_error_sum = total;
  });
  print_result(workload, implementation, epoch_seconds / cmac_steps * 1e9, "ns",
               "RMSE " + std::to_string(std::sqrt(squared_error_sum / cmac_steps)).substr(0, 5));
  if (!report_tail_latency) return;

  std::vector<double> times, clock_times;
  for (const T* x = samples.data(); x != samples.data() + samples.size(); x += cmac_inputs + 1) {
    const double clock_start = get_time(), start = get_time();
    do_not_optimize(step(x, x[cmac_inputs]));
    times.push_back(get_time() - start);
    clock_times.push_back(start - clock_start);
  }
  std::ranges::sort(times);
  const auto format_nanoseconds = [](double time) { return std::to_string(std::lround(time * 1e9)); };
  print_result(workload + ", 99.9th percentile", implementation, times[times.size() * 999 / 1000] * 1e9, "ns",
               "median " + format_nanoseconds(compute_median(times)) + " ns; both include " +
                   format_nanoseconds(compute_median(clock_times)) + " ns of clock");
}

}  // namespace bench
