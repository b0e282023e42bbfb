#include "runtime/request.hpp"

#include <algorithm>

#include "fusevec/errors.hpp"
#include "graph/draft.hpp"
#include "runtime/block.hpp"

namespace fusevec::runtime {
namespace {

using graph::Node;

// Scratch memory that has grown past this many nodes is not kept for the next request.
constexpr std::size_t most_kept_nodes = 4096;

bool is_whole(const Node& buffer) {
  return !buffer.header.array || (buffer.bits == 0 && buffer.length.bound == block_of(buffer).elements());
}

bool is_evaluated(const Node& root) {
  return root.header.kind == graph::Kind::Buffer && is_whole(root) &&
         block_of(root).owner() != Block::Owner::Borrowed;
}

}  // namespace

std::atomic<Request::Scratch*> Request::spare_{nullptr};

bool overlaps(const graph::Walk& walk, const std::byte* begin, std::size_t bytes) {
  return std::any_of(walk.nodes().begin(), walk.nodes().end(), [&](const Node* node) {
    if (!node->storage) return false;
    const device::MemoryPtr memory = block_of(*node).memory();
    return memory && std::less{}(memory->address(), begin + bytes) &&
           std::less{}(begin, memory->address() + memory->bytes());
  });
}

Request::Request(std::span<const graph::Ref> roots, std::span<const graph::Ref* const> destinations)
    : scratch_(spare_.exchange(nullptr, std::memory_order_acquire)) {
  if (!scratch_) scratch_ = std::make_unique<Scratch>();
  Scratch& scratch = *scratch_;
  scratch.planned.clear();
  scratch.roots.clear();
  scratch.destinations.clear();
  scratch.ranges.clear();

  for (std::size_t k = 0; k < roots.size(); ++k) {
    const Node& root = graph::node(roots[k]);
    if (root.open != 0) {
      throw ValueError(
          "evaluate: this value depends on a callable's parameter, "
          "which stands for every element at once and has no value on the host; "
          "compute with it inside its callable, and use fv::fold to loop there");
    }
    if (place_ != nullptr && root.place != nullptr && root.place != place_)
      graph::refuse_two_places("evaluate", *place_, *root.place);
    if (root.place != nullptr) place_ = root.place;
    if (is_evaluated(root)) continue;
    scratch.planned.push_back(k);
    scratch.roots.push_back(&roots[k]);
    if (!destinations.empty()) scratch.destinations.push_back(destinations[k]);
  }
  scratch.walk.run(scratch.roots);
  if (!scratch.destinations.empty())
    scratch.walk.donate(scratch.destinations, [this](const Node& buffer) { return is_writable(buffer); });
}

void Request::find_ranges() {
  std::vector<Range>& ranges = scratch_->ranges;
  for (const Node* node : walk().nodes()) {
    const device::MemoryPtr memory = node->storage ? block_of(*node).memory() : nullptr;
    if (!memory) continue;
    const auto begin = reinterpret_cast<std::uintptr_t>(memory->address());
    ranges.push_back({begin, begin + memory->bytes(), node->storage.get()});
  }
  std::sort(ranges.begin(), ranges.end());
  ranges.erase(std::unique(ranges.begin(), ranges.end()), ranges.end());
  for (std::size_t k = 1; k < ranges.size(); ++k)
    ranges[k].reach = std::max(ranges[k - 1].reach, ranges[k - 1].end);
}

bool Request::is_writable(const Node& buffer) {
  const Block& block = block_of(buffer);
  if (block.owner() != Block::Owner::Library || !is_whole(buffer)) return false;
  const device::MemoryPtr memory = block.memory();
  if (!memory) return false;
  // A pointer that was borrowed from the destination itself must go on reading the old contents.
  const std::vector<Range>& ranges = scratch_->ranges;
  if (ranges.empty()) find_ranges();
  const auto begin = reinterpret_cast<std::uintptr_t>(memory->address());
  const auto own = std::ranges::lower_bound(ranges, begin, {}, &Range::begin);
  if (own == ranges.end() || own->storage != &block || own->begin != begin) return false;
  return own->reach <= begin && (own + 1 == ranges.end() || own[1].begin >= own->end);
}

Request::~Request() {
  if (scratch_->walk.nodes().size() <= most_kept_nodes)
    delete spare_.exchange(scratch_.release(), std::memory_order_acq_rel);
}

}  // namespace fusevec::runtime
