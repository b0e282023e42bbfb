#pragma once

// The kernel IR: numbered values, operands first, and the sinks that consume them.

#include <vector>

#include "plan/program.hpp"

namespace fusevec::plan {

/// One 8-byte kernel argument, and where a launch finds it.
struct Binding {
  enum class Source : std::uint8_t {
    Address,          ///< index: a slot
    Number,           ///< index: the entry of an Argument
    Bound,            ///< index: the entry of an array
    Reciprocal,       ///< index: the entry of a divisor
    ReciprocalShift,  ///< likewise
    BinCount,         ///< index: a scatter of this kernel
    BinOffset,        ///< likewise
    BinBytes,         ///< all scatters' private bins together
    Run,              ///< the length of a merge sort's sorted runs
  };

  Source source = Source::Address;
  int index = 0;
  Type type = Type::I64;  ///< Of the number, or of the elements at the address.
  bool aligned = false;
  bool written = false;
  /// The kernel touches an element other than the one that it is computing.
  bool scattered = false;
};

/// Each comment lists the operands, then what `Instruction::number` holds.
enum class Code : std::uint8_t {
  Constant,   ///< number: its bits
  Parameter,  ///< number: a binding
  Position,
  Inner,      ///< The position of an element or an offset of a segmented reduction.
  Load,       ///< The element at the position plus `shift`, or the nearest one. number: a binding
  Gather,     ///< (index, wanted): zero where it is not wanted. number: a binding
  Operation,  ///< (operands...). number: the Op
  Quotient,   ///< (dividend, divisor, reciprocal, shift)
  Locate,     ///< (count, position). number: a binding
  Call,  ///< (wanted, arguments...), a span as an address and a length. Its results: the value, then a fault.
  Loop,  ///< (init * k, condition, next * k). number: the loop
  LoopState,  ///< number: the loop. `shift`: the field
  Result,     ///< (Call or Loop). number: which
  Left,       ///< A field of an operator's or comparator's first operand. number: the field
  Right,
  Inclusive,  ///< A field of the scan's state. number: the field
  Exclusive,
  ScanTotal,
  Total,        ///< A field of the reductions' total. number: the field
  FilterCount,  ///< number: the filter
};

/// What a value depends on. With none of these it is the same for all elements, and computed once.
enum Dependence : std::uint8_t { OnPosition = 1, OnScan = 2, OnTotals = 4, OnOperands = 8, OnInner = 16 };

struct Instruction {
  Code code = Code::Constant;
  Type type = Type::Bool;
  std::uint64_t number = 0;
  std::vector<int> operands;
  int shift = 0;
  std::uint8_t dependence = 0;
  std::vector<int> loops;  ///< Those whose state it depends on, outermost first. It runs in the last.

  int loop() const { return loops.empty() ? none : loops.back(); }
  /// Calls and loops are statements, whose values only Results can name.
  bool is_value() const { return code != Code::Call && code != Code::Loop; }
};

/// Two values: a code, zero where there is no fault, and the offending number.
struct Fault {
  int code = none;
  int value = none;

  explicit operator bool() const { return code != none; }
  bool operator==(const Fault&) const = default;
};

struct Store {
  int binding = none;
  int value = none;
};

struct Scatter {
  int binding = none;
  graph::ScatterOp op = graph::ScatterOp::Assign;
  int index = none, value = none, mask = none;
  Type bin_type = Type::I64;
  int bin_count = none, bin_offset = none;  ///< Bindings, where it may combine privately.
  int domain = none;                        ///< Of the result.

  bool combines() const { return op != graph::ScatterOp::Assign; }
};

struct Filter {
  int mask = none;
  std::vector<Store> stores;
};

/// All reductions of a kernel side by side, or all its scans.
struct Monoid {
  struct Field {
    int item = none, identity = none, combined = none;
  };
  std::vector<Field> fields;
  std::vector<Fault> faults;  ///< Of the operators.
  bool commutes = true;
};

/// What a merge or a merge sort moves, a binding per field.
struct Merging {
  std::vector<int> first, second, merged;
  int less = none;
  Fault fault;
  int first_length = none;
  int run = none;  ///< The binding of a sort's run length.
};

/// The input of a segmented reduction, whose monoid is the kernel's state and whose positions are the
/// segments.
struct Segments {
  int offset = none;
  int elements = none;  ///< Their number.
  int domain = none;    ///< Of the elements.
  Fault fault;          ///< Of an element.
};

enum class Skeleton : std::uint8_t { Map, Reduce, Scan, Segments, Merge };

struct Geometry {
  int threads = 1;
  int width = 1;  ///< The consecutive elements of a row.
  int rows = 1;   ///< Of a thread in one tile.
  int rows_in_flight = 1;
  int most_blocks = 0;  ///< Of a grid that strides, or the chunks on the CPU.
  int tile_bytes = 0;   ///< Of shared memory.
  int bin_budget = 0;   ///< The bytes that private bins may take.
  int least_bin_bytes = 0;
  // On the CPU:
  int lanes = 1;  ///< The rows of one block, which a reduction keeps totals for.
  bool scans_in_lanes = false;
  bool lock_step = false;       ///< The elements of a row go through their loops together.
  bool defers_effects = false;  ///< Scatters and reports wait for the end of their block.

  Index tile() const { return Index{threads} * width * rows; }
};

struct Kernel {
  Skeleton skeleton = Skeleton::Map;
  Geometry geometry;
  int domain = none;
  int length = none;
  std::vector<Binding> bindings;
  std::vector<Instruction> code;

  std::vector<Store> stores;
  std::vector<Scatter> scatters;
  std::vector<Filter> filters;
  Monoid total, state;
  std::vector<Fault> faults;
  Segments segments;
  Merging merging;

  std::vector<Store> final_stores;
  std::vector<Fault> final_faults;

  // A scan kernel runs in two halves, before and after its look-back.
  std::vector<Fault> early_faults;
  std::vector<int> kept;  ///< The values that the second half takes from the first.

  const Instruction& operator[](int value) const { return code[value]; }
  bool has(Code wanted) const;
  bool has(Op wanted) const;
  /// Whether the operators can be run on operands in any order, and their results thrown away.
  bool has_harmless_operators() const;
  bool has_combining_scatter() const;
  /// The values that stores, scatters, reductions and `faults` consume for each element.
  std::vector<int> element_results() const;
  /// The values that scans, filters and `early_faults` consume.
  std::vector<int> early_results() const;
  /// The size of a struct of the monoid's fields, or a little more.
  int bytes_of(const Monoid& monoid) const;
};

/// The values that `results` need, in order, leaving out those in `given` and whatever only they need.
std::vector<int> needed_by(const Kernel& kernel, std::vector<int> results,
                           const std::vector<bool>& given = {});

void append_values(std::vector<int>& values, const std::vector<Fault>& faults);

}  // namespace fusevec::plan
