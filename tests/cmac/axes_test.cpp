// Automatic levels and layers, discrete and ignored axes, the check of the ranges, and suggest_axes().
#include <numbers>
#include <set>

#include "cmac/oracle.hpp"

namespace {

template <class T>
double measure_r_squared(gn::Cmac<T> cmac, const gn::Matrix<T>& X, const gn::Matrix<T>& Y,
                         const gn::Matrix<T>& test_inputs, const gn::Matrix<T>& expected) {
  gn::train(cmac, X, Y);
  return gn::r_squared(expected, cmac.predict(test_inputs));
}

/// R squared on new rows, of a CMAC on suggested axes.
double measure_suggested_axes(gn::Index row_count, gn::Index input_count, const auto& compute_targets) {
  const gn::Matrix<float> X = test::draw_inputs(1, row_count, input_count), Y = compute_targets(X),
                          test_inputs = test::draw_inputs(2, 500, input_count);
  return measure_r_squared<float>(gn::Cmac<float>(gn::suggest_axes(X, Y)), X, Y, test_inputs,
                                  compute_targets(test_inputs));
}

}  // namespace

TEST_CASE("automatic levels and layers suit each other") {
  using Cmac = gn::Cmac<float>;
  const auto get_sizes = [](const Cmac& cmac) { return std::pair(cmac.axes()[0].levels, cmac.layers()); };
  using Sizes = std::pair<gn::Index, gn::Index>;
  CHECK(get_sizes(test::make_default_cmac(2)) == Sizes(128, 16));
  CHECK(get_sizes(test::make_default_cmac(4)) == Sizes(32, 16));
  CHECK(get_sizes(test::make_default_cmac(4, {.layers = 32})) == Sizes(128, 32));
  CHECK(get_sizes(Cmac(test::make_unit_axes(4, 128))) == Sizes(128, 16));
  CHECK(get_sizes(Cmac(test::make_unit_axes(2, 1024))) == Sizes(1024, 64));
  CHECK(get_sizes(Cmac(test::make_unit_axes(2, 10))) == Sizes(10, 5));
  CHECK(get_sizes(Cmac(test::make_unit_axes(2, 2), {.field = gn::Field::linear})) == Sizes(2, 3));
  CHECK(get_sizes(Cmac({gn::Axis{.levels = 24, .periodic = true}})) == Sizes(24, 3));
  CHECK(get_sizes(Cmac({gn::Axis{.levels = 100, .periodic = true}})) == Sizes(100, 10));
  CHECK(get_sizes(Cmac({gn::Axis{.levels = 60, .blocks = 2.5}})) == Sizes(60, 24));
  CHECK(get_sizes(Cmac({gn::Axis{.levels = 60, .blocks = 2.5}}, {.layers = 8})) == Sizes(20, 8));
}

TEST_CASE("default axes generalize on several inputs, and so do fine levels") {
  for (const gn::Index input_count : {1, 2, 3, 4, 6}) {
    INFO(input_count << " inputs");
    const gn::Matrix<float> X = test::draw_inputs(1, 2000, input_count),
                            new_X = test::draw_inputs(2, 500, input_count);
    const gn::Matrix<float> Y = test::sum_sines(X), expected = test::sum_sines(new_X);
    CHECK(measure_r_squared(test::make_default_cmac(input_count), X, Y, new_X, expected) > 0.9);
    if (input_count <= 2)
      CHECK(measure_r_squared(gn::Cmac<float>(test::make_unit_axes(input_count, 2000)), X, Y, new_X,
                              expected) > 0.9);
  }
}

TEST_CASE("a periodic axis of few levels learns the second harmonic, also beside a fine axis") {
  for (const gn::Index level_count : {7, 12, 24, 36, 53, 360}) {
    INFO(level_count << " levels");
    gn::Matrix<float> X = test::draw_inputs(1, 1500, 2), Y(1500, 1);
    for (gn::Index row = 0; row < X.rows(); ++row) {
      X(row, 0) = (static_cast<float>(row % level_count) + 0.5F) / static_cast<float>(level_count);
      Y(row, 0) = std::cos(4 * std::numbers::pi_v<float> * X(row, 0));
    }
    const gn::Axis axis{.levels = level_count, .periodic = true};
    CHECK(measure_r_squared<float>(gn::Cmac<float>({axis}), X.leftCols(1), Y, X.leftCols(1), Y) > 0.97);
    CHECK(measure_r_squared(gn::Cmac<float>({axis, gn::Axis{}}), X, Y, X, Y) > 0.97);
  }
}

