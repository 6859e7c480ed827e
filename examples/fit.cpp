// A program for your own table: it trains a regression or a classifier, scores it on rows held out, saves the
// model and writes a report, and it predicts for new rows. With no arguments it runs on a sample of wines.
#include <ganglion/io/table_model/onnx.hpp>

#include "tabular/fit_report.hpp"

using namespace tabular;

struct FitArguments : Arguments {
  Strings targets;
  std::string predict, onnx, c;
  gn::Task task = gn::Task::automatic;
  std::vector<gn::Index> hidden;
  gn::SplitOptions split;
};

gn::TableModel train_model(const Table& table, const FitArguments& arguments, Log& log) {
  gn::TableEvaluation evaluation = gn::evaluate_table_model(table, arguments.targets,
                                                            {.inputs = arguments.inputs,
                                                             .ignored = arguments.ignored,
                                                             .task = arguments.task,
                                                             .hidden = arguments.hidden,
                                                             .training = make_train_options(arguments),
                                                             .on_note = log.make_note_callback()},
                                                            arguments.split);
  const gn::TableModel& model = evaluation.model;
  const auto sizes =
      model.network().sizes() | std::views::transform([](gn::Index size) { return std::to_string(size); });
  log("Trained a {} {} on {} rows", join_strings(std::ranges::to<Strings>(sizes), "-"),
      model.is_classifier() ? "classifier" : "regression", evaluation.training_row_count);
  log("  {}", (std::ostringstream() << std::setprecision(4) << evaluation.report).str());
  gn::save(model, arguments.save);

  gn::Page page(join_strings(model.names().outputs, ", ") + " from " +
                fs::path(arguments.file).filename().string());
  (model.is_classifier() ? report_classifier : report_regression)(evaluation, page, log);
  page.heading("The model");
  draw_influences(model, table, page);
  draw_training(evaluation.report, page);
  page.heading("What was done").preformatted(log.text()).save(arguments.report);
  log("Wrote the model to {} and the report to {}", arguments.save, arguments.report);
  return std::move(evaluation.model);
}

/// Adds a column with the digits of a float, unless the values differ by too little for that.
void add_rounded_column(gn::Sheet& sheet, const std::string& name, const Eigen::VectorXd& values) {
  constexpr double max_relative_error = 1e-6;
  const Eigen::VectorXf rounded = values.cast<float>();
  const double error = (rounded.cast<double>() - values).cwiseAbs().maxCoeff();
  error <= max_relative_error*(values.maxCoeff() - values.minCoeff()) ? sheet.add({name}, rounded)
                                                                      : sheet.add({name}, values);
}

void write_predictions(const gn::TableModel& model, const Table& table, const std::string& output, Log& log) {
  const gn::Names& names = model.names();
  const gn::TablePredictions predictions = model.predict_rows(table);
  if (predictions.filled_count > 0)
    log("  filled {} missing inputs with their training means", predictions.filled_count);
  gn::Sheet sheet;
  sheet.add(table);
  const auto add_columns = [&](const std::string& prefix, const Strings& suffixes) {
    for (gn::Index j = 0; const std::string& suffix : suffixes)
      add_rounded_column(sheet, make_unique_name(table, prefix + suffix), predictions.values.col(j++));
  };
  if (!model.is_classifier()) {
    add_columns("predicted ", names.outputs);
  } else {
    sheet.add_labels(make_unique_name(table, "predicted " + names.outputs[0]), predictions.labels,
                     names.classes);
    if (model.network().activation(model.network().layers() - 1) == gn::Activation::softmax) {
      add_rounded_column(sheet, make_unique_name(table, "probability"),
                         predictions.values.rowwise().maxCoeff());
      add_columns("probability ", names.classes);
    }
  }
  add_out_of_range_columns(sheet, table, predictions.out_of_range_columns, log);
  gn::write_table(sheet, output, choose_output_format(table.format(), output));
  log("Wrote the predictions to {}", output);
}

