// Long plans hold a few temporaries at a time, not one for each step.

#include "support/counters.hpp"
#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using Indices = fv::Vector<Index>;

class Temporaries : public testing::Test {
 protected:
  static constexpr Index n = 1 << 12;

  /// The most memory that `work` adds at any time, in arrays of `n` indices.
  static double peak_of(const std::function<void()>& work) {
    auto& peak = fv::support::counters.bytes_peak;
    const Index before = fv::stats().bytes_live, earlier_peak = peak.get();
    peak.add(before - earlier_peak);
    work();
    const Index grown = peak.get() - before;
    peak.raise_to(earlier_peak);
    return static_cast<double>(grown) / (8 * n);
  }

  // Scratch memory is the stream's, and is taken before anything is measured.
  void SetUp() override { fv::evaluate(fv::cumsum(fv::reverse(x)), fv::count(x > 0)); }

  Indices x = fv::iota(n);
  const Indices one{1};
};

TEST_F(Temporaries, AfterAnUpdateThatCouldBeInPlace) {
  fv::Expr<Index> chain = fv::scatter(x, one, 5);
  for (int step = 0; step < 30; ++step) chain = fv::cumsum(fv::reverse(chain));
  EXPECT_LE(peak_of([&] { x = std::move(chain); }), 4);
}

TEST_F(Temporaries, OfOneFilterThatIsMappedOften) {
  const auto even = fv::filter(x, x % 2 == 0);
  fv::Expr<Index> product = fv::iota(fv::length(even));
  for (int k = 0; k < 30; ++k) product = product * (even + k);
  EXPECT_LE(peak_of([&] { fv::evaluate(product); }), 3);
}

TEST_F(Temporaries, OfManySorts) {
  fv::Expr<Index> total = x;
  for (int k = 0; k < 60; ++k) total = fv::cumsum(fv::reverse(total)) + fv::sort(x * k);
  EXPECT_LE(peak_of([&] { fv::evaluate(total); }), 12);
}

TEST_F(Temporaries, OfScattersThatReadEachOther) {
  Indices y = x * 2;
  EXPECT_LT(
      peak_of([&] { fv::assign(std::tie(x, y), fv::scatter(x, one, y[one]), fv::scatter(y, one, x[one])); }),
      0.5);
  expect(is(x[1], 2), is(y[1], 1));
}

TEST_F(Temporaries, OfAConcatOfManyParts) {
  const std::vector<fv::Expr<Index>> parts(40, x + 1);
  const auto whole = fv::concat(parts);
  EXPECT_LE(fv::explain(whole).bytes_moved(), 2 * 40 * 8 * n);
  EXPECT_LE(peak_of([&] { fv::evaluate(whole); }), 41);
  expect(is(whole, table(40 * n, [](Index i) { return i % n + 1; })));
}

}  // namespace
