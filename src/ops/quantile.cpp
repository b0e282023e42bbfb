#include <fmt/core.h>

#include <limits>

#include "fusevec/detail/keys.hpp"
#include "ops/elementwise.hpp"
#include "ops/ranks.hpp"
#include "ops/reducer.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

void check_share(double q) {
  if (q >= 0 && q <= 1) return;
  throw ValueError(fmt::format("quantile: q is {}, which is not in [0, 1]; divide a percentage by 100", q));
}

/// Where `q` falls among `n` sorted elements: at the rank `below`, and `part` of the way to the next.
struct Between {
  Between(const Ref& q, const Ref& n) : last(larger(n - integer_literal(1), integer_literal(0))) {
    const Ref place = q * convert(last, Type::F64);
    below = larger(smaller(convert(place, Type::I64), last), integer_literal(0));
    part = place - convert(below, Type::F64);
  }
  Ref above() const { return smaller(below + integer_literal(1), last); }

  Ref last, below, part;
};

Ref interpolated(const Ref& lower, const Ref& upper, const Ref& part, const Ref& is_nan, Type result) {
  const Ref a = cast(lower, Type::F64), b = cast(upper, Type::F64), step = b - a, rest = f64(1) - part;
  // From the nearer end, as NumPy does. Weights suit infinities, and a step that overflows.
  const Ref stepped = choose(below(part, f64(0.5)), a + step * part, b - step * rest);
  const Ref weighted = choose(equals(a, b), a, a * rest + b * part);
  const Ref value = choose(operation(Op::IsFinite, step) & differs(part, f64(0.5)), stepped, weighted);
  const Ref exact = choose(equals(part, f64(0)), a, value);
  return cast(choose(is_nan, f64(std::numeric_limits<double>::quiet_NaN()), exact), result);
}

Ref nan_at(const Ref& x) { return is_float(type_of(x)) ? apply(Op::IsNan, x) : bool_literal(false); }

}  // namespace

Fields nth_element(Fields x, Ref n, Ordering order) {
  const Length length = conform(x, "nth_element");
  if (const auto known = host_integer(n); known && (*known < 0 || *known >= length.bound)) {
    throw IndexError(
        fmt::format("nth_element: {} is out of range for an array of length {}{}; ranks count from 0", *known,
                    length.device ? "at most " : "", length.bound));
  }
  return gather(sort(std::move(x), order), std::move(n));
}

Ref quantile(Ref x, Ref q, Type result, std::string_view name) {
  Fields all = flatten({std::move(x)});
  const Ref n = length_value(conform(all, name)), some = below(integer_literal(0), n);
  if (const auto known = host_real(q)) check_share(*known);
  q = without_derivative(std::move(q));
  const Ref fits = at_most(f64(0), q) & at_most(q, f64(1));
  const Between between(q, n);

  Ref lower, upper, is_nan = negation(some);
  if (is_array(q) || node(q).open != 0) {
    const Ref sorted = sort(all, {}).front();
    lower = make_read(sorted, between.below, some);
    upper = make_read(sorted, between.above(), some);
    is_nan = is_nan | nan_at(make_read(sorted, between.last, some));
  } else {
    const auto [first, second] = positions_at_rank(all, between.below);
    lower = make_read(all.front(), first, some);
    upper = make_read(all.front(), second, some);
    if (is_float(type_of(lower))) is_nan = is_nan | any(nan_at(all.front()));
  }
  return make_check(interpolated(lower, upper, between.part, is_nan, result), fits, bit_cast(q, Type::I64),
                    integer_literal(0), FaultKind::QuantileRange);
}

Ref quantile(Ref x, double q, Type result, Over over, std::string_view name) {
  check_share(q);
  Fields all{std::move(x)};
  const Form form = conform_shaped(all, name);
  one_axis(over.axis, form, name);
  const Reducer reducer(all, over, name);
  if (reducer.count().bound == 0) return cast(mean(all.front(), over), result);
  const Ref share = real_argument(q, Type::F64);
  if (form.rank() == 1)
    return reducer.finish(full(integer_literal(1), {quantile(all.front(), share, result, name)}).front());

  const Fields sorted = sort(all, {}, over.axis);
  const Between between(share, integer_argument(reducer.count().bound));
  const auto at = [&](const Ref& rank) {
    return take(sorted, full(integer_literal(1), {rank}).front(), over.axis).front();
  };
  return reducer.finish(
      interpolated(at(between.below), at(between.above()), between.part, nan_at(at(between.last)), result));
}

}  // namespace fusevec::detail
