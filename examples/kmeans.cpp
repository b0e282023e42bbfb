// Clusters points in the plane by Lloyd's algorithm. A loop in the kernel finds each point's centre.

#include <algorithm>
#include <limits>

#include "example.hpp"

namespace {

struct Point {
  BOOST_HANA_DEFINE_STRUCT(Point, (float, x), (float, y));
};

fv::Val<fv::Index> nearest(const fv::Val<Point>& point, const fv::Vector<Point>& centres) {
  const auto none = std::tuple(std::numeric_limits<float>::infinity(), fv::Index{0});
  return fv::get<1>(fv::fold(0, centres.size(), none, [&](auto best, auto c) {
    const auto distance = fv::square(point[&Point::x] - centres[c][&Point::x]) +
                          fv::square(point[&Point::y] - centres[c][&Point::y]);
    return fv::where(distance < fv::get<0>(best), std::tuple(distance, c), best);
  }));
}

/// Each centre moves to the mean of its points. One with no points stays.
fv::Expr<Point> moved(const fv::Vector<Point>& centres, const fv::Vector<Point>& points) {
  const auto cluster = fv::map(points, [&](auto point) { return nearest(point, centres); });
  const auto members = fv::bincount(cluster, centres.size());
  const auto mean = [&](float Point::*axis) {
    return fv::cast<float>(
        fv::scatter_reduce(fv::zeros<double>(centres.size()), cluster, points[axis], std::plus<>{}) /
        members);
  };
  return fv::where(members > 0, fv::make<Point>(mean(&Point::x), mean(&Point::y)), centres);
}

/// The largest distance between `after` and the host's own step from `before`.
double host_error(const std::vector<Point>& points, const std::vector<Point>& before,
                  const std::vector<Point>& after) {
  std::vector<std::array<double, 3>> sums(before.size());
  for (const Point p : points) {
    const auto distance = [&](Point c) { return (p.x - c.x) * (p.x - c.x) + (p.y - c.y) * (p.y - c.y); };
    const auto closer = [&](Point a, Point b) { return distance(a) < distance(b); };
    auto& [x, y, members] = sums[std::min_element(before.begin(), before.end(), closer) - before.begin()];
    x += p.x, y += p.y, members += 1;
  }
  double error = 0;
  for (std::size_t c = 0; c < sums.size(); ++c) {
    const auto [x, y, members] = sums[c];
    if (members > 0)
      error = example::worse(error, std::hypot(x / members - after[c].x, y / members - after[c].y));
  }
  return error;
}

void kmeans(example::Arguments& arguments) {
  const fv::Index n = arguments.number("POINTS", 1'000'000, 1, 1'000'000'000);
  const fv::Index k = arguments.number("CLUSTERS", std::min<fv::Index>(n, 16), 1, n);
  const fv::Index steps = arguments.number("STEPS", 20, 1, 1'000'000);
  arguments.finish();

  // Blobs around a circle.
  fv::Rng rng(1);
  const auto angle = fv::cast<float>(rng.integers<int>(n, 0, k)) * (6.2832 / static_cast<double>(k));
  const auto x = 10 * fv::cos(angle) + rng.normal<float>(n);
  const auto y = 10 * fv::sin(angle) + rng.normal<float>(n);
  const fv::Vector<Point> points = fv::make<Point>(x, y);

  fv::Vector<Point> centres = fv::slice(points, 0, k);
  example::review(arguments, fv::explain(moved(centres, points)), 2);

  const example::Timer timer;
  fv::Vector<Point> before;
  example::Progress progress("step");
  for (fv::Index step = 1; step <= steps; ++step) {
    before = centres;
    centres = moved(centres, points);
    fv::synchronize();  // Only so that progress is of work done, not of work queued.
    progress.report(step, steps);
  }
  std::cout << n << " points: " << steps << " steps in " << timer.milliseconds() << " ms\n"
            << "first centres: " << fv::slice(centres, 0, std::min<fv::Index>(k, 4)) << '\n';
  example::check(host_error(points.to_host(), before.to_host(), centres.to_host()) < 1e-4,
                 "the last step agrees with the host's");
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "kmeans", "[POINTS [CLUSTERS [STEPS]]]", kmeans);
}
