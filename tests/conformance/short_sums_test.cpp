// Sums of 16-bit floats add in float, and round once.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

template <class T>
class ShortSums : public testing::Test {
 protected:
  // Past 2,048 neither type can count by ones. Two runs of it make up the array.
  static constexpr Index run = 3'001;

  /// What `f(i)` rounds to, for each position.
  template <class F>
  static std::vector<T> rounded(Index n, F f) {
    return table(n, [&](Index i) { return T(f(i)); });
  }

  fv::Vector<T> ones = std::vector<T>(2 * run, 1);
  fv::Vector<Index> keys = table(2 * run, [](Index i) { return i / run; });
};
using ShortFloatTypes = testing::Types<fv::half, fv::bfloat16>;
TYPED_TEST_SUITE(ShortSums, ShortFloatTypes);

TYPED_TEST(ShortSums, RoundOnceInReductionsAndScans) {
  const Index run = this->run;
  const auto x = this->ones;
  expect(
      is(fv::reduce(x, 7), 2 * run + 7),
      is(fv::inclusive_scan(x), this->rounded(2 * run, [](Index i) { return i + 1; })),
      is(fv::exclusive_scan(x, 3), this->rounded(2 * run, [](Index i) { return i + 3; })),
      is(fv::inclusive_scan_by_key(this->keys, x),
         this->rounded(2 * run, [=](Index i) { return i % run + 1; })),
      is(fv::exclusive_scan_by_key(this->keys, x, 3),
         this->rounded(2 * run, [=](Index i) { return i % run + 3; })),
      is(fv::inclusive_scan_segments(x, run), this->rounded(2 * run, [=](Index i) { return i % run + 1; })),
      is(fv::reduce_by_key(this->keys, x).second, {run, run}));
}

TYPED_TEST(ShortSums, RoundOnceInSegmentsAndScatters) {
  const Index run = this->run;
  const fv::Vector<TypeParam> base{1, 8, 5};
  expect(is(fv::reduce_segments(this->ones, run, 8), {run + 8, run + 8}),
         is(fv::scatter_reduce(base, this->keys, this->ones), {run + 1, run + 8, 5}));
}

TYPED_TEST(ShortSums, RoundOnceInRecordsWhateverTheOtherFieldsDo) {
  using Row = std::tuple<TypeParam, Index>;
  const auto rows = fv::zip(this->ones, this->keys);
  const auto add = [](auto a, auto b) { return std::tuple(get<0>(a) + get<0>(b), get<1>(a) + get<1>(b)); };
  const auto add_and_last = [](auto a, auto b) { return std::tuple(get<0>(a) + get<0>(b), get<1>(b)); };
  expect(is(fv::reduce(rows, Row(), add), Row(2 * this->run, this->run)),
         is(fv::reduce(rows, Row(7, 0), add_and_last), Row(2 * this->run + 7, 1)));
}

TEST(ShortSums, MayPassTheLargestHalfOnTheWay) {
  const fv::Vector<fv::half> x{60'000, 60'000, -60'000}, factors{1'024, 1'024, 0x1p-12};
  expect(is(fv::reduce(x), 60'000), is(fv::reduce(factors, 1, std::multiplies<>{}), 256));
}

}  // namespace
