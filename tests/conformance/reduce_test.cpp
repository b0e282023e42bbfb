#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

TEST(ReduceSweep, SiblingsAtEveryLengthAndOffset) {
  for (const Index offset : {0, 1}) {
    sweep(lengths(), [&](Index n) {
      if (n == 0) return;
      const auto host = whole_numbers<int>(n, -n / 8 - 1, n / 8, 1);
      const auto x = upload(host, offset);
      const auto least = std::min_element(host.begin(), host.end());
      const auto greatest = std::max_element(host.begin(), host.end());
      const auto odd = [](auto a) { return (a & 1) == 1; };
      expect(is(fv::sum(x), std::accumulate(host.begin(), host.end(), std::int64_t{0})),
             is(fv::min(x), *least), is(fv::max(x), *greatest), is(fv::argmin(x), least - host.begin()),
             is(fv::argmax(x), greatest - host.begin()),
             is(fv::count(x, odd), std::count_if(host.begin(), host.end(), odd)),
             is(fv::find(x == host.back()), std::find(host.begin(), host.end(), host.back()) - host.begin()));
    });
  }
}

void expect_left_to_right(Index n) {
  const auto host = random_affines(n, 1);
  const Affine init{3, 5};
  expect(
      is(fv::reduce(upload(host), init, compose), std::accumulate(host.begin(), host.end(), init, compose)));
}

TEST(ReduceSweep, KeepsTheOrderAndCountsInitOnce) { sweep(lengths(), expect_left_to_right); }

TEST(ReduceSweep, KeepsTheOrderPastOneWaveOfBlocks) { sweep({deep_lengths().back()}, expect_left_to_right); }

TEST(ReduceSweep, OneOddElementIsSeenWhereverItIs) {
  const Index n = medium_length();
  sweep(lengths_up_to(n), [&](Index place) {
    const auto i = fv::iota(n);
    const auto x = fv::where(i == place, -1, i);
    expect(is(fv::any(x < 0), place < n), is(fv::all(x >= 0), place == n), is(fv::find(x < 0), place),
           is(fv::is_sorted(x), place == 0 || place == n), is(fv::is_sorted_until(x), place == 0 ? n : place),
           is(fv::is_partitioned(x >= 0), place >= n - 1), is(fv::partition_point(i < place), place));
  });
}

template <class T>
class ReduceTypes : public testing::Test {};
using IntegerTypes =
    testing::Types<std::int8_t, std::uint8_t, std::int16_t, std::uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(ReduceTypes, IntegerTypes);

TYPED_TEST(ReduceTypes, SumsWidenAndReduceWraps) {
  using T = TypeParam;
  using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  const auto host = random_values<T>(medium_length(), 1);
  std::uint64_t total = 0, squares = 0, product = 1;
  for (const T a : host) {
    total += a;
    squares += static_cast<std::uint64_t>(a) * a;
    product *= a | 1;
  }
  const auto x = upload(host, 1);
  static_assert(std::is_same_v<decltype(fv::sum(x)), fv::Val<Wide>>);
  static_assert(std::is_same_v<decltype(fv::reduce(x, T{}, std::plus<>{})), fv::Val<T>>);
  expect(is(fv::sum(x), total), is(fv::dot(x, x), squares), is(fv::product(x | 1), product),
         is(fv::reduce(x, T{7}, std::plus<>{}), T(total + 7)),
         is(fv::min(x), *std::min_element(host.begin(), host.end())),
         is(fv::max(x), *std::max_element(host.begin(), host.end())));
}

TEST(Reduce, Bools) {
  const auto host = random_mask(medium_length(), 0.3, 1);
  const auto mask = upload(host, 3);
  const Index trues = std::count(host.begin(), host.end(), true);
  static_assert(sizeof(fv::sum(mask).get()) == 8);
  expect(is(fv::sum(mask), trues), is(fv::count(mask), trues), is(fv::max(mask), true),
         is(fv::min(mask), false), is(fv::reduce(mask, false, std::not_equal_to<>{}), trues % 2 == 1));
}

TEST(Reduce, MeanAndVarianceOfIntegersAreDoubles) {
  const fv::Vector<std::int8_t> x{100, 100, 101, 105};
  static_assert(std::is_same_v<decltype(fv::mean(x)), fv::Val<double>>);
  static_assert(std::is_same_v<decltype(fv::variance(x)), fv::Val<double>>);
  expect(is(fv::mean(x), 101.5), near(fv::variance(x), 4.25, 1e-14));
}

TEST(Reduce, FloatStatisticsSurviveALargeMean) {
  const auto host = whole_numbers<float>(large_length(), 9'990, 10'010, 1);
  const double n = static_cast<double>(host.size());
  const double mean = std::accumulate(host.begin(), host.end(), 0.0) / n;
  double squares = 0;
  for (const float a : host) squares += (a - mean) * (a - mean);
  const auto x = upload(host);
  expect(near(fv::sum(x), mean * n, 1e-5), near(fv::mean(x), mean, 1e-5),
         near(fv::variance(x), squares / n, 1e-3));
}

