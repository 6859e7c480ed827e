// A substitute for tile-coding libraries, which are not packaged: a scalar hashed tile coder without
// argument checks.
#include <cstdint>

#include "benchmarks/cmac/workload.hpp"

class TileCoder {
 public:
  TileCoder(int input_count, int level_count, int layer_count, int slot_count)
      : input_count_(input_count),
        layer_count_(layer_count),
        scale_(static_cast<float>(level_count) / static_cast<float>(layer_count)),
        weights_(slot_count),
        active_slots_(layer_count) {
    for (int layer = 0; layer < layer_count; ++layer) {
      for (int i = 0; i < input_count; ++i)
        offsets_.push_back(static_cast<float>(layer * (2 * i + 1) % layer_count) /
                           static_cast<float>(layer_count));
    }
  }

  // Not inlined, so that the sizes are unknown at compile time, as in a compiled library.
  __attribute__((noinline)) float learn(const float* x, float target, float rate) {
    float y = 0;
    for (int layer = 0; layer < layer_count_; ++layer) {
      std::uint64_t hash = layer + 1;
      for (int i = 0; i < input_count_; ++i) {
        hash =
            hash * 0x9E3779B97F4A7C15 + static_cast<int>(x[i] * scale_ + offsets_[layer * input_count_ + i]);
      }
      active_slots_[layer] = ((hash ^ (hash >> 32)) * 0xBF58476D1CE4E5B9 >> 32) & (weights_.size() - 1);
      y += weights_[active_slots_[layer]];
    }
    const float step = rate * (target - y) / static_cast<float>(layer_count_);
    for (const std::uint32_t slot : active_slots_) weights_[slot] += step;
    return y;
  }

 private:
  int input_count_, layer_count_;
  float scale_;
  std::vector<float> weights_, offsets_;
  std::vector<std::uint32_t> active_slots_;
};

int main() {
  for (const bool scattered : {true, false}) {
    TileCoder coder(bench::cmac_inputs, bench::cmac_levels, bench::cmac_layers, bench::cmac_slots);
    bench::time_cmac_steps<float>(scattered ? "CMAC step, scattered inputs" : "CMAC step, smooth path",
                                  "scalar tile coder (stand-in)", scattered, scattered,
                                  [&](const float* x, float target) { return coder.learn(x, target, 0.1F); });
  }
}
