// Selections, sets, groups and joins, against std::stable_sort and std::map.

#include <algorithm>
#include <map>
#include <numeric>

#include "builder.hpp"

namespace fuzz {
namespace {

// The operations go by the untyped layer where the typed one would only multiply the instantiations.
namespace untyped = fv::detail;

struct Before {
  Sorter order = Sorter::Ascending;
  bool operator()(const Cell& a, const Cell& b) const { return before(order, a, b); }
};
using Rows = std::vector<Index>;

Cells at(const Cells& cells, const Rows& rows) {
  return cells_from(std::ssize(rows), [&](Index i) { return cells[rows[i]]; });
}
Cells positions(const Rows& rows) {
  return cells_from(std::ssize(rows), [&](Index i) { return cell_of(rows[i]); });
}
Array like(const Value& model, Fields fields) { return arrays_of(std::move(fields), {model.lazy}).front(); }
Expr<Index> indices(const untyped::Ref& node) { return untyped::wrap<Expr<Index>>(node); }

Rows sorted_rows(const Cells& cells, Sorter order, Index begin, Index end) {
  Rows rows(end - begin);
  std::iota(rows.begin(), rows.end(), begin);
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Index i, Index j) { return before(order, cells[i], cells[j]); });
  return rows;
}

/// Now and then long enough for a selection, or for an estimate of its keys.
const Value& maybe_long(Builder& b, unsigned families, Index length) {
  return b.one_in(5) ? b.fresh(b.random_type(families), length + b.between(0, 999)) : b.pick(families);
}

void top_k(Builder& b) {
  const Value& x = maybe_long(b, ordered, 1 << 14);
  const Sorter order = b.random_sorter(x.element());
  const Index k = b.between(0, std::min<Index>(x.size() + 2, 99)), form = b.between(0, 3);
  Rows rows = sorted_rows(x.cells, order, 0, x.size());
  rows.resize(std::min(k, x.size()));
  const Array lazy = with_type<ordered>(x.type(), [&]<class T>() -> Array {
    const Less<T> less{order};
    if (form == 0) return fv::top_k(x.as<T>(), k, less).first;
    if (form == 1) return fv::head(fv::sort(x.as<T>(), less), k);
    return form == 2 ? fv::top_k(x.as<T>(), k, less).second : fv::head(fv::argsort(x.as<T>(), less), k);
  });
  constexpr std::array forms{"top_k({0}, {1}, {2}).first", "head(sort({0}, {2}), {1})",
                             "top_k({0}, {1}, {2}).second", "head(argsort({0}, {2}), {1})"};
  b.emit(fmt::format(fmt::runtime(forms[form]), x.name, k, text(order)), lazy,
         form < 2 ? at(x.cells, rows) : positions(rows), Flow::Across);
}

void nth_element(Builder& b) {
  const Value& x = maybe_long(b, ordered, 1 << 14);
  if (x.size() == 0) return;
  const Index n = b.between(0, x.size() - 1);
  b.emit(fmt::format("full(1, descending(nth_element(descending({}), {})))", x.name, n),
         with_type<ordered>(x.type(),
                            [&]<class T>() {
                              return fv::full(1,
                                              fv::descending(fv::nth_element(fv::descending(x.as<T>()), n)));
                            }),
         {x.cells[sorted_rows(x.cells, Sorter::Descending, 0, x.size())[n]]}, Flow::Across);
}

