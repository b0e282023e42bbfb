// Kinds of fault that other array libraries have shipped. Those of threads, streams, processes and the disk
// cache are tested with their subjects.

#include <locale>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

TEST(Pitfalls, OverlappingWrite) {
  fv::Vector<int> v{1, 2, 3, 4};
  v.write(1, fv::slice(v, 0, 3));
  expect(is(v, {1, 1, 2, 3}));

  auto host = random_values<int>(large_length(), 1);
  v = fv::Vector<int>(host);
  v.write(1, fv::slice(v, 0, v.size() - 1));
  std::shift_right(host.begin(), host.end(), 1);
  expect(is(v, host));
  v.write(0, fv::slice(v, 4, v.size()));
  std::shift_left(host.begin(), host.end(), 4);
  expect(is(v, host));
}

TEST(Pitfalls, GatherOntoItsSource) {
  fv::Vector<int> v{10, 20, 30};
  v = v[fv::Vector<Index>{2, 0, 1}];
  expect(is(v, {30, 10, 20}));

  const auto host = random_values<int>(large_length(), 1);
  const auto order = random_permutation(large_length(), 2);
  v = fv::Vector<int>(host);
  v = v[upload(order)];
  expect(is(v, picked(host, order)));
}

TEST(Pitfalls, WriteReachesACopy) {
  const std::function<void(fv::Vector<int>&)> writes[] = {
      [](auto& a) { a.set(0, 2); }, [](auto& a) { a.write(0, fv::Vector<int>{2}); }, [](auto& a) { a += 1; },
      [](auto& a) { a = fv::scatter(a, fv::Vector<int>{0}, 2); }};
  for (const auto& write : writes) {
    fv::Vector<int> a{1};
    const fv::Vector<int> b = a;
    write(a);
    expect(is(a, {2}), is(b, {1}));
  }
}

fv::Expr<int> doubled() {
  const fv::Vector<int> x{1, 2};
  const int c = 2;
  return x * c;
}

TEST(Pitfalls, DanglingScalar) { expect(is(doubled(), {2, 4})); }

TEST(Pitfalls, RandomRedrawn) {
  fv::Rng rng(1);
  const auto r = rng.normal<float>(777);
  expect(is(r - r, std::vector<float>(777)),
         is(fv::reverse(fv::reverse(r) + 0) - r, std::vector<float>(777)));
}

TEST(Pitfalls, Contraction) {
  const fv::Vector<float> a{2396747}, b{7}, c{2396747}, d{7};
  expect(is(a * b - c * d, {0}));
}

TEST(Pitfalls, ContractionInComplexProducts) {
  using C = std::complex<double>;
  // a * a is inexact, so the real parts below are zero only if both products round.
  constexpr double a = 0.1, square = a * a;
  const auto z = upload(std::vector<C>(100, C(a, a)));
  const std::vector<C> expected(100, C(0, square + square));
  expect(is(z * C(a, a), expected));
  const auto re = fv::real(z), im = fv::imag(z);
  expect(is(fv::make<C>(re * a + -square, im * a + square), expected));
}

TEST(Pitfalls, PromotionDiffersWhenFused) {
  const auto product = fv::Vector<float>{0.1f} * (2.0 * 1.0);
  static_assert(std::is_same_v<decltype(product), const fv::Expr<float>>);
  expect(is(product, {0.2f}));
}

TEST(Pitfalls, LiteralLosesDigits) {
  const fv::Vector<float> x{3, 7};
  const auto claim = [&](auto c) { return is(x * fv::literal(c), {3 * c, 7 * c}); };
  const fv::Vector<double> y{7, 7};
  const fv::Vector<Index> zero{0, 0};
  constexpr Index lowest = std::numeric_limits<Index>::min();
  expect(claim(1.0f / 3), claim(nan32), claim(-infinity32), claim(-0.f), claim(0.f), claim(0x1p-149f),
         is(y * fv::literal(1.0 / 3), {7 * (1.0 / 3), 7 * (1.0 / 3)}),
         is(zero + fv::literal(lowest), {lowest, lowest}));
}