TEST(Reduce, FloatSumsRepeatAtAnyAlignment) {
  const auto host = random_values<float>(large_length(), 1);
  const float first = fv::sum(upload(host)).get();
  for (const Index offset : {0, 0, 1, 2, 3}) expect(is(fv::sum(upload(host, offset)), first));
}

TEST(Reduce, TheFirstNanWins) {
  const Index n = medium_length();
  for (const Index place : {Index{0}, Index{33}, n / 2, n - 1}) {
    auto host = random_values<float>(n, 1);
    host[1] = infinity32;
    host[2] = -infinity32;
    host[place] = host.back() = nan32;
    const auto x = upload(host);
    expect(is(fv::min(x), nan32), is(fv::max(x), nan32), is(fv::argmin(x), place), is(fv::argmax(x), place));
  }
}

TEST(Reduce, OneElementCountsWhereverItLies) {
  constexpr Index n = 300;
  for (const Index place : {0, 63, 64, 127, 128, 255, 256, 299}) {
    std::vector<float> zeros(n, -0.F), ones(n, 1);
    zeros[place] = 0;
    ones[place] = 1'000;
    const auto x = upload(zeros), y = upload(ones);
    expect(is(fv::max(x), 0.F), is(fv::min(-x), -0.F), is(fv::sum(y), 1'299.F), is(fv::max(y), 1'000.F));
  }
}

TEST(Reduce, ExtremesMayEqualAnyIdentity) {
  for (const float value : {infinity32, -infinity32, -5.f}) {
    const auto x = upload(std::vector<float>(777, value));
    expect(is(fv::min(x), value), is(fv::max(x), value), is(fv::argmin(x), 0), is(fv::argmax(x), 0));
  }
}

TEST(Reduce, NothingGivesTheIdentity) {
  const auto x = upload(std::vector<float>());
  expect(is(fv::sum(x), 0), is(fv::product(x), 1), is(fv::dot(x, x), 0), is(fv::mean(x), nan32),
         is(fv::variance(x), nan32), is(fv::reduce(x, 7.f, fv::minimum), 7), is(fv::count(x > 0), 0),
         is(fv::any(x > 0), false), is(fv::all(x > 0), true), is(fv::find(x > 0), 0),
         is(fv::is_sorted(x), true), is(fv::is_sorted_until(x), 0), is(fv::is_partitioned(x > 0), true),
         is(fv::partition_point(x > 0), 0));
}

TEST(Reduce, NothingHasNoExtreme) {
  const fv::Vector<float> empty, x{1, 2};
  EXPECT_ERROR(fv::ValueError, fv::min(empty), "min", "empty");
  EXPECT_ERROR(fv::ValueError, fv::max(empty), "max", "empty");
  EXPECT_ERROR(fv::ValueError, fv::argmin(empty), "argmin", "empty");
  EXPECT_ERROR(fv::ValueError, fv::argmax(empty), "argmax", "empty");
  EXPECT_ERROR(fv::ValueError, fv::max(fv::filter(x, x > 5)).get(), "max", "empty");
  EXPECT_ERROR(fv::ValueError, fv::argmin(fv::filter(x, x > 5)).get(), "argmin", "empty");
}

TEST(Reduce, PredicateForms) {
  const fv::Vector<int> x{9, 7, 8, 1, 2};
  const auto large = [](auto a) { return a > 5; };
  expect(is(fv::count(x, large), 3), is(fv::any(x, large), true), is(fv::all(x, large), false),
         is(fv::find(x, [](auto a) { return a < 0; }), 5), is(fv::is_partitioned(x, large), true),
         is(fv::partition_point(x, large), 3), is(fv::is_sorted_until(x, std::greater<>{}), 2),
         is(fv::is_sorted(x, [](auto a, auto b) { return a / 5 > b / 5; }), true));
}

TEST(Reduce, ResultsFeedLaterKernels) {
  const auto host = each([](double a) { return a / 256; }, random_values<double>(medium_length(), 1));
  const auto x = upload(host);
  const auto weights = fv::exp(x - fv::max(x));
  const auto powers = each([](double a) { return std::exp(a); }, host);
  const double total = std::accumulate(powers.begin(), powers.end(), 0.0);
  expect(near(weights / fv::sum(weights), each([&](double a) { return a / total; }, powers), 1e-10));
  expect(is(fv::reduce(fv::iota(5), fv::sum(fv::iota(3)), std::plus<>{}) * 2, 26));
}

TEST(Reduce, DotNeedsEqualLengths) {
  EXPECT_ERROR(fv::ShapeError, fv::dot(fv::iota(17), fv::iota(23)), "17", "23");
}

TEST(ReduceOr, CombinesTheElementsAloneOrFallsBack) {
  const fv::Vector<int> x{3, 4, 5};
  const auto last = [](auto, auto later) { return later; };
  expect(is(fv::reduce_or(x, 100), 12), is(fv::reduce_or(x, -1, last), 5),
         is(fv::reduce_or(fv::filter(x, x > 9), 100, fv::minimum), 100),
         is(fv::reduce_or(fv::filter(x, x > 9), -1, last), -1), is(fv::reduce_or(fv::Vector<int>(), 7), 7));
}

}  // namespace
