// The map's calls at sizes on both sides of each vector, tile, block and stack limit, and its aliasing and
// lifetime cases.
#include "som/oracle.hpp"

namespace som_boundaries {

using gn::Index;

/// Compares every search call with brute force. Each matrix and vector is a heap block of its exact size.
template <class T>
void check_search(Index input_count, Index node_count, Index row_count, const gn::SomOptions& options = {}) {
  CAPTURE(input_count, node_count, row_count, options.distance, options.missing);
  gn::Random random(static_cast<std::uint64_t>(input_count + node_count + row_count));
  const gn::Matrix<T> W = random.uniform_matrix<T>(node_count, input_count);
  const gn::Matrix<T> complete_rows = random.uniform_matrix<T>(row_count, input_count);
  gn::Matrix<T> X = complete_rows, filled = X;
  if (options.missing) {
    X(row_count - 1, input_count - 1) = test::nan<T>();
    filled(row_count - 1, input_count - 1) = 0;
  }
  const gn::Som<T> som = oracle::make_line_map(W, options);
  const gn::Matches<T> matches = som.matches(X);
  Eigen::VectorXd expected(row_count), actual(row_count);
  for (Index row = 0; row < row_count; ++row) {
    expected[row] = oracle::rank_nodes(som, &X(row, 0))[0].first;
    actual[row] =
        oracle::compute_distance(&X(row, 0), &W(matches.winners[row], 0), input_count, options.distance);
  }
  const double tolerance = 64 * test::epsilon<T> * static_cast<double>(input_count);
  CHECK(test::distance(actual, expected) < tolerance);
  CHECK(test::distance(som.distances(X), expected) < tolerance);
  CHECK(gn::quantization_error(som, X) == Approx(expected.mean()).margin(tolerance));
  CHECK(gn::hits(som, X)(0, 0) == (matches.winners.array() == 0).count());
  CHECK(test::distance(gn::response(som, X), filled.lazyProduct(W.transpose())) < tolerance);
  const Eigen::Matrix<T, -1, -1> column_major = X;
  CHECK(som.winners(column_major) == matches.winners);
  CHECK(som.winner(column_major.row(0)) == matches.winners[0]);
  CHECK(som.winner(std::vector<T>(X.data(), X.data() + input_count)) == matches.winners[0]);
  const Eigen::VectorXi node_indices =
      Eigen::VectorXi::LinSpaced(node_count, 0, static_cast<int>(node_count) - 1);
  CHECK(som.classify(X, node_indices) == matches.winners);
  if (options.missing && options.distance != gn::Distance::cosine) {
    filled(row_count - 1, input_count - 1) = W(matches.winners[row_count - 1], input_count - 1);
    CHECK(gn::impute(som, X) == filled);
  }
}

/// Compares one step of each rule with kohonen_rule.hpp.
template <class T>
void check_training(Index input_count, const gn::Grid& grid, Index row_count) {
  CAPTURE(input_count, grid.rows(), grid.columns(), row_count);
  gn::Random random(static_cast<std::uint64_t>(input_count + row_count));
  const gn::Matrix<T> X = random.uniform_matrix<T>(row_count, input_count);
  gn::Matrix<T> distances(grid.nodes(), grid.nodes());
  for (Index i = 0; i < distances.size(); ++i)
    distances(i) = static_cast<T>(grid.distance(i / grid.nodes(), i % grid.nodes()));
  const T radius = 1 + distances.maxCoeff();
  const gn::Matrix<T> H = gn::textbook::compute_gaussian_neighborhood(distances, radius);
  gn::Matrix<T> expected = random.uniform_matrix<T>(grid.nodes(), input_count);
  gn::Som<T> som = oracle::make_map(expected, grid);
  const gn::Vector<T> x = X.row(0);
  CHECK(som.learn(x, 0.25, radius) == gn::textbook::apply_kohonen_rule<T>(expected, x, H, 0.25));
  gn::train(som, X.topRows(1), gn::OnlineSom{.rate = 0.25, .radius = radius}, {.epochs = 1});
  gn::textbook::apply_kohonen_rule<T>(expected, x, H, 0.25);
  CHECK(test::distance(som.weights(), expected) < 100 * test::epsilon<T>);
  gn::textbook::apply_batch_kohonen_rule(expected, X, H);
  gn::train(som, X, gn::BatchSom{.radius = radius}, {.epochs = 1});
  CHECK(test::distance(som.weights(), expected) < 200 * test::epsilon<T>);
  // The lattice of the PCA initialization is centered on the mean.
  gn::initialize(som, X);
  CHECK(test::distance(som.weights().colwise().mean(), X.colwise().mean()) < 200 * test::epsilon<T>);
}

TEST_CASE("Som: searches at boundary sizes equal brute force", "[som]") {
  for (const Index inputs :
       {2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257}) {
    for (const gn::Distance distance : oracle::all_distances)
      check_search<float>(inputs, 17, 8, {.distance = distance, .missing = inputs % 3 == 0});
  }
  for (const Index nodes : {1, 3, 4, 5, 7, 8, 9, 11, 12, 13, 15, 16, 17, 23, 24, 25, 47, 48, 49, 63, 64, 65})
    check_search<float>(1, nodes, 13);
  for (const Index rows :
       {1, 7, 8, 11, 12, 13, 23, 24, 25, 47, 48, 49, 95, 96, 97, 199, 200, 3839, 3840, 3841})
    check_search<float>(3, 17, rows);
  for (const Index inputs : {8192, 8193}) check_search<float>(inputs, 2, 2);
  for (const Index inputs : {1, 2, 3, 7, 8, 9, 31, 32, 33, 127, 128, 129, 4096, 4097})
    check_search<double>(inputs, inputs > 129 ? 2 : 17, 8);
}

TEST_CASE("Som: training at boundary sizes follows the textbook's rules", "[som]") {
  for (const Index inputs :
       {1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 79, 80, 81, 511, 512, 8193})
    check_training<float>(inputs, gn::Grid::hexagonal(2, 2), 5);
  for (const Index size : {1, 15, 16, 17, 63, 64, 65}) {
    check_training<float>(3, gn::Grid::line(size).wrapped(), size);
    check_training<float>(3, gn::Grid::rectangular(size, 1), 9);
  }
  for (const Index rows : {255, 256, 257, 3840, 3841}) check_training<float>(2, gn::Grid::line(2), rows);
  for (const Index inputs : {1, 2, 3, 7, 8, 9, 39, 40, 41})
    check_training<double>(inputs, gn::Grid::hexagonal(2, 3), 5);
}

TEST_CASE("Som: projected bounds and panel pruning stay within their buffers", "[som]") {
  gn::Random random(3);
  for (const auto& [inputs, rows] : {std::pair(165, 1001), std::pair(3, 1605)}) {
    const gn::Matrix<float> X =
        random.uniform_matrix<float>(rows, 2).lazyProduct(random.uniform_matrix<float>(2, inputs));
    gn::Som<float> som(inputs, gn::Grid::rectangular(11, 18));
    const gn::Report report = gn::train(som, X, {.epochs = 2});
    double total_distance = 0;
    for (Index row = 0; row < rows; ++row)
      total_distance += (som.weights().row(som.winner(X.row(row))) - X.row(row)).norm();
    CHECK(report.loss == Approx(total_distance / rows).epsilon(1e-4));
  }
}

TEST_CASE("Som: the response of a deep product equals Eigen's", "[som]") {
  const gn::Som<float> som(784, gn::Grid::rectangular(9, 9));
  for (const Index rows : {1, 2, 5, 6, 7, 13}) {
    const gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(rows, 784);
    CHECK(test::distance(gn::response(som, X), X.lazyProduct(som.weights().transpose())) < 1e-3);
  }
}

TEST_CASE("Som: its own weights as an argument give the result of a copy", "[som]") {
  gn::Som<float> som = oracle::make_map(gn::Random(2).uniform_matrix<float>(25, 25),
                                        gn::Grid::hexagonal(5, 5), {.distance = gn::Distance::cosine});
  gn::Som<float> expected = som;
  const gn::Matrix<float> copy = som.weights();
  SECTION("batch training") {
    gn::train(som, som.weights());
    gn::train(expected, copy);
  }
  SECTION("on-line training") {
    gn::train(som, som.weights().bottomRows(20), gn::OnlineSom{}, {.epochs = 2});
    gn::train(expected, copy.bottomRows(20), gn::OnlineSom{}, {.epochs = 2});
  }
  SECTION("learn") {
    som.learn(som.weights().row(12), 0.5, 2);
    expected.learn(copy.row(12), 0.5, 2);
  }
  SECTION("initialize") {
    gn::initialize(som, som.weights());
    gn::initialize(expected, copy);
  }
  SECTION("set_weights") {
    som.set_weights(som.weights().transpose());
    expected.set_weights(copy.transpose());
  }
  CHECK(som.weights() == expected.weights());
  CHECK(som.weights() != copy);
}

#if GANGLION_EXCEPTIONS
TEST_CASE("Som: a view of the weights survives a failed training", "[som]") {
  gn::Som<float> som(3, gn::Grid::line(4));
  const auto view = som.weights().row(1);
  const Eigen::RowVectorXf expected = view;
  CHECK_ERROR("from the callback",
              gn::train(som, gn::Matrix<float>::Ones(5, 3),
                        {.callback = [](const gn::Progress&) { throw gn::Error("from the callback"); }}));
  CHECK(view == expected);
  CHECK(!som.state().initialized);
}
#endif

TEST_CASE("Som: a wide map works in a static destructor", "[som]") {
  struct ExitCheck {
    gn::Som<float> som{8193, gn::Grid::line(2)};
    bool finds_own_node() const { return som.winner(som.weights().row(1) * 1) == 1; }
    ~ExitCheck() {
      if (!finds_own_node()) std::abort();
    }
  };
  static const ExitCheck check;
  CHECK(check.finds_own_node());
}

}  // namespace som_boundaries
