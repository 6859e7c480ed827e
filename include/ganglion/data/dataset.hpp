#pragma once

#include "ganglion/core/arguments.hpp"
#include "ganglion/data/detail/row_groups.hpp"
#include "ganglion/kernel/copy.hpp"

#include <optional>
#include <vector>

namespace ganglion {
namespace detail {

/// Targets, or one label for each row, or neither.
template <class T>
struct TargetTable {
  TargetTable() = default;

  template <DenseData Data>
  explicit TargetTable(const Data& Y, Buffer<T>* value_staging = nullptr,
                       Buffer<int>* label_staging = nullptr) {
    if constexpr (std::is_integral_v<ScalarOf<Data>>) {
      labels = make_label_view(Y, label_staging);
    } else {
      values.emplace(Y, value_staging);
    }
  }

  std::optional<SharedView<T>> values;
  std::optional<SharedView<int>> labels;
};

/// The view itself if its rows are contiguous, and else a row-major copy.
template <class T>
SharedView<T> make_row_major(const SharedView<T>& view) {
  return view.row_major() ? view : SharedView<T>(kernel::copy_to_matrix(view));
}

/// The matrices behind a Dataset and all its subsets.
template <class T>
struct DataTables {
  SharedView<T> inputs;
  TargetTable<T> targets{};
  /// The sample weights divided by the largest one, so that their sums cannot overflow. Empty if there are
  /// none.
  SharedView<double> weights{};
  double max_weight = 1;
};

}  // namespace detail

template <class T>
struct DatasetSplit;

/// Rows of inputs with optional targets or labels and optional sample weights. It is immutable and owns a
/// copy of its data, which its copies, subsets and folds share. Every model's `train` takes one in place of X
/// and Y.
///
///     const gn::Dataset<float> data(X, labels);
///     for (const auto& [training, validation] : data.make_folds(5)) {
///       gn::Mlp<float> net({4, 8, 3}, {.output = gn::Activation::softmax});
///       gn::train(net, training);
///       std::println("{}", gn::accuracy(validation.labels(), net.classify(validation.inputs())));
///     }
template <class T>
class Dataset {
 public:
  using Scalar = T;

  /// Inputs alone, with one row a sample.
  explicit Dataset(const DenseData auto& X)
      : Dataset(Dataset(detail::DataTables<T>{detail::SharedView<T>(X)}).copy_tables()) {}

  /// Y holds one row of targets for each row of X, or one integer label from 0.
  Dataset(const DenseData auto& X, const DenseData auto& Y)
      : Dataset(Dataset(detail::DataTables<T>{detail::SharedView<T>(X), detail::TargetTable<T>(Y)})
                    .copy_tables()) {
    const auto& [values, label_column] = tables_.targets;
    if (label_column)
      detail::require_shape("labels", label_column->rows, label_column->columns, row_count(), 1);
    if (values) detail::require_rows("Y", values->rows, row_count());
  }

  /// For the library: uses the tables as they are, without copying or checking them.
  explicit Dataset(detail::DataTables<T> tables, Cluster cluster = {})
      : tables_(std::move(tables)), cluster_(std::move(cluster)) {
    count_rows();
  }

  // Copies are frequent in cold code, where inlining them only takes time to compile.
  GANGLION_NOINLINE Dataset(const Dataset&) = default;
  GANGLION_NOINLINE Dataset(Dataset&&) noexcept = default;
  GANGLION_NOINLINE Dataset& operator=(const Dataset&) = default;
  GANGLION_NOINLINE Dataset& operator=(Dataset&&) noexcept = default;
  GANGLION_NOINLINE ~Dataset() = default;

  Index row_count() const { return row_indices_ ? std::ssize(*row_indices_) : tables_.inputs.rows; }
  Index input_count() const { return tables_.inputs.columns; }
  bool has_targets() const { return tables_.targets.values.has_value(); }
  bool has_labels() const { return tables_.targets.labels.has_value(); }
  bool has_weights() const { return tables_.weights.data != nullptr; }

  /// Copies of the rows. Targets and labels are empty where there are none, and weights are 1.
  Matrix<T> inputs() const { return gather(tables_.inputs); }
  Matrix<T> targets() const { return has_targets() ? gather(*tables_.targets.values) : Matrix<T>(); }
  Eigen::VectorXi labels() const {
    return has_labels() ? detail::copy_labels("labels", gather(*tables_.targets.labels)) : Eigen::VectorXi();
  }
  Eigen::VectorXd weights() const {
    Eigen::VectorXd values(row_count());
    for (Index i = 0; i < row_count(); ++i) values[i] = weight(table_row(i)) * tables_.max_weight;
    return values;
  }

