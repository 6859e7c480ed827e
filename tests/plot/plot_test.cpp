#include "ganglion/io/plot.hpp"

#include <locale>

#include "ganglion/io/page.hpp"
#include "support/catch.hpp"

namespace {

bool contains(const std::string& text, const std::string& part) { return text.contains(part); }

int count_occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto offset = text.find(part); offset != std::string::npos; offset = text.find(part, offset + 1))
    ++count;
  return count;
}

std::string join_tick_labels(gn::Range range, bool logarithmic, double count) {
  gn::detail::PlotScale scale(logarithmic);
  scale.finalize_range(range);
  std::string labels;
  for (const auto& tick : scale.make_ticks(count, {})) labels += tick.label + " ";
  return labels;
}

/// A figure whose frame is 200 pixels square, over 0 to 10 on both axes.
gn::PlotOptions make_square_options() {
  return {.width = 234, .height = 222, .axes = false, .x_range = {{0, 10}}, .y_range = {{0, 10}}};
}

gn::Plot plot_every_mark(const gn::Series& values, const std::string& text) {
  gn::Plot plot({.title = text, .x_label = text, .y_label = text, .equal_aspect = true, .x_names = {text}});
  plot.line(values, values, {.label = text}).points(values, values).polygon(values, values).bars(values);
  const Eigen::Map<const Eigen::VectorXd> table(values.values.data(), std::ssize(values.values));
  return plot.horizontal_bars(values).text(0, 0, text).heat_map(table, {.label = text});
}

}  // namespace

TEST_CASE("Values map to the right pixels") {
  CHECK(contains(gn::Plot(make_square_options()).line({0, 5, 10}, {0, 2.5, 10}).svg(),
                 "d='M0 200L100 150L200 0'"));
  CHECK(contains(gn::Plot(make_square_options()).rectangle({{1, 2}, {3, 4}}).svg(),
                 "d='M20 140L40 140L40 120L20 120z'"));
  gn::PlotOptions options = make_square_options();
  options.log_y = options.y_down = true;
  options.y_range = {1, 100};
  CHECK(contains(gn::Plot(options).history({1, 10, 100}).svg(), "d='M20 0L40 100L60 200'"));
  options = make_square_options();
  options.equal_aspect = true;
  options.y_range = {0, 5};
  CHECK(contains(gn::Plot(options).svg(), "width='200' height='100'"));
}

TEST_CASE("A value that cannot be shown breaks a line") {
  const std::string svg =
      gn::Plot(make_square_options()).line({0, 1, 2, 3, 4}, {0, 0, test::nan<double>(), 0, 0}).svg();
  CHECK(contains(svg, "d='M0 200L20 200M60 200L80 200'"));
}

TEST_CASE("Ticks fall on round numbers") {
  CHECK(join_tick_labels({0, 1}, false, 5) == "0 0.2 0.4 0.6 0.8 1 ");
  CHECK(join_tick_labels({-0.31, 0.12}, false, 4) == "-0.3 -0.2 -0.1 0 0.1 ");
  CHECK(join_tick_labels({1e9, 1e9 + 2}, false, 2) == "1000000000 1000000001 1000000002 ");
  CHECK(join_tick_labels({1e-3, 10}, true, 5) == "0.001 0.01 0.1 1 10 ");
  CHECK(join_tick_labels({1, 20}, true, 5) == "1 2 5 10 20 ");
}

TEST_CASE("A heat map colors each cell by its value") {
  const gn::Matrix<float> table{{0, 0, 1}, {1, test::nan<float>(), 0}};
  const std::string svg = gn::Plot().heat_map(table, {.scale = gn::ColorScale::gray, .numbers = true}).svg();
  CHECK(contains(svg, "stroke='#000000' d='M0 0h2M2 1h1'"));
  CHECK(contains(svg, "stroke='#ffffff' d='M2 0h1M0 1h1'"));
  CHECK(contains(svg, "stroke='#e4e7eb' d='M1 1h1'"));
  CHECK(gn::color_at(gn::ColorScale::ink, 7).rgb == 0);
}

TEST_CASE("Empty, constant, extreme and non-finite data give a valid figure") {
  const double huge = std::numeric_limits<double>::max(), nan = test::nan<double>();
  const std::vector<std::vector<double>> cases{{},
                                               {0},
                                               {5, 5, 5},
                                               {-huge, huge},
                                               {huge},
                                               {1e-320, 2e-320},
                                               {1, 1 + 3e-16},
                                               {nan},
                                               {1, nan, test::infinity<double>(), -test::infinity<double>()}};
  for (const auto& values : cases) {
    for (const std::string& svg :
         {plot_every_mark(values, "a").svg(),
          gn::Plot({.log_x = true, .log_y = true}).line(values, values).bars(values).svg()}) {
      INFO(svg);
      CHECK(!contains(svg, "nan"));
      CHECK(!contains(svg, "inf"));
      CHECK(!contains(svg, "922337"));  // The result of llround(NaN).
      CHECK(svg.size() < 20000);
    }
  }
}

