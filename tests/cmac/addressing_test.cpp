#include <set>

#include "cmac/oracle.hpp"

TEMPLATE_TEST_CASE("cells, slots and outputs match a brute-force C and H", "", float, double) {
  using T = TestType;
  gn::Random random(1);
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    for (int trial = 0; trial < 25; ++trial) {
      gn::Cmac<T> cmac = test::make_random_cmac<T>(random, storage, field);
      gn::CmacFeatures<T> features;
      for (int sample = 0; sample < 4; ++sample) {
        const gn::Vector<T> x = test::make_random_input(random, cmac);
        cmac.claim(x, features);
        const Eigen::VectorXd row = test::compute_activation_row(cmac, x);
        const gn::Vector<std::int64_t> cells = gn::active_cells(cmac, x);
        REQUIRE(row.size() == gn::cell_count(cmac));
        REQUIRE((row.array() != 0).count() == cmac.layers());
        gn::Index mismatch_count = 0;
        Eigen::VectorXd strengths(cmac.layers());
        for (gn::Index k = 0; k < cmac.layers(); ++k) {
          strengths[k] = row[cells[k]];
          mismatch_count += features.slots[k] != (cmac.slots() == row.size() && storage == gn::Storage::plain
                                                      ? cells[k]
                                                      : gn::slot_of(cmac, cells[k]));
          for (gn::Index j = 0; j < cmac.outputs(); ++j)
            cmac.add_to_weight(features.slots[k], j, T(random.normal()));
        }
        REQUIRE(mismatch_count == 0);
        REQUIRE(strengths.minCoeff() > 0);
        const double tolerance = 2000 * test::epsilon<T> * static_cast<double>(cmac.layers());
        REQUIRE(test::distance(features.strengths, strengths) < tolerance);
        const Eigen::VectorXd y =
            cmac.weights().template cast<double>().transpose().lazyProduct(test::compute_slot_row(cmac, x));
        REQUIRE(test::distance(cmac(x), y) < tolerance * (1 + y.norm()));
      }
    }
  });
}

TEST_CASE("keys of several words give the slots that H gives, and a checked table keeps them apart") {
  gn::Random random(2);
  const gn::Matrix<float> X = random.uniform_matrix<float>(300, 11, 0, 1);
  for (const bool checked : {false, true}) {
    gn::Cmac<float> cmac(test::make_unit_axes(11, 500),
                         {.layers = 19, .hash_size = 6000, .checked = checked});
    gn::CmacFeatures<float> features;
    gn::Index mismatch_count = 0;
    for (gn::Index row = 0; row < X.rows(); ++row) {
      cmac.claim(X.row(row), features);
      const gn::Vector<std::int64_t> cells = gn::active_cells(cmac, X.row(row));
      for (gn::Index k = 0; k < 19; ++k) mismatch_count += features.slots[k] != gn::slot_of(cmac, cells[k]);
    }
    CHECK(mismatch_count == 0);
    const gn::Collisions result = gn::collisions(cmac, X);
    CHECK(result.cells == X.rows() * cmac.layers());
    CHECK((result.colliding == 0) == checked);
    CHECK((result.slots == result.cells) == checked);
  }
}

TEST_CASE("each level starts a new block in exactly one layer, for any number of layers") {
  for (gn::Index layers = 1; layers <= 70; ++layers) {
    const gn::Cmac<float> cmac(test::make_unit_axes(12, 10), {.layers = layers, .hash_size = 100});
    for (gn::Index axis = 0; axis < 12; ++axis) {
      const int* shifts = &cmac.shifts()(0, axis);
      REQUIRE(std::ssize(std::set<int>(shifts, shifts + layers)) == layers);
    }
  }
}

TEST_CASE("cells collide as often as random ones would, and uniformly over all distances") {
  for (const gn::Index inputs : {2, 3, 12}) {
    // One layer, so that the cells are a regular grid: the hardest case for a weak hash.
    const gn::Index size = inputs == 3 ? 5003 : 4096, side = 64;
    const gn::Cmac<float> cmac(test::make_unit_axes(inputs, side), {.layers = 1, .hash_size = size});
    gn::Matrix<float> X = gn::Matrix<float>::Zero(side * side, inputs);
    std::vector<std::vector<gn::Index>> cells_by_slot(static_cast<std::size_t>(size));
    Eigen::VectorXi pairs_by_offset = Eigen::VectorXi::Zero(2 * side * side);
    for (gn::Index cell = 0; cell < X.rows(); ++cell) {
      const gn::Index i = cell / side, j = cell % side;
      X(cell, 0) = static_cast<float>(i) / side;
      X(cell, inputs - 1) = static_cast<float>(j) / side;
      auto& others = cells_by_slot[static_cast<std::size_t>(cmac.features(X.row(cell)).slots[0])];
      for (const gn::Index other : others)
        ++pairs_by_offset[(i - other / side) * 2 * side + j - other % side + side];
      others.push_back(cell);
    }
    const gn::Collisions result = gn::collisions(cmac, X);
    const double load = static_cast<double>(X.rows()) / static_cast<double>(size);
    CHECK(result.cells == X.rows());
    CHECK(static_cast<double>(result.slots) / static_cast<double>(size) ==
          Approx(1 - std::exp(-load)).margin(0.025));
    CHECK(static_cast<double>(result.colliding) / 4096 == Approx(1 - std::exp(-load)).margin(0.04));
    CHECK(pairs_by_offset.maxCoeff() <= 8);  // Each count is Poisson with a mean below 1.
  }
}