  /// The same rows with one weight of 0 or more for each. Only the weights' ratios matter.
  template <DenseData Data>
  Dataset with_weights(const Data& weights) const {
    const auto& values = detail::as_eigen(weights);
    detail::require_length("sample_weights", values, row_count());
    return apply_weights(
        detail::VectorArgument<double>("sample_weights", values.template cast<double>(), row_count()).data());
  }

  /// The rows at these indices, which may repeat, in this order.
  GANGLION_NOINLINE Dataset select_rows(std::vector<Index> indices) const {
    for (Index& index : indices) {
      detail::require_between("row index", index, 0, row_count() - 1);
      index = table_row(index);
    }
    Dataset subset = *this;
    subset.row_indices_ = std::make_shared<const std::vector<Index>>(std::move(indices));
    subset.count_rows();
    return subset;
  }

  /// Moves a random fraction of the rows, and of each class alike, to the validation set. Each class keeps at
  /// least one training row. Copies of a row, as merge_duplicates() finds them, stay together and count once.
  DatasetSplit<T> split(double validation_fraction, std::uint64_t seed = 0) const {
    detail::require_fraction("validation_fraction", validation_fraction);
    return hold_out(make_splitter().select_validation_rows(0, validation_fraction, seed));
  }

  /// Splits for cross-validation, whose validation sets are disjoint and hold each class alike. They cover
  /// every row but those that are alone in their class. Copies of a row stay together, so there is at most
  /// one fold for each distinct row.
  GANGLION_COLD std::vector<DatasetSplit<T>> make_folds(Index fold_count, std::uint64_t seed = 0) const {
    detail::require_between("fold_count", fold_count, 2, total_row_count_);
    const detail::RowSplitter splitter = make_splitter();
    fold_count = std::min(fold_count, splitter.group_count());
    std::vector<DatasetSplit<T>> folds;
    folds.reserve(detail::to_size(fold_count));
    for (Index fold = 0; fold < fold_count; ++fold)
      folds.push_back(
          hold_out(splitter.select_validation_rows(fold, 1 / static_cast<double>(fold_count), seed)));
    return folds;
  }

  /// The subset without copies, in which each row has the sum of its copies' weights. A copy equals an
  /// earlier row in its inputs and targets. Equal rows that chance explains, as in a table of a few discrete
  /// columns, are separate observations and all stay.
  Dataset merge_duplicates() const;

  // The rest is the interface for models. A table row is an index into tables(), and totals are over all
  // ranks.

  const detail::DataTables<T>& tables() const { return tables_; }
  const Cluster& cluster() const { return cluster_; }
  bool is_subset() const { return row_indices_ != nullptr; }
  Index table_row(Index index) const {
    return row_indices_ ? (*row_indices_)[detail::to_size(index)] : index;
  }
  int label(Index row) const { return (*tables_.targets.labels)(row, 0); }
  /// A table row's weight, relative to the largest.
  double weight(Index row) const { return has_weights() ? tables_.weights.data[row] : 1; }
  double total_weight() const { return total_weight_; }
  Index total_row_count() const { return total_row_count_; }
  /// The number of rows on lower ranks.
  Index rank_offset() const { return rank_offset_; }

  /// The same rows of other tables, which have as many rows as these, spread over the ranks of `cluster`.
  Dataset rebind(detail::DataTables<T> tables, const Cluster& cluster) const {
    Dataset result = *this;
    result.tables_ = std::move(tables);
    result.cluster_ = cluster;
    result.count_rows();
    return result;
  }

  /// Tables that own a row-major copy of exactly these rows.
  GANGLION_NOINLINE detail::DataTables<T> copy_tables() const {
    detail::DataTables<T> copy = tables_;
    const auto copy_table = [&]<class Value>(detail::SharedView<Value>& table) {
      if (is_subset() || !table.owns_data()) table = detail::SharedView<Value>(gather(table));
    };
    copy_table(copy.inputs);
    if (has_targets()) copy_table(*copy.targets.values);
    if (has_labels()) copy_table(*copy.targets.labels);
    if (has_weights()) copy_table(copy.weights);
    return copy;
  }

 private:
  GANGLION_NOINLINE void count_rows() {
    total_row_count_ = cluster_.total(row_count());
    rank_offset_ = cluster_.offset(row_count());
    double sum = has_weights() ? 0 : static_cast<double>(row_count());
    for (Index i = 0; has_weights() && i < row_count(); ++i) sum += weight(table_row(i));
    total_weight_ = cluster_.total(sum);
  }

  template <class Value>
  Matrix<Value> gather(const detail::View<Value>& table) const {
    if constexpr (std::is_same_v<Value, T>) {
      if (!is_subset()) return kernel::copy_to_matrix(table);
    }
    Matrix<Value> rows(is_subset() ? row_count() : table.rows, table.columns);
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < table.columns; ++j) rows(i, j) = table(table_row(i), j);
    }
    return rows;
  }

  Dataset apply_weights(const double* values) const;
  std::vector<Index> find_originals() const;
  detail::RowSplitter make_splitter() const;
  DatasetSplit<T> hold_out(const std::vector<char>& is_validation) const;

  detail::DataTables<T> tables_;
  Cluster cluster_;
  std::shared_ptr<const std::vector<Index>> row_indices_;
  Index total_row_count_ = 0, rank_offset_ = 0;
  double total_weight_ = 0;
};

