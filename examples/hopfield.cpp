// A Hopfield network restores noisy glyphs, and measures the storage capacity of Hebb's rule.
#include <ganglion/hopfield.hpp>

#include "support/example.hpp"

using Matrix = gn::Matrix<float>;

constexpr gn::Index glyph_width = 10, glyph_count = 5;
// clang-format off
constexpr const char* glyph_bitmap[glyph_width] = {
    "....##.... ########.. ..#######. ##......## ##########",
    "...####... #########. .######### ###....### ##########",
    "..##..##.. ##.....##. ###....... .###..###. ....##....",
    ".##....##. ##.....##. ##........ ..######.. ....##....",
    "##......## ########.. ##........ ...####... ....##....",
    "########## #########. ##........ ...####... ....##....",
    "########## ##......## ##........ ..######.. ....##....",
    "##......## ##......## ###....... .###..###. ....##....",
    "##......## ########## .######### ###....### ....##....",
    "##......## #########. ..#######. ##......## ....##...."};
// clang-format on

Matrix read_glyphs() {
  return Matrix::NullaryExpr(glyph_count, glyph_width * glyph_width, [](gn::Index glyph, gn::Index pixel) {
    return glyph_bitmap[pixel / glyph_width][glyph * (glyph_width + 1) + pixel % glyph_width] == '#' ? 1.0F
                                                                                                     : -1.0F;
  });
}

/// Flips each unit with `flip_probability`.
Matrix add_noise(Matrix states, double flip_probability, gn::Random& random) {
  for (float& unit : states.reshaped()) unit = random.uniform() < flip_probability ? -unit : unit;
  return states;
}

/// Returns the fraction of rows in which `a` and `b` differ in at most `max_distance` units.
double compute_match_fraction(const Matrix& a, const Matrix& b, gn::Index max_distance) {
  double match_count = 0;
  for (gn::Index row = 0; row < a.rows(); ++row)
    match_count += (a.row(row).array() != b.row(row).array()).count() <= max_distance;
  return match_count / static_cast<double>(a.rows());
}

void restore_glyphs(example::Checker& check, gn::Random& random) {
  check.begin_section(
      "Five glyphs of 10 x 10, stored by the pseudo-inverse rule; a fifth of the pixels flipped");
  const Matrix glyphs = read_glyphs();
  gn::Hopfield<float> memory(glyph_width * glyph_width);
  check.expect_ours("fraction of unstable stored pixels", 0, gn::train(memory, glyphs).loss);
  const Matrix originals = glyphs.replicate(200, 1), cues = add_noise(originals, 0.2, random);
  check.expect_at_least("fraction of 1,000 restored exactly", 0.95,
                        compute_match_fraction(memory.predict(cues), originals, 0));

  gn::Plot glyph_plot(
      {.title = "Stored, noisy and recalled", .equal_aspect = true, .y_down = true, .axes = false});
  gn::Plot energy_plot({.title = "Energy during recall", .x_label = "units changed", .y_label = "energy"});
  int increase_count = 0;
  for (gn::Index glyph = 0; glyph < glyph_count; ++glyph) {
    const gn::Recall<float> recall = memory.recall(cues.row(glyph));
    for (std::size_t i = 1; i < recall.energies.size(); ++i)
      increase_count += recall.energies[i] > recall.energies[i - 1];
    const gn::Index count = std::ssize(recall.energies);
    energy_plot.line(Eigen::VectorXd::LinSpaced(count, 0, static_cast<double>(count - 1)), recall.energies,
                     {.label = {"ABCXT"[glyph]}});
    double top = 0;
    for (const float* state : {&glyphs(glyph, 0), &cues(glyph, 0), recall.state.data()}) {
      const auto left = static_cast<double>(glyph);
      const gn::Box box{{left, left + 0.85}, {top, top + 0.85}};
      glyph_plot.picture(-Matrix::Map(state, glyph_width, glyph_width), box, gn::Range{-1, 1.2});
      top += 1;
    }
  }
  check.expect_ours("steps at which the energy increased", 0, increase_count);
  example::save_figure(glyph_plot, "hopfield_glyphs");
  example::save_figure(energy_plot, "hopfield_energy");
}

void measure_capacity(example::Checker& check, gn::Random& random) {
  check.begin_section(
      "Random patterns in 2,000 units by Hebb's rule; one is retrieved if recall preserves 95% of it");
  constexpr gn::Index unit_count = 2000, pattern_increment = 20;
  gn::Hopfield<float> memory(unit_count);
  std::vector<double> loads, retrieved_fractions;
  double critical_load = 0;
  for (gn::Index count = 200; count <= 400; count += pattern_increment) {
    gn::train(memory, add_noise(Matrix::Ones(count - memory.patterns().rows(), unit_count), 0.5, random),
              gn::Hebb{});
    const Matrix cues = memory.patterns().topRows(100);
    loads.push_back(static_cast<double>(count) / unit_count);
    retrieved_fractions.push_back(compute_match_fraction(memory.predict(cues), cues, unit_count / 20));
    if (retrieved_fractions.back() >= 0.5) critical_load = loads.back();
  }
  check.expect_ours("patterns per unit at 50% retrieval", 0.14, critical_load, 0.025);
  gn::Plot plot({.title = "Capacity under Hebb's rule",
                 .x_label = "patterns per unit",
                 .y_label = "fraction retrieved"});
  plot.line(loads, retrieved_fractions, {.label = "2,000 units"});
  example::save_figure(
      plot.line({0.138, 0.138}, {0, 1}, {.label = "theory, infinite-size limit", .dashed = true}),
      "hopfield_capacity");
}

int main() {
  example::Checker check;
  gn::Random random(0);
  restore_glyphs(check, random);
  measure_capacity(check, random);
  return check.print_summary();
}
