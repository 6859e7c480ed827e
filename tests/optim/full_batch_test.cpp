#include "ganglion/optim/lbfgs.hpp"
#include "ganglion/optim/levenberg_marquardt.hpp"
#include "ganglion/optim/rprop.hpp"
#include "support/catch.hpp"

namespace {

/// Rosenbrock's function as the residuals 10 (y - x * x) and 1 - x.
class Rosenbrock : public gn::detail::LeastSquares<double> {
 public:
  Rosenbrock() { point.vector() << -1.2, 1; }
  gn::detail::Buffer<double>& parameters() override { return point; }
  double row_count() const override { return 1; }
  double residual_count() const override { return 2; }

  gn::detail::ObjectiveValue evaluate(double* gradient) override {
    const auto gram = normal_equations();
    if (gradient) Eigen::Vector2d::Map(gradient) = Eigen::Vector2d(gram(0, 2), gram(1, 2));
    return {gram(2, 2) / 2, gram(2, 2)};
  }

  gn::detail::View<double> normal_equations() override {
    const double x = point[0], y = point[1];
    const Eigen::Matrix<double, 2, 3> A{{-20 * x, 10, 10 * (y - x * x)}, {-1, 0, 1 - x}};
    gram_ = A.transpose() * A;
    return {gram_.data(), 3, 3, 3};
  }

  gn::detail::Buffer<double> point{2};

 private:
  Eigen::Matrix3d gram_;
};

}  // namespace

TEST_CASE("the full-batch methods minimize Rosenbrock's function") {
  Rosenbrock objective;
  const auto run = [&](gn::detail::Solver&& solver, int steps, double tolerance) {
    while (steps-- > 0 && solver.step()) continue;
    CHECK(test::distance(objective.point.vector(), Eigen::Vector2d(1, 1)) < tolerance);
    CHECK(solver.value().objective == objective.evaluate(nullptr).objective);
  };
  SECTION("L-BFGS") { run(gn::detail::LbfgsSolver<double>(objective, {}), 60, 1e-8); }
  SECTION("Levenberg-Marquardt") {
    run(gn::detail::LevenbergMarquardtSolver<double>(objective, {}, gn::detail::Buffer<double>(2), 0), 40,
        1e-8);
  }
  SECTION("iRPROP+") { run(gn::detail::RpropSolver<double>(objective, {}), 20000, 1e-2); }
}

TEST_CASE("the line search meets the strong Wolfe conditions from any first step") {
  const auto evaluate = [](double step) {
    if (step > 50) return gn::detail::LinePoint{step, test::infinity<double>(), test::nan<double>()};
    return gn::detail::LinePoint{step, std::exp(step) - 5 * step, std::exp(step) - 5};
  };
  for (const double first : {1e-5, 0.1, 1.0, 30.0, 1e4}) {
    const auto actual = gn::detail::search_line(evaluate(0), first, evaluate);
    REQUIRE(actual);
    CHECK(actual->value <= 1 - 1e-4 * 4 * actual->step);
    CHECK(std::abs(actual->derivative) <= 0.9 * 4);
  }
}
