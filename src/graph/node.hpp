#pragma once

#include <atomic>
#include <limits>
#include <memory>

#include "fusevec/detail/ref.hpp"
#include "graph/kind.hpp"
#include "graph/operation.hpp"
#include "graph/type.hpp"

namespace fusevec::graph {

using detail::Fields;
using detail::Ref;

inline constexpr Index max_length = Index{1} << 48;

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

/// The length of an array. On a single I64 that is some array's length, `bound` and `inherited` bound its
/// value.
struct Length {
  Index bound = max_length;  ///< Exact without `device`; with it, max_length means that no bound is known.
  Ref device;                ///< A single I64 in [0, bound], if the length depends on data.
  bool inherited = false;    ///< The bound comes from the capacity of an earlier evaluation's result.
};

/// The values that the host knows an integer to lie in, ends included. It lets builders drop index checks.
struct Interval {
  Index low = std::numeric_limits<Index>::min();
  Index high = std::numeric_limits<Index>::max();
};

/// All of a node that its signature holds, apart from its wiring.
struct Shape {
  Kind kind = Kind::Literal;
  Type type = Type::Bool;  ///< Unused on a node with several results, which only Fields read.
  std::uint8_t flags = 0;
  bool array = false;  ///< Of the boundaries with several results, none is an array: their Fields are.
  std::uint16_t detail = 0;
  std::uint16_t fields = 0;

  bool operator==(const Shape&) const = default;
};

struct TextFunction;

struct Node : detail::Counted {
  Shape shape;
  Fields operands;
  Length length;
  Interval interval;
  std::uint64_t bits = 0;
  const Place* place = nullptr;  ///< Of the Buffers below it, if there are any.
  std::uint64_t open = 0;        ///< Bit d: it depends on a Parameter or Element of the trace at depth d.
  std::uint64_t trace = 0;       ///< The serial number of the deepest such trace.
  std::shared_ptr<Storage> storage;
  std::shared_ptr<const TextFunction> function;
};

inline const Node& node(const Ref& ref) { return *static_cast<const Node*>(ref.get()); }
inline Type type_of(const Ref& ref) { return node(ref).shape.type; }
inline bool is_array(const Ref& ref) { return node(ref).shape.array; }

/// An array's length, exact if the host has seen it since the array was made.
Length length_of(const Ref& array);

/// `length` is null for a single value. `place` may be null only for an array of no elements.
Ref make_buffer(Type type, std::shared_ptr<Storage> storage, const Place* place, const Length* length,
                bool aligned);
/// A single I64 in memory that is the length of arrays of capacity `bound`.
Ref make_length_buffer(std::shared_ptr<Storage> storage, const Place* place, Index bound);

}  // namespace fusevec::graph
