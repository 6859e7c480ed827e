// Times the CMAC's online step on the workload of workload.hpp.
#include <ganglion/cmac.hpp>

#include "benchmarks/cmac/workload.hpp"

namespace gn = ganglion;

template <class T, bool EvaluateSeparately = false>
void time_steps(const std::string& workload, const std::string& implementation, bool scattered,
                bool report_tail_latency) {
  const std::vector<gn::Axis> axes(bench::cmac_inputs, {.min = 0, .max = 1, .levels = bench::cmac_levels});
  gn::Cmac<T> cmac(axes, {.layers = bench::cmac_layers, .hash_size = bench::cmac_slots});
  bench::time_cmac_steps<T>(workload, implementation, scattered, report_tail_latency,
                            [&](const T* values, T target) {
                              const auto x = gn::Vector<T>::Map(values, bench::cmac_inputs);
                              if constexpr (EvaluateSeparately) bench::do_not_optimize(cmac(x)[0]);
                              return cmac.learn(x, target, T(0.1));
                            });
}

int main() {
  for (const bool scattered : {true, false}) {
    const std::string workload = scattered ? "CMAC step, scattered inputs" : "CMAC step, smooth path";
    time_steps<float>(workload, "ganglion", scattered, scattered);
    time_steps<float, true>(workload, "ganglion, cmac(x) and then learn", scattered, false);
    time_steps<double>(workload, "ganglion, double", scattered, false);
  }
}
