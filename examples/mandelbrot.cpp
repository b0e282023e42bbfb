// Draws the Mandelbrot set. Iterating and colouring every pixel is one kernel.

#include <cerrno>
#include <fstream>
#include <system_error>

#include "example.hpp"

namespace {

using Complex = std::complex<float>;
using Colour = std::tuple<std::uint8_t, std::uint8_t, std::uint8_t>;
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

fv::Val<Colour> colour(const fv::Val<Complex>& z, const fv::Val<int>& steps) {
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
  if (!path.ends_with(".ppm"))
    throw example::UsageError("the image is a PPM, so '" + path + "' must end in .ppm");

  const fv::Index height = width * 3 / 4;
  std::ofstream file(path, std::ios::binary);
  const auto check_file = [&] {
    if (!file.flush()) throw std::system_error(errno, std::generic_category(), "cannot write '" + path + "'");
  };
  file << "P6\n" << width << ' ' << height << "\n255\n";
  check_file();

  // In bands of a few million pixels, so that a large image needs little memory and shows its progress.
  const fv::Index band = 4'000'000 / width;
  const float pixel = span / static_cast<float>(width);
  const example::Timer timer;
  example::Progress progress("row");
  bool agrees = true;
  for (fv::Index row = 0; row < height; row += band) {
    progress.report(row, height);
    const fv::Index n = std::min(band, height - row) * width;
    const auto i = fv::iota(n);
    const auto c = fv::make<Complex>(left + pixel * (i % width), top + pixel * (row + i / width));
    const auto [z, steps] = fv::map(c, escape);
    const auto picture = std::pair(fv::map(z, steps, colour), steps);
    if (row == 0) example::review(arguments, fv::explain(picture), 1);

    const auto [colours, counts] = fv::evaluate(picture);
    std::string bytes;
    for (const auto& [red, green, blue] : colours.to_host()) bytes += {char(red), char(green), char(blue)};
    file << bytes;
    check_file();
    for (const auto& [point, count] : fv::slice(fv::zip(c, counts), 0, n, 97).to_host()) {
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
