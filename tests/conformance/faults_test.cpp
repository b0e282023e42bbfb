// When a fault is reported, when it is not, and the stated limits.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

/// Each rule holds with and without fusion. Of `indices`, only 41, at position 3, is out of range.
class Faults : public testing::TestWithParam<bool> {
 protected:
  const fv::Scope scope{{.fuse = GetParam()}};
  const fv::Vector<int> x{table(23, [](Index i) { return static_cast<int>(100 + i); })};
  const fv::Vector<int> indices{0, 22, 5, 41, 1};
};

INSTANTIATE_TEST_SUITE_P(, Faults, testing::Bool(),
                         [](const auto& fuse) { return fuse.param ? "Fused" : "Unfused"; });

TEST_P(Faults, AreThrownOnceByTheFirstWaitAndABadReadGivesZero) {
  const fv::Vector<int> result = x[indices] + 1;
  EXPECT_ERROR(fv::IndexError, result.to_host(), "index 41", "position 3", "length 23");
  expect(is(result, {101, 123, 106, 1, 102}));

  fv::evaluate(x[indices] + 1);
  EXPECT_ERROR(fv::IndexError, fv::synchronize(), "index 41");
  EXPECT_NO_THROW(fv::synchronize());
}

TEST_P(Faults, ReachResultsThroughOtherOperations) {
  EXPECT_ERROR(fv::IndexError, fv::sum(x[indices]).get(), "41");
  EXPECT_ERROR(fv::IndexError, (x[indices] * 0).to_host(), "41");
  EXPECT_ERROR(fv::IndexError, fv::where(x[indices] > 0, 1, 1).to_host(), "41");
  EXPECT_ERROR(fv::IndexError, x[x[indices] % 23].to_host(), "41");
  EXPECT_ERROR(fv::IndexError, fv::filter(x[indices], indices > 0).to_host(), "41");
}

TEST_P(Faults, ThatWhereOrALogicalOperatorDiscardsAreNotReported) {
  const auto valid = indices < 23;
  const auto read = x[indices] + 1;
  expect(is(fv::where(valid, read, -1), {101, 123, 106, -1, 102}), is(valid && read > 105, {0, 1, 1, 0, 0}),
         is(!valid || read > 105, {0, 1, 1, 1, 0}),
         is(fv::where(!valid, 0, fv::checked_cast<std::int8_t>(indices + 105)), {105, 127, 110, 0, 106}));
  EXPECT_ERROR(fv::IndexError, fv::where(valid, -1, read).to_host(), "41");
}

TEST_P(Faults, ThatAMaskDiscardsAreNotReported) {
  const auto valid = indices < 23;
  expect(is(fv::filter(x[indices], valid), {100, 122, 105, 101}));
  expect(is(fv::sum(x[fv::filter(indices, valid)]), 428));
  expect(is(fv::scatter(x, indices, x[indices], valid), x.to_host()));
}

TEST_P(Faults, ABadWriteIsSkipped) {
  auto expected = x.to_host();
  expected[0] = expected[22] = expected[5] = expected[1] = -1;
  const fv::Vector<int> result = fv::scatter(x, indices, -1);
  EXPECT_ERROR(fv::IndexError, result.to_host(), "scatter", "index 41", "position 3", "length 23");
  expect(is(result, expected));
}

// If these loops ran, the tests would not end.
constexpr Index for_ever = Index{1} << 47;

TEST_P(Faults, ABadReadEndsItsLoops) {
  const auto total = fv::fold(0, for_ever, 0, [&](auto outer, auto) {
    return fv::fold(0, for_ever, outer, [&](auto inner, auto i) { return inner + x[i]; });
  });
  EXPECT_ERROR(fv::IndexError, total.get(), "index 23", "length 23");
  const auto search = fv::while_loop(
      0, [&](auto i) { return x[i] != 7; }, [](auto i) { return i + 1; }, for_ever);
  EXPECT_ERROR(fv::IndexError, search.get(), "index 23", "length 23");
}

TEST_P(Faults, NoLoopRunsOnPaddingAFilteredElementOrADiscardedBranch) {
  // Ends only for powers of two.
  const auto halvings = [](auto start) {
    return fv::get<1>(fv::while_loop(
        std::tuple(start, 0), [](auto s) { return fv::get<0>(s) != 1; },
        [](auto s) { return std::tuple(fv::get<0>(s) / 2, fv::get<1>(s) + 1); }, for_ever));
  };
  const fv::Vector<int> y{8, 0, 1, -4, 32};
  expect(is(fv::where(y > 0, fv::map(y, halvings), -1), {3, -1, 0, -1, 5}));
  expect(is(fv::map(y, [&](auto a) { return a > 0 && halvings(a) > 2; }), {true, false, false, false, true}));
  expect(is(fv::sum(fv::map(fv::filter(y, y > 0), halvings)), 8));
  expect(is(fv::inclusive_scan(fv::map(fv::Vector<int>{8, 1, 32}, halvings)), {3, 3, 8}));
}

