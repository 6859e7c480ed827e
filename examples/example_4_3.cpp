// Example 4.3: a CMAC with 2 inputs of 4 levels and 3 layers learns a 4 x 4 table, plain and then hashed.
#include <print>

#include <ganglion/cmac.hpp>

#include "support/example.hpp"

using Matrix = gn::Matrix<double>;

struct Settings {
  gn::Index level_count, layer_count, hash_size;
  double rate, second_rate;
  constexpr bool operator==(const Settings&) const = default;
};

// Change these freely. The numbers are checked only under the textbook's settings.
constexpr Settings settings{
    .level_count = 4, .layer_count = 3, .hash_size = 9, .rate = 0.5, .second_rate = 1};
constexpr bool is_textbook = settings == Settings{4, 3, 9, 0.5, 1};

constexpr double targets[] = {4, 2, 3, 1};  // By the first input, in equal parts of its range.
constexpr gn::Index state_count = settings.level_count * settings.level_count;
constexpr gn::Index shown_state_count =
    std::min<gn::Index>(state_count, 64);  // The rows of C that are drawn.

gn::Cmac<double> make_cmac(gn::Index hash_size = 0, std::uint64_t seed = 0) {
  const gn::Axis axis{.min = 0, .max = 0.4, .levels = settings.level_count, .closed_right = true};
  return gn::Cmac<double>(
      {axis, axis},
      {.layers = settings.layer_count, .hash_size = hash_size, .shifts = gn::Shifts::diagonal, .seed = seed});
}

/// Learning diverges from a rate of 2, which the library refuses.
double limit_rate(double rate) {
  constexpr double max_rate = 1.99;
  if (rate < 2) return rate;
  std::println("A rate of {} diverges, so this run uses {}.", rate, max_rate);
  return max_rate;
}

/// Trains on the states in order until the maximum error is below `tolerance`. Returns that error per epoch.
std::vector<double> train_cmac(gn::Cmac<double>& cmac, const Matrix& X, const Matrix& Y, double rate,
                               std::size_t max_epochs) {
  constexpr double tolerance = 1e-6, min_plotted_error = 1e-16;
  std::vector<double> errors;
  while (errors.size() < max_epochs && (errors.empty() || errors.back() >= tolerance)) {
    for (gn::Index state = 0; state < X.rows(); ++state) cmac.learn(X.row(state), Y(state, 0), rate);
    errors.push_back(std::max((cmac.predict(X) - Y).cwiseAbs().maxCoeff(), min_plotted_error));
  }
  return errors;
}

/// Draws one value for each state, with the first input increasing downward as in the printed table.
void draw_states(const Matrix& values, const std::string& title, const std::string& name,
                 bool is_output = true) {
  gn::Plot plot({.title = title,
                 .x_label = "second input",
                 .y_label = "first input",
                 .width = 380,
                 .equal_aspect = true,
                 .y_down = true});
  const auto [min_target, max_target] = std::ranges::minmax(targets);
  plot.heat_map(Matrix::Map(values.data(), settings.level_count, settings.level_count),
                {.box = gn::Box{{0, 0.4}, {0, 0.4}},
                 .range = is_output ? std::optional(gn::Range{min_target, max_target}) : std::nullopt,
                 .color_bar = is_output,
                 .numbers = settings.level_count <= 8});
  example::save_figure(plot, "example_4_3_" + name);
}

/// Prints and draws the cells that each state activates, and returns the first rows of the activation matrix.
Matrix show_addressing(example::Checker& check, const Matrix& X) {
  const double printed[16][3] = {{1, 5, 9},  {1, 6, 9},  {1, 6, 10}, {2, 6, 10}, {1, 7, 9},  {1, 8, 9},
                                 {1, 8, 10}, {2, 8, 10}, {1, 7, 11}, {1, 8, 11}, {1, 8, 12}, {2, 8, 12},
                                 {3, 7, 11}, {3, 8, 11}, {3, 8, 12}, {4, 8, 12}};
  const gn::Cmac<double> cmac = make_cmac();
  Matrix cells(state_count, settings.layer_count), C = Matrix::Zero(shown_state_count, gn::cell_count(cmac));
  check.begin_section("The cells that each state activates, counted from 1");
  for (gn::Index state = 0; state < state_count; ++state) {
    const gn::Vector<std::int64_t> active_cells = gn::active_cells(cmac, X.row(state));
    cells.row(state) = active_cells.cast<double>().array() + 1;
    if (state >= shown_state_count) continue;
    for (const std::int64_t cell : active_cells) C(state, cell) = 1;
    const std::string label = "state " + std::to_string(state + 1);
    if (is_textbook) check.expect_printed(label, Eigen::Vector3d(printed[state]), cells.row(state));
    if (!is_textbook) std::println("  {}: {}", label, example::format_point(cells.row(state)));
  }
  for (gn::Index layer = 0; layer < settings.layer_count; ++layer) {
    const std::string layer_name = std::to_string(layer + 1);
    draw_states(cells.col(layer), "The blocks of layer " + layer_name, "layer_" + layer_name, false);
  }
  gn::Plot plot({.title = "The activation matrix C",
                 .x_label = "cell",
                 .y_label = "state",
                 .equal_aspect = true,
                 .y_down = true});
  const gn::Box box{{0.5, static_cast<double>(C.cols()) + 0.5}, {0.5, static_cast<double>(C.rows()) + 0.5}};
  example::save_figure(plot.heat_map(C, {.box = box, .color_bar = false}), "example_4_3_matrix");
  return C;
}

