// The textbook's example 4.2: a self-organizing map with 3 inputs and a line of 9 nodes.
#include <format>
#include <ganglion/som.hpp>

#include "support/example.hpp"

namespace {

using Matrix = gn::Matrix<double>;

struct Settings {
  gn::Index input_count, node_count;
  double radius;
  double single_rate, joint_rate;  ///< For one pattern alone, and for all patterns in order.
  std::int64_t single_epochs, joint_epochs;
  bool operator==(const Settings&) const = default;
};

// Change these freely. The trained weights are checked only under the textbook's settings.
const Settings settings{.input_count = 3,
                        .node_count = 9,
                        .radius = 1,
                        .single_rate = 0.5,
                        .joint_rate = 0.6,
                        .single_epochs = 20,
                        .joint_epochs = 1000};
// The rates and the epoch counts are not printed; these values are derived.
const bool is_textbook = settings == Settings{3, 9, 1, 0.5, 0.6, 20, 1000};

/// One column per node: the printed weights, and random ones where the map is larger than the textbook's.
Matrix make_initial_weights() {
  const Matrix printed{{0.1122, 0.0147, 0.2816, 0.7839, 0.9028, 0.8289, 0.5208, 0.4608, 0.4435},
                       {0.4433, 0.6641, 0.2618, 0.9862, 0.4511, 0.1663, 0.7181, 0.4453, 0.3663},
                       {0.4668, 0.7241, 0.7085, 0.4733, 0.8045, 0.3939, 0.5692, 0.0877, 0.3025}};
  Matrix weights = gn::Random(1).uniform_matrix<double>(settings.input_count, settings.node_count, 0, 1);
  const gn::Index rows = std::min(weights.rows(), printed.rows()),
                  columns = std::min(weights.cols(), printed.cols());
  weights.topLeftCorner(rows, columns) = printed.topLeftCorner(rows, columns);
  return weights;
}

/// Trains from the initial weights. The best-matching unit and the nodes within the radius learn at the full
/// `rate`.
gn::Som<double> train_som(const Matrix& patterns, double rate, std::int64_t epoch_count) {
  gn::Som<double> som(settings.input_count, gn::Grid::line(settings.node_count),
                      {.neighbourhood = gn::Neighbourhood::bubble});
  som.set_weights(make_initial_weights().transpose());
  gn::train(som, patterns, gn::OnlineSom{.rate = rate, .radius = settings.radius},
            {.epochs = epoch_count, .shuffle = false});
  return som;
}

std::vector<std::string> make_numbered_names(const std::string& prefix, gn::Index count) {
  std::vector<std::string> names;
  for (gn::Index number = 1; number <= count; ++number) names.push_back(prefix + std::to_string(number));
  return names;
}

void draw_weights(const Matrix& weights, const std::string& title, const std::string& name) {
  gn::Plot plot({.title = title,
                 .x_label = "node",
                 .height = 220,
                 .y_down = true,
                 .x_names = make_numbered_names("", weights.cols()),
                 .y_names = make_numbered_names("w", weights.rows())});
  const Matrix rounded = (weights.array() * 100).round() / 100;
  example::save_figure(plot.heat_map(rounded, {.range = gn::Range{0, 1}, .numbers = true}),
                       "example_4_2_" + name);
}

/// Compares each row with the printed one under the textbook's settings, and else only prints it.
void report_rows(example::Checker& check, const std::string& label, const Matrix& printed,
                 const Matrix& computed) {
  const Matrix rounded = (computed.array() * 1e4).round() / 1e4;  // The textbook prints four decimals.
  for (gn::Index row = 0; row < rounded.rows(); ++row) {
    const std::string row_label = label + " " + std::to_string(row + 1);
    if (is_textbook) {
      check.expect_printed(row_label, printed.row(row), rounded.row(row), 1e-9);
    } else {
      std::printf("  %s: %s\n", row_label.c_str(), example::format_point(rounded.row(row)).c_str());
    }
  }
}

}  // namespace

int main() {
  example::Checker check;
  const Matrix patterns = Matrix::Identity(settings.input_count, settings.input_count);
  draw_weights(make_initial_weights(), "Before training", "start");

  // The last two patterns, each with the first of the three nodes that the textbook's map gives it.
  for (const auto& [input_index, first_node] :
       {std::pair(settings.input_count - 1, 1), std::pair(settings.input_count - 2, 6)}) {
    if (input_index < 0) continue;
    const Matrix pattern = patterns.row(input_index);
    const std::string name = example::format_point(pattern);
    check.begin_section(
        std::format("{} alone, {} steps at rate {}: only its winner's neighborhood converges to it", name,
                    settings.single_epochs, settings.single_rate));
    Matrix printed = make_initial_weights();
    if (is_textbook) printed.middleCols(first_node, 3) = pattern.transpose().replicate(1, 3);
    const Matrix weights =
        train_som(pattern, settings.single_rate, settings.single_epochs).weights().transpose();
    report_rows(check, "weights from input", printed, weights);
    draw_weights(weights, "After " + name + " alone", "pattern_" + std::to_string(input_index + 1));
  }

  check.begin_section(
      std::format("All patterns in order, {} epochs at rate {}", settings.joint_epochs, settings.joint_rate));
  const Matrix printed{{0, 0, 1, 1, 1, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 1, 1, 1, 1}, {1, 1, 0, 0, 0, 0, 0, 0, 0}};
  const gn::Som<double> som = train_som(patterns, settings.joint_rate, settings.joint_epochs);
  report_rows(check, "weights from input", printed, som.weights().transpose());
  report_rows(check, "response to pattern", printed, gn::response(som, patterns));
  const example::ValueList initial_winners = train_som(patterns, 0, 1).winners(patterns).array() + 1,
                           final_winners = som.winners(patterns).array() + 1;
  if (is_textbook) {
    check.expect_derived("initial winners", {6, 8, 3}, initial_winners);
    check.expect_derived("final winners", {4, 7, 1}, final_winners);
  } else {
    std::printf("  winners: %s at first, and %s now\n", example::format_point(initial_winners).c_str(),
                example::format_point(final_winners).c_str());
  }
  draw_weights(som.weights().transpose(), "After all patterns", "all");
  std::puts(
      "\nThe textbook's layout depends on ties. As the neighbors' squared distances underflow to zero, each "
      "winner\n"
      "moves to a lower index. That requires distances computed from differences, and other rates give other "
      "layouts.");
  return is_textbook ? check.print_summary() : 0;
}
