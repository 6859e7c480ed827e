#include "ganglion/hopfield.hpp"

#include "support/catch.hpp"

namespace hopfield_boundaries {

using Table = gn::Matrix<float>;

Table make_patterns(gn::Index rows, gn::Index columns, std::uint64_t seed) {
  return gn::Random(seed).uniform_matrix<float>(rows, columns).array().sign();
}

void check_hopfield(gn::Index row_count, gn::Index unit_count) {
  CAPTURE(row_count, unit_count);
  const Table patterns = make_patterns(row_count, unit_count, 1),
              cues = make_patterns(row_count, unit_count, 2);
  const Eigen::MatrixXf column_major = cues;
  Table W = patterns.transpose().lazyProduct(patterns);
  W.diagonal().setZero();
  // The weights are integers, so no field is 0.
  const gn::Vector<float> thresholds = make_patterns(unit_count, 1, 3) / 2;
  const auto compute_fields = [&](const Table& states) -> Table {
    return states.lazyProduct(W).rowwise() - thresholds.transpose();
  };

  gn::Hopfield<float> net(unit_count);
  gn::train(net, patterns, gn::Hebb{});
  CHECK(net.weights() == W);
  net.set_weights(W.transpose());
  net.set_thresholds(thresholds);
  const Table updated = compute_fields(cues).array().sign(), states = net.predict(column_major, 1);
  CHECK(net.predict(cues, {.synchronous = true, .sweeps = 1}) == updated);
  CHECK(compute_fields(states).array().sign().matrix() == states);
  CHECK(net.unstable_share(column_major) == Approx((updated.array() != cues.array()).cast<double>().mean()));

  gn::Vector<float> state = cues.row(0);
  CHECK(net.energy(state) == thresholds.dot(state) - state.dot(W.lazyProduct(state)) / 2);
  CHECK(net.recall(column_major.row(0)).state.transpose() == states.row(0));
  net.evaluate(state, state);
  CHECK(state.transpose() == states.row(0));

  gn::Hopfield<float> projection(unit_count);
  gn::train(projection, patterns);
  const Table fields = patterns.lazyProduct(projection.weights());
  CHECK(fields.cwiseProduct(patterns).minCoeff() > -1e-3);
  CHECK(projection.predict(patterns) == patterns);
}

TEST_CASE("Hopfield calls equal Eigen at vector, tile and block edges", "[hopfield]") {
  for (const gn::Index unit_count : {1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65}) {
    for (const gn::Index row_count : {1, 3, 4, 5}) check_hopfield(row_count, unit_count);
  }
  for (const gn::Index offset : {-1, 0, 1}) {
    check_hopfield(256 + offset, 5);    // The block of Hebb's rule.
    check_hopfield(2048 + offset, 16);  // The block of predict().
    check_hopfield(4, 222 + offset);    // The cache group of units.
  }
}

TEST_CASE("A Hopfield network accepts its own patterns as an argument", "[hopfield]") {
  gn::Hopfield<float> net(17);
  gn::train(net, make_patterns(3, 17, 4));
  gn::Hopfield<float> expected = net;
  gn::train(expected, Table(expected.patterns()), gn::Hebb{});
  gn::train(net, net.patterns(), gn::Hebb{});
  CHECK(net.weights() == expected.weights());
  gn::train(expected, Table(expected.patterns().bottomRows(2)));
  gn::train(net, net.patterns().bottomRows(2));
  CHECK(net.weights() == expected.weights());
  net.set_patterns(net.patterns().middleRows(1, 4));
  CHECK(test::distance(net.patterns(), expected.patterns().middleRows(1, 4)) == 0);
}

}  // namespace hopfield_boundaries
