// The options for training on a table.
#pragma once

#include <functional>

#include "ganglion/io/table/options.hpp"
#include "ganglion/train/options.hpp"

namespace ganglion {

/// Receives each note as it is made, such as which column is left out and why.
using NoteCallback = std::function<void(const std::string&)>;

enum class Task {
  automatic,  ///< Classification for text, codes, or up to 10 integers that recur; otherwise regression.
  regression,
  classification
};

constexpr auto enumerator_names(Task) { return std::array{"automatic", "regression", "classification"}; }

struct TableModelOptions {
  std::vector<std::string> inputs{};   ///< The columns to use. By default, all that can be.
  std::vector<std::string> ignored{};  ///< Columns to leave out.
  Task task = Task::automatic;
  std::vector<Index> hidden{};  ///< The units in each hidden layer. By default, chosen from the data.
  TrainOptions training{};      ///< Sample weights are for the table's rows.
  NoteCallback on_note{};
};

/// Which rows a model is scored on.
enum class Split {
  automatic,  ///< Later rows if the table is a time series, and otherwise random ones.
  random,
  later  ///< The last rows, by the time column or else in the table's order.
};

constexpr auto enumerator_names(Split) { return std::array{"automatic", "random", "later"}; }

struct SplitOptions {
  Split split = Split::automatic;
  std::string time_column{};   ///< Numbers or dates. The model is scored on the latest rows.
  std::string group_column{};  ///< The model is scored on groups that it has not seen. It is no input.
  /// The fraction of rows to score on. By default a fifth, or for a small table all rows by cross-validation.
  std::optional<double> holdout{};
};

struct TableMapOptions {
  std::vector<std::string> inputs{};   ///< The columns to use. By default, all of numbers.
  std::vector<std::string> ignored{};  ///< Columns to leave out.
  /// A column to describe the nodes with, and not to learn. By default the first of categories, unless
  /// `inputs` is set.
  std::string label{};
  Index grid_rows = 0, grid_columns = 0;  ///< Of the hexagonal grid. By default, chosen from the data.
  Index cluster_count = 0;                ///< By default, the number of separate groups.
  TrainOptions training{};
  NoteCallback on_note{};
};

}  // namespace ganglion
