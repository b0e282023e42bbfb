// Eigen's array expressions, which run on one thread. Reductions go a block at a time, which keeps long sums
// from drifting and lets several share one pass over memory.

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "peers/formulas.hpp"
#include "peers/peer.hpp"

namespace bench {
namespace {

constexpr int block = 2048;
using Block = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, block>;

auto view(const float* x, int n) { return Eigen::ArrayXf::Map(x, n); }
auto view(float* x, int n) { return Eigen::ArrayXf::Map(x, n); }

// Calls `work(part)`, where `part(x)` is the same block of any array.
template <class Work>
void for_blocks(int n, Work work) {
  for (int first = 0; first < n; first += block) {
    work([=](auto* x) { return view(x + first, std::min(block, n - first)); });
  }
}

Entry triad(Setup& in) {
  auto* out = in.array<float>(in.n);
  return {[=, &in] { view(out, in.n) = 2.5f * view(in.x, in.n) + view(in.y, in.n); }, {{out, in.n}}};
}

Entry black_scholes(Setup& in) {
  auto *call = in.array<float>(in.n), *put = in.array<float>(in.n);
  const auto run = [=, &in] {
    for_blocks(in.n, [&](auto part) {
      const Block spot = 5 + 25 * part(in.x), strike = 1 + 99 * part(in.y),
                  years = 0.25f + 9.75f * part(in.z);
      const Block deviation = volatility * years.sqrt(), present = strike * (-rate * years).exp();
      const Block d = ((spot / strike).log() + drift * years) / deviation;
      part(call) = spot * (0.5f + 0.5f * (d * root_half).erf()) -
                   present * (0.5f + 0.5f * ((d - deviation) * root_half).erf());
      part(put) = part(call) - spot + present;
    });
  };
  return {run, {{call, in.n}, {put, in.n}}};
}

Entry sum(Setup& in) {
  auto* out = in.array<double>(1);
  const auto run = [=, &in] {
    *out = 0;
    for_blocks(in.n, [&](auto part) { *out += part(in.x).sum(); });
  };
  return {run, {{out, 1}}};
}

Entry stats(Setup& in) {
  auto* out = in.array<double>(4);
  const auto run = [=, &in] {
    std::ranges::copy(std::initializer_list<double>{0, 0, INFINITY, -INFINITY}, out);
    for_blocks(in.n, [&](auto part) {
      const Block d = part(in.x) - part(in.y);
      out[0] += d.sum();
      out[1] += d.square().sum();
      out[2] = std::min<double>(out[2], d.minCoeff());
      out[3] = std::max<double>(out[3], d.maxCoeff());
    });
  };
  return {run, {{out, 1}, {out + 1, 1}, {out + 2, 1}, {out + 3, 1}}};
}

Entry softmax(Setup& in) {
  auto* out = in.array<float>(in.n);
  const auto run = [=, &in] {
    const float top = view(in.x, in.n).maxCoeff();
    double total = 0;
    for_blocks(in.n, [&](auto part) { total += (part(out) = (part(in.x) - top).exp()).sum(); });
    view(out, in.n) /= static_cast<float>(total);
  };
  return {run, {{out, in.n}}};
}

Entry query(Setup& in) {
  auto* out = in.array<double>(1);
  const auto run = [=, &in] {
    *out = 0;
    for_blocks(in.n, [&](auto part) {
      // Eigen's select branches, so multiplying by the masks is faster.
      const Block amounts = (part(in.x) < 0.5f).template cast<float>() *
                            (part(in.y) > 0.2f).template cast<float>() *
                            (part(in.z) < 0.7f).template cast<float>() * (part(in.w) * part(in.y));
      *out += amounts.sum();
    });
  };
  return {run, {{out, 1}}};
}

}  // namespace

Peer eigen_peer() {
  return {"Eigen",
          {{"triad", triad},
           {"black_scholes", black_scholes},
           {"sum", sum},
           {"stats", stats},
           {"softmax", softmax},
           {"query", query}}};
}

}  // namespace bench
