// A neural expert system for a car that will not run: it maps named facts to a named conclusion, and ranks
// the facts by importance. The rules are model-written for this example, and are not repair advice.
#include <algorithm>
#include <map>
#include <print>

#include <ganglion/mlp.hpp>

#include "support/example.hpp"

using Facts = std::map<std::string, bool>;

const gn::Names names{.inputs = {"engine turns", "lights work", "starter clicks", "gauge shows fuel",
                                 "smell of fuel", "engine fires", "steam", "cold weather"},
                      .classes = {"flat battery", "bad starter", "empty tank", "no spark", "overheating"}};

// One row per conclusion and one column per fact: 1 is true, -1 is false, and 0 is either.
// clang-format off
const gn::Matrix<float> rules{{-1, -1,  0,  0, -1, -1, -1, 0},
                              {-1,  1,  1,  0, -1, -1, -1, 0},
                              { 1,  1, -1, -1, -1, -1, -1, 0},
                              { 1,  1, -1,  1,  1, -1, -1, 0},
                              { 1,  1, -1,  1,  0,  1,  1, 0}};
// clang-format on

/// Generates cases that follow the rules. Each fact is unknown (0) with `unknown_probability`.
std::pair<gn::Matrix<float>, Eigen::VectorXi> make_cases(int case_count, double unknown_probability,
                                                         gn::Random& random) {
  gn::Matrix<float> facts(case_count, rules.cols());
  Eigen::VectorXi conclusions(case_count);
  for (int row = 0; row < case_count; ++row) {
    conclusions[row] = static_cast<int>(random.below(rules.rows()));
    facts.row(row) = rules.row(conclusions[row]);
    for (float& fact : facts.row(row)) {
      if (fact == 0) fact = random.uniform() < 0.5 ? 1 : -1;
      if (random.uniform() < unknown_probability) fact = 0;
    }
  }
  return {facts, conclusions};
}

struct Answer {
  std::string conclusion;
  float probability = 0;
  std::vector<std::pair<float, std::string>> reasons{};  ///< Importance and fact, in descending order.
};

/// The importance of a fact is the decrease in the conclusion's probability when that fact is unknown.
Answer infer_conclusion(const gn::Mlp<float>& expert, const Facts& facts) {
  const std::vector<std::string>& input_names = expert.names().inputs;
  const auto encode_facts = [&](const std::string& omitted_fact) {
    gn::Vector<float> x = gn::Vector<float>::Zero(expert.inputs());
    for (const auto& [fact, is_true] : facts) {
      const auto column = std::ranges::find(input_names, fact) - input_names.begin();
      if (column >= x.size()) throw gn::Error("facts: expected one of the model's input names, got " + fact);
      if (fact != omitted_fact) x[column] = is_true ? 1 : -1;
    }
    return x;
  };
  gn::Index class_index = 0;
  const float probability = expert(encode_facts("")).maxCoeff(&class_index);
  Answer answer{expert.names().classes[static_cast<std::size_t>(class_index)], probability};
  for (const auto& [fact, is_true] : facts) {
    answer.reasons.emplace_back(probability - expert(encode_facts(fact))[class_index],
                                fact + (is_true ? ": yes" : ": no"));
  }
  std::ranges::sort(answer.reasons, std::greater{});
  return answer;
}

void print_answer(const Answer& answer, const std::string& figure_name) {
  std::println("  {}, with probability {:.2f}, because", answer.conclusion, answer.probability);
  gn::PlotOptions options{.title = "Why: " + answer.conclusion,
                          .x_label = "decrease in probability without the fact",
                          .height = 220,
                          .y_down = true};
  std::vector<float> importances;
  for (const auto& [importance, fact] : answer.reasons) {
    std::println("    {:+.2f}  {}", importance, fact);
    options.y_names.push_back(fact);
    importances.push_back(importance);
  }
  example::save_figure(gn::Plot(options).horizontal_bars(importances), figure_name);
}

int main() {
  example::Checker check;
  gn::Random random(0);
  gn::Mlp<float> expert({rules.cols(), 16, rules.rows()}, {.output = gn::Activation::softmax});
  expert.set_names(names);
  const auto [facts, conclusions] = make_cases(5000, 0.4, random);
  gn::train(expert, facts, conclusions, gn::Adam{.rate = 0.003}, {.epochs = 50});

  check.begin_section("Trained on 5,000 cases in which two facts in five are unknown");
  const auto [test_facts, test_conclusions] = make_cases(1000, 0, random);
  check.expect_at_least("accuracy when all facts are known", 0.99,
                        gn::accuracy(test_conclusions, expert.classify(test_facts)));

  check.begin_section("The engine does not turn, the lights are out, and it is cold");
  const Answer battery_answer =
      infer_conclusion(expert, {{"engine turns", false}, {"lights work", false}, {"cold weather", true}});
  check.expect_equal("conclusion", "flat battery", battery_answer.conclusion);
  check.expect_equal("most important fact", "lights work: no", battery_answer.reasons.front().second);
  print_answer(battery_answer, "expert_battery");

  check.begin_section("The engine turns but does not fire, the lights work, and the gauge shows fuel");
  const Answer spark_answer = infer_conclusion(
      expert,
      {{"engine turns", true}, {"engine fires", false}, {"lights work", true}, {"gauge shows fuel", true}});
  check.expect_equal("conclusion", "no spark", spark_answer.conclusion);
  print_answer(spark_answer, "expert_spark");
  return check.print_summary();
}
