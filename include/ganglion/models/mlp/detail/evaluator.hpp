// Sums of the loss, its gradient and its normal equations over many rows, threads and ranks.
#pragma once

#include "ganglion/kernel/cholesky.hpp"
#include "ganglion/kernel/parallel.hpp"
#include "ganglion/models/mlp/detail/loss_pass.hpp"
#include "ganglion/optim/objective.hpp"
#include "ganglion/train/options.hpp"

namespace ganglion::detail {

/// What a sum over rows accumulates besides the loss.
enum class Derivatives { none, gradient, normal_equations };

/// The objective is the mean over the rows of the kernel's losses, summed over the standardized outputs, so
/// that each output counts alike whatever its units.
template <class T>
class Evaluator {
 public:
  Evaluator(const Network<T>& net, Loss loss, const TrainOptions& options)
      : net_(net), loss_(loss), options_(options) {}

  Loss loss() const { return loss_; }

  /// What the last call accumulated.
  Padded<const T> derivatives() const { return derivatives_.padded(); }

  /// The row stride of the normal equations.
  Index stride() const { return kernel::padded_stride<T>(net_.parameter_count + cache_line_size<T>); }

  /// The objective and the reported loss, from each output's sum of losses.
  ObjectiveValue average_losses(const std::vector<double>& loss_sums, Loss loss, Index row_count) const {
    ObjectiveValue value;
    for (Index j = 0; j < net_.outputs(); ++j) {
      const double mean = loss_sums[to_size(j)] / static_cast<double>(row_count);
      value.objective += mean;
      value.loss += mean * get_loss_unit(net_, loss, options_.huber_delta, j);
    }
    return value;
  }

  ObjectiveValue evaluate(const Dataset<T>& data, Derivatives derivatives = Derivatives::none) {
    return evaluate(data, derivatives, loss_);
  }

  /// What options.measure names, given the value on the data if that is known.
  double measure(const Dataset<T>& data, std::optional<ObjectiveValue> value = std::nullopt) {
    if (options_.measure == Measure::loss) return (value ? *value : evaluate(data)).loss;
    return evaluate(data, Derivatives::none, Loss::absolute).loss * data.total_weight() *
           data.tables().max_weight * static_cast<double>(net_.outputs());
  }

  /// Describes table rows of the data. Their sample weights count relative to the data's mean weight.
  LossBatch<T> make_batch(const Dataset<T>& data, const Index* row_indices, Index count,
                          double gradient_scale) const {
    return {.tables = data.tables(),
            .row_indices = row_indices,
            .row_count = count,
            .loss = loss_,
            .huber_delta = options_.huber_delta,
            .weight_scale = static_cast<double>(data.total_row_count()) / data.total_weight(),
            .gradient_scale = gradient_scale};
  }

  /// Sums over the batch and over the ranks, adding the losses to `loss_sums`. Without row indices, the batch
  /// is the data's own rows.
  void sum_rows(const Dataset<T>& data, const LossBatch<T>& batch, Derivatives derivatives,
                std::vector<double>& loss_sums) {
    // Tasks are large enough to repay their merge, and their number does not depend on the threads.
    constexpr double min_task_operations = 2e6;
    constexpr Index max_task_count = 64;
    const bool is_second_order = derivatives == Derivatives::normal_equations;
    const Index count = batch.row_count, block_rows = choose_block_rows(net_),
                size = count_values(derivatives);
    const double row_operations = static_cast<double>(net_.parameter_count) *
                                  (is_second_order ? static_cast<double>(net_.parameter_count) : 4);
    const Index min_task_rows = std::max<Index>(is_second_order ? 1024 : 256,
                                                static_cast<Index>(min_task_operations / row_operations));
    const Index task_rows =
        round_up(ceil_div(std::max<Index>(count, 1),
                          std::clamp<Index>(ceil_div(count, min_task_rows), 1, max_task_count)),
                 block_rows);
    const Index task_count = ceil_div(count, task_rows);
    const int thread_count =
        choose_thread_count(options_.threads, task_count, row_operations * static_cast<double>(count));
    while (std::ssize(workers_) < thread_count)
      workers_.push_back(std::make_unique<Worker>(net_, block_rows));
    for (const auto& worker : workers_) {
      worker->derivatives.reserve(size);
      if (is_second_order) worker->jacobian.reserve(block_rows * stride());
    }
    derivatives_.reserve(size);
    // A pass for the loss alone keeps the last derivatives, which a solver still reads between its trial
    // steps.
    if (task_count == 0) std::fill_n(derivatives_.data(), size, T(0));

    std::vector<double> local_sums(loss_sums.size());
    bool is_first_task = true;
    const auto run_task = [&](Index task, int thread) {
      sum_task(*workers_[to_size(thread)], data, batch, task * task_rows,
               std::min((task + 1) * task_rows, count), derivatives);
    };
    parallel_reduce(task_count, thread_count, run_task, [&](int thread) {
      const kernel::FlushSubnormals flush;
      Worker& worker = *workers_[to_size(thread)];
      for (std::size_t j = 0; j < local_sums.size(); ++j) local_sums[j] += worker.loss_sums[j];
      if (size == 0) return;
      if (std::exchange(is_first_task, false)) return std::swap(derivatives_, worker.derivatives);
      kernel::add_scaled(derivatives_.data(), 1, worker.derivatives.data(), size);
    });
    options_.cluster.sum(local_sums.data(), std::ssize(local_sums));
    if (size > 0) options_.cluster.sum(derivatives_.data(), size);
    for (std::size_t j = 0; j < local_sums.size(); ++j) loss_sums[j] += local_sums[j];
  }

