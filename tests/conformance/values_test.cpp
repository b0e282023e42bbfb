// The four handle types: making and reading them, value semantics, and updates in place.

#include <list>
#include <span>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using testing::ElementsAre;

TEST(Values, TheOpeningExample) {
  fv::Vector<float> price{101.f, 99.f, 104.f, 97.f}, volume{10.f, 0.f, 30.f, 20.f};
  auto traded = fv::filter(price * volume, volume > 0);
  auto fall = fv::max(fv::inclusive_scan(price, fv::maximum) - price);
  auto [t, f] = fv::evaluate(traded, fall);
  static_assert(std::is_same_v<decltype(t), fv::Vector<float>> &&
                std::is_same_v<decltype(f), fv::Scalar<float>>);
  EXPECT_EQ(printed(t), "[1010, 3120, 1940]");
  EXPECT_EQ(f.get(), 7);
}

TEST(Values, AVectorIsMadeFromAnySizedRange) {
  const std::array<int, 3> array{4, 5, 6};
  const int plain[] = {4, 5, 6};
  for (const auto& v :
       {fv::Vector<int>{4, 5, 6}, fv::Vector<int>(array), fv::Vector<int>(plain),
        fv::Vector<int>(std::span(array)), fv::Vector<int>(std::list<int>{4, 5, 6}),
        fv::Vector<int>(array, fv::default_device()), fv::Vector<int>({4, 5, 6}, fv::default_device())}) {
    EXPECT_THAT(v.to_host(), ElementsAre(4, 5, 6));
    EXPECT_EQ(v.size(), 3);
    EXPECT_FALSE(v.empty());
    EXPECT_TRUE(v.device() == fv::default_device());
  }
  EXPECT_THAT(fv::Vector<bool>(std::vector<bool>{true, false}).to_host(), ElementsAre(true, false));
  EXPECT_THAT(fv::Vector<Index>{7}.to_host(), ElementsAre(7));
  EXPECT_EQ(fv::Vector<double>::uninitialized(41).size(), 41);
  EXPECT_ERROR(fv::ShapeError, fv::Vector<double>::uninitialized(-41), "-41");
}

TEST(Values, DefaultAndMovedFromVectorsCanBeUsedAgain) {
  fv::Vector<int> a, b{1, 2};
  EXPECT_TRUE(a.empty());
  EXPECT_TRUE(a.to_host().empty());
  a = std::move(b);
  b = a + 1;
  EXPECT_THAT(a.to_host(), ElementsAre(1, 2));
  EXPECT_THAT(b.to_host(), ElementsAre(2, 3));
}

TEST(Values, UploadsComeBackAtEveryLength) {
  sweep(lengths(), [](Index n) {
    const auto bytes = random_values<std::uint8_t>(n, 1);
    const auto doubles = random_values<double>(n, 2);
    EXPECT_EQ(difference(fv::Vector<std::uint8_t>(bytes).to_host(), bytes), "");
    std::vector<double> copy(n);
    fv::Vector<double>(doubles).copy_to(copy);
    EXPECT_EQ(difference(copy, doubles), "");
  });
}

TEST(Values, CopyToNeedsASpanOfTheSameLength) {
  std::vector<int> destination(17, -1);
  const fv::Vector<int> v(std::vector<int>(23));
  EXPECT_ERROR(fv::ShapeError, v.copy_to(destination), "copy_to", "17", "23");
  EXPECT_THAT(destination, testing::Each(-1));
}

TEST(Values, Printing) {
  EXPECT_EQ(printed(fv::Vector<int>()), "[]");
  EXPECT_EQ(printed(fv::Vector<int>{1, 2} + 1), "[2, 3]");
  EXPECT_EQ(printed(fv::Vector<std::int8_t>{65, -1}), "[65, -1]");
  EXPECT_EQ(printed(fv::Vector<double>{0.5, 1.5}[1]), "1.5");
}

TEST(Values, NothingRunsUntilAResultIsNeededAndNoResultIsRemembered) {
  const fv::Vector<int> x{1, 2, 3};
  const Meter meter;
  const auto next = x + 1;
  EXPECT_EQ(next.size(), 3);
  EXPECT_EQ(meter.launches(), 0);

  const fv::Vector<int> first = fv::evaluate(next);
  EXPECT_EQ(meter.launches(), 1);
  EXPECT_EQ(meter.host_waits(), 0);
  EXPECT_EQ(next.to_host(), first.to_host());
  EXPECT_EQ(meter.launches(), 2);
}

TEST(Values, AnExpressionKeepsTheValuesItWasBuiltFrom) {
  fv::Vector<int> v{1, 2, 3};
  const auto next = v + 1;
  const auto tail = fv::slice(v, 1, 3);
  v.set(2, 50);
  v = v + 10;
  EXPECT_THAT(next.to_host(), ElementsAre(2, 3, 4));
  EXPECT_THAT(tail.to_host(), ElementsAre(2, 3));
  EXPECT_THAT(v.to_host(), ElementsAre(11, 12, 60));
}

