// Ranks the pages of a random web, with the library in sparse.hpp.

#include "example.hpp"
#include "sparse.hpp"

namespace {

constexpr double damping = 0.85;

/// How far `rank` is from satisfying PageRank's defining equation.
double host_residual(const std::vector<int>& from, const std::vector<int>& to,
                     const std::vector<double>& rank) {
  std::vector<int> degree(rank.size());
  for (const int page : from) ++degree[page];
  double spread = 1 - damping;
  for (std::size_t page = 0; page < rank.size(); ++page)
    spread += degree[page] == 0 ? damping * rank[page] : 0;
  std::vector<double> next(rank.size(), spread / static_cast<double>(rank.size()));
  for (std::size_t link = 0; link < from.size(); ++link)
    next[to[link]] += damping * rank[from[link]] / degree[from[link]];
  double residual = 0;
  for (std::size_t page = 0; page < rank.size(); ++page) residual += std::abs(next[page] - rank[page]);
  return residual;
}

void pagerank(example::Arguments& arguments) {
  const fv::Index pages = arguments.number("PAGES", 1'000'000, 1, 1'000'000'000);
  arguments.finish();

  // Low numbers are popular, so the rows of the matrix differ widely in length.
  fv::Rng rng(1);
  const fv::Index links = 4 * pages;
  const fv::Vector<int> from = rng.integers<int>(links, 0, pages);
  const fv::Vector<int> to = fv::cast<int>(fv::square(rng.uniform<double>(links)) * pages);

  sparse::PageRank<double> web(pages, from, to, damping);
  example::review(arguments, web.explain_step(), 3);

  const example::Timer timer;
  int steps = 1;
  for (example::Progress progress("step"); web.step().get() > 1e-9 && steps < 200; ++steps)
    progress.report(steps);
  std::cout << pages << " pages: " << steps << " steps in " << timer.milliseconds() << " ms\n";

  const auto best = fv::argsort(web.ranks(), std::greater<>{});
  std::cout << "best pages: " << fv::slice(best, 0, std::min<fv::Index>(pages, 5)) << '\n';
  example::check(host_residual(from.to_host(), to.to_host(), web.ranks().to_host()) < 1e-8,
                 "the ranks satisfy PageRank's equation on the host");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "pagerank", "[PAGES]", pagerank); }
