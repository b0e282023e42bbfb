// Sends a wave through two slits, and draws it. A step of the stencil, with its border, is one kernel.

#include "picture.hpp"

namespace {

using Field = fv::Vector<float>;
/// The square of the cells that the wave travels in a step. Above 0.5 it would be unstable.
constexpr float speed_squared = 0.25F;

/// 0 in the wall, and 1 elsewhere.
fv::Expr<float> openings(fv::Index side) {
  return fv::tabulate({side, side}, [=](auto y, auto x) {
    const auto in_slit = fv::abs(fv::abs(y - side / 2) - side / 10) <= side / 100;
    return fv::where(fv::abs(x - side / 5) <= side / 200 && !in_slit, 0.0F, 1.0F);
  });
}

/// The border keeps its height.
fv::Expr<float> stepped(const Field& before, const Field& u, const Field& open) {
  const auto in = fv::range(1, -1), low = fv::range(0, -2), high = fv::range(2, fv::none);
  const auto bend = u(low, in) + u(high, in) + u(in, low) + u(in, high) - 4 * u(in, in);
  const auto inner = open(in, in) * (2 * u(in, in) - before(in, in) + speed_squared * bend);
  return fv::update(u, fv::at(in, in), inner);
}

fv::Val<example::Colour> colour(const fv::Val<float>& height, const fv::Val<float>& open) {
  const auto shade = [&](const auto& away) {
    return fv::cast<std::uint8_t>(open * 255 * (1 - fv::tanh(3 * away)));
  };
  return std::tuple(shade(fv::maximum(-height, 0)), shade(fv::abs(height)), shade(fv::maximum(height, 0)));
}

bool host_agrees(const Field& before, const Field& now, const Field& open, const Field& after) {
  const std::vector<float> old = before.to_host(), u = now.to_host(), free = open.to_host(),
                           next = after.to_host();
  const fv::Index side = now.extent(1);
  for (fv::Index y = 1; y < side - 1; ++y) {
    for (fv::Index i = y * side + 1; i < (y + 1) * side - 1; ++i) {
      const float bend = u[i - side] + u[i + side] + u[i - 1] + u[i + 1] - 4 * u[i];
      if (next[i] != free[i] * (2 * u[i] - old[i] + speed_squared * bend)) return false;
    }
  }
  return true;
}

void wave(example::Arguments& arguments) {
  const fv::Index side = arguments.number("SIDE", 800, 20, 10'000);
  const std::string path = arguments.text("FILE", "wave.ppm");
  arguments.finish();
  example::Picture picture(path, side, side);

  const Field open = openings(side);
  Field before = fv::zeros<float>({side, side}), now = before;
  example::review(arguments, fv::explain(stepped(before, now, open)), 1);

  const example::Timer timer;
  example::Progress progress("step");
  const fv::Index steps = 2 * side;
  for (fv::Index step = 1; step <= steps; ++step) {
    const float source = std::sin(80 * static_cast<float>(step) / static_cast<float>(side));
    before = std::exchange(now, stepped(before, now, open));
    now.write(fv::at(fv::every, 0), source);  // In place, so it costs only the left edge.
    fv::synchronize();                        // Only so that progress is of work done, not of work queued.
    progress.report(step, steps);
  }
  picture.add_rows(fv::map(now, open, colour));
  std::cout << "wrote " << path << " after " << steps << " steps on " << now.shape() << ", in "
            << timer.milliseconds() << " ms\n";
  example::check(host_agrees(before, now, open, stepped(before, now, open)),
                 "one more step gives exactly the host's heights");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "wave", "[SIDE [FILE.ppm]]", wave); }
