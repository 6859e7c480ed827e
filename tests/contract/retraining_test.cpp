// What train() with no method does to every model that it has trained before.
#include "contract/subjects.hpp"
#include "model_file/files.hpp"

using contract::MatrixF;

namespace {

/// Noisy rows whose label is the sign of a sum.
gn::Dataset<float> make_noisy_rows(std::uint64_t seed, gn::Index row_count) {
  gn::Random random(seed);
  const MatrixF X = random.uniform_matrix<float>(row_count, 3, -0.7, 0.7),
                noise = random.uniform_matrix<float>(row_count, 1, -0.3, 0.3);
  Eigen::VectorXi labels(row_count);
  for (gn::Index row = 0; row < row_count; ++row)
    labels[row] = X(row, 0) + X(row, 2) + noise(row) > 0 ? 1 : 0;
  return {X, labels};
}

template <class Subject>
auto make_default_trained_model() {
  auto model = Subject::make_model(1);
  gn::train(model, make_noisy_rows(1, 400));
  return model;
}

}  // namespace

TEMPLATE_TEST_CASE("a few more rows change few labels, and add to the prior", "", TRAINABLE_SUBJECTS) {
  const auto trained = make_default_trained_model<TestType>();
  const MatrixF X = make_noisy_rows(2, 500).inputs();
  CHECK(trained.prior_weight() == 400);
  for (const gn::Index row_count : {1, 5, 8, 10}) {
    CAPTURE(row_count);
    auto model = trained;
    gn::train(model, make_noisy_rows(3, row_count));
    CHECK(gn::accuracy(trained.classify(X), model.classify(X)) > 0.95);
    CHECK(model.prior_weight() > trained.prior_weight());
  }
}

TEMPLATE_TEST_CASE("a loaded model keeps its prior", "", TRAINABLE_SUBJECTS) {
  auto model = make_default_trained_model<TestType>();
  auto loaded = test::load_from_string<decltype(model)>(test::save_to_string(model));
  for (auto* each : {&model, &loaded}) gn::train(*each, make_noisy_rows(2, 30));
  CHECK(test::save_to_string(loaded) == test::save_to_string(model));
  CHECK_ERROR("prior_weight", test::load_from_string<decltype(model)>([&] {
                std::string file = test::save_to_string(model);
                return file.insert(file.find_first_of("0123456789", file.find("\"prior_weight\"")), "-");
              }()));
}

TEMPLATE_TEST_CASE("a cancelled training keeps what was learned", "", TRAINABLE_SUBJECTS) {
  const auto trained = make_default_trained_model<TestType>();
  const MatrixF X = make_noisy_rows(2, 500).inputs();
  std::stop_source source;
  source.request_stop();
  auto model = trained;
  CHECK(gn::train(model, make_noisy_rows(3, 12), {.stop_token = source.get_token()}).stop ==
        gn::Stop::cancelled);
  CHECK(gn::accuracy(trained.classify(X), model.classify(X)) > 0.95);
}
