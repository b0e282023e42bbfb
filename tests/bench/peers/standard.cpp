// The standard library's algorithms, on one thread. Long sums are kept as doubles, or they would drift.

#include <numeric>
#include <utility>

#include "peers/formulas.hpp"
#include "peers/peer.hpp"

namespace bench {
namespace {

Entry triad(Setup& in) {
  auto* out = in.array<float>(in.n);
  return {[=, &in] {
            std::transform(in.x, in.x + in.n, in.y, out, [](float x, float y) { return 2.5f * x + y; });
          },
          {{out, in.n}}};
}

Entry sum(Setup& in) {
  auto* out = in.array<double>(1);
  return {[=, &in] { *out = std::reduce(in.x, in.x + in.n, 0.0); }, {{out, 1}}};
}

Entry scan(Setup& in) {
  auto* out = in.array<float>(in.n);
  return {[=, &in] { std::inclusive_scan(in.x, in.x + in.n, out, std::plus<>{}, 0.0); }, {{out, in.n}}};
}

Entry drawdown(Setup& in) {
  auto *peaks = in.array<float>(in.n), *out = in.array<float>(1);
  const auto run = [=, &in] {
    const auto larger = [](float a, float b) { return std::max(a, b); };
    std::inclusive_scan(in.x, in.x + in.n, peaks, larger);
    *out = std::transform_reduce(peaks, peaks + in.n, in.x, 0.0f, larger, std::minus<>{});
  };
  return {run, {{out, 1}}};
}

Entry filter(Setup& in) {
  auto *products = in.array<float>(in.n), *out = in.array<float>(in.n);
  auto* count = in.array<Index>(1);
  const auto run = [=, &in] {
    std::transform(in.x, in.x + in.n, in.y, products, std::multiplies<>{});
    const auto is_kept = [&](const float& product) { return in.x[&product - products] > 0.5f; };
    *count = std::copy_if(products, products + in.n, out, is_kept) - out;
  };
  return {run, {{out, 0, count}}};
}

Entry sort(Setup& in) {
  auto* out = in.array<std::uint32_t>(in.n);
  return {[=, &in] { std::sort(out, std::copy_n(in.bits, in.n, out)); }, {{out, in.n}}};
}

Entry sort_pairs(Setup& in) {
  struct Pair {
    int key;
    float value;
  };
  auto* pairs = in.array<Pair>(in.n);
  auto* keys = in.array<int>(in.n);
  auto* values = in.array<float>(in.n);
  const auto run = [=, &in] {
    for (int i = 0; i < in.n; ++i) pairs[i] = {in.small[i], in.x[i]};
    std::stable_sort(pairs, pairs + in.n, [](Pair a, Pair b) { return a.key < b.key; });
    for (int i = 0; i < in.n; ++i) {
      keys[i] = pairs[i].key;
      values[i] = pairs[i].value;
    }
  };
  return {run, {{keys, in.n}, {values, in.n}}};
}

Entry sort_comparator(Setup& in) {
  auto* out = in.array<std::uint32_t>(in.n);
  return {[=, &in] { std::stable_sort(out, std::copy_n(in.bits, in.n, out), ByComparedBits{}); },
          {{out, in.n}}};
}

Entry merge(Setup& in) {
  auto* out = in.array<std::uint32_t>(in.n);
  return {[=, &in] { std::merge(in.left, in.left + in.n / 2, in.right, in.right + in.n / 2, out); },
          {{out, in.n}}};
}

Entry search(Setup& setup) {
  const KeyInputs in = setup.keyed();
  auto* out = setup.array<Index>(in.needles);
  const auto find = [=](int needle) {
    return std::lower_bound(in.offer_part, in.offer_part + in.offers, needle) - in.offer_part;
  };
  return {[=] { std::transform(in.line_part, in.line_part + in.needles, out, find); }, {{out, in.needles}}};
}

}  // namespace

Peer standard_peer() {
  return {"std",
          {{"triad", triad},
           {"sum", sum},
           {"scan", scan},
           {"drawdown", drawdown},
           {"filter", filter},
           {"sort", sort},
           {"sort_pairs", sort_pairs},
           {"sort_comparator", sort_comparator},
           {"search", search},
           {"merge", merge}}};
}

}  // namespace bench