template <DenseData Inputs, DenseData... Targets>
Dataset(const Inputs&, const Targets&...) -> Dataset<detail::ScalarOf<Inputs>>;

/// Two disjoint subsets of a Dataset.
template <class T>
struct DatasetSplit {
  Dataset<T> training, validation;
};

namespace detail {

inline void require_sample_weights(const double* weights, Index count) {
  for (Index row = 0; row < count; ++row) {
    require(is_finite(weights[row]) && weights[row] >= 0,
            "sample_weights: expected finite values of 0 or more, got ", weights[row], " in row ", row);
  }
}

/// Stores one weight for each table row, or ones if `weights` is null, relative to the largest on any rank.
template <class T>
void assign_weights(DataTables<T>& tables, const double* weights, const Cluster& cluster) {
  Matrix<double> relative(tables.inputs.rows, 1);
  double largest = 0;
  for (Index row = 0; row < relative.rows(); ++row)
    largest = std::max(largest, relative(row) = weights ? weights[row] : 1);
  tables.max_weight = std::ranges::max(cluster.gather(largest));
  require(tables.max_weight > 0, "sample_weights: expected a weight above 0, got only zeros");
  for (Index row = 0; row < relative.rows(); ++row) relative(row) /= tables.max_weight;
  tables.weights = SharedView<double>(std::move(relative));
}

}  // namespace detail

template <class T>
Dataset<T> Dataset<T>::apply_weights(const double* values) const {
  detail::require_sample_weights(values, row_count());
  detail::DataTables<T> tables = is_subset() ? copy_tables() : tables_;
  detail::assign_weights(tables, values, cluster_);
  return Dataset(std::move(tables), cluster_);
}

template <class T>
GANGLION_NOINLINE std::vector<Index> Dataset<T>::find_originals() const {
  const Index target_count = has_targets() ? tables_.targets.values->columns : 0;
  const auto read_row = [&](Index index, double* values) {
    const Index row = table_row(index);
    for (Index j = 0; j < input_count(); ++j) *values++ = static_cast<double>(tables_.inputs(row, j));
    for (Index j = 0; j < target_count; ++j)
      *values++ = static_cast<double>((*tables_.targets.values)(row, j));
    if (has_labels()) *values = label(row);
  };
  return detail::find_originals({row_count(), input_count(),
                                 input_count() + target_count + (has_labels() ? 1 : 0), cluster_, read_row});
}

template <class T>
GANGLION_COLD Dataset<T> Dataset<T>::merge_duplicates() const {
  const std::vector<Index> originals = find_originals();
  std::vector<double> sums(originals.size());
  std::vector<Index> distinct_rows;
  for (Index i = 0; i < row_count(); ++i) {
    const Index original = originals[detail::to_size(rank_offset_ + i)];
    sums[detail::to_size(original)] += weight(table_row(i));
    if (original == rank_offset_ + i) distinct_rows.push_back(i);
  }
  if (cluster_.total(std::ssize(distinct_rows)) == total_row_count_) return *this;
  cluster_.sum(sums.data(), std::ssize(sums));
  std::vector<double> table_weights(detail::to_size(tables_.inputs.rows));
  for (const Index i : distinct_rows)
    table_weights[detail::to_size(table_row(i))] = sums[detail::to_size(rank_offset_ + i)];
  Dataset merged = *this;
  detail::assign_weights(merged.tables_, table_weights.data(), cluster_);
  merged.tables_.max_weight *= tables_.max_weight;
  return merged.select_rows(std::move(distinct_rows));
}

template <class T>
GANGLION_COLD detail::RowSplitter Dataset<T>::make_splitter() const {
  std::vector<double> row_labels(detail::to_size(row_count()));
  for (Index i = 0; has_labels() && i < row_count(); ++i)
    row_labels[detail::to_size(i)] = label(table_row(i));
  std::vector<Index> originals = find_originals();
  return {std::move(originals), detail::concatenate_ranks(row_labels, cluster_)};
}

template <class T>
GANGLION_NOINLINE DatasetSplit<T> Dataset<T>::hold_out(const std::vector<char>& is_validation) const {
  std::vector<Index> training, validation;
  for (Index i = 0; i < row_count(); ++i)
    (is_validation[detail::to_size(rank_offset_ + i)] != 0 ? validation : training).push_back(i);
  return {select_rows(std::move(training)), select_rows(std::move(validation))};
}

}  // namespace ganglion
