// The normal equations of a basis-function network's weights, and its leave-one-out errors.
#pragma once

#include "ganglion/models/rbf/detail/rbf_impl.hpp"
#include "ganglion/models/rbf/detail/ridge.hpp"
#include "ganglion/models/rbf/detail/rows.hpp"

namespace ganglion::detail {

/// Both layers of a network, and the penalty that its weights were fitted with.
template <class T>
struct RbfFit {
  RadialLayer<T> hidden;
  UnitLayer<T> output;
  double penalty = 0;

  Matrix<T> predict(const Matrix<T>& X, int threads) const {
    return predict_rbf_outputs(hidden, output, make_view(X), threads);
  }
  Matrix<T> compute_residuals(const WeightedRows<T>& rows, int threads) const {
    return rows.targets - predict(rows.inputs, threads);
  }
};

struct LeaveOneOutErrors {
  Eigen::ArrayXd mean_squares;  ///< One for each output.
  double mean_leverage = 0;     ///< The number of effective parameters for each row.
};

template <class T>
class NormalEquations {
 public:
  /// The equations for `targets` at the inputs of `rows`. Their solvers reuse the workspace of `previous`.
  GANGLION_NOINLINE NormalEquations(const RadialLayer<T>& hidden, const WeightedRows<T>& rows,
                                    const Matrix<T>& targets, int threads,
                                    const NormalEquations* previous = nullptr)
      : unit_count_(hidden.units()),
        size_(unit_count_ + 1 + targets.cols()),
        stride_(kernel::padded_stride<double>(size_)),
        row_count_(rows.weights.sum()),
        target_means_(rows.compute_means(targets)),
        gram_(size_ * stride_),
        cholesky_(previous ? previous->cholesky_ : std::make_shared<kernel::Cholesky<double>>()) {
    struct Workspace {
      Buffer<T> values;
      Buffer<double> equations, gram;
    };
    const View<T> X = make_view(rows.inputs);
    const Index task_count = ceil_div(X.rows, task_rows);
    const int thread_count = choose_thread_count(
        threads, task_count, static_cast<double>(X.rows) * static_cast<double>(size_ * size_));
    std::vector<Workspace> workspaces(to_size(thread_count));
    for (Workspace& workspace : workspaces) {
      workspace = {Buffer<T>(block_rows * hidden.stride()), Buffer<double>(block_rows * stride_),
                   Buffer<double>(task_count > 1 ? gram_.size() : 0)};
    }
    const auto run_task = [&](Index task, int thread) {
      Workspace& workspace = workspaces[to_size(thread)];
      const Index end = std::min((task + 1) * task_rows, X.rows);
      for (Index first = task * task_rows; first < end; first += block_rows) {
        const View<T> values = hidden.compute_values(X.middle_rows(first, std::min(block_rows, end - first)),
                                                     workspace.values.padded());
        for (Index i = 0; i < values.rows; ++i) {
          write_equation(values.row(i), &targets(first + i, 0), rows.weights[first + i],
                         &workspace.equations[i * stride_]);
        }
        kernel::add_gram<double>({workspace.equations.padded(), values.rows, size_, stride_},
                                 (task_count > 1 ? workspace.gram : gram_).padded(), stride_);
      }
    };
    parallel_reduce(task_count, thread_count, run_task, [&](int thread) {
      if (task_count == 1) return;
      kernel::add_scaled(gram_.data(), 1, workspaces[to_size(thread)].gram.data(), gram_.size());
      workspaces[to_size(thread)].gram.fill(0);
    });
  }

  /// The solver reads these equations in place.
  RidgeSolver make_solver(NoiseModel noise = {}) const {
    return {{gram_.data(), size_, size_, stride_, 1}, unit_count_, row_count_, std::move(noise), *cholesky_};
  }

  void add_solution(const RidgeFit& fit, UnitLayer<T>& output) const {
    for (Index j = 0; j < output.units(); ++j) {
      for (Index i = 0; i < unit_count_; ++i) output.row(j)[i] += static_cast<T>(fit.weights(j, i));
      output.threshold(j) -= static_cast<T>(fit.weights(j, unit_count_) + target_means_[j]);
    }
  }

