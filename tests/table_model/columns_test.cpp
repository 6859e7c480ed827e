// Which columns become inputs, and how.
#include "table_model/tables.hpp"

namespace {

/// A model of a table whose column c has these cells, beside an input x and a target y.
gn::TableModel fit_cells(int row_count, const std::function<std::string(int)>& make_cell,
                         const gn::TableOptions& options = {}) {
  const auto make_row = [&](int i, gn::Random& random) {
    return std::format("\"{}\",{:.4f},{:.4f}", make_cell(i), random.uniform(), random.uniform());
  };
  return gn::train_table_model(generate_table("c,x,y", row_count, make_row, options), "y", quick_options);
}

std::optional<gn::ColumnKind> find_kind(int row_count, const std::function<std::string(int)>& make_cell) {
  const gn::TableModel model = fit_cells(row_count, make_cell);
  CHECK(has_note(model.notes(), "left out \"c\"") == (model.columns().size() == 1));
  return model.columns().size() == 2 ? std::optional(model.columns()[0].kind) : std::nullopt;
}

double read_days(const Strings& cells, const gn::TableOptions& options = {}) {
  const int count = static_cast<int>(cells.size());
  const gn::ColumnEncoding column =
      fit_cells(
          2 * count, [&](int i) { return cells[gn::detail::to_size(i % count)]; }, options)
          .columns()[0];
  REQUIRE(column.kind == gn::ColumnKind::date);
  return column.min;
}

}  // namespace

TEST_CASE("Row numbers are left out by their values") {
  CHECK(!find_kind(60, [](int i) { return std::to_string(i); }));
  CHECK(!find_kind(60, [](int i) { return std::to_string(5000 + i * 37 % 60); }));
  CHECK(!find_kind(200, [](int i) { return std::to_string(3 * i + i % 3); }));
  CHECK(!find_kind(60, [](int i) { return std::format("{:04}", i); }));
  CHECK(!find_kind(60, [](int i) { return std::format("C{}", i); }));
  CHECK(find_kind(200, [](int i) { return std::to_string(i % 60); }) == gn::ColumnKind::number);
  CHECK(find_kind(60, [](int i) { return std::to_string(i * i * i); }) == gn::ColumnKind::number);
  const auto sales = generate_table("year,sales", 20,
                                    [](int i, gn::Random&) { return std::format("{},{}", 2000 + i, i * i); });
  CHECK(gn::train_table_model(sales, "sales", quick_options).names().inputs == Strings{"year"});
}

TEST_CASE("Mixed values are categories or are left out, but a mistyped number is an error") {
  CHECK(find_kind(40, [](int i) { return i % 4 == 3 ? "3+" : std::to_string(i % 4); }) ==
        gn::ColumnKind::category);
  CHECK(find_kind(40, [](int i) { return std::format("0{}", 117 + i % 3); }) == gn::ColumnKind::category);
  CHECK(!find_kind(80, [](int i) { return std::format("{}{}", i % 4 == 0 ? "PC " : "", 977 * i); }));
  CHECK(fit_cells(240, [](int i) { return std::format("shop {}", i % 80); }).columns()[0].categories.size() ==
        80);
  CHECK_ERROR("line 9, column 1", fit_cells(40, [](int i) { return i == 7 ? "2O" : std::to_string(i % 4); }));
  CHECK_ERROR("got \"n.d.\"",
              fit_cells(40, [](int i) { return i % 4 == 0 ? "n.d." : std::format("{}.5", i); }));
  CHECK_ERROR("got \"0 kg\"", fit_cells(40, [](int i) { return std::format("{} kg", i); }));
  const gn::TableModel regions =
      fit_cells(12, [](int i) { return std::array{"EU", "NA", "AS"}[gn::detail::to_size(i % 3)]; });
  CHECK(regions.predict_rows({{"c", "NA"}, {"x", 0.5}}).out_of_range_columns[0].empty());
}

TEST_CASE("Dates are read in any ordinary spelling") {
  constexpr double march_14_2024 = 19796;
  for (const char* text : {"2024-03-14", "2024/3/14", "14.03.2024", "3/14/2024", "14/03/24", "14-Mar-24",
                           "20240314", "March 14th, 2024", "Thu, 14 Mar 2024", "2024\u5E743\u670814\u65E5"}) {
    INFO(text);
    CHECK(read_days({text}) == march_14_2024);
  }
  for (const char* text : {"2024-03-14 18:00", "3/14/2024 6:00:00 PM", "2024-03-14T18:00:00.000Z",
                           "2024-03-14T20:30:00+02:30", "2024-03-14 13:00:00 -0500"}) {
    INFO(text);
    CHECK(read_days({text}) == march_14_2024 + 0.75);
  }
  for (const char* text : {"2024-04", "04/2024", "April 2024", "Apr-24", "2024Q2", "01.04.2024"}) {
    INFO(text);
    CHECK(read_days({text}) == march_14_2024 + 18);
  }
  CHECK(read_days({"01/04/2024", "30/04/2024"}) == march_14_2024 + 18);
  CHECK(read_days({"04/01/2024"}, {.date_order = gn::DateOrder::month_first}) == march_14_2024 + 18);
  CHECK_ERROR("set the date_order option", read_days({"01/04/2024", "02/04/2024"}));
  CHECK_ERROR("set the date_order option", read_days({"24-03-14", "24-03-15"}));
  CHECK_ERROR("expected a date, got \"2023-02-29\"",
              fit_cells(29, [](int i) { return std::format("2023-02-{:02}", i + 1); }));
}

TEST_CASE("A date gives the time and its cycles, and new dates keep the training's order") {
  const auto table = generate_table("day,y", 84, [](int i, gn::Random&) {
    const std::chrono::year_month_day day =
        std::chrono::sys_days(std::chrono::year(2024) / 1 / 1) + std::chrono::days(i);
    return std::format("{:%d/%m/%Y},{}", day, i % 7 >= 5 ? 10.5 : 0.5);
  });
  const gn::TableModel model = gn::train_table_model(table, "y", small_options);
  CHECK(model.columns()[0].periods == std::vector<double>{7});
  CHECK(model.predict({{"day", "06/04/2024"}})[0] == Approx(10.5).margin(1));  // A Saturday; June 4 is not.
  CHECK(model.predict({{"day", "2024-04-03"}})[0] == Approx(0.5).margin(1));
}

TEST_CASE("Large numbers keep their digits, also from a table of floats") {
  const auto table = generate_table("start,end,stop", 80, [](int, gn::Random& random) {
    const gn::Index start = 1'700'000'000 + random.below(60), end = start + random.below(60);
    return std::format("{},{},{}", start, end, 2 * end - start);
  });
  std::istringstream file(gn::Sheet().add(table).text());
  const gn::TableModel model = gn::train_table_model(gn::read_table<float>(file), "stop", small_options);
  CHECK(model.predict({{"start", 1'700'000'011}, {"end", 1'700'000'041}})[0] - 1'700'000'000 ==
        Approx(71).margin(0.5));
}

TEST_CASE("A column does not stand in for one with a similar name") {
  const auto table = generate_table("T,t,y", 20, [](int, gn::Random& random) {
    return std::format("{},{},{}", random.uniform(), random.uniform(), random.uniform());
  });
  CHECK_ERROR("got only \"t\"",
              gn::train_table_model(table, "y", quick_options).predict(parse_table("t\n0.5\n")));
  CHECK_ERROR("got only \"t\"",
              gn::train_table_model(table, "t", quick_options).predict(parse_table("t,y\n0.5,1\n")));
}
