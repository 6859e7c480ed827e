#include "ganglion/train/minimize.hpp"

#include <numbers>

#include "support/catch.hpp"

namespace {

double rastrigin(const gn::Vector<double>& x) {
  double sum = 0;
  for (const double value : x) sum += value * value + 10 * (1 - std::cos(2 * std::numbers::pi * value));
  return sum;
}

}  // namespace

TEMPLATE_TEST_CASE("The genetic algorithm finds the minimum of a quadratic", "", float, double) {
  using Vector = gn::Vector<TestType>;
  const Vector center = gn::Random(1).uniform_matrix<TestType>(10, 1, -5, 5);
  const auto cost = [&](const Vector& x) { return static_cast<double>((x - center).squaredNorm()); };
  Vector x = Vector::Zero(10);
  const gn::Report report = gn::minimize(x, cost, {}, {.goal = 1e-8});
  CHECK(report.stop == gn::Stop::goal);
  CHECK(report.loss == Approx(cost(x)));
  CHECK(test::distance(x, center) < 1e-4);
  CHECK(std::ranges::is_sorted(report.history, std::ranges::greater{}));
}

TEST_CASE("The genetic algorithm leaves local minima") {
  int solved = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    gn::Vector<double> x = gn::Vector<double>::Constant(4, 3);
    solved += gn::minimize(x, rastrigin, {.spread = 3}, {.goal = 0.01, .seed = seed}).stop == gn::Stop::goal;
  }
  CHECK(solved >= 9);
}

TEST_CASE("A seed fixes the genetic search, and a good start is never lost") {
  gn::Vector<double> first = gn::Vector<double>::Ones(3), again = first, other = first, best = 0 * first;
  gn::minimize(first, rastrigin, {}, {.epochs = 20, .seed = 1});
  gn::minimize(again, rastrigin, {}, {.epochs = 20, .seed = 1});
  gn::minimize(other, rastrigin, {}, {.epochs = 20, .seed = 2});
  CHECK(test::distance(first, again) == 0);
  CHECK(test::distance(first, other) > 0);
  CHECK(gn::minimize(best, rastrigin, {.elite = 0, .renewal = 2}, {.epochs = 10}).loss == 0);
  CHECK(best.isZero(0));
}

TEST_CASE("A cost that is not finite ranks last") {
  gn::Vector<double> x = gn::Vector<double>::Zero(1);
  gn::minimize(x, [](const gn::Vector<double>& p) { return p[0] < 1 ? test::nan<double>() : p[0]; }, {},
               {.epochs = 50});
  CHECK(x[0] == Approx(1).margin(1e-3));
  const double before = x[0];
  CHECK(gn::minimize(x, [](const gn::Vector<double>&) { return -test::infinity<double>(); }).stop ==
        gn::Stop::diverged);
  CHECK(x[0] == before);
}

TEST_CASE("The genetic algorithm refuses invalid arguments before any work") {
  gn::Vector<double> x = gn::Vector<double>::Ones(2), none;
  CHECK_ERROR("population", gn::minimize(x, rastrigin, {.population = 1}));
  CHECK_ERROR("population", gn::minimize(x, rastrigin, {.population = 1 << 30}));
  CHECK_ERROR("elite", gn::minimize(x, rastrigin, {.elite = 100}));
  CHECK_ERROR("tournament", gn::minimize(x, rastrigin, {.tournament = 0}));
  CHECK_ERROR("mutation", gn::minimize(x, rastrigin, {.mutation = 2}));
  CHECK_ERROR("spread", gn::minimize(x, rastrigin, {.spread = 0}));
  CHECK_ERROR("validation", gn::minimize(x, rastrigin, {}, {.validation = 0.2}));
  CHECK_ERROR("cost", gn::minimize(x, nullptr));
  CHECK_ERROR("parameters", gn::minimize(none, rastrigin));
  CHECK(x.isOnes(0));
}
