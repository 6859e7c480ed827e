// Finds the copies among a table's rows, and assigns whole groups of copies to the folds of a split.
#pragma once

#include "ganglion/core/check.hpp"
#include "ganglion/core/cluster.hpp"
#include "ganglion/core/random.hpp"

#include <bit>

namespace ganglion::detail {

/// One rank's rows, whatever their scalar type. read_row(i, values) writes a row's inputs, and then its
/// targets or its label.
struct RowReader {
  Index row_count, input_count, column_count;
  const Cluster& cluster;
  std::function<void(Index, double*)> read_row;
};

/// The values of all ranks, in rank order.
GANGLION_NOINLINE inline std::vector<double> concatenate_ranks(const std::vector<double>& values,
                                                               const Cluster& cluster) {
  std::vector<double> all_values(to_size(cluster.total(std::ssize(values))));
  std::copy_n(values.data(), values.size(), all_values.data() + cluster.offset(std::ssize(values)));
  cluster.sum(all_values.data(), std::ssize(all_values));
  return all_values;
}

/// Equal for equal numbers, and also for two missing values. The sum turns -0 into 0.
GANGLION_INLINE std::uint64_t get_bits(double value) { return std::bit_cast<std::uint64_t>(value + 0.0); }

/// Equal numbers have equal hashes, and the low bits depend on the high ones.
GANGLION_INLINE std::uint64_t hash_number(double value) {
  const std::uint64_t bits = get_bits(value);
  return bits ^ (bits >> 32) ^ (bits >> 52);
}

/// For each row of a row-major table of keys, the index of the first row that equals it in the columns
/// [first, last).
GANGLION_NOINLINE inline std::vector<Index> find_first_matches(const std::vector<double>& keys, Index stride,
                                                               Index first, Index last) {
  const Index count = std::ssize(keys) / stride;
  const std::size_t mask = std::bit_ceil(to_size(2 * count + 1)) - 1;
  std::vector<Index> slots(mask + 1, -1), matches(to_size(count));
  for (Index row = 0; row < count; ++row) {
    const double* const key = keys.data() + row * stride;
    std::uint64_t hash = 0;
    for (Index j = first; j < last; ++j) hash = Random(hash + hash_number(key[j])).bits();
    auto slot = static_cast<std::size_t>(hash & mask);
    const auto is_match = [&](Index other) {
      return std::equal(key + first, key + last, keys.data() + other * stride + first,
                        [](double a, double b) { return get_bits(a) == get_bits(b); });
    };
    while (slots[slot] >= 0 && !is_match(slots[slot])) slot = (slot + 1) & mask;
    if (slots[slot] < 0) slots[slot] = row;
    matches[to_size(row)] = slots[slot];
  }
  return matches;
}

/// The keys of a row are the 32-bit halves of a hash of its inputs, and then those of its targets.
inline constexpr Index row_key_count = 4;

inline std::vector<double> compute_row_keys(const RowReader& rows) {
  std::vector<double> values(to_size(rows.column_count)), keys(to_size(rows.row_count * row_key_count));
  std::vector<std::uint64_t> multipliers(values.size());
  for (Random random; std::uint64_t& multiplier : multipliers) multiplier = random.bits() | 1;
  for (Index row = 0; row < rows.row_count; ++row) {
    rows.read_row(row, values.data());
    for (Index part = 0, j = 0; part < 2; ++part) {
      std::uint64_t hash = 0;
      for (const Index end = part == 0 ? rows.input_count : rows.column_count; j < end; ++j)
        hash += hash_number(values[to_size(j)]) * multipliers[to_size(j)];
      keys[to_size(row * row_key_count + 2 * part)] = static_cast<double>(hash >> 32);
      keys[to_size(row * row_key_count + 2 * part + 1)] = static_cast<double>(hash & 0xFFFFFFFF);
    }
  }
  return concatenate_ranks(keys, rows.cluster);
}

/// The probability that two rows are equal by chance if the columns are independent, from a sample of the
/// distinct rows. It is 0 if any column is continuous.
inline double estimate_match_probability(const RowReader& rows, const std::vector<Index>& distinct_rows) {
  constexpr Index max_sample_count = 256;
  const Index count = std::min(std::ssize(distinct_rows), max_sample_count),
              offset = rows.cluster.offset(rows.row_count);
  std::vector<double> sample(to_size(count * rows.column_count));
  for (Index i = 0; i < count; ++i) {
    const Index row = distinct_rows[to_size(i * std::ssize(distinct_rows) / count)] - offset;
    if (row >= 0 && row < rows.row_count) rows.read_row(row, sample.data() + i * rows.column_count);
  }
  rows.cluster.sum(sample.data(), std::ssize(sample));
  double probability = 1;
  for (Index j = 0; j < rows.column_count && count > 1 && probability > 0; ++j) {
    std::vector<Index> value_counts(to_size(count));
    Index pair_count = 0;
    for (const Index match : find_first_matches(sample, rows.column_count, j, j + 1))
      pair_count += value_counts[to_size(match)]++;
    probability *= 2 * static_cast<double>(pair_count) / static_cast<double>(count * (count - 1));
  }
  return probability;
}

/// For each row of all ranks, the index of the first row that it is a copy of, or its own. Equal rows that
/// chance explains are separate observations, not copies: those of a table with few possible rows, those
/// whose inputs also occur with another discrete target, and a row that makes up much of the table.
GANGLION_NOINLINE inline std::vector<Index> find_originals(const RowReader& rows) {
  constexpr double min_chance_fraction = 0.05;  // Of the distinct rows, expected to recur by chance.
  constexpr Index frequent_count = 10;  // A frequent row has this many copies, and 1 in this many rows.
  const std::vector<double> keys = compute_row_keys(rows);
  std::vector<Index> originals = find_first_matches(keys, row_key_count, 0, row_key_count), distinct_rows;
  const Index count = std::ssize(originals);
  std::vector<Index> copy_counts(originals.size());
  for (const Index original : originals) {
    if (copy_counts[to_size(original)]++ == 0) distinct_rows.push_back(original);
  }
  if (std::ssize(distinct_rows) == count) return originals;

  const bool is_discrete =
      estimate_match_probability(rows, distinct_rows) * static_cast<double>(distinct_rows.size() - 1) / 2 >=
      min_chance_fraction;
  const std::vector<Index> same_inputs = find_first_matches(keys, row_key_count, 0, 2),
                           same_targets = find_first_matches(keys, row_key_count, 2, row_key_count);
  std::vector<Index> input_counts(originals.size()), target_counts(originals.size());
  for (const Index row : distinct_rows) {
    ++input_counts[to_size(same_inputs[to_size(row)])];
    ++target_counts[to_size(same_targets[to_size(row)])];
  }
  for (std::size_t row = 0; row < originals.size(); ++row) {
    const Index copy_count = copy_counts[to_size(originals[row])];
    if (is_discrete || copy_count >= std::max(frequent_count, count / frequent_count) ||
        (input_counts[to_size(same_inputs[row])] > 1 && target_counts[to_size(same_targets[row])] > 1))
      originals[row] = static_cast<Index>(row);
  }
  return originals;
}

/// Stratified splits of the rows of all ranks, which do not depend on how those are distributed.
class RowSplitter {
 public:
  /// `labels` has one for each row of all ranks.
  GANGLION_NOINLINE RowSplitter(std::vector<Index> originals, const std::vector<double>& labels)
      : originals_(std::move(originals)) {
    constexpr int max_label = 1 << 20;
    for (std::size_t row = 0; row < originals_.size(); ++row) {
      const auto label = static_cast<Index>(labels[row]);
      require_between("label", label, 0, max_label);
      if (label >= std::ssize(classes_)) classes_.resize(to_size(label + 1));
      if (to_size(originals_[row]) != row) continue;
      classes_[to_size(label)].push_back(originals_[row]);
      ++group_count_;
    }
  }

