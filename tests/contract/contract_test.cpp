// The rules that hold for every model.
#include <span>
#include <thread>

#include "contract/subjects.hpp"
#include "model_file/files.hpp"
#include "support/allocations.hpp"
#include "support/stack.hpp"

using contract::make_trained_model;
using contract::MatrixF;
using contract::VectorF;
using test::load_from_string;
using test::save_to_string;

static_assert(gn::DifferentiableModel<gn::Mlp<float>> && gn::DifferentiableModel<gn::Cmac<float>> &&
              gn::DifferentiableModel<gn::Rbf<float>>);
static_assert(gn::SupervisedModel<gn::Neuron<float>> && gn::SupervisedModel<gn::Perceptron<float>>);
static_assert(!gn::SupervisedModel<gn::Som<float>> && !gn::SupervisedModel<gn::Hopfield<float>>);

TEMPLATE_TEST_CASE("a copy is independent, and outlives the original", "", SUBJECTS) {
  using Model = decltype(TestType::make_model(0));
  auto original = std::make_unique<Model>(make_trained_model<TestType>(1));
  const std::string before = save_to_string(*original);
  Model copy = *original, assigned = TestType::make_model(2);
  assigned = *original;
  TestType::train_model(copy, TestType::make_inputs(2), {.epochs = 2});
  CHECK(save_to_string(copy) != before);
  CHECK(save_to_string(*original) == before);
  original.reset();
  TestType::train_model(assigned, TestType::make_inputs(2), {.epochs = 2});
  CHECK(save_to_string(assigned) == save_to_string(copy));
}

TEMPLATE_TEST_CASE("a call on a model that was moved from is an error, until it is assigned to", "",
                   SUBJECTS) {
  const MatrixF X = TestType::make_inputs(2);
  auto source = make_trained_model<TestType>(1);
  const std::string before = save_to_string(source);
  auto destination = std::move(source);
  // NOLINTBEGIN(bugprone-use-after-move)
  CHECK_ERROR("moved from", TestType::predict_outputs(source, X));
  CHECK_ERROR("moved from", TestType::learn_sample(source, X.row(0)));
  CHECK_ERROR("moved from", TestType::train_model(source, X, {}));
  CHECK_ERROR("moved from", save_to_string(source));
  source = std::move(destination);
  CHECK_ERROR("moved from", TestType::predict_outputs(destination, X));
  // NOLINTEND(bugprone-use-after-move)
  CHECK(save_to_string(source) == before);
}

