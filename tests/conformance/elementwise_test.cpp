// Operators and casts at their edges, and the rules that choose a result's type.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint64_t,
    std::uint8_t;

template <class T>
constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
constexpr T highest = std::numeric_limits<T>::max();

/// Random values, then every pair of edge values.
template <class T>
struct Operands {
  std::vector<T> a = random_values<T>(301, 1), b = random_values<T>(301, 2);

  Operands() {
    for (const T first : edge_values<T>()) {
      for (const T second : edge_values<T>()) {
        a.push_back(first);
        b.push_back(second);
      }
    }
  }

  template <class Result = T>
  std::vector<Result> to(std::type_identity_t<Result (*)(T, T)> f) const {
    return each(f, a, b);
  }
};

template <class T>
class Integers : public testing::Test {};
using IntegerTypes = testing::Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
TYPED_TEST_SUITE(Integers, IntegerTypes);

TYPED_TEST(Integers, EveryOperationAtEveryEdge) {
  using T = TypeParam;
  using U = std::make_unsigned_t<T>;
  using Wide = __int128;
  constexpr unsigned width = 8 * sizeof(T);
  const Operands<T> host;
  const auto x = upload(host.a, 1), y = upload(host.b, 3);
  const auto order =
      fv::cast<T>((x < y) * 1 + (x <= y) * 2 + (x > y) * 4 + (x >= y) * 8 + (x == y) * 16 + (x != y) * 32);
  expect(
      is(x + y, host.to([](T a, T b) { return T(Wide{a} + b); })),
      is(x - y, host.to([](T a, T b) { return T(Wide{a} - b); })),
      is(x * y, host.to([](T a, T b) { return T(uint64_t(a) * uint64_t(b)); })),
      is(x / y, host.to([](T a, T b) { return T(b == 0 ? 0 : Wide{a} / b); })),
      is(x % y, host.to([](T a, T b) { return T(b == 0 ? a : Wide{a} % b); })),
      is(-x, host.to([](T a, T) { return T(-Wide{a}); })),
      is((x & y) + (x | 5) - (~x ^ y), host.to([](T a, T b) { return T(Wide{a & b} + (a | 5) - (~a ^ b)); })),
      is(x << y, host.to([](T a, T b) { return T(U(b) < width ? uint64_t(a) << b : 0); })),
      is(x >> y, host.to([](T a, T b) { return T(Wide{a} >> std::min<uint64_t>(U(b), width)); })),
      is(fv::minimum(x, y), host.to([](T a, T b) { return std::min(a, b); })),
      is(fv::maximum(x, y), host.to([](T a, T b) { return std::max(a, b); })),
      is(fv::clamp(x, 3, 100), host.to([](T a, T) { return std::clamp<T>(a, 3, 100); })),
      is(fv::abs(x), host.to([](T a, T) { return T(std::max(Wide{a}, -Wide{a})); })),
      is(fv::square(x), host.to([](T a, T) { return T(uint64_t(a) * uint64_t(a)); })),
      is(fv::cast<T>(fv::popcount(x)), host.to([](T a, T) { return T(std::popcount(U(a))); })),
      is(fv::cast<T>(fv::countl_zero(x)), host.to([](T a, T) { return T(std::countl_zero(U(a))); })),
      is(order, host.to([](T a, T b) { return T(a < b   ? 35
                                                : a > b ? 44
                                                        : 26); })));
}

// A divisor that the host knows is replaced by a multiplication, which has edges of its own.
TYPED_TEST(Integers, DivisionByAHostNumber) {
  using T = TypeParam;
  const Operands<T> host;
  const auto x = upload(host.a);
  auto divisors = random_values<T>(10, 3);
  for (const T edge : edge_values<T>()) divisors.push_back(edge);
  for (const T d : divisors) {
    SCOPED_TRACE("divisor " + describe(d));
    expect(is(x / d, each([=](__int128 a) { return T(d == 0 ? 0 : a / d); }, host.a)),
           is(x % d, each([=](__int128 a) { return T(d == 0 ? a : a % d); }, host.a)));
  }
}

