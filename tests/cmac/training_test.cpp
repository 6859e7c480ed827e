#include <memory>
#include <thread>

#include "cmac/oracle.hpp"
#include "support/allocations.hpp"
#include "support/threads.hpp"

namespace {

struct WaveData {
  WaveData(gn::Index rows, double noise, std::uint64_t seed) {
    gn::Random random(seed);
    X = random.uniform_matrix<float>(rows, 2, 0, 1);
    Y.resize(rows, 1);
    for (gn::Index row = 0; row < rows; ++row) {
      Y(row, 0) =
          std::sin(6 * X(row, 0)) * std::cos(4 * X(row, 1)) + static_cast<float>(noise * random.normal());
    }
  }

  double compute_loss(const gn::Cmac<float>& cmac) const {
    return static_cast<double>((cmac.predict(X) - Y).squaredNorm()) / static_cast<double>(Y.size());
  }

  gn::Matrix<float> X, Y;
};

gn::Cmac<float> make_wave_cmac(const gn::CmacOptions& options = {}) {
  return gn::Cmac<float>(test::make_unit_axes(2, 96), options);
}

}  // namespace

TEST_CASE("training with defaults fits every kind of CMAC, and reports the loss that it has") {
  const WaveData data(3000, 0.1, 1), test_data(1000, 0, 2);
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    gn::Cmac<float> cmac = make_wave_cmac({.hash_size = storage == gn::Storage::plain ? 0 : 30000,
                                           .checked = storage == gn::Storage::checked,
                                           .field = field});
    const gn::Report report = gn::train(cmac, data.X, data.Y);
    CHECK(report.stop == gn::Stop::converged);
    CHECK(report.loss == Approx(data.compute_loss(cmac)).epsilon(1e-4));
    CHECK(test_data.compute_loss(cmac) < 0.005);  // Half the noise's variance.
  });
}

TEST_CASE("the default shifts fit better than the diagonal") {
  const WaveData data(3000, 0, 1), test_data(1000, 0, 2);
  gn::Cmac<float> odd = make_wave_cmac(), diagonal = make_wave_cmac({.shifts = gn::Shifts::diagonal});
  gn::train(odd, data.X, data.Y);
  gn::train(diagonal, data.X, data.Y);
  CHECK(test_data.compute_loss(odd) < test_data.compute_loss(diagonal) / 1.5);
}

TEST_CASE("an epoch is one learn() for each row, in either storage order") {
  const WaveData data(37, 0, 3);
  gn::Cmac<float> trained = make_wave_cmac(), stepped = trained;
  gn::train(trained, Eigen::MatrixXf(data.X), Eigen::VectorXf(data.Y), gn::Lms{.rate = 0.25},
            {.epochs = 2, .shuffle = false});
  for (int step = 0; step < 74; ++step) stepped.learn(data.X.row(step % 37), data.Y(step % 37, 0), 0.25F);
  CHECK(test::has_same_state(trained, stepped));
}

TEST_CASE("the seed decides the order of the rows") {
  const WaveData data(200, 0, 3);
  gn::Cmac<float> a = make_wave_cmac(), b = a, c = a;
  gn::train(a, data.X, data.Y, gn::Lms{}, {.epochs = 2, .seed = 1});
  gn::train(b, data.X, data.Y, gn::Lms{}, {.epochs = 2, .seed = 1});
  gn::train(c, data.X, data.Y, gn::Lms{}, {.epochs = 2, .seed = 2});
  CHECK(test::has_same_state(a, b));
  CHECK(!test::has_same_state(a, c));
}

