// How many kernels and waits an expression takes, what `explain` says of them, and when one is compiled.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

class Fusion : public testing::Test {
 protected:
  static constexpr Index n = 100'000;
  static constexpr Index bytes = 4 * n;

  /// Has at most `kernels` kernels and no wait, and moves at most `arrays` arrays of `n` floats.
  static testing::AssertionResult takes(const fv::Plan& plan, std::size_t kernels, double arrays) {
    const bool fits = plan.kernel_count() >= 1 && plan.kernel_count() <= kernels && plan.host_waits() == 0 &&
                      static_cast<double>(plan.bytes_moved()) <= (arrays + 0.01) * bytes;
    return testing::AssertionResult(fits) << plan.bytes_moved() << " bytes in\n" << plan;
  }

  const fv::Vector<float> a = fv::Vector<float>::uninitialized(n), b = fv::Vector<float>::uninitialized(n),
                          c = fv::Vector<float>::uninitialized(n);
  const fv::Vector<int> k = fv::Vector<int>::uninitialized(n);
  const fv::Vector<bool> m = fv::Vector<bool>::uninitialized(n);
};

TEST_F(Fusion, MapsAndCheapRearrangements) {
  EXPECT_TRUE(takes(fv::explain(a * b + c, fv::sqrt(a) - b, a > c), 1, 5.25));
  const auto moved = fv::reverse(a * 2) + fv::shift(b, 1, 0) + fv::rotate(c, 7)[k];
  EXPECT_TRUE(takes(fv::explain(moved, fv::concat(fv::slice(a, 9, n), fv::zeros<float>(9))), 1, 9));
}

TEST_F(Fusion, ACostlyValueIsComputedOnceHoweverItIsRead) {
  const auto few = fv::slice(a, 0, n / 100);
  for (const fv::Expr<float>& costly : {1 / (1 + fv::exp(-few)), fv::rsqrt(few + 1), fv::tanh(few)}) {
    EXPECT_EQ(fv::explain(b * fv::repeat(costly, 100)).kernel_count(), 2);
    EXPECT_EQ(fv::explain(b * fv::tile(costly, 100)).kernel_count(), 2);
    EXPECT_EQ(fv::explain(costly[k]).kernel_count(), 2);
  }
  const auto sigmoid = 1 / (1 + fv::exp(-a));
  EXPECT_EQ(fv::explain(fv::map(k, [&](auto i) { return sigmoid[i]; })).kernel_count(), 2);
  EXPECT_EQ(fv::explain(sigmoid + fv::shift(sigmoid, 1, 0)).kernel_count(), 2);
  EXPECT_EQ(fv::explain(sigmoid * fv::reverse(sigmoid)).kernel_count(), 2);

  EXPECT_EQ(fv::explain(b * fv::repeat(few * 2, 100)).kernel_count(), 1);
  EXPECT_EQ(fv::explain(fv::reverse(sigmoid)).kernel_count(), 1);
  EXPECT_EQ(fv::explain(sigmoid[fv::slice(k, 0, 9)]).kernel_count(), 1);
}

TEST_F(Fusion, SiblingReductions) {
  const auto x = a * b;
  EXPECT_TRUE(takes(fv::explain(fv::sum(x), fv::min(x), fv::max(x), fv::variance(x)), 1, 2));
}

TEST_F(Fusion, AReductionEndsAKernel) {
  EXPECT_EQ(fv::explain(a / fv::sum(a)).kernel_count(), 2);
  const auto weights = fv::exp(a - fv::max(a));
  EXPECT_TRUE(takes(fv::explain(weights / fv::sum(weights)), 2, 3));
  EXPECT_TRUE(takes(fv::explain(fv::log(fv::sum(weights)) + fv::max(a)), 1, 1));
}

TEST_F(Fusion, AFilterThatIsOnlyReducedIsAMask) {
  EXPECT_TRUE(takes(fv::explain(fv::sum(fv::filter(a * b, m))), 1, 2.25));
}

