// Draws the Mandelbrot set. Iterating and colouring every pixel is one kernel.

#include "picture.hpp"

namespace {

using Complex = std::complex<float>;
constexpr int most_steps = 500;
constexpr float left = -2.3F, top = -1.2F, span = 3.2F;

/// The first value of z -> z * z + c to escape, and the steps that took.
auto escape(const fv::Val<Complex>& c) {
  return fv::while_loop(
      std::tuple(Complex(), 0),
      [](auto state) { return fv::norm(fv::get<0>(state)) < 256 && fv::get<1>(state) < most_steps; },
      [&](auto state) {
        const auto [z, steps] = state;
        return std::tuple(z * z + c, steps + 1);
      });
}

int host_steps(float cx, float cy) {
  int steps = 0;
  for (float x = 0, y = 0; x * x + y * y < 256 && steps < most_steps; ++steps) {
    std::tie(x, y) = std::pair(x * x - y * y + cx, 2 * x * y + cy);
  }
  return steps;
}

fv::Val<example::Colour> colour(const fv::Val<Complex>& z, const fv::Val<int>& steps) {
  const auto smooth = fv::maximum(steps + 3 - fv::log2(fv::log2(fv::norm(z))), 1);
  const auto channel = [&](double phase) {
    return fv::cast<std::uint8_t>(
        fv::where(steps == most_steps, 0, 128 - 127 * fv::cos(1.3 * fv::log(smooth) + phase)));
  };
  return std::tuple(channel(-0.9), channel(-0.4), channel(0.3));
}

void mandelbrot(example::Arguments& arguments) {
  const fv::Index width = arguments.number("WIDTH", 1600, 4, 40'000);
  const std::string path = arguments.text("FILE", "mandelbrot.ppm");
  arguments.finish();
  const fv::Index height = width * 3 / 4;
  example::Picture picture(path, height, width);

  // In bands of a few million pixels, so that a large image needs little memory and shows its progress.
  const fv::Index band = 4'000'000 / width;
  const float pixel = span / static_cast<float>(width);
  const example::Timer timer;
  example::Progress progress("row");
  bool agrees = true;
  for (fv::Index row = 0; row < height; row += band) {
    progress.report(row, height);
    const auto c = fv::tabulate({std::min(band, height - row), width}, [&](auto y, auto x) {
      return fv::make<Complex>(left + pixel * x, top + pixel * (row + y));
    });
    const auto [z, steps] = fv::map(c, escape);
    const auto results = std::pair(fv::map(z, steps, colour), steps);
    if (row == 0) example::review(arguments, fv::explain(results), 1);

    const auto [colours, counts] = fv::evaluate(results);
    picture.add_rows(colours);
    const auto sample = fv::range(0, fv::none, 10);
    for (const auto& [point, count] : fv::zip(c, counts)(sample, sample).to_host()) {
      agrees = agrees && count == host_steps(point.real(), point.imag());
    }
  }
  std::cout << "wrote " << path << ", " << width << " by " << height << ", in " << timer.milliseconds()
            << " ms\n";
  example::check(agrees, "a sample of pixels takes exactly as many steps on the host");
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "mandelbrot", "[WIDTH [FILE.ppm]]", mandelbrot);
}