TEST_CASE("a plain table with padding slots between its layers gives each cell its own") {
  const gn::Cmac<float> cmac({{.levels = 512, .periodic = true}}, {.layers = 4});
  CHECK(gn::cell_count(cmac) == 512);
  CHECK(cmac.slots() == cmac.layers() * (128 + 17));
  const gn::Vector<float> X = gn::Vector<float>::LinSpaced(2000, 0, 1);
  CHECK(gn::collisions(cmac, X).slots == 512);
  for (gn::Index layer = 0; layer < 4; ++layer) {
    const std::int64_t cell = gn::active_cells(cmac, X.row(1990))[layer];
    CHECK(gn::slot_of(cmac, cell) == cell + 17 * layer);
    CHECK(cmac.features(X.row(1990)).slots[layer] == cell + 17 * layer);
  }
}

TEST_CASE("another seed gives another hash") {
  const gn::Vector<float> x = test::make_vector<float>({0.3, 0.6});
  const gn::Cmac<float> a(test::make_unit_axes(2, 64), {.hash_size = 1 << 16});
  const gn::Cmac<float> b(test::make_unit_axes(2, 64), {.hash_size = 1 << 16, .seed = 1});
  CHECK((a.features(x).slots.array() == b.features(x).slots.array()).count() == 0);
}

TEMPLATE_TEST_CASE("quantizer edges", "", float, double) {
  using T = TestType;
  const gn::Cmac<T> left({{.min = -2, .max = 2, .levels = 4}}, {.layers = 1});
  const gn::Cmac<T> right({{.min = -2, .max = 2, .levels = 4, .closed_right = true}}, {.layers = 1});
  const auto max_value = static_cast<double>(std::numeric_limits<T>::max());
  const double inputs[] = {-2, -1, 0, 2, 1e30, max_value, -max_value};
  const int left_levels[] = {0, 1, 2, 3, 3, 3, 0}, right_levels[] = {0, 0, 1, 3, 3, 3, 0};
  for (int i = 0; i < 7; ++i) {
    const gn::Vector<T> x = test::make_vector<T>({inputs[i]});
    CHECK(gn::active_levels(left, x)[0] == left_levels[i]);
    CHECK(left.features(x).slots[0] == left_levels[i]);
    CHECK(right.features(x).slots[0] == right_levels[i]);
  }

  const gn::Cmac<T> decimal_cmac({{.min = -5, .max = 5, .levels = 1000}}, {.layers = 1});
  int mismatch_count = 0;
  for (int level = 0; level < 1000; ++level) {
    mismatch_count += decimal_cmac.features(test::make_vector<T>({(level - 500) / 100.0})).slots[0] != level;
  }
  CHECK(mismatch_count == 0);
}

TEMPLATE_TEST_CASE("a periodic axis wraps around", "", float, double) {
  using T = TestType;
  for (const gn::Index levels : {96, 100, 5}) {
    const gn::Cmac<T> cmac({{.min = 0, .max = 10, .levels = levels, .periodic = true}}, {.layers = 8});
    const auto count_shared_cells = [&](double a, double b) {
      return (cmac.features(test::make_vector<T>({a})).slots.array() ==
              cmac.features(test::make_vector<T>({b})).slots.array())
          .count();
    };
    CHECK(cmac.axes()[0].levels == (levels == 96 ? 96 : levels == 100 ? 104 : 16));
    CHECK(count_shared_cells(0.01, 9.99) == 7);
    CHECK(count_shared_cells(4.99, 5.01) == 7);
    CHECK(count_shared_cells(0.01, 5.01) == 0);
    CHECK(count_shared_cells(0, 10) == 8);
    CHECK(count_shared_cells(3.3, -996.7) == 8);
    for (const double sign : {-1, 1}) {
      const Eigen::VectorXi slots =
          cmac.features(test::make_vector<T>({sign * std::numeric_limits<T>::max()})).slots;
      CHECK((slots.minCoeff() >= 0 && slots.maxCoeff() < cmac.slots()));
    }
  }
}

TEST_CASE("the largest sizes work") {
  gn::Random random(3);
  gn::Cmac<float> wide(test::make_unit_axes(1024, 1 << 24), {.layers = 5, .hash_size = 1000, .outputs = 256});
  const gn::Matrix<float> x = random.uniform_matrix<float>(1, 1024, 0, 1),
                          target = random.uniform_matrix<float>(256, 1);
  wide.learn(x, target, 1);
  CHECK(test::distance(wide(x), target) < 1e-6);
  CHECK_ERROR("fewer than 2^62 cells", gn::active_cells(wide, x));

  gn::Cmac<float> deep(test::make_unit_axes(32, 4096),
                       {.layers = 1024, .hash_size = 2000, .checked = true, .field = gn::Field::quadratic});
  deep.learn(x.leftCols(32), 2, 1);
  CHECK(deep(x.leftCols(32))[0] == Approx(2));
}