TEST_CASE("a goal, validation and sample weights take effect") {
  const WaveData data(600, 0.5, 4), validation(300, 0.5, 5);
  gn::Cmac<float> cmac = make_wave_cmac();
  CHECK(gn::train(cmac, data.X, data.Y, {.goal = 0.15}).stop == gn::Stop::goal);
  CHECK(data.compute_loss(cmac) <= 0.15);

  cmac = make_wave_cmac();
  gn::Report report = gn::train(cmac, data.X, data.Y, gn::Lms{.rate = 0.1},
                                {.validation = {validation.X, validation.Y}, .patience = 3});
  CHECK(report.stop == gn::Stop::validation);
  CHECK(*report.validation_loss == Approx(validation.compute_loss(cmac)).epsilon(1e-4));
  CHECK(*report.validation_loss < report.validation_history.back());

  cmac = make_wave_cmac();
  report = gn::train(cmac, data.X, data.Y, {.validation = 0.25});
  CHECK(0.75 * report.loss + 0.25 * *report.validation_loss == Approx(data.compute_loss(cmac)).epsilon(1e-4));
  CHECK(*report.validation_loss > report.loss);

  cmac = make_wave_cmac();
  gn::Cmac<float> stepped = cmac;
  const gn::Vector<float> x = test::make_vector<float>({0, 0}),
                          targets = test::make_vector<float>({0, 4, 100});
  const gn::TrainOptions options{.epochs = 500, .sample_weights = test::make_vector<double>({10, 30, 0})};
  gn::train(cmac, gn::Matrix<float>::Zero(3, 2), targets, options);
  gn::train(stepped, gn::Matrix<float>::Zero(3, 2), targets, gn::Lms{}, options);
  CHECK(cmac(x)[0] == Approx(3).margin(1e-4));
  CHECK(stepped(x)[0] == Approx(3).margin(0.05));
}

TEST_CASE("a rate that diverges is refused") {
  const WaveData data(50, 0, 6);
  gn::Cmac<float> cmac = make_wave_cmac(), leaky = make_wave_cmac({.leakage = 0.25});
  for (const double rate : {2.0, 2.5, 1e30}) {
    CHECK_ERROR("rate: expected less than 2", gn::train(cmac, data.X, data.Y, gn::Lms{.rate = rate}));
    CHECK_ERROR("rate: expected less than 2", cmac.learn(data.X.row(0), 1, static_cast<float>(rate)));
  }
  CHECK_ERROR("rate: expected less than 1.6", leaky.learn(data.X.row(0), 1, 1.7F));
  cmac.learn(data.X.row(0), 1, -0.0F);
  CHECK(gn::occupancy(cmac).used == 0);
  CHECK(gn::train(cmac, data.X, data.Y, gn::Lms{.rate = 1.9}).loss < 1e-3);
}

TEST_CASE("degenerate data and a full table train") {
  gn::Cmac<float> cmac = make_wave_cmac({.hash_size = 100, .checked = true});
  const gn::Vector<float> x = test::make_vector<float>({0.2, 0.7});
  CHECK(gn::train(cmac, x.transpose(), test::make_vector<float>({3})).loss < 1e-10);
  CHECK(!gn::train(cmac, x.transpose(), test::make_vector<float>({3})).method.contains("full"));
  const WaveData data(100, 0, 7);
  CHECK(gn::train(cmac, data.X, data.Y).method.contains("full"));
}

TEMPLATE_TEST_CASE("a batch equals its rows one by one, in any layout", "", float, double) {
  using T = TestType;
  gn::Random random(10);
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    for (const gn::Index rows : {0, 1, 37, 2100}) {
      gn::Cmac<T> cmac = test::make_random_cmac<T>(random, storage, field);
      const gn::Matrix<T> X = random.uniform_matrix<T>(rows, cmac.inputs(), -4, 6);
      for (gn::Index row = 0; row < rows; row += 3)
        cmac.learn(X.row(row), random.uniform_matrix<T>(cmac.outputs(), 1), 1);
      gn::Matrix<T> expected(rows, cmac.outputs());
      for (gn::Index row = 0; row < rows; ++row) cmac.evaluate(X.row(row), expected.row(row));
      CHECK(test::distance(cmac.predict(X), expected) == 0);
      CHECK(test::distance(cmac.predict(Eigen::Matrix<T, -1, -1>(X)), expected) == 0);
    }
  });
}