 private:
  struct alignas(cache_line_bytes) Worker {
    Worker(const Layout& layout, Index block_rows)
        : pass(layout, block_rows),
          loss_sums(to_size(layout.outputs())),
          row_indices(to_size(2 * block_rows)) {}

    LossPass<T> pass;
    Buffer<T> derivatives, jacobian;
    std::vector<double> loss_sums;
    std::vector<Index> row_indices;
  };

  Index count_values(Derivatives derivatives) const {
    if (derivatives == Derivatives::normal_equations) return (net_.parameter_count + 1) * stride();
    return derivatives == Derivatives::gradient ? net_.parameter_count : 0;
  }

  ObjectiveValue evaluate(const Dataset<T>& data, Derivatives derivatives, Loss loss) {
    std::vector<double> loss_sums(to_size(net_.outputs()));
    LossBatch<T> batch =
        make_batch(data, nullptr, data.row_count(), 1 / static_cast<double>(data.total_row_count()));
    batch.loss = loss;
    sum_rows(data, batch, derivatives, loss_sums);
    return average_losses(loss_sums, loss, data.total_row_count());
  }

  void sum_task(Worker& worker, const Dataset<T>& data, const LossBatch<T>& batch, Index begin, Index end,
                Derivatives derivatives) const {
    const kernel::FlushSubnormals flush;
    const Index block_rows = choose_block_rows(net_);
    std::ranges::fill(worker.loss_sums, 0.0);
    if (derivatives == Derivatives::normal_equations)
      std::fill_n(worker.derivatives.data(), count_values(derivatives), T(0));
    LossBatch<T> block = batch;
    block.row_indices = worker.row_indices.data();
    for (Index first = begin; first < end; first += block_rows) {
      block.row_count = std::min(block_rows, end - first);
      block.prefetch_count = std::min(block_rows, end - first - block.row_count);
      for (Index i = 0; i < block.row_count + block.prefetch_count; ++i)
        worker.row_indices[to_size(i)] =
            batch.row_indices ? batch.row_indices[first + i] : data.table_row(first + i);
      worker.pass.compute_loss(net_, block, worker.loss_sums.data());
      if (derivatives == Derivatives::gradient)
        worker.pass.compute_loss_gradient(net_,
                                          GradientAccumulator<T>{worker.derivatives.padded(), first > begin});
      for (Index output = 0; derivatives == Derivatives::normal_equations && output < net_.outputs();
           ++output) {
        worker.pass.write_residual_jacobian(net_, output, worker.jacobian.padded(), stride());
        kernel::add_gram<T>({worker.jacobian.padded(), block.row_count, net_.parameter_count + 1, stride()},
                            worker.derivatives.padded(), stride());
      }
    }
  }

  const Network<T>& net_;
  Loss loss_;
  const TrainOptions& options_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Buffer<T> derivatives_;
};

}  // namespace ganglion::detail
