#pragma once

// The kernel IR: numbered values, operands first, and the sinks that consume them.

#include <map>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "graph/kind.hpp"
#include "graph/operation.hpp"
#include "graph/text_function.hpp"
#include "graph/type.hpp"
#include "kernel/chunk_order.hpp"
#include "kernel/target.hpp"
#include "support/id.hpp"

namespace fusevec::skeletons {
struct Skeleton;
}

namespace fusevec::kernel {

using graph::Op;
using graph::Type;
using support::none;
using support::Table;

// clang-format off
struct EntryTag { static constexpr char prefix = 'e'; };
struct DomainTag { static constexpr char prefix = 'd'; };
struct SlotTag { static constexpr char prefix = 'm'; };
struct BindingTag { static constexpr char prefix = 'p'; };
struct ValueTag { static constexpr char prefix = 'v'; };
struct LoopTag { static constexpr char prefix = 's'; };
// clang-format on
using EntryId = support::Id<EntryTag>;  ///< A node of the graph that is evaluated, in its signature's order.
using DomainId = support::Id<DomainTag>;
using SlotId = support::Id<SlotTag>;
using BindingId = support::Id<BindingTag>;
using ValueId = support::Id<ValueTag>;
using LoopId = support::Id<LoopTag>;

/// One 8-byte kernel argument, and where a launch finds it.
struct Binding {
  enum class Source : std::uint8_t {
    Address,          ///< Of `slot`.
    Mirror,           ///< Of the copy in host memory of the single value in `slot`, or null.
    Number,           ///< That the Argument `entry` holds.
    Bound,            ///< On the length of the array `entry`.
    Reciprocal,       ///< Of the divisor `entry`.
    ReciprocalShift,  ///< Likewise.
    BinCount,         ///< Of `scatter`'s private bins.
    BinOffset,        ///< Likewise.
    BinCopies,        ///< Likewise.
    BinBytes,         ///< Of all scatters' private bins together.
    Run,              ///< The length of a merge sort's sorted runs.
    Splits,           ///< How blocks learn where their tiles start.
  };

  Source source = Source::Address;
  Type type = Type::I64;  ///< Of the number, or of the elements at the address.
  SlotId slot;
  EntryId entry;
  std::size_t scatter = 0;
  bool aligned = false;
  bool written = false;
  bool scattered = false;  ///< The kernel touches an element other than the one that it is computing.
};

/// Each comment lists the operands, then what `Instruction::number` holds.
enum class Code : std::uint8_t {
  Constant,  ///< number: its bits
  Argument,  ///< number: a binding
  Position,
  Inner,      ///< A position in an array that the kernel reads apart from the one that it walks.
  Load,       ///< The element at the position plus `shift`, or the nearest one. number: a binding
  Gather,     ///< (index, wanted): zero where it is not wanted. number: a binding. `shift`: its Access
  Operation,  ///< (operands...). number: the Op
  Quotient,   ///< (dividend, divisor, reciprocal, shift)
  Locate,     ///< (count, position). number: a binding
  Call,       ///< (wanted, arguments...). Its results: the value, then a fault. number: the function
  Loop,       ///< See `LoopOperands`. number: the loop
  LoopState,  ///< number: the loop. `shift`: the field
  OpenGuard,  ///< (guards...): whether any holds. Only while a kernel is lowered; see guards.hpp.
  Halted,     ///< Whether a `while_loop` of this evaluation has been reported as endless.
  Result,     ///< (Call or Loop). number: which
  Searched,   ///< A result of one of the kernel's `searches`, which is found ahead.
  Left,       ///< A field of an operator's or comparator's first operand. number: the field
  Right,
  Inclusive,  ///< A field of the scan's state. number: the field
  Exclusive,
  ScanTotal,
  Total,        ///< A field of the reductions' total. number: the field
  FilterCount,  ///< number: the filter
  // In a kernel that walks `Lines`, where the position is `line * period + column`:
  Line,
  Column,
  Place,      ///< The position among the totals, where that is not the line.
  LineTotal,  ///< A field of the total of the fold before `phase`. number: the field
  Running,    ///< That field of the fold's scanned or sorted element; with `shift`, less its own item.
};

/// What a value depends on. With none of these it is the same for all elements, and computed once.
enum Dependence : std::uint8_t {
  OnPosition = 1,
  OnScan = 2,
  OnTotals = 4,
  OnOperands = 8,
  OnInner = 16,
  OnTime = 32,
  OnLine = 64
};

/// What is known of a Gather in a kernel that walks lines. See graph::Packed and graph::Across.
enum Access : std::uint8_t { Anywhere = 0, InPacks = 1, AcrossLines = 2 };

struct Instruction {
  Code code = Code::Constant;
  Type type = Type::Bool;
  std::uint64_t number = 0;
  std::vector<ValueId> operands;
  int shift = 0;
  bool is_branch = false;  ///< A Loop that takes one step or none.
  bool is_brief = false;   ///< A Loop that mostly takes none.
  std::uint8_t dependence = 0;
  std::vector<LoopId> loops;  ///< Those whose state it depends on, outermost first. It runs in the last.
  int phase = 0;              ///< How many of the kernel's folds must have ended before it is known.

