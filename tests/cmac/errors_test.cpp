#include "cmac/oracle.hpp"

TEST_CASE("a table too large gives its size and suggests hashing") {
  const std::vector<gn::Axis> axes = test::make_unit_axes(12, 100);
  CHECK_ERROR("got 1.09951e+12 (4398.05 GB); set hash_size", gn::Cmac<float>(axes, {.layers = 16}));
  CHECK(gn::cell_count(gn::Cmac<float>(axes, {.layers = 16, .hash_size = 1000})) == std::int64_t{1} << 40);
}

TEST_CASE("invalid axes and options are refused") {
  using Cmac = gn::Cmac<float>;
  const std::vector<gn::Axis> axes = test::make_unit_axes(2, 10);
  CHECK_ERROR("axes: expected 1 to 1024, got 0", Cmac(test::make_unit_axes(0, 10)));
  CHECK_ERROR("axes[0].levels: expected 1 to", Cmac(test::make_unit_axes(1, 0)));
  CHECK_ERROR("axes[1]: expected a finite min below", Cmac({gn::Axis{}, gn::Axis{.min = 1, .max = 1}}));
  CHECK_ERROR("axes[0]: expected a finite min below", Cmac({gn::Axis{.max = test::infinity<double>()}}));
  CHECK_ERROR("axes[0]: expected a finite min below", Cmac({gn::Axis{.min = test::nan<double>()}}));
  CHECK_ERROR("layers: expected 1 to 1024, got 0", Cmac(axes, {.layers = 0}));
  CHECK_ERROR("layers, with a spline field", Cmac(axes, {.layers = 1, .field = gn::Field::linear}));
  CHECK_ERROR("axes, with a spline field",
              Cmac(test::make_unit_axes(33, 4), {.hash_size = 99, .field = gn::Field::linear}));
  CHECK_ERROR("hash_size: expected 0 to", Cmac(axes, {.hash_size = -1}));
  CHECK_ERROR("hash_size: expected 0 to", Cmac(axes, {.hash_size = 1 << 28, .outputs = 2}));
  CHECK_ERROR("in a checked table", Cmac(axes, {.checked = true}));
  CHECK_ERROR("keys of at most 32 words",
              Cmac(test::make_unit_axes(40, 1 << 24), {.layers = 16, .hash_size = 99, .checked = true}));
  CHECK_ERROR("outputs: expected 1 to 256", Cmac(axes, {.outputs = 257}));
  CHECK_ERROR("field: expected an enumerator", Cmac(axes, {.field = static_cast<gn::Field>(3)}));
  CHECK_ERROR("shifts: expected an enumerator", Cmac(axes, {.shifts = static_cast<gn::Shifts>(2)}));
  CHECK_ERROR("axes[0]: expected integers", Cmac({gn::Axis{.max = 2.5, .discrete = true}}));
  CHECK_ERROR("axes[0]: expected integers", Cmac({gn::Axis{.min = 2, .discrete = true}}));
  CHECK_ERROR("axes[0].levels: expected 1 to", Cmac({gn::Axis{.max = 1e12, .discrete = true}}));
  CHECK_ERROR("discrete values with 1024 layers",
              Cmac({gn::Axis{.max = 1e7, .discrete = true}}, {.layers = 1024}));
  CHECK_ERROR("axes[0].blocks", Cmac({gn::Axis{.blocks = 0}}));
  CHECK_ERROR("axes[0].levels: expected 1 to", Cmac({gn::Axis{.blocks = 1e300}}));
  CHECK_ERROR("custom_shifts: expected 0 to 0",
              Cmac({gn::Axis{.discrete = true}}, {.custom_shifts = Eigen::MatrixXi::Ones(3, 1)}));
  CHECK_ERROR("initial_value", Cmac(axes, {.initial_value = test::nan<double>()}));
  CHECK_ERROR("leakage", Cmac(axes, {.leakage = -0.1}));
  CHECK_ERROR("is it transposed?", Cmac(axes, {.layers = 3, .custom_shifts = Eigen::MatrixXi::Zero(2, 3)}));
  CHECK_ERROR("custom_shifts: expected 0 to 2, got 3",
              Cmac(axes, {.layers = 3, .custom_shifts = Eigen::MatrixXi::Constant(3, 2, 3)}));
  CHECK_ERROR("got both", Cmac(axes, {.layers = 3,
                                      .shifts = gn::Shifts::diagonal,
                                      .custom_shifts = Eigen::MatrixXi::Zero(3, 2)}));
}

