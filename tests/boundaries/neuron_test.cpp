#include "ganglion/neuron.hpp"

#include "support/catch.hpp"

namespace neuron_boundaries {

/// Small integers, so that sums are exact in any order.
template <class T>
gn::Matrix<T> make_integers(gn::Index rows, gn::Index columns, std::uint64_t seed) {
  return gn::Random(seed).uniform_matrix<T>(rows, columns, -2, 2).array().round();
}

template <class T>
void check_neuron(gn::Index row_count, gn::Index input_count) {
  CAPTURE(row_count, input_count);
  const gn::Matrix<T> X = make_integers<T>(row_count, input_count, 1);
  const Eigen::MatrixX<T> column_major = X;
  const gn::Vector<T> w = make_integers<T>(input_count, 1, 2).array() + 3,
                      Y = make_integers<T>(row_count, 1, 3);
  const gn::Vector<T> z = X.lazyProduct(w).array() - T(0.25), expected = z.cwiseMax(0), x = X.row(0);
  gn::Neuron<T> neuron(w, T(0.25), {.activation = gn::Activation::relu});
  CHECK(neuron.predict(X) == expected);
  CHECK(neuron.predict(column_major) == expected);
  CHECK(neuron.classify(X) == (expected.array() > T(0.5)).template cast<int>().matrix());
  CHECK(neuron(x) == expected[0]);
  CHECK(neuron.net_input(column_major.row(0)) == z[0]);
  CHECK(neuron.side(x) == (z[0] > 0 ? gn::Side::above : gn::Side::below));
  CHECK(neuron.distance(x) == Approx(z[0] / w.norm()).epsilon(1e-3));
  gn::Vector<T> overlapping = x;
  neuron.evaluate(overlapping, overlapping.head(1));
  CHECK(overlapping[0] == expected[0]);

  neuron.learn(x, 2, 1);
  neuron.learn(column_major.row(0), Y.head(1), 1);
  gn::train(neuron, column_major, Y, gn::Hebb{});
  CHECK(neuron.weights() == w + (2 + Y[0]) * x + X.transpose().lazyProduct(Y));
}

TEMPLATE_TEST_CASE("Neuron calls equal Eigen at vector, tile, block and stack edges", "[neuron]", float,
                   double) {
  for (const gn::Index input_count : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33}) {
    for (const gn::Index row_count : {1, 3, 4, 5, 15, 16, 17}) check_neuron<TestType>(row_count, input_count);
  }
  constexpr auto stack_limit = static_cast<gn::Index>(gn::detail::max_stack_bytes / sizeof(TestType));
  for (const gn::Index offset : {-1, 0, 1}) {
    check_neuron<TestType>(16 + offset, stack_limit + offset);  // A block has 16 such rows.
    check_neuron<TestType>(32768 + offset, 1);
  }
}

TEST_CASE("hebb equals Eigen at vector and block edges", "[neuron]") {
  for (const gn::Index unit_count : {1, 7, 8, 9, 15, 16, 17, 63, 64, 65}) {
    for (const gn::Index row_count : {0, 1, 255, 256, 257}) {
      CAPTURE(unit_count, row_count);
      const gn::Matrix<float> states = make_integers<float>(row_count, unit_count, 4);
      gn::Matrix<float> expected = gn::Matrix<float>::Zero(unit_count, unit_count);
      for (gn::Index row = 0; row < row_count; ++row)
        expected += states.row(row).transpose().lazyProduct(states.row(row));
      expected.diagonal().setZero();
      CHECK(gn::hebb(states) == expected);
    }
  }
}

}  // namespace neuron_boundaries