  Op op() const { return static_cast<Op>(number); }
  BindingId binding() const { return BindingId(number); }
  LoopId own_loop() const { return LoopId(number); }
  LoopId enclosing_loop() const { return loops.empty() ? none : loops.back(); }
  bool depends(int on) const { return (dependence & on) != 0; }
  bool is(Op wanted) const { return code == Code::Operation && op() == wanted; }
  /// In simple operations.
  int cost() const { return code == Code::Operation ? graph::info(op()).cost : 1; }
  /// Calls and loops are statements, whose values only Results can name.
  bool is_value() const { return code != Code::Call && code != Code::Loop; }
};

struct LoopOperands {
  explicit LoopOperands(const Instruction& loop)
      : init(std::span(loop.operands).first(loop.operands.size() / 2)),
        condition(loop.operands[init.size()]),
        next(std::span(loop.operands).last(init.size())) {}

  std::span<const ValueId> init;
  ValueId condition;
  std::span<const ValueId> next;
};

/// A fault as a kernel computes it: a code, zero where there is none, and the offending number.
struct FaultValue {
  ValueId code, value;

  explicit operator bool() const { return code != none; }
  bool operator==(const FaultValue&) const = default;
};

struct Store {
  BindingId binding;
  ValueId value;
  BindingId mirror;  ///< A second place for a single value.
};

struct Scatter {
  BindingId binding;
  graph::ScatterOp op = graph::ScatterOp::Assign;
  ValueId index, value, mask;
  Type bin_type = Type::I64;
  BindingId bin_count, bin_offset, bin_copies;  ///< Where it may combine privately.
  DomainId domain;                              ///< Of the result.
  bool always_private = false;                  ///< Its bins are few enough to fit whatever their number.
  bool of_runs = false;                         ///< It writes each run's head or tail to that run's number.
  bool takes_turns = false;     ///< The CPU's workers add their chunks' values to the result one at a time.
  ValueId same_key, last_cell;  ///< Of an Insert.
  bool by_value = false;        ///< An Insert that compares no keys.

  bool inserts() const { return op == graph::ScatterOp::Insert; }
  bool combines() const { return op != graph::ScatterOp::Assign && !inserts(); }
  /// Its sums round, so the turns go in the order of the chunks.
  bool needs_order() const { return takes_turns && op == graph::ScatterOp::Add && graph::is_float(bin_type); }
};

struct Filter {
  ValueId mask;
  std::vector<Store> stores;
};

/// All reductions of a kernel side by side, or all its scans.
struct Monoid {
  struct Field {
    ValueId item, identity, combined;
  };
  std::vector<Field> fields;
  std::vector<std::size_t> first_fields;  ///< Of each operator.
  std::vector<FaultValue> faults;         ///< Of the operators.
  bool commutes = true;
};

/// What consumes a kernel's values at one time.
struct Phase {
  std::vector<Store> stores;
  std::vector<Scatter> scatters;
  std::vector<Filter> filters;
  Monoid monoid;
  std::vector<FaultValue> faults;
  std::vector<ValueId> kept;  ///< The values that the next phase takes from this one.
};

/// A brief loop that the CPU runs for a span of elements before it does anything else with them.
struct Search {
  ValueId loop;
  std::map<std::size_t, ValueId> results;  ///< Each is Searched. By the field of the state.
};

// How a kernel walks its domain, where that is not position by position.

struct Flat {};

/// A keyed reduction, whose results have an element for each run.
struct Runs {
  std::vector<Store> keys;    ///< Values at a run's head.
  std::vector<Store> totals;  ///< Values of the state at its tail.
};

/// The positions are segments, and the early phase's monoid totals the items of each.
struct Segments {
  ValueId offset;
  ValueId item_count;
  DomainId domain;   ///< Of the items.
  FaultValue fault;  ///< Of an item.
};

/// What a merge or a merge sort moves, a binding for each field.
struct Merging {
  std::vector<BindingId> first, second, merged;
  ValueId less;
  FaultValue fault;
  ValueId first_length;
  BindingId run;  ///< A sort's run length.
};

/// One walk along each line, which ends before anything of a later phase is computed.
struct Fold {
  /// A fold serves one kind of operation, so that none is grouped otherwise for the company that it has.
  enum class Order : std::uint8_t { Any, Given, Sorted };

