#include "ops/derivatives.hpp"

#include <algorithm>

#include "ops/elementwise.hpp"
#include "ops/operator.hpp"

namespace fusevec::ops {
namespace {

Ref is_same_number(const Ref& a, const Ref& b) {
  using detail::apply;
  const Ref equal = equals(widen(a), widen(b));
  return is_float(type_of(a)) ? equal | (apply(Op::IsNan, a) & apply(Op::IsNan, b)) : equal;
}

Ref reversed(const Ref& x) {
  const Length length = length_of(x);
  return make_view(x, length_value(length) - integer_literal(1), integer_literal(-1), length);
}

/// The heads of the same runs, walked backwards.
Ref reversed_heads(const Ref& heads) { return heads ? reversed(make_neighbour(heads, true)) : heads; }

Ref starts_of(const Ref& heads, const Length& length) {
  return heads ? heads | is_first(length) : is_first(length);
}

/// The element before in the same run, and `fill` at its head.
Ref previous(const Ref& heads, const Ref& x, const Ref& fill) {
  return choose(starts_of(heads, length_of(x)), fill, make_neighbour(x, false));
}

Cotangent summed_backwards(const Ref& heads, const Cotangent& cotangent) {
  return pulled(cotangent,
                [&](const Ref& g) { return reversed(running(Op::Add, reversed_heads(heads), reversed(g))); });
}

Cotangent carried_backwards(const Ref& heads, const Ref& factors, const Cotangent& cotangent);

Cotangent scaled(Cotangent cotangent, const Ref& factor) {
  cotangent.value = only_where(cotangent.live, cotangent.value * factor);
  return cotangent;
}

/// s[i] = terms[i] + factors[i] * s[i - 1] within each run. Unlike a quotient of products, it suits zeros.
Ref recurrence(const Ref& heads, const Ref& factors, const Ref& terms) {
  const Length length = length_of(terms);
  const Ref zero = real_like(0, terms);
  const auto combine = [&](const Fields& earlier, const Fields& later) {
    // The identity's zero must stay one beside an infinite factor.
    const Ref carried = choose(later[0] | equals(earlier[2], zero), zero, later[1] * earlier[2]);
    return Fields{earlier[0] | later[0], earlier[1] * later[1], later[2] + carried};
  };
  const Monoid monoid{{bool_literal(false), real_like(1, terms), zero}, combine};
  Ref sums = scan_by(monoid, {starts_of(heads, length), factors, terms}, length, "grad").inclusive.back();
  if (!is_taped(sums)) return sums;
  return with_derivative(std::move(sums), {factors, terms}, [=](const Ref& result, const Cotangent& g) {
    const Cotangent of_terms = carried_backwards(heads, factors, g);
    return std::vector{scaled(of_terms, previous(heads, result, zero)), of_terms};
  });
}

/// The cotangent of a recurrence's terms.
Cotangent carried_backwards(const Ref& heads, const Ref& factors, const Cotangent& cotangent) {
  const Ref next = make_neighbour(factors, true);
  return {reversed(recurrence(reversed_heads(heads), reversed(next), reversed(cotangent.value))),
          cotangent.live ? summed_backwards(heads, cotangent).live : Ref{}, cotangent.by_choice};
}

}  // namespace

bool needs_derivative(const Fields& fields) {
  return std::ranges::any_of(fields, [](const Ref& x) { return is_taped(x) && has_derivative(type_of(x)); });
}

Ref only_where(const Ref& live, Ref value) {
  const Ref zero = zero_literal(type_of(value));
  return live ? choose(live, std::move(value), zero) : value;
}

Ref as_choice(Ref chosen) {
  if (!is_taped(chosen)) return chosen;
  return with_derivative(chosen, {chosen}, [](const Ref&, Cotangent g) {
    g.by_choice = true;
    return std::vector{std::move(g)};
  });
}

Cotangent pulled(const Cotangent& cotangent, const Linear& pull, Reach reach) {
  const Ref& g = cotangent.value;
  Cotangent result{by_parts(pull, g), {}, cotangent.by_choice};
  if (!cotangent.live && reach == Reach::All) return result;
  // An element is live if its weight in the live results is not zero. Few gradients ever compute this.
  Ref weights = cotangent.weights ? cotangent.weights
                : cotangent.live  ? convert(cotangent.live, Type::F32)
                                  : real_literal(1, Type::F32);
  if (is_array(g)) weights = make_broadcast(std::move(weights), length_of(g), "grad");
  result.weights = pull(weights);
  result.live = differs(result.weights, zero_literal(Type::F32));
  return result;
}

Fields differentiable_totals(const std::vector<Op>& each, const Fields& items, Fields totals,
                             const Grouping& grouping) {
  for (std::size_t k = 0; k < each.size(); ++k) {
    if (!has_derivative(type_of(items[k]))) continue;
    if (each[k] == Op::Add) {
      totals[k] =
          with_derivative(totals[k], {items[k]},
                          [spread = grouping.spread, reach = grouping.reach](const Ref&, const Cotangent& g) {
                            return std::vector{pulled(g, spread, reach)};
                          });
    } else if (each[k] == Op::Multiply) {
      totals[k] = differentiated_as(totals[k], grouping.product(items[k]));
    } else {
      totals[k] = shared_among_ties({items[k]}, {totals[k]}, grouping).front();
    }
  }
  return totals;
}

Fields shared_among_ties(const Fields& items, Fields extremes, const Grouping& grouping) {
  Ref ties = bool_literal(true);
  for (std::size_t k = 0; k < items.size(); ++k)
    ties = ties & is_same_number(items[k], grouping.spread(extremes[k]));
  for (std::size_t k = 0; k < items.size(); ++k) {
    if (!has_derivative(type_of(items[k]))) continue;
    const Ref own = only_where(ties, widen(items[k]));
    extremes[k] =
        differentiated_as(extremes[k], grouping.sum(own) / grouping.sum(convert(ties, type_of(own))));
  }
  return extremes;
}

Ref differentiable_scan(Op op, const Ref& heads, const Ref& items, Ref scanned) {
  if (op == Op::Add) {
    return with_derivative(std::move(scanned), {items}, [heads](const Ref&, const Cotangent& g) {
      return std::vector{summed_backwards(heads, g)};
    });
  }
  if (op == Op::Multiply) {
    return with_derivative(std::move(scanned), {items}, [=](const Ref& result, const Cotangent& g) {
      return std::vector{
          scaled(carried_backwards(heads, items, g), previous(heads, result, real_like(1, items)))};
    });
  }
  // A running extreme is the mean of those that have tied since it last moved.
  Ref moves = negation(is_same_number(scanned, make_neighbour(scanned, false)));
  if (heads) moves = moves | heads;
  const Ref ties = is_same_number(items, scanned), own = only_where(ties, widen(items));
  return differentiated_as(std::move(scanned), running(Op::Add, moves, own) /
                                                   running(Op::Add, moves, convert(ties, type_of(own))));
}

ScanResults differentiable_scan(const std::vector<Op>& each, const Ref& heads, const Fields& items,
                                ScanResults scan, std::size_t first) {
  for (std::size_t k = 0; k < each.size(); ++k) {
    if (!has_derivative(type_of(items[k]))) continue;
    Ref &inclusive = scan.inclusive[first + k], &exclusive = scan.exclusive[first + k];
    inclusive = differentiable_scan(each[k], heads, items[k], inclusive);
    exclusive = differentiated_as(exclusive, previous({}, inclusive, zero_literal(type_of(inclusive))));
  }
  return scan;
}

Ref running(Op op, const Ref& heads, const Ref& items) {
  const Operator combine(op, type_of(items), "grad");
  const Length length = length_of(items);
  return heads ? running_totals(combine, heads, {items}, length).front()
               : scan_by(combine.monoid(), {items}, length, "grad").inclusive.front();
}

Ref line_heads(const Length& length, Index width) {
  return equals(make_position(length) % integer_argument(width), integer_literal(0));
}

}  // namespace fusevec::ops