TEMPLATE_TEST_CASE("an invalid step leaves the CMAC as it was", "", float, double) {
  using T = TestType;
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    gn::Cmac<T> cmac(test::make_unit_axes(2, 50), {.hash_size = storage == gn::Storage::plain ? 0 : 500,
                                                   .checked = storage == gn::Storage::checked,
                                                   .field = field,
                                                   .credit = true});
    cmac.learn(test::make_vector<T>({0.1, 0.1}), 1, 1);
    const gn::Cmac<T> before = cmac;
    const gn::Vector<T> x = test::make_vector<T>({0.8, 0.8});
    for (const T non_finite : {test::nan<T>(), test::infinity<T>()}) {
      gn::Vector<T> non_finite_x = x;
      non_finite_x[1] = non_finite;
      CHECK_ERROR("in column 1", cmac.learn(non_finite_x, 1, 1));
      CHECK_ERROR("x: expected finite", cmac(non_finite_x));
      CHECK_ERROR("target: expected finite", cmac.learn(x, non_finite, 0));
      CHECK_ERROR("rate: expected a finite", cmac.learn(x, 1, non_finite));
      CHECK_ERROR("amount", cmac.add_to_weight(0, 0, non_finite));
    }
    CHECK_ERROR("rate * error", cmac.learn(x, std::numeric_limits<T>::max(), 1));
    CHECK(test::has_same_state(cmac, before));
  });
}

TEST_CASE("misuse is refused before any change") {
  gn::Random random(12);
  gn::Cmac<float> cmac(test::make_unit_axes(3, 20),
                       {.layers = 16, .hash_size = 100, .checked = true, .outputs = 2});
  gn::Matrix<float> X = random.uniform_matrix<float>(10000, 3), Y = random.uniform_matrix<float>(10000, 2);
  cmac.learn(X.row(0), Y.row(0), 1);
  const gn::Cmac<float> before = cmac;
  gn::Vector<float> long_vector(3);
  CHECK_ERROR("x: expected a vector of 3", cmac(Y.row(0)));
  CHECK_ERROR("y: expected a vector of 2", cmac.evaluate(X.row(0), long_vector));
  CHECK_ERROR("target: expected a vector of 2", cmac.learn(X.row(0), X.row(0), 1));
  CHECK_ERROR("target: expected a vector of 2", cmac.learn(X.row(0), 1.0F, 1));
  CHECK_ERROR("integer label below that, got 2", cmac.learn(X.row(0), 2, 1));
  CHECK_ERROR("rate", cmac.learn(X.row(0), Y.row(0), -1));
  CHECK_ERROR("field: expected linear or quadratic", cmac.jacobian(X.row(0)));
  CHECK_ERROR("slot: expected 0 to 15, got 16", cmac.add_to_weight(16, 0, 1));
  CHECK_ERROR("slot: expected 0 to 15, got -2", cmac.add_to_weight(-2, 0, 1));
  CHECK_ERROR("intercept: expected a vector of 2", cmac.set_intercept(long_vector));
  CHECK_ERROR("output: expected 0 to 1", cmac.add_to_weight(0, 2, 1));
  CHECK_ERROR("cell: expected 0 to", gn::slot_of(cmac, -1));
  CHECK_ERROR("weights: expected 100 x 2", cmac.set_weights(Y));
  CHECK_ERROR("which no cell has claimed", cmac.set_weights(Y.topRows(100)));
  CHECK_ERROR("names.inputs", cmac.set_names({.inputs = {"only one"}}));
  CHECK_ERROR("is it transposed?", cmac.predict(X.transpose()));

  CHECK_ERROR("is it transposed?", gn::train(cmac, X.transpose(), Y));
  CHECK_ERROR("Y: expected 10000 x 2", gn::train(cmac, X, Y.topRows(5)));
  CHECK_ERROR("X: expected at least one row", gn::train(cmac, X.topRows(0), Y.topRows(0)));
  CHECK_ERROR("rate", gn::train(cmac, X, Y, gn::Lms{.rate = 0}));
  CHECK_ERROR("validation", gn::train(cmac, X.topRows(2), Y.topRows(2), {.validation = 0.1}));
  CHECK_ERROR("validation targets", gn::train(cmac, X, Y, {.validation = {X, X}}));
  CHECK_ERROR("sample_weights", gn::train(cmac, X, Y, {.sample_weights = Eigen::VectorXd::Zero(10000)}));
  CHECK_ERROR("a CMAC does not take", gn::train(cmac, X, Y, {.weight_decay = 0.1}));
  Y(9000, 1) = test::infinity<float>();
  CHECK_ERROR("row 9000, column 1", gn::train(cmac, X, Y));
  Y(9000, 1) = 0;
  X(7777, 2) = test::nan<float>();
  CHECK_ERROR("row 7777, column 2", gn::train(cmac, X, Y));
  CHECK_ERROR("row 7777, column 2", cmac.predict(X));

  gn::CmacState<float> state = cmac.state();
  state.keys(1, 0) = state.keys(0, 0);
  CHECK_ERROR("keys: expected distinct", cmac.set_state(state));
  state.keys.resize(101, 1);
  CHECK_ERROR("keys, in rows", cmac.set_state(state));
  state = cmac.state();
  state.visits = long_vector;
  CHECK_ERROR("visits", cmac.set_state(state));
  state = cmac.state();
  state.intercept[1] = test::nan<float>();
  CHECK_ERROR("intercept", cmac.set_state(state));
  state = cmac.state();
  state.prior_weight = -1;
  CHECK_ERROR("prior_weight", cmac.set_state(state));
  state = cmac.state();
  state.prior_counts = gn::Vector<float>::Ones(100);
  CHECK_ERROR("prior_counts: expected 0 in slot 16", cmac.set_state(state));
  state.prior_counts = gn::Vector<float>::Ones(3);
  CHECK_ERROR("prior_counts: expected a vector of 100", cmac.set_state(state));
  state = cmac.state();
  state.prior_errors[0] = -1;
  CHECK_ERROR("prior_errors", cmac.set_state(state));
  CHECK(test::has_same_state(cmac, before));
}