void quantile(Builder& b) {
  const Value& x = b.partner(type_number<int>, b.one_in(5) ? 17'000 : b.pick(everything).size());
  if (x.size() == 0) return;
  const Index quarters = b.between(0, 4), place = quarters * (x.size() - 1);
  const Cells sorted = at(x.cells, sorted_rows(x.cells, Sorter::Ascending, 0, x.size()));
  const Number low = sorted[place / 4].first, high = sorted[(place + 3) / 4].first;
  b.emit(fmt::format("full(1, quantile({}, {} / 4.0))", x.name, quarters),
         fv::full(1, fv::quantile(x.as<int>(), static_cast<double>(quarters) / 4)),
         {{low + (high - low) * static_cast<Number>(place % 4) / 4}}, Flow::Across);
}

void sort_segments(Builder& b) {
  const Value &x = b.pick(ordered), &keys = b.keys(x.size());
  const Sorter order = b.random_sorter(x.element());
  Rows rows;
  for (Index begin = 0, end = 0; begin < x.size(); begin = end) {
    while (end < x.size() && equal(keys.cells[end], keys.cells[begin])) ++end;
    for (const Index row : sorted_rows(x.cells, order, begin, end)) rows.push_back(row);
  }
  b.emit(fmt::format("sort_segments({}, run_offsets({}), {})", x.name, keys.name, text(order)),
         with_type<ordered>(x.type(),
                            [&]<class T>() {
                              return fv::sort_segments(x.as<T>(), fv::run_offsets(keys.as<int>()),
                                                       Less<T>{order});
                            }),
         at(x.cells, rows), Flow::Across);
}

void set_operation(Builder& b) {
  const Value &x = b.pick(ordered), &y = b.partner(x.type(), b.between(0, b.length()));
  const auto sorted = [](const Value& each) {
    return at(each.cells, sorted_rows(each.cells, Sorter::Ascending, 0, each.size()));
  };
  const Cells p = sorted(x), q = sorted(y);
  Cells cells;
  const auto out = std::back_inserter(cells);
  const Index which = b.between(0, 3);
  if (which == 0) std::set_union(p.begin(), p.end(), q.begin(), q.end(), out, Before{});
  if (which == 1) std::set_intersection(p.begin(), p.end(), q.begin(), q.end(), out, Before{});
  if (which == 2) std::set_difference(p.begin(), p.end(), q.begin(), q.end(), out, Before{});
  if (which == 3) std::set_symmetric_difference(p.begin(), p.end(), q.begin(), q.end(), out, Before{});
  constexpr std::array names{"union", "intersection", "difference", "symmetric_difference"};
  const std::array functions{untyped::set_union, untyped::set_intersection, untyped::set_difference,
                             untyped::set_symmetric_difference};
  b.emit(fmt::format("set_{}(sort({}), sort({}))", names[which], x.name, y.name),
         like(x, functions[which](untyped::sort(fields_of({x.lazy}), {}),
                                  untyped::sort(fields_of({y.lazy}), {}), {})),
         cells, Flow::Across);
}

/// The rows of each key where the mask holds, in order of first appearance.
std::vector<Rows> rows_by_key(const Cells& keys, const Cells* mask = nullptr) {
  std::map<Cell, std::size_t, Before> numbers;
  std::vector<Rows> groups;
  for (Index row = 0; row < std::ssize(keys); ++row) {
    if (mask != nullptr && (*mask)[row].first == 0) continue;
    const std::size_t number = numbers.try_emplace(keys[row], numbers.size()).first->second;
    groups.resize(numbers.size());
    groups[number].push_back(row);
  }
  return groups;
}

void distinct(Builder& b) {
  const Value& x = b.pick(ordered);
  Rows firsts;
  for (const Rows& rows : rows_by_key(x.cells)) firsts.push_back(rows.front());
  if (b.one_in(3)) {
    b.emit(fmt::format("full(1, count_distinct({}))", x.name),
           fv::full(1, untyped::wrap<Val<Index>>(untyped::count_distinct(fields_of({x.lazy})))),
           {cell_of(std::ssize(firsts))}, Flow::Across);
    return;
  }
  b.emit(fmt::format("distinct({})", x.name), like(x, untyped::distinct(fields_of({x.lazy}))),
         at(x.cells, firsts), Flow::Across);
}

void group_by(Builder& b) {
  const Value& keys = b.one_in(4) ? maybe_long(b, ordered, 1 << 16) : b.pick(ordered);
  const Value* mask = b.one_in(2) ? &b.partner(type_number<bool>, keys.size()) : nullptr;
  const std::vector<Rows> rows = rows_by_key(keys.cells, mask != nullptr ? &mask->cells : nullptr);
  const untyped::SharedGroups groups = untyped::group_by(
      fields_of({keys.lazy}), mask != nullptr ? fields_of({mask->lazy}).front() : untyped::Ref{});
  const auto emit = [&](const std::string& call, const Array& lazy,
                        const std::function<Cell(const Rows&)>& model) {
    b.emit(fmt::format("group_by({}{}).{}", keys.name, mask != nullptr ? ", " + mask->name : "", call), lazy,
           cells_from(std::ssize(rows), [&](Index k) { return model(rows[k]); }), Flow::Across);
  };
  const auto folded = [](const Value& x, Combiner op) {
    return [&x, op](const Rows& own) {
      return std::accumulate(
          own.begin() + 1, own.end(), x.cells[own.front()],
          [&](const Cell& total, Index row) { return combined(x.element(), op, total, x.cells[row]); });
    };
  };

  const Index which = b.between(0, 5);
  if (which == 0)
    return emit("keys()", like(keys, untyped::group_keys(groups)),
                [&](const Rows& own) { return keys.cells[own.front()]; });
  if (which == 1)
    return emit("count()", indices(untyped::group_counts(groups)),
                [](const Rows& own) { return cell_of(std::ssize(own)); });
  if (which == 2) {
    const Value& x = b.addends(b.one_in(2) ? type_number<float> : type_number<double>, keys.size());
    return emit(fmt::format("sum({})", x.name),
                like(x, {untyped::group_sums(groups, fields_of({x.lazy}).front())}),
                folded(x, Combiner::FloatSum));
  }
  const Value& x = b.partner(b.random_type(which == 3 ? ordered & ~Float : ordered), keys.size());
  if (which == 3) {
    return emit(
        fmt::format("argmin({})", x.name),
        indices(untyped::group_extreme_positions(groups, untyped::Op::Minimum, fields_of({x.lazy}))),
        [&](const Rows& own) {
          return cell_of(*std::ranges::min_element(own, Before{}, [&](Index row) { return x.cells[row]; }));
        });
  }
  const Combiner op = b.random_combiner(x.element(), true);
  const Array lazy = with_type<ordered>(x.type(), [&]<class T>() {
    Combine<T> combine{op};
    return like(x, untyped::group_totals(groups, fields_of({x.lazy}), untyped::traced_operator<T>(combine)));
  });
  emit(fmt::format("reduce({}, {})", x.name, text(op)), lazy, folded(x, op));
}

void join(Builder& b) {
  const Value &left = b.pick(ordered),
              &right = b.partner(left.type(), b.one_in(2) ? left.size() : b.between(0, 40));
  std::map<Cell, Rows, Before> matches;
  for (Index row = 0; row < right.size(); ++row) matches[right.cells[row]].push_back(row);
  const Index which = b.between(0, 3);
  Rows lefts, rights;
  for (Index row = 0; row < left.size(); ++row) {
    Rows found = matches[left.cells[row]];
    if (found.empty() && which != 0) found = {-1};
    if (which > 1) found.resize(1);
    lefts.insert(lefts.end(), found.size(), row);
    rights.insert(rights.end(), found.begin(), found.end());
    if (std::ssize(lefts) > 8 * b.length() + 999) return;
  }
  const bool is_built = b.executes() && right.clean() && b.one_in(4), of_left = which < 2 && b.one_in(2);
  const untyped::SharedJoin table = is_built ? untyped::evaluated_join_table(fields_of({right.lazy}))
                                             : untyped::lazy_join_table(fields_of({right.lazy}), "join");
  const std::string right_name = is_built ? fmt::format("Lookup({})", right.name) : right.name;
  if (which > 1) {
    b.emit(fmt::format("index_of({}, {})", right_name, left.name),
           indices(untyped::index_of(table, fields_of({left.lazy}), "index_of")), positions(rights),
           Flow::Across);
    return;
  }
  const auto pairs = (which == 0 ? untyped::inner_join : untyped::left_join)(table, fields_of({left.lazy}));
  b.emit(fmt::format("{}_join({}, {}).{}", which == 0 ? "inner" : "left", left.name, right_name,
                     of_left ? "first" : "second"),
         indices((of_left ? pairs.first : pairs.second).front()), positions(of_left ? lefts : rights),
         Flow::Across);
}

}  // namespace

std::vector<Rule> keyed_rules() {
  return {top_k,    nth_element, quantile, sort_segments, set_operation,
          distinct, group_by,    group_by, join,          join};
}

}  // namespace fuzz
