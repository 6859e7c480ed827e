#include "cmac/oracle.hpp"

namespace {

struct Example43 {
  explicit Example43(gn::Index hash_size = 0)
      : cmac({axis, axis}, {.layers = 3, .hash_size = hash_size, .shifts = gn::Shifts::diagonal}) {
    const double values[] = {0.05, 0.15, 0.25, 0.35}, targets[] = {4, 2, 3, 1};
    for (int state = 0; state < 16; ++state) {
      X(state, 0) = values[state / 4];
      X(state, 1) = values[state % 4];
      Y(state, 0) = targets[state / 4];
    }
  }

  gn::Report train(double rate, int epochs) {
    return gn::train(cmac, X, Y, gn::Lms{.rate = rate}, {.epochs = epochs, .shuffle = false});
  }

  int count_epochs_to_fit(double rate) {
    int epochs = 0;
    for (; epochs < 1000 && test::distance(cmac.predict(X), Y) >= 1e-6; ++epochs) train(rate, 1);
    return epochs;
  }

  const gn::Axis axis{.min = 0, .max = 0.4, .levels = 4, .closed_right = true};
  gn::Cmac<double> cmac;
  gn::Matrix<double> X{16, 2}, Y{16, 1};
};

}  // namespace

TEST_CASE("example 4.3: the printed activation matrix") {
  const int printed[16][3] = {{1, 5, 9},  {1, 6, 9},  {1, 6, 10}, {2, 6, 10}, {1, 7, 9},  {1, 8, 9},
                              {1, 8, 10}, {2, 8, 10}, {1, 7, 11}, {1, 8, 11}, {1, 8, 12}, {2, 8, 12},
                              {3, 7, 11}, {3, 8, 11}, {3, 8, 12}, {4, 8, 12}};
  const Example43 example;
  CHECK(gn::cell_count(example.cmac) == 12);
  CHECK(example.cmac.slots() == 12);
  for (int state = 0; state < 16; ++state) {
    for (int layer = 0; layer < 3; ++layer) {
      CHECK(example.cmac.features(example.X.row(state)).slots[layer] + 1 == printed[state][layer]);
      CHECK(gn::active_cells(example.cmac, example.X.row(state))[layer] + 1 == printed[state][layer]);
      CHECK(example.cmac.shifts()(layer, state % 2) == (3 - layer) % 3);
    }
  }
}

TEMPLATE_TEST_CASE("example 4.3: the levels are closed on the right", "", float, double) {
  const gn::Cmac<TestType> cmac({Example43().axis}, {.layers = 3});
  const double edges[] = {0.1, 0.2, 0.3, 0.4};
  for (int level = 0; level < 4; ++level) {
    CHECK(gn::active_levels(cmac, test::make_vector<TestType>({edges[level]}))[0] == level);
    CHECK(gn::active_levels(cmac, test::make_vector<TestType>({edges[level] - 0.099999}))[0] == level);
  }
}

TEST_CASE("example 4.3: one pass, the epochs to a fit, and the limit") {
  Example43 example;
  example.train(0.5, 1);
  CHECK(test::distance(
            example.cmac.weights(),
            test::make_vector<double>({1.957879, 0.900217, -0.011594, -0.012904, 0.666667, 1.308642, 0.248444,
                                       0.609846, 0.936214, 0.973708, 0.481906, 0.441771})) < 5e-7);
  CHECK(Example43().count_epochs_to_fit(0.5) == 73);
  CHECK(Example43().count_epochs_to_fit(1) == 35);
  example.train(0.5, 300);
  CHECK(test::distance(example.cmac.weights(),
                       test::make_vector<double>({11, 11, -1, -1, 11, 11, -1, -1, 2, 2, 8, 8}) / 6) < 1e-12);
}

TEST_CASE("example 4.3, hashed: the fit is the best that C H allows") {
  Example43 example(6);
  CHECK(gn::collisions(example.cmac, example.X).cells == 12);
  CHECK(gn::collisions(example.cmac, example.X).slots <= 6);
  example.train(0.01, 4000);
  // With a fixed order of states, the distance from the fit is proportional to the rate.
  example.train(0.001, 10000);
  // At the least-squares fit the errors are orthogonal to every column of C H.
  const gn::Matrix<double> errors = example.Y - example.cmac.predict(example.X);
  Eigen::VectorXd projection = Eigen::VectorXd::Zero(6);
  for (int state = 0; state < 16; ++state) {
    projection +=
        errors(state, 0) * test::compute_slot_row<double>(example.cmac, example.X.row(state).transpose());
  }
  CHECK(errors.norm() > 0.5);
  CHECK(projection.norm() < 0.05 * errors.norm());
}