TEST(Bools, LogicAndArithmetic) {
  const fv::Vector<bool> p{false, false, true, true}, q{false, true, false, true};
  expect(is(p && q, {0, 0, 0, 1}), is(p || q, {0, 1, 1, 1}), is(!p, {1, 1, 0, 0}), is(p & q, {0, 0, 0, 1}),
         is(p | q, {0, 1, 1, 1}), is(p ^ q, {0, 1, 1, 0}), is(p == q, {1, 0, 0, 1}), is(p < q, {0, 1, 0, 0}),
         is(p + q, {0, 1, 1, 2}), is(p - q, {0, -1, 1, 0}), is(p * 2.5, {0, 0, 2.5, 2.5}),
         is(fv::where(p, q, true), {1, 1, 0, 1}), is(fv::where(q, 7, -7), {-7, 7, -7, 7}));
}

template <class T>
class Floats : public testing::Test {};
using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(Floats, FloatTypes);

TYPED_TEST(Floats, ExactOperationsGiveTheHostsBits) {
  using T = TypeParam;
  const Operands<T> host;
  const auto x = upload(host.a, 1), y = upload(host.b, 3);
  expect(
      is(x + y, host.to([](T a, T b) { return a + b; })), is(x - y, host.to([](T a, T b) { return a - b; })),
      is(x * y, host.to([](T a, T b) { return a * b; })), is(x / y, host.to([](T a, T b) { return a / b; })),
      is(x / 3, host.to([](T a, T) { return a / 3; })), is(-x, host.to([](T a, T) { return -a; })),
      is(x * y + x, host.to([](T a, T b) { return a * b + a; })),
      is(x * 0 + 0, host.to([](T a, T) { return a * 0 + 0; })),
      is(fv::fma(x, y, x), host.to([](T a, T b) { return std::fma(a, b, a); })),
      is(fv::sqrt(x), host.to([](T a, T) { return std::sqrt(a); })),
      is(fv::abs(x), host.to([](T a, T) { return std::abs(a); })),
      is(fv::floor(x), host.to([](T a, T) { return std::floor(a); })),
      is(fv::ceil(x), host.to([](T a, T) { return std::ceil(a); })),
      is(fv::trunc(x), host.to([](T a, T) { return std::trunc(a); })),
      is(fv::round(x), host.to([](T a, T) { return std::round(a); })),
      is(fv::rint(x), host.to([](T a, T) { return std::rint(a); })),
      is(fv::fmod(x, y), host.to([](T a, T b) { return std::fmod(a, b); })),
      is(fv::remainder(x, y), host.to([](T a, T b) { return std::remainder(a, b); })),
      is(fv::nextafter(x, y), host.to([](T a, T b) { return std::nextafter(a, b); })),
      is(fv::copysign(x, y), host.to([](T a, T b) { return std::copysign(a, b); })));
}

TYPED_TEST(Floats, NanInComparisonsAndExtremes) {
  using T = TypeParam;
  const Operands<T> host;
  const auto x = upload(host.a), y = upload(host.b);
  const auto order = (x < y) * 1 + (x <= y) * 2 + (x > y) * 4 + (x >= y) * 8 + (x == y) * 16 + (x != y) * 32;
  const auto kind = fv::isnan(x) * 1 + fv::isinf(x) * 2 + fv::isfinite(x) * 4 + fv::signbit(x) * 8;
  // Adding zero hides which of two equal zeros was chosen.
  expect(is(order, host.template to<int>([](T a, T b) {
           return a < b ? 35 : a > b ? 44 : a == b ? 26 : 32;
         })),
         is(kind, host.template to<int>([](T a, T) {
           return (std::isnan(a) ? 1 : std::isinf(a) ? 2 : 4) + 8 * std::signbit(a);
         })),
         is(fv::minimum(x, y) + 0, host.to([](T a, T b) { return std::isnan(b) ? b : std::min(a, b) + 0; })),
         is(fv::maximum(x, y) + 0, host.to([](T a, T b) { return std::isnan(b) ? b : std::max(a, b) + 0; })),
         is(fv::fmin(x, y) + 0, host.to([](T a, T b) { return std::fmin(a, b) + 0; })),
         is(fv::fmax(x, y) + 0, host.to([](T a, T b) { return std::fmax(a, b) + 0; })),
         is(fv::clamp(x, -1, 2), host.to([](T a, T) { return std::clamp<T>(a, -1, 2); })));
}