TEST_F(Fusion, ScansAndCompactionsTakeInTheirProducersAndConsumers) {
  EXPECT_TRUE(takes(fv::explain(fv::filter(a * b, m) + 1), 1, 3.25));
  EXPECT_TRUE(takes(fv::explain(fv::unique(k)), 1, 3));
  EXPECT_TRUE(takes(fv::explain(fv::reduce_by_key(k, a * b)), 1, 7));
  EXPECT_TRUE(takes(fv::explain(fv::exclusive_scan(a * b) * c), 1, 4));
}

TEST_F(Fusion, SiblingScansAndFiltersShareAPass) {
  EXPECT_TRUE(takes(fv::explain(fv::inclusive_scan(a), fv::inclusive_scan(a, fv::maximum)), 1, 3));
  EXPECT_TRUE(takes(fv::explain(fv::filter(a, a > 0), fv::filter(a, a < 0)), 1, 3));
}

TEST_F(Fusion, DrawdownStoresNothing) {
  EXPECT_TRUE(takes(fv::explain(fv::max(fv::inclusive_scan(a, fv::maximum) - a)), 1, 1));
}

TEST_F(Fusion, AScanOfAFilterDoesNotWait) {
  EXPECT_TRUE(takes(fv::explain(fv::inclusive_scan(fv::filter(a, m))), 2, 4.25));
}

TEST_F(Fusion, AConjugateGradientStep) {
  const auto offsets = fv::Vector<int>::uninitialized(n + 1), columns = fv::Vector<int>::uninitialized(5 * n);
  const auto entries = fv::Vector<float>::uninitialized(5 * n);
  const auto &x = a, &r = b, &p = c;
  const fv::Scalar<float> residual = fv::Vector<float>{1}[0];
  const auto product = fv::reduce_segments(entries * p[columns], offsets, 0.f, std::plus<>{});
  const auto alpha = residual / fv::dot(p, product);
  const auto next_r = r - alpha * product;
  const auto next_residual = fv::dot(next_r, next_r);
  EXPECT_TRUE(
      takes(fv::explain(x + alpha * p, next_r, next_r + next_residual / residual * p, next_residual), 3, 30));
}

TEST_F(Fusion, ASortCountsAsOneKernel) {
  EXPECT_EQ(fv::explain(fv::sort(k)).kernel_count(), 1);
  EXPECT_EQ(fv::explain(fv::sort(k + 1)).kernel_count(), 2);
  const fv::Plan of_records = fv::explain(fv::unique(fv::sort(fv::zip(k, a, k))));
  EXPECT_EQ(of_records.kernel_count(), 2);
  EXPECT_TRUE(contains(printed(of_records), {"part of kernel 0: map", "part of kernel 0: radix sort",
                                             "\nkernel 0: radix sort", "\nkernel 1: filter"}));
  EXPECT_TRUE(contains(of_records.source(0), {"// Part 1 of 4", "struct Fused", "// Part 4 of 4"}));
  EXPECT_TRUE(contains(of_records.source(1), {"filters = 1"}));
  EXPECT_EQ(fv::explain(fv::sort(fv::filter(k, m))).host_waits(), 1);
}

using Explain = Fusion;

TEST_F(Explain, RunsCompilesAndAllocatesNothing) {
  const Meter meter;
  const fv::Plan plan = fv::explain(fv::sort(fv::filter(a / fv::sum(a), m)));
  EXPECT_FALSE(plan.source(0).empty());
  EXPECT_EQ(meter.launches() + meter.new_kernels() + meter.host_waits() + meter.bytes_live(), 0);
}

TEST_F(Explain, CountsTheBytesReadAndWritten) {
  EXPECT_EQ(fv::explain(a * a + b).bytes_moved(), 3 * bytes);
  EXPECT_EQ(fv::explain(fv::cast<double>(fv::slice(a, 1, 11))).bytes_moved(), 120);
  EXPECT_EQ(fv::explain(a).kernel_count(), 0);
}

