// Bins as NumPy's: edge i is low + i * step, worked out in double and then rounded to float if the elements
// are floats, and an element belongs to the last edge that it reaches. Integers in a range that is too
// far out for that are binned exactly instead.

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "graph/trace.hpp"
#include "ops/elementwise.hpp"
#include "ops/integer_bins.hpp"
#include "support/float_mode.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

constexpr std::string_view name = "histogram";

struct Bins {
  Length count;
  double low;
  double high;

  /// A range wider than the largest number is worked at half scale.
  double scale() const { return std::isinf(high - low) ? 0.5 : 1; }
  double span() const { return high * scale() - low * scale(); }
  double step() const { return span() / static_cast<double>(count.bound); }
  double per_unit() const { return static_cast<double>(count.bound) / span(); }
  Ref last() const { return integer_argument(count.bound - 1, counter_type(count)); }
  Ref containing(const Ref& scaled) const {
    const Type type = counter_type(count);
    return smaller(larger(convert(scaled, type), zero_literal(type)), last());
  }
};

Ref double_argument(double value) { return real_argument(value, Type::F64); }

Ref times(const Ref& value, double factor) { return factor == 1 ? value : value * real_like(factor, value); }

Ref lower_edge(const Ref& bin, const Bins& bins, Type type) {
  const Ref low = double_argument(bins.low * bins.scale()), step = double_argument(bins.step());
  return convert(times(convert(bin, Type::F64) * step + low, 1 / bins.scale()), type);
}

/// Whether rounding may move an edge by more than half a bin.
bool edges_may_coincide(const Bins& bins, Type type) {
  const double reach = std::max(std::abs(bins.low), std::abs(bins.high)) * bins.scale();
  return bins.step() < (type == Type::F32 ? FLT_EPSILON * std::max<double>(reach, FLT_MIN)
                                          : 4 * DBL_EPSILON * std::max(reach, DBL_MIN));
}

/// `x` is a single F32 or F64.
Ref bin_by_bisection(const Ref& x, const Bins& bins) {
  const Fields init{zero_literal(counter_type(bins.count)), bins.last()};
  const Trace trace;
  const Fields state = trace.parameters(init);
  const Ref &first = state[0], &last = state[1], middle = last - shifted_right(last - first, 1);
  const Fields next = choose(at_most(lower_edge(middle, bins, type_of(x)), x), Fields{middle, last},
                             Fields{first, middle - integer_literal(1, type_of(middle))});
  return make_loop(trace, init, state, below(first, last), next, name).front();
}

/// `x` is F32 or F64, and within the range. Where no edges coincide, a guess is at most one bin out.
Ref exact_bin(const Ref& x, const Bins& bins) {
  const auto edge = [&](const Ref& bin) { return lower_edge(bin, bins, type_of(x)); };
  const Ref low = double_argument(bins.low * bins.scale());
  const Ref guess =
      bins.containing((times(convert(x, Type::F64), bins.scale()) - low) * double_argument(bins.per_unit()));
  const Ref zero = zero_literal(type_of(guess));
  const Ref one = integer_literal(1, type_of(guess));
  const Ref above = smaller(guess + one, bins.last());
  return choose(below(x, edge(guess)), larger(guess - one, zero),
                choose(at_most(edge(above), x), above, guess));
}

/// How far, in bins, rounding to float can move an element and an edge relative to each other.
double float_doubt(const Bins& bins) {
  if (bins.per_unit() < FLT_MIN || bins.scale() != 1) return 1;
  const double reach = std::max(std::abs(bins.low), std::abs(bins.high)) * bins.per_unit();
  return FLT_EPSILON * (2 * reach + 3 * static_cast<double>(bins.count.bound)) + FLT_MIN * bins.per_unit();
}

/// Float arithmetic decides unless `x` is close to an edge.
Ref float_bin(const Ref& x, const Ref& counted, const Bins& bins) {
  const auto number = [](double value) { return real_argument(value, Type::F32); };
  const Ref scaled = (x - number(bins.low)) * number(bins.per_unit());
  const Ref clear =
      below(number(float_doubt(bins)), operation(Op::Abs, scaled - operation(Op::Rint, scaled)));
  // The state carries x, or the exact work would count as invariant and be hoisted out.
  const Fields init{bins.containing(scaled), counted & negation(clear), x};
  const Trace trace;
  const Fields state = trace.parameters(init);
  return make_loop(trace, init, state, state[1], {exact_bin(state[2], bins), bool_literal(false), state[2]},
                   name, Branch)
      .front();
}

Binned rounded_bins(Ref x, const Bins& bins) {
  x = widen(std::move(x));
  const bool single = type_of(x) == Type::F32;
  if (!single) x = cast(std::move(x), Type::F64);

  const double largest = single ? FLT_MAX : DBL_MAX;
  const Ref counted = at_most(real_argument(std::max(bins.low, -largest), type_of(x)), x) &
                      at_most(x, real_argument(std::min(bins.high, largest), type_of(x)));
  if (edges_may_coincide(bins, type_of(x))) {
    const auto bisect = [&](const Fields& element) { return Fields{bin_by_bisection(element[0], bins)}; };
    return {at_each({x}, bisect, name).front(), counted};
  }
  const auto locate = [&](const Fields& element) { return Fields{float_bin(element[0], element[1], bins)}; };
  return {single ? at_each({x, counted}, locate, name).front() : exact_bin(x, bins), counted};
}

}  // namespace

Ref histogram(Ref x, Index bins, long double low, long double high) {
  const support::DefaultFloatMode mode;
  if (bins <= 0) throw ValueError(fmt::format("histogram: {} bins were asked for; pass at least one", bins));
  const Bins layout{host_length(bins, name), static_cast<double>(low), static_cast<double>(high)};
  const bool exact = is_integer(type_of(x)) && needs_integer_bins(low, high);
  const bool splits =
      exact || (layout.low < layout.high && std::isfinite(layout.span()) && std::isfinite(layout.per_unit()));
  if (!splits) {
    throw ValueError(fmt::format(
        "histogram: the range [{}, {}] cannot be split into {} bins; pass finite ends with low < high{}",
        layout.low, layout.high, bins, low < high && std::isfinite(high - low) ? ", further apart" : ""));
  }
  const Binned binned =
      exact ? integer_bins(std::move(x), bins, low, high) : rounded_bins(std::move(x), layout);
  const Fields writes = zip({convert(binned.bin, Type::I64), integer_literal(1), binned.counted});
  return make_scatter(make_broadcast(integer_literal(0), layout.count, name), writes[0], writes[1], writes[2],
                      ScatterOp::Add);
}

}  // namespace fusevec::detail