template <class To, class From>
To converted(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(lowest<To>)) return lowest<To>;
    if (value >= static_cast<From>(highest<To>)) return highest<To>;
  }
  return static_cast<To>(value);
}

template <class... To, class From>
void expect_casts(const std::vector<From>& host) {
  const auto x = upload(host, 1);
  expect(is(fv::cast<To>(x), each(converted<To, From>, host))...);
}

template <class T>
class Casts : public testing::Test {};
using CastTypes = testing::Types<bool, int8_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t, float, double>;
TYPED_TEST_SUITE(Casts, CastTypes);

TYPED_TEST(Casts, ToEveryType) {
  using T = TypeParam;
  auto host = Operands<T>().b;
  if constexpr (std::is_floating_point_v<T>) {
    for (const int exponent : {7, 8, 15, 16, 31, 32, 63, 64}) {
      const T edge = std::ldexp(T(1), exponent), below = std::nextafter(edge, T(0));
      host.insert(host.end(), {edge, below, edge + 1, -edge, -below, -edge - 1});
    }
  }
  expect_casts<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, float, double>(
      host);
}

TEST(CheckedCast, IntegersPassUpToTheEdgeAndFaultBeyondIt) {
  const auto narrow = [](int a, int b) { return fv::checked_cast<int8_t>(fv::Vector<int>{a, b}); };
  expect(is(narrow(-128, 127), {-128, 127}));
  EXPECT_ERROR(fv::ValueError, narrow(0, 128).to_host(), "checked_cast", "128");
  EXPECT_ERROR(fv::ValueError, narrow(-129, 0).to_host(), "checked_cast", "-129");

  const auto to_signed = [](uint64_t a) { return fv::checked_cast<int64_t>(fv::Vector<uint64_t>{a}); };
  expect(is(to_signed(highest<int64_t>), {highest<int64_t>}));
  EXPECT_ERROR(fv::ValueError, to_signed(uint64_t{1} << 63).to_host(), "checked_cast", "9223372036854775808");
  EXPECT_ERROR(fv::ValueError, fv::checked_cast<uint64_t>(fv::Vector<int>{-7}).to_host(), "checked_cast",
               "-7");
}

TEST(CheckedCast, FloatsPassUpToTheEdgeAndFaultBeyondIt) {
  const auto to_int = [](float a) { return fv::checked_cast<int>(fv::Vector<float>{a}); };
  expect(is(to_int(-0x1p31f), {lowest<int>}));
  expect(is(to_int(2147483520.f), {2147483520}));
  for (const float bad : {0x1p31f, -2147483904.f, nan32, infinity32}) {
    EXPECT_ERROR(fv::ValueError, to_int(bad).to_host(), "checked_cast") << bad;
  }
}

TEST(BitCast, KeepsTheBits) {
  const auto host = random_values<float>(100, 1);
  const auto wide = random_values<double>(100, 2);
  expect(
      is(fv::bit_cast<int32_t>(upload(host)), each([](float a) { return std::bit_cast<int32_t>(a); }, host)),
      is(fv::bit_cast<double>(fv::bit_cast<uint64_t>(upload(wide)) ^ uint64_t{1} << 63),
         each(std::negate<>{}, wide)));
}

template <class A, class B, class Result>
constexpr bool sum_is = std::is_same_v<decltype(std::declval<A>() + std::declval<B>()), Result>&&
    std::is_same_v<decltype(std::declval<B>() + std::declval<A>()), Result>;
template <class A, class B, class Result>
constexpr bool promotes = sum_is<fv::Expr<A>, fv::Vector<B>, fv::Expr<Result>>&&
    sum_is<fv::Expr<A>, fv::Val<B>, fv::Expr<Result>>&& sum_is<fv::Scalar<A>, fv::Val<B>, fv::Val<Result>>;

static_assert(promotes<int8_t, int8_t, int8_t> && promotes<int16_t, int64_t, int64_t>);
static_assert(promotes<uint8_t, uint32_t, uint32_t> && promotes<uint16_t, int32_t, int32_t>);
static_assert(promotes<float, double, double> && promotes<fv::half, fv::bfloat16, float>);
static_assert(promotes<int64_t, float, float> && promotes<bool, fv::half, fv::half>);
static_assert(promotes<bool, uint8_t, uint8_t> && promotes<bool, bool, int>);
static_assert(sum_is<fv::Expr<float>, double, fv::Expr<float>> &&
              sum_is<fv::Expr<uint8_t>, int, fv::Expr<uint8_t>>);
