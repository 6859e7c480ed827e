// Lower bounds on the distances to a codebook, which exclude most points cheaply. Every kind of bound finds
// the same best-matching units.
#pragma once

#include "ganglion/kernel/cholesky.hpp"
#include "ganglion/kernel/copy.hpp"
#include "ganglion/neighbors/bound_kernels.hpp"
#include "ganglion/neighbors/subspace.hpp"

namespace ganglion::detail {

enum class BoundKind {
  /// |x - w|^2 = |x|^2 + |w|^2 - 2 x.w, with x.w exact along the codebook's principal axes and bounded by the
  /// product of the residuals' norms. For high-dimensional data of low effective rank.
  projected,
  product,      ///< The same with all of x.w.
  differences,  ///< For Manhattan distance, missing values, and data on which the product cancels.
  none          ///< Exhaustive search, for few rows or points.
};

/// Optional results of a previous search of the same rows, and the memory to prefetch.
template <class T>
struct SearchHints {
  const int* previous_matches = nullptr;  ///< See enable_panel_pruning().
  T* projections = nullptr;               ///< `projection_stride` values a row, written by projected bounds.
  bool has_projections = false;           ///< Whether bounds with the same axes have already written them.
  kernel::PrefetchQueue* prefetch_queue = nullptr;
};

template <class T>
class DistanceBounds {
 public:
  /// The buffers of one thread.
  struct Workspace {
    Buffer<T> centered{}, coordinates{}, squares{}, scores{};
    Buffer<int> panel_indices{};
  };

  static constexpr Index projection_stride = kernel::projected_depth + 1;

  /// Projected bounds may reuse the center and the axes of `previous`.
  DistanceBounds(const kernel::Codebook<T>& codebook, BoundKind kind,
                 const DistanceBounds* previous = nullptr)
      : codebook_(codebook),
        kind_(kind),
        stride_(round_up(codebook.column_count, cache_line_size<T>)),
        depth_(codebook.column_count),
        reuses_axes_(previous != nullptr) {
    if (kind == BoundKind::none) return;
    center_ = previous ? previous->center_ : Buffer<T>(stride_);
    if (previous) axes_ = previous->axes_;
    if (kind == BoundKind::projected) depth_ = kernel::projected_depth;
    if (kind != BoundKind::differences && !previous) fit_center_and_axes();
    const Index panel = kernel::get_panel_size<T>();
    panels_ = Buffer<T>(round_up(codebook.point_count, panel) * (depth_ + 1));
    Workspace workspace = make_feature_workspace(panel);
    for (Index first = 0; first < codebook.point_count; first += panel) {
      const Index count = std::min(panel, codebook.point_count - first);
      const View<T> features = compute_features(codebook.view().middle_rows(first, count), workspace);
      T* initial_scores = panels_.data() + first * (depth_ + 1);
      kernel::copy_rows(features.transposed(), initial_scores + panel, panel);
      for (Index i = 0; i < panel; ++i)
        initial_scores[i] = i < count ? workspace.squares[i] : kernel::distance_sentinel<T>;
      if (kind != BoundKind::differences) Eigen::Map<Vector<T>>(initial_scores + panel, depth_ * panel) *= -2;
    }
  }

  BoundKind kind() const { return kind_; }
  bool reuses_axes() const { return reuses_axes_; }

  /// The maximum row count of find_matches(). More rows share each read of the codebook; fewer stay in cache.
  Index block_rows() const {
    constexpr Index max_shallow_depth = 64;
    return kernel::bound_tile_rows * (depth_ > max_shallow_depth || kind_ == BoundKind::none ? 4 : 2);
  }

  Workspace make_workspace() const {
    if (kind_ == BoundKind::none) return {};
    Workspace workspace = make_feature_workspace(block_rows());
    workspace.scores = Buffer<T>(block_rows() * score_stride());
    workspace.scores.vector().setConstant(kernel::distance_sentinel<T>);
    workspace.panel_indices = Buffer<int>(panel_count());
    for (int panel = 0; panel < panel_count(); ++panel) workspace.panel_indices[panel] = panel;
    return workspace;
  }

