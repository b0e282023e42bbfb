// Solves Poisson's equation on the unit square by conjugate gradients, with the library in sparse.hpp.

#include "example.hpp"
#include "sparse.hpp"

namespace {

/// The five-point stencil on the inner points of a grid, whose edge is held at zero.
sparse::Matrix<double> laplacian(int side) {
  const auto points = fv::reshape(fv::iota<int>(side * side), {side, side});
  const auto beside = [&](int by, int axis) { return fv::shift(points, by, -1, fv::axis(axis)); };
  const auto row = fv::expand_dims(points, fv::axis(-1));
  const auto column =
      fv::stack({beside(1, 0), beside(1, 1), points, beside(-1, 1), beside(-1, 0)}, fv::axis(-1));
  const auto [rows, columns, values] =
      fv::filter(fv::zip(row, column, fv::where(row == column, 4.0, -1.0)), column >= 0);
  return sparse::from_entries(points.size(), rows, columns, values);
}

void poisson(example::Arguments& arguments) {
  const auto side = static_cast<int>(arguments.number("SIDE", 400, 1, 20'000));
  arguments.finish();

  // The stencil is exact for u = x(1 - x) y(1 - y), so the solution is known.
  const double h = 1.0 / (side + 1);
  const auto x = fv::sequence(side, h, h);
  const auto along_x = x * (1 - x), along_y = along_x(fv::every, fv::newaxis);

  sparse::ConjugateGradient<double> solver(laplacian(side), fv::flatten(2 * h * h * (along_x + along_y)));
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

  const double error = fv::max(fv::abs(solver.solution() - fv::flatten(along_x * along_y))).get();
  example::check(error < 1e-8, "the solution is x(1 - x) y(1 - y) to within 1e-8");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "poisson", "[SIDE]", poisson); }
