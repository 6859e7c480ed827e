#include "cmac/oracle.hpp"
#include "support/allocations.hpp"

TEMPLATE_TEST_CASE("a step is the documented rule on the row of C H", "", float, double) {
  using T = TestType;
  gn::Random random(6);
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    for (int trial = 0; trial < 20; ++trial) {
      gn::Cmac<T> cmac = test::make_random_cmac<T>(random, storage, field, trial % 2 == 0);
      Eigen::MatrixXd W = Eigen::MatrixXd::Zero(cmac.slots(), cmac.outputs());
      Eigen::VectorXd visits = Eigen::VectorXd::Zero(cmac.slots());
      const double rate = 0.75, leak = cmac.options().leakage * static_cast<double>(cmac.layers());
      for (int step = 0; step < 6; ++step) {
        const gn::Vector<T> x = test::make_random_input(random, cmac),
                            target = random.uniform_matrix<T>(cmac.outputs(), 1);
        const gn::Vector<T> before = cmac(x);
        REQUIRE(test::distance(cmac.learn(x, target, T(rate)), before) < 100 * test::epsilon<T>);
        const Eigen::VectorXd row = test::compute_slot_row(cmac, x),
                              credit = row.array() / (1 + visits.array());
        const Eigen::VectorXd step_fractions = credit / std::fmax(credit.dot(row), credit.sum());
        for (gn::Index j = 0; j < W.cols(); ++j) {
          const double error = static_cast<double>(target[j]) - row.dot(W.col(j));
          W.col(j).array() += rate * step_fractions.array() * (error - leak * W.col(j).array());
        }
        if (cmac.options().credit) visits += row;
      }
      REQUIRE(test::distance(cmac.weights(), W) < 2000 * test::epsilon<T>);
    }
  });
}

TEST_CASE("cells that share a slot do not make a step overshoot") {
  gn::Random random(7);
  for (gn::Index hash_size = 1; hash_size <= 40; ++hash_size) {
    for (const gn::Field field : {gn::Field::binary, gn::Field::quadratic}) {
      gn::Cmac<double> cmac(test::make_unit_axes(2, 64),
                            {.layers = 16, .hash_size = hash_size, .field = field});
      for (int step = 0; step < 5; ++step) {
        const gn::Vector<double> x = test::make_random_input(random, cmac);
        cmac.learn(x, step + 1, 1);
        REQUIRE(cmac(x)[0] == Approx(step + 1).epsilon(1e-12));
      }
    }
  }
  const gn::Cmac<double> tiny(test::make_unit_axes(2, 64), {.layers = 16, .hash_size = 8});
  const Eigen::VectorXi slots = tiny.features(test::make_vector<double>({0.5, 0.5})).slots;
  CHECK(slots[0] == slots[1]);
}

TEST_CASE("credit protects what was learned well") {
  const auto measure_interference = [](bool credit) {
    gn::Cmac<double> cmac(test::make_unit_axes(1, 100), {.layers = 10, .credit = credit});
    const gn::Vector<double> known = test::make_vector<double>({0.505}),
                             nearby = test::make_vector<double>({0.555});
    for (int step = 0; step < 99; ++step) cmac.learn(known, 1, 1);
    cmac.learn(nearby, -0.5, 1);
    CHECK(cmac(nearby)[0] == Approx(-0.5));
    return 1 - cmac(known)[0];
  };
  CHECK(measure_interference(false) == Approx(0.5));
  CHECK(measure_interference(true) == Approx(1.0 / 101));
}

TEST_CASE("leakage bounds the weights under a persistent error") {
  const gn::Vector<double> x = test::make_vector<double>({0.3});
  const auto measure_drift = [&](double leakage) {
    gn::Cmac<double> cmac(test::make_unit_axes(1, 100), {.leakage = leakage});
    for (int step = 0; step < 5000; ++step) cmac.learn(x, cmac(x)[0] + 0.1, 0.5);
    return cmac(x)[0];
  };
  CHECK(measure_drift(0) == Approx(250));
  CHECK(measure_drift(0.01) == Approx(0.1 / 0.01));
}

