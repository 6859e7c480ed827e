#include "ganglion/kernel/activation.hpp"

#include "ganglion/core/random.hpp"
#include "support/catch.hpp"

namespace {

using gn::Activation;
using gn::detail::ActivationFunction;

std::vector<ActivationFunction> list_functions() {
  std::vector<ActivationFunction> functions{{Activation::gelu}, {Activation::gelu_tanh}, {Activation::silu}};
  for (const double alpha : {-0.5, 0.0, 0.2, 1.0, 3.0})
    functions.insert(functions.end(), {{Activation::leaky_relu, alpha}, {Activation::elu, alpha}});
  return functions;
}

long double compute_exact(const ActivationFunction& f, long double z) {
  const auto apply_gate = [z](long double logit) { return logit < -1000 ? 0 : z / (1 + std::exp(-logit)); };
  switch (f.kind) {
    case Activation::leaky_relu: return z > 0 ? z : f.alpha * z;
    case Activation::elu: return z > 0 ? z : f.alpha * std::expm1(z);
    case Activation::gelu: return z * std::erfc(-z / std::numbers::sqrt2_v<long double>) / 2;
    case Activation::silu: return apply_gate(z);
    default: {
      // (1 + tanh u) / 2 is sigmoid(2 u), which has no cancellation. The bound keeps the cube finite.
      const long double v = std::clamp(z, -1e6L, 1e6L);
      return apply_gate(2 * std::sqrt(2 / std::numbers::pi_v<long double>) * (v + 0.044715L * v * v * v));
    }
  }
}

/// The outputs and the derivatives of f at the inputs, computed as a network does.
template <class T>
auto run_kernels(const ActivationFunction& f, const gn::Vector<T>& inputs) {
  gn::detail::Buffer<T> z(inputs.size()), y(inputs.size()), derivatives(inputs.size());
  z.vector() = inputs;
  derivatives.fill(1);
  gn::kernel::activate(f, z.padded(), y.padded(), 1, z.size());
  gn::kernel::backpropagate_activation(f, (f.derivative_needs_net_input() ? z : y).padded(), y.padded(),
                                       derivatives.padded(), 1, z.size());
  return std::pair(y, derivatives);
}

}  // namespace

TEMPLATE_TEST_CASE("ELU, GELU and leaky slopes equal long double, and their derivatives finite differences",
                   "[kernel]", float, double) {
  using T = TestType;
  // An even count omits 0, where the derivative may jump. The cube reaches down to 1e-8.
  const gn::Vector<T> z = (12 * Eigen::ArrayXd::LinSpaced(1000, -1, 1).cube()).cast<T>();
  for (const ActivationFunction& f : list_functions()) {
    const auto [y, derivatives] = run_kernels(f, z);
    long double value_error = 0, derivative_error = 0;
    for (gn::Index i = 0; i < z.size(); ++i) {
      const long double x = z[i], exact = compute_exact(f, x);
      const long double step = 1e-6L * std::min(std::abs(x), 1.0L);
      const long double difference = (compute_exact(f, x + step) - compute_exact(f, x - step)) / (2 * step);
      // The condition number |x f' / f| amplifies the rounding of intermediate values in GELU's tail.
      const long double scale = std::max(std::abs(exact) + std::abs(x * difference), 1e-28L);
      REQUIRE((gn::detail::is_finite(y[i]) && gn::detail::is_finite(derivatives[i])));
      value_error = std::max(value_error, std::abs(y[i] - exact) / scale);
      derivative_error = std::max(derivative_error, std::abs(derivatives[i] - difference));
    }
    CAPTURE(f.kind, f.alpha);
    CHECK(value_error < 4 * test::epsilon<T>);
    CHECK(derivative_error < 16 * test::epsilon<T> + 1e-9);
  }
}

TEMPLATE_TEST_CASE("ELU, GELU, SiLU and leaky slopes are correct at huge inputs and at 0", "[kernel]", float,
                   double) {
  using T = TestType;
  constexpr T huge = std::numeric_limits<T>::max() / 4;
  const gn::Vector<T> z{{0, 2000, -2000, T(1e20), T(-1e20), huge, -huge}};
  for (const ActivationFunction& f : list_functions()) {
    CAPTURE(f.kind, f.alpha);
    const auto [y, derivatives] = run_kernels(f, z);
    const bool has_alpha = f.kind == Activation::leaky_relu || f.kind == Activation::elu;
    CHECK(y[0] == 0);
    CHECK(derivatives[0] == Approx(has_alpha ? f.alpha : 0.5));
    for (gn::Index i = 1; i < z.size(); ++i) {
      CAPTURE(z[i]);
      const double negative_slope = f.kind == Activation::leaky_relu ? f.alpha : 0;
      CHECK(y[i] ==
            Approx(static_cast<double>(compute_exact(f, z[i]))).epsilon(2 * test::epsilon<T>).margin(1e-30));
      CHECK(derivatives[i] == Approx(z[i] > 0 ? 1 : negative_slope).margin(1e-30));
    }
  }
}

TEMPLATE_TEST_CASE("log_softmax equals long double, and its gradient finite differences", "[kernel]", float,
                   double) {
  using T = TestType;
  using Row = Eigen::Array<long double, 1, Eigen::Dynamic>;
  const auto compute_row = [](const Row& z) -> Row {
    const Row shifted = z - z.maxCoeff();
    return shifted - std::log(shifted.exp().sum());
  };
  constexpr gn::Index rows = 3;
  constexpr long double step = 1e-5L;
  gn::Random random(1);
  for (const gn::Index columns : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33}) {
    CAPTURE(columns);
    gn::Matrix<T> z = random.uniform_matrix<T>(rows, columns, -4, 4);
    z.row(1).setZero();
    z.row(2) *= T(1e30);
    const gn::Matrix<T> output_gradient = random.uniform_matrix<T>(rows, columns);
    gn::detail::Buffer<T> y(z.size()), gradient(z.size());
    std::copy_n(z.data(), z.size(), y.data());
    std::copy_n(output_gradient.data(), z.size(), gradient.data());
    gn::kernel::activate({Activation::log_softmax}, y.padded(), y.padded(), rows, columns);
    gn::kernel::backpropagate_activation({Activation::log_softmax}, y.padded(), y.padded(), gradient.padded(),
                                         rows, columns);
    for (gn::Index row = 0; row < rows; ++row) {
      const Row inputs = z.row(row).template cast<long double>(), expected = compute_row(inputs);
      const Row weights = output_gradient.row(row).template cast<long double>();
      for (gn::Index j = 0; j < columns; ++j) {
        CHECK(std::abs(y[row * columns + j] - expected[j]) <= 4 * test::epsilon<T> * (1 - expected[j]));
        // A step is lost in the huge row, whose softmax is 1 at the maximum and 0 elsewhere.
        long double derivative = weights[j] - (expected[j] == 0 ? weights.sum() : 0);
        if (row < 2) {
          Row offset = Row::Zero(columns);
          offset[j] = step;
          derivative =
              (weights * (compute_row(inputs + offset) - compute_row(inputs - offset))).sum() / (2 * step);
        }
        CHECK(std::abs(gradient[row * columns + j] - derivative) < 32 * test::epsilon<T> + 1e-9);
      }
    }
  }
}
