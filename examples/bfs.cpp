// Breadth-first search of a random graph, a level at a time. Each step costs the edges of its frontier.

#include <queue>

#include "example.hpp"
#include "sparse.hpp"

namespace {

using Graph = sparse::Matrix<bool>;
constexpr int unseen = -1;

/// The unseen neighbours of `frontier`, each once.
fv::Expr<int> discovered(const Graph& graph, const fv::Vector<int>& frontier, const fv::Vector<int>& level) {
  const auto first_edge = graph.offsets[frontier];
  const auto degree = graph.offsets[frontier + 1] - first_edge;
  // With all their edges laid end to end, this is how far each lies from its place in the graph.
  const auto displacement = fv::repeat(first_edge - fv::exclusive_scan(degree), degree);
  const auto neighbour = graph.columns[displacement + fv::iota(fv::length(displacement))];
  return fv::unique(fv::sort(fv::filter(neighbour, level[neighbour] == unseen)));
}

std::vector<int> host_levels(const std::vector<fv::Index>& offsets, const std::vector<int>& targets) {
  std::vector<int> level(offsets.size() - 1, unseen);
  level[0] = 0;
  for (std::queue<int> queue({0}); !queue.empty(); queue.pop()) {
    const int vertex = queue.front();
    for (fv::Index edge = offsets[vertex]; edge < offsets[vertex + 1]; ++edge) {
      if (level[targets[edge]] != unseen) continue;
      level[targets[edge]] = level[vertex] + 1;
      queue.push(targets[edge]);
    }
  }
  return level;
}

void bfs(example::Arguments& arguments) {
  const fv::Index n = arguments.number("VERTICES", 1'000'000, 1, 1'000'000'000);
  arguments.finish();

  fv::Rng rng(1);
  const auto from = rng.integers<int>(3 * n, 0, n), to = rng.integers<int>(3 * n, 0, n);
  const Graph graph =
      sparse::from_entries(n, fv::concat(from, to), fv::concat(to, from), fv::full(6 * n, true));

  const example::Timer timer;
  fv::Vector<int> frontier{0};
  fv::Vector<int> level = fv::scatter(fv::full(n, unseen), frontier, 0);
  example::review(arguments, fv::explain(discovered(graph, frontier, level)), 4);
  int depth = 0;
  for (example::Progress progress("level"); !frontier.empty(); progress.report(depth)) {
    frontier = discovered(graph, frontier, level);
    level = fv::scatter(level, frontier, ++depth);  // In place: it writes only the frontier.
  }
  std::cout << n << " vertices in " << timer.milliseconds() << " ms\n"
            << "vertices by level: " << fv::bincount(fv::filter(level, level != unseen), depth) << '\n';
  example::check(level.to_host() == host_levels(graph.offsets.to_host(), graph.columns.to_host()),
                 "the levels are the host's");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "bfs", "[VERTICES]", bfs); }