/// The targets as part of a file name. Where that loses characters, a hash of the exact names follows, so
/// that different targets get different files.
std::string make_file_stem(const Strings& targets) {
  constexpr std::size_t max_length = 100;
  std::string stem;
  for (const unsigned char c : join_strings(targets, "_")) {
    if (stem.size() >= max_length && (c & 0xC0) != 0x80) break;  // Not inside a UTF-8 character.
    const bool is_safe = std::isalnum(c) || c == '_' || c >= 0x80;
    if (is_safe || !stem.ends_with('_')) stem += is_safe ? static_cast<char>(c) : '_';
  }
  // The program map writes its report to FILE.map.html.
  if (targets == Strings{stem} && stem != "map") return stem;
  std::uint32_t hash = 2166136261;  // FNV-1a.
  for (const unsigned char c : join_strings(targets, {"\0", 1})) hash = (hash ^ c) * 16777619;
  if (stem.ends_with('_')) stem.pop_back();
  return std::format("{}-{:08x}", stem, hash);
}

void run_fit(FitArguments arguments) {
  if (arguments.file.empty()) {
    require(arguments.targets.empty() && arguments.model.empty(), "name a file; see --help");
    arguments.file = SAMPLE_TABLE;
    arguments.targets = {"cultivar"};
  }
  const bool is_training = arguments.model.empty();
  require(!is_training || !arguments.targets.empty(),
          "give --target to train, or --model to predict; see --help");
  if (is_training) {
    const std::string stem = '.' + make_file_stem(arguments.targets);
    set_default_path(arguments.save, arguments.file, stem + ".json");
    set_default_path(arguments.report, arguments.file, stem + ".html");
  }
  // With --output alone, the predictions are for the rows that were read.
  if (arguments.predict.empty() && (!is_training || !arguments.output.empty()))
    arguments.predict = arguments.file;
  if (!arguments.predict.empty()) set_default_path(arguments.output, arguments.predict, ".predictions.csv");
  const Strings outputs{arguments.save, arguments.report, arguments.output, arguments.onnx, arguments.c};
  require_safe_outputs({arguments.file, arguments.predict, arguments.model}, outputs);

  Log log(outputs);
  std::optional<Table> table;
  if (is_training) table = load_table(arguments.file, arguments.table, log);
  const gn::TableModel model = table ? train_model(*table, arguments, log)
                                     : gn::load<gn::TableModel>(arguments.model, {.convert = true});
  if (!arguments.onnx.empty()) gn::save_onnx(model, arguments.onnx);
  if (!arguments.c.empty()) gn::save_c(model, arguments.c);
  if (arguments.predict.empty()) return;
  if (!table || arguments.predict != arguments.file)
    table = load_new_rows(arguments.predict, arguments.table, log);
  write_predictions(model, *table, arguments.output, log);
}

int main(int argc, char** argv) {
  CommandLine command_line("fit",
                           "Trains a network on a table, or predicts with one.\n"
                           "  fit data.csv --target price\n"
                           "  fit new.csv --model data.price.json\n");
  FitArguments arguments;
  command_line.add_texts("-t,--target", arguments.targets,
                         "The column to learn; may be repeated for a regression");
  add_common_options(command_line, arguments);
  command_line.add_choice(
      "--task", {"regression", "classification"}, "By default, inferred from the target",
      [&](const std::string& value) { arguments.task = parse_enumerator<gn::Task>(value); });
  command_line.add_sizes("--hidden", arguments.hidden,
                         "Units in each hidden layer, as in 64,64 (default: up to 32)");
  double holdout = 0;
  command_line.add_number("--holdout", holdout,
                          "The fraction of rows to score on (default: 0.2, or cross-validation)", 0.001, 0.9);
  command_line.add_choice(
      "--split", {"random", "later"}, "Which rows to score on; by default, later ones for a time series",
      [&](const std::string& value) { arguments.split.split = parse_enumerator<gn::Split>(value); });
  command_line.add_text("--time", arguments.split.time_column,
                        "Score on the rows that are latest in this column");
  command_line.add_text("--group", arguments.split.group_column,
                        "Score on groups of this column that training has not seen");
  command_line.add_path("--predict", arguments.predict, "After training, predict for this table");
  command_line.add_path("--onnx", arguments.onnx, "Also export the model as ONNX");
  command_line.add_path("--c", arguments.c, "Also export the model as C");
  return command_line.run_program(argc, argv, [&] {
    if (!arguments.model.empty())
      require_no_training(command_line, {"--target", "--task", "--hidden", "--holdout", "--split", "--time",
                                         "--group", "--predict"});
    if (holdout > 0) arguments.split.holdout = holdout;
    run_fit(arguments);
  });
}
