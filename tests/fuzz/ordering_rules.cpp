// Sorts, merges, searches, scatters and histograms.

#include <algorithm>
#include <numeric>

#include "builder.hpp"

namespace fuzz {
namespace {

auto comparator(Sorter order) {
  return [order](const Cell& a, const Cell& b) { return before(order, a, b); };
}

std::vector<Index> sorting_permutation(const Cells& keys, Sorter order) {
  std::vector<Index> positions(keys.size());
  std::iota(positions.begin(), positions.end(), Index{0});
  std::stable_sort(positions.begin(), positions.end(),
                   [&](Index i, Index j) { return before(order, keys[i], keys[j]); });
  return positions;
}

const Value& sorted(Builder& b, const Value& x, Sorter order) {
  Cells cells = x.cells;
  std::stable_sort(cells.begin(), cells.end(), comparator(order));
  return b.emit(fmt::format("sort({}, {})", x.name, text(order)),
                with_type<ordered>(x.type(), [&]<class T>() { return fv::sort(x.as<T>(), Less<T>{order}); }),
                cells, Flow::Across);
}

void sort(Builder& b) {
  const Value& x = b.pick(ordered);
  const Sorter order = b.random_sorter(x.element());
  if (b.one_in(2)) {
    sorted(b, x, order);
    return;
  }
  const std::vector<Index> positions = sorting_permutation(x.cells, order);
  b.emit(fmt::format("argsort({}, {})", x.name, text(order)),
         with_type<ordered>(x.type(), [&]<class T>() { return fv::argsort(x.as<T>(), Less<T>{order}); }),
         cells_from(x.size(), [&](Index i) { return cell_of(positions[i]); }), Flow::Across);
}

void sort_by_key(Builder& b) {
  const Value& x = b.pick(everything);
  const Value& keys = b.partner(type_number<std::uint64_t>, x.size());
  const Sorter order = b.random_sorter(keys.element());
  const std::vector<Index> positions = sorting_permutation(keys.cells, order);
  const Array lazy = with_type<everything>(x.type(), [&]<class T>() {
    return fv::sort_by_key(keys.as<std::uint64_t>(), x.as<T>(), Less<std::uint64_t>{order}).second;
  });
  b.emit(fmt::format("sort_by_key({}, {}, {}).second", keys.name, x.name, text(order)), lazy,
         cells_from(x.size(), [&](Index i) { return x.cells[positions[i]]; }), Flow::Across);
}

void merge(Builder& b) {
  const Value& source = b.pick(ordered);
  const Sorter order = b.random_sorter(source.element());
  const Value& x = sorted(b, source, order);
  const Value& y = sorted(b, b.partner(x.type(), b.between(0, b.length())), order);
  Cells cells(x.cells.size() + y.cells.size());
  std::merge(x.cells.begin(), x.cells.end(), y.cells.begin(), y.cells.end(), cells.begin(),
             comparator(order));
  b.emit(fmt::format("merge({}, {}, {})", x.name, y.name, text(order)),
         with_type<ordered>(x.type(),
                            [&]<class T>() { return fv::merge(x.as<T>(), y.as<T>(), Less<T>{order}); }),
         cells, Flow::Across);
}

void search(Builder& b) {
  constexpr std::array names{"lower_bound", "upper_bound", "binary_search"};
  const Value& needles = b.pick(ordered);
  const Sorter order = b.random_sorter(needles.element());
  const Value& x = sorted(b, b.partner(needles.type(), b.between(0, b.length())), order);
  const Index goal = b.between(0, 2);
  const Array lazy = with_type<ordered>(x.type(), [&]<class T>() -> Array {
    if (goal == 0) return fv::lower_bound(x.as<T>(), needles.as<T>(), Less<T>{order});
    if (goal == 1) return fv::upper_bound(x.as<T>(), needles.as<T>(), Less<T>{order});
    return fv::binary_search(x.as<T>(), needles.as<T>(), Less<T>{order});
  });
  const auto model = [&](Index i) {
    const auto [low, high] =
        std::equal_range(x.cells.begin(), x.cells.end(), needles.cells[i], comparator(order));
    return cell_of(goal == 2 ? Index{low != high} : (goal == 0 ? low : high) - x.cells.begin());
  };
  b.emit(fmt::format("{}({}, {}, {})", names[goal], x.name, needles.name, text(order)), lazy,
         cells_from(needles.size(), model), Flow::Across);
}

/// Distinct indices, so that a plain scatter has one right answer. Those past `length` are out of range.
const Value& distinct_indices(Builder& b, Index count, Index length) {
  Cells cells = cells_from(std::max(count, length), cell_of);
  for (Index i = 0; i < count; ++i) std::swap(cells[i], cells[b.between(i, std::ssize(cells) - 1)]);
  cells.resize(count);
  return b.stored(type_number<int>, cells);
}

void scatter(Builder& b) {
  const Value& picked = b.pick(everything);
  const bool sums = picked.element().in(Float) && b.one_in(2);
  const Value& values = sums ? b.addends(picked.type(), picked.size()) : picked;
  const Index length = b.one_in(2) ? values.size() : b.between(1, 9);
  const Value& base = sums ? b.addends(values.type(), length) : b.partner(values.type(), length);
  const bool reduces = sums || (base.element().in(ordered) && !b.one_in(3));
  const Combiner op = sums      ? Combiner::FloatSum
                      : reduces ? b.random_combiner(base.element(), true)
                                : Combiner::Later;
  const Value& indices = reduces ? b.stored_between(values.size(), 0, base.size() - (b.one_in(4) ? 0 : 1))
                                 : distinct_indices(b, values.size(), base.size());
  const bool careless = b.one_in(10);
  const Value& mask =
      b.stored(type_number<bool>, cells_from(values.size(), [&](Index i) {
                 return cell_of((careless || index_of(indices.cells[i]) < base.size()) && !b.one_in(4));
               }));
  Cells cells = base.cells;
  bool strays = false;
  for (Index i = 0; i < values.size(); ++i) {
    const Index target = index_of(indices.cells[i]);
    if (mask.cells[i].first == 0) continue;
    strays = strays || target >= base.size();
    if (target < base.size()) cells[target] = combined(base.element(), op, cells[target], values.cells[i]);
  }
  for (Cell& cell : cells) cell.fault = cell.fault || strays;
  const Array lazy = with_type<everything>(base.type(), [&]<class T>() {
    return reduces ? fv::scatter_reduce(base.as<T>(), indices.as<int>(), values.as<T>(), Combine<T>{op},
                                        mask.as<bool>())
                   : fv::scatter(base.as<T>(), indices.as<int>(), values.as<T>(), mask.as<bool>());
  });
  const Value& result =
      b.emit(fmt::format("scatter{}({}, {}, {}, {}{})", reduces ? "_reduce" : "", base.name, indices.name,
                         values.name, reduces ? text(op) + ", " : "", mask.name),
             lazy, cells, Flow::Across);
  // A bad write belongs to no one element, so nothing that follows is sure to discard it.
  if (strays) b.emit(result.name, lazy, cells, Flow::Across);
}

void histogram(Builder& b) {
  const Value& x = b.pick(reals);
  const Index bins = b.between(1, 50);
  const double low = static_cast<double>(b.between(-300, 0)) / 10;
  const double high = low + static_cast<double>(bins * b.between(1, 12)) / 10;
  const bool single = x.element().in(Float) && x.element().bits <= 32;
  const auto rounded = [&](double value) { return single ? static_cast<float>(value) : value; };
  Cells counts(bins);
  for (const Cell& cell : x.cells) {
    const auto value = static_cast<double>(cell.first);
    if (!(value >= rounded(low) && value <= rounded(high))) continue;
    Index bin = bins - 1;
    while (value < rounded(static_cast<double>(bin) * ((high - low) / static_cast<double>(bins)) + low))
      --bin;
    ++counts[bin].first;
  }
  b.emit(fmt::format("histogram({}, {}, {}, {})", x.name, bins, low, high),
         with_type<reals>(x.type(), [&]<class T>() { return fv::histogram(x.as<T>(), bins, low, high); }),
         counts, Flow::Across);
}

void bincount(Builder& b) {
  const Value& x = b.partner(type_number<int>, b.pick(everything).size());
  Cells counts(16);
  for (const Cell& cell : x.cells) ++counts[index_of(cell) & 15].first;
  b.emit(fmt::format("bincount({} & 15, 16)", x.name), fv::bincount(x.as<int>() & 15, 16), counts,
         Flow::Across);
}

}  // namespace

std::vector<Rule> ordering_rules() {
  return {sort, sort, sort_by_key, merge, search, scatter, scatter, scatter, histogram, bincount};
}

}  // namespace fuzz
