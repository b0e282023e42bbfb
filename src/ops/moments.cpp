// The mean and the variance. A whole array is read once for each, and a line, which is at hand, twice.

#include <bit>
#include <cmath>

#include "graph/draft.hpp"
#include "ops/elementwise.hpp"
#include "ops/reducer.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

// A sum of 2^48 terms can overflow though its mean fits. So huge terms are scaled down by this, and have a
// sum of their own; scaling all of them would lose the tiny ones.
constexpr double headroom = 0x1p64;

Type result_type(Type element) { return is_half(element) || element == Type::F32 ? Type::F32 : Type::F64; }

/// A sum in two parts, of which `huge` is divided by the headroom.
struct SplitSum {
  Ref plain;
  Ref huge;

  Ref over(const Ref& n) const { return plain / n + huge / n * real_like(headroom, n); }
};

/// `a - b` as a float. Integers are subtracted first, as a double may not tell them apart.
Ref difference(const Ref& a, const Ref& b) {
  if (is_float(type_of(a))) return a - b;
  const Ref distance = convert(convert(larger(a, b) - smaller(a, b), Type::U64), Type::F64);
  return choose(below(a, b), -distance, distance);
}

/// A group's mean is `pivot + offset`, where the pivot is one of its elements. So the offset, and what it
/// loses to rounding, are of the size of the deviations, however large the mean.
struct Moments {
  Ref count;
  Ref pivot;
  Ref offset;
  SplitSum squares;  ///< Of the deviations from the mean.

  static Moments of(const Fields& fields) {
    return {fields[0], fields[1], fields[2], {fields[3], fields[4]}};
  }
  Fields fields() const { return {count, pivot, offset, squares.plain, squares.huge}; }
};

// Chan's merge. Its one division is of counts, which a GPU's compiler knows for all merges within a tile.
Moments merged(const Moments& a, const Moments& b) {
  const Ref count = a.count + b.count;
  const Ref zero = real_like(0, count);
  const Ref one = real_like(1, count);
  const Ref share = b.count / larger(count, one);
  const Ref pivot = choose(below(zero, a.count), a.pivot, b.pivot);
  const Ref delta = difference(b.pivot, pivot) + (b.offset - a.offset);

  const Ref huge =
      below(real_like(type_of(count) == Type::F32 ? 0x1p32 : 0x1p480, count), operation(Op::Abs, delta));
  const Ref scaled = delta * choose(huge, real_like(1 / std::sqrt(headroom), count), one);
  // The weight is zero against the identity, and comes first so that it meets no infinity.
  const Ref square = a.count * share * scaled * scaled;
  return {count,
          pivot,
          a.offset + delta * share,
          {a.squares.plain + b.squares.plain + choose(huge, zero, square),
           a.squares.huge + b.squares.huge + choose(huge, square, zero)}};
}

/// `mean`, whose derivative needs none of the care that its value takes.
Ref as_mean_of(Ref mean, const Reducer& reducer, const Ref& x) {
  if (!is_taped(x)) return mean;
  const Ref total = reducer.by(Op::Add, cast(x, type_of(mean)));
  return differentiated_as(std::move(mean), total / convert(reducer.count_value(), type_of(total)));
}

Ref as_variance_of(Ref variance, const Reducer& reducer, const Ref& x, const Ref& mean) {
  const Ref deviation = cast(x, type_of(variance)) - reducer.spread(mean);
  return as_mean_of(std::move(variance), reducer, deviation * deviation);
}

Ref merged_variance(const Reducer& reducer, const Ref& x) {
  const Type element = type_of(x);
  const Type type = result_type(element);
  const Ref zero = zero_literal(type);
  const bool wide_integers = is_integer(element) && size_of(element) == 8;
  // At a quarter of their size, no two elements or means differ by an infinity.
  const double scale = wide_integers ? 1 : 0.25;
  const Ref pivot = wide_integers ? x : cast(x, type) * real_literal(scale, type);
  const Ref squares = wide_integers ? zero : pivot * zero;  // NaN where x is not finite

  const Moments none{zero, zero_literal(type_of(pivot)), zero, {zero, zero}};
  const Moments each{real_literal(1, type), pivot, zero, {squares, zero}};
  const auto merge = [](const Fields& a, const Fields& b) {
    return merged(Moments::of(a), Moments::of(b)).fields();
  };
  const Moments all = Moments::of(reducer.by({none.fields(), merge, true}, each.fields()));
  return all.squares.over(convert(reducer.count_value(), type) * real_literal(scale * scale, type));
}

Fields sums_of(const Reducer& reducer, const Ref& a, const Ref& b) {
  Monoid both = fieldwise({Op::Add, Op::Add}, {a, b});
  both.identity = zeros_like(both.identity);
  return reducer.by(both, {a, b});
}

