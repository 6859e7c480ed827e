// train() with no method.
#include <numeric>

#include "ganglion/perceptron.hpp"
#include "support/catch.hpp"

namespace perceptron_defaults {

using Matrix = gn::Matrix<float>;
using Labels = Eigen::VectorXi;

Matrix make_inputs(std::uint64_t seed, gn::Index row_count, gn::Index input_count) {
  return gn::Random(seed).uniform_matrix<float>(row_count, input_count);
}

/// Whether each row's sum exceeds the threshold. One label in every `flip_period` is wrong.
Labels make_labels(const Matrix& X, float threshold = 0, gn::Index flip_period = 0) {
  Labels labels = (X.rowwise().sum().array() > threshold).cast<int>();
  for (gn::Index row = flip_period / 2; flip_period > 0 && row < X.rows(); row += flip_period)
    labels[row] ^= 1;
  return labels;
}

double measure_accuracy(const gn::Perceptron<float>& perceptron, float threshold = 0, float offset = 0) {
  const Matrix X = make_inputs(99, 4000, perceptron.inputs());
  return gn::accuracy(make_labels(X, threshold), perceptron.classify(Matrix(X.array() + offset)));
}

TEST_CASE("Separable rows are separated in any units, despite extreme rows") {
  for (const gn::Index input_count : {1, 3, 20}) {
    for (const auto& [scale, offset] : {std::pair(15.0F, 1013.0F), {1e-12F, 0.0F}, {1e9F, -3e9F}}) {
      CAPTURE(input_count, scale);
      Matrix X = make_inputs(1, 400, input_count);
      X(3, 0) = 9999;
      X(4, 0) = -1e20F;
      const Labels labels = make_labels(X, 0.3F);
      X.col(0) = scale * X.col(0).array() + offset;
      gn::Perceptron<float> perceptron(input_count);
      const gn::Report report = gn::train(perceptron, X, labels, {.patience = 1});
      CHECK(report.stop == gn::Stop::converged);
      CHECK(perceptron.classify(X) == labels);
    }
  }
}

TEST_CASE("Nearly collinear inputs and a class of one row are separated") {
  Matrix X = make_inputs(2, 500, 2);
  const Labels labels = make_labels(X);
  Labels rare = Labels::Zero(500);
  rare[9] = 1;
  X.col(1) = X.col(0) + 1e-3F * X.col(1);
  gn::Perceptron<float> first(2), second(2);
  CHECK(gn::train(first, X, labels).loss == 0);
  X(9, 0) = 1.02F;
  CHECK(gn::train(second, X, rare).loss == 0);
}

TEST_CASE("Wrong labels and sorted rows leave the plane near the best one") {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Matrix X = make_inputs(seed, 400, 3);
    const Labels labels = make_labels(X, 0, 50);
    std::vector<gn::Index> order(400);
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](gn::Index row) { return labels[row]; });
    gn::Perceptron<float> perceptron(3);
    const gn::Report report = gn::train(perceptron, gn::Dataset(X, labels).select_rows(order));
    CHECK(report.stop == gn::Stop::cycle);
    CHECK(report.beats_constant());
    CHECK(report.loss == Approx(gn::loss(perceptron, X, labels)));
    CHECK(measure_accuracy(perceptron) > 0.975);
  }
}

TEST_CASE("Many rows with wrong labels give the generating plane") {
  const Matrix X = make_inputs(3, 45000, 2);
  gn::Perceptron<float> perceptron(2);
  CHECK(gn::train(perceptron, X, make_labels(X, 0, 50)).stop == gn::Stop::cycle);
  CHECK(measure_accuracy(perceptron) > 0.998);
}

TEST_CASE("The multiclass rule separates classes in a line") {
  const Matrix X = gn::Random(4).uniform_matrix<float>(300, 2, 0, 5);
  const Labels labels = X.col(0).cast<int>();
  gn::Perceptron<float> perceptron(2, 5);
  const gn::Report report = gn::train(perceptron, X, labels);
  CHECK(report.stop == gn::Stop::converged);
  CHECK(report.loss == 0);
  CHECK(perceptron.classify(X) == labels);
}

TEST_CASE("Each unit fires for its own class alone where that is possible") {
  Matrix X = 0.4F * make_inputs(5, 120, 3), expected = Matrix::Zero(120, 3);
  Labels labels(120);
  for (int row = 0; row < 120; ++row) X(row, labels[row] = row % 3) += expected(row, row % 3) = 1;
  gn::Perceptron<float> perceptron(3, 3);
  gn::train(perceptron, X, labels);
  CHECK(perceptron.predict(X) == expected);
}

