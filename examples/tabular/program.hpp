// What the programs fit and map share: their table options, their output files and their messages.
#pragma once

#include <sys/stat.h>

#include <ganglion/io/page.hpp>
#include <ganglion/io/table.hpp>
#include <ganglion/io/table_model/options.hpp>
#include <ganglion/train/progress_bar.hpp>

#include "tabular/command_line.hpp"

namespace gn = ganglion;
namespace fs = std::filesystem;

namespace tabular {

using Table = gn::Table<double>;

constexpr std::size_t to_size(gn::Index index) { return static_cast<std::size_t>(index); }

template <class... Values>
void require(bool condition, std::format_string<const Values&...> message, const Values&... values) {
  if (!condition) throw std::runtime_error(std::format(message, values...));
}

struct Arguments {
  std::string file, report, output, save, model;
  Strings inputs, ignored;
  gn::TableOptions table;
  std::uint64_t seed = 0;
  std::int64_t epochs = 0;  ///< 0 for the library's default.
};

/// The enumerator that has this name.
template <gn::NamedEnum Enum>
Enum parse_enumerator(const std::string& name) {
  constexpr auto names = enumerator_names(Enum{});
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

inline gn::TrainOptions make_train_options(const Arguments& arguments) {
  gn::TrainOptions options{.seed = arguments.seed, .callback = gn::ProgressBar()};
  if (arguments.epochs > 0) options.epochs = arguments.epochs;
  return options;
}

/// Rejects the options that only training takes.
inline void require_no_training(const CommandLine& command_line, Strings names) {
  names.append_range(Strings{"--input", "--ignore", "--report", "--seed", "--epochs", "--save"});
  for (const std::string& name : names)
    require(!command_line.has_option(name), "{} is for training, and --model uses a trained model", name);
}

inline void add_common_options(CommandLine& command_line, Arguments& arguments) {
  constexpr std::int64_t max_epochs = 1'000'000'000;
  command_line.add_path("file", arguments.file, "A CSV or TSV file; without one, a sample of wines");
  command_line.add_texts("--input", arguments.inputs, "Use only these columns; may be repeated");
  command_line.add_texts("--ignore", arguments.ignored, "Leave out this column; may be repeated");
  command_line.add_path("--report", arguments.report, "Where to write the HTML report");
  command_line.add_path("--output", arguments.output, "Where to write the rows with their results");
  command_line.add_path("--save", arguments.save, "Where to write the model");
  command_line.add_path("-m,--model", arguments.model,
                        "Apply this saved model to the file, and do not train");
  command_line.add_number("--seed", arguments.seed, "The seed of all random numbers", 0);
  command_line.add_number("--epochs", arguments.epochs, "The maximum number of passes over the rows", 1,
                          max_epochs);

  gn::TableOptions& table = arguments.table;
  const auto add_missing_marker = [&table, is_first = true](const std::string& marker) mutable {
    if (std::exchange(is_first, false)) table.missing.clear();
    table.missing.push_back(marker);
  };
  for (CLI::Option* option : {
           command_line.add_choice("--separator", {",", ";", "|", "tab", "space"}, "The cell separator",
                                   [&table](const std::string& value) {
                                     table.separator = value == "tab"     ? '\t'
                                                       : value == "space" ? ' '
                                                                          : value[0];
                                   }),
           command_line.add_choice("--decimal", {".", ","}, "The decimal mark",
                                   [&table](const std::string& value) { table.decimal = value[0]; }),
           command_line.add_choice("--header", {"yes", "no"}, "Whether the first row holds names",
                                   [&table](const std::string& value) { table.header = value == "yes"; }),
           command_line.add_choice("--match_case,--match-case", {"yes", "no"},
                                   "Whether a and A are different classes",
                                   [&table](const std::string& value) { table.match_case = value == "yes"; }),
           command_line.add_choice("--date_order,--date-order", {"year_first", "day_first", "month_first"},
                                   "The order in a date such as 01/02/03",
                                   [&table](const std::string& value) {
                                     table.date_order = parse_enumerator<gn::DateOrder>(value);
                                   }),
           command_line.add_number("--skip", table.skip, "Lines to skip at the top", 0),
           command_line
               .add_option("--missing",
                           "A marker of missing values, in place of NA and the like; may be repeated",
                           add_missing_marker)
               ->take_all(),
       }) {
    option->group("Where the file is ambiguous");
  }
}

/// Whether `path` is the file or pipe that standard output is redirected to.
inline bool is_redirected_stdout(const std::string& path) {
  struct stat file{}, output{};
  // Windows gives every file the inode 0.
  return stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 && !S_ISCHR(file.st_mode) &&
         file.st_ino != 0 && file.st_ino == output.st_ino && file.st_dev == output.st_dev;
}

/// Prints each message as a line, and keeps it for the report.
class Log {
 public:
  /// Messages go to standard error if one of the outputs is standard output.
  explicit Log(const Strings& outputs)
      : stream_(std::ranges::any_of(outputs, is_redirected_stdout) ? std::cerr : std::cout) {}

  template <class... Values>
  void operator()(std::format_string<const Values&...> message, const Values&... values) {
    const std::string line = std::format(message, values...) + '\n';
    stream_ << line << std::flush;
    text_ += line;
  }

  /// Logs the library's notes, indented.
  gn::NoteCallback make_note_callback() {
    return [this](const std::string& note) { (*this)("  {}", note); };
  }

  const std::string& text() const { return text_; }

 private:
  std::ostream& stream_;
  std::string text_;
};

/// Checks before any work is done that each output is writable, and replaces neither an input nor another
/// output.
inline void require_safe_outputs(const Strings& inputs, const Strings& outputs) {
  std::vector<fs::path> used_paths;
  for (const std::string& input : inputs) {
    if (!input.empty() && fs::is_regular_file(input)) used_paths.emplace_back(input);
  }
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    gn::require_writable(output);
    if (fs::is_other(output)) continue;
    // A dangling link stands for the file that writing to it would create.
    fs::path path = fs::absolute(output);
    while (fs::is_symlink(path) && !fs::exists(path)) path = path.parent_path() / fs::read_symlink(path);
    if (!fs::exists(path)) path = fs::weakly_canonical(path);
    for (const fs::path& used_path : used_paths) {
      std::error_code ignored;
      require(path != used_path && !fs::equivalent(path, used_path, ignored),
              "{}: would replace a file that this run reads or writes; choose another name", output);
    }
    used_paths.push_back(path);
  }
}

/// Gives an unset `output` the stem of `input` plus `suffix`, in the working directory.
inline void set_default_path(std::string& output, const std::string& input, const std::string& suffix) {
  if (output.empty()) output = fs::path(input).stem().string() + suffix;
}

inline Table load_table(const std::string& file, const gn::TableOptions& options, Log& log) {
  Table table = gn::read_table<double>(file, options);
  log("Read {} rows of {} columns from {}", table.rows(), table.columns(),
      fs::path(file).filename().string());
  for (const std::string& note : table.notes()) log("  {}", note);
  return table;
}

/// A file to apply a model to, of which every row needs a result.
inline Table load_new_rows(const std::string& file, gn::TableOptions options, Log& log) {
  options.keep_totals = true;
  return load_table(file, options, log);
}

/// `name`, with a number after it if the table already has such a column.
inline std::string make_unique_name(const Table& table, const std::string& name) {
  std::string candidate = name;
  for (int number = 2; table.has(candidate); ++number) candidate = std::format("{} {}", name, number);
  return candidate;
}

/// Adds the column that names each row's inputs that are unlike the training data.
inline void add_out_of_range_columns(gn::Sheet& sheet, const Table& table,
                                     const std::vector<Strings>& columns, Log& log) {
  const auto cells =
      columns | std::views::transform([](const Strings& names) { return join_strings(names, "; "); });
  const std::string name = make_unique_name(table, "out_of_range_columns");
  sheet.add_text(name, std::ranges::to<Strings>(cells));
  if (const auto count = std::ssize(columns) - std::ranges::count_if(columns, &Strings::empty); count > 0)
    log("  {} rows have a value far from the training data, or a missing or new category; see {}", count,
        name);
}

/// The input's format, with a separator that suits the extension of `output`.
inline gn::TableFormat choose_output_format(gn::TableFormat format, const fs::path& output) {
  if (output.extension() == ".tsv") return {'\t', format.decimal};
  return {format.separator == ';' || format.decimal == ',' ? ';' : ',', format.decimal};
}

}  // namespace tabular