void show_hashing_cost(const Matrix& X, const Matrix& Y) {
  constexpr std::uint64_t seed_count = std::clamp<std::uint64_t>(1600 / state_count, 1, 100);
  const auto cell_count = static_cast<double>(gn::cell_count(make_cmac()));
  std::vector<double> hash_sizes, mean_errors;
  for (const double slots_per_cell : {0.25, 0.5, 0.75, 1.0, 2.0, 4.0, 8.0, 16.0}) {
    hash_sizes.push_back(std::ceil(slots_per_cell * cell_count));
    double error_sum = 0;
    for (std::uint64_t seed = 0; seed < seed_count; ++seed) {
      gn::Cmac<double> hashed = make_cmac(static_cast<gn::Index>(hash_sizes.back()), seed);
      error_sum += std::sqrt(gn::train(hashed, X, Y, gn::Lms{}, {.epochs = 200}).loss);
    }
    mean_errors.push_back(error_sum / seed_count);
    std::println("  {:3.0f} slots: root-mean-square error {:.3f}, averaged over {} hash seeds",
                 hash_sizes.back(), mean_errors.back(), seed_count);
  }
  gn::Plot plot({.title = std::format("Error by hash size, over {} hash seeds", seed_count),
                 .x_label = "slots",
                 .y_label = "root-mean-square error",
                 .log_x = true});
  example::save_figure(
      plot.line(hash_sizes, mean_errors).points(hash_sizes, mean_errors, {.color = gn::palette(0)}),
      "example_4_3_cost");
}

int main() {
  example::Checker check;
  const double rate = limit_rate(settings.rate), second_rate = limit_rate(settings.second_rate);
  Matrix X(state_count, 2), Y(state_count, 1);
  for (gn::Index state = 0; state < state_count; ++state) {
    const gn::Index i = state / settings.level_count, j = state % settings.level_count;
    X.row(state) << static_cast<double>(i) + 0.5, static_cast<double>(j) + 0.5;  // The centers of the levels.
    Y(state, 0) = targets[i * std::ssize(targets) / settings.level_count];
  }
  X *= 0.4 / settings.level_count;
  const Matrix C = show_addressing(check, X);

  check.begin_section("Learning from zero, with the states in order (the textbook ends before training)");
  gn::Cmac<double> cmac = make_cmac(), first = cmac, second = cmac;
  train_cmac(cmac, X, Y, rate, 1);
  const Matrix early_weights = cmac.weights();
  draw_states(cmac.predict(X), "The output after one epoch", "one_pass");
  const std::vector<double> first_errors = train_cmac(first, X, Y, rate, 1000),
                            second_errors = train_cmac(second, X, Y, second_rate, 1000);
  if (rate > 0) gn::train(cmac, X, Y, gn::Lms{.rate = rate}, {.epochs = 200, .shuffle = false});
  if (is_textbook) {
    check.expect_ours("weights after one epoch at rate 0.5",
                      {1.957879, 0.900217, -0.011594, -0.012904, 0.666667, 1.308642, 0.248444, 0.609846,
                       0.936214, 0.973708, 0.481906, 0.441771},
                      early_weights, 5e-7);
    check.expect_ours("epochs to 1e-6 at rate 0.5", 73, static_cast<double>(first_errors.size()));
    check.expect_ours("epochs to 1e-6 at rate 1", 35, static_cast<double>(second_errors.size()));
    check.expect_ours("6 times the final weights", {11, 11, -1, -1, 11, 11, -1, -1, 2, 2, 8, 8},
                      6 * cmac.weights(), 1e-9);
  } else {
    for (const auto& [each_rate, errors] :
         {std::pair(rate, first_errors), std::pair(second_rate, second_errors)})
      std::println("  rate {}: maximum error {:.2g} after {} epochs", each_rate, errors.back(),
                   errors.size());
  }
  draw_states(cmac.predict(X), std::format("The learned surface, {} weights", C.cols()), "surface");

  gn::Cmac<double> hashed = make_cmac(settings.hash_size);
  check.begin_section(
      std::format("Hashed into {} weights: cells that share a slot are indistinguishable", hashed.slots()));
  const std::vector<double> hashed_errors = train_cmac(hashed, X, Y, rate, first_errors.size());
  const gn::Collisions collisions = gn::collisions(hashed, X);
  std::println("  {} of the {} cells share a slot; the maximum error stays at {:.2f}", collisions.colliding,
               collisions.cells, hashed_errors.back());
  Matrix H = Matrix::Zero(C.cols(), hashed.slots());
  for (gn::Index cell = 0; cell < H.rows(); ++cell) H(cell, gn::slot_of(hashed, cell)) = 1;
  const Matrix cell_weights = H.lazyProduct(hashed.weights()), outputs = C.lazyProduct(cell_weights);
  check.expect_at_most("distance of the output from C H W", 1e-9,
                       (outputs - hashed.predict(X.topRows(C.rows()))).norm());
  draw_states(hashed.predict(X), std::format("The learned surface, {} hashed weights", hashed.slots()),
              "hashed");

  gn::Plot error_plot({.title = "The maximum error", .x_label = "epoch", .log_y = true});
  error_plot.history(first_errors, {.label = std::format("rate {}", rate)})
      .history(second_errors, {.label = std::format("rate {}", second_rate)})
      .history(hashed_errors, {.label = std::format("rate {}, {} hashed weights", rate, hashed.slots())});
  example::save_figure(error_plot, "example_4_3_errors");
  show_hashing_cost(X, Y);
  return check.print_summary();
}
