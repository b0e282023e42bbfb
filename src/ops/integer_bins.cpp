// A guess in double is at most one bin out. What it leaves of (x - low) * bins, in 128-bit fixed point,
// settles it: that remainder is small, so the terms that make it up may wrap.

#include "ops/integer_bins.hpp"

#include <algorithm>
#include <cmath>

namespace fusevec::ops {
namespace {

using HostWide = unsigned __int128;

// The ends are scaled to this many bits, which leaves room for twice their distance and a sign.
constexpr int end_bits = 124;

/// An integer modulo 2^128, as two U64s.
struct Wide {
  Ref high;
  Ref low;
};

Ref word_argument(HostWide bits) { return make_argument(Type::U64, static_cast<std::uint64_t>(bits)); }
Wide wide_argument(HostWide bits) { return {word_argument(bits >> 64), word_argument(bits)}; }

Wide times(const Wide& a, const Ref& word) {
  return {a.high * word + operation(Op::MultiplyHigh, a.low, word), a.low * word};
}

Wide minus(const Wide& a, const Wide& b) {
  return {a.high - b.high - convert(below(a.low, b.low), Type::U64), a.low - b.low};
}

/// 1 or 0, as an I64.
Ref sign_bit(const Wide& a) { return convert(shifted_right(a.high, 63), Type::I64); }

long double reach_of(long double low, long double high) { return std::max(std::abs(low), std::abs(high)); }

}  // namespace

bool needs_integer_bins(long double low, long double high) {
  return low < high && reach_of(low, high) > 0x1p32L && std::ilogb(reach_of(low, high)) < end_bits;
}

Binned integer_bins(Ref x, Index bins, long double low, long double high) {
  const Type type = type_of(x) == Type::U64 ? Type::U64 : Type::I64;
  x = convert(std::move(x), type);
  const long double least = type == Type::U64 ? 0 : -0x1p63L;
  const long double most = least + (0x1p64L - 1);
  const long double first = std::clamp(std::ceil(low), least, most);
  const long double last = std::clamp(std::floor(high), least, most);
  const auto element = [type](long double value) {
    return make_argument(type, static_cast<std::uint64_t>(static_cast<__int128>(value)));
  };
  const Ref meets_type = make_argument(Type::Bool, low <= first && last <= high ? 1 : 0);
  const Ref counted = meets_type & at_most(element(first), x) & at_most(x, element(last));

  const Ref distance = convert(x - element(first), Type::U64);
  const Ref scaled =
      (convert(distance, Type::F64) + real_argument(static_cast<double>(first - low), Type::F64)) *
      real_argument(static_cast<double>(bins / (high - low)), Type::F64);
  const Ref guess = convert(scaled, Type::I64);

  const int shift = end_bits - 1 - std::ilogb(reach_of(low, high));
  const auto fixed = [shift](long double value) {
    return static_cast<HostWide>(static_cast<__int128>(std::ceil(std::ldexp(value, shift))));
  };
  const auto count = static_cast<HostWide>(bins);
  const Wide width = wide_argument(fixed(high) - fixed(low));
  const Wide start = wide_argument((fixed(low) - fixed(std::clamp(first, low, high))) * count);
  const Wide left = minus(minus(times(wide_argument(count << shift), distance), start),
                          times(width, convert(guess, Type::U64)));
  const Ref bin = guess + integer_literal(1) - sign_bit(left) - sign_bit(minus(left, width));
  return {smaller(larger(bin, integer_literal(0)), integer_argument(bins - 1)), counted};
}

}  // namespace fusevec::ops