  /// The errors of a solution on `rows`, which are among the equations', if each were left out. A row's
  /// residual then grows by 1 / (1 - leverage). For many rows, a sample's mean leverage stands for all.
  GANGLION_NOINLINE LeaveOneOutErrors compute_leave_one_out_errors(const RbfFit<T>& fit,
                                                                   const WeightedRows<T>& rows,
                                                                   const Matrix<T>& residuals) const {
    constexpr Index max_exact_count = 128, min_sample_count = 8;
    constexpr double max_leverage = 1 - 1e-9;
    // The leverages shrink with the number of rows for each unit, and so does the need for accuracy.
    const Index sample_count = std::min(
        {rows.size(), max_exact_count,
         std::max(max_exact_count * std::max(max_exact_count, unit_count_) / rows.size(), min_sample_count)});
    RidgeSolver solver = make_solver();
    solver.solve(fit.penalty);
    Buffer<T> values(fit.hidden.stride());
    Eigen::VectorXd equation(size_);
    const auto features = equation.head(unit_count_ + 1);
    Eigen::ArrayXd leverages(sample_count);
    for (Index i = 0; i < sample_count; ++i) {
      const Index row = i * rows.size() / sample_count;
      fit.hidden.compute_values(make_view(rows.inputs).middle_rows(row, 1), values.padded());
      write_equation(values.data(), &rows.targets(row, 0), rows.weights[row], equation.data());
      leverages[i] = std::min(features.dot(solver.apply_inverse(features)), max_leverage);
    }
    LeaveOneOutErrors errors{Eigen::ArrayXd(residuals.cols()), leverages.mean()};
    for (Index j = 0; j < residuals.cols(); ++j) {
      errors.mean_squares[j] = rows.compute_mean([&](Index row) {
        const double error = static_cast<double>(residuals(row, j)) /
                             (1 - (sample_count == rows.size() ? leverages[row] : errors.mean_leverage));
        return error * error;
      });
    }
    return errors;
  }

  /// What ridge regression on these inputs has removed from the least-squares weights, if it gave `fit`.
  GANGLION_NOINLINE RbfFit<T> compute_shrinkage(RbfFit<T> fit) const {
    constexpr double min_penalty_fraction = 1e-3;  // Bounds the result where the inputs determine nothing.
    RidgeSolver solver = make_solver();
    solver.solve(min_penalty_fraction * fit.penalty);
    for (Index j = 0; j < fit.output.units(); ++j) {
      Eigen::VectorXd values = Eigen::VectorXd::Zero(unit_count_ + 1);
      for (Index i = 0; i < unit_count_; ++i)
        values[i] = fit.penalty * static_cast<double>(fit.output.row(j)[i]);
      values = solver.apply_inverse(std::move(values));
      for (Index i = 0; i < unit_count_; ++i) fit.output.row(j)[i] = static_cast<T>(values[i]);
      fit.output.threshold(j) = -static_cast<T>(values[unit_count_]);
    }
    return fit;
  }

 private:
  static constexpr Index block_rows = 128, task_rows = 32 * block_rows;

  /// One row of [values, 1, centered targets], times the square root of its weight.
  void write_equation(const T* values, const T* targets, double weight, double* equation) const {
    const double factor = std::sqrt(weight);
    kernel::scale_to_double(equation, factor, values, unit_count_);
    equation[unit_count_] = factor;
    for (Index j = 0; j < target_means_.size(); ++j)
      equation[unit_count_ + 1 + j] = factor * (static_cast<double>(targets[j]) - target_means_[j]);
  }

  Index unit_count_, size_, stride_;
  double row_count_;
  Eigen::ArrayXd target_means_;
  Buffer<double> gram_;
  std::shared_ptr<kernel::Cholesky<double>> cholesky_;
};

}  // namespace ganglion::detail