TEST(Pitfalls, LocaleInKernelText) {
  struct Continental : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto result = fv::Vector<int>{1, 2} * fv::literal(1'234'567) + fv::literal(1234.5);
  const std::locale before = std::locale::global(std::locale(std::locale(), new Continental));
  const std::string source = fv::explain(result).source(0);
  const auto values = result.to_host();
  std::locale::global(before);
  EXPECT_EQ(source, fv::explain(result).source(0));
  EXPECT_THAT(values, testing::ElementsAre(1235801.5, 2470368.5));
}

TEST(Pitfalls, RecompileStorm) {
  const auto host = random_values<float>(1'000, 1);
  const auto x = upload(host);
  fv::evaluate(fv::slice(x, 0, 500) * 0.5f);
  const Meter meter;
  for (int a = 0; a < 1'000; ++a) {
    ASSERT_EQ((fv::slice(x, 0, a + 1) * static_cast<float>(a)).to_host().back(),
              host[a] * static_cast<float>(a));
  }
  EXPECT_EQ(meter.new_kernels(), 0);
}

TEST(Pitfalls, TwoGraphsOneKey) {
  const fv::Vector<int> d{8}, e{5};
  expect(is(d * e - e, {35}));
  expect(is(d * e - d, {32}));
}

TEST(Pitfalls, OverflowBelowTwoToThe31) {
  if (on_simulator()) GTEST_SKIP() << "the simulator would take hours";
  expect(is(fv::argmax(fv::full((Index{1} << 31) - 1, 1)), 0));
}

TEST(Pitfalls, ThirtyTwoBitPositions) {
  if (on_simulator()) GTEST_SKIP() << "the simulator would take hours";
  constexpr Index n = (Index{1} << 32) + 1;
  const auto i = fv::iota<std::uint64_t>(n);
  expect(is(fv::sum(i), (std::uint64_t{1} << 31) * n));
  expect(is(fv::count(fv::exclusive_scan(fv::full(n, std::uint64_t{1})) == i), n));
}

TEST(Pitfalls, EmptyInput) { expect(is(fv::bincount(fv::Vector<int>(), 2), {0, 0})); }

TEST(Pitfalls, NanBreaksSort) {
  for (const float nan : {nan32, -nan32})
    expect(is(fv::sort(fv::Vector<float>{0.77f, 0, nan, 0.5f}), {0, 0.5f, 0.77f, nan32}));
}

TEST(Pitfalls, RadixSortSplitsTheZeros) {
  const auto [keys, values] = fv::sort_by_key(fv::Vector<float>{0.f, -0.f}, fv::Vector<int>{1, 2});
  expect(is(keys, {0.f, -0.f}), is(values, {1, 2}));
}

TEST(Pitfalls, MaxAndArgmaxDisagree) {
  const fv::Vector<float> x{3, nan32, 1, 5};
  expect(is(fv::max(x), nan32), is(fv::argmax(x), 1));
}

TEST(Pitfalls, AccumulatorTypedByInit) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  expect(is(fv::exclusive_scan(fv::Vector<std::int64_t>{most - 1, 1, 0}, 0), {0, most - 1, most}));
}

TEST(Pitfalls, OperandsSwapped) {
  using Matrix = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t>;
  const auto times = [](auto left, auto right) {
    auto [a, b, c, d] = left;
    auto [e, f, g, h] = right;
    return std::tuple(a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h);
  };
  for (const Index n : {Index{3}, large_length()}) {
    // Their determinants are 1, so their product never decays to zero.
    const auto host = each([](std::uint32_t r) { return Matrix(1, r, r >> 9, r * (r >> 9) + 1); },
                           random_values<std::uint32_t>(n, 1));
    const auto products = scanned(host, times);
    const auto x = upload(host);
    expect(is(fv::reduce(x, Matrix(1, 0, 0, 1), times), products.back()),
           is(fv::inclusive_scan(x, times), products));
  }
}

