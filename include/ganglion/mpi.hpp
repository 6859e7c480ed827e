// Training over MPI, with each rank holding its own rows. Link your MPI library to use it.
#pragma once

#include <mpi.h>

#include "ganglion/core/cluster.hpp"

namespace ganglion {
namespace detail {

/// Fails unless the standard allows this thread to call MPI now.
inline void require_usable_mpi() {
  int is_initialized = 0, is_finalized = 0, thread_level = 0, is_main_thread = 0;
  MPI_Initialized(&is_initialized);
  MPI_Finalized(&is_finalized);
  require(is_initialized != 0, "mpi_cluster: expected MPI_Init to have been called");
  require(is_finalized == 0, "mpi_cluster: expected MPI to be running, but MPI_Finalize has been called");
  MPI_Query_thread(&thread_level);
  MPI_Is_thread_main(&is_main_thread);
  require(is_main_thread != 0 || thread_level > MPI_THREAD_FUNNELED,
          "mpi_cluster: expected the thread that initialized MPI, or at least MPI_THREAD_SERIALIZED");
}

}  // namespace detail

/// The ranks of a communicator, for TrainOptions::cluster. MPI must be running, and the communicator must
/// outlive the training. Only the thread that calls train() uses it, so a program with OpenMP needs
/// MPI_THREAD_FUNNELED.
inline Cluster mpi_cluster(MPI_Comm communicator = MPI_COMM_WORLD) {
  detail::require_usable_mpi();
  int rank = 0, size = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &size);
  return {rank, size, [communicator, rank](double* values, Index count) {
            detail::require_usable_mpi();
            constexpr Index max_count = Index{1} << 27;  // MPI counts in int.
            for (Index first = 0; first < count; first += max_count) {
              double* const chunk = values + first;
              const auto chunk_size = static_cast<int>(std::min(count - first, max_count));
              // MPI_Allreduce need not give every rank the same bits, and the ranks' decisions must agree.
              const bool has_succeeded =
                  MPI_Reduce(rank == 0 ? MPI_IN_PLACE : chunk, rank == 0 ? chunk : nullptr, chunk_size,
                             MPI_DOUBLE, MPI_SUM, 0, communicator) == MPI_SUCCESS &&
                  MPI_Bcast(chunk, chunk_size, MPI_DOUBLE, 0, communicator) == MPI_SUCCESS;
              detail::require(has_succeeded, "cluster: MPI failed to sum over the ranks");
            }
          }};
}

}  // namespace ganglion
