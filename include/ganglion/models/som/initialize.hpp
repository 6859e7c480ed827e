// The initial codebook of a map, and the choice of its grid.
#pragma once

#include "ganglion/models/som/detail/principal_plane.hpp"
#include "ganglion/models/som/detail/scaling_choice.hpp"
#include "ganglion/models/som/som.hpp"
#include "ganglion/train/train.hpp"

namespace ganglion {
namespace detail {

/// A lattice on the plane, with the grid's longer side along the first principal axis. It spans sqrt(3)
/// standard deviations to each side, as a uniform distribution does.
template <class T>
Matrix<T> make_linear_codebook(const Grid& grid, const PrincipalPlane<T>& plane) {
  const bool is_landscape = grid.columns() >= grid.rows();
  const Eigen::RowVectorXd mean = plane.mean(), &x_axis = plane.scaled_axis(is_landscape ? 0 : 1),
                           &y_axis = plane.scaled_axis(is_landscape ? 1 : 0);
  const auto standardize = [](double position, double count) {
    return std::numbers::sqrt3 * ((2 * position + 1) / count - 1);
  };
  const double columns =
      static_cast<double>(grid.columns()) + (grid.is_hexagonal() && grid.rows() > 1 ? 0.5 : 0);
  Matrix<T> codebook(grid.nodes(), mean.size());
  for (Index node = 0; node < grid.nodes(); ++node) {
    const Index row = node / grid.columns();
    const double x = standardize(grid.position(node).x(), columns);
    const double y = standardize(static_cast<double>(row), static_cast<double>(grid.rows()));
    codebook.row(node) = (mean + x * x_axis + y * y_axis).template cast<T>();
  }
  return codebook;
}

/// For a wrapped grid: an ellipse along the first two principal axes for the longer side, and for the shorter
/// side a circle across it, which also takes in the next two axes.
template <class T>
Matrix<T> make_closed_codebook(const Grid& grid, const PrincipalPlane<T>& plane) {
  constexpr double full_turn = 2 * std::numbers::pi, tube_ratio = 0.3;
  const Eigen::RowVectorXd mean = plane.mean();
  Matrix<T> codebook(grid.nodes(), mean.size());
  for (Index node = 0; node < grid.nodes(); ++node) {
    const Index row = node / grid.columns();
    double major_angle = full_turn * grid.position(node).x() / static_cast<double>(grid.columns()),
           minor_angle = full_turn * static_cast<double>(row) / static_cast<double>(grid.rows());
    if (grid.rows() > grid.columns()) std::swap(major_angle, minor_angle);
    const bool is_ring = std::min(grid.rows(), grid.columns()) == 1;
    const double cosine = is_ring ? 0 : std::cos(minor_angle), sine = is_ring ? 0 : std::sin(minor_angle);
    const Eigen::RowVectorXd offset =
        (1 + tube_ratio * cosine) *
            (std::cos(major_angle) * plane.scaled_axis(0) + std::sin(major_angle) * plane.scaled_axis(1)) +
        sine * plane.scaled_axis(2) + cosine * plane.scaled_axis(3);
    codebook.row(node) = (mean + std::numbers::sqrt2 * offset).template cast<T>();
  }
  return codebook;
}

/// The principal components of the rows that are not extreme, in scaled units.
template <class T>
PrincipalPlane<T> fit_principal_plane(const Dataset<T>& data, const RowExtent<T>& extent,
                                      const SomOptions& options, const MapScaling<T>& scaling, int threads) {
  ScaledCodebook<T> center(extent.center, options.distance, scaling);
  const double unit = std::exchange(center.distance_unit, 1);
  return {data,
          center,
          extent.extreme_distance < OutlierRule::no_limit ? extent.extreme_distance / unit
                                                          : OutlierRule::no_limit,
          {.allows_missing = options.missing, .thread_limit = threads}};
}

/// Sets the codebook by SomOptions::start, in the map's present scaling. The map forgets its prior.
template <class T>
void initialize_codebook(SomImpl<T>& map, const Dataset<T>& data, const RowExtent<T>& extent, int threads) {
  const SomOptions& options = map.options;
  if (options.start == SomStart::samples) {
    map.assign_scaled_weights(sample_centroids(data, map.grid.nodes(), options.seed, options.distance,
                                               map.make_search_options(threads), map.scaling.get_factors()));
    // A node on an extreme row would make that row an ordinary one.
    const Vector<T> radii =
        match_sampled_rows<T>({extent.center, options.distance, map.scaling}, map.weights).distances;
    for (Index node = 0; node < radii.size(); ++node) {
      if (static_cast<double>(radii[node]) > extent.extreme_distance) map.weights.row(node) = extent.center;
    }
  } else {
    const PrincipalPlane<T> plane = fit_principal_plane(data, extent, options, map.scaling, threads);
    map.assign_scaled_weights(map.grid.is_wrapped() ? make_closed_codebook(map.grid, plane)
                                                    : make_linear_codebook(map.grid, plane));
  }
  map.prior = {.is_provisional = true};
}

/// Replaces the scaling. A map whose weights are beyond its range must then be initialized again.
template <class T>
void replace_scaling(SomImpl<T>& map, MapScaling<T> scaling) {
  map.scaling = std::move(scaling);
  map.prior.mean_distance = 0;
  if (!is_within_range(map.weights, map.scaling)) map.state.initialized = false;
}

/// Whether `scale` asks for another scaling than the map has.
template <class T>
bool contradicts_scaling(const SomImpl<T>& map, std::optional<bool> scale) {
  return scale && *scale != map.scaling.is_standardized;
}

/// Prepares a map for a plain rule, which standardizes only on request. Initializes it if necessary.
template <class T>
void prepare_plain_rule(SomImpl<T>& map, const Dataset<T>& data, const TrainOptions& options) {
  if (map.state.initialized && !contradicts_scaling(map, options.scale)) return;
  const Matrix<T> sample = draw_rows(data, get_sample_size(data.input_count()));
  replace_scaling(map, choose_scaling(data, sample, map.options, options.scale.value_or(false)));
  if (!map.state.initialized)
    initialize_codebook(map, data, RowExtent<T>(sample, map.options.distance, map.scaling), options.threads);
}

/// The rows for a map, read in place. Fails if the map differs between ranks.
template <class T>
Dataset<T> prepare_map_data(const SomImpl<T>& map, const Dataset<T>& data, const TrainOptions& options,
                            const char* method, bool supports_cluster, Index output_count = 0) {
  std::optional<LabelEncoding<T>> outputs;
  if (output_count > 0) outputs = {output_count};
  Dataset<T> rows = prepare_data<T>(data,
                                    {.method = method,
                                     .supported_options = {.squared_loss = output_count > 0,
                                                           .sample_weights = true,
                                                           .cluster = supports_cluster},
                                     .input_count = map.weights.cols(),
                                     .outputs = outputs,
                                     .reads_raw_inputs = true},
                                    options)
                        .training;
  options.cluster.require_equal({{"grid.rows()", map.grid.rows()},
                                 {"grid.columns()", map.grid.columns()},
                                 {"grid.is_hexagonal()", map.grid.is_hexagonal()},
                                 {"grid.is_wrapped()", map.grid.is_wrapped()},
                                 {"SomState::initialized", map.state.initialized},
                                 {"SomState::epochs", map.state.epochs},
                                 {"is_standardized()", map.scaling.is_standardized},
                                 {"prior_weight()", map.prior.weight},
                                 {"outputs()", map.outputs.values.cols()},
                                 {"The number of targets", output_count},
                                 {"SomOptions::distance", map.options.distance},
                                 {"SomOptions::neighbourhood", map.options.neighbourhood},
                                 {"SomOptions::start", map.options.start},
                                 {"SomOptions::missing", map.options.missing},
                                 {"SomOptions::seed", map.options.seed % (1ULL << 32)},
                                 {"SomOptions::seed / 2^32", map.options.seed >> 32}});
  return rows;
}

template <class T>
Grid choose_grid(const Dataset<T>& data, const SomOptions& options) {
  constexpr double max_aspect_ratio = 3, nodes_per_sqrt_rows = 5;
  require_between("X's columns", data.input_count(), 1, kernel::max_columns);
  require_nonempty("X", data.row_count());
  const Matrix<T> sample = draw_rows(data, get_sample_size(data.input_count()));
  const MapScaling<T> scaling = choose_scaling(data, sample, options, std::nullopt);
  const PrincipalPlane<T> plane =
      fit_principal_plane(data, RowExtent<T>(sample, options.distance, scaling), options, scaling, 0);
  const double major = plane.scaled_axis(0).norm(), minor = plane.scaled_axis(1).norm();
  const double aspect_ratio = major > 0 ? major / std::max(minor, major / max_aspect_ratio) : 1;
  const double node_count = nodes_per_sqrt_rows * std::sqrt(static_cast<double>(data.row_count()));
  const Index rows = 2 * std::max<Index>(std::lround(std::sqrt(node_count / aspect_ratio) / 2), 1);
  return Grid::hexagonal(rows, std::lround(node_count / static_cast<double>(rows)));
}

}  // namespace detail

/// Initializes the codebook by SomOptions::start, and resets all that the map has learned. The first
/// train() does this itself. Of the options, the sample weights, threads and cluster apply, and the columns
/// are standardized if `scale` is true.
template <class T>
void initialize(Som<T>& som, const DenseData auto& X, const TrainOptions& options = {}) {
  const kernel::InstructionSetScope scope(detail::agree_on_instruction_set(options.cluster));
  auto& map = get_impl(som);
  const Dataset<T> rows = detail::prepare_map_data(map, detail::borrow_data<T>(X), options, "a map", true);
  detail::SomImpl<T> initialized(map.weights.cols(), map.grid, map.options);
  detail::prepare_plain_rule(initialized, rows, options);
  map.restore(initialized);
}

/// A hexagonal grid of about 5 sqrt(rows) nodes, whose sides are in the ratio of the standard deviations of
/// the first two principal components, up to 3 to 1. It has an even number of rows, so that it can be
/// wrapped. Columns in different units are standardized first, as in train().
template <DenseData Data>
Grid suggest_grid(const Data& X, const SomOptions& options = {}) {
  return detail::choose_grid(detail::borrow_data<detail::ScalarOf<Data>>(X), options);
}

}  // namespace ganglion
