#pragma once

// A graph's structure without its numbers, lengths and addresses. Plans are made from this alone, so two
// graphs with one signature can share a plan.

#include <functional>
#include <span>
#include <vector>

#include "graph/node.hpp"
#include "graph/text_function.hpp"

namespace fusevec::graph {

/// What a signature knows of an array's length.
enum class LengthKind : std::uint8_t {
  Host,       ///< The host knows it.
  Bounded,    ///< It depends on data, and its bound is fit to allocate by.
  Loose,      ///< Its bound is large and inherited, so it may be far too large to allocate by.
  Unbounded,  ///< Not even a launch can go by its bound.
};

constexpr bool can_launch_by_bound(LengthKind kind) { return kind != LengthKind::Unbounded; }
constexpr bool can_allocate_by_bound(LengthKind kind) {
  return kind == LengthKind::Host || kind == LengthKind::Bounded;
}

struct Signature {
  /// One per node, operands first.
  struct Entry {
    Header header;
    /// A Literal's bits, or the number of a Size's value, a Buffer's storage or a Call's function.
    std::uint64_t number = 0;
    std::int32_t length = 0;  ///< Of an array. Host lengths are numbered by value; else the length's entry.
    std::uint16_t operand_count = 0;
    LengthKind length_kind = LengthKind::Host;
    bool donated = false;  ///< A Buffer that may be overwritten, since only this evaluation can still see it.

    /// An earlier Buffer with just the same elements, as `x` is for `reshape(x, shape)`; else -1.
    std::int64_t twin = -1;

    bool operator==(const Entry&) const = default;
  };

  struct Root {
    std::int32_t entry = 0;
    std::int32_t destination = -1;  ///< The entry of the Buffer that the result replaces.

    bool operator==(const Root&) const = default;
  };

  std::vector<Entry> entries;
  std::vector<std::int32_t> operands;
  std::vector<Root> roots;
  std::vector<std::shared_ptr<const TextFunction>> functions;

  bool operator==(const Signature& other) const;
  std::uint64_t hash() const;
};

/// Numbers pointers or values in the order they are first seen. Clearing keeps its memory.
class Numbering {
 public:
  void clear();
  /// -1 if `key` is new.
  std::int32_t find(std::uint64_t key) const;
  std::int32_t number(std::uint64_t key);

 private:
  struct Cell {
    std::uint64_t key = 0;
    std::int32_t number = -1;
  };
  std::size_t locate(std::uint64_t key) const;

  std::vector<Cell> cells_;
  std::int32_t count_ = 0;
};

/// Visits each node of a graph once. Reuse one to keep the warm path free of allocations.
class Walk {
 public:
  /// Throws ValueError past the limit on nodes. The roots must outlive the results, and no Ref
  /// may be named twice.
  void run(std::span<const Ref* const> roots);
  /// Marks the destinations that nothing but the roots and themselves can reach, and that `writable` accepts.
  void donate(std::span<const Ref* const> destinations,
              const std::function<bool(const Node& buffer)>& writable);

  const Signature& signature() const { return signature_; }
  /// In the order of the signature's entries.
  const std::vector<const Node*>& nodes() const { return nodes_; }

 private:
  struct Visit {
    const Node* node;
    std::size_t next_child;
  };
  /// -1 if it is new.
  std::int32_t entry_of(const Node& node) const;
  void visit(const Node& node);
  void append(const Node& node);
  std::uint64_t number_of(const Node& node);
  std::int64_t twin_of(const Node& buffer, std::size_t storage);

  Signature signature_;
  std::vector<const Node*> nodes_;
  std::vector<Visit> stack_;
  std::vector<std::int64_t> outside_references_;
  std::vector<std::size_t> first_buffers_;    // by storage
  std::vector<long> unshared_slices_;         // by storage
  std::vector<std::int32_t> finished_;        // the entries of children whose reader is still on the stack
  std::vector<std::int32_t> shared_entries_;  // by number in `shared_`
  Numbering shared_, lengths_, storages_, sizes_, destinations_;
};

}  // namespace fusevec::graph