  /// Makes find_matches() skip the panels that are far from the rows' previous matches, if that is faster for
  /// this number of rows. After it returns true, hints.previous_matches is required.
  bool enable_panel_pruning(Index rows) {
    constexpr Index min_panel_count = 4, min_rows_per_point = 8, max_memory_ratio = 4;
    const bool fits_memory_budget =
        codebook_.point_count * panel_count() <=
        max_memory_ratio * (codebook_.point_count * codebook_.column_count + rows);
    if (kind_ == BoundKind::none || kind_ == BoundKind::projected || panel_count() < min_panel_count ||
        rows < min_rows_per_point * codebook_.point_count || !fits_memory_budget)
      return false;
    panel_bounds_ = Buffer<T>(codebook_.point_count * bounds_stride());
    Workspace workspace = make_workspace();
    for (Index first = 0; first < codebook_.point_count; first += block_rows()) {
      const View<T> subset =
          codebook_.view().middle_rows(first, std::min(block_rows(), codebook_.point_count - first));
      kernel::compute_panel_bounds(make_score_arguments(subset, workspace, {}),
                                   make_refine_arguments(subset, nullptr, false, workspace, nullptr),
                                   &panel_bounds_[first * bounds_stride()], bounds_stride());
    }
    return true;
  }

  /// Finds the nearest points of contiguous rows. Returns the approximate number of exact distances.
  Index find_matches(const View<T>& rows, const int* present_counts, bool finds_second, Workspace& workspace,
                     kernel::Nearest<T>* matches, const SearchHints<T>& hints = {}) const {
    kernel::ScoreArguments<T> arguments = make_score_arguments(rows, workspace, hints);
    const kernel::RefineArguments<T> refinement =
        make_refine_arguments(rows, present_counts, finds_second, workspace, matches);
    if (panel_bounds_.size() > 0) {
      arguments.panel_count =
          kernel::select_panels(refinement, hints.previous_matches, panel_bounds_.padded(), bounds_stride(),
                                workspace.panel_indices.data());
    }
    return kernel::search_rows(arguments, refinement);
  }

 private:
  kernel::ScoreArguments<T> make_score_arguments(const View<T>& rows, Workspace& workspace,
                                                 const SearchHints<T>& hints) const {
    kernel::ScoreArguments<T> arguments{};
    arguments.rows = rows.rows;
    if (kind_ == BoundKind::none) return arguments;
    const View<T> features = hints.has_projections
                                 ? View<T>{hints.projections, rows.rows, depth_, projection_stride, 1}
                                 : compute_features(rows, workspace, hints.prefetch_queue);
    if (hints.projections && !hints.has_projections)
      kernel::copy_rows(features, hints.projections, projection_stride);
    for (Index i = 0; hints.projections && i < rows.rows; ++i) {
      T& cached_square = hints.projections[i * projection_stride + depth_];
      workspace.squares[i] = cached_square = hints.has_projections ? cached_square : workspace.squares[i];
    }
    arguments.score = kind_ != BoundKind::differences             ? kernel::Score::products
                      : codebook_.distance == Distance::manhattan ? kernel::Score::absolutes
                                                                  : kernel::Score::squares;
    arguments.panels = panels_.data();
    arguments.point_count = codebook_.point_count;
    arguments.depth = depth_;
    arguments.features = features.data;
    arguments.masks = get_masks(workspace).get();
    arguments.stride = features.row_stride;
    arguments.minima = workspace.scores.data();
    arguments.scores = kind_ == BoundKind::projected ? arguments.minima + minima_size() : nullptr;
    arguments.score_stride = score_stride();
    arguments.panel_indices = workspace.panel_indices.data();
    arguments.panel_count = workspace.panel_indices.size();
    arguments.prefetch_queue = hints.prefetch_queue;
    return arguments;
  }

  kernel::RefineArguments<T> make_refine_arguments(const View<T>& rows, const int* present_counts,
                                                   bool finds_second, const Workspace& workspace,
                                                   kernel::Nearest<T>* matches) const {
    const bool skips_nan = kind_ == BoundKind::differences && codebook_.distance != Distance::cosine;
    return {.codebook = codebook_,
            .rows = rows,
            .present_counts = present_counts,
            .offsets = workspace.squares.data(),
            .tolerance = tolerance(),
            .scores_skip_nan = skips_nan,
            .finds_second = finds_second,
            .matches = matches};
  }

  Index panel_count() const { return ceil_div(codebook_.point_count, kernel::get_panel_size<T>()); }
  Index bounds_stride() const { return round_up(panel_count(), cache_line_size<T>); }

  /// A bound on the rounding error of a score, relative to the squared norms of its operands.
  T tolerance() const {
    const Index term_count =
        kind_ == BoundKind::projected ? 2 * codebook_.column_count + 64 : codebook_.column_count + 8;
    return static_cast<T>(term_count) * std::numeric_limits<T>::epsilon();
  }