TEST(Pitfalls, FloatScanVaries) {
  for (const Index n : {Index{250'000}, large_length()}) {
    const auto scan =
        fv::inclusive_scan_by_key(upload(std::vector<int>(n)), upload(random_values<double>(n, 1)));
    expect(is(scan, scan.to_host()));
  }
}

TEST(Pitfalls, OperatorSeesPadding) {
  // Only an eight is in range: zero, poison and any identity would fault.
  const fv::Vector<int> eight{8};
  const auto least = [&](auto a, auto b) { return fv::minimum(eight[a - 8], eight[b - 8]); };
  const std::vector<int> eights(1'537, 8);
  const auto x = upload(eights);
  expect(is(fv::inclusive_scan(x, least), eights), is(fv::reduce(x, 8, least), 8));
  expect(is(fv::reduce_by_key(x, x, least).second, {8}));
  expect(is(fv::reduce_segments(x, 53, 8, least), std::vector<int>(29, 8)));
  expect(is(fv::sort(x, [&](auto a, auto b) { return eight[a - 8] < eight[b - 8]; }), eights));
}

TEST(Pitfalls, DivisionByZero) {
  const fv::Vector<int> x{1, 2, 3}, zeros{0, 0, 0};
  expect(is(x / zeros, {0, 0, 0}), is(x % zeros, {1, 2, 3}), is(x / fv::literal(0), {0, 0, 0}));
}

TEST(Pitfalls, FullWidthShift) {
  const fv::Vector<std::int64_t> x{1'000};
  expect(is(x << 64, {0}), is(x << fv::literal(64), {0}));
}

TEST(Pitfalls, BinArithmeticOverflows) {
  std::vector<Index> expected(100);
  expected[0] = expected[50] = expected[99] = 1;
  expect(is(fv::histogram(fv::Vector<std::int16_t>{-32768, 0, 32766}, 100, -32768, 32767), expected));
}

TEST(Pitfalls, UncheckedScatter) {
  const fv::Vector<int> whole{1, 2, 3, 4};
  const auto result = fv::scatter(fv::slice(whole, 0, 3), fv::Vector<int>{3}, 9);
  EXPECT_ERROR(fv::IndexError, result.to_host(), "index 3", "length 3");
  expect(is(whole, {1, 2, 3, 4}));
}

template <class T>
void expect_slice_as_copy() {
  const auto host = whole_numbers<T>(2'051, 0, 100, 1);
  const auto x = upload(host, 1);
  const auto peaks = scanned(host, [](T a, T b) { return std::max(a, b); });
  expect(is(x + 1, each([](T a) { return T(a + 1); }, host)), is(fv::max(x), peaks.back()),
         is(fv::inclusive_scan(x, fv::maximum), peaks),
         is(fv::filter(x, x > 50), selected(host, each([](T a) { return a > 50; }, host))));
}

TEST(Pitfalls, MisalignedWideLoad) {
  expect_slice_as_copy<std::uint8_t>();
  expect_slice_as_copy<std::int16_t>();
  expect_slice_as_copy<float>();
  expect_slice_as_copy<double>();
}

TEST(Pitfalls, TooManyKernelInputs) {
  auto expected = random_values<float>(100, 0);
  auto total = upload(expected);
  for (int k = 1; k < 1'000; ++k) {
    const auto host = random_values<float>(100, k);
    total = total + upload(host);
    expected = each(std::plus<>{}, expected, host);
  }
  expect(is(total, expected));
}

TEST(Pitfalls, RecursiveDestruction) {
  const Meter meter;
  {
    fv::Expr<int> chain = fv::Vector<int>{1};
    for (int i = 0; i < 300'000; ++i) chain = chain + i;
    EXPECT_GT(meter.bytes_live(), 0);
  }
  fv::synchronize();
  EXPECT_LE(meter.bytes_live(), 0);
}

TEST(Pitfalls, SharingExpanded) {
  fv::Expr<Index> a = fv::Vector<Index>{0}, b = fv::Vector<Index>{1};
  for (int i = 0; i < 90; ++i) a = std::exchange(b, a + b);
  EXPECT_LT(printed(fv::explain(a)).size(), 100'000);
  expect(is(a, {2'880'067'194'370'816'120}));
}

}  // namespace
