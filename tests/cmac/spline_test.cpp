#include "cmac/oracle.hpp"

TEST_CASE("derivatives match finite differences") {
  gn::Random random(4);
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    for (int trial = 0; trial < 20 && field != gn::Field::binary; ++trial) {
      gn::Cmac<double> cmac = test::make_random_cmac<double>(random, storage, field);
      for (int step = 0; step < 30; ++step) {
        cmac.learn(test::make_random_input(random, cmac), random.uniform_matrix<double>(cmac.outputs(), 1),
                   0.5);
      }
      const gn::Vector<double> x = test::make_random_input(random, cmac);
      gn::Matrix<double> expected(cmac.outputs(), cmac.inputs());
      for (gn::Index i = 0; i < cmac.inputs(); ++i) {
        const gn::Vector<double> offset = 1e-7 * gn::Vector<double>::Unit(cmac.inputs(), i);
        expected.col(i) = (cmac(x + offset) - cmac(x - offset)) / 2e-7;
      }
      REQUIRE(test::distance(cmac.jacobian(x), expected) < 1e-5 * (1 + expected.norm()));
    }
  });
}

TEMPLATE_TEST_CASE("a spline's output is continuous, and a quadratic one's derivative too", "", float,
                   double) {
  using T = TestType;
  gn::Random random(5);
  const std::vector<gn::Axis> axes{{.levels = 16}, {.levels = 16, .periodic = true}};
  for (const gn::Field field : {gn::Field::binary, gn::Field::linear, gn::Field::quadratic}) {
    gn::Cmac<T> cmac(axes, {.layers = 8, .field = field});
    cmac.set_weights(random.uniform_matrix<T>(cmac.slots(), 1));
    double output_discontinuity = 0, derivative_discontinuity = 0;
    for (int edge = 0; edge <= 16; ++edge) {
      const double inner = 0.1 + 0.8 * random.uniform(), edge_value = edge / 16.0;
      const gn::Vector<T> below = test::make_vector<T>({inner, edge_value - 1e-5}),
                          above = test::make_vector<T>({inner, edge_value + 1e-5});
      output_discontinuity = std::fmax(output_discontinuity, test::distance(cmac(below), cmac(above)));
      output_discontinuity =
          std::fmax(output_discontinuity, test::distance(cmac(below.reverse()), cmac(above.reverse())));
      if (field != gn::Field::binary)
        derivative_discontinuity =
            std::fmax(derivative_discontinuity, test::distance(cmac.jacobian(below), cmac.jacobian(above)));
    }
    CHECK((output_discontinuity < 0.01) == (field != gn::Field::binary));
    CHECK((derivative_discontinuity > 0.5) == (field == gn::Field::linear));
  }
}

TEMPLATE_TEST_CASE("derivatives on the edges of levels and of the range, and outside it", "", float, double) {
  using T = TestType;
  // Linear splines in one dimension hold a line exactly: each weight is the line edge_value its block's
  // center.
  for (const bool closed_right : {false, true}) {
    gn::Cmac<T> cmac({{.levels = 8, .closed_right = closed_right}},
                     {.layers = 4, .field = gn::Field::linear});
    for (int slot = 0; slot < 12; ++slot) {
      const int center = slot % 3 * 4 - cmac.shifts()(slot / 3, 0) + 2;
      cmac.add_to_weight(slot, 0, static_cast<T>(3.0 * center / 8 / 4));
    }
    for (int step = 0; step <= 16; ++step) {
      const gn::Vector<T> x = test::make_vector<T>({step / 16.0});
      INFO("x " << x[0] << ", closed on the right " << closed_right);
      CHECK(cmac(x)[0] == Approx(3 * x[0]).margin(1e-5));
      CHECK(cmac.jacobian(x)(0, 0) == Approx(3).margin(1e-4));
    }
    CHECK(cmac(test::make_vector<T>({7}))[0] == Approx(3).margin(1e-5));
    CHECK(cmac.jacobian(test::make_vector<T>({7}))(0, 0) == 0);
    CHECK(cmac.jacobian(test::make_vector<T>({-0.01}))(0, 0) == 0);
  }
}

TEMPLATE_TEST_CASE("a point on an edge of every layer still learns", "", float, double) {
  using T = TestType;
  gn::Vector<T> x(30);
  for (int i = 0; i < 30; ++i) x[i] = static_cast<T>(i % 3) / 8;
  gn::Cmac<T> cmac(
      test::make_unit_axes(30, 8),
      {.layers = 3, .hash_size = 999, .field = gn::Field::quadratic, .shifts = gn::Shifts::diagonal});
  cmac.learn(x, 5, 1);
  CHECK(cmac(x)[0] == Approx(5));
  CHECK(test::distance(cmac.jacobian(x), cmac.jacobian(x)) == 0);
}