  Index padded_point_count() const { return round_up(codebook_.point_count, kernel::get_panel_size<T>()); }
  Index minima_size() const { return round_up(padded_point_count() / 3, cache_line_size<T>); }

  Index score_stride() const {
    return kernel::padded_stride<T>(minima_size() +
                                    (kind_ == BoundKind::projected ? padded_point_count() : 0));
  }

  Workspace make_feature_workspace(Index count) const {
    const Index rows = round_up(count, kernel::bound_tile_rows);
    return {.centered = Buffer<T>(rows * stride_ * (kind_ == BoundKind::differences ? 2 : 1)),
            .coordinates = Buffer<T>(rows * kernel::projected_depth),
            .squares = Buffer<T>(rows)};
  }

  Padded<T> get_masks(Workspace& workspace) const {
    return kind_ == BoundKind::differences ? workspace.centered.padded() + workspace.centered.size() / 2
                                           : nullptr;
  }

  PaddedView<T> compute_centered_rows(const View<T>& rows, Workspace& workspace) const {
    kernel::center_rows<T>({.rows = rows,
                            .center = center_.padded(),
                            .normalizes = codebook_.distance == Distance::cosine,
                            .features = workspace.centered.padded(),
                            .stride = stride_,
                            .squares = workspace.squares.data(),
                            .masks = get_masks(workspace)});
    return {workspace.centered.padded(), rows.rows, codebook_.column_count, stride_};
  }

  /// The features of points or samples. Writes each row's term of the bound to workspace.squares.
  View<T> compute_features(const View<T>& rows, Workspace& workspace,
                           kernel::PrefetchQueue* prefetch_queue = nullptr) const {
    View<T> features = compute_centered_rows(rows, workspace);
    if (kind_ == BoundKind::projected) {
      kernel::project_rows<T>({.rows = features,
                               .squares = workspace.squares.data(),
                               .axes = axes_.columns(),
                               .tolerance = tolerance(),
                               .features = workspace.coordinates.data(),
                               .prefetch_queue = prefetch_queue});
      features = {workspace.coordinates.data(), rows.rows, depth_, depth_, 1};
    }
    const T factor = kind_ == BoundKind::differences ? 0 : 1 - tolerance();
    for (Index i = 0; i < rows.rows; ++i) workspace.squares[i] *= factor;
    return features;
  }

  /// Any center and axes give valid bounds, so a subset of the points and one power iteration suffice.
  void fit_center_and_axes() {
    const Index max_subset_size = kind_ == BoundKind::projected ? 256 : 32;
    const Index step = ceil_div(codebook_.point_count, max_subset_size) | 1;
    const View<T> subset{codebook_.data, ceil_div(codebook_.point_count, step), codebook_.column_count,
                         step * codebook_.column_count, 1};
    Workspace workspace = make_feature_workspace(subset.rows);
    const PaddedView<T> centered = compute_centered_rows(subset, workspace);
    for (Index i = 0; i < subset.rows; ++i) {
      center_.vector() += Eigen::Map<const Vector<T>>(centered.row(i), stride_) / static_cast<T>(subset.rows);
    }
    if (kind_ != BoundKind::projected) return;
    compute_centered_rows(subset, workspace);
    Random random;
    Matrix<double> initial_axes(depth_ - 1, codebook_.column_count);
    for (Index i = 0; i < initial_axes.rows(); ++i) {
      const Index row = (i * subset.rows + random.below(subset.rows)) / initial_axes.rows();
      initial_axes.row(i) = copy_as_double(centered.row(row), 1, codebook_.column_count, stride_);
    }
    axes_ = OrthonormalBasis<T>(std::move(initial_axes));

    Buffer<T> scatter_products(axes_.axis_count() * stride_);
    axes_.project(centered, workspace.coordinates.padded());
    axes_.add_scatter_products(centered, workspace.coordinates.data(), scatter_products.padded());
    axes_ = OrthonormalBasis<T>(
        copy_as_double(scatter_products.data(), axes_.axis_count(), codebook_.column_count, stride_));
  }

  kernel::Codebook<T> codebook_;
  BoundKind kind_;
  Index stride_, depth_;
  bool reuses_axes_;
  Buffer<T> center_, panels_;
  Buffer<T> panel_bounds_;  ///< For each point and panel, a lower bound on their reduced distances.
  OrthonormalBasis<T> axes_;
};

}  // namespace ganglion::detail
