// Default training of a network that is already trained.
#include "mlp/oracle.hpp"

namespace retraining {

using MatrixF = gn::Matrix<float>;

/// Column 0 is a sensor's reading, and column 1 a temperature within `radius` of 25.
MatrixF sample_inputs(std::uint64_t seed, Index row_count, float radius = 60) {
  MatrixF X = gn::Random(seed).uniform_matrix<float>(row_count, 2);
  X.col(1) = 25 + radius * X.col(1).array();
  return X;
}

MatrixF compute_targets(const MatrixF& X, double noise = 0, std::uint64_t seed = 0) {
  MatrixF Y(X.rows(), 1);
  gn::Random random(seed + 1000);
  for (Index i = 0; i < X.rows(); ++i) {
    const double reading = X(i, 0), temperature = (X(i, 1) - 25) / 60;
    Y(i) = static_cast<float>(200 * reading + 40 * reading * temperature + 30 * std::sin(3 * temperature) +
                              noise * random.normal());
  }
  return Y;
}

const gn::Mlp<float>& get_trained_network() {
  static const gn::Mlp<float> trained = [] {
    gn::Mlp<float> net({2, 8, 1});
    gn::train(net, sample_inputs(1, 600), compute_targets(sample_inputs(1, 600), 2));
    return net;
  }();
  return trained;
}

/// The RMSE over the whole range, against gain times the function plus offset.
double measure_error(const gn::Mlp<float>& net, float gain = 1, float offset = 0) {
  const MatrixF X = sample_inputs(2, 1000);
  return gn::rmse(MatrixF(gain * compute_targets(X).array() + offset), net.predict(X));
}

TEST_CASE("a few like rows change a trained network little") {
  const Index row_count = GENERATE(1, 4, 11, 50);
  const float radius = GENERATE(60.0F, 3.0F);
  gn::Mlp<float> net = get_trained_network();
  const MatrixF X = sample_inputs(static_cast<std::uint64_t>(10 + row_count), row_count, radius);
  INFO(gn::train(net, X, compute_targets(X, 2, 5)));
  CHECK(measure_error(net) < 1.3 * measure_error(get_trained_network()));
  CHECK(net.prior_weight() >= 600);
}

TEST_CASE("weights that were set, or trained by a named method, survive a few rows") {
  gn::Mlp<float> assigned({2, 8, 1}), named = assigned;
  assigned.set_parameters(get_trained_network().parameters());
  gn::train(named, sample_inputs(1, 600), compute_targets(sample_inputs(1, 600), 2), gn::LevenbergMarquardt{},
            {.epochs = 50});
  const MatrixF X = sample_inputs(3, GENERATE(3, 15), 10);
  for (gn::Mlp<float> net : {assigned, named}) {
    const double before = measure_error(net);
    INFO(gn::train(net, X, compute_targets(X, 2, 6)));
    CHECK(measure_error(net) < 1.5 * before);
  }
}

TEST_CASE("a drift of offset or gain is corrected, also where there are no new rows") {
  const auto [gain, offset] = GENERATE(std::pair(1.0F, 20.0F), std::pair(1.1F, -5.0F));
  gn::Mlp<float> net = get_trained_network();
  const MatrixF X = sample_inputs(4, 20, 10);
  INFO(gn::train(net, X, MatrixF(gain * compute_targets(X, 2, 7).array() + offset)));
  CHECK(measure_error(net, gain, offset) < 1.5);
}

TEST_CASE("unrelated data give about what a new network would") {
  const MatrixF unit_X = gn::Random(5).uniform_matrix<float>(100, 2),
                Y = (unit_X.col(0).array() * unit_X.col(1).array()).sin();
  for (const MatrixF& X : {MatrixF(unit_X.array() + 1000), MatrixF(1e-3F * unit_X), sample_inputs(5, 100)}) {
    gn::Mlp<float> net = get_trained_network();
    INFO(gn::train(net, X, Y));
    CHECK(gn::r_squared(Y, net.predict(X)) > 0.999);
    CHECK(net.prior_weight() == 100);
  }
}

TEST_CASE("training again on the same rows does no harm, and finishes an interrupted training") {
  const MatrixF X = sample_inputs(6, 80), Y = compute_targets(X, 10);
  gn::Mlp<float> net({2, 8, 1}), interrupted = net;
  gn::train(net, X, Y);
  const double once = measure_error(net);
  for (int i = 0; i < 3; ++i) gn::train(net, X, Y);
  CHECK(measure_error(net) < 1.02 * once);
  gn::train(interrupted, X, Y, {.epochs = 2});
  gn::train(interrupted, X, Y);
  CHECK(measure_error(interrupted) < 1.2 * once);
}

TEST_CASE("many small batches approach one training on all rows") {
  const MatrixF X = sample_inputs(7, 600), Y = compute_targets(X, 5);
  gn::Mlp<float> whole({2, 8, 1}), batched = whole;
  gn::train(whole, X, Y);
  for (Index first = 0; first < 600; first += 30)
    gn::train(batched, X.middleRows(first, 30), Y.middleRows(first, 30));
  CHECK(measure_error(batched) < 3 * measure_error(whole));
  CHECK(measure_error(batched) < 5.0 / 2);  // Half of the noise.
}

TEST_CASE("a classifier keeps its other classes after rows of one class") {
  const MatrixF X = gn::Random(8).uniform_matrix<float>(300, 2);
  const Eigen::VectorXi labels = oracle::make_three_classes(X);
  gn::Mlp<float> net({2, 4, 3}, {.output = Activation::softmax});
  gn::train(net, X, labels);
  std::vector<Index> rows;
  const gn::Dataset<float> more(MatrixF(X.rowwise().reverse()),
                                oracle::make_three_classes(MatrixF(X.rowwise().reverse())));
  for (Index i = 0; std::ssize(rows) < 20; ++i) {
    if (more.label(i) == 0) rows.push_back(i);
  }
  INFO(gn::train(net, more.select_rows(rows)));
  CHECK(gn::accuracy(labels, net.classify(X)) > 0.95);
}

TEST_CASE("cancelling a search leaves a trained network as it was") {
  const MatrixF X = sample_inputs(9, 100), Y = compute_targets(X, 2).array() + 50;
  const gn::TrainOptions options{.callback = [](const gn::Progress&) { return false; }};
  gn::Mlp<float> net = get_trained_network();
  CHECK(gn::train(net, X, Y, options).stop == gn::Stop::cancelled);
  CHECK(gn::search_hidden_size(net, X, Y, options).report.stop == gn::Stop::cancelled);
  CHECK(net.parameters() == get_trained_network().parameters());
}

}  // namespace retraining
