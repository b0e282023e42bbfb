#include "graph/signature.hpp"

#include <algorithm>
#include <type_traits>

#include "fusevec/errors.hpp"
#include "support/hash.hpp"

namespace fusevec::graph {
namespace {

constexpr std::size_t max_nodes = 1'000'000;
constexpr Index unusable_inherited_bound = Index{1} << 30;
constexpr Index unusable_bound = Index{1} << 40;

std::uint64_t key_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

template <class T>
std::string_view bytes_of(const std::vector<T>& items) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

bool has_device_length(const Node& node) { return node.header.array && node.length.device; }

/// Most nodes have one reader, and need not be remembered. A Buffer may be looked up as a destination.
bool may_recur(const Node& node) {
  return node.references.load(std::memory_order_relaxed) > 1 || node.header.kind == Kind::Buffer;
}

LengthKind length_kind_of(const Length& length) {
  if (length.bound >= (length.inherited ? unusable_inherited_bound : unusable_bound))
    return LengthKind::Unbounded;
  return length.inherited && length.bound > loose_bound ? LengthKind::Loose : LengthKind::Bounded;
}

// Each pattern of alignment is a kernel of its own. So of three slices or more, an unaligned one marks all.
void level_alignment(std::vector<Signature::Entry>& entries) {
  const auto is_movable = [](const Signature::Entry& entry) {
    return entry.header.kind == Kind::Buffer && (entry.header.flags & Movable) != 0;
  };
  int movable = 0;
  std::uint8_t common = Aligned;
  for (const Signature::Entry& entry : entries) {
    if (!is_movable(entry)) continue;
    ++movable;
    common &= entry.header.flags;
  }
  if (movable <= 2 || common != 0) return;
  for (Signature::Entry& entry : entries) {
    if (is_movable(entry)) entry.header.flags = Movable;
  }
}

}  // namespace

bool Signature::operator==(const Signature& other) const {
  return bytes_of(entries) == bytes_of(other.entries) && operands == other.operands && roots == other.roots &&
         std::equal(functions.begin(), functions.end(), other.functions.begin(), other.functions.end(),
                    [](const auto& a, const auto& b) { return a == b || *a == *b; });
}

std::uint64_t Signature::hash() const {
  std::uint64_t result = support::hash(bytes_of(entries)) + 3 * support::hash(bytes_of(operands)) +
                         5 * support::hash(bytes_of(roots));
  for (const auto& function : functions) result = 7 * result + support::hash(function->body);
  return result;
}

void Numbering::clear() {
  // Most graphs have only a few lengths and buffers, and every warm evaluation clears their tables.
  if (count_ == 0 && !cells_.empty()) return;
  cells_.assign(std::clamp<std::size_t>(cells_.size(), 16, 64), {});
  count_ = 0;
}

std::size_t Numbering::locate(std::uint64_t key) const {
  const std::size_t mask = cells_.size() - 1;
  std::size_t place = ((key ^ key >> 29) * 0x9E3779B97F4A7C15ULL >> 32) & mask;
  while (cells_[place].number >= 0 && cells_[place].key != key) place = (place + 1) & mask;
  return place;
}

std::int32_t Numbering::find(std::uint64_t key) const { return cells_[locate(key)].number; }

std::int32_t Numbering::number(std::uint64_t key) {
  if (2 * static_cast<std::size_t>(count_) >= cells_.size()) {
    const std::vector<Cell> old = std::exchange(cells_, std::vector<Cell>(4 * cells_.size()));
    for (const Cell& cell : old) {
      if (cell.number >= 0) cells_[locate(cell.key)] = cell;
    }
  }
  Cell& cell = cells_[locate(key)];
  if (cell.number < 0) cell = {key, count_++};
  return cell.number;
}

std::int32_t Walk::entry_of(const Node& node) const {
  const std::int32_t number = may_recur(node) ? shared_.find(key_of(&node)) : -1;
  return number < 0 ? -1 : shared_entries_[number];
}

// Child 0 is the length, so that it comes before everything that has that length.
void Walk::visit(const Node& node) {
  if (const std::int32_t entry = entry_of(node); entry >= 0) return finished_.push_back(entry);
  if (node.operands.empty() && !has_device_length(node)) return append(node);
  stack_.push_back({&node, has_device_length(node) ? 0U : 1U});
}

void Walk::run(std::span<const Ref* const> roots) {
  signature_.entries.clear();
  signature_.operands.clear();
  signature_.roots.clear();
  signature_.functions.clear();
  nodes_.clear();
  stack_.clear();
  for (Numbering* numbering : {&shared_, &lengths_, &storages_, &sizes_}) numbering->clear();
  first_buffers_.clear();
  shared_entries_.clear();
  finished_.clear();

  for (const Ref* root : roots) {
    visit(node(*root));
    while (!stack_.empty()) {
      const Node& top = *stack_.back().node;
      const std::size_t child = stack_.back().next_child++;
      if (child > top.operands.size()) {
        stack_.pop_back();
        append(top);
      } else {
        visit(node(child == 0 ? top.length.device : top.operands[child - 1]));
      }
    }
    signature_.roots.push_back({finished_.back(), -1});
  }
  level_alignment(signature_.entries);
}

void Walk::append(const Node& node) {
  if (nodes_.size() == max_nodes) {
    throw ValueError(
        "evaluate: the expression is past the limit of 1,000,000 nodes; evaluate a part of it first");
  }
  Signature::Entry& entry = signature_.entries.emplace_back();
  entry.header = node.header;
  entry.number = number_of(node);
  entry.operand_count = static_cast<std::uint16_t>(node.operands.size());
  if (node.header.kind == Kind::Buffer) entry.twin = twin_of(node, entry.number);
  const auto operands = finished_.end() - std::ssize(node.operands);
  if (has_device_length(node)) {
    entry.length = operands[-1];
    entry.length_kind = length_kind_of(node.length);
  } else if (node.header.array) {
    entry.length = lengths_.number(node.length.bound);
  }
  for (auto each = operands; each != finished_.end(); ++each) signature_.operands.push_back(*each);
  finished_.erase(operands - (has_device_length(node) ? 1 : 0), finished_.end());

  finished_.push_back(static_cast<std::int32_t>(nodes_.size()));
  nodes_.push_back(&node);
  if (!may_recur(node)) return;
  shared_.number(key_of(&node));
  shared_entries_.push_back(finished_.back());
}

std::int64_t Walk::twin_of(const Node& buffer, std::size_t storage) {
  if (storage == first_buffers_.size()) {
    first_buffers_.push_back(nodes_.size());
    return -1;
  }
  const Node& first = *nodes_[first_buffers_[storage]];
  // Slices that meet by chance stay apart, or each pattern of equal offsets would be a kernel of its own.
  const bool annotated = first.shape || first.name || buffer.shape || buffer.name;
  if ((buffer.header.flags & Movable) != 0 && !annotated) return -1;
  const bool same = first.header == buffer.header && first.bits == buffer.bits &&
                    first.length.bound == buffer.length.bound && first.length.device == buffer.length.device;
  return same ? static_cast<std::int64_t>(first_buffers_[storage]) : -1;
}

std::uint64_t Walk::number_of(const Node& node) {
  if (node.header.kind == Kind::Size) return sizes_.number(node.bits);
  if (node.header.kind == Kind::Literal) return node.bits;
  if (node.header.kind == Kind::Buffer) return storages_.number(key_of(node.storage.get()));
  if (node.header.kind != Kind::Call) return 0;
  auto& functions = signature_.functions;
  const auto found = std::find(functions.begin(), functions.end(), node.function);
  if (found != functions.end()) return found - functions.begin();
  functions.push_back(node.function);
  return functions.size() - 1;
}

void Walk::donate(std::span<const Ref* const> destinations,
                  const std::function<bool(const Node&)>& writable) {
  auto& outside = outside_references_;
  outside.clear();
  destinations_.clear();
  for (const Node* each : nodes_) outside.push_back(each->references.load(std::memory_order_acquire));
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    Signature::Root& root = signature_.roots[i];
    --outside[root.entry];
    if (destinations[i] == nullptr || !*destinations[i]) continue;
    if (destinations_.find(key_of(destinations[i])) >= 0) continue;
    destinations_.number(key_of(destinations[i]));
    root.destination = entry_of(node(*destinations[i]));
    if (root.destination >= 0) --outside[root.destination];
  }