  Order order = Order::Any;
  bool scans = false;
  Monoid monoid;                   ///< Of a sort, only its items count.
  ValueId less;                    ///< Of a sort.
  std::vector<FaultValue> faults;  ///< Of the items.
};

/// The positions in lines of equal length. The main phase comes after the folds.
struct Lines {
  ValueId period;  ///< The length of a line, above 1.
  EntryId period_entry;
  graph::SizeClass size = graph::SizeClass::Tiny;
  bool packed = false;  ///< Each line starts at a multiple of four.
  /// Set if the one fold goes down the columns of this many lines, rather than along each line.
  ValueId height;
  EntryId height_entry;

  std::vector<Fold> folds;
  Phase totals;  ///< The stores and faults for each total of the folds, or each line.
  std::vector<ValueId>
      total_items;  ///< For each field of the main monoid: what each total adds to it, if anything.
  /// Values of an element that a fold computes and a later phase takes over, and that fold.
  std::map<ValueId, int> kept;
};

struct Geometry {
  int threads = 1;
  int width = 1;  ///< The consecutive elements of a pack.
  int packs = 1;  ///< Of a thread in one tile.
  int packs_in_flight = 1;
  int late_packs_in_flight = 1;  ///< After a look-back.
  int most_blocks = 0;           ///< That can be resident if registers allow, or the chunks on the CPU.
  int tile_bytes = 0;            ///< Of shared memory.
  int bin_budget = 0;            ///< The bytes that private bins may take.
  int bin_copy_bytes = 0;        ///< Up to which bins that threads would contend for are copied.
  bool defers_faults = false;  ///< An element only flags a fault, which is reported after its tile or block.
  // On a GPU:
  int blocks_to_split_ahead = 0;   ///< From which on a launch of its own finds the splits.
  bool holds_late_faults = false;  ///< One that follows a scan waits in registers until the tile ends.
  bool never_spills = false;       ///< It takes the registers that it needs, though fewer threads then fit.
  // On the CPU:
  int lanes = 1;              ///< The packs of one block, which a reduction keeps totals for.
  int scan_lane_bytes = 0;    ///< Of each field of a state that is scanned in vectors, or zero.
  int streamed_bytes = 0;     ///< That an element moves, if results may go past the cache.
  int preload_distance = 0;   ///< How many elements ahead a loop over chunks asks for its inputs, if at all.
  int long_chunk = 0;         ///< What chunks grow to where there are plenty, since each folds its lanes.
  bool pairs_blocks = false;  ///< A lane takes an element from each of two blocks at once.
  bool lock_step = false;     ///< The elements of a pack go through their loops together.
  bool defers_effects = false;  ///< Scatters and reports wait for the end of their block.
  ChunkOrder chunk_order = ChunkOrder::Rising;

  Index tile() const { return Index{threads} * width * packs; }
};

struct Kernel {
  Target target;
  std::vector<std::shared_ptr<const graph::TextFunction>> functions;
  DomainId domain;
  ValueId length;
  Table<BindingId, Binding> bindings;
  Table<ValueId, Instruction> code;

  Phase early;   ///< For each element, before the look-back: scans and filters. Empty in other kernels.
  Phase main;    ///< For each element, once all before it are scanned: stores, scatters and reductions.
  Phase finish;  ///< Once, with all totals known: stores of single values.
  std::variant<Flat, Runs, Segments, Merging, Lines> walk;
  std::vector<Search> searches;  ///< One may need the results of those before it.

  const skeletons::Skeleton* skeleton = nullptr;
  Geometry geometry;

