#include "model_file/failing_new.hpp"
#include "model_file/fixtures.hpp"
#include "support/allocations.hpp"

namespace {

/// Counts what is written to it, and stores nothing.
struct CountingBuffer : std::streambuf {
  std::streamsize xsputn(const char*, std::streamsize count) override {
    byte_count += count;
    return count;
  }
  std::streamsize byte_count = 0;
};

/// The sum of all allocations bounds the peak from above.
template <class Model>
void check_save_allocations(const Model& model, std::int64_t weight_count) {
  constexpr std::int64_t max_buffer_bytes = 160'000;
  const std::int64_t start = test::allocated_bytes(), model_bytes = weight_count * gn::Index{sizeof(float)};
  CountingBuffer buffer;
  std::ostream stream(&buffer);
  gn::save(model, stream);
  CHECK(buffer.byte_count > 4 * max_buffer_bytes);
  CHECK(test::allocated_bytes() - start <= 3 * model_bytes + max_buffer_bytes);
}

#if GANGLION_EXCEPTIONS
/// Runs `operation` with memory exhausted after 0, 1, 2... allocations until it succeeds, and calls
/// `on_failure` after each failed run. Returns the number of failed runs.
template <class Operation, class Callback>
long fail_each_allocation(const Operation& operation, const Callback& on_failure) {
  for (long count = 0;; ++count) {
    test::remaining_allocation_count = count;
    try {
      operation();
      test::remaining_allocation_count = -1;
      return count;
    } catch (const std::bad_alloc&) {
      test::remaining_allocation_count = -1;
    }
    on_failure();
  }
}
#endif

}  // namespace

TEST_CASE("Saving as JSON allocates at most three times the model's memory") {
  const gn::Matrix<float> weights = gn::Random(1).uniform_matrix<float>(1 << 17, 1);
  gn::Cmac<float> cmac(std::vector<gn::Axis>(2), {.hash_size = weights.rows()});
  cmac.set_weights(weights);
  check_save_allocations(cmac, weights.size());
  check_save_allocations(gn::Mlp<float>({256, 256, 256}), 2LL * 257 * 256);
  check_save_allocations(gn::Perceptron<float>(512, 256), 513LL * 256);
}

#if GANGLION_EXCEPTIONS
TEST_CASE("Running out of memory throws, and leaves the old file unchanged") {
  namespace fs = std::filesystem;
  const auto encoding = GENERATE(gn::Encoding::json, gn::Encoding::binary);
  const auto net = test::load_fixture<gn::Mlp<float>>();
  const fs::path directory = "out_of_memory_test", path = directory / "net";
  fs::remove_all(directory);
  fs::create_directory(directory);
  gn::detail::write_file(path, "old");
  const auto check_old_file = [&] {
    CHECK(gn::detail::read_source(path, 1 << 20).bytes == "old");
    CHECK(std::distance(fs::directory_iterator(directory), {}) == 1);
  };
  CHECK(fail_each_allocation([&] { gn::save(net, path, encoding); }, check_old_file) > 0);
  CHECK(fail_each_allocation([&] { gn::load<gn::Mlp<float>>(path); }, [] {}) > 0);
  fs::remove_all(directory);
}
#endif
