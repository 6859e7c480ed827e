// Compares two ranks with one process. run.py starts it with mpirun.
#include <ganglion/mpi.hpp>
#include <ganglion/som.hpp>

#include "support/clusters.hpp"
#include "support/timing.hpp"

namespace gn = ganglion;

int main(int argc, char** argv) {
  int provided_thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided_thread_level);
  const gn::Cluster cluster = gn::mpi_cluster();
  const gn::Matrix<float> X = bench::make_clusters(200000, 16);
  const auto time_training = [&](const gn::Cluster& ranks) {
    const gn::Index shard_size = X.rows() / ranks.size();
    return 1e3 * bench::measure_seconds(5, [&] {
             gn::Som<float> som(16, gn::Grid::rectangular(30, 30));
             gn::train(som, X.middleRows(ranks.rank() * shard_size, shard_size),
                       {.epochs = 10, .cluster = ranks});
           });
  };
  const char* workload = "Batch map 30x30, 200,000 x 16, over MPI";
  if (cluster.rank() == 0) bench::print_result(workload, "one process", time_training({}), "ms");
  MPI_Barrier(MPI_COMM_WORLD);
  const double distributed_milliseconds = time_training(cluster);
  if (cluster.rank() == 0)
    bench::print_result(workload, "ganglion", distributed_milliseconds, "ms", "two ranks");
  MPI_Finalize();
}