  const Instruction& operator[](ValueId value) const { return code[value]; }
  const Monoid& state() const { return early.monoid; }
  const Monoid& total() const { return main.monoid; }
  /// Null unless it walks lines.
  const Lines* lines() const { return std::get_if<Lines>(&walk); }
  bool has(Code wanted) const;
  bool has(Op wanted) const;
  /// Whether the operators can be run on operands in any order, and their results thrown away.
  bool has_harmless_operators() const;
  bool has_combining_scatter() const;
  bool inserts() const;
  bool takes_turns() const;
  /// The scatters that take turns, in families that write to the same places.
  std::vector<std::vector<std::size_t>> tallies() const;
  /// The size of one value for each scatter of such a family. No line of the cache parts a row that fits one.
  int row_bytes(const std::vector<std::size_t>& family) const;
  /// Whether it takes a C++ compiler so long that some of its passes are not worth their time.
  bool is_large() const { return code.size() >= 400; }
  /// Whether a C++ compiler's slower passes gain it little: it is not large, and computes its elements with
  /// plain integers alone.
  bool needs_few_passes() const;
  /// Whether each tile waits for the total of those before it.
  bool looks_back() const { return !early.monoid.fields.empty() || !early.filters.empty(); }
  /// The values that the main phase consumes for each element.
  std::vector<ValueId> element_results() const;
  /// The values that the early phase, and the keys of runs, consume for each element.
  std::vector<ValueId> early_results() const;
  /// What the kernel computes for its elements and operators, as opposed to once at its end.
  std::vector<ValueId> repeated_results() const;
  /// The faults that follow from an element's position alone, so that they can be found again.
  std::vector<FaultValue> input_faults() const;
  /// The size of a struct of the monoid's fields, or a little more.
  int bytes_of(const Monoid& monoid) const;
};

using ValueSet = Table<ValueId, bool>;

/// The values that `results` need, in order, leaving out those in `given` and whatever only they need.
std::vector<ValueId> needed_by(const Kernel& kernel, std::vector<ValueId> results,
                               const ValueSet& given = {});

void append_values(std::vector<ValueId>& values, const std::vector<FaultValue>& faults);

/// Calls `f` on each reference to a value from outside the code. `K` is a Kernel, const or not.
template <class K, class F>
void for_each_consumed(K& kernel, F f) {
  const auto visit = [&](auto&... values) { ((values ? f(values) : void()), ...); };
  const auto visit_stores = [&](auto& stores) {
    for (auto& store : stores) visit(store.value);
  };
  const auto visit_monoid = [&](auto& monoid) {
    for (auto& field : monoid.fields) visit(field.item, field.identity, field.combined);
    for (auto& fault : monoid.faults) visit(fault.code, fault.value);
  };
  visit(kernel.length);
  for (auto& search : kernel.searches) visit(search.loop);
  for (auto* phase : {&kernel.early, &kernel.main, &kernel.finish}) {
    visit_stores(phase->stores);
    for (auto& scatter : phase->scatters)
      visit(scatter.index, scatter.value, scatter.mask, scatter.same_key, scatter.last_cell);
    for (auto& filter : phase->filters) visit(filter.mask), visit_stores(filter.stores);
    visit_monoid(phase->monoid);
    for (auto& fault : phase->faults) visit(fault.code, fault.value);
    for (auto& value : phase->kept) visit(value);
  }
  if (auto* runs = std::get_if<Runs>(&kernel.walk)) visit_stores(runs->keys), visit_stores(runs->totals);
  if (auto* walk = std::get_if<Segments>(&kernel.walk))
    visit(walk->offset, walk->item_count, walk->fault.code, walk->fault.value);
  if (auto* walk = std::get_if<Merging>(&kernel.walk))
    visit(walk->less, walk->first_length, walk->fault.code, walk->fault.value);
  if (auto* lines = std::get_if<Lines>(&kernel.walk)) {
    visit(lines->period, lines->height);
    for (auto& fold : lines->folds) {
      visit_monoid(fold.monoid), visit(fold.less);
      for (auto& fault : fold.faults) visit(fault.code, fault.value);
    }
    visit_stores(lines->totals.stores);
    for (auto& fault : lines->totals.faults) visit(fault.code, fault.value);
    for (auto& item : lines->total_items) visit(item);
  }
}

}  // namespace fusevec::kernel
