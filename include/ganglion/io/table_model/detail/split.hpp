// Chooses the rows that a table model is scored on.
#pragma once

#include "ganglion/io/table_model/detail/training_table.hpp"

namespace ganglion::detail {

struct Fold {
  std::vector<Index> training_rows{}, test_rows{};
};

struct SplitPlan {
  std::vector<Fold> folds{};
  std::string description{};  ///< Of the test rows.
  /// For each row, a number that it shares with the rows whose errors are not independent of its own.
  std::vector<Index> blocks{};
  bool is_by_time = false;
};

/// The correlation of each value with the next.
inline double compute_autocorrelation(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  const Eigen::ArrayXd series = Eigen::ArrayXd::Map(values.data(), std::ssize(values));
  const Eigen::ArrayXd deviations = series - series.mean();
  const double squares = deviations.square().sum();
  return squares > 0
             ? (deviations.head(series.size() - 1) * deviations.tail(series.size() - 1)).sum() / squares
             : 0;
}

inline bool is_monotonic(const std::vector<double>& values) {
  return std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater());
}

inline bool is_evenly_spaced(const std::vector<double>& values) {
  constexpr double relative_tolerance = 0.05;
  for (std::size_t i = 2; i < values.size(); ++i) {
    const double step = values[1] - values[0];
    if (step == 0 || std::abs(values[i] - values[i - 1] - step) > relative_tolerance * std::abs(step))
      return false;
  }
  return true;
}

class SplitPlanner {
 public:
  SplitPlanner(const Table<double>& table, const TrainingTable& data, const SplitOptions& options,
               std::uint64_t seed)
      : table_(table), data_(data), options_(options), seed_(seed), file_order_(to_size(data.row_count())) {
    require_enumerator("split", options.split);
    if (options.holdout) require_fraction("holdout", *options.holdout);
    require(options.time_column.empty() || options.split != Split::random,
            "split: expected later rows with a time_column, got random");
    require(options.group_column.empty() || (options.time_column.empty() && options.split != Split::later),
            "group_column: expected no split by time with it, got one");
    std::ranges::iota(file_order_, 0);
  }

  SplitPlan make_plan() const {
    SplitPlan plan = choose_plan();
    for (const Fold& fold : plan.folds) {
      table_.text().require(fold.training_rows.size() >= 2 && !fold.test_rows.empty(),
                            "too few rows: ", fold.training_rows.size(), " to train on and ",
                            fold.test_rows.size(), " to hold out");
    }
    return plan;
  }

 private:
  static constexpr Index fold_count = 5, max_cross_validated_count = 2000;

  double holdout_fraction() const { return options_.holdout.value_or(1.0 / fold_count); }
  bool cross_validates() const { return !options_.holdout && data_.row_count() <= max_cross_validated_count; }

  SplitPlan choose_plan() const {
    if (!options_.group_column.empty()) return split_by_group(table_.column(options_.group_column));
    if (options_.split == Split::random) return split_at_random();
    if (!options_.time_column.empty()) {
      const Index c = table_.column(options_.time_column);
      const std::vector<double> times = read_times(c, table_.counts(c).texts > 0);
      return split_by_time(times, " by " + excerpt(table_.name(c)));
    }
    const bool is_series_in_file_order = has_serial_target(file_order_) && has_serial_input();
    for (const ColumnEncoding& column : data_.encoding.columns) {
      if (column.kind != ColumnKind::date || column.min == column.max) continue;
      const std::vector<double> times = read_times(table_.column(column.name), true);
      if (options_.split == Split::later || is_monotonic(times) || has_serial_target(sort_rows(times)) ||
          has_serial_target(file_order_))
        return split_by_time(times, " by " + excerpt(column.name));
    }
    if (options_.split == Split::later || is_series_in_file_order)
      return split_by_time({file_order_.begin(), file_order_.end()}, "");
    return split_at_random();
  }

  /// A missing time counts as the earliest, so that its row is not scored.
  std::vector<double> read_times(Index c, bool has_dates) const {
    const Eigen::VectorXd values = has_dates ? DateColumn(table_, c).read_dates(DateOrder::automatic).days
                                             : Eigen::VectorXd(table_.values().col(c));
    std::vector<double> times;
    times.reserve(data_.table_rows.size());
    for (const Index row : data_.table_rows)
      times.push_back(is_finite(values[row]) ? values[row] : std::numeric_limits<double>::lowest());
    return times;
  }

  std::vector<Index> sort_rows(const std::vector<double>& times) const {
    std::vector<Index> order = file_order_;
    std::ranges::stable_sort(order, {}, [&](Index row) { return times[to_size(row)]; });
    return order;
  }