TEST_CASE("a full checked table keeps its cells, and counts the dropped ones") {
  const gn::Vector<float> first = test::make_vector<float>({0.1}), second = test::make_vector<float>({0.5}),
                          third = test::make_vector<float>({0.9});
  for (const bool credit : {false, true}) {
    gn::Cmac<float> cmac(test::make_unit_axes(1, 100),
                         {.layers = 4, .hash_size = 6, .checked = true, .credit = credit});
    CHECK(cmac(first)[0] == 0);
    CHECK(cmac.features(first).slots.maxCoeff() == -1);
    CHECK(gn::occupancy(cmac).used == 0);
    cmac.learn(first, 8, 1);
    CHECK(gn::occupancy(cmac).used == 4);
    cmac.learn(second, 8, 1);
    CHECK(cmac.dropped() == 2);
    cmac.learn(third, 8, 1);
    CHECK(gn::occupancy(cmac).used == 6);
    CHECK(gn::occupancy(cmac).dropped == 6);
    CHECK(cmac(first)[0] == 8);
    CHECK(cmac(second)[0] == 0);
    CHECK(cmac(third)[0] == 0);
  }
}

TEST_CASE("a full checked table leaves a learned region as it is") {
  const gn::Matrix<float> region = test::draw_inputs(1, 3000, 2, 0.5),
                          stream = test::draw_inputs(2, 20000, 2);
  const gn::Matrix<float> targets = region.rowwise().sum(), stream_targets = stream.rowwise().sum();
  for (const gn::Field field : {gn::Field::binary, gn::Field::linear}) {
    gn::Cmac<float> stepped = test::make_default_cmac(2, {.field = field});
    stepped = test::make_default_cmac(
        2, {.hash_size = gn::collisions(stepped, region).cells + 40, .checked = true, .field = field});
    gn::train(stepped, region, targets);
    gn::Cmac<float> claimed = stepped, trained = stepped;
    gn::CmacFeatures<float> features;
    for (gn::Index row = 0; row < stream.rows(); ++row) {
      stepped.learn(stream.row(row), stream_targets(row, 0), 0.5F);
      claimed.claim(stream.row(row), features);
      const float step =
          (stream_targets(row, 0) - claimed(stream.row(row))[0]) / 2 / features.strengths.squaredNorm();
      for (gn::Index k = 0; k < claimed.layers(); ++k)
        claimed.add_to_weight(features.slots[k], 0, step * features.strengths[k]);
    }
    gn::train(trained, stream, stream_targets);
    for (const gn::Cmac<float>* cmac : {&stepped, &claimed, &trained}) {
      CHECK(cmac->dropped() > 0);
      CHECK(gn::rmse(targets, cmac->predict(region)) < 0.01);  // A level is 0.008 wide.
    }
  }
}

TEST_CASE("small steps reach a large target in float") {
  const std::array x{0.3F, 0.6F};
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    for (const gn::Index output_count : {1, 2}) {
      gn::Cmac<float> cmac =
          test::make_default_cmac(2, {.hash_size = storage == gn::Storage::plain ? 0 : 100,
                                      .checked = storage == gn::Storage::checked,
                                      .outputs = output_count,
                                      .field = field,
                                      .credit = field == gn::Field::binary && output_count == 2});
      gn::Vector<float> target = gn::Vector<float>::Constant(output_count, 101320);
      cmac.learn(x, target, 1);
      target.array() += 5;
      for (int step = 0; step < 1000; ++step) cmac.learn(x, target, 0.001F);
      // The error decays as in exact arithmetic.
      if (field == gn::Field::binary)
        CHECK(cmac(x)[0] == Approx(101325 - 5 * std::pow(0.999, 1000)).epsilon(0).margin(0.1));
      for (int step = 0; step < 3000; ++step) cmac.learn(x, target, 0.001F);
      CHECK(test::distance(cmac(x), target) < 0.1);
    }
  });
}