static_assert(sum_is<fv::Expr<int>, float, fv::Expr<float>> &&
              sum_is<fv::Expr<int>, double, fv::Expr<double>>);

TEST(Promotion, OperandsWidenBeforeTheOperation) {
  const fv::Vector<uint8_t> bytes{200, 255};
  const fv::Vector<int16_t> shorts{-1, 300};
  const fv::Vector<float> floats{0.1f, 16777216.f};
  expect(is(bytes + bytes, {144, 254}), is(bytes + shorts, {199, 555}), is(bytes > shorts, {true, false}),
         is(bytes * 0.5, {100, 127.5}), is(floats * 0.1, {0.1f * 0.1f, 16777216.f * 0.1f}),
         is(floats + fv::Vector<double>{1, 1}, {double{0.1f} + 1, 16777217}), is(1000 / shorts, {-1000, 3}),
         is(fv::where(shorts < 0, bytes, floats), {200, 16777216.f}),
         is(fv::where(shorts < 0, 1, 2.5), {1, 2.5}));
}

TEST(Promotion, AHostIntegerMustFit) {
  const fv::Vector<uint8_t> bytes{1};
  EXPECT_ERROR(fv::ValueError, bytes + 256, "256");
  EXPECT_ERROR(fv::ValueError, bytes > -7, "-7");
  EXPECT_ERROR(fv::ValueError, fv::Vector<int>{1} * 3'000'000'000, "3000000000");
  EXPECT_ERROR(fv::ValueError, fv::shift(bytes, 1, 999), "999");
}

TEST(SingleValues, TakeTheSameOperations) {
  const fv::Val<int> seven = 7;
  const fv::Val<double> nine = 9.0;
  expect(is(seven / 0, 0), is(seven % 4 << 2, 12), is(fv::sqrt(nine) + seven, 10),
         is(seven > 3 && nine < 3, false), is(fv::where(seven == 7, nine, 0), 9),
         is(fv::cast<int8_t>(nine * 100), 127));
}

TEST(Lengths, OnlySingleValuesBroadcast) {
  const auto x = fv::iota(17), y = fv::iota(23);
  EXPECT_ERROR(fv::ShapeError, x + y, "17", "23");
  EXPECT_ERROR(fv::ShapeError, x * fv::iota(1), "17", "1");
  EXPECT_ERROR(fv::ShapeError, fv::where(x > 0, x, y), "where", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::map(x, y, std::plus<>{}), "map", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::zip(x, y), "zip", "17", "23");
}

TEST(MapSweep, MixedWidthsAtEveryLengthAndOffset) {
  for (const Index offset : {0, 1}) {
    sweep(lengths(), [&](Index n) {
      const auto a = random_values<uint8_t>(n, 1);
      const auto b = random_values<float>(n, 2);
      const auto c = random_values<double>(n, 3);
      const auto x = upload(a, offset);
      const auto y = upload(b, 3 * offset);
      expect(is(x * y + upload(c, offset), table(n, [&](Index i) { return a[i] * b[i] + c[i]; })),
             is(x + 1, each([](uint8_t v) { return uint8_t(v + 1); }, a)),
             is(y > 0, each([](float v) { return v > 0; }, b)));
    });
  }
}

TEST(MapSweep, PastOneWaveOfBlocks) {
  sweep({deep_lengths().back()}, [](Index n) {
    const auto host = random_values<uint32_t>(n, 1);
    expect(is(~upload(host), each(std::bit_not<>{}, host)));
  });
}

TEST(Casts, ThroughAnIntegerLoseTheSignOfZero) {
  const auto fractions = table(50, [](Index i) { return fv::half(-0.75f + 0.02f * static_cast<float>(i)); });
  const auto x = upload(fractions);
  const auto whole = fv::cast<std::int64_t>(x);
  expect(is(fv::cast<fv::half>(whole), std::vector(50, fv::half(0.0f))),
         is(fv::cast<double>(whole), std::vector(50, 0.0)),
         is(fv::cast<double>(x),
            each([](fv::half value) { return static_cast<double>(static_cast<float>(value)); }, fractions)));
}

}  // namespace