TEST_CASE("One perceptron learns each separable function of two bits in turn, and reports the other two") {
  const Matrix X{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  gn::Perceptron<float> perceptron(2);
  for (int bits = 0; bits < 16; ++bits) {
    CAPTURE(bits);
    const Labels labels{{bits & 1, bits >> 1 & 1, bits >> 2 & 1, bits >> 3}};
    const bool is_separable = bits != 6 && bits != 9;
    CHECK(gn::train(perceptron, X, labels).stop == (is_separable ? gn::Stop::converged : gn::Stop::cycle));
    CHECK((perceptron.classify(X) == labels) == is_separable);
  }
}

TEST_CASE("A unit that cannot be separated does not hinder the others, and thresholds stay absent") {
  const Matrix X = make_inputs(6, 300, 2);
  Matrix Y(300, 2);
  Y << (X.col(0).array() * X.col(1).array()).sign(), X.rowwise().sum().array().sign();
  gn::Perceptron<float> perceptron(2, 2, {.activation = gn::Activation::sign, .thresholds = false});
  const gn::Report report = gn::train(perceptron, X, Y);
  CHECK(report.stop == gn::Stop::cycle);
  CHECK(report.history.back() == Approx(report.loss));
  CHECK(perceptron.predict(X).col(1) == Y.col(1));
  CHECK(perceptron.thresholds().isZero(0));
}

TEST_CASE("Labels that do not depend on the inputs are reported") {
  int reported_count = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    gn::Perceptron<float> perceptron(10);
    const Labels labels = make_labels(make_inputs(seed + 50, 300, 1), 0.3F);
    const gn::Report report = gn::train(perceptron, make_inputs(seed, 300, 10), labels);
    CHECK(report.constant_loss.value_or(0) == Approx(labels.cast<double>().mean()));
    reported_count += report.beats_constant() ? 0 : 1;
  }
  CHECK(reported_count >= 8);
}

TEST_CASE("Both methods take sample weights and validation rows") {
  const Matrix X = make_inputs(7, 600, 2), validation = make_inputs(8, 200, 2);
  Labels labels = make_labels(X);
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(600);
  labels.tail(400) = 1 - labels.tail(400).array();
  weights.tail(400).setZero();
  const auto check_method = [&](const auto&... method) {
    gn::Perceptron<float> weighted(2), validated(2);
    CHECK(gn::train(weighted, X, labels, method..., {.sample_weights = weights}).loss == 0);
    CHECK(measure_accuracy(weighted) > 0.97);
    const gn::Report report = gn::train(validated, X, make_labels(X, 0, 10), method...,
                                        {.epochs = 30, .validation = {validation, make_labels(validation)}});
    CHECK(report.validation_loss == std::ranges::min(report.validation_history));
    CHECK(report.validation_loss.value_or(1) ==
          Approx(gn::loss(validated, validation, make_labels(validation))));
    CHECK(report.loss == Approx(gn::loss(validated, X, make_labels(X, 0, 10))));
  };
  check_method();
  check_method(gn::PerceptronRule{});
}

TEST_CASE("Training again keeps what was learned, and yields to evidence") {
  const Matrix X = make_inputs(9, 1000, 4);
  gn::Perceptron<float> trained(4);
  gn::train(trained, X, make_labels(X, 0, 20));
  CHECK(trained.prior_weight() == 1000);
  for (std::uint64_t seed = 10; seed < 15; ++seed) {
    CAPTURE(seed);
    const auto measure_retraining = [&](gn::Index row_count, float threshold, float offset) {
      gn::Perceptron<float> perceptron = trained;
      const Matrix new_X = make_inputs(seed, row_count, 4);
      gn::train(perceptron, Matrix(new_X.array() + offset), make_labels(new_X, threshold, 20));
      return measure_accuracy(perceptron, threshold, offset);
    };
    CHECK(measure_retraining(1, 0, 0) > measure_accuracy(trained) - 0.02);
    CHECK(measure_retraining(12, 0, 0) > measure_accuracy(trained) - 0.02);
    CHECK(measure_retraining(80, 1, 0) > 0.92);  // The old weights score 0.7.
    CHECK(measure_retraining(200, 0, 100) > 0.92);
  }
  gn::Perceptron<float> cancelled = trained;
  gn::train(cancelled, X, make_labels(-X), {.callback = [](const gn::Progress&) { return false; }});
  CHECK(cancelled.weights() == trained.weights());
}

TEST_CASE("Weights that the user set are a start, and the rows are still separated") {
  const Matrix X{{5, 1}, {5, 2}, {-4, 4}, {-5, 3}, {0, -5}};
  for (const gn::Index row_count : {1, 3, 5}) {
    gn::Perceptron<float> perceptron(2);
    perceptron.set_weights(Matrix{{1e6F, -3e5F}});
    CHECK(gn::train(perceptron, X.topRows(row_count), Labels{{0, 0, 1, 1, 0}}.head(row_count)).loss == 0);
  }
}

}  // namespace perceptron_defaults