TEST(FaultReports, NegativeAndHugeIndicesAreOutOfRange) {
  const fv::Vector<float> x{1, 2, 3};
  for (const Index bad : {Index{-1}, Index{1} << 32, std::numeric_limits<Index>::min()}) {
    EXPECT_ERROR(fv::IndexError, x[fv::Vector<Index>{bad}].to_host(), std::to_string(bad));
  }
  EXPECT_ERROR(fv::IndexError, fv::Vector<float>()[fv::Vector<Index>{0}].to_host(), "index 0", "length 0");
  EXPECT_ERROR(fv::IndexError, fv::slice(x, 0, 2)[fv::Vector<Index>{2}].to_host(), "index 2", "length 2");
}

TEST(FaultReports, OneOfManyIsReportedWhole) {
  const fv::Vector<float> x{1, 2, 3};
  try {
    x[fv::iota(large_length()) + 1'000'000'000].to_host();
    FAIL() << "nothing was thrown";
  } catch (const fv::Error& error) {
    const std::string message = error.what();
    const auto number_after = [&](const std::string& word) {
      return std::stoll(message.substr(message.find(word) + word.size()));
    };
    EXPECT_EQ(number_after("index "), number_after("position ") + 1'000'000'000) << message;
  }
}

TEST(Limits, TwoToThe48Elements) {
  constexpr Index most = Index{1} << 48;
  const auto longest = fv::iota(most);
  expect(is(longest[most - 1], most - 1));
  EXPECT_ERROR(fv::ValueError, fv::iota(most + 1), "iota", "2^48");
  EXPECT_ERROR(fv::ValueError, fv::concat(longest, fv::iota(1)), "concat", "2^48");
  EXPECT_ERROR(fv::ValueError, fv::tile(longest, most), "tile", "2^48");
  EXPECT_ERROR(fv::ValueError, fv::repeat(longest, 2), "repeat", "2^48");
  EXPECT_ERROR(fv::ValueError, fv::Vector<double>::uninitialized(std::numeric_limits<Index>::max()), "2^48");
}

TEST(Limits, AResultTooLargeForMemoryLeavesItsDestinationAlone) {
  fv::Vector<Index> v{1, 2};
  EXPECT_ERROR(fv::OutOfMemory, v = fv::iota(Index{1} << 48), "memory");
  expect(is(v, {1, 2}));
}

TEST(Limits, AMillionNodes) {
  const fv::Vector<int> x{1};
  fv::Expr<int> chain = x;
  for (int i = 0; i < 1'000'001; ++i) chain = chain * x;
  EXPECT_ERROR(fv::ValueError, fv::evaluate(chain), "1,000,000");
}

TEST(Limits, TenThousandOperationsInACallable) {
  const auto chain = [](int steps) {
    return fv::map(fv::iota(1), [=](fv::Val<Index> a) {
      fv::Val<Index> result = a;
      for (int i = 0; i < steps; ++i) result = result * a;
      return result;
    });
  };
  EXPECT_NO_THROW(chain(9'900));
  EXPECT_ERROR(fv::ValueError, chain(10'001), "10,000");
}

TEST(Limits, BuffersCapturedByACallable) {
  const auto total = [](int count) {
    const auto parts = table(count, [](Index k) { return fv::Vector<Index>{k, 1}; });
    return fv::tabulate(2, [&](auto i) {
      fv::Val<Index> sum = 0;
      for (const auto& part : parts) sum = sum + part[i];
      return sum;
    });
  };
  expect(is(total(128), {127 * 64, 128}));
  EXPECT_ERROR(fv::ValueError, total(129), "128");
}

TEST(Limits, LoopsNestedSixteenDeep) {
  const std::function<fv::Val<Index>(fv::Val<Index>, int)> nest = [&](fv::Val<Index> state, int depth) {
    return depth == 0 ? state + 1
                      : fv::fold(0, 2, state, [&](auto inner, auto) { return nest(inner, depth - 1); });
  };
  expect(is(nest(0, 16), 65'536));
  EXPECT_ERROR(fv::ValueError, nest(0, 17), "16");
}

TEST(Limits, SixtyFourFields) {
  const auto four = [](const auto& x) { return fv::zip(x, x, x, x); };
  const auto widest = four(four(four(fv::iota(3))));
  expect(is(fv::get<3>(fv::get<2>(fv::get<1>(fv::reverse(widest)))), {2, 1, 0}));
  EXPECT_ERROR(fv::ValueError, fv::zip(widest, fv::iota(3)), "64");
}

}  // namespace
