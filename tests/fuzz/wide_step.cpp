// The last step of a wide program: one operation on a record of many fields, or many on one field each.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "builder.hpp"

namespace fuzz {
namespace {

namespace untyped = fv::detail;
using Values = std::vector<Value>;

constexpr Index most_fields = 64;

/// `f` must outlive the result.
template <class F>
untyped::Callable callable(F& f) {
  return {&f, [](void* context, Fields&& arguments) { return (*static_cast<F*>(context))(arguments); }};
}

/// An array of records, with an operator for each field. As a callable, it is all those operators.
struct Table {
  Index length;
  Values columns;
  std::vector<Combiner> ops;

  void add_column(Builder& b, int type) {
    const bool sums = element_of(type).in(Float) && b.one_in(2);
    columns.push_back(sums          ? b.addends(type, length)
                      : b.one_in(3) ? b.clean_partner(type, length)
                                    : b.fresh(type, length));
    ops.push_back(sums ? Combiner::FloatSum : b.random_combiner(element_of(type)));
  }

  Fields fields() const { return fields_of(arrays_of(columns)); }
  std::string code() const {
    return columns.size() == 1 ? columns[0].name : "zip(" + names_of(columns) + ")";
  }
  std::string operator_code() const {
    std::string each;
    for (const Combiner op : ops) each += (each.empty() ? "" : ", ") + text(op);
    return ops.size() == 1 ? each : "fieldwise(" + each + ")";
  }

  /// `F<T>{choice}` of field `k` of the two records in `sides`.
  template <template <class> class F, unsigned families, class Choice>
  untyped::Ref of_field(std::size_t k, Choice choice, const Fields& sides) const {
    return with_type<families, untyped::Ref>(columns[k].type(), [&]<class T>() {
      return untyped::take(
          F<T>{choice}(untyped::wrap<Val<T>>(sides[k]), untyped::wrap<Val<T>>(sides[columns.size() + k])));
    });
  }
  Fields operator()(const Fields& sides) const {
    Fields combined;
    for (std::size_t k = 0; k < columns.size(); ++k)
      combined.push_back(of_field<Combine, numbers>(k, ops[k], sides));
    return combined;
  }
  Cell model(std::size_t k, const Cell& earlier, const Cell& later) const {
    return combined(columns[k].element(), ops[k], earlier, later);
  }
  Cell total(std::size_t k, Cell start, Index begin, Index end) const {
    for (Index i = begin; i < end; ++i) start = model(k, start, columns[k].cells[i]);
    return start;
  }

  /// Emits each field of `result`, whose cells are `cells_of(k)`.
  template <class Model>
  Values emit(Builder& b, const std::string& call, Fields result, Model cells_of) const {
    const std::vector<Array> arrays = arrays_of(std::move(result), arrays_of(columns));
    if (arrays.size() == 1) return {b.emit(call, arrays[0], cells_of(0), Flow::Across)};
    b.note(fmt::format("auto wide = {};", call));
    Values emitted;
    for (std::size_t k = 0; k < arrays.size(); ++k)
      emitted.push_back(b.emit(fmt::format("get<{}>(wide)", k), arrays[k], cells_of(k), Flow::Across));
    return emitted;
  }
  /// The same for a result whose record i is record `sources[i]` of this.
  Values emit_moved(Builder& b, const std::string& call, Fields result,
                    const std::vector<Index>& sources) const {
    return emit(b, call, std::move(result), [&](std::size_t k) {
      return cells_from(std::ssize(sources), [&](Index i) { return columns[k].cells[sources[i]]; });
    });
  }
};

std::vector<Index> positions(Index n) {
  std::vector<Index> all(n);
  std::iota(all.begin(), all.end(), Index{0});
  return all;
}

/// A random record that suits the operators of a table.
struct Init {
  Init(Builder& b, const Table& x) {
    for (std::size_t k = 0; k < x.columns.size(); ++k) {
      const Value& column = x.columns[k];
      cells.push_back(b.random_init(column.type(), x.ops[k]));
      fields.push_back(with_type<numbers, untyped::Ref>(
          column.type(), [&]<class T>() { return untyped::take(Val<T>(from_cell<T>(cells[k]))); }));
      code += (k == 0 ? "" : ", ") + text(column.element(), cells[k]);
    }
  }

