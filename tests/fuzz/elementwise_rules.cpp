// Operations that round exactly, so that every result has one right answer.

#include <array>
#include <cmath>

#include "builder.hpp"

namespace fuzz {
namespace {

template <class T>
Expr<T> applied(Binary op, const Expr<T>& a, const Expr<T>& b) {
  if constexpr (is_in<T>(integers)) {
    if (op == Binary::And) return a & b;
    if (op == Binary::Or) return a | b;
    if (op == Binary::Xor) return a ^ b;
    if (op == Binary::ShiftLeft) return a << b;
    if (op == Binary::ShiftRight) return a >> b;
    if (op == Binary::Modulo) return a % b;
  }
  if constexpr (is_in<T>(Float)) {
    if (op == Binary::Modulo) return fv::fmod(a, b);
  }
  if constexpr (is_in<T>(reals)) {
    if (op == Binary::Divide) return a / b;
    if (op == Binary::Minimum) return fv::minimum(a, b);
    if (op == Binary::Maximum) return fv::maximum(a, b);
  }
  return op == Binary::Add ? a + b : op == Binary::Subtract ? a - b : a * b;
}

const Value& constant_like(Builder& b, const Value& x) {
  const Cell value = b.random_cell(x.type());
  const Array lazy = with_type<reals | Complex>(
      x.type(), [&]<class T>() { return fv::full(fv::length(x.as<T>()), Val<T>(from_cell<T>(value))); });
  return b.emit(fmt::format("full<{}>(length({}), {})", x.element().name, x.name, text(x.element(), value)),
                lazy, Cells(x.cells.size(), value), Flow::Across);
}

void binary(Builder& b) {
  constexpr std::array forms{"{} + {}", "{} - {}",         "{} * {}",         "{} / {}",
                             "{} % {}", "minimum({}, {})", "maximum({}, {})", "{} & {}",
                             "{} | {}", "{} ^ {}",         "{} << {}",        "{} >> {}"};
  const Value& x = b.pick(reals | Complex);
  const Value& y = b.one_in(3) ? constant_like(b, x) : b.partner(x.type(), x.size());
  const Index number = b.between(0, x.element().in(integers) ? 11 : x.element().in(Float) ? 6 : 2);
  const auto op = static_cast<Binary>(number);
  b.emit(fmt::format(fmt::runtime(forms[number]), x.name, y.name),
         with_type<reals | Complex>(x.type(), [&]<class T>() { return applied(op, x.as<T>(), y.as<T>()); }),
         cells_from(x.size(), [&](Index i) { return computed(x.element(), op, x.cells[i], y.cells[i]); }),
         Flow::ElementWise);
}

void float_function(Builder& b) {
  constexpr std::array names{"sqrt", "floor", "abs", "-"};
  const Value& x = b.pick(Float);
  const Index which = b.between(0, 3);
  const Array lazy = with_type<Float>(x.type(), [&]<class T>() {
    const Expr<T>& a = x.as<T>();
    return which == 0 ? fv::sqrt(a) : which == 1 ? fv::floor(a) : which == 2 ? fv::abs(a) : -a;
  });
  const auto model = [&](Index i) {
    const auto a = static_cast<double>(x.cells[i].first);
    const std::array results{std::sqrt(a), std::floor(a), std::abs(a), -a};
    return Cell{x.element().round(results[which]), 0, x.cells[i].fault};
  };
  b.emit(fmt::format("{}({})", names[which], x.name), lazy, cells_from(x.size(), model), Flow::ElementWise);
}

const Value& comparison(Builder& b, const Value& x) {
  const Value& y = b.partner(x.type(), x.size());
  const bool less = x.element().in(ordered) && !b.one_in(3);
  const Array lazy = with_type<everything>(x.type(), [&]<class T>() {
    if constexpr (is_in<T>(ordered)) {
      if (less) return x.as<T>() < y.as<T>();
    }
    return x.as<T>() != y.as<T>();
  });
  const auto model = [&](Index i) {
    const Cell& p = x.cells[i];
    const Cell& q = y.cells[i];
    const bool holds = less ? std::tie(p.first, p.second) < std::tie(q.first, q.second) : !equal(p, q);
    return Cell{holds ? 1.0L : 0.0L, 0, p.fault || q.fault};
  };
  return b.emit(fmt::format("{} {} {}", x.name, less ? "<" : "!=", y.name), lazy, cells_from(x.size(), model),
                Flow::ElementWise);
}

void logic(Builder& b) {
  const Value& x = comparison(b, b.pick(everything));
  const Value& y = b.partner(type_number<bool>, x.size());
  const bool both = b.one_in(2);
  const auto model = [&](Index i) {
    if ((y.cells[i].first != 0) != both) return y.cells[i];
    return Cell{x.cells[i].first, 0, x.cells[i].fault || y.cells[i].fault};
  };
  b.emit(fmt::format("{} {} {}", y.name, both ? "&&" : "||", x.name),
         both ? y.as<bool>() && x.as<bool>() : y.as<bool>() || x.as<bool>(), cells_from(x.size(), model),
         Flow::ElementWise);
}

const Value& select(Builder& b, const Value& mask, const Value& x) {
  const Value& y = b.partner(x.type(), x.size());
  const auto model = [&](Index i) {
    Cell chosen = mask.cells[i].first != 0 ? x.cells[i] : y.cells[i];
    chosen.fault = chosen.fault || mask.cells[i].fault;
    return chosen;
  };
  return b.emit(fmt::format("where({}, {}, {})", mask.name, x.name, y.name),
                with_type<everything>(
                    x.type(), [&]<class T>() { return fv::where(mask.as<bool>(), x.as<T>(), y.as<T>()); }),
                cells_from(x.size(), model), Flow::ElementWise);
}

void where(Builder& b) {
  const Value& x = b.pick(everything);
  select(b, b.one_in(2) ? comparison(b, x) : b.partner(type_number<bool>, x.size()), x);
}

void emit_cast(Builder& b, const Value& x, const Array& lazy) {
  const Element& to = element_of(lazy.type());
  const auto model = [&](Index i) {
    return Cell{converted(x.element(), to, x.cells[i].first), 0, x.cells[i].fault};
  };
  b.emit(fmt::format("cast<{}>({})", to.name, x.name), lazy, cells_from(x.size(), model), Flow::ElementWise);
}

// Every pair of types would be too many instantiations, so casts go by way of a few.
void cast(Builder& b) {
  const Value& x = b.pick(reals | Bool);
  const Index hub = b.between(0, 2);
  emit_cast(b, x, with_type<reals | Bool>(x.type(), [&]<class T>() -> Array {
              if (hub == 0) return fv::cast<int>(x.as<T>());
              return hub == 1 ? Array(fv::cast<Index>(x.as<T>())) : Array(fv::cast<double>(x.as<T>()));
            }));
  if (hub == 0) return;
  const Value& y = b.values().back();
  emit_cast(b, y, with_type<reals | Bool>(b.random_type(reals | Bool), [&]<class T>() {
              return hub == 1 ? fv::cast<T>(y.as<Index>()) : fv::cast<T>(y.as<double>());
            }));
}

/// Mostly hides the faults of `x` behind a mask, as a careful user would.
void maybe_guard(Builder& b, const Value& x) {
  if (!any_fault(x.cells) || b.one_in(4)) return;
  select(b,
         b.stored(type_number<bool>,
                  cells_from(x.size(), [&](Index i) { return cell_of(x.cells[i].fault ? 0 : 1); })),
         x);
}

void checked_cast(Builder& b) {
  const Value& x = b.pick(reals);
  const auto model = [&](Index i) {
    const Number whole = std::trunc(x.cells[i].first);
    return whole >= -32'768 && whole <= 32'767 ? Cell{whole + 0, 0, x.cells[i].fault} : Cell{0, 0, true};
  };
  maybe_guard(b, b.emit(fmt::format("checked_cast<int16_t>({})", x.name),
                        with_type<reals>(
                            x.type(), [&]<class T>() { return fv::checked_cast<std::int16_t>(x.as<T>()); }),
                        cells_from(x.size(), model), Flow::ElementWise));
}

void gather(Builder& b) {
  const Value& x = b.pick(everything);
  const Value& indices = x.size() == 0 || b.one_in(3) ? b.stored_between(b.length(), -1, x.size())
                                                      : b.stored_between(b.length(), 0, x.size() - 1);
  const auto model = [&](Index i) {
    const Index source = index_of(indices.cells[i]);
    return source >= 0 && source < x.size() ? x.cells[source] : Cell{0, 0, true};
  };
  maybe_guard(b,
              b.emit(fmt::format("{}[{}]", x.name, indices.name),
                     with_type<everything>(x.type(), [&]<class T>() { return x.as<T>()[indices.as<int>()]; }),
                     cells_from(indices.size(), model), Flow::Across));
}

void records(Builder& b) {
  const Value& x = b.pick(Record | Signed);
  if (x.element().in(Record)) {
    b.emit(fmt::format("get<1>({})", x.name), fv::get<1>(x.as<Pair>()),
           cells_from(x.size(), [&](Index i) { return Cell{x.cells[i].second}; }), Flow::Across);
    return;
  }
  const Value& first = b.partner(type_number<std::int16_t>, x.size());
  const Value& second = b.partner(type_number<Index>, x.size());
  b.emit(fmt::format("zip({}, {})", first.name, second.name),
         fv::zip(first.as<std::int16_t>(), second.as<Index>()),
         cells_from(x.size(),
                    [&](Index i) {
                      return Cell{first.cells[i].first, second.cells[i].first};
                    }),
         Flow::Across);
}

void window_fold(Builder& b) {
  const Value& x = b.pick(everything);
  const Combiner op = b.random_combiner(x.element());
  const Index width = b.between(0, 4);
  const Array lazy = with_type<everything>(x.type(), [&]<class T>() {
    const Expr<T>& a = x.as<T>();
    return fv::tabulate(fv::length(a), [&](const Val<Index>& i) {
      return fv::fold(fv::maximum(i - width, 0), i, a[i],
                      [&](const Val<T>& state, const Val<Index>& j) { return Combine<T>{op}(state, a[j]); });
    });
  });
  const auto model = [&](Index i) {
    Cell state = x.cells[i];
    for (Index j = std::max(i - width, Index{0}); j < i; ++j)
      state = combined(x.element(), op, state, x.cells[j]);
    return state;
  };
  b.emit(fmt::format("tabulate(length({0}), [&](auto i) {{ return fold(maximum(i - {1}, 0), i, {0}[i], "
                     "[&](auto s, auto j) {{ return {2}(s, {0}[j]); }}); }})",
                     x.name, width, text(op)),
         lazy, cells_from(x.size(), model), Flow::Across);
}

void shrinking_loop(Builder& b) {
  const Value& x = b.partner(type_number<int>, b.pick(everything).size());
  const auto shrink = [](const Val<int>& a) {
    return fv::while_loop(
        a, [](const Val<int>& s) { return s > 5; }, [](const Val<int>& s) { return s / 3; });
  };
  const auto model = [&](Index i) {
    Cell state = x.cells[i];
    while (state.first > 5) state.first = std::trunc(state.first / 3);
    return state;
  };
  b.emit(fmt::format("map({}, [](auto a) {{ return while_loop(a, [](auto s) {{ return s > 5; }}, "
                     "[](auto s) {{ return s / 3; }}); }})",
                     x.name),
         fv::map(x.as<int>(), shrink), cells_from(x.size(), model), Flow::Across);
}

void text_function(Builder& b) {
  static const fv::Function<int(int)> scramble({"x"}, "return (x & 1023) * 3 - 7;");
  const Value& x = b.partner(type_number<int>, b.pick(everything).size());
  const auto model = [&](Index i) {
    return Cell{cell_of((index_of(x.cells[i]) & 1023) * 3 - 7).first, 0, x.cells[i].fault};
  };
  b.emit(fmt::format(R"(Function<int(int)>({{"x"}}, "return (x & 1023) * 3 - 7;")({}))", x.name),
         scramble(x.as<int>()), cells_from(x.size(), model), Flow::ElementWise);
}

}  // namespace

std::vector<Rule> elementwise_rules() {
  return {binary,       binary, binary,  float_function, logic,          where,        cast,
          checked_cast, gather, records, window_fold,    shrinking_loop, text_function};
}

}  // namespace fuzz
