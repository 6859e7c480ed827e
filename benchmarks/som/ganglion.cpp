// Times batch training, online steps and the best-matching unit search, and how time and memory scale.
#include <malloc.h>

#include <format>
#include <ganglion/som.hpp>

#include "examples/support/fashion_mnist.hpp"
#include "support/clusters.hpp"
#include "support/timing.hpp"

namespace gn = ganglion;

namespace {

template <class Data>
auto train_som(const Data& X, const gn::Grid& grid, const gn::SomOptions& options = {}) {
  gn::Som<typename Data::Scalar> som(X.cols(), grid, options);
  gn::train(som, X, {.epochs = 10});
  return som;
}

std::string format_errors(const gn::Som<float>& som, const gn::Matrix<float>& X) {
  return std::format("quantization error {:g}, topographic error {:g}", gn::quantization_error(som, X),
                     gn::topographic_error(som, X));
}

void time_winners(const std::string& data_name, const gn::Matrix<float>& X, const gn::Som<float>& som) {
  const double seconds = bench::measure_seconds(5, [&] { bench::do_not_optimize(som.winners(X)); });
  bench::print_result(std::format("Winners, {}x{}, {}", som.grid().rows(), som.grid().columns(), data_name),
                      "ganglion", 1e3 * seconds, "ms");
}

void time_training(const std::string& data_name, const gn::Matrix<float>& X, gn::Index grid_width) {
  const gn::Grid grid = gn::Grid::rectangular(grid_width, grid_width);
  const std::string grid_name = std::format("{0}x{0}", grid_width),
                    batch_workload = std::format("Batch map {}, 10 epochs, {}", grid_name, data_name);
  const gn::Som<float> som = train_som(X, grid);
  bench::print_result(batch_workload, "ganglion", bench::measure_seconds(3, [&] { train_som(X, grid); }), "s",
                      "with the PCA start; " + format_errors(som, X));
  const Eigen::MatrixXf column_major = X;
  const gn::Matrix<double> doubles = X.cast<double>();
  bench::print_result(batch_workload, "ganglion, column-major",
                      bench::measure_seconds(1, [&] { train_som(column_major, grid); }), "s");
  bench::print_result(batch_workload, "ganglion, double",
                      bench::measure_seconds(1, [&] { train_som(doubles, grid); }), "s");
  time_winners(data_name, X, som);

  for (const auto neighborhood : {gn::Neighbourhood::bubble, gn::Neighbourhood::gaussian}) {
    const gn::Som<float> untrained(X.cols(), grid, {.neighbourhood = neighborhood});
    gn::Som<float> online = untrained;
    const double seconds =
        bench::measure_seconds(3, [&] { gn::train(online = untrained, X, gn::OnlineSom{}, {.epochs = 1}); });
    bench::print_result(std::format("On-line step, {}, {}", grid_name, data_name),
                        neighborhood == gn::Neighbourhood::bubble ? "ganglion" : "ganglion, Gaussian",
                        1e6 * seconds / static_cast<double>(X.rows()), "us",
                        std::format("{}; {}", to_string(neighborhood), format_errors(online, X)));
  }
}

void time_scaling(const std::string& label, const gn::Matrix<float>& X, const gn::Grid& grid,
                  const gn::SomOptions& options = {}) {
  double seconds = 0;
  malloc_trim(0);  // Release freed heap pages, so that training cannot reuse them unmeasured.
  const double added_mebibytes = bench::measure_added_mebibytes(
      [&] { seconds = bench::measure_seconds(1, [&] { train_som(X, grid, options); }); });
  bench::print_result("Batch map, 10 epochs, for each row", "ganglion, " + label,
                      1e6 * seconds / static_cast<double>(X.rows()), "us",
                      std::format("{:g} MiB beside {} MiB of data", std::round(10 * added_mebibytes) / 10,
                                  X.size() * 4 >> 20));
}

}  // namespace

int main() {
  const gn::Grid small_grid = gn::Grid::rectangular(20, 20), medium_grid = gn::Grid::rectangular(30, 30),
                 large_grid = gn::Grid::rectangular(100, 100);
  const gn::Matrix<float> images = fashion_mnist::load_split("train").images,
                          clusters = bench::make_clusters(200000, 16);
  time_training("Fashion-MNIST", images, 20);
  time_training("200,000 x 16 clusters", clusters, 30);

  const gn::Matrix<float> cluster_subset = clusters.topRows(20000),
                          noise = gn::Random(1).uniform_matrix<float>(20000, 256, 0, 1);
  const gn::Matrix<float> colors = gn::Random(1).uniform_matrix<float>(200000, 3, 0, 1);
  time_winners("20,000 x 16 clusters", cluster_subset, train_som(cluster_subset, large_grid));
  time_winners("20,000 x 256 noise", noise, train_som(noise, small_grid));
  time_winners("200,000 x 3 noise", colors, train_som(colors, small_grid));

  time_scaling("20x20, Fashion-MNIST", images, small_grid);
  time_scaling("20x20, 20,000 x 256 noise", noise, small_grid);
  time_scaling("30x30, 20,000 x 16", cluster_subset, medium_grid);
  time_scaling("30x30, 200,000 x 16", clusters, medium_grid);
  time_scaling("30x30, 2,000,000 x 16", bench::make_clusters(2000000, 16), medium_grid);
  time_scaling("30x30, 20,000 x 16, Manhattan", cluster_subset, medium_grid,
               {.distance = gn::Distance::manhattan});
  time_scaling("30x30, 20,000 x 16, cosine", cluster_subset, medium_grid, {.distance = gn::Distance::cosine});
  gn::Matrix<float> incomplete = cluster_subset;
  for (gn::Index i = 0; i < incomplete.size(); i += 11)
    incomplete.data()[i] = std::numeric_limits<float>::quiet_NaN();
  time_scaling("30x30, 20,000 x 16, 9% missing", incomplete, medium_grid, {.missing = true});
  time_scaling("100x100, 20,000 x 16", cluster_subset, large_grid);
  time_scaling("100x100 hexagonal, 20,000 x 16", cluster_subset, gn::Grid::hexagonal(100, 100));
  time_scaling("100x100 hexagonal torus, bubble, 20,000 x 16", cluster_subset,
               gn::Grid::hexagonal(100, 100).wrapped(), {.neighbourhood = gn::Neighbourhood::bubble});
}
