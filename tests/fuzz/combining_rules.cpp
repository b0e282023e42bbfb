// Reductions, scans, compaction and segments.

#include <algorithm>
#include <cmath>

#include "builder.hpp"

namespace fuzz {
namespace {

/// An array, with an operator and an init for its elements.
struct Reduction {
  bool sums_floats;
  const Value& x;
  Combiner op;
  Cell init;

  explicit Reduction(Builder& b)
      : sums_floats(b.one_in(4)),
        x(sums_floats ? float_addends(b) : b.pick(everything)),
        op(sums_floats ? Combiner::FloatSum : b.random_combiner(x.element())),
        init(b.random_init(x.type(), op)) {}

  static const Value& float_addends(Builder& b) {
    const Index length = b.pick(everything).size();
    return b.addends(b.random_type(Float), length);
  }
  Cell onto(Cell total, Index begin, Index end) const {
    for (Index i = begin; i < end; ++i) total = combined(x.element(), op, total, x.cells[i]);
    return total;
  }
  /// The scan that starts afresh wherever `is_head` says so.
  template <class IsHead>
  Cells scanned(bool exclusive, IsHead is_head) const {
    Cell total;
    return cells_from(x.size(), [&](Index i) {
      if (i == 0 || is_head(i)) return total = exclusive ? init : x.cells[i];
      return total = exclusive ? onto(total, i - 1, i) : onto(total, i, i + 1);
    });
  }
  std::string arguments(bool with_init) const {
    return (with_init ? text(x.element(), init) + ", " : "") + text(op);
  }
  template <class T>
  Val<T> start() const {
    return Val<T>(from_cell<T>(init));
  }
};

bool starts_run(const Value& keys, Index i) { return i == 0 || !equal(keys.cells[i - 1], keys.cells[i]); }

void reduce(Builder& b) {
  const Reduction r(b);
  const Index n = b.one_in(2) ? r.x.size() : 1;
  const Array lazy = with_type<everything>(r.x.type(), [&]<class T>() {
    return fv::full(n, fv::reduce(r.x.as<T>(), r.start<T>(), Combine<T>{r.op}));
  });
  b.emit(fmt::format("full({}, reduce({}, {}))", n, r.x.name, r.arguments(true)), lazy,
         Cells(n, r.onto(r.init, 0, r.x.size())), Flow::Across);
}

void float_sum(Builder& b) {
  const Value& x = b.partner(type_number<std::int8_t>, b.pick(everything).size());
  if (x.size() > 100'000) return;  // up to here the sum is exact in any grouping
  Cell total;
  for (const Cell& cell : x.cells) total = {total.first + cell.first, 0, total.fault || cell.fault};
  const auto floats = fv::cast<float>(x.as<std::int8_t>());
  b.emit(fmt::format("cast<float>({0}) - sum(cast<float>({0}))", x.name), floats - fv::sum(floats),
         cells_from(x.size(),
                    [&](Index i) {
                      return Cell{x.cells[i].first - total.first, 0, total.fault};
                    }),
         Flow::Across);
}

void extreme(Builder& b) {
  const Value& x = b.pick(ordered);
  if (x.size() == 0) return;
  auto best =
      std::find_if(x.cells.begin(), x.cells.end(), [](const Cell& cell) { return std::isnan(cell.first); });
  if (best == x.cells.end()) {
    best = std::min_element(x.cells.begin(), x.cells.end(),
                            [](const Cell& p, const Cell& q) { return before(Sorter::Ascending, p, q); });
  }
  b.emit(fmt::format("iota({0}) - argmin({1})", x.size(), x.name),
         with_type<ordered>(x.type(), [&]<class T>() { return fv::iota(x.size()) - fv::argmin(x.as<T>()); }),
         cells_from(x.size(), [&](Index i) { return cell_of(i - (best - x.cells.begin())); }), Flow::Across);
}

void mask_reductions(Builder& b) {
  const Value& x = b.pick(Bool);
  const auto set = [](const Cell& cell) { return cell.first != 0; };
  const auto first = x.cells.begin();
  const auto last = x.cells.end();
  const Expr<bool>& m = x.as<bool>();
  const auto flag = [](const Val<bool>& value) { return fv::cast<Index>(value); };
  b.emit(
      fmt::format("concat(count({0}), find({0}), any({0}), all({0}), is_partitioned({0}))", x.name),
      fv::concat(fv::count(m), fv::find(m), flag(fv::any(m)), flag(fv::all(m)), flag(fv::is_partitioned(m))),
      {cell_of(std::count_if(first, last, set)), cell_of(std::find_if(first, last, set) - first),
       cell_of(std::any_of(first, last, set)), cell_of(std::all_of(first, last, set)),
       cell_of(std::is_partitioned(first, last, set))},
      Flow::Across);
}

void scan(Builder& b) {
  const Reduction r(b);
  const bool exclusive = b.one_in(2);
  const Array lazy = with_type<everything>(r.x.type(), [&]<class T>() {
    return exclusive ? fv::exclusive_scan(r.x.as<T>(), r.start<T>(), Combine<T>{r.op})
                     : fv::inclusive_scan(r.x.as<T>(), Combine<T>{r.op});
  });
  b.emit(fmt::format("{}clusive_scan({}, {})", exclusive ? "ex" : "in", r.x.name, r.arguments(exclusive)),
         lazy, r.scanned(exclusive, [](Index) { return false; }), Flow::Across);
}

void keyed_scan(Builder& b) {
  const Reduction r(b);
  const Value& keys = b.keys(r.x.size());
  const bool exclusive = b.one_in(2);
  const Array lazy = with_type<everything>(r.x.type(), [&]<class T>() {
    return exclusive ? fv::exclusive_scan_by_key(keys.as<int>(), r.x.as<T>(), r.start<T>(), Combine<T>{r.op})
                     : fv::inclusive_scan_by_key(keys.as<int>(), r.x.as<T>(), Combine<T>{r.op});
  });
  b.emit(fmt::format("{}clusive_scan_by_key({}, {}, {})", exclusive ? "ex" : "in", keys.name, r.x.name,
                     r.arguments(exclusive)),
         lazy, r.scanned(exclusive, [&](Index i) { return starts_run(keys, i); }), Flow::Across);
}

void keyed_reduce(Builder& b) {
  const Reduction r(b);
  const Value& keys = b.keys(r.x.size());
  Cells firsts, totals, lengths;
  for (Index begin = 0, end = 1; begin < keys.size(); begin = end++) {
    while (end < keys.size() && !starts_run(keys, end)) ++end;
    firsts.push_back(keys.cells[begin]);
    totals.push_back(r.onto(r.x.cells[begin], begin + 1, end));
    lengths.push_back(cell_of(end - begin));
  }
  Array kept;
  const Array lazy = with_type<everything>(r.x.type(), [&]<class T>() {
    const auto pair = fv::reduce_by_key(keys.as<int>(), r.x.as<T>(), Combine<T>{r.op});
    kept = pair.first;
    return pair.second;
  });
  const std::string call = fmt::format("reduce_by_key({}, {}, {})", keys.name, r.x.name, text(r.op));
  if (b.one_in(3)) {
    b.emit(fmt::format("run_lengths({}).second", keys.name), fv::run_lengths(keys.as<int>()).second, lengths,
           Flow::Across);
  }
  b.emit(call + ".first", kept, firsts, Flow::Across);
  b.emit(call + ".second", lazy, totals, Flow::Across);
}

void compact(Builder& b) {
  const Value& x = b.pick(everything);
  const Value& mask = b.partner(type_number<bool>, x.size());
  const bool partitions = b.one_in(4);
  Cells kept, others, positions;
  for (Index i = 0; i < x.size(); ++i) {
    (mask.cells[i].first != 0 ? kept : others).push_back(x.cells[i]);
    if (mask.cells[i].first != 0) positions.push_back(cell_of(i));
  }
  if (partitions) kept.insert(kept.end(), others.begin(), others.end());
  if (b.one_in(4))
    b.emit(fmt::format("nonzero({})", mask.name), fv::nonzero(mask.as<bool>()), positions, Flow::Across);
  const Array lazy = with_type<everything>(x.type(), [&]<class T>() {
    return partitions ? fv::partition(x.as<T>(), mask.as<bool>()).first
                      : fv::filter(x.as<T>(), mask.as<bool>());
  });
  b.emit(
      fmt::format(fmt::runtime(partitions ? "partition({}, {}).first" : "filter({}, {})"), x.name, mask.name),
      lazy, kept, Flow::Across);
}

void unique(Builder& b) {
  const Value& x = b.pick(everything);
  Cells kept;
  for (Index i = 0; i < x.size(); ++i) {
    if (starts_run(x, i)) kept.push_back(x.cells[i]);
  }
  b.emit(fmt::format("unique({})", x.name),
         with_type<everything>(x.type(), [&]<class T>() { return fv::unique(x.as<T>()); }), kept,
         Flow::Across);
}

void repeat(Builder& b) {
  const Value& x = b.pick(everything);
  const Value& counts = b.stored_between(x.size(), 0, 2);
  Cells cells;
  for (Index i = 0; i < x.size(); ++i) cells.insert(cells.end(), index_of(counts.cells[i]), x.cells[i]);
  b.emit(fmt::format("repeat({}, {})", x.name, counts.name),
         with_type<everything>(x.type(), [&]<class T>() { return fv::repeat(x.as<T>(), counts.as<int>()); }),
         cells, Flow::Across);
}

std::vector<Index> random_offsets(Builder& b, Index n, Index width) {
  std::vector<Index> offsets;
  if (width > 0) {
    for (Index offset = 0; offset <= n; offset += width) offsets.push_back(offset);
    return offsets;
  }
  for (Index count = b.between(1, b.one_in(2) ? 5 : n + 2); count > 0; --count)
    offsets.push_back(b.between(0, n));
  std::sort(offsets.begin(), offsets.end());
  return offsets;
}

void segments(Builder& b) {
  const Reduction r(b);
  Index width = b.one_in(2) ? 0 : b.between(1, 40);
  while (width > 0 && r.x.size() % width != 0) --width;
  const std::vector<Index> ends = random_offsets(b, r.x.size(), width);
  const Value* offsets =
      width > 0 ? nullptr
                : &b.stored(type_number<int>,
                            cells_from(std::ssize(ends), [&](Index i) { return cell_of(ends[i]); }));
  const bool reduces = b.one_in(2);
  const Array lazy = with_type<everything>(r.x.type(), [&]<class T>() {
    const auto by = [&](const auto& segments) {
      return reduces ? fv::reduce_segments(r.x.as<T>(), segments, r.start<T>(), Combine<T>{r.op})
                     : fv::inclusive_scan_segments(r.x.as<T>(), segments, Combine<T>{r.op});
    };
    return offsets != nullptr ? by(offsets->as<int>()) : by(width);
  });
  const auto is_head = [&](Index i) {
    return i < ends.front() || i >= ends.back() || std::binary_search(ends.begin(), ends.end(), i);
  };
  b.emit(fmt::format("{}_segments({}, {}, {})", reduces ? "reduce" : "inclusive_scan", r.x.name,
                     offsets != nullptr ? offsets->name : std::to_string(width), r.arguments(reduces)),
         lazy,
         reduces
             ? cells_from(std::ssize(ends) - 1, [&](Index s) { return r.onto(r.init, ends[s], ends[s + 1]); })
             : r.scanned(false, is_head),
         Flow::Across);
}

}  // namespace

std::vector<Rule> combining_rules() {
  return {reduce,       reduce,  float_sum, extreme, mask_reductions, scan,   scan,     keyed_scan,
          keyed_reduce, compact, compact,   compact, unique,          repeat, segments, segments};
}

}  // namespace fuzz