TEST_CASE("copies are independent, and threads agree with one") {
  const WaveData data(20000, 0, 8);
  auto original = std::make_unique<gn::Cmac<float>>(make_wave_cmac({.hash_size = 5000, .checked = true}));
  gn::train(*original, data.X, data.Y, {.epochs = 1});
  const gn::Matrix<float> expected = original->predict(data.X, 1);
  gn::Cmac<float> copy = *original;
  original->learn(data.X.row(0), 100, 1);
  original.reset();

  CHECK(test::starts_thread([&] { CHECK(test::distance(copy.predict(data.X, 2), expected) == 0); }));
  gn::Matrix<float> results[4];
  std::thread threads[4];
  for (int i = 0; i < 4; ++i) threads[i] = std::thread([&, i] { results[i] = copy.predict(data.X, i); });
  for (std::thread& thread : threads) thread.join();
  for (const gn::Matrix<float>& result : results) CHECK(test::distance(result, expected) == 0);
}

TEST_CASE("a CMAC rebuilt from its axes, options and state continues identically") {
  gn::Random random(11);
  test::for_each_kind([&](gn::Storage storage, gn::Field field) {
    for (int trial = 0; trial < 4; ++trial) {
      gn::Cmac<float> cmac = test::make_random_cmac<float>(random, storage, field, false);
      const gn::Matrix<float> X = test::make_rows_in_range(random, cmac, 60);
      const gn::Matrix<float> Y = random.uniform_matrix<float>(60, cmac.outputs());
      gn::train(cmac, X.topRows(30), Y.topRows(30), {.epochs = 1});
      gn::Cmac<float> rebuilt(cmac.axes(), cmac.options());
      rebuilt.set_state(cmac.state());
      gn::train(cmac, X, Y, {.epochs = 1});
      gn::train(rebuilt, X, Y, {.epochs = 1});
      CHECK(test::has_same_state(cmac, rebuilt));
    }
  });
}

TEST_CASE("the default rate of Lms decays geometrically from 1 to 0.02, step by step") {
  gn::Cmac<double> trained(test::make_unit_axes(1, 32)), stepped = trained;
  const gn::Vector<double> X = test::make_vector<double>({0.1, 0.2, 0.3}),
                           Y = test::make_vector<double>({1, -2, 3});
  gn::train(trained, X, Y, gn::Lms{}, {.epochs = 4, .shuffle = false});
  for (int step = 0; step < 12; ++step)
    stepped.learn(X.row(step % 3), Y[step % 3], std::pow(0.02, step / 12.0));
  CHECK(test::distance(trained.weights(), stepped.weights()) < 100 * test::epsilon<double>);
}

TEST_CASE("training on a subset equals training on a copy of its rows") {
  const WaveData data(100, 0.1, 9);
  const auto [training, validation] = gn::Dataset<float>(data.X, data.Y).split(0.3);
  gn::Cmac<float> on_subset = make_wave_cmac(), on_copy = on_subset;
  const gn::Report report = gn::train(on_subset, training, {.validation = validation});
  gn::train(on_copy, training.inputs(), training.targets(),
            {.validation = {validation.inputs(), validation.targets()}});
  CHECK(test::has_same_state(on_subset, on_copy));
  CHECK(report.loss == Approx(gn::loss(on_copy, training.inputs(), training.targets())));
}

TEST_CASE("training copies the table for a checkpoint only if it may restore one") {
  if (!test::counts_allocations()) return;
  constexpr gn::Index slot_count = 1 << 20;
  const WaveData data(20, 0, 9);
  gn::Cmac<float> cmac = make_wave_cmac({.hash_size = slot_count});
  const auto count_copies = [&](const gn::TrainOptions& options) {
    const std::int64_t initial_bytes = test::allocated_bytes();
    gn::train(cmac, data.X, data.Y, gn::Lms{}, options);
    return (test::allocated_bytes() - initial_bytes) / (slot_count * std::int64_t{sizeof(float)});
  };
  constexpr int backup_count = GANGLION_EXCEPTIONS;  // train() restores it after an exception.
  CHECK(count_copies({}) == backup_count);
  CHECK(count_copies({.validation = 0.2}) == backup_count + 1);
}

TEST_CASE("a target that would overflow a step is an error, and changes nothing") {
  gn::Cmac<float> cmac(test::make_unit_axes(1, 32));
  CHECK_ERROR("Y: expected errors below",
              gn::train(cmac, test::make_vector<float>({0.1, 0.9}), test::make_vector<float>({1, 1e35}),
                        gn::Lms{}, {.shuffle = false}));
  CHECK(gn::occupancy(cmac).used == 0);
}
