#pragma once

#include <atomic>
#include <limits>
#include <memory>
#include <string>

#include "fusevec/shape.hpp"
#include "graph/kind.hpp"
#include "graph/operation.hpp"
#include "graph/type.hpp"

namespace fusevec::graph {

using detail::Fields;
using detail::Ref;

inline constexpr Index max_length = Index{1} << 48;
inline constexpr Index most_u32_positions = Index{1} << 32;
/// Above this, the host waits for a length whose bound is `inherited`, rather than allocate by that.
inline constexpr Index loose_bound = Index{1} << 22;

/// Where data lives. The graph only compares these; the device layer derives from it.
class Place {
 public:
  virtual ~Place() = default;
  virtual std::string_view label() const = 0;
};

/// The memory behind Buffer nodes. The runtime derives from it.
class Storage {
 public:
  virtual ~Storage() = default;

  /// For a single value that is an array's length: that value once the host has seen it, else -1.
  std::atomic<Index> known_length{-1};
};

/// The length of an array. Of a single I64 that is one, `bound` and `inherited` bound the value.
struct Length {
  Index bound = max_length;  ///< Exact without `device`; with it, max_length means that no bound is known.
  Ref device;                ///< A single I64 in [0, bound], if the length depends on data.
  bool inherited = false;    ///< The bound may be far too large, as the capacity of an earlier result.
};

/// The values that the host knows an integer to lie in, ends included. It lets builders drop index checks.
struct Interval {
  Index low = std::numeric_limits<Index>::min();
  Index high = std::numeric_limits<Index>::max();
};

/// All of a node that its signature holds, apart from its wiring.
struct Header {
  Kind kind = Kind::Literal;
  Type type = Type::Bool;  ///< Unused on a node with several results, which only Fields read.
  std::uint8_t flags = 0;
  bool array = false;  ///< Of the boundaries with several results, none is an array: their Fields are.
  std::uint16_t detail = 0;
  std::uint16_t fields = 0;

  bool operator==(const Header&) const = default;
};

struct Derivative;
struct TextFunction;

/// What lies between a node and the boundaries below it. Builders go by it to choose among equal graphs.
/// Only `Variable`, an argument of `grad`, also shows through boundaries.
enum Below : std::uint8_t { ViewWithAxes = 1, LineTotal = 2, Variable = 4 };

struct Node : detail::Counted {
  static void* operator new(std::size_t bytes);
  static void operator delete(void* memory);

  Header header;
  mutable std::atomic<std::uint8_t> age{0};  ///< See runtime/lazy_state.cpp. No result depends on it.
  std::uint8_t below = 0;
  Fields operands;
  Length length;
  Interval interval;
  std::uint64_t bits = 0;
  const Place* place = nullptr;  ///< Of the Buffers below it, if there are any.
  std::uint64_t open = 0;        ///< Bit d: it depends on a Parameter or Element of the trace at depth d.
  std::uint64_t trace = 0;       ///< The serial number of the deepest such trace.
  std::shared_ptr<Storage> storage;
  std::shared_ptr<const TextFunction> function;

  // Outside the signature:
  std::shared_ptr<const Shape> shape;  ///< Null at rank 1. Its axis 0 is stale where `length` has a device.
  std::shared_ptr<const std::string> name;  ///< The user's, for `explain`.
  std::string_view operation;               ///< The public one that made it, if its kind does not tell.
  std::shared_ptr<Derivative> derivative;   ///< See derivative.hpp.
};

inline const Node& node(const Ref& ref) { return *static_cast<const Node*>(ref.get()); }
inline Ref share(const Node* node) {
  auto* counted = const_cast<Node*>(node);
  counted->references.fetch_add(1, std::memory_order_relaxed);
  return Ref(counted);
}
inline Type type_of(const Ref& ref) { return node(ref).header.type; }
inline bool is_array(const Ref& ref) { return node(ref).header.array; }
inline bool is_operation(const Ref& ref, Op op) {
  return node(ref).header.kind == Kind::Operation && static_cast<Op>(node(ref).header.detail) == op;
}

/// An array's length, exact if the host has seen it since the array was made.
Length length_of(const Ref& array);

/// `length` is null for a single value. `place` may be null only for an array of no elements.
Ref make_buffer(Type type, std::shared_ptr<Storage> storage, const Place* place, const Length* length,
                std::uint8_t flags);
/// A single I64 in memory that is the length of arrays of capacity `bound`.
Ref make_length_buffer(std::shared_ptr<Storage> storage, const Place* place, Index bound);

}  // namespace fusevec::graph
