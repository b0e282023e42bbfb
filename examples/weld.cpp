// Turns a soup of triangles, each with its own three corners, into shared vertices and an index buffer.

#include "example.hpp"

namespace {

struct Vertex {
  BOOST_HANA_DEFINE_STRUCT(Vertex, (float, x), (float, y), (float, z));
  bool operator==(const Vertex&) const = default;
};

/// A wavy sheet of side * side squares, each two triangles.
fv::Expr<Vertex> sheet(fv::Index side) {
  const fv::Vector<int> dx{0, 1, 0, 1, 1, 0}, dy{0, 0, 1, 0, 1, 1};
  return fv::flatten(fv::tabulate({side, side, 6}, [&](auto row, auto column, auto corner) {
    const auto x = fv::cast<float>(column + dx[corner]), y = fv::cast<float>(row + dy[corner]);
    return fv::make<Vertex>(x, y, fv::sin(x) * fv::cos(y));
  }));
}

void weld(example::Arguments& arguments) {
  const fv::Index side = arguments.number("SIDE", 500, 1, 20'000);
  arguments.finish();
  const fv::Vector<Vertex> soup = sheet(side);

  // Structs order and compare lexicographically, so no comparator is needed.
  const auto distinct = fv::unique(fv::sort(soup));
  const auto mesh = std::pair(distinct, fv::lower_bound(distinct, soup));
  example::review(arguments, fv::explain(mesh), 3);

  const example::Timer timer;
  const auto [vertices, indices] = fv::evaluate(mesh);
  fv::synchronize();
  std::cout << soup.size() << " corners into " << vertices.size() << " vertices in " << timer.milliseconds()
            << " ms\n";

  example::check(vertices.size() == (side + 1) * (side + 1), "there is one vertex for each grid point");
  const std::vector<Vertex> shared = vertices.to_host();
  std::vector<Vertex> rebuilt;
  for (const fv::Index index : indices.to_host()) rebuilt.push_back(shared.at(index));
  example::check(rebuilt == soup.to_host(), "the indices rebuild every triangle");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "weld", "[SIDE]", weld); }
