// Run by mpirun: the ranks together must agree with one process, end with the same bits, and share each
// other's errors.
#include <ganglion/mlp.hpp>
#include <ganglion/mpi.hpp>
#include <ganglion/som.hpp>

namespace gn = ganglion;
using MatrixD = gn::Matrix<double>;

namespace {

/// Trains a network by two methods and a map on some rows, and returns all that they learned.
Eigen::VectorXd train_models(const MatrixD& X, const gn::Cluster& cluster) {
  const MatrixD Y = X.leftCols(2).array().sin();
  gn::Mlp<double> net({3, 5, 2});
  gn::train(net, X, Y, gn::Adam{.batch = 40}, {.epochs = 3, .validation = 0.2, .cluster = cluster});
  gn::train(net, X, Y, gn::LevenbergMarquardt{}, {.epochs = 3, .cluster = cluster});
  gn::Som<double> som(3, gn::Grid::hexagonal(4, 5));
  gn::train(som, X, gn::BatchSom{}, {.epochs = 5, .cluster = cluster});
  Eigen::VectorXd parameters(net.parameter_count() + 60);
  parameters << net.parameters(), MatrixD(som.weights()).reshaped();
  return parameters;
}

std::string capture_error(const auto& run) {
  try {
    run();
  } catch (const gn::Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace

int main(int argc, char** argv) {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  const gn::Cluster cluster = gn::mpi_cluster();
  MatrixD X = gn::Random(1).uniform_matrix<double>(500, 3);
  X.col(0) = 3 * X.col(0).array() + 10;
  X.col(1) *= 2;
  // Uneven shards, and with a third rank an empty one.
  const gn::Index starts[] = {0, 380, 500, 500};
  MatrixD local_rows =
      X.middleRows(starts[cluster.rank()], starts[cluster.rank() + 1] - starts[cluster.rank()]);
  const Eigen::VectorXd parameters = train_models(local_rows, cluster);
  const double difference = (parameters - train_models(X, {})).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  Eigen::VectorXd first_parameters = parameters;
  MPI_Bcast(first_parameters.data(), static_cast<int>(parameters.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);

  if (cluster.rank() == 1) local_rows(7, 2) = std::numeric_limits<double>::infinity();
  const std::string message = capture_error([&] { train_models(local_rows, cluster); });
  std::printf("rank %d: difference %g; %s\n", cluster.rank(), difference, message.c_str());
  MPI_Finalize();
  const std::string finalized_message = capture_error([] { gn::mpi_cluster(); });
  return difference < 1e-9 && parameters == first_parameters && message.starts_with("rank 1: X") &&
                 finalized_message.contains("MPI_Finalize")
             ? 0
             : 1;
}
