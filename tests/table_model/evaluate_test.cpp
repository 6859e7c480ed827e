// Which rows a table model is scored on.
#include "table_model/tables.hpp"

namespace {

gn::TableEvaluation evaluate_quickly(const gn::Table<double>& table, const gn::SplitOptions& split = {}) {
  return gn::evaluate_table_model(table, "y", quick_options, split);
}

}  // namespace

TEST_CASE("A small table is cross-validated, and the interval covers the true score") {
  // The signal and the noise have equal variances, so R squared is 0.5 at best.
  const auto table = generate_table("x,y", 300, [](int, gn::Random& random) {
    const double x = random.normal();
    return std::format("{},{}", x, x + random.normal());
  });
  const gn::TableEvaluation evaluation = gn::evaluate_table_model(table, "y", {.hidden = {1}});
  CHECK((evaluation.fold_count == 5 && evaluation.training_row_count == 300));
  CHECK(std::ranges::to<std::set>(evaluation.rows).size() == 300);
  const gn::TableScore& score = evaluation.scores[0];
  CHECK(score.value ==
        Approx(gn::r_squared(table.numbers({"y"})(evaluation.rows, 0), evaluation.predictions)));
  // The standard error of R squared is 2 R (1 - R^2) / sqrt(n).
  CHECK(score.upper_bound - score.value == Approx(1.96 * std::sqrt(0.5 / 300)).epsilon(0.25));
  CHECK(evaluation.model.predict(table) == gn::train_table_model(table, "y", {.hidden = {1}}).predict(table));
  CHECK(evaluate_quickly(table, {.holdout = 0.1}).rows.size() == 30);
}

TEST_CASE("A time series is scored on later rows") {
  double x = 0, y = 0;
  const auto walks = generate_table("x,y", 200, [&](int, gn::Random& random) {
    x += random.normal();
    return std::format("{},{}", x, y += random.normal());
  });
  CHECK(evaluate_quickly(walks).rows == std::ranges::to<std::vector<gn::Index>>(std::views::iota(160, 200)));
  CHECK(evaluate_quickly(walks, {.split = gn::Split::random}).fold_count == 5);

  const auto newest_first = generate_table("day,y", 50, [](int i, gn::Random& random) {
    return std::format("2024-03-{:02},{}", 25 - i / 2, random.normal());
  });
  CHECK(std::ranges::max(evaluate_quickly(newest_first).rows) == 9);
  const auto shuffled = generate_table("t,y", 50, [](int i, gn::Random& random) {
    return std::format("{}.5,{}", i * 7 % 50, random.normal());
  });
  CHECK(shuffled.numbers({"t"})(evaluate_quickly(shuffled, {.time_column = "t"}).rows, 0).minCoeff() == 40.5);
}

TEST_CASE("A sorted table is no time series") {
  double x = 0;
  CHECK(evaluate_quickly(generate_table("x,y", 100, [&](int, gn::Random& random) {
          x += random.uniform();
          return std::format("{},{}", x, x + random.normal());
        })).fold_count == 5);
  CHECK(evaluate_quickly(generate_table("x,y", 100, [](int i, gn::Random& random) {
          return std::format("{},{}", i + random.normal(), i);
        })).fold_count == 5);
  CHECK(evaluate_quickly(generate_table("x,y", 100, [](int i, gn::Random& random) {
          return std::format("{},{}", (i < 50 ? 0 : 20) + random.normal(), i < 50 ? "a" : "b");
        })).fold_count == 5);
}

TEST_CASE("A split by group does not reward memorizing the groups") {
  // Each patient has a constant x, and a y that alternates with x.
  const auto table = generate_table("patient,x,y", 120, [](int i, gn::Random& random) {
    return std::format("p{},{},{}", i % 4, i % 4 + 0.01 * random.normal(), i % 2 == 0 ? "ill" : "well");
  });
  const gn::TableEvaluation evaluation =
      gn::evaluate_table_model(table, "y", small_options, {.group_column = "patient"});
  CHECK(evaluation.model.names().inputs == Strings{"x"});
  CHECK(evaluation.fold_count == 4);
  CHECK(evaluation.scores[0].value < 0.5);
  CHECK_ERROR("group_column", evaluate_quickly(table, {.time_column = "x", .group_column = "patient"}));
}