  /// The number of rows that are not copies.
  Index group_count() const { return group_count_; }

  /// Whether each row's position in a random order, within its class, is in interval `fold` of width
  /// `fraction`. A copy has the position of its original.
  GANGLION_NOINLINE std::vector<char> select_validation_rows(Index fold, double fraction,
                                                             std::uint64_t seed) const {
    constexpr double rounding_tolerance = 1e-9;
    std::vector<char> is_validation(originals_.size());
    Random random(seed);
    double carry = 0.5;  // The rounding error of one class's count goes to the next.
    for (const std::vector<Index>& rows : classes_) {
      const Index total = std::ssize(rows);
      const double quota = fraction * static_cast<double>(total);
      const auto get_boundary = [&](Index k) {
        return static_cast<Index>(static_cast<double>(k) * quota + carry + rounding_tolerance);
      };
      Index skip_count = get_boundary(fold),
            take_count = std::min(get_boundary(fold + 1) - skip_count, total - 1);
      carry += quota - static_cast<double>(get_boundary(1));
      // Selection sampling: each row draws one of the positions that are still free.
      for (Index i = 0; i < total; ++i) {
        const Index position = random.below(total - i);
        if (position < skip_count) {
          --skip_count;
        } else if (position < skip_count + take_count) {
          --take_count;
          is_validation[to_size(rows[to_size(i)])] = 1;
        }
      }
    }
    for (std::size_t row = 0; row < originals_.size(); ++row)
      is_validation[row] = is_validation[to_size(originals_[row])];
    return is_validation;
  }

 private:
  std::vector<Index> originals_;
  std::vector<std::vector<Index>> classes_;
  Index group_count_ = 0;
};

}  // namespace ganglion::detail
