#include "ganglion/perceptron.hpp"

#include "support/catch.hpp"

namespace perceptron_boundaries {

template <class T>
void check_perceptron(gn::Index row_count, gn::Index input_count, gn::Index output_count) {
  CAPTURE(row_count, input_count, output_count);
  gn::Random random(1);
  // Small integers, so that sums are exact in any order.
  const auto make_integers = [&](gn::Index rows, gn::Index columns, double min_value) -> gn::Matrix<T> {
    return random.uniform_matrix<T>(rows, columns, min_value, 1).array().round();
  };
  const gn::Matrix<T> X = make_integers(row_count, input_count, -2),
                      Y = make_integers(row_count, output_count, 0);
  const Eigen::MatrixX<T> column_major = X, column_major_targets = Y;
  gn::textbook::ThresholdLayer<T> layer{.weights = make_integers(output_count, input_count, -1),
                                        .thresholds = make_integers(output_count, 1, -1)};
  gn::Perceptron<T> perceptron(input_count, output_count, {.spread = 0});
  perceptron.set_weights(layer.weights);
  perceptron.set_thresholds(layer.thresholds);

  const gn::Matrix<T> z = X.lazyProduct(layer.weights.transpose()).rowwise() - layer.thresholds.transpose();
  const gn::Matrix<T> expected = (z.array() > 0).template cast<T>();
  Eigen::VectorXi labels(row_count);
  for (gn::Index row = 0; row < row_count; ++row) {
    const T* const values = &z(row, 0);
    labels[row] = output_count == 1
                      ? *values > 0
                      : static_cast<int>(std::max_element(values, values + output_count) - values);
  }
  CHECK(perceptron.predict(X) == expected);
  CHECK(perceptron.classify(column_major) == labels);
  CHECK(perceptron(column_major.row(0)).transpose() == expected.row(0));
  const gn::Vector<T> x = X.row(0);
  CHECK(perceptron.unit(output_count - 1).net_input(x) == z(0, output_count - 1));
  CHECK(std::ranges::count(perceptron.region(x), '1') == (z.row(0).array() > 0).count());
  gn::Vector<T> overlapping(std::max(input_count, output_count));
  overlapping.head(input_count) = x;
  perceptron.evaluate(overlapping.head(input_count), overlapping.tail(output_count));
  CHECK(overlapping.tail(output_count).transpose() == expected.row(0));

  gn::Perceptron<T> pocket = perceptron;
  const gn::Report report =
      gn::train(pocket, X, Y, gn::PerceptronRule{.keep_best = true}, {.epochs = 1, .shuffle = true});
  const auto get_loss = [&](const gn::Matrix<T>& outputs) {
    return (outputs - Y).template cast<double>().cwiseAbs().mean();
  };
  CHECK(report.loss == Approx(get_loss(pocket.predict(X))));
  CHECK(report.loss <= Approx(get_loss(expected)));

  const int label = std::max(static_cast<int>(output_count) - 1, 1);
  perceptron.learn(x, label, 1);
  gn::textbook::apply_perceptron_rule(layer, x, gn::Vector<T>::Unit(output_count, output_count - 1), 1);
  perceptron.learn(column_major.row(0), column_major_targets.row(0), 1);
  gn::textbook::apply_perceptron_rule(layer, x, Y.row(0), 1);
  gn::train(perceptron, X, column_major_targets, gn::PerceptronRule{}, {.epochs = 1});
  for (gn::Index row = 0; row < row_count; ++row)
    gn::textbook::apply_perceptron_rule(layer, X.row(row), Y.row(row), 1);
  CHECK(perceptron.weights() == layer.weights);
  CHECK(perceptron.thresholds() == layer.thresholds);
  if (input_count > 65 || output_count > 6) return;
  // The default method, on labels that a layer gave and that are therefore separable.
  gn::Perceptron<T> fitted(input_count, output_count);
  const gn::Matrix<T> distinct = X + random.uniform_matrix<T>(row_count, input_count, 0, 0.5);
  CHECK(gn::train(fitted, distinct, perceptron.classify(distinct)).loss == 0);
}

TEMPLATE_TEST_CASE("Perceptron calls equal Eigen at vector, tile, block and stack edges", "[perceptron]",
                   float, double) {
  for (const gn::Index input_count : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 64, 65}) {
    for (const gn::Index output_count : {1, 2, 3, 4, 5, 6}) {
      for (const gn::Index row_count : {1, 3, 4, 5, 9})
        check_perceptron<TestType>(row_count, input_count, output_count);
    }
  }
  constexpr auto stack_limit = static_cast<gn::Index>(gn::detail::max_stack_bytes / sizeof(TestType));
  for (const gn::Index offset : {-1, 0, 1}) {
    check_perceptron<TestType>(gn::detail::Pocket<TestType>::max_exhaustive_rows + offset, 3, 2);
    // A block has 16 such rows, and a cache group 6 such units.
    check_perceptron<TestType>(16 + offset, stack_limit + offset, 6 + offset);
    check_perceptron<TestType>(2, 1, stack_limit + offset);
    check_perceptron<TestType>(2, 1, stack_limit / 2 + offset);
  }
}

/// Calls a perceptron that exceeds the stack limit while the program's static objects are destroyed.
struct StaticCaller {
  static constexpr gn::Index output_count = 9000;

  ~StaticCaller() {
    if (!is_correct()) std::abort();
  }

  bool is_correct() const { return perceptron(Eigen::Vector2f(1, 2)).sum() == output_count; }

  gn::Perceptron<float> perceptron{2, output_count, {.fires_at_zero = true, .spread = 0}};
};

TEST_CASE("A wide perceptron works in a static destructor", "[perceptron]") {
  static const StaticCaller caller;
  CHECK(caller.is_correct());
}

}  // namespace perceptron_boundaries