TEST_CASE("an initial value is the output of unvisited cells, in every storage") {
  const std::array visited{0.1, 0.1}, unvisited{0.9, 0.9};
  const gn::Matrix<double> X = test::draw_inputs<double>(1, 300, 2, 0.3), Y = test::sum_sines(X);
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    gn::CmacOptions options{.hash_size = storage == gn::Storage::plain ? 0 : 1 << 16,
                            .checked = storage == gn::Storage::checked,
                            .field = field};
    gn::Cmac<double> from_zero = test::make_default_cmac<double>(2, options);
    options.initial_value = 50;
    gn::Cmac<double> cmac = test::make_default_cmac<double>(2, options), trained = cmac;
    CHECK(cmac.learn(visited, 10, 0.5) == 50);
    from_zero.learn(visited, 10 - 50, 0.5);
    CHECK(cmac(visited)[0] == Approx(30));
    CHECK(cmac(unvisited)[0] == 50);
    CHECK(test::distance(cmac.weights(), from_zero.weights()) == 0);
    if (field != gn::Field::binary)
      CHECK(test::distance(cmac.jacobian(visited), from_zero.jacobian(visited)) == 0);
    CHECK(gn::train(trained, X, Y).loss < 1e-3);
    CHECK(trained(unvisited)[0] == 50);
  });
}

TEST_CASE("the intercept is added to each output") {
  const std::array x{0.4F};
  for (const gn::Index output_count : {1, 2, 3, 5, 19}) {
    gn::Cmac<float> cmac = test::make_default_cmac(1, {.outputs = output_count, .field = gn::Field::linear});
    cmac.set_weights(test::draw_inputs(1, cmac.slots(), output_count));
    const gn::Vector<float> intercept = test::draw_inputs(2, output_count, 1, 100),
                            expected = cmac(x) + intercept;
    cmac.set_intercept(intercept);
    gn::Vector<float> y(output_count);
    gn::Matrix<float> J(output_count, 1);
    cmac.evaluate(x, y, J);
    CHECK(test::distance(y, expected) < 1e-4);
    CHECK(test::distance(cmac(x), expected) < 1e-4);
    CHECK(test::distance(cmac.learn(x, intercept, 1), expected) < 1e-4);
    CHECK(test::distance(cmac(x), intercept) < 1e-4);
    CHECK(cmac.intercept() == intercept);
  }
}

TEST_CASE("a checked table filled to the last slot learns just as a plain one") {
  gn::Random random(8);
  const gn::Matrix<float> X = random.uniform_matrix<float>(4000, 3, 0, 1);
  gn::Cmac<float> plain(test::make_unit_axes(3, 100), {.layers = 7});
  const gn::Index cells = gn::collisions(plain, X).cells;
  gn::Cmac<float> checked(plain.axes(), {.layers = 7, .hash_size = cells, .checked = true});
  for (gn::Index row = 0; row < X.rows(); ++row) {
    plain.learn(X.row(row), X(row, 0), 0.5);
    checked.learn(X.row(row), X(row, 0), 0.5);
  }
  CHECK(checked.dropped() == 0);
  CHECK(gn::occupancy(checked).used == cells);
  CHECK(gn::occupancy(plain).used == cells);
  // A step that claims slots runs in another kernel than a plain table's step. -ffast-math lets the compiler
  // order the sum of 7 weights and rate / layers * error differently in the two; otherwise they are
  // identical.
#ifdef __FAST_MATH__
  constexpr double tolerance = 4 * test::epsilon<float>;  // A few roundings of outputs up to 1.
#else
  constexpr double tolerance = 0;
#endif
  CHECK(test::distance(checked.predict(X.rowwise().reverse()), plain.predict(X.rowwise().reverse())) <=
        tolerance);
}

TEST_CASE("keys with one hash stay apart in the key table") {
  gn::kernel::KeyTable table(100, 2);
  for (std::uint32_t i = 0; i < 20; ++i) {
    const std::uint32_t key[] = {7, i};
    CHECK(table.find(0, key, 1) == 100);
    CHECK(table.insert(0, key, 1) == (i < gn::kernel::KeyTable::max_probes ? i : 100));
    CHECK(table.find(0, key, 1) == (i < gn::kernel::KeyTable::max_probes ? i : 100));
  }
}