TEST_CASE("A smooth line of a million points stays small") {
  CHECK(gn::Plot().history(Eigen::VectorXd::LinSpaced(1000000, 0, 1)).svg().size() < 50000);
}

TEST_CASE("Text stays text in a plot and on a page") {
  const std::string text = "<b>&\"*/=1+1'\x01", escaped = "&lt;b&gt;&amp;&quot;*/=1+1&#39; ";
  const gn::Plot plot = plot_every_mark({1, 2}, text);
  CHECK(count_occurrences(plot.svg(), escaped) == 8);
  gn::Page page(text);
  page.heading(text)
      .paragraph(text)
      .preformatted(text)
      .table({text}, {{text}})
      .figure(plot, text)
      .link(text, text);
  CHECK(count_occurrences(page.html(), escaped) == 17);
  CHECK(!contains(page.html(), "<b>"));
}

TEST_CASE("Invalid bytes and forbidden characters are replaced") {
  const std::string replacement = "\xEF\xBF\xBD", valid = "\xC3\xA4\xE2\x82\xAC\xF0\x9F\x98\x80\t\n";
  const std::pair<std::string, std::string> cases[] = {
      {valid, valid},
      {"\xE4<", replacement + "&lt;"},                                                    // Latin-1.
      {"\xE2\x82", replacement + replacement},                                            // Truncated.
      {"\xC0\xBC", replacement + replacement},                                            // Overlong.
      {"\xED\xA0\x80", replacement + replacement + replacement},                          // A surrogate.
      {"\xF4\x90\x80\x80", replacement + replacement + replacement + replacement},        // Above U+10FFFF.
      {"\xEF\xBF\xBE\xEF\xBF\xBF\xEF\xB7\x90", replacement + replacement + replacement},  // Noncharacters.
      {std::string("\0\x0B\x7F\xC2\x85", 5), "    "}};
  for (const auto& [text, expected] : cases) {
    CHECK(count_occurrences(plot_every_mark({1, 2}, "[" + text + "]").svg(), "[" + expected + "]") == 8);
    CHECK(count_occurrences(gn::Page("[" + text + "]").html(), "[" + expected + "]") == 2);
  }
}

TEST_CASE("A link's path is percent-encoded") {
  CHECK(contains(gn::Page("").link("x", "a b/50%#1?'&:\xC3\xA4\xE4-_~.svg").html(),
                 "href='./a%20b/50%25%231%3F%27%26%3A%C3%A4%E4-_~.svg'"));
}

TEST_CASE("An indexed view plots as its copy does") {
  const gn::Matrix<double> table{{1, 2, 3}, {4, 5, 6}, {7, 8, 0}};
  const std::vector<int> indices{2, 0};
  const Eigen::Vector2d column(8, 2);
  const Eigen::Matrix2d block{{0, 7}, {3, 1}};
  CHECK(gn::Plot().line(table(indices, 1), table(Eigen::seq(0, 2, 2), 0)).svg() ==
        gn::Plot().line(column, {1, 7}).svg());
  CHECK(gn::Plot().history(table.col(1)(indices)).svg() == gn::Plot().history(column).svg());
  CHECK(gn::Plot().heat_map(table(indices, indices)).svg() == gn::Plot().heat_map(block).svg());
}

#ifdef __cpp_rtti  // The standard library finds a facet by its dynamic type.
TEST_CASE("A figure is the same under a decimal-comma locale") {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  const std::string before = plot_every_mark({0.25, 1234.5}, "a").svg();
  const std::locale previous_locale = std::locale::global(std::locale(std::locale::classic(), new Comma));
  const std::string after = plot_every_mark({0.25, 1234.5}, "a").svg();
  std::locale::global(previous_locale);
  CHECK(after == before);
}
#endif

TEST_CASE("Plots and pages reject invalid arguments") {
  CHECK_ERROR("one for each x", gn::Plot().line({1, 2}, {1}));
  CHECK_ERROR("a row or a column", gn::Plot().history(Eigen::Matrix2d::Zero()));
  CHECK_ERROR("width", gn::Plot({.width = 0}));
  CHECK_ERROR("y_range", gn::Plot({.log_y = true, .y_range = {{0, 1}}}));
  CHECK_ERROR("opacity", gn::Plot().points({1}, {1}, {.opacity = 2}));
  CHECK_ERROR("one for each heading", gn::Page("").table({"a"}, {{"1", "2", "3"}}));
}
