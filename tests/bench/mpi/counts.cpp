// Prints what each call asks of MPI, for 1,024 rows of 1,024 random doubles on each rank. Each figure is the
// largest of any rank.

#include "traffic.hpp"

#include <fmt/format.h>

#include <fusevec/mpi.hpp>

namespace {

namespace fv = fusevec;

void count_all() {
  constexpr fv::Index side = 1024;
  const fv::mpi::Team team(MPI_COMM_WORLD);
  const fv::Scope scope({.device = team.device()});
  fv::Rng rng(team.rank());
  const fv::Vector<double> grid = rng.uniform<double>({side, side}), x = fv::flatten(grid);
  const fv::Vector<fv::Index> indices = rng.integers<fv::Index>(x.size(), 0, x.size() * team.size());

  const auto count = [&](std::string_view name, const auto& call) {
    const fv::test::Traffic used = fv::test::traffic_of(call);
    const auto most = [&](std::int64_t own) { return team.combine(fv::Val(own), fv::maximum).get(); };
    const std::array figures{most(used.collectives), most(used.messages), most(used.bytes) / 1024};
    if (team.rank() == 0) fmt::print("| {} | {} | {} |\n", name, team.size(), fmt::join(figures, " | "));
  };
  if (team.rank() == 0)
    fmt::print("| Call | Ranks | Collectives | Messages | KiB sent |\n| --- | ---: | ---: | ---: | ---: |\n");
  count("sum", [&] { team.sum(x); });
  count("inclusive_scan", [&] { team.inclusive_scan(x); });
  count("shift", [&] { team.shift(grid, 1, 0); });
  count("sort", [&] { team.sort(x); });
  count("shuffle", [&] { team.shuffle(x, x); });
  count("gather", [&] { team.gather(x, indices); });
  count("all_gather", [&] { team.all_gather(x); });
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  count_all();
  MPI_Finalize();
}