TEST_F(Explain, SaysWhatEachKernelDoesAndWhyItEnds) {
  const fv::Plan plan = fv::explain(fv::inclusive_scan(a) / fv::sum(a));
  EXPECT_TRUE(contains(printed(plan), {"2 kernels", "read", "write", "reduce", "scan", "100000"}));
  EXPECT_TRUE(contains(printed(fv::explain(fv::sort(fv::filter(k, m)))), {"wait", "sort"}));
  EXPECT_TRUE(contains(plan.to_dot(), {"digraph", "->", "}"}));
  EXPECT_NE(plan.source(0), plan.source(1));
  EXPECT_ERROR(fv::IndexError, plan.source(7), "source", "7", "2");
}

/// What follows each `start` in the plan's text, up to the end of that line.
std::vector<std::string> lines_after(std::string_view start, const fv::Plan& plan) {
  std::vector<std::string> found;
  std::istringstream lines(printed(plan));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(start)) found.push_back(line.substr(start.size()));
  }
  return found;
}

TEST_F(Explain, GivesTheReasonThatEndedEachKernel) {
  const auto first_reason = [](const auto&... results) {
    const std::vector<std::string> reasons = lines_after("  ends    because ", fv::explain(results...));
    EXPECT_EQ(reasons.back(), "all results are complete");
    return reasons.front();
  };
  EXPECT_EQ(first_reason(a / fv::sum(a)), "tmp0 is only known once the kernel has ended");
  EXPECT_EQ(first_reason(fv::reverse(fv::inclusive_scan(a))), "tmp0 is read at other positions");
  EXPECT_EQ(first_reason(fv::inclusive_scan(fv::inclusive_scan(a))),
            "tmp0 comes from a scan and feeds another scan or a filter");
  EXPECT_EQ(first_reason(fv::inclusive_scan(fv::filter(a, m))),
            "it moves elements, so tmp0 must be complete before it is read");
  EXPECT_EQ(first_reason(fv::sort(k + 1)), "a sort, a merge, a search or a matrix product needs all of tmp0");
  EXPECT_EQ(first_reason(fv::scatter(a + 1, k, b)), "a scatter starts from all of tmp0");
  EXPECT_EQ(first_reason(a + 1, fv::slice(a, 0, 9) + 1), "the next kernel walks another length");

  const auto totals = [&](fv::Vector<int> offsets) {
    return fv::reduce_segments(a, offsets, 0.f, std::plus<>{});
  };
  EXPECT_EQ(first_reason(totals({0, 4, 9}), totals({0, 5, 9})),
            "the next kernel does not have the same segments");
  const fv::Scope unfused({.fuse = false});
  EXPECT_EQ(first_reason(a * b + c), "fusion is switched off");
  EXPECT_EQ(first_reason(a / fv::sum(a)), "tmp0 is only known once the kernel has ended");
}

TEST_F(Explain, GivesEachOfTwoWaitsInARowItsOwnReason) {
  const auto items = fv::repeat(a, k), offsets = fv::cast<float>(fv::repeat(k, k + 1));
  const fv::Plan plan = fv::explain(fv::sort(fv::filter(a, m)),
                                    fv::reduce_segments(items, fv::cast<int>(offsets), 0.f, std::plus<>{}));
  using testing::EndsWith;
  EXPECT_THAT(lines_after("wait: the host reads the length ", plan),
              testing::ElementsAre(EndsWith("a sort needs"), EndsWith("to allocate by"),
                                   EndsWith("to allocate by"), EndsWith("to launch by")))
      << plan;
}

