// The data's mean and first principal components, over the rows of all ranks.
#pragma once

#include "ganglion/neighbors/k_means.hpp"

namespace ganglion::detail {

/// Returns the largest eigenvalue and its eigenvector of a small positive semi-definite matrix, and deflates
/// the matrix.
template <class Table>
std::pair<double, Eigen::RowVectorXd> extract_dominant_eigenpair(Table& scatter) {
  constexpr double min_trace = 1e-300, tie_ratio = 1.001;
  Table power = scatter;
  if (!(scatter.trace() > min_trace)) return {0, Eigen::RowVectorXd::Zero(scatter.cols())};
  // The power 4096 separates standard deviations that differ by 1%, and does not amplify rounding errors
  // between equal ones.
  for (int squaring = 0; squaring < 12; ++squaring) {
    power /= power.cwiseAbs().maxCoeff();
    power = power.lazyProduct(power).eval();
  }
  Index best = 0;
  for (Index i = 1; i < power.rows(); ++i) best = power(i, i) > tie_ratio * power(best, best) ? i : best;
  const Eigen::RowVectorXd axis = power.row(best).normalized();
  const double value = axis.lazyProduct(scatter).dot(axis);
  scatter -= value * axis.transpose().lazyProduct(axis);
  return {std::max<double>(value, 0), axis};
}

template <class T>
class PrincipalPlane {
 public:
  /// Leaves out the rows beyond `max_distance` from the one point of `center`. The results are in the scaled
  /// units of that codebook, whose distance_unit must be 1.
  PrincipalPlane(const Dataset<T>& data, const kernel::Codebook<T>& center, double max_distance,
                 const SearchOptions& options)
      : data_(data),
        thread_limit_(options.thread_limit),
        normalizes_(center.distance == Distance::cosine),
        column_factors_(center.column_factors),
        max_distance_(max_distance),
        column_count_(data.input_count()),
        stride_(round_up(column_count_, cache_line_size<T>)),
        mean_(stride_) {
    CentroidSums<T> sums(data, 1, options);
    sums.assign_rows(center, {.extreme_distance = max_distance, .max_group_weight = OutlierRule::no_limit});
    Matrix<T> mean = kernel::copy_to_matrix(center.view());
    sums.write_means(sums.totals(), mean);
    std::copy_n(mean.data(), column_count_, mean_.data());
    select_rows();
    // Extra axes accelerate the iteration. With one for each column, the result is exact without iterating.
    const Index count = std::min<Index>(column_count_, max_axis_count);
    OrthonormalBasis<T> axes(Random().uniform_matrix<double>(count, column_count_));
    for (int round = 0; round < iteration_count && count < column_count_; ++round)
      axes = OrthonormalBasis<T>(multiply_by_covariance(axes));
    Matrix<double> projected_covariance = multiply_by_covariance(axes).lazyProduct(axes.rows().transpose());
    projected_covariance = (projected_covariance + projected_covariance.transpose()).eval() / 2;
    for (Eigen::RowVectorXd& axis : scaled_axes_) {
      const auto [variance, coefficients] = extract_dominant_eigenpair(projected_covariance);
      axis = std::sqrt(variance) * coefficients.lazyProduct(axes.rows());
      if (axis.maxCoeff() < -sign_tie_ratio * axis.minCoeff()) axis = -axis;
    }
  }

  Eigen::RowVectorXd mean() const { return copy_as_double(mean_.data(), 1, column_count_, column_count_); }

  /// Principal axis 0 to 3, scaled by the standard deviation along it.
  const Eigen::RowVectorXd& scaled_axis(int axis) const { return scaled_axes_[axis]; }

 private:
  static constexpr Index run_rows = 16, task_rows = 256, max_sample_rows = 4096, max_axis_count = 16,
                         iteration_count = 3;
  static constexpr double sign_tie_ratio = 0.999;

