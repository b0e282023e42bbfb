// Bins as NumPy's: edge i is low + i * step, worked out in double and then rounded to float if the elements
// are floats, and an element belongs to the last edge that it reaches.

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "graph/trace.hpp"
#include "ops/elementwise.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

struct Bins {
  Length count;
  double low;
  double high;

  double per_unit() const { return static_cast<double>(count.bound) / (high - low); }
  Ref last() const { return integer_argument(count.bound - 1, counter_type(count)); }
  Ref containing(const Ref& scaled) const {
    const Type type = counter_type(count);
    return smaller(larger(convert(scaled, type), zero_literal(type)), last());
  }
};

Ref double_argument(double value) { return real_argument(value, Type::F64); }

/// `x` is F32 or F64, and within the range. A guess is at most one bin out, and the edges settle it.
Ref exact_bin(const Ref& x, const Bins& bins) {
  const Ref low = double_argument(bins.low);
  const Ref step = double_argument((bins.high - bins.low) / static_cast<double>(bins.count.bound));
  const auto edge = [&](const Ref& bin) { return convert(convert(bin, Type::F64) * step + low, type_of(x)); };
  const Ref guess = bins.containing((convert(x, Type::F64) - low) * double_argument(bins.per_unit()));
  const Ref zero = zero_literal(type_of(guess));
  const Ref one = integer_literal(1, type_of(guess));
  const Ref above = smaller(guess + one, bins.last());
  return choose(below(x, edge(guess)), larger(guess - one, zero),
                choose(at_most(edge(above), x), above, guess));
}

/// How far, in bins, rounding to float can move an element and an edge relative to each other.
double float_doubt(const Bins& bins) {
  if (bins.per_unit() < FLT_MIN) return 1;
  const double reach = std::max(std::abs(bins.low), std::abs(bins.high)) * bins.per_unit();
  return FLT_EPSILON * (2 * reach + 3 * static_cast<double>(bins.count.bound)) + FLT_MIN * bins.per_unit();
}

/// Float arithmetic decides unless `x` is close to an edge. The loop is a branch: it runs once, or not at
/// all.
Ref float_bin(const Ref& x, const Ref& counted, const Bins& bins) {
  const auto number = [](double value) { return real_argument(value, Type::F32); };
  const Ref scaled = (x - number(bins.low)) * number(bins.per_unit());
  const Ref clear =
      below(number(float_doubt(bins)), operation(Op::Abs, scaled - operation(Op::Rint, scaled)));
  // The state carries x, or the exact work would count as invariant and be hoisted out.
  const Fields init{bins.containing(scaled), counted & negation(clear), x};
  const Trace trace;
  const Fields state = trace.parameters(init);
  return make_loop(trace, init, state, state[1], {exact_bin(state[2], bins), bool_literal(false), state[2]})
      .front();
}

}  // namespace

Ref histogram(Ref x, Index bins, double low, double high) {
  constexpr std::string_view name = "histogram";
  if (bins <= 0) throw ValueError(fmt::format("histogram: {} bins were asked for; pass at least one", bins));
  const Bins layout{host_length(bins, name), low, high};
  if (!(low < high) || !std::isfinite(high - low) || !std::isfinite(layout.per_unit())) {
    throw ValueError(fmt::format(
        "histogram: the range [{}, {}] cannot be split into {} bins; pass finite ends with low < high", low,
        high, bins));
  }
  x = widen(std::move(x));
  const bool single = type_of(x) == Type::F32;
  if (!single) x = cast(std::move(x), Type::F64);

  const double largest = single ? FLT_MAX : DBL_MAX;
  const Ref counted = at_most(real_argument(std::max(low, -largest), type_of(x)), x) &
                      at_most(x, real_argument(std::min(high, largest), type_of(x)));
  const auto locate = [&](const Fields& element) {
    return Fields{float_bin(element[0], element[1], layout)};
  };
  const Ref bin = single ? at_each({x, counted}, locate, name).front() : exact_bin(x, layout);
  const Fields writes = zip({convert(bin, Type::I64), integer_literal(1), counted});
  return make_scatter(make_broadcast(integer_literal(0), layout.count, name), writes[0], writes[1], writes[2],
                      ScatterOp::Add);
}

}  // namespace fusevec::detail