TEST_CASE("calls on one sample allocate nothing") {
  gn::Random random(9);
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    for (int trial = 0; trial < 6; ++trial) {
      gn::Cmac<float> cmac = test::make_random_cmac<float>(random, storage, field, false);
      const Eigen::MatrixXf X = random.uniform_matrix<float>(5, cmac.inputs());
      gn::Vector<float> y(cmac.outputs());
      gn::Matrix<float> jacobian(cmac.outputs(), cmac.inputs());
      gn::CmacFeatures<float> features = cmac.features(X.row(0));
      CHECK(test::count_allocations([&] {
              cmac.learn(X.row(1), cmac(X.row(2)).array() + 1, 0.5F);
              cmac.learn(X.row(1), 0, 0.5F);
              cmac.evaluate(X.row(1), y);
              if (field != gn::Field::binary) cmac.evaluate(X.row(1), y, jacobian);
              cmac.features(X.row(3), features);
              cmac.claim(X.row(4), features);
              cmac.add_to_weight(features.slots[0], 0, 1);
            }) == 0);
    }
  });
}

TEST_CASE("a CMAC learns labels, one at a time and in train()") {
  static_assert(gn::DifferentiableModel<gn::Cmac<float>>);
  const gn::Vector<float> X = test::make_vector<float>({0.1, 0.5, 0.9});
  for (const gn::Index output_count : {1, 3}) {
    const Eigen::VectorXi labels = Eigen::Vector3i(1, 0, output_count == 1 ? 1 : 2);
    gn::Cmac<float> online(test::make_unit_axes(1, 128), {.outputs = output_count}), trained = online;
    CHECK(online.classes() == (output_count == 1 ? 2 : 3));
    for (gn::Index row = 0; row < 3; ++row) CHECK(online.learn(X.row(row), labels[row], 1) == 0);
    CHECK(online.learn(X.row(2), labels[2], 0) == 1);
    CHECK(online.predict(X).sum() == (output_count == 1 ? 2 : 3));
    CHECK(online.classify(X) == labels);
    gn::train(trained, X, labels, gn::Lms{.rate = 1}, {.epochs = 1, .loss = gn::Loss::squared});
    CHECK(test::has_same_state(trained, online));
    trained.set_names(
        {.classes = std::vector<std::string>(static_cast<std::size_t>(trained.classes()), "name")});
    CHECK(std::ssize(trained.names().classes) == trained.classes());
  }
}

TEST_CASE("the kernels compute the textbook's rule") {
  gn::Random random(13);
  const Eigen::VectorXi level_counts = Eigen::Vector2i(13, 9);
  for (const gn::Index hash_size : {0, 3, 20}) {
    gn::Cmac<double> cmac({{.min = -1, .max = 2, .levels = 13}, {.min = -1, .max = 2, .levels = 9}},
                          {.layers = 5, .hash_size = hash_size, .outputs = 2});
    gn::Matrix<double> H = gn::Matrix<double>::Zero(gn::cell_count(cmac), cmac.slots()), W = cmac.weights();
    for (gn::Index cell = 0; cell < H.rows(); ++cell)
      H(cell, hash_size == 0 ? cell : gn::slot_of(cmac, cell)) = 1;
    for (int step = 0; step < 50; ++step) {
      const Eigen::RowVectorXd x = random.uniform_matrix<double>(1, 2, -2, 3),
                               target = random.uniform_matrix<double>(1, 2);
      Eigen::VectorXi levels(2);
      for (gn::Index i = 0; i < 2; ++i)
        levels[i] = gn::textbook::quantize_value(x[i], -1.0, 2.0, level_counts[i]);
      const auto c = gn::textbook::compute_activation_row<double>(levels, level_counts, cmac.shifts());
      REQUIRE(test::distance(cmac.learn(x, target, 0.6).transpose(),
                             gn::textbook::compute_cmac_outputs<double>(c, H, W)) <
              100 * test::epsilon<double>);
      gn::textbook::apply_lms_step(W, c, H, target, 0.6);
    }
    CHECK(test::distance(cmac.weights(), W) < 100 * test::epsilon<double>);
  }
}