  /// Whether a target resembles the one before it in this order, other than because the rows are sorted by
  /// it.
  bool has_serial_target(const std::vector<Index>& order) const {
    constexpr double min_correlation = 0.5, min_standard_score = 3;
    const auto count = static_cast<double>(order.size());
    const double threshold = std::max(min_correlation, min_standard_score / std::sqrt(count));
    if (data_.targets.has_classes()) {
      const Eigen::VectorXi labels = data_.targets.labels(order);
      Eigen::ArrayXd fractions = Eigen::ArrayXd::Zero(std::ssize(data_.targets.classes));
      for (const int label : labels) fractions[label] += 1 / count;
      const Index change_count =
          (labels.head(labels.size() - 1).array() != labels.tail(labels.size() - 1).array()).count();
      return change_count >= 2 * fractions.size() &&
             static_cast<double>(change_count) < (1 - threshold) * (1 - fractions.square().sum()) * count;
    }
    for (Index j = 0; j < data_.outputs.cols(); ++j) {
      const std::vector<double> values = gather_finite(data_.outputs.col(j)(order).eval());
      if (!is_monotonic(values) && compute_autocorrelation(values) > threshold) return true;
    }
    return false;
  }

  /// Whether some input tells a row's neighbors in the file: a clock, or a series that moves slowly. A column
  /// that the rows are merely sorted by is neither.
  bool has_serial_input() const {
    constexpr double min_correlation = 0.75;
    return std::ranges::any_of(data_.encoding.columns, [&](const ColumnEncoding& column) {
      if (column.kind != ColumnKind::number) return false;
      const std::vector<double> values = gather_finite(table_.values().col(table_.column(column.name)));
      return is_monotonic(values) ? is_evenly_spaced(values)
                                  : compute_autocorrelation(values) > min_correlation;
    });
  }

  SplitPlan split_by_time(const std::vector<double>& times, const std::string& suffix) const {
    constexpr Index block_count = 5;
    const std::vector<Index> order = sort_rows(times);
    const Index test_count = std::clamp<Index>(
        std::lround(holdout_fraction() * static_cast<double>(order.size())), 1, data_.row_count());
    // Rows of one time stay together.
    const auto get_time = [&](Index row) { return times[to_size(row)]; };
    auto [first, last] = std::ranges::equal_range(order, get_time(order.end()[-test_count]), {}, get_time);
    if (first == order.begin()) first = last;
    SplitPlan plan{
        {{{order.begin(), first}, {first, order.end()}}}, "later rows" + suffix, file_order_, true};
    for (auto row = first; row != order.end(); ++row)
      plan.blocks[to_size(*row)] = (row - first) * block_count / (order.end() - first);
    return plan;
  }

  SplitPlan split_by_group(Index c) const {
    ColumnVariants texts = table_.read_variants(c);
    const Index group_count =
        std::ssize(table_.assign_classes(texts, c)) + 1;  // The first is the missing value.
    const Eigen::VectorXi labels = texts.gather_labels();
    SplitPlan plan{.description = "rows of held-out groups of " + excerpt(table_.name(c))};
    std::vector<std::vector<Index>> groups(to_size(group_count));
    for (const Index row : file_order_) {
      plan.blocks.push_back(labels[data_.table_rows[to_size(row)]] + 1);
      groups[to_size(plan.blocks.back())].push_back(row);
    }
    std::erase_if(groups, [](const std::vector<Index>& group) { return group.empty(); });
    require(groups.size() >= 2, "group_column: expected at least 2 groups, got ", groups.size());
    Random(seed_).shuffle(groups);
    const Index count = std::ssize(groups);
    // A fifth of a few groups would say little, however many rows they have.
    constexpr Index min_holdout_group_count = 100;
    const bool has_folds = cross_validates() || (!options_.holdout && count < min_holdout_group_count);
    const Index holdout_count =
        std::clamp<Index>(std::lround(holdout_fraction() * static_cast<double>(count)), 1, count - 1);
    plan.folds.resize(to_size(has_folds ? std::min(fold_count, count) : 1));
    for (Index index = 0; Fold& fold : plan.folds) {
      for (Index g = 0; g < count; ++g) {
        const bool is_test = has_folds ? g % fold_count == index : g < holdout_count;
        (is_test ? fold.test_rows : fold.training_rows).append_range(groups[to_size(g)]);
      }
      ++index;
    }
    return plan;
  }

  SplitPlan split_at_random() const {
    const Dataset<float> dataset = data_.targets.has_classes()
                                       ? Dataset<float>(data_.rows.inputs, data_.targets.labels)
                                       : Dataset<float>(data_.rows.inputs, data_.outputs);
    const auto list_rows = [](const Dataset<float>& subset) {
      std::vector<Index> rows(to_size(subset.row_count()));
      for (Index i = 0; i < subset.row_count(); ++i) rows[to_size(i)] = subset.table_row(i);
      return rows;
    };
    SplitPlan plan{.description = "held-out rows", .blocks = file_order_};
    for (const auto& [training, test] :
         cross_validates() ? dataset.make_folds(std::min(fold_count, data_.row_count()), seed_)
                           : std::vector{dataset.split(holdout_fraction(), seed_)})
      plan.folds.push_back({list_rows(training), list_rows(test)});
    return plan;
  }

  const Table<double>& table_;
  const TrainingTable& data_;
  const SplitOptions& options_;
  std::uint64_t seed_;
  std::vector<Index> file_order_;
};

}  // namespace ganglion::detail
