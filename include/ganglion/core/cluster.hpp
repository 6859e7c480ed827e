#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "ganglion/core/error.hpp"

namespace ganglion {

/// The processes that train one model together, each on its own rows; by default, this one alone.
/// ganglion/mpi.hpp makes one from a communicator. Every rank must make the same calls in the same order.
class Cluster {
 public:
  /// Replaces values, on every rank, by their sums over the ranks.
  using Sum = std::function<void(double* values, Index count)>;

  Cluster() = default;
  Cluster(int rank, int size, Sum sum) : rank_(rank), size_(size), sum_(std::move(sum)) {}

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Sums the values over the ranks, in place.
  template <class T>
  GANGLION_NOINLINE void sum(T* values, Index count) const {
    if (size_ == 1) return;
    std::vector<double> doubles(values, values + count);
    sum_(doubles.data(), count);
    for (Index i = 0; i < count; ++i) values[i] = static_cast<T>(doubles[detail::to_size(i)]);
  }

  /// The sum of one value over the ranks.
  template <class T>
  T total(T value) const {
    sum(&value, 1);
    return value;
  }

  /// Every rank's value, in rank order.
  GANGLION_NOINLINE std::vector<double> gather(double value) const {
    std::vector<double> values(detail::to_size(size_));
    values[detail::to_size(rank_)] = value;
    sum(values.data(), size_);
    return values;
  }

  /// The sum of a count over the lower ranks: where this rank's rows start among all rows.
  GANGLION_NOINLINE Index offset(Index count) const {
    const std::vector<double> counts = gather(static_cast<double>(count));
    Index before = 0;
    for (int rank = 0; rank < rank_; ++rank) before += static_cast<Index>(counts[detail::to_size(rank)]);
    return before;
  }

  /// Runs a step that does not communicate. If it throws on any rank, every rank gets an Error.
  template <class Step>
  void run_collectively(const Step& step) const {
#if GANGLION_EXCEPTIONS
    if (size_ > 1) {
      std::string error_message;
      try {
        step();
      } catch (const std::exception& error) {
        error_message = detail::text("rank ", rank_, ": ", error.what());
      }
      return broadcast_error(error_message);
    }
#endif
    step();
  }

  /// A setting that must be equal on all ranks, or they would diverge or deadlock.
  struct Setting {
    Setting(const char* setting_name, auto setting_value)
        : name(setting_name), value(static_cast<double>(setting_value)) {}
    const char* name;
    double value;
  };

  /// Fails on every rank if a setting differs between ranks.
  GANGLION_COLD void require_equal(std::initializer_list<Setting> settings) const {
    if (size_ == 1) return;
    for (const Setting& setting : settings) {
      const std::vector<double> values = gather(setting.value);
      for (std::size_t rank = 1; rank < values.size(); ++rank) {
        detail::require(values[rank] == values[0], setting.name, " differs between ranks: ", values[0],
                        " on rank 0, ", values[rank], " on rank ", rank);
      }
    }
  }

 private:
  GANGLION_COLD void broadcast_error(const std::string& error_message) const {
    const std::vector<double> lengths = gather(static_cast<double>(error_message.size()));
    for (int rank = 0; rank < size_; ++rank) {
      const auto length = static_cast<std::size_t>(lengths[detail::to_size(rank)]);
      if (length == 0) continue;
      std::string message = rank == rank_ ? error_message : std::string(length, '\0');
      sum(message.data(), std::ssize(message));
      detail::fail(message);
    }
  }

  int rank_ = 0;
  int size_ = 1;
  Sum sum_;
};

}  // namespace ganglion