  // Only readers that nobody else holds give up their references, so all below a shared node stays shared.
  std::size_t end = signature_.operands.size();
  for (std::size_t i = nodes_.size(); i-- > 0;) {
    const Signature::Entry& entry = signature_.entries[i];
    const std::size_t begin = end - entry.operand_count;
    if (outside[i] == 0) {
      for (std::size_t k = begin; k < end; ++k) --outside[signature_.operands[k]];
      if (entry.length_kind != LengthKind::Host) --outside[entry.length];
    }
    end = begin;
  }

  unshared_slices_.assign(first_buffers_.size(), 0);
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (nodes_[i]->header.kind == Kind::Buffer && outside[i] == 0)
      ++unshared_slices_[signature_.entries[i].number];
  }
  for (Signature::Root& root : signature_.roots) {
    if (root.destination < 0) continue;
    const Node& buffer = *nodes_[root.destination];
    if (buffer.header.kind == Kind::Buffer && buffer.header.array &&
        buffer.storage.use_count() == unshared_slices_[signature_.entries[root.destination].number] &&
        writable(buffer)) {
      const std::int64_t twin = signature_.entries[root.destination].twin;
      signature_.entries[twin < 0 ? root.destination : twin].donated = true;
    } else {
      root.destination = -1;
    }
  }
}

}  // namespace fusevec::graph
