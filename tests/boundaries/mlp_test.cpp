// The Mlp at sizes on both sides of every vector, tile, panel, block and stack limit.
#include "mlp/oracle.hpp"

namespace mlp_boundaries {

/// Every call on one shape, against the plain computation. The arguments are exactly as large as their
/// shapes.
template <class T>
void check_shape(const std::vector<Index>& sizes, Index row_count, const gn::MlpOptions& options) {
  CAPTURE(sizes, row_count);
  const double tolerance = 2000 * test::epsilon<T>;
  gn::Mlp<T> net(sizes, options);
  const auto [X, Y] = oracle::make_wave<T>(row_count, net.inputs(), net.outputs());
  const gn::TrainOptions one_epoch{.epochs = 1, .loss = gn::Loss::squared};
  const gn::Matrix<T> targets = Y.cwiseAbs() / 2;
  gn::train(net, X, targets, gn::Adam{.batch = row_count}, one_epoch);
  if (net.parameter_count() < 150) gn::train(net, X, targets, gn::LevenbergMarquardt{}, one_epoch);
  net.learn(X.row(0), net(X.row(row_count - 1)), T(1e-4));

  const MatrixD expected = oracle::predict(net, X);
  CHECK(test::distance(net.predict(X), expected) < tolerance);
  CHECK(test::distance(net.predict(Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>(X)), expected) <
        tolerance);
  CHECK(test::distance(net(X.row(row_count - 1)).transpose(), expected.bottomRows(1)) < tolerance);

  // With dE/dY = 1, a row's input gradient is the sum of its Jacobian's rows.
  gn::BackpropWorkspace workspace(net, row_count);
  CHECK(test::distance(workspace.run_forward(net, X), expected) < tolerance);
  workspace.run_backward(net, gn::Matrix<T>::Ones(row_count, net.outputs()));
  CHECK(test::distance(workspace.input_gradient().bottomRows(1),
                       net.jacobian(X.row(row_count - 1)).colwise().sum()) < 10 * tolerance);

  gn::Optimizer descent(net, gn::GradientDescent{.rate = 1e-4, .batch = 9});
  const double expected_loss = (expected - targets.template cast<double>()).array().square().mean();
  CHECK(descent.learn_batch(net, X, targets, gn::Loss::squared) == Approx(expected_loss).margin(tolerance));
}

TEMPLATE_TEST_CASE("an Mlp is right at every edge of its kernels", "", float, double) {
  for (const Index units :
       {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 23, 24, 25, 31, 32, 33, 47, 48, 49, 63, 64, 65, 71, 72, 73}) {
    check_shape<TestType>({units, 3, 2}, 5, {});
    check_shape<TestType>({3, units, 1}, 9, {.hidden = Activation::gelu, .gains = true});
    check_shape<TestType>({2, units, units + 1}, 3, {.output = Activation::softmax});
  }
  for (const Index rows :
       {2, 3, 4, 5, 6, 7, 8, 13, 23, 24, 25, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1025}) {
    check_shape<TestType>({3, 5, 2}, rows, {});
    if (rows < 130)
      check_shape<TestType>({81, 67, 3}, rows,
                            {.hidden = Activation::relu, .output = Activation::log_softmax});
  }
  for (const Index inputs : {199, 200, 201, 401}) check_shape<TestType>({inputs, 27, 2}, 25, {});
  for (const Index units : {255, 257, 976, 1008, 2000, 2032, 4048, 4080, 8144, 8176})
    check_shape<TestType>({2, units, 2}, 3, {});
}

TEST_CASE("a wide Mlp works in a static destructor") {
  static const struct LateCaller {
    ~LateCaller() {
      if (net(gn::Vector<float>::Ones(9000))[0] != expected) std::abort();
    }
    gn::Mlp<float> net{9000, 4, 1};
    float expected = net(gn::Vector<float>::Ones(9000))[0];
  } caller;
  CHECK(caller.expected ==
        Approx(oracle::predict<float>(caller.net, gn::Matrix<float>::Ones(1, 9000))(0, 0)).margin(1e-4));
}

}  // namespace mlp_boundaries