TEST_CASE("set_state refuses the state of a CMAC with other addressing") {
  using Cmac = gn::Cmac<float>;
  const std::vector<gn::Axis> axes(2);
  Cmac cmac(axes, {.hash_size = 500});
  cmac.learn(std::array{0.3F, 0.4F}, 1, 1);
  gn::CmacState<float> state = cmac.state();
  std::vector<Cmac> others;
  for (const gn::CmacOptions& options : {gn::CmacOptions{.hash_size = 500, .seed = 1},
                                         {.layers = 8, .hash_size = 500},
                                         {.hash_size = 500, .field = gn::Field::linear},
                                         {.hash_size = 500, .shifts = gn::Shifts::diagonal},
                                         {.hash_size = 500, .custom_shifts = Eigen::MatrixXi::Zero(16, 2)}})
    others.emplace_back(axes, options);
  for (const gn::Axis& axis : {gn::Axis{.min = -1},
                               {.max = 2},
                               {.levels = 64},
                               {.periodic = true},
                               {.closed_right = true},
                               {.discrete = true},
                               {.ignored = true}})
    others.emplace_back(std::vector{axes[0], axis}, cmac.options());
  for (Cmac& other : others) {
    CHECK_ERROR("state.fingerprint", other.set_state(state));
    CHECK(gn::occupancy(other).used == 0);
  }

  // Leakage does not affect the addressing, nor does the seed of a plain table.
  Cmac leaky(axes, {.hash_size = 500, .leakage = 0.1});
  leaky.set_state(state);
  CHECK(test::has_same_state(leaky, cmac));
  CHECK(Cmac(axes).state().fingerprint == Cmac(axes, {.seed = 1}).state().fingerprint);
  state.fingerprint = 0;
  others[0].set_state(state);
  CHECK(test::has_same_state(others[0], cmac));
}
