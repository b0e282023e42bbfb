// Highway's vectorised quicksort, on one thread.

#include "peers/vqsort.hpp"

#include "peers/peer.hpp"

namespace bench {
namespace {

Entry sort(Setup& in) {
  auto* out = in.array<std::uint32_t>(in.n);
  const auto run = [=, &in] {
    std::copy_n(in.bits, in.n, out);
    [[maybe_unused]] const FastTargets targets;
    hwy::Sorter()(out, in.n, hwy::SortAscending());
  };
  return {run, {{out, in.n}}};
}

// Each key carries its position, which makes the sort stable.
Entry sort_pairs(Setup& in) {
  auto* tagged = in.array<std::int64_t>(in.n);
  auto* keys = in.array<int>(in.n);
  auto* values = in.array<float>(in.n);
  const auto run = [=, &in] {
    for (int i = 0; i < in.n; ++i) tagged[i] = std::int64_t{in.small[i]} << 32 | i;
    hwy::Sorter()(tagged, in.n, hwy::SortAscending());
    for (int i = 0; i < in.n; ++i) {
      keys[i] = static_cast<int>(tagged[i] >> 32);
      values[i] = in.x[static_cast<std::uint32_t>(tagged[i])];
    }
  };
  return {run, {{keys, in.n}, {values, in.n}}};
}

}  // namespace

Peer vqsort_peer() { return {"vqsort", {{"sort", sort}, {"sort_pairs", sort_pairs}}}; }

}  // namespace bench