TEST_F(Explain, SaysWhenItWaitsOnlyToAllocate) {
  const fv::Val<int> count = k[0] & 0xFFFFFF;
  EXPECT_THAT(lines_after("wait: the host reads the length ", fv::explain(fv::iota(count))),
              testing::ElementsAre(testing::EndsWith("to allocate by")));
}

TEST(Plans, ExplainAgreesWithWhatRunsFusedOrNot) {
  const fv::Vector<float> x{1, 2, 3, 4};
  const auto result = fv::sum(x * x + x);
  for (const bool fuse : {true, false}) {
    const fv::Scope scope({.fuse = fuse});
    const Meter meter;
    const fv::Scalar<float> total = result;
    EXPECT_EQ(meter.launches(), fuse ? 1 : 3);
    EXPECT_EQ(fv::explain(result).kernel_count(), meter.launches());
    EXPECT_EQ(total.get(), 40);
  }
}

TEST(Plans, AnUnfusedPipelineGivesTheSameValues) {
  const auto x = upload(whole_numbers<int>(medium_length(), -99, 99, 1));
  const auto result = fv::inclusive_scan(fv::reverse(fv::filter(x * 3, x > 0)), fv::maximum) - fv::min(x);
  const auto fused = result.to_host();
  const fv::Scope scope({.fuse = false});
  expect(is(result, fused));
}

TEST(Recompiling, NewNumbersLengthsAndSeedsChooseAmongAFewKernels) {
  const auto run = [](int k) {
    fv::Rng rng(k);
    const Index n = 100 + 37 * k;
    const auto x = fv::shift(rng.uniform<float>(n, -k, k), k, 0.5f * k) + fv::iota(n) % (k + 2);
    return fv::count(fv::filter(x, x > k) < 2 * k).get();
  };
  run(50);
  const Meter meter;
  for (int k = 1; k < 40; ++k) run(k);
  EXPECT_LE(meter.new_kernels(), 2);
}

TEST(Recompiling, ALiteralIsBakedIn) {
  const fv::Vector<int> x{1, 2};
  EXPECT_EQ(fv::explain(x * 12345).source(0), fv::explain(x * 54321).source(0));
  EXPECT_NE(fv::explain(x * fv::literal(12345)).source(0), fv::explain(x * fv::literal(54321)).source(0));
  expect(is(x * fv::literal(12345), {12345, 24690}));
  expect(is(x * fv::literal(54321), {54321, 108642}));
}

TEST(Recompiling, ACachedPlanIsNotTakenForOtherSharingOrLengths) {
  const fv::Vector<int> x{1, 2}, y{10, 20}, longer{1, 2, 3};
  expect(is(x - x, {0, 0}));
  expect(is(x - y, {-9, -18}));
  expect(is(-x, {-1, -2}), is(-y, {-10, -20}));
  expect(is(-x, {-1, -2}), is(-longer, {-1, -2, -3}));
  expect(is(x * 2 + 2, {4, 6}));
  expect(is(x * 2 + 5, {7, 9}));
}

TEST(Prepare, LoadsTheKernelsAndRunsNone) {
  const fv::Vector<int> x{1, 2};
  const auto total = fv::sum(x * fv::literal(86'421));
  const auto loads = [] { return fv::stats().compiles + fv::stats().disk_hits; };
  const auto launches = fv::stats().launches, before = loads();
  fv::prepare(total);
  const auto prepared = loads();
  EXPECT_GT(prepared, before);
  EXPECT_EQ(fv::stats().launches, launches);
  EXPECT_EQ(total.get(), 3 * 86'421);
  EXPECT_EQ(loads(), prepared);

  const std::vector totals{total, fv::sum(x + fv::literal(86'421))};
  fv::prepare(std::vector<fv::Expr<int>>{});
  fv::prepare(totals, x + 1);
  const auto prepared_together = loads();
  EXPECT_GT(prepared_together, prepared);
  fv::evaluate(totals, x + 1);
  EXPECT_EQ(loads(), prepared_together);
}

}  // namespace