TEST(Values, ResultsThatShareMemoryStillChangeAlone) {
  fv::Vector<int> v{1, 2, 3};
  const auto next = v + 1;
  auto [a, b, same] = fv::evaluate(next, next, v);
  fv::Vector<int> tail = fv::slice(v, 1, 3);
  a.set(0, -1);
  same.set(1, -2);
  tail.set(1, -3);
  expect(is(a, {-1, 3, 4}), is(b, {2, 3, 4}), is(same, {1, -2, 3}), is(tail, {2, -3}), is(v, {1, 2, 3}));
}

TEST(Values, EvaluateKeepsTheShapeOfAPairOrTuple) {
  const fv::Vector<int> x{1, 2, 3};
  const auto pair = fv::evaluate(std::pair(x + 1, fv::sum(x)));
  const auto tuple = fv::evaluate(std::tuple(x + 1, fv::sum(x)));
  static_assert(std::is_same_v<decltype(pair), const std::pair<fv::Vector<int>, fv::Scalar<std::int64_t>>>);
  static_assert(std::is_same_v<decltype(tuple), const std::tuple<fv::Vector<int>, fv::Scalar<std::int64_t>>>);
  expect(is(pair.first, {2, 3, 4}), is(pair.second, 6), is(std::get<0>(tuple), {2, 3, 4}),
         is(std::get<1>(tuple), 6));
}

template <class T>
fv::Expr<T> scaled(fv::Expr<T> x, const fv::Val<T>& factor) {
  return x * factor;
}

TEST(Values, EvaluatedHandlesDeduceAsLazyOnes) {
  const fv::Vector<float> x{1, 3};
  const fv::Scalar<float> total = fv::sum(x);
  expect(is(scaled(x, total), {4, 12}), is(scaled<float>(x, 2.f), {2, 6}),
         is(scaled(x + 1, total + 1), {10, 20}));
}

TEST(Values, CompoundAssignments) {
  fv::Vector<int> v{5, 12};
  const fv::Vector<int> two{2, 2};
  v += 1;
  v *= two;
  v -= 3;
  expect(is(v, {9, 23}));
  v /= two;
  v %= 7;
  v <<= 2;
  expect(is(v, {16, 16}));
  v |= 7;
  v ^= two;
  v &= 29;
  v >>= 1;
  expect(is(v, {10, 10}));
}

TEST(Values, AScalarAccumulatesWithoutWaiting) {
  const fv::Vector<float> x{1, 3};
  fv::Scalar<float> total = fv::sum(x);
  const fv::Scalar<float> first = total;
  const Meter meter;
  for (int i = 0; i < 5; ++i) total += fv::sum(x);
  EXPECT_EQ(meter.host_waits(), 0);
  expect(is(total, 24), is(first, 4));
}

TEST(InPlace, UnsharedMemoryIsReused) {
  fv::Vector<int> v(whole_numbers<int>(medium_length(), 7, 7, 1));
  const int* address = v.data();
  v += 1;
  EXPECT_EQ(v.data(), address);
  v = v * v;
  EXPECT_EQ(v.data(), address);

  const Meter meter;
  v = fv::scatter(v, fv::Vector<int>{3, 1}, fv::Vector<int>{-3, -1});
  v.write(4, fv::Vector<int>{-4, -5});
  v.set(0, 0);
  EXPECT_LE(meter.launches(), 3);
  EXPECT_EQ(v.data(), address);
  expect(is(fv::slice(v, 0, 7), {0, -1, 64, -3, -4, -5, 64}));
}

TEST(InPlace, TheRightSideFinishesFirst) {
  auto host = random_values<std::uint32_t>(large_length(), 1);
  fv::Vector<std::uint32_t> v(host);

  v = fv::reverse(v);
  std::reverse(host.begin(), host.end());
  v = fv::adjacent_difference(v);
  std::adjacent_difference(host.begin(), host.end(), host.begin());
  v += v[0];
  host = each([&](auto a) { return a + host[0]; }, host);
  v = v + fv::rotate(v, 1);
  host = table(std::ssize(host), [&](Index i) { return host[i] + host[(i + 1) % host.size()]; });
  expect(is(v, host));

  v = fv::inclusive_scan(v);
  host = scanned(host, std::plus<>{});
  v = v ^ fv::max(v);
  host = each([top = *std::max_element(host.begin(), host.end())](auto a) { return a ^ top; }, host);
  v = fv::filter(v, v % 3 != 0);
  std::erase_if(host, [](auto a) { return a % 3 == 0; });
  expect(is(v, host));
}

TEST(InPlace, AScatterMayReadItsOwnBase) {
  const auto host = random_permutation(large_length(), 1);
  fv::Vector<Index> v(host);
  v = fv::scatter(v, v, fv::reverse(v));
  std::vector<Index> expected(host.size());
  for (std::size_t i = 0; i < host.size(); ++i) expected[host[i]] = host[host.size() - 1 - i];
  expect(is(v, expected));
}