  /// Selects evenly spaced runs of rows by their global index, so that the sample is independent of the
  /// sharding.
  void select_rows() {
    auto [offset, total] = count_weighted_rows(data_);
    const Index period = ceil_div(total, max_sample_rows) * run_rows;
    Index phase = offset % period;
    row_indices_.reserve(to_size(std::min(data_.row_count(), max_sample_rows + run_rows)));
    for (Index row = 0; row < data_.row_count(); ++row) {
      if (!(get_row_weight(data_, row) > 0)) continue;
      if (phase < run_rows) row_indices_.push_back(row);
      if (++phase == period) phase = 0;
    }
  }

  struct Workspace {
    Buffer<T> centered, coordinates, scatter_products;
    double weight = 0;
  };

  void add_rows(const OrthonormalBasis<T>& axes, Index first, Index count, Workspace& workspace) const {
    T squares[run_rows];
    T* const rows = workspace.centered.data();
    for (Index i = 0, run = 1; i < count; i += run) {
      const Index* row = &row_indices_[to_size(first + i)];
      for (run = 1; i + run < count && row[run] == row[0] + run;) ++run;
      kernel::copy_rows(data_.tables().inputs.middle_rows(row[0], run), rows + i * stride_, stride_);
    }
    for (Index i = 0; column_factors_ && i < count; ++i)
      kernel::scale_columns(rows + i * stride_, rows + i * stride_, column_factors_, nullptr, 1,
                            column_count_);
    const PaddedView<T> centered(workspace.centered.padded(), count, column_count_, stride_);
    kernel::center_rows<T>({.rows = centered,
                            .center = mean_.padded(),
                            .normalizes = normalizes_,
                            .features = workspace.centered.padded(),
                            .stride = stride_,
                            .squares = squares});
    axes.project(centered, workspace.coordinates.padded());
    for (Index i = 0; i < count; ++i) {
      const bool is_extreme = std::sqrt(static_cast<double>(squares[i])) > max_distance_;
      const T weight = is_extreme ? 0 : get_row_weight(data_, row_indices_[to_size(first + i)]);
      workspace.coordinates.vector().segment(i * axes.stride(), axes.axis_count()) *= weight;
      workspace.weight += static_cast<double>(weight);
    }
    axes.add_scatter_products(centered, workspace.coordinates.data(), workspace.scatter_products.padded());
  }

  Matrix<double> multiply_by_covariance(const OrthonormalBasis<T>& axes) const {
    const Index rows = std::ssize(row_indices_), task_count = ceil_div(rows, task_rows);
    const int thread_count =
        choose_thread_count(thread_limit_, task_count, 64 * static_cast<double>(rows * column_count_));
    std::vector<Workspace> workspaces(to_size(thread_count),
                                      {Buffer<T>(run_rows * stride_), Buffer<T>(run_rows * axes.stride()),
                                       Buffer<T>(axes.axis_count() * stride_)});
    Matrix<double> scatter_products = Matrix<double>::Zero(axes.axis_count(), column_count_);
    double weight = 0;
    parallel_reduce(
        task_count, thread_count,
        [&](Index task, int thread) {
          for (Index first = task * task_rows; first < std::min((task + 1) * task_rows, rows);
               first += run_rows) {
            add_rows(axes, first, std::min(run_rows, rows - first), workspaces[to_size(thread)]);
          }
        },
        [&](int thread) {
          Workspace& workspace = workspaces[to_size(thread)];
          scatter_products +=
              copy_as_double(workspace.scatter_products.data(), axes.axis_count(), column_count_, stride_);
          workspace.scatter_products.fill(0);
          weight += std::exchange(workspace.weight, 0);
        });
    data_.cluster().sum(scatter_products.data(), scatter_products.size());
    weight = data_.cluster().total(weight);
    return scatter_products / (weight > 0 ? weight : 1);
  }

  const Dataset<T>& data_;
  int thread_limit_;
  bool normalizes_;
  const T* column_factors_;
  double max_distance_;
  Index column_count_, stride_;
  Buffer<T> mean_;
  std::vector<Index> row_indices_;
  Eigen::RowVectorXd scaled_axes_[4];
};

}  // namespace ganglion::detail
