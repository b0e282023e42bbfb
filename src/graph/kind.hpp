#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fusevec::graph {

/// What a node computes. Nothing depends on their order.
enum class Kind : std::uint8_t {
#define FUSEVEC_KIND(name, traits, work) name,
#include "graph/kind_table.inc"
#undef FUSEVEC_KIND
};

enum Trait : std::uint16_t {
  Leaf = 1,           ///< It has no operands.
  Passed = 2,         ///< A kernel takes it as an argument.
  Elementwise = 4,    ///< It has the length of the arrays that it reads at its own position.
  Boundary = 8,       ///< One kernel computes all of it.
  ClosesTrace = 16,   ///< `Header::detail` is the depth of the trace that made its parameters.
  HasEpilogue = 32,   ///< What reads its results at their own position can run in its kernel.
  WalksResults = 64,  ///< Its kernel walks its results rather than its input.
  StandsAlone = 128,  ///< Nothing else shares its kernel.
  NeedsLength = 256,  ///< The host must know its exact length to run it.
  Along = 512,        ///< It works along lines, and what reads a line's own results can run in its kernel.
};

struct KindInfo {
  std::string_view name;
  int traits;
  int work;  ///< For one element, in simple operations.
};

inline constexpr std::array kind_table{
#define FUSEVEC_KIND(name, traits, work) KindInfo{#name, traits, work},
#include "graph/kind_table.inc"
#undef FUSEVEC_KIND
};

constexpr const KindInfo& info(Kind kind) { return kind_table[static_cast<std::size_t>(kind)]; }
constexpr bool has(Kind kind, Trait trait) { return (info(kind).traits & trait) != 0; }

/// Bits of `Header::flags`. Each has a meaning only for the kinds that it names, so others may share its bit.
enum Flag : std::uint8_t {
  Aligned = 1,      ///< A Buffer's first element is at a multiple of 16 bytes. A Size is a multiple of four.
  Movable = 2,      ///< A Buffer is a slice or borrowed: the next one in its place may be aligned otherwise.
  Forward = 1,      ///< A Neighbour is the next element, not the one before.
  AtMostOnce = 1,   ///< A Read takes no more elements than there are, so inlining them adds no work.
  Often = 2,        ///< A Read or a View takes at least four times as many elements as there are.
  Spreads = 4,      ///< A View repeats each element of its source along one line, and a Read along one piece.
  Packed = 8,       ///< A View's lines are consecutive in its source, and start and end at multiples of four.
  Across = 16,      ///< A View's neighbouring lines are consecutive in its source, as in a large transpose.
  Branch = 1,       ///< A Loop takes one step or none.
  Brief = 2,        ///< A Loop takes no step for most elements, as a search in a hash table.
  Commutative = 1,  ///< The operands of a reduction or a scan may be combined in any order.
  Exclusive = 2,    ///< A ScanAlong leaves out each element's own item.
  FewBins = 1,      ///< A Scatter combines into at most `few_bins` elements.
  FewWrites = 2,    ///< A Scatter has at most a quarter as many values as its base has elements.
  Fills = 4,        ///< A Scatter assigns only to elements that are still undefined.
  OfGroups =
      8,        ///< A Scatter shares no look-back, so it can have bins. The CPU combines it in a fixed order.
  FewRows = 1,  ///< The positions of a RadixSort fit a U32.
  OfRecords = 2,  ///< A RadixSort's keys are a word that fields were packed into.
};

/// When the planner takes the first form of an Either.
enum class Preference : std::uint8_t {
  OnCpu,
  UnlessSorted,  ///< It saves a sort, unless that is needed anyway or by many others.
};

inline constexpr int few_bins = 2048;

/// What a signature knows of a Size, in `Header::detail`.
enum class SizeClass : std::uint8_t { Tiny, Short, Medium, Long, Huge };
/// The largest Size of each class but the last. Longer lines are worked in pieces of `long_line` elements.
inline constexpr int tiny_line = 16, short_line = 512, medium_line = 4096, long_line = 16384;
/// The pieces of lines whose elements are not adjacent.
inline constexpr int column_piece = 128;

/// How a Scatter combines. Add and Xor take 4- and 8-byte integers, Add also float and double. Minimum and
/// Maximum take bool, integers, float and double; And and Or, bool and integers. Assign takes any type, but
/// repeated indices can tear an element of 16 bytes.
///
/// Insert fills a hash table of U32s or U64s, in which zero is an empty cell. A value goes to the first cell
/// from its index on that is empty or has the same key, and the smallest value stays. A table that
/// compares no keys has fewer than 2^31 cells, and its values rise with their positions.
enum class ScatterOp : std::uint8_t { Assign, Add, Minimum, Maximum, And, Or, Xor, Insert };

}  // namespace fusevec::graph