TEST_CASE("the values of a discrete axis share no cell, and an ignored input has no effect") {
  const gn::Axis action{.min = -1, .max = 2, .discrete = true}, ignored{.ignored = true};
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    const gn::CmacOptions options{.layers = 7,
                                  .hash_size = storage == gn::Storage::plain ? 0 : 1 << 16,
                                  .checked = storage == gn::Storage::checked,
                                  .field = field};
    gn::Cmac<double> cmac({action, ignored, gn::Axis{}}, options);
    CHECK(cmac.axes()[0].levels == 4);
    std::set<std::int64_t> cells;
    for (int value = -1; value <= 2; ++value) {
      const Eigen::Vector3d x(value, 0, 0.3);
      // Each value is a CMAC of its own, on the continuous axis alone.
      gn::Cmac<double> single({gn::Axis{}}, options);
      CHECK(cmac.learn(x, value + 5, 1) == 0);
      single.learn(x.tail(1), value + 5, 1);
      const Eigen::Vector3d nearby(value + 0.3, 1e30 * value, 0.32);
      CHECK(cmac(nearby)[0] == Approx(single(nearby.tail(1))[0]));
      CHECK(gn::active_levels(cmac, nearby) == Eigen::Vector3i(value + 1, 0, 40));
      const gn::Vector<std::int64_t> active_cells = gn::active_cells(cmac, x);
      cells.insert(active_cells.begin(), active_cells.end());
      CHECK(gn::slot_of(cmac, active_cells[3]) == cmac.features(x).slots[3]);
      if (field != gn::Field::binary) CHECK(cmac.jacobian(nearby).leftCols(2).isZero(0));
    }
    CHECK(std::ssize(cells) == 4 * cmac.layers());
    CHECK(cmac(Eigen::Vector3d(9, 0, 0.3))[0] == Approx(7));
    CHECK_ERROR("in column 1", cmac(Eigen::Vector3d(0, test::nan<double>(), 0)));
  });
  gn::Cmac<float> weekdays({gn::Axis{.min = 1, .max = 7, .periodic = true, .discrete = true}});
  weekdays.learn(std::array{7.0F}, 3, 1);
  CHECK(weekdays.predict(test::make_vector<float>({0, 1, 6, 14})) == test::make_vector<float>({3, 0, 0, 3}));
}

TEST_CASE("rows outside a range are an error that names the input, unless they are few") {
  gn::Matrix<float> X = test::draw_inputs(1, 200, 2);
  const gn::Matrix<float> Y = test::sum_sines(X);
  gn::Cmac<float> cmac = test::make_default_cmac(2);
  for (const auto& [gain, offset] : {std::pair(200, 400), {2, -1}, {2, 0}}) {
    gn::Matrix<float> outside = X;
    outside.col(1) = test::transform_values<float>(X.col(1), gain, offset);
    CHECK_ERROR("input 1 within the range of axes[1], 0 to 1", gn::train(cmac, outside, Y));
    CHECK_ERROR("input 1", gn::train(cmac, outside, Y, gn::Lms{}));
    gn::Cmac<float> periodic({gn::Axis{}, gn::Axis{.periodic = true}});
    CHECK(gn::train(periodic, outside, Y).epochs > 0);
  }
  CHECK_ERROR("input 0", gn::train(cmac, gn::Matrix<float>::Constant(2, 2, 5), Y.topRows(2)));
  CHECK(gn::occupancy(cmac).used == 0);
  X.topRows(10).setConstant(7);
  CHECK(gn::train(cmac, X, Y).beats_constant());
  CHECK(gn::train(cmac, X.topRows(1), Y.topRows(1)).epochs > 0);
}