TEMPLATE_TEST_CASE("const calls from four threads equal serial ones", "", SUBJECTS) {
  const auto model = make_trained_model<TestType>(1);
  std::array<double, 4> errors{};
  std::vector<std::thread> threads;
  threads.reserve(errors.size());
  for (std::size_t t = 0; t < errors.size(); ++t) {
    threads.emplace_back([&, t, X = TestType::make_inputs(t),
                          expected = TestType::predict_outputs(model, TestType::make_inputs(t))] {
      for (int i = 0; i < 300; ++i)
        errors[t] += test::distance(TestType::predict_outputs(model, X), expected);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(errors == std::array<double, 4>{});
}

TEMPLATE_TEST_CASE("the seed decides a model's outputs", "", SUBJECTS) {
  const auto predict_with_seed = [](std::uint64_t seed) {
    return TestType::predict_outputs(make_trained_model<TestType>(seed), TestType::make_inputs(2));
  };
  const MatrixF expected = predict_with_seed(0);
  CHECK(predict_with_seed(0) == expected);
  // Outputs of two values can agree by chance, so several other seeds are tried.
  CHECK(std::ranges::any_of(std::array{1U, 2U, 3U, 4U},
                            [&](unsigned seed) { return predict_with_seed(seed) != expected; }));
}

TEMPLATE_TEST_CASE("a loaded model gives the same bits, and continues training alike", "", SUBJECTS) {
  const auto encoding = GENERATE(gn::Encoding::json, gn::Encoding::binary);
  const MatrixF X = TestType::make_inputs(3);
  for (auto model : {TestType::make_model(~std::uint64_t{0}), make_trained_model<TestType>(1)}) {
    auto loaded = load_from_string<decltype(model)>(save_to_string(model, encoding));
    CHECK(loaded.names().inputs == model.names().inputs);
    CHECK(TestType::predict_outputs(loaded, X) == TestType::predict_outputs(model, X));
    for (auto* each : {&model, &loaded}) {
      TestType::train_model(*each, TestType::make_inputs(2), {.epochs = 1});
      TestType::learn_sample(*each, X.row(0));
    }
    CHECK(TestType::predict_outputs(loaded, X) == TestType::predict_outputs(model, X));
    CHECK(save_to_string(loaded) == save_to_string(model));
  }
}

TEMPLATE_TEST_CASE("bad input is an error, and leaves the model as it was", "", SUBJECTS) {
  for (auto model : {TestType::make_model(1), make_trained_model<TestType>(1)}) {
    const std::string before = save_to_string(model);
    MatrixF X = TestType::make_inputs(2);
    const MatrixF transposed = X.transpose();
    X(17, 2) = test::infinity<float>();
    CHECK_ERROR("row 17, column 2", TestType::train_model(model, X, {}));
    CHECK_ERROR("row 17, column 2", TestType::predict_outputs(model, X));
    CHECK_ERROR("column 2", TestType::learn_sample(model, X.row(17)));
    CHECK_ERROR("transposed", TestType::train_model(model, transposed, {}));
    CHECK_ERROR("at least one row", TestType::train_model(model, MatrixF(0, 3), {}));
    CHECK_ERROR("expected", TestType::learn_sample(model, VectorF(VectorF::Ones(4))));
    CHECK_ERROR("names.inputs", model.set_names({{"too", "few"}}));
    CHECK(save_to_string(model) == before);
  }
}

TEMPLATE_TEST_CASE("standard containers and indexed views give what a matrix gives", "", SUBJECTS) {
  const MatrixF X = TestType::make_inputs(2);
  std::vector<std::array<float, 3>> rows;
  rows.reserve(static_cast<std::size_t>(X.rows()));
  for (gn::Index i = 0; i < X.rows(); ++i) rows.push_back({X(i, 0), X(i, 1), X(i, 2)});
  Eigen::MatrixXf interleaved = Eigen::MatrixXf::Zero(2 * X.rows(), 3);
  const auto even_rows = interleaved(Eigen::seqN(0, X.rows(), 2), Eigen::seqN(0, 3));
  for (gn::Index i = 0; i < X.rows(); ++i) interleaved.row(2 * i) = X.row(i);

  auto expected = TestType::make_model(1), from_containers = expected, from_view = expected;
  TestType::train_model(expected, X, {.epochs = 2});
  TestType::learn_sample(expected, X.row(1));
  TestType::train_model(from_containers, rows, {.epochs = 2});
  TestType::learn_sample(from_containers, std::span(rows[1]));
  TestType::train_model(from_view, even_rows, {.epochs = 2});
  TestType::learn_sample(from_view, interleaved.row(2));
  CHECK(save_to_string(from_containers) == save_to_string(expected));
  CHECK(save_to_string(from_view) == save_to_string(expected));
  CHECK(TestType::predict_outputs(expected, rows) == TestType::predict_outputs(expected, X));
}

TEMPLATE_TEST_CASE("a stop token cancels training after one epoch", "", SUBJECTS) {
  std::stop_source source;
  auto model = TestType::make_model(1), expected = model;
  TestType::train_model(expected, TestType::make_inputs(1),
                        {.epochs = 50, .callback = [](const gn::Progress&) { return false; }});
  source.request_stop();
  CHECK(
      TestType::train_model(model, TestType::make_inputs(1), {.epochs = 50, .stop_token = source.get_token()})
          .epochs == 1);
  CHECK(save_to_string(model) == save_to_string(expected));
}

#if GANGLION_EXCEPTIONS
TEMPLATE_TEST_CASE("an exception from a callback leaves the model as it was", "", SUBJECTS) {
  for (auto model : {TestType::make_model(1), make_trained_model<TestType>(1)}) {
    const std::string before = save_to_string(model);
    const auto throw_error = [](const gn::Progress&) { throw std::logic_error("callback"); };
    CHECK_THROWS_AS(TestType::train_model(model, TestType::make_inputs(2), {.callback = throw_error}),
                    std::logic_error);
    CHECK(save_to_string(model) == before);
  }
}

TEMPLATE_TEST_CASE("whichever allocation fails, the model is as it was", "", SUBJECTS) {
  if (!test::counts_allocations()) return;
  using Model = decltype(TestType::make_model(0));
  const Model original = TestType::make_model(1), other = make_trained_model<TestType>(2);
  const MatrixF X = TestType::make_inputs(2);
  const std::string before = save_to_string(original), file = save_to_string(other);
  const std::function<void(Model&)> calls[] = {
      [&](Model& model) { model = other; },
      [&](Model& model) { TestType::train_model(model, X, {.epochs = 2}); },
      [&](Model& model) { model = load_from_string<Model>(file); }};
  for (const auto& call : calls) {
    Model model = original;
    const std::int64_t allocation_count = test::count_allocations([&] { call(model); });
    std::int64_t failure_count = 0, damage_count = 0;
    for (std::int64_t index = 0; index < allocation_count; ++index) {
      model = original;
      test::fail_allocation_after(index);
      try {
        call(model);
      } catch (const std::exception&) {
        ++failure_count;
        damage_count += save_to_string(model) != before;
      }
      test::fail_allocation_after(-1);
    }
    CHECK(failure_count > 0);
    CHECK(damage_count == 0);
  }
}
#endif

TEMPLATE_TEST_CASE("supervised models share their calls", "", SUPERVISED_SUBJECTS) {
  const MatrixF X = TestType::make_inputs(1);
  const std::vector<int> labels = TestType::make_labels(X.rows());
  auto model = TestType::make_model(1), from_dataset = model;
  const gn::Report report = gn::train(model, X.topRows(12), std::span(labels).first(12), {});
  CHECK(report.loss ==
        Approx(gn::loss(model, X.topRows(12), std::span(labels).first(12), {.loss = gn::Loss::squared}))
            .margin(1e-6));
  gn::train(from_dataset, gn::Dataset(X, labels).select_rows({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
  CHECK(test::distance(from_dataset.predict(X), model.predict(X)) == 0);

  const MatrixF outputs = model.predict(X);
  std::vector<float> y(static_cast<std::size_t>(model.outputs()));
  model.evaluate(X.row(5), std::span(y));
  CHECK(test::distance(Eigen::RowVectorXf::Map(y.data(), model.outputs()), outputs.row(5)) < 1e-5);
  CHECK(model.classes() == 2);
  CHECK(((model.classify(X).array() == 0) || (model.classify(X).array() == 1)).all());
  model.learn(X.row(0), 1, 0.0F);
  CHECK(MatrixF(model.predict(X)) == outputs);
  CHECK_ERROR("rate", model.learn(X.row(0), 1, -1.0F));
  CHECK_ERROR("got none", gn::train(model, gn::Dataset(X)));
}

TEMPLATE_TEST_CASE("calls on one sample need no heap and little stack", "", SUPERVISED_SUBJECTS) {
  auto model = make_trained_model<TestType>(1);
  const Eigen::MatrixXf X = TestType::make_inputs(2);
  VectorF y(model.outputs());
  const auto run = [&] {
    model.evaluate(X.row(0), y);
    model.learn(X.row(1), 1, 0.1F);
  };
  CHECK(test::count_allocations(run) == 0);
  CHECK(test::measure_stack_bytes(run) < 4096);
}

TEST_CASE("a saved optimizer continues with the same bits") {
  const auto encoding = GENERATE(gn::Encoding::json, gn::Encoding::binary);
  const MatrixF X = contract::make_uniform_inputs(1), Y = X.leftCols(2);
  const gn::Mlp<float> initial = contract::Mlp::make_model(1);
  for (gn::Optimizer<float> optimizer :
       {gn::Optimizer(initial, gn::AdamW{.batch = 7}), gn::Optimizer(initial, gn::GradientDescent{}),
        gn::Optimizer(initial, gn::GradientDescent{
                                   .momentum = 0.9, .nesterov = true, .group_rates = {0.1, 0, 0.2, 0.05}})}) {
    gn::Mlp<float> net = initial;
    for (int step = 0; step < 3; ++step) optimizer.learn_batch(net, X, Y);
    auto loaded = load_from_string<gn::Optimizer<float>>(save_to_string(optimizer, encoding));
    gn::Mlp<float> continued = net;
    for (int step = 0; step < 3; ++step) {
      optimizer.learn_batch(net, X, Y);
      loaded.learn_batch(continued, X, Y);
    }
    CHECK(continued.parameters() == net.parameters());
    CHECK(loaded.step_count() == 6);
  }
}
