// Each rank memory-maps a file of floats. The ranks train a map and a network, each on its shard of the rows.
// Usage: mpirun -n 2 mpi_training [FILE COLUMNS]. Without a file, it generates samples.f32.
#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>
#include <fstream>
#include <ganglion/mlp.hpp>
#include <ganglion/mpi.hpp>
#include <ganglion/som.hpp>
#include <iostream>

namespace gn = ganglion;

namespace {

void write_samples(const std::string& path) {
  gn::Matrix<float> rows = gn::Random(1).uniform_matrix<float>(200000, 4);
  rows.col(3) = (3 * rows.col(0).array() * rows.col(1).array()).sin() + rows.col(2).array();
  std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(rows.data()), 4 * rows.size());
}

/// Memory-maps `path` as a matrix. The kernel pages it in on demand, so it may be larger than memory.
Eigen::Map<const gn::Matrix<float>> map_file(const std::string& path, gn::Index column_count) {
  const auto byte_count = static_cast<gn::Index>(std::filesystem::file_size(path));
  if (column_count < 2 || byte_count % (4 * column_count) != 0)
    throw gn::Error(path + ": expected complete rows of at least 2 floats, got " +
                    std::to_string(byte_count) + " bytes and COLUMNS = " + std::to_string(column_count));
  void* const data = mmap(nullptr, static_cast<std::size_t>(byte_count), PROT_READ, MAP_SHARED,
                          open(path.c_str(), O_RDONLY), 0);
  if (data == MAP_FAILED) throw gn::Error(path + ": mmap failed");
  return {static_cast<const float*>(data), byte_count / 4 / column_count, column_count};
}

}  // namespace

int main(int argc, char** argv) try {
  // Training may use threads, but only the main thread calls MPI.
  int provided_thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided_thread_level);
  const gn::Cluster cluster = gn::mpi_cluster();
  if (argc != 1 && argc != 3) throw gn::Error("usage: mpi_training [FILE COLUMNS]");
  const std::string path = argc == 3 ? argv[1] : "samples.f32";
  if (argc == 1 && cluster.rank() == 0) write_samples(path);
  MPI_Barrier(MPI_COMM_WORLD);

  const auto table = map_file(path, argc == 3 ? std::stol(argv[2]) : 4);
  const gn::Index first_row = table.rows() * cluster.rank() / cluster.size(),
                  end_row = table.rows() * (cluster.rank() + 1) / cluster.size();
  const auto shard = table.middleRows(first_row, end_row - first_row);

  gn::Som<float> som(table.cols(), gn::Grid::hexagonal(20, 20));
  const gn::Report som_report = gn::train(som, shard, gn::BatchSom{}, {.epochs = 10, .cluster = cluster});

  // The last column is the target.
  gn::Mlp<float> net({table.cols() - 1, 24, 1});
  const gn::Report mlp_report = gn::train(net, shard.leftCols(net.inputs()), shard.rightCols(1), gn::Lbfgs{},
                                          {.epochs = 100, .cluster = cluster});

  if (cluster.rank() == 0)
    std::cout << cluster.size() << " ranks\n" << som_report << '\n' << mlp_report << '\n';
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
