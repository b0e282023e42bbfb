// A node's age is the number of graphs with it that have needed new kernels. Lazy state leaves one layer of
// nodes for each step, all alike and each of another age. Graphs that are built afresh have one age, and a
// shared subexpression or the stages of a pipeline are not alike.

#include "runtime/lazy_state.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "support/hash.hpp"
#include "support/log.hpp"

namespace fusevec::runtime {
namespace {

constexpr int oldest = 63;
constexpr int telling_steps = 8;

std::uint64_t hash_of(const graph::Header& header) {
  const std::array<std::uint16_t, 2> what{static_cast<std::uint16_t>(header.kind), header.detail};
  return support::hash({reinterpret_cast<const char*>(what.data()), sizeof what});
}

}  // namespace

void watch_for_lazy_state(const graph::Walk& walk) {
  static std::atomic<bool> warned{false};
  if (warned) return;

  std::array<std::uint64_t, oldest + 1> layers{};
  for (const graph::Node* node : walk.nodes()) {
    if (node->operands.empty()) continue;
    const int age = std::min(node->age.load(std::memory_order_relaxed) + 1, oldest);
    node->age.store(static_cast<std::uint8_t>(age), std::memory_order_relaxed);
    layers[age] += hash_of(node->header);
  }
  const auto repeats = [&](std::uint64_t layer) {
    return layer != 0 && std::ranges::count(layers, layer) >= telling_steps;
  };
  if (std::ranges::none_of(layers, repeats) || warned.exchange(true)) return;
  support::log(
      "warning: an expression grows at each step of a loop, so every step compiles again and repeats all the "
      "earlier ones. Keep the loop's state in an fv::Vector or fv::Scalar: `auto` and fv::Expr stay lazy");
}

}  // namespace fusevec::runtime