TEST(InPlace, AssignReadsEveryOldValueBeforeItWrites) {
  const auto a = random_values<std::uint32_t>(large_length(), 1);
  const auto b = random_values<std::uint32_t>(large_length(), 2);
  fv::Vector<std::uint32_t> x(a), y(b);
  fv::assign(std::tie(x, y), y, x);
  expect(is(x, b), is(y, a));

  const std::uint32_t *x_address = x.data(), *y_address = y.data();
  fv::assign(std::tie(x, y), x + y, x - y);
  EXPECT_THAT((std::array{x.data(), y.data()}), testing::UnorderedElementsAre(x_address, y_address));
  const auto sums = each(std::plus<>{}, b, a), differences = each(std::minus<>{}, b, a);
  expect(is(x, sums), is(y, differences));

  // y is computed by a later kernel than x, from the old x.
  fv::Scalar<std::uint32_t> top = fv::max(y);
  fv::assign(std::tie(x, y, top), x + top, x - fv::max(x), fv::max(x));
  const auto x_top = *std::max_element(sums.begin(), sums.end());
  const auto y_top = *std::max_element(differences.begin(), differences.end());
  expect(is(x, each([&](auto v) { return v + y_top; }, sums)),
         is(y, each([&](auto v) { return v - x_top; }, sums)), is(top, x_top));
}

TEST(InPlace, AssignmentMayChangeTheLength) {
  fv::Vector<int> v{1, 2, 3};
  v = fv::concat(v, v);
  v = fv::slice(v, 2, 5) + 1;
  expect(is(v, {4, 2, 3}));
}

TEST(InPlace, WritesTouchOnlyTheirOwnElements) {
  auto host = random_values<std::uint8_t>(medium_length(), 1);
  fv::Vector<std::uint8_t> v(host);
  for (const Index offset : {0, 1, 3, 16, 1'001}) {
    for (const Index n : {0, 1, 5, 17, 2'049}) {
      const auto patch = random_values<std::uint8_t>(n, static_cast<int>(offset));
      v.write(offset, ~upload(patch));
      std::transform(patch.begin(), patch.end(), host.begin() + offset, std::bit_not<>{});
      expect(is(v, host));
    }
  }
}

TEST(InPlace, ABadWriteChangesNothing) {
  const auto host = random_values<int>(23, 1);
  fv::Vector<int> v(host);
  const fv::Vector<int> patch{1, 2, 3};
  EXPECT_ERROR(fv::ShapeError, v.write(21, patch), "write", "21", "23");
  EXPECT_ERROR(fv::ShapeError, v.write(-4, patch), "write", "-4");
  EXPECT_ERROR(fv::ShapeError, v.write(std::numeric_limits<Index>::max(), patch), "write");
  EXPECT_ERROR(fv::IndexError, v.set(23, 0), "23");
  EXPECT_ERROR(fv::IndexError, v.set(-4, 0), "-4", "23");
  EXPECT_ERROR(fv::ShapeError, v += patch, "23", "3");
  expect(is(v, host));
}

TEST(InPlace, MutableDataUnshares) {
  fv::Vector<int> a{1, 2, 3};
  const fv::Vector<int> b = a;
  const int* own = a.mutable_data();
  EXPECT_NE(own, b.data());
  EXPECT_EQ(a.mutable_data(), own);
  expect(is(a, {1, 2, 3}));
}

TEST(CopyFrom, ReplacesTheElementsAndNoCopysElements) {
  using Pair = std::pair<bool, double>;
  fv::Vector<Pair> v(std::vector<Pair>(4, {false, 1}), {2, 2});
  const fv::Vector<Pair> before = v;
  const std::vector<Pair> fresh{{true, 2}, {false, 3}, {true, 4}, {true, 5}};
  v.copy_from(fresh);
  EXPECT_EQ(v.to_host(), fresh);
  EXPECT_EQ(v.shape(), (fv::Shape{2, 2}));
  EXPECT_EQ(before.to_host(), std::vector<Pair>(4, {false, 1}));
  EXPECT_ERROR(fv::ShapeError, v.copy_from(std::vector<Pair>(3)), "copy_from", "4", "3");
}

TEST(CopyFrom, KeepsItsMemoryAndFollowsEarlierReads) {
  fv::Vector<int> v{1, 2, 3};
  const int* address = v.data();
  const fv::Scalar<Index> total = fv::sum(v);
  v.copy_from({4, 5, 6});
  EXPECT_EQ(v.data(), address);
  expect(is(v, {4, 5, 6}), is(total, 6));
}

TEST(Scalars, ComeFromTheHostWithNoKernel) {
  const auto launches = fv::stats().launches;
  const fv::Scalar<std::pair<short, double>> pair({7, 0.5}, fv::default_device());
  EXPECT_EQ(pair.get(), (std::pair<short, double>(7, 0.5)));
  EXPECT_EQ(fv::stats().launches, launches);
  EXPECT_EQ((fv::get<1>(pair) * 4).get(), 2);
}

}  // namespace