Ref line_mean(const Reducer& reducer, const Ref& x) {
  const Type element = type_of(x), type = result_type(element);
  const Ref n = convert(reducer.count_value(), type), value = cast(x, type);
  if (!is_float(element) || element == Type::F16)
    return (reducer.by(Op::Add, value) + zero_literal(type)) / n;
  // The second sum cannot overflow, but may lose tiny terms.
  const Fields sums = sums_of(reducer, value, value * real_literal(0x1p-48, type));
  return as_mean_of(
      choose(operation(Op::IsFinite, sums[0]), sums[0] / n, sums[1] / n * real_literal(0x1p48, type)),
      reducer, x);
}

Ref line_variance(const Reducer& reducer, const Ref& x) {
  const Type element = type_of(x), type = result_type(element);
  if (is_integer(element) && size_of(element) == 8) return merged_variance(reducer, x);
  // A power of two near 1 / sqrt(n), so that the squares add up to no more than the variance.
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(reducer.count().bound)));
  const Ref scale = real_argument(std::ldexp(1, -(bits + 1) / 2), type),
            n = convert(reducer.count_value(), type);
  // What a huge mean loses in rounding would overflow as a square, so such a line is scaled down further.
  const bool single = type == Type::F32;
  const Ref mean = line_mean(reducer, x);
  const Ref is_huge = below(real_literal(single ? 0x1p64 : 0x1p512, type), operation(Op::Abs, mean));
  const Ref room = choose(is_huge, real_literal(single ? 0x1p48 : 0x1p480, type), real_literal(1, type));
  const Ref deviation = (cast(x, type) - reducer.spread(mean)) * reducer.spread(scale / room);
  // The deviations add up to that loss.
  const Fields sums = sums_of(reducer, deviation, deviation * deviation);
  const Ref zero = zero_literal(type), squares = larger(sums[1] - sums[0] * (sums[0] / n), zero);
  const Ref variance = squares / (n * scale * scale) * room * room;
  // The sums' own rounding is no reason to overflow.
  const Ref is_noise = at_most(squares, sums[1] * real_literal(single ? 0x1p-16 : 0x1p-44, type));
  return choose(operation(Op::IsInf, sums[1]), sums[1],
                choose(is_noise & operation(Op::IsInf, variance), zero, variance));
}

}  // namespace

Ref mean(Ref x) {
  const Type element = type_of(x);
  if (is_complex(element)) return by_parts([](const Ref& part) { return mean(part); }, x);
  const Type type = result_type(element);
  const Ref n = convert(length(x), type);
  x = cast(std::move(x), type);
  if (!is_float(element) || element == Type::F16) return sum(std::move(x)) / n;

  const Ref zero = zero_literal(type);
  const Ref huge = below(real_literal(type == Type::F32 ? 0x1p64 : 0x1p960, type), operation(Op::Abs, x));
  const auto add = [](const Fields& a, const Fields& b) { return Fields{a[0] + b[0], a[1] + b[1]}; };
  const Fields sums = reduce_by({{zero, zero}, add, true},
                                {shown_as(choose(huge, zero, x), last_operand_alone),
                                 choose(huge, x, zero) * real_literal(1 / headroom, type)},
                                length_of(x), "mean");
  Fields own{x};
  return as_mean_of(shown_as(SplitSum{sums[0], sums[1]}.over(n), "mean"), Reducer(own, "mean"), x);
}

Ref mean(Ref x, Over over) {
  if (is_complex(type_of(x))) return by_parts([&](const Ref& part) { return mean(part, over); }, x);
  Fields own{std::move(x)};
  const Reducer reducer(own, over, "mean");
  return reducer.finish(line_mean(reducer, own.front()));
}

Ref variance(Ref x) {
  if (is_complex(type_of(x))) return variance(operation(Op::Real, x)) + variance(operation(Op::Imag, x));
  Fields own{std::move(x)};
  const Reducer reducer(own, "variance");
  Ref result = merged_variance(reducer, own.front());
  return needs_derivative(own) ? as_variance_of(std::move(result), reducer, own.front(), mean(own.front()))
                               : result;
}

Ref variance(Ref x, Over over) {
  if (is_complex(type_of(x)))
    return variance(operation(Op::Real, x), over) + variance(operation(Op::Imag, x), over);
  Fields own{std::move(x)};
  const Reducer reducer(own, over, "variance");
  Ref result = line_variance(reducer, own.front());
  if (needs_derivative(own))
    result = as_variance_of(std::move(result), reducer, own.front(), line_mean(reducer, own.front()));
  return reducer.finish(std::move(result));
}

}  // namespace fusevec::detail
