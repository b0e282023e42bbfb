// The steps of the functions in derivatives.cpp. Each keeps its values small, and within its domain.

#include <complex>

#include "derivatives.hpp"

namespace fuzz::derivatives {
namespace {

using fv::Index;
using X = const Array&;

Array small(X x) { return 0.9 * fv::sin(x); }
Array positive(X x) { return 1.5 + fv::sin(x); }
Array flat(X x) { return fv::flatten(x); }
/// Factors near 1, of which a few are exactly 0.
Array factors(Dice& dice, X x) {
  return (1 + 0.1 * fv::sin(x)) * fv::cast<double>(dice.reals(x.shape()) < 0.8);
}
fv::Axis any_axis(Dice& dice, X x) { return fv::axis(dice.between(-x.rank(), x.rank() - 1)); }
fv::Axis some_axes(Dice& dice, X x) {
  return x.rank() > 1 && dice.one_in(3) ? fv::axis(0, -1) : any_axis(dice, x);
}
Index extent(X x, const fv::Axis& axis) { return x.extent(axis.numbers.front()); }
fv::Vector<Index> keys(Dice& dice, X x) { return fv::sort(dice.indices({x.size()}, 1 + x.size() / 3)); }
fv::Vector<Index> offsets(Dice& dice, X x) {
  return fv::sort(dice.indices({dice.between(2, 6)}, x.size() + 1));
}
fv::Expr<bool> mask(X x) { return flat(x) > 0.1 || fv::iota(x.size()) == 0; }

/// `use(items, op, init)` for one of the operators that have a derivative.
template <class Use>
Array by_any_operator(Dice& dice, X x, Use use) {
  switch (dice.between(0, 3)) {
    case 0: return use(x, std::plus<>{}, 0.5);
    case 1: return use(factors(dice, x), std::multiplies<>{}, 0.5);
    case 2: return use(x, fv::minimum, 0.3);
    default: return use(x, fv::maximum, -0.3);
  }
}

Array complex_function(Dice& dice, X x, X y) {
  using Complex = std::complex<double>;
  const auto z = fv::cast<Complex>(positive(x)) + Complex(0, 1) * small(y);
  const std::array<fv::Expr<Complex>, 9> all{fv::exp(z),    fv::log(z),    fv::sqrt(z),
                                             fv::sin(z),    fv::tanh(z),   1.0 / z,
                                             fv::pow(z, 3), fv::pow(z, z), fv::cosh(z) * fv::sum(z) / 1e3};
  const auto w = dice.among(all);
  return fv::real(w) + 2 * fv::imag(w) + fv::abs(w);
}

Array selection(Dice& dice, X x, X y) {
  const auto some = [&](Index axis) {
    const Index step = dice.among(std::array{1, 1, -1, 2, -3}), begin = dice.between(0, x.extent(axis) - 1);
    return fv::range(begin, fv::none, step);
  };
  const auto first = some(0), last = some(-1);
  if (x.rank() == 1) return dice.one_in(2) ? x(first) : fv::update(x, fv::at(first), y(first) * y(first));
  if (dice.one_in(2)) return x(first, fv::ellipsis, last);
  return fv::update(x, fv::at(first, fv::ellipsis, last), fv::sin(y(first, fv::ellipsis, last)));
}

Array product(Dice& dice, X x, X y) {
  const Array wide =
      fv::reshape(fv::slice(fv::tile(flat(y), x.extent(-1) * 12), 0, x.extent(-1) * 12), {-1, 12});
  switch (dice.between(0, 3)) {
    case 0: return fv::matmul(x, fv::transpose(y)) / 4;
    case 1: return fv::matmul(fv::transpose(x), y) / 4;
    case 2: return fv::matmul(x, wide(fv::every, 1)) / 4;
    default: return fv::where(dice.reals({12}) > -0.5, fv::matmul(x, wide) / 4, 0);
  }
}

#define RULE(name, ...)                                                                               \
  Rule {                                                                                              \
    name, []([[maybe_unused]] Dice& dice, X x, [[maybe_unused]] X y) -> Array { return __VA_ARGS__; } \
  }
#define ALONG(name, ...)                                       \
  Rule {                                                       \
    name, [](Dice& dice, X x, [[maybe_unused]] X y) -> Array { \
      const fv::Axis axis = any_axis(dice, x);                 \
      return __VA_ARGS__;                                      \
    }                                                          \
  }
#define BY_OPERATOR(...)   \
  by_any_operator(dice, x, \
                  [&](X items, auto op, [[maybe_unused]] double init) -> Array { return __VA_ARGS__; })

// clang-format off
constexpr std::array all_rules{
    RULE("arithmetic", x * y - x / positive(y) + fv::fma(x, y, -x)),
    RULE("roots", fv::sqrt(positive(x)) + fv::rsqrt(positive(y)) + fv::cbrt(positive(x)) + fv::hypot(x, positive(y))),
    RULE("exponentials", fv::exp(small(x)) + fv::exp2(small(y)) + fv::expm1(small(x)) + fv::erf(x) - fv::erfc(y)),
    RULE("logarithms", fv::log(positive(x)) + fv::log2(positive(y)) + fv::log10(positive(x)) + fv::log1p(small(y))),
    RULE("circular", fv::cos(x) + fv::tan(small(y)) + fv::asin(small(x)) - fv::acos(small(y)) + fv::atan(x) + fv::atan2(x, positive(y))),
    RULE("hyperbolic", fv::sinh(small(x)) + fv::cosh(small(y)) + fv::tanh(x) + fv::asinh(y) + fv::acosh(1 + positive(x)) + fv::atanh(small(y))),
    RULE("gamma", fv::tgamma(positive(x)) + fv::lgamma(0.4 * fv::sin(y) - 1.5)),
    RULE("powers", fv::pow(positive(x), small(y)) + fv::pow(small(x), dice.between(0, 9)) + fv::pow(positive(y), -2)),
    RULE("kinks", fv::abs(x) + fv::maximum(x, y) + fv::fmin(x, 0.25) + fv::clamp(y, -0.5, 0.5) + fv::copysign(x, y) + fv::floor(x) * y),
    RULE("remainders", fv::fmod(3 * x, positive(y)) + fv::remainder(3 * y, positive(x)) + fv::mod(3 * x, positive(y))),
    RULE("where", fv::where(x > 0.1, fv::log(x), fv::sqrt(0.2 - x) * y)),
    RULE("complex", complex_function(dice, x, y)),
    RULE("map", fv::map(x, y, [&, all = flat(y), s = fv::mean(x)](auto a, auto b) {
      return fv::where(a > 0, a * s, fv::pow(b, 2)) + all[fv::cast<Index>(a > 0.2) * (x.size() - 1)];
    })),
    RULE("single values", x * fv::sum(small(y)) / 9 + flat(x)[x.size() - 1] * flat(y)[fv::argmax(x)] + fv::full(x.shape(), fv::mean(y))),
    RULE("whole reductions", x * (fv::variance(x) + fv::max(y) - fv::min(x) + fv::logsumexp(y) + fv::product(factors(dice, x)))),
    RULE("selection", selection(dice, x, y)),
    RULE("transpose", x.rank() == 3 ? fv::permute(x, {2, 0, 1}) : fv::transpose(x)),
    RULE("broadcast", fv::expand_dims(x, fv::axis(-1)) * fv::expand_dims(y, fv::axis(-2))),
    RULE("flat moves", fv::reverse(flat(x)) + fv::shift(flat(x), dice.between(-3, 3), 0.5) * fv::rotate(flat(y), 2) + fv::adjacent_difference(flat(y))),
    RULE("flat joins", fv::concat(fv::slice(flat(x), x.size() / 2, x.size(), 2), fv::repeat(flat(y), 2), flat(x * y))),
    RULE("many joins", fv::concat(std::vector<Array>(17, flat(x)))),
    RULE("gather", flat(x)[dice.indices({7}, x.size())]),
    RULE("filter", fv::filter(fv::sqrt(flat(x) + 1e3 * fv::cast<double>(fv::iota(x.size()) == 0)) * flat(y), mask(x))),
    RULE("partition", fv::partition(flat(x), mask(y)).first),
    RULE("repeat by counts", fv::repeat(flat(x), 1 + dice.indices({x.size()}, 3))),
    RULE("scatter", fv::scatter(flat(x), fv::reverse(fv::iota(x.size())), flat(y * y), mask(x))),
    RULE("scatter_reduce", BY_OPERATOR(fv::scatter_reduce(flat(small(y)), dice.indices({x.size()}, x.size()), flat(items), op))),
    RULE("sort", fv::sort(flat(x)) + fv::sort_by_key(flat(y), flat(x), std::greater<>{}).second),
    RULE("merge", fv::merge(fv::sort(flat(x)), fv::sort(flat(y * y)))),
    RULE("reduce", BY_OPERATOR(x * fv::reduce(flat(items), init, op))),
    RULE("scans", BY_OPERATOR(fv::inclusive_scan(flat(items), op) + fv::exclusive_scan(flat(items), init, op))),
    RULE("keyed scans", BY_OPERATOR(fv::inclusive_scan_by_key(keys(dice, x), flat(items), op) + fv::exclusive_scan_by_key(keys(dice, x), flat(items), init, op))),
    RULE("reduce_by_key", BY_OPERATOR(fv::reduce_by_key(keys(dice, x), flat(items), op).second)),
    RULE("segments", BY_OPERATOR(fv::reduce_segments(flat(items), offsets(dice, x), init, op))),
    RULE("scans of segments", BY_OPERATOR(fv::inclusive_scan_segments(flat(items), offsets(dice, x), op) + fv::inclusive_scan_segments(flat(items), x.extent(-1), op))),
    RULE("reduce along", BY_OPERATOR(fv::reduce(items, init, op, some_axes(dice, x)))),
    ALONG("scans along", BY_OPERATOR(fv::inclusive_scan(items, op, axis) + fv::exclusive_scan(items, init, op, axis))),
    ALONG("moments", (x - fv::mean(x, axis, fv::keepdims)) * fv::rsqrt(fv::variance(y, axis, fv::keepdims) + 0.1)),
    ALONG("softmax", fv::softmax(x, axis) + fv::log_softmax(y, axis) * fv::logsumexp(x, axis, fv::keepdims)),
    ALONG("sort along", fv::sort(x, axis) * fv::take_along(y, fv::argsort(x, axis), axis)),
    ALONG("picks", fv::take_along(fv::log_softmax(x, axis), fv::argmax(y, axis, fv::keepdims), axis)),
    ALONG("take", fv::take(x, dice.indices({3}, extent(x, axis)), axis)),
    ALONG("moves along", fv::reverse(x, axis) * fv::shift(y, 1, 0.5, axis) + fv::rotate(x, 2, axis)),
    ALONG("joins along", fv::concat({x, fv::repeat(y, 2, axis), fv::pad(x, 1, 2, fv::Pad::reflect, axis)}, axis)),
    ALONG("windows", fv::sin(fv::windows(x, dice.between(1, extent(x, axis)), axis))),
    RULE("windows twice", fv::windows(fv::windows(x, std::min<Index>(x.extent(0), 2), fv::axis(0)), 1 + x.extent(-1) / 9, fv::axis(x.rank() - 1))),
    RULE("filtered rows", fv::sin(fv::filter(x, dice.reals({x.extent(0)}) > 0 || fv::iota(x.extent(0)) == 0, fv::axis(0)) * y(0, fv::ellipsis))),
    RULE("matmul", product(dice, x, y)),
    RULE("matmul again", product(dice, y, x))};
// clang-format on

}  // namespace

std::span<const Rule> rules() { return all_rules; }

}  // namespace fuzz::derivatives
