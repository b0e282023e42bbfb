// mpi_speed [LOG2_N]: times programs on a Team beside the same written by hand, with that many elements on
// each rank's CPU, and checks that they agree.

#include <fmt/core.h>

#include "grid_solver.hpp"
#include "mpi/by_hand.hpp"

namespace {

namespace fv = fusevec;
using Work = std::function<void()>;

class Race {
 public:
  explicit Race(const fv::mpi::Team& team) : team_(team) {
    if (team.rank() == 0)
      fmt::print("| Program | fusevec, microseconds | By hand | Speed |\n| --- | ---: | ---: | ---: |\n");
  }

  /// The two take turns, so that a slow spell of the machine falls on both.
  void run(std::string_view name, const Work& ours, const Work& theirs,
           const std::function<bool()>& agree) const {
    constexpr int turns = 21;
    std::array<double, turns> our_times{}, their_times{};
    for (int turn = -1; turn < turns; ++turn) {
      const double our_time = seconds(ours), their_time = seconds(theirs);
      if (turn >= 0) std::tie(our_times[turn], their_times[turn]) = std::pair(our_time, their_time);
    }
    if (!team_.combine(fv::Val(agree()), std::logical_and<>{}).get())
      throw std::runtime_error(fmt::format("{}: the two programs disagree", name));
    std::ranges::sort(our_times);
    std::ranges::sort(their_times);
    const double our_median = our_times[turns / 2] * 1e6, their_median = their_times[turns / 2] * 1e6;
    if (team_.rank() == 0)
      fmt::print("| {} | {:.1f} | {:.1f} | {:.2f}x |\n", name, our_median, their_median,
                 their_median / our_median);
  }

 private:
  static double seconds(const Work& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    work();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
  }

  fv::mpi::Team team_;
};

template <class T>
std::span<const T> span_of(const fv::Vector<T>& x) {
  return {x.data(), static_cast<std::size_t>(x.size())};
}

bool close(double a, double b) { return std::abs(a - b) <= 1e-7 * std::abs(b); }

void race_all(fv::Index n) {
  const fv::mpi::Team team(MPI_COMM_WORLD);
  const fv::Scope scope({.device = fv::Device::cpu()});
  const Race race(team);
  fv::Rng rng(team.rank());

  for (const auto& [name, count] : {std::pair{"dot", n}, {"dot of 1,024", fv::Index{1024}}}) {
    const fv::Vector<double> x = rng.uniform<double>(count), y = rng.uniform<double>(count);
    double ours = 0, theirs = 0;
    race.run(
        name, [&] { ours = team.dot(x, y).get(); },
        [&, a = span_of(x), b = span_of(y)] { theirs = bench::by_hand::dot(a, b); },
        [&] { return close(ours, theirs); });
  }
  {
    const fv::Vector<std::int64_t> x = rng.integers<std::int64_t>(n, 0, 1000);
    fv::Vector<std::int64_t> ours;
    std::vector<std::int64_t> theirs(n);
    race.run(
        "inclusive_scan", [&] { ours = team.inclusive_scan(x); },
        [&, in = span_of(x)] { bench::by_hand::inclusive_scan(in, theirs); },
        [&] { return ours.to_host() == theirs; });
  }
  {
    const int width = static_cast<int>(std::min<fv::Index>(n / 4, 2048));
    const fv::Vector<double> b = rng.uniform<double>({n / width, width});
    grid::ConjugateGradient ours(team, b);
    bench::by_hand::ConjugateGradient theirs(b.to_host(), width);
    race.run(
        "conjugate gradients", [&] { ours.step(); }, [&] { theirs.step(); },
        [&] { return close(ours.residual(), std::sqrt(theirs.squared_residual())); });
  }

  const fv::Vector<std::uint32_t> keys = rng.integers<std::uint32_t>(n, 0, fv::Index{1} << 32),
                                  values = keys >> 3;
  fv::Vector<std::uint32_t> ours;
  const std::vector<std::uint32_t>* theirs = nullptr;
  bench::by_hand::Sort sort;
  race.run(
      "sort", [&] { ours = team.sort(keys); }, [&, in = span_of(keys)] { theirs = &sort(in); },
      [&] { return fv::all(team.rebalance(ours) == team.rebalance(fv::Vector(*theirs))).get(); });
  bench::by_hand::Shuffle shuffle;
  race.run(
      "shuffle", [&] { ours = team.shuffle(keys, values).second; },
      [&, a = span_of(keys), b = span_of(values)] { theirs = &shuffle(a, b); },
      [&] {
        return fv::all(team.rebalance(team.sort(ours)) == team.rebalance(team.sort(fv::Vector(*theirs))))
            .get();
      });
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  try {
    race_all(fv::Index{1} << std::clamp(argc > 1 ? std::stoi(argv[1]) : 22, 10, 26));
  } catch (const std::exception& error) {
    std::fputs((std::string("mpi_speed: ") + error.what() + '\n').c_str(), stderr);
    status = 1;
  }
  MPI_Finalize();
  return status;
}
