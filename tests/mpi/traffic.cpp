#include "traffic.hpp"

#include <mpi.h>

#include <algorithm>

using fusevec::test::traffic;

fusevec::test::Traffic& fusevec::test::traffic() {
  static Traffic counts;
  return counts;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names.

int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm team,
              MPI_Request* request) {
  int rank = 0, size = 0;
  MPI_Comm_rank(team, &rank);
  MPI_Type_size(type, &size);
  const std::int64_t bytes = std::int64_t{count} * size;
  traffic().largest = std::max(traffic().largest, bytes);
  if (peer != rank) {
    ++traffic().messages;
    traffic().bytes += bytes;
  }
  return PMPI_Isend(from, count, type, peer, tag, team, request);
}

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm team) {
  ++traffic().collectives;
  return PMPI_Allreduce(from, to, count, type, op, team);
}

int MPI_Allgather(const void* from, int sent, MPI_Datatype sent_type, void* to, int got,
                  MPI_Datatype got_type, MPI_Comm team) {
  ++traffic().collectives;
  return PMPI_Allgather(from, sent, sent_type, to, got, got_type, team);
}

int MPI_Alltoall(const void* from, int sent, MPI_Datatype sent_type, void* to, int got, MPI_Datatype got_type,
                 MPI_Comm team) {
  ++traffic().collectives;
  return PMPI_Alltoall(from, sent, sent_type, to, got, got_type, team);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int origin, MPI_Comm team) {
  ++traffic().collectives;
  return PMPI_Bcast(data, count, type, origin, team);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
