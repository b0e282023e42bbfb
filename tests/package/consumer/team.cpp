// A user of fusevec::mpi. It succeeds if its results on two ranks are right.

#include <fusevec/mpi.hpp>

namespace fv = fusevec;

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const fv::mpi::Team team(MPI_COMM_WORLD);
  const fv::Scope scope({.device = team.device()});
  const auto [begin, end] = team.block(1000);
  const fv::Vector<double> x = fv::sequence<double>(end - begin, begin);
  const bool right =
      team.sum(x - team.shift(x, 1, 0)).get() == 999 && team.argmax(team.sort(-x)).get() == 999;
  MPI_Finalize();
  return right && team.size() == 2 ? 0 : 1;
}
