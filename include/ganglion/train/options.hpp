#pragma once

#include "ganglion/core/loss.hpp"
#include "ganglion/data/dataset.hpp"
#include "ganglion/train/report.hpp"

#include <functional>
#include <stop_token>
#include <variant>

namespace ganglion {

/// Rows that training only scores: a fraction to split off, as in `0.2`, or your own, as in `{X, Y}` or a
/// Dataset.
class Validation {
 public:
  /// The method decides.
  Validation() = default;

  /// Holds out this fraction of the rows, of each class alike; 0 holds out none.
  Validation(double fraction) : fraction_(fraction) {}

  template <class T>
  Validation(Dataset<T> data) : data_(std::move(data)) {}

  /// Copies the inputs, and the targets or labels.
  template <DenseData Inputs>
  Validation(const Inputs& X, const DenseData auto& Y)
      : Validation(Dataset<detail::ScalarOf<Inputs>>(X, Y)) {}

  const std::optional<double>& fraction() const { return fraction_; }
  bool has_rows() const { return data_.index() > 0; }

  /// The given rows, which must be of scalar type T.
  template <class T>
  const Dataset<T>& data() const {
    constexpr const char* type_names[] = {"no rows", "float", "double", "long double"};
    const auto* rows = std::get_if<Dataset<T>>(&data_);
    detail::require(rows != nullptr, "options.validation: expected inputs of scalar type ",
                    type_names[std::is_same_v<T, float>    ? 1
                               : std::is_same_v<T, double> ? 2
                                                           : 3],
                    ", got ", type_names[data_.index()]);
    return *rows;
  }

 private:
  std::optional<double> fraction_;
  std::variant<std::monostate, Dataset<float>, Dataset<double>, Dataset<long double>> data_;
};

/// A function of a Progress that returns nothing, or whether training should continue.
class Callback : public std::function<bool(const Progress&)> {
 public:
  using function::function;

  template <std::invocable<const Progress&> Function>
    requires std::is_void_v<std::invoke_result_t<Function, const Progress&>>
  Callback(Function observer)
      : function([observe = std::move(observer)](const Progress& progress) mutable {
          observe(progress);
          return true;
        }) {}

  Callback(function other) : function(std::move(other)) {}
};

/// One weight for each row, or none: an Eigen::VectorXd that any vector of numbers converts to.
class SampleWeights : public Eigen::VectorXd {
 public:
  SampleWeights() = default;

  template <DenseData Data>
  SampleWeights(const Data& weights) {
    const auto& values = detail::as_eigen(weights);
    if (values.size() > 0) detail::require_length("sample_weights", values, values.size());
    resize(values.size());
    std::copy_n(detail::SharedView<double>(values.template cast<double>()).data, size(), data());
  }
};

/// What the history, the report and the goal measure.
enum class Measure {
  loss,        ///< The loss that is minimized.
  total_error  ///< The textbook's sum of absolute errors over all samples and outputs.
};

constexpr auto enumerator_names(Measure) { return std::array{"loss", "total_error"}; }

/// Options of train(), for every model. A model refuses an option that it does not support.
struct TrainOptions {
  std::optional<std::int64_t>
      epochs{};                  ///< The maximum number of passes over the data; each method has a default.
  std::optional<double> goal{};  ///< Stop once the training loss is this low.
  Measure measure = Measure::loss;
  Loss loss = Loss::automatic;
  double huber_delta = 1;                ///< Where the Huber loss becomes linear, in the targets' units.
  std::optional<double> weight_decay{};  ///< Adds decay / 2 times the squared weights to the objective.
  SampleWeights sample_weights{};        ///< One for each row, or none.
  Validation validation{};
  std::optional<std::int64_t> patience{};  ///< Stop after this many epochs without a lower loss.
  std::optional<int> restarts{};           ///< Further runs from new weights; the best is kept.
  std::optional<bool> scale{};             ///< Whether to standardize the data; unset, the method decides.
  std::optional<bool> shuffle{};           ///< Whether each epoch takes the rows in a new order.
  std::uint64_t seed = 0;                  ///< For shuffling, splitting and restarts.
  int threads = 0;                         ///< The maximum number of OpenMP threads; 0 is OpenMP's own limit.
  Cluster cluster{};                       ///< The processes that hold the other rows.
  Callback callback{};                     ///< Called after each epoch; returning false cancels.
  std::stop_token stop_token{};            ///< Cancels from any thread, by the end of the epoch.
};

namespace detail {

/// The options that only some methods support.
struct SupportedOptions {
  bool squared_loss = false;  ///< Loss::squared, which is then the method's own loss.
  bool any_loss = false;      ///< Every loss and every measure.
  bool weight_decay = false;
  bool sample_weights = false;
  bool validation = false;
  bool restarts = false;
  bool cluster = false;
};

/// Checks the options' values, and refuses those that `method` would ignore.
GANGLION_COLD inline void check_options(const TrainOptions& options, const char* method,
                                        const SupportedOptions& supported) {
  const auto check_support = [&](bool is_set, bool is_supported, const char* name) {
    require(!is_set || is_supported, name, ": ", method, " does not take this option");
  };
  check_support(options.loss != Loss::automatic,
                supported.any_loss || (supported.squared_loss && options.loss == Loss::squared), "loss");
  check_support(options.measure != Measure::loss, supported.any_loss, "measure");
  check_support(options.weight_decay.has_value(), supported.weight_decay, "weight_decay");
  check_support(options.sample_weights.size() > 0, supported.sample_weights, "sample_weights");
  check_support(options.validation.has_rows() || options.validation.fraction().value_or(0) != 0,
                supported.validation, "validation");
  check_support(options.restarts.value_or(0) != 0, supported.restarts, "restarts");
  check_support(options.cluster.size() > 1, supported.cluster, "cluster");

  require_at_least("epochs", options.epochs.value_or(1), 1);
  require_finite_number("goal", options.goal.value_or(0));
  require_enumerator("loss", options.loss);
  require_positive("huber_delta", options.huber_delta);
  require_non_negative("weight_decay", options.weight_decay.value_or(0));
  require_fraction("validation", options.validation.fraction().value_or(0));
  require_at_least("patience", options.patience.value_or(1), 1);
  require_at_least("restarts", options.restarts.value_or(0), 0);
  require_at_least("threads", options.threads, 0);
}

/// Fails if the options that decide the course of training differ between ranks.
GANGLION_COLD inline void require_equal_options(const TrainOptions& options) {
  options.cluster.require_equal({{"options.epochs", options.epochs.value_or(0)},
                                 {"options.goal", options.goal.value_or(-1)},
                                 {"options.measure", options.measure},
                                 {"options.loss", options.loss},
                                 {"options.weight_decay", options.weight_decay.value_or(-1)},
                                 {"options.validation", options.validation.fraction().value_or(-1)},
                                 {"options.patience", options.patience.value_or(0)},
                                 {"options.restarts", options.restarts.value_or(-1)},
                                 {"options.scale", options.scale ? int{*options.scale} : -1},
                                 {"options.shuffle", options.shuffle.value_or(true)},
                                 {"options.seed", options.seed % (1ULL << 32)},
                                 {"options.seed / 2^32", options.seed >> 32}});
}

}  // namespace detail
}  // namespace ganglion
