#include "ganglion/train/loop.hpp"

#include "support/catch.hpp"

namespace {

/// Plays back a list of epochs; its "weights" are the number of the last one.
struct ScriptedLearner : gn::detail::Learner {
  explicit ScriptedLearner(std::vector<gn::detail::EpochResult> epochs) : script(std::move(epochs)) {}
  gn::detail::EpochResult run_epoch(std::int64_t index, std::int64_t) override {
    weights = index + 1;
    return script.at(static_cast<std::size_t>(index));
  }
  void save_checkpoint() override { checkpoint = weights; }
  void restore_checkpoint() override { weights = checkpoint; }

  std::vector<gn::detail::EpochResult> script;
  std::int64_t weights = 0, checkpoint = -1;
};

}  // namespace

TEST_CASE("the loop stops for the right reason, on the right weights") {
  const auto check = [](std::vector<gn::detail::EpochResult> script, const gn::TrainOptions& options,
                        gn::Stop stop, std::int64_t weights) {
    ScriptedLearner learner(std::move(script));
    const gn::Report report = gn::detail::run_loop(learner, {"script", 4}, options);
    CHECK(report.stop == stop);
    CHECK(learner.weights == weights);
    if (weights > 0) CHECK(report.loss == learner.script[static_cast<std::size_t>(weights - 1)].loss);
  };
  check({{3}, {1}, {2}, {2}}, {}, gn::Stop::epochs, 4);
  check({{3}, {1}}, {.goal = 1}, gn::Stop::goal, 2);
  check({{3}, {1}, {2}, {2}}, {.epochs = 9, .patience = 2}, gn::Stop::converged, 4);
  check({{3, 5}, {2, 4}, {1, 6}}, {.patience = 1}, gn::Stop::validation, 2);
  check({{3}, {1}, {2}, {test::nan<double>()}}, {}, gn::Stop::diverged, 2);
  check({{test::infinity<double>()}}, {}, gn::Stop::diverged, 0);
  check({{3}, {3, {}, gn::Stop::cycle}}, {}, gn::Stop::cycle, 2);
  check({{3}}, {.callback = [](const gn::Progress&) { return false; }}, gn::Stop::cancelled, 1);
  check({{3}, {2}, {1}}, {.epochs = std::numeric_limits<std::int64_t>::max(), .goal = 1}, gn::Stop::goal, 3);

  std::stop_source source;
  const auto request_stop = [&](const gn::Progress& progress) {
    if (progress.epoch == 2) source.request_stop();
  };
  check({{3}, {2}}, {.callback = request_stop, .stop_token = source.get_token()}, gn::Stop::cancelled, 2);
}

TEST_CASE("reports and enumerations print and format alike") {
  const gn::Report report{.stop = gn::Stop::goal, .epochs = 2, .loss = 0.5, .method = "Adam"};
  CHECK(std::format("{}", report) == "Adam: loss 0.5 after 2 epochs (stop: goal)");
  CHECK(std::format("{:>8}|{}|{}", report.stop, gn::Loss::huber, gn::Measure::total_error) ==
        "    goal|huber|total_error");
  CHECK((std::ostringstream() << gn::Loss::huber).str() == "huber");
}