TEMPLATE_TEST_CASE("suggested axes fit a sum of sines on 4 inputs, in any units and with outliers", "", float,
                   double) {
  using T = TestType;
  gn::Matrix<T> X = test::draw_inputs<T>(1, 2000, 4), new_X = test::draw_inputs<T>(2, 500, 4);
  gn::Matrix<T> Y = test::transform_values(test::sum_sines(X), 50, 101325);
  const gn::Matrix<T> expected = test::transform_values(test::sum_sines(new_X), 50, 101325);
  for (gn::Index i = 0;
       const auto& [gain, offset] : {std::pair(200.0, 400.0), {1e-12, 0}, {-1e12, 0}, {1, 293}}) {
    for (gn::Matrix<T>* inputs : {&X, &new_X})
      inputs->col(i) = test::transform_values<T>(inputs->col(i), gain, offset);
    ++i;
  }
  for (gn::Index row = 0; row < 20; ++row) X(row, row % 4) = T(1e20);
  Y(100, 0) = T(1e9);
  CHECK(measure_r_squared(gn::Cmac<T>(gn::suggest_axes(X, Y)), X, Y, new_X, expected) > 0.97);
}

TEST_CASE("suggested axes follow the rows, the inputs and the detail") {
  const auto sum_sines = [](const gn::Matrix<float>& X) { return test::sum_sines(X); };
  CHECK(measure_suggested_axes(60, 2, sum_sines) > 0.9);
  CHECK(measure_suggested_axes(12000, 1, sum_sines) > 0.9999);
  CHECK(measure_suggested_axes(600, 7, sum_sines) > 0.9);
  CHECK(measure_suggested_axes(500, 2, [](const gn::Matrix<float>& X) { return test::sum_sines(X, 60, 1); }) >
        0.98);
  // Neither input matters alone.
  CHECK(measure_suggested_axes(400, 30, [](const gn::Matrix<float>& X) {
          return gn::Matrix<float>((X.col(13).array() - 0.5F) * (X.col(27).array() - 0.5F));
        }) > 0.95);
}

TEST_CASE("suggested axes ignore constant and irrelevant inputs, and make a code discrete") {
  gn::Matrix<float> X = test::draw_inputs(1, 800, 4), Y(800, 1);
  const gn::Matrix<float> slopes = test::draw_inputs(2, 9, 1, 5);
  for (gn::Index row = 0; row < X.rows(); ++row) {
    X(row, 0) = static_cast<float>(row % 9 + 100);
    X(row, 1) = row == 3 ? std::nextafter(0.3F, 1.0F) : 0.3F;
    Y(row, 0) = slopes(row % 9, 0) * X(row, 3);
  }
  const std::vector<gn::Axis> axes = gn::suggest_axes(X, Y);
  CHECK((axes[0].discrete && axes[0].min == 100 && axes[0].max == 108));
  CHECK((axes[1].ignored && axes[2].ignored && !axes[3].ignored));
  gn::Matrix<float> changed = X;
  changed.col(1).setConstant(5);
  for (const gn::CmacOptions& options : {gn::CmacOptions{}, {.layers = 16, .field = gn::Field::linear}})
    CHECK(measure_r_squared(gn::Cmac<float>(axes, options), X, Y, changed, Y) > 0.99);
}

TEST_CASE("suggest_axes takes labels and tiny tables, and refuses bad data") {
  gn::Matrix<float> X = test::draw_inputs(1, 300, 2);
  const Eigen::VectorXi labels = (3 * X.col(1)).cast<int>();
  gn::Cmac<float> classifier(gn::suggest_axes(gn::Dataset(X, labels)), {.outputs = 3});
  gn::train(classifier, X, labels);
  CHECK(gn::accuracy(labels, classifier.classify(X)) > 0.97);

  const gn::Matrix<float> bits{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, parity{{0}, {1}, {1}, {0}};
  CHECK(measure_r_squared(gn::Cmac<float>(gn::suggest_axes(bits, parity)), bits, parity, bits, parity) >
        0.999);
  gn::Cmac<float> constant(gn::suggest_axes(X.topRows(1), X.topLeftCorner(1, 1)));
  CHECK(gn::train(constant, X.topRows(1), X.topLeftCorner(1, 1)).loss == 0);

  CHECK_ERROR("Y: expected 300 x 1", gn::suggest_axes(X, parity));
  CHECK_ERROR("at least one row", gn::suggest_axes(X.topRows(0), parity.topRows(0)));
  CHECK_ERROR("expected targets or labels", gn::suggest_axes(gn::Dataset(X)));
  X(7, 1) = test::nan<float>();
  CHECK_ERROR("row 7, column 1", gn::suggest_axes(X, labels));
}