  Cells cells;
  Fields fields;
  std::string code;
};

Values reduce(Builder& b, Table& x) {
  const Init init(b, x);
  return x.emit(
      b, fmt::format("full(1, reduce({}, {{{}}}, {}))", x.code(), init.code, x.operator_code()),
      untyped::full(untyped::take(Val<Index>(1)), untyped::reduce(x.fields(), init.fields, callable(x))),
      [&](std::size_t k) { return Cells{x.total(k, init.cells[k], 0, x.length)}; });
}

Values scan(Builder& b, Table& x) {
  const auto model = [&](std::size_t k) {
    Cells cells = x.columns[k].cells;
    for (Index i = 1; i < x.length; ++i) cells[i] = x.model(k, cells[i - 1], cells[i]);
    return cells;
  };
  return x.emit(b, fmt::format("inclusive_scan({}, {})", x.code(), x.operator_code()),
                untyped::inclusive_scan(x.fields(), callable(x)), model);
}

Values difference(Builder& b, Table& x) {
  const auto model = [&](std::size_t k) {
    const Cells& cells = x.columns[k].cells;
    return cells_from(x.length,
                      [&](Index i) { return i == 0 ? cells[0] : x.model(k, cells[i], cells[i - 1]); });
  };
  return x.emit(b, fmt::format("adjacent_difference({}, {})", x.code(), x.operator_code()),
                untyped::adjacent_difference(x.fields(), callable(x)), model);
}

Values filter(Builder& b, Table& x) {
  const Value& mask = b.clean_partner(type_number<bool>, x.length);
  std::vector<Index> kept = positions(x.length);
  std::erase_if(kept, [&](Index i) { return mask.cells[i].first == 0; });
  return x.emit_moved(b, fmt::format("filter({}, {})", x.code(), mask.name),
                      untyped::filter(x.fields(), fields_of({mask.lazy}).front()), kept);
}

/// A row width for `x`.
Index random_divisor(Builder& b, const Table& x) {
  Index width = b.between(1, 40);
  while (x.length % width != 0) --width;
  return width;
}

Values reduce_by_key(Builder& b, Table& x) {
  const Index width = random_divisor(b, x);
  const auto model = [&](std::size_t k) {
    return cells_from(x.length / width, [&](Index run) {
      return x.total(k, x.columns[k].cells[run * width], run * width + 1, (run + 1) * width);
    });
  };
  return x.emit(
      b,
      fmt::format("reduce_by_key(iota({}) / {}, {}, {}).second", x.length, width, x.code(),
                  x.operator_code()),
      untyped::reduce_by_key(fields_of({fv::iota(x.length) / width}), x.fields(), callable(x), {}).second,
      model);
}

Values reduce_segments(Builder& b, Table& x) {
  const Index width = random_divisor(b, x);
  const Init init(b, x);
  const auto model = [&](std::size_t k) {
    return cells_from(x.length / width,
                      [&](Index row) { return x.total(k, init.cells[k], row * width, (row + 1) * width); });
  };
  return x.emit(
      b, fmt::format("reduce_segments({}, {}, {{{}}}, {})", x.code(), width, init.code, x.operator_code()),
      untyped::reduce_segments(x.fields(), untyped::take(Val<Index>(width)), init.fields, callable(x)),
      model);
}

Values sort(Builder& b, Table& x) {
  const auto key = static_cast<std::size_t>(b.between(0, std::ssize(x.columns) - 1));
  const Value& keys = x.columns[key];
  // With NaN, < on one field is no order.
  const auto is_nan = [](const Cell& cell) { return std::isnan(cell.first); };
  if (!keys.element().in(ordered) || std::any_of(keys.cells.begin(), keys.cells.end(), is_nan))
    return filter(b, x);
  const Sorter order = b.random_sorter(keys.element());
  std::vector<Index> sources = positions(x.length);
  std::stable_sort(sources.begin(), sources.end(),
                   [&](Index i, Index j) { return before(order, keys.cells[i], keys.cells[j]); });
  auto less = [&](const Fields& sides) { return Fields{x.of_field<Less, reals | Bool>(key, order, sides)}; };
  return x.emit_moved(b, fmt::format("sort({}, by_field<{}>({}))", x.code(), key, text(order)),
                      untyped::sort(x.fields(), {callable(less)}), sources);
}

Values scatter(Builder& b, Table& x) {
  std::vector<Index> sources = positions(x.length);
  std::reverse(sources.begin(), sources.end());
  const Fields indices = fields_of({fv::reverse(fv::iota(x.length))});
  return x.emit_moved(b, fmt::format("scatter({0}, reverse(iota({1})), {0})", x.code(), x.length),
                      untyped::scatter(x.fields(), indices.front(), x.fields(), {}), sources);
}

using Operation = Values (*)(Builder&, Table&);

}  // namespace

std::vector<Value> wide_step(Builder& b, Index width) {
  const Index length = b.pick(everything).size();
  const int usual_type = b.one_in(3) ? b.random_type(numbers) : -1;
  const auto table = [&](Index fields) {
    Table x{length};
    for (Index k = 0; k < fields; ++k) x.add_column(b, usual_type >= 0 ? usual_type : b.random_type(numbers));
    return x;
  };
  // The first few fuse with each other, so that many results do not take as many kernels.
  constexpr Index fusing = 4;
  constexpr std::array<Operation, 8> operations{reduce,          scan, difference, filter, reduce_by_key,
                                                reduce_segments, sort, scatter};
  if (b.one_in(2)) {
    const Operation operation = operations[b.between(0, std::ssize(operations) - 1)];
    Table x = table(std::min(width, most_fields));
    return operation(b, x);
  }
  const Index usual_operation = b.one_in(2) ? b.between(0, fusing - 1) : -1;
  Values results;
  while (std::ssize(results) < width) {
    Table x = table(1);
    results.push_back(
        operations[usual_operation >= 0 ? usual_operation : b.between(0, fusing - 1)](b, x).front());
  }
  return results;
}

}  // namespace fuzz
