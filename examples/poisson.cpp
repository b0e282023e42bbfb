// Solves Poisson's equation on the unit square by conjugate gradients, with the library in sparse.hpp.

#include "example.hpp"
#include "sparse.hpp"

namespace {

/// The five-point stencil on the inner points of a grid, whose edge is held at zero.
sparse::Matrix<double> laplacian(int side) {
  const fv::Vector<int> dx{0, -1, 0, 1, 0}, dy{-1, 0, 0, 0, 1};
  const int n = side * side;
  const auto row = fv::repeat(fv::iota<int>(n), 5);
  const auto x = row % side + fv::tile(dx, n);
  const auto y = row / side + fv::tile(dy, n);
  const auto column = y * side + x;
  const auto inside = x >= 0 && x < side && y >= 0 && y < side;
  const auto [rows, columns, values] =
      fv::filter(fv::zip(row, column, fv::where(row == column, 4.0, -1.0)), inside);
  return sparse::from_entries(n, rows, columns, values);
}

void poisson(example::Arguments& arguments) {
  const auto side = static_cast<int>(arguments.number("SIDE", 400, 1, 20'000));
  arguments.finish();

  // The stencil is exact for u = x(1 - x) y(1 - y), so the solution is known.
  const double h = 1.0 / (side + 1);
  const auto axis = fv::sequence(side, h, h);
  const auto along_x = fv::tile(axis * (1 - axis), side);
  const auto along_y = fv::repeat(axis * (1 - axis), side);

  sparse::ConjugateGradient<double> solver(laplacian(side), 2 * h * h * (along_x + along_y));
  example::review(arguments, solver.explain_step(), 3);

  const example::Timer timer;
  const double goal = 1e-10 * solver.residual();
  int steps = 0;
  // Reading the residual waits for the device, so queue many steps between reads.
  for (example::Progress progress("step"); solver.residual() > goal && steps < 20 * side;
       progress.report(steps)) {
    for (int i = 0; i < 20; ++i, ++steps) solver.step();
  }
  std::cout << side * side << " unknowns: " << steps << " steps in " << timer.milliseconds() << " ms\n";

  const double error = fv::max(fv::abs(solver.solution() - along_x * along_y)).get();
  example::check(error < 1e-8, "the solution is x(1 - x) y(1 - y) to within 1e-8");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "poisson", "[SIDE]", poisson); }
