// A program for your own table: it trains a self-organizing map on the standardized columns, writes each
// row's node and cluster, and draws a report. With no arguments it runs on a sample of wines.
#include "tabular/map_report.hpp"

using namespace tabular;

struct MapArguments : Arguments {
  std::string label;
  std::vector<gn::Index> grid;
  gn::Index clusters = 0;
};

gn::TableMap train_map(const Table& table, const MapArguments& arguments, Log& log) {
  const bool has_grid = !arguments.grid.empty();
  gn::TableMap map = gn::train_table_map(table, {.inputs = arguments.inputs,
                                                 .ignored = arguments.ignored,
                                                 .label = arguments.label,
                                                 .grid_rows = has_grid ? arguments.grid[0] : 0,
                                                 .grid_columns = has_grid ? arguments.grid[1] : 0,
                                                 .cluster_count = arguments.clusters,
                                                 .training = make_train_options(arguments),
                                                 .on_note = log.make_note_callback()});
  const gn::Som<float>& som = map.som();
  const gn::Matrix<float> X = map.encode_inputs(table);
  log("Trained a map of {} x {} nodes on {} standardized columns", som.grid().rows(), som.grid().columns(),
      X.cols());
  const std::string summary = std::format("{} cluster{}; quantization error {:.3}, topographic error {:.3}",
                                          map.cluster_count(), map.cluster_count() == 1 ? "" : "s",
                                          gn::quantization_error(som, X), gn::topographic_error(som, X));
  log("{}", summary);
  if (!arguments.save.empty()) gn::save(map, arguments.save);

  gn::Page page("A map of " + fs::path(arguments.file).filename().string());
  page.paragraph(summary);
  draw_overview(map, X, page);
  add_cluster_table(map, table, page);
  draw_component_planes(map, page);
  page.heading("What was done").preformatted(log.text()).save(arguments.report);
  log("Wrote {}the report to {}", arguments.save.empty() ? "" : "the map to " + arguments.save + " and ",
      arguments.report);
  return map;
}

void write_rows(const gn::TableMap& map, const Table& table, const std::string& output, Log& log) {
  const gn::MapAssignments rows = map.assign_rows(table);
  const int column_count = static_cast<int>(map.som().grid().columns());
  gn::Sheet sheet;
  sheet.add(table);
  // A row without measurements has no node, and its cells stay empty.
  const auto add_indices = [&](const char* name, const auto& get_index) {
    Strings cells;
    for (const int node : rows.nodes) cells.push_back(node < 0 ? "" : std::to_string(get_index(node)));
    sheet.add_text(make_unique_name(table, name), std::move(cells));
  };
  add_indices("node", std::identity());
  add_indices("node row", [&](int node) { return node / column_count; });
  add_indices("node column", [&](int node) { return node % column_count; });
  add_indices("cluster", [&](int node) { return map.node_clusters()[node]; });
  sheet.add({make_unique_name(table, "distance")}, rows.distances);
  gn::write_table(sheet, output, choose_output_format(table.format(), output));
  log("Wrote the rows to {}", output);
}

void run_map(MapArguments arguments) {
  const bool is_training = arguments.model.empty();
  require(is_training || !arguments.file.empty(), "name a file; see --help");
  if (arguments.file.empty()) arguments.file = SAMPLE_TABLE;
  set_default_path(arguments.output, arguments.file, ".map.csv");
  if (is_training) set_default_path(arguments.report, arguments.file, ".map.html");
  const Strings outputs{arguments.output, arguments.report, arguments.save};
  require_safe_outputs({arguments.file, arguments.model}, outputs);
  require(arguments.grid.empty() || arguments.grid.size() == 2,
          "--grid: expected rows and columns, as in 12,16");

  Log log(outputs);
  const Table table = is_training ? load_table(arguments.file, arguments.table, log)
                                  : load_new_rows(arguments.file, arguments.table, log);
  write_rows(is_training ? train_map(table, arguments, log) : gn::load<gn::TableMap>(arguments.model), table,
             arguments.output, log);
}

int main(int argc, char** argv) {
  constexpr gn::Index max_cluster_count = 100;
  CommandLine command_line(
      "map",
      "Trains a self-organizing map on a table and finds clusters, or assigns rows to a saved map.\n"
      "  map data.csv --save groups.json\n"
      "  map new.csv --model groups.json\n");
  MapArguments arguments;
  add_common_options(command_line, arguments);
  command_line.add_text("--label", arguments.label, "A column to show on the map, and not to learn");
  command_line.add_sizes("--grid", arguments.grid, "Rows and columns of nodes, as in 12,16");
  command_line.add_number("--clusters", arguments.clusters,
                          "The number of clusters; by default, chosen from the data", 1, max_cluster_count);
  return command_line.run_program(argc, argv, [&] {
    if (!arguments.model.empty()) require_no_training(command_line, {"--label", "--grid", "--clusters"});
    run_map(arguments);
  });
}
