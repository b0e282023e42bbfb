// Solves Poisson's equation on the unit square with the rows of the grid spread over MPI ranks:
//   mpirun -n 4 spread_poisson 2000
// Without mpirun it is a team of one.

#include "example.hpp"
#include "grid_solver.hpp"

namespace {

void solve(example::Arguments& arguments) {
  const fv::mpi::Team team(MPI_COMM_WORLD);
  if (team.rank() != 0) std::cout.setstate(std::ios::failbit);  // One rank speaks for all.
  const fv::Index side = arguments.number("SIDE", 400, 1, 1'000'000);
  arguments.finish();
  const fv::Scope scope({.device = team.together([&] { return team.device(); })});

  // The stencil is exact for u = x(1 - x) y(1 - y), so the solution is known.
  const double h = 1.0 / static_cast<double>(side + 1);
  const auto [begin, end] = team.block(side);
  const auto x = fv::sequence(side, h, h);
  const auto along_x = x * (1 - x), along_y = along_x(fv::range(begin, end), fv::newaxis);

  grid::ConjugateGradient solver(team, 2 * h * h * (along_x + along_y));
  example::review(arguments, solver.explain_product(), 1);

  const example::Timer timer;
  int steps = 0;
  // Every rank has the same bits of the residual, so all stop at the same step.
  for (const double goal = 1e-10 * solver.residual(); solver.residual() > goal && steps < 20 * side; ++steps)
    solver.step();
  std::cout << side * side << " unknowns on " << team.size() << (team.size() == 1 ? " rank: " : " ranks: ")
            << steps << " steps in " << timer.milliseconds() << " ms\n";

  const double error = team.max(fv::abs(solver.solution() - along_x * along_y)).get();
  example::check(error < 1e-8, "the solution is x(1 - x) y(1 - y) to within 1e-8");
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = example::run(argc, argv, "spread_poisson", "[SIDE]", solve);
  MPI_Finalize();
  return status;
}
