#pragma once

#include <cstdint>

namespace fusevec::graph {

/// What a node computes. Each comment lists the operands, then what `Shape::detail` and `Shape::flags` hold.
/// `k` is `Shape::fields`. Operands marked [] are arrays; on the boundaries, those walked together have one
/// length.
enum class Kind : std::uint8_t {
  // Leaves
  Buffer,     ///< An array or a single value in `Node::storage`, from element `Node::bits` on. Flag: Aligned.
  Argument,   ///< A host number, passed at launch.
  Literal,    ///< A host number, written into the source.
  Position,   ///< The array 0, 1, 2, ... of type I64.
  Undefined,  ///< An array of unspecified elements, as the base of a Scatter.
  Parameter,  ///< A loop's state or an operator's operand. detail: the depth of its trace.

  // Element-wise: a result depends on array operands at its own position only
  Element,  ///< (x[]): x's element, as a mapped callable sees it: a single value until a Broadcast closes it.
  Broadcast,  ///< (x): x, a single value or an array at least as long, with this node's length.
  Operation,  ///< (operands...). detail: the Op. Select, And and Or drop the faults of what they discard.
  Check,  ///< (x, ok, value, limit): x, with a fault where not ok. value, limit: I64. detail: the FaultKind.
  SameLength,  ///< (a, b), single I64s: the smaller, with a fault if they differ.
  Loop,  ///< (init * k, Parameter * k, condition, next * k). A fault ends it. detail: the depth of its trace.
  Call,  ///< (arguments...) of `Node::function`; a span is two operands: its array[], then its length.
  Field,  ///< (node): result `detail` of a Loop or a boundary.

  // Reads of an array at another position. None is checked: the builder keeps them in range.
  View,       ///< (x[], offset, stride): element i is x[offset + i * stride].
  Neighbour,  ///< (x[]): element i is x[i + 1] with the flag Forward, else x[i - 1]; at the end, x[i].
  Read,       ///< (x[], index, when): x[index] where `when` holds, else zero. index: I64. Flag: Once.
  Locate,  ///< (offsets[], count, i): the last s in [0, count) with offsets[s] <= i, else 0; cheap for rising
           ///< i.

  // Boundaries
  Reduce,  ///< (x[] * k, identity * k, Parameter * 2k, combined * k). detail: trace depth. Flag: Commutative.
  Scan,    ///< As Reduce. Results: k inclusive arrays, k exclusive arrays, k single totals.
  /// As Reduce, then offsets[] of type I64, one more than the segments, and with any values. Results: k
  /// arrays
  /// with each segment's total.
  ReduceSegments,
  Count,  ///< (mask[]): how many are true, as I64.
  /// (x[], mask[]): the kept elements; its length is Count(mask). With a third operand, rank[] of type I64, a
  /// kept element goes to that position, and the builder gives the length.
  Compact,
  /// (base[], index[], value[], mask[]): base with the values written. index: I64, in range where mask holds.
  /// detail: the ScatterOp.
  Scatter,
  RadixSort,  ///< (keys[] [, values[]]): stable and ascending. See device::SortRequest for the types. k
              ///< results.
  MergeSort,  ///< (x[] * k, Parameter * 2k, less): stable. detail: trace depth. k results.
  Merge,      ///< (x[] * k, y[] * k, Parameter * 2k, less): stable. detail: trace depth. k results.
};

/// Bits of `Shape::flags`.
enum Flag : std::uint8_t {
  Aligned = 1,      ///< The first element is at a multiple of 16 bytes.
  Forward = 2,      ///< See Kind::Neighbour.
  Once = 4,         ///< No more elements are read than there are, so computing them on demand adds no work.
  Commutative = 8,  ///< Operands may be combined in any order.
};

/// How a Scatter combines. Add and Xor take 4- and 8-byte integers, Add also float and double. Minimum and
/// Maximum take bool, integers, float and double; And and Or, bool and integers. Assign takes any type, but
/// repeated indices can tear an element of 16 bytes.
enum class ScatterOp : std::uint8_t { Assign, Add, Minimum, Maximum, And, Or, Xor };

}  // namespace fusevec::graph
