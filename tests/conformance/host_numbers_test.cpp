// Host numbers at the ends of their types.

#include <atomic>

#include <cfenv>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

constexpr auto wrapped = std::numeric_limits<std::uint64_t>::max();

TEST(HostNumbers, AnIntegerPastTheLargestHalfIsRefused) {
  const fv::Vector<fv::half> x{1'000};
  EXPECT_ERROR(fv::ValueError, x / 100'000, "100000", "65504");
  EXPECT_ERROR(fv::ValueError, x * fv::literal(-65'520), "-65520", "65504");
  EXPECT_ERROR(fv::ValueError, fv::reduce(x, wrapped), "18446744073709551615");
  expect(is(x / 64'000, {0x1p-6}), is(fv::cast<fv::bfloat16>(x) * 0 + (1 << 20), {0x1p20}));
}

TEST(HostNumbers, ACountOrPositionNeverWraps) {
  fv::Vector<int> x{1, 2, 3, 4};
  int memory = 0;
  const auto step = [](auto s) { return s + 1; };
  const auto negative = [](auto s) { return s < 0; };
  const std::vector<std::function<void()>> uses{[&] { fv::rotate(x, wrapped); },
                                                [&] { fv::shift(x, wrapped, 0); },
                                                [&] { fv::slice(x, 0, 4, wrapped); },
                                                [&] { fv::repeat(x, wrapped); },
                                                [&] { fv::tile(x, wrapped); },
                                                [&] { fv::row(x, 2, wrapped); },
                                                [&] { fv::column(x, 2, wrapped); },
                                                [&] { fv::transpose(x, wrapped); },
                                                [&] { fv::bincount(x, wrapped); },
                                                [&] { fv::histogram(x, wrapped, 0, 1); },
                                                [&] { fv::while_loop(0, negative, step, wrapped); },
                                                [&] { x.set(wrapped, 0); },
                                                [&] { x.write(wrapped, {1}); },
                                                [&] { fv::Vector<int>::uninitialized(wrapped); },
                                                [&] { fv::borrow(&memory, wrapped, x.device()); },
                                                [&] { fv::evaluate_into(&memory, wrapped, x); }};
  for (const auto& use : uses) EXPECT_ERROR(fv::ValueError, use(), "18446744073709551615", "Index");
  EXPECT_ERROR(fv::ValueError, fv::rotate(x, 1e19), "10000000000000000000", "Index");
}

struct Layout {
  static const int undefined_member = 2;
};

TEST(HostNumbers, ACountMayBeAnythingThatConvertsToAnIndex) {
  enum { two = 2 };
  const fv::Vector<int> x{1, 2, 3};
  expect(is(fv::rotate(x, two), {3, 1, 2}));
  expect(is(fv::rotate(x, 2.0), {3, 1, 2}));
  expect(is(fv::rotate(x, std::integral_constant<std::size_t, 2>{}), {3, 1, 2}));
  expect(is(fv::rotate(x, std::atomic<int>(2)), {3, 1, 2}));
  expect(is(fv::rotate(x, Layout::undefined_member), {3, 1, 2}));
  expect(is(fv::rotate(x, wrapped / 2), {2, 3, 1}));
  expect(is(fv::rotate(x, std::numeric_limits<Index>::min()), {2, 3, 1}));
}

/// Checks the elements at and beside each edge, and the type's ends, against 128-bit arithmetic.
template <class T>
void expect_exact_bins(__int128 low, __int128 high, Index bins) {
  std::vector<T> host{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
  for (Index i = 0; i <= bins; ++i) {
    for (const int beside : {-1, 0, 1})
      host.push_back(static_cast<T>(low + (high - low) * i / bins + beside));
  }
  std::vector<Index> counts(bins);
  for (const T value : host) {
    if (value >= low && value <= high)
      ++counts[std::min(static_cast<Index>((value - low) * bins / (high - low)), bins - 1)];
  }
  expect(is(fv::histogram(upload(host), bins, static_cast<long double>(low), static_cast<long double>(high)),
            counts));
}

TEST(HostNumbers, WideIntegersAreBinnedExactly) {
  constexpr Index t = 1'700'000'000'000'000'000;
  constexpr __int128 end = __int128{1} << 63;
  expect(is(fv::histogram(fv::Vector<Index>{t + 1'023, t + 1'024}, 2, t, t + 2'048), {1, 1}));
  expect(is(fv::histogram(fv::Vector<Index>{0, 1, t / 2, t / 2 + 1}, 2, 0.5, t), {2, 1}));
  for (const Index bins : {1, 7, 1'000}) {
    expect_exact_bins<Index>(t + 1, t + 4, bins);
    expect_exact_bins<Index>(-t - 12'345, 3, bins);
    expect_exact_bins<Index>(-end, end - 1, bins);
    expect_exact_bins<Index>(-3 * end, 5 * end, bins);
    expect_exact_bins<Index>(end, 2 * end, bins);
    expect_exact_bins<std::uint64_t>(2 * end - 100, 2 * end - 1, bins);
    expect_exact_bins<std::uint64_t>(-5, 2 * end, bins);
  }
}

TEST(HostNumbers, BinEdgesDoNotDependOnTheCallersRounding) {
  const fv::Vector<double> x{std::nextafter(0.1, 0.0), 0.1};
  std::fesetround(FE_DOWNWARD);
  const auto counts = fv::histogram(x, 10, 0, 1);
  std::fesetround(FE_TONEAREST);
  expect(is(counts, {1, 1, 0, 0, 0, 0, 0, 0, 0, 0}));
}

}  // namespace
