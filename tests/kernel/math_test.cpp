#include "ganglion/core/buffer.hpp"
#include "ganglion/kernel/activation.hpp"
#include "support/catch.hpp"

TEMPLATE_TEST_CASE("activations are accurate to a few units in the last place", "[kernel]", float, double) {
  using T = TestType;
  constexpr gn::Index count = 20001;
  gn::detail::Buffer<T> z(count), y(count);
  for (gn::Index i = 0; i < count; ++i)
    z[i] = static_cast<T>(60 * std::pow(static_cast<double>(i) / 10000 - 1, 5));
  const auto measure_max_error = [&](gn::Activation f, long double (*exact)(long double)) {
    gn::kernel::activate({f}, z.padded(), y.padded(), count, 1);
    long double error = 0;
    for (gn::Index i = 0; i < count; ++i) {
      error = std::fmax(error, std::abs(y[i] - exact(z[i])) / std::fmax(std::abs(exact(z[i])), 1e-30L));
    }
    return static_cast<double>(error) / test::epsilon<T>;
  };
  CHECK(measure_max_error(gn::Activation::tanh, [](long double x) { return std::tanh(x); }) < 4);
  CHECK(y.vector().cwiseAbs().maxCoeff() <= 1);
  CHECK(measure_max_error(gn::Activation::sigmoid, [](long double x) { return 1 / (1 + std::exp(-x)); }) < 4);
  CHECK(measure_max_error(gn::Activation::softplus, [](long double x) { return std::log1p(std::exp(x)); }) <
        4);
  CHECK(measure_max_error(gn::Activation::silu, [](long double x) { return x / (1 + std::exp(-x)); }) < 4);
}

TEMPLATE_TEST_CASE("softmax equals Eigen's at every column count, in place", "[kernel]", float, double) {
  using T = TestType;
  for (gn::Index columns = 1; columns < 40; ++columns) {
    const gn::Matrix<T> z = 20 * gn::Matrix<T>::Random(5, columns);
    gn::detail::Buffer<T> values(z.size());
    gn::Matrix<T>::Map(values.data(), 5, columns) = z;
    gn::kernel::activate({gn::Activation::softmax}, values.padded(), values.padded(), 5, columns);
    const Eigen::ArrayXXd exponentials = z.template cast<double>().array().exp();
    CHECK(test::distance(gn::Matrix<T>::Map(values.data(), 5, columns),
                         exponentials.colwise() / exponentials.rowwise().sum()) < 10 * test::epsilon<T>);
  }
}

TEST_CASE("the instruction set can be narrowed, but not widened", "[kernel]") {
  CHECK(gn::kernel::choose_instruction_set("baseline") == gn::InstructionSet::baseline);
  CHECK(gn::kernel::choose_instruction_set("avx2") <= gn::InstructionSet::avx2);
  CHECK(gn::kernel::choose_instruction_set("avx512") == gn::kernel::detect_instruction_set());
  CHECK(gn::instruction_set() == gn::kernel::choose_instruction_set(std::getenv("GANGLION_ISA")));
  CHECK_ERROR("GANGLION_ISA", gn::kernel::choose_instruction_set("sse9"));
}
