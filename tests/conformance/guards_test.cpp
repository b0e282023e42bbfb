// No loop runs on an element that is discarded, however the plan is cut. A test that fails here never ends.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using Indices = fv::Vector<Index>;

constexpr Index endless = Index{1} << 50;

template <class State, class Step>
State stir(State state, Step step, int rounds) {
  state = state + step;
  for (int round = 0; round < rounds; ++round) state = ((state ^ (state >> 7)) & 0xFFFF) * 31;
  return state;
}

fv::Val<Index> stirred(const fv::Val<Index>& steps, int rounds = 1) {
  return fv::fold(0, steps, Index{1}, [&](auto state, auto step) { return stir(state, step, rounds); });
}

fv::Expr<Index> stirred_each(fv::Expr<Index> steps, int rounds = 1) {
  return fv::map(std::move(steps), [&](auto own) { return stirred(own, rounds); });
}

Index on_host(Index steps, int rounds = 1) {
  Index state = 1;
  for (Index step = 0; step < steps; ++step) state = stir(state, step, rounds);
  return state;
}

class Guards : public testing::Test {
 protected:
  const Indices x{3, endless, 5};
};

TEST_F(Guards, OfALoopWithMuchSharing) {
  expect(is(stirred_each(fv::filter(x, x < 100), 12), {on_host(3, 12), on_host(5, 12)}),
         is(fv::where(x < 100, stirred_each(x, 12), 0), {on_host(3, 12), 0, on_host(5, 12)}));
}

TEST_F(Guards, OfALoopBelowMuchSharing) {
  fv::Expr<Index> result = stirred_each(x);
  for (int round = 0; round < 14; ++round) result = result | result / 1 * 1;
  expect(is(fv::where(x < 100, result, 0), {on_host(3), 0, on_host(5)}));
}

TEST_F(Guards, OfALoopThatManyBranchesShare) {
  const auto kept = fv::filter(x, x < 100);
  const auto shared = stirred_each(kept);
  fv::Expr<Index> result = kept * 0;
  for (int k = 0; k < 6; ++k) result = fv::where(kept == k, shared + k, result);
  expect(is(result, {on_host(3) + 3, on_host(5) + 5}));
}

int loops_in(const fv::Plan& plan) {
  int loops = 0;
  for (std::size_t i = 0; i < plan.kernel_count(); ++i) {
    // The CPU has each loop again for whole packs, after `element`.
    std::string source = plan.source(i);
    source = source.substr(source.rfind("struct Fused {"));
    source = source.substr(0, source.find("Total whole_pack("));
    for (std::size_t at = 0; (at = source.find("for (;;)", at + 1)) != std::string::npos;) ++loops;
  }
  return loops;
}

TEST_F(Guards, OfOneLoopUnderManyMasksJoin) {
  const auto shared = stirred_each(x);
  fv::Expr<Index> total = x * 0;
  for (int k = 0; k < 40; ++k) total = total + fv::where(x < k, shared, 1);
  EXPECT_EQ(loops_in(fv::explain(total)), 1);
  expect(is(total, {4 + 36 * on_host(3), 40, 6 + 34 * on_host(5)}));
}

TEST_F(Guards, OfSeveralResultsAndSinksJoin) {
  const auto shared = stirred_each(x);
  const auto low = fv::where(x < 4, shared, 0);
  const auto total = fv::sum(fv::filter(shared, x < 100));
  const auto placed = fv::scatter(fv::zeros<Index>(6), x, shared, x == 5);
  EXPECT_EQ(loops_in(fv::explain(low, total, placed)), 1);
  expect(is(low, {on_host(3), 0, 0}), is(total, on_host(3) + on_host(5)),
         is(placed, {0, 0, 0, 0, 0, on_host(5)}));
}

TEST_F(Guards, OfALoopThatIsAlsoNeededEverywhereFallAway) {
  const Indices steps{3, 4, 5};
  const auto shared = stirred_each(steps);
  const auto both = fv::where(steps > 3, shared, 0) + shared;
  EXPECT_EQ(loops_in(fv::explain(both)), 1);
  expect(is(both, {on_host(3), 2 * on_host(4), 2 * on_host(5)}));
}

TEST_F(Guards, OfAChainOfMaskedLoopsCopyNone) {
  fv::Expr<Index> chain = x;
  std::vector<Index> expected{3, endless, 5};
  for (int k = 0; k < 8; ++k) {
    chain = fv::where(x < 4 + k, stirred_each(chain) % 7, chain);
    expected[0] = on_host(expected[0]) % 7;
    if (5 < 4 + k) expected[2] = on_host(expected[2]) % 7;
  }
  EXPECT_EQ(loops_in(fv::explain(chain)), 8);
  expect(is(chain, expected));
}

TEST_F(Guards, OfAChainWhoseMasksReadItsStateCopyNone) {
  fv::Expr<Index> a = x, b = x + 1;
  Index own_a = 3, own_b = 4;
  for (int k = 0; k < 8; ++k) {
    const auto looped = stirred_each(a + b) % 7;
    const auto mask = a > k % 3;
    std::tie(a, b) = std::pair(fv::where(mask, looped, a), fv::where(mask, looped + 1, b));
    if (own_a > k % 3) own_b = 1 + (own_a = on_host(own_a + own_b) % 7);
  }
  EXPECT_EQ(loops_in(fv::explain(a + b)), 8);
  EXPECT_EQ(loops_in(fv::explain(fv::where(x == 3, a + b, 0))), 8);
  expect(is(fv::where(x == 3, a + b, 0), {own_a + own_b, 0, 0}));
}

TEST_F(Guards, OfAChainWithAMaskForEachFieldCopyNoMoreAsItGrows) {
  const auto loops_for = [&](int links) {
    fv::Expr<Index> a = x % 5, b = x % 7;
    for (int k = 0; k < links; ++k) {
      const auto looped = stirred_each(a + b) % 7;
      std::tie(a, b) = std::pair(fv::where(a > k % 3, looped, a), fv::where(a > k % 3, looped + 1, b));
    }
    return loops_in(fv::explain(a + b));
  };
  EXPECT_LE(loops_for(8), 8);
  EXPECT_LE(loops_for(24), 26);
}

TEST_F(Guards, OfAChainOfFiltersCopyNone) {
  fv::Expr<Index> chain = fv::filter(x, x < 100);
  std::vector<Index> expected{3, 5};
  for (int k = 0; k < 12; ++k) {
    chain = stirred_each(chain) % 7;
    chain = fv::filter(chain, chain != 100 + k);
    for (Index& each : expected) each = on_host(each) % 7;
  }
  EXPECT_EQ(loops_in(fv::explain(chain)), 12);
  expect(is(chain, expected));
}

TEST_F(Guards, OfATextFunctionThatIsReadElsewhereHold) {
  const fv::Function<int(int, int)> divide({"a", "b"}, "return a / b;");
  const fv::Vector<int> d{0, 5};
  const auto quotient = divide(100, d);
  expect(is(fv::where(fv::repeat(d, 4) > 0, fv::repeat(quotient, 4), 0), {0, 0, 0, 0, 20, 20, 20, 20}));
}

TEST_F(Guards, ThatRunALoopThemselvesJoin) {
  const auto shared = stirred_each(x);
  fv::Expr<Index> total = x * 0;
  for (int k = 1; k <= 5; ++k) total = total + fv::where(stirred_each(x * 0 + k) > 0 && x < 100, shared, 0);
  EXPECT_EQ(loops_in(fv::explain(total)), 6);
  expect(is(total, {5 * on_host(3), 0, 5 * on_host(5)}));
}

TEST_F(Guards, ThatNeedTheirOwnLoopsResultStayExact) {
  const auto shared = stirred_each(x);
  const auto first = fv::where(x == 3, shared, 0);
  expect(is(fv::where(first + x == 5, shared, first), {on_host(3), 0, on_host(5)}),
         is(fv::where(x < 100, fv::where(shared > 0, shared + 1, shared), 0),
            {on_host(3) + 1, 0, on_host(5) + 1}));
}

TEST_F(Guards, BeforeAndAfterAScanStayApart) {
  const auto shared = stirred_each(x);
  const auto scanned = fv::inclusive_scan(fv::where(x == 3, shared, 1));
  expect(is(fv::where(scanned == on_host(3) + 2, shared, scanned), {on_host(3), on_host(3) + 1, on_host(5)}));
}

TEST_F(Guards, AnEndlessLoopStopsTheOtherElements) {
  const auto spin = [](auto start) {
    return fv::while_loop(
        start, [](auto state) { return state >= 0; }, [](auto state) { return (state + 1) & 0xFF; }, 1 << 18);
  };
  // Were each to take all its steps, that would be 10^11 and more.
  const auto spun = fv::map(fv::iota<int>(std::max<Index>(large_length(), 400'000)), spin);
  EXPECT_ERROR(fv::ValueError, spun.to_host(), "max_steps");
  EXPECT_ERROR(fv::ValueError, fv::sum(spun).get(), "max_steps");
  EXPECT_ERROR(fv::ValueError, fv::inclusive_scan(spun).to_host(), "max_steps");
  EXPECT_ERROR(fv::ValueError, fv::map(fv::inclusive_scan(fv::full<int>(400'000, 1)), spin).to_host(),
               "max_steps");
  const auto counted = fv::map(Indices{0, 7}, [](auto start) {
    return fv::while_loop(
        start, [](auto state) { return state < 5; }, [](auto state) { return state + 1; });
  });
  expect(is(counted, {5, 7}));
}

TEST_F(Guards, OfALoopInALoopOfNoSteps) {
  const auto nested = fv::map(Indices{2, 0, 1}, x, [](auto outer, auto inner) {
    return fv::fold(0, outer, Index{0}, [&](auto total, auto) { return total + stirred(inner); });
  });
  expect(is(nested, {2 * on_host(3), 0, on_host(5)}));
}

TEST_F(Guards, OfAMaskedScatterInPlace) {
  Indices target{3, endless, 5};
  const Indices places{0, 1, 2};
  fv::Expr<Index> update = fv::scatter(target, places, stirred_each(target[places]), x < 100);
  target = std::move(update);
  EXPECT_THAT(target.to_host(), testing::ElementsAre(on_host(3), endless, on_host(5)));
}

TEST_F(Guards, AConditionReadsNothingOutsideItsArray) {
  const Indices limits{1, 1, 2, 2, 3, 3};
  const auto counts = fv::tabulate(3, [&](auto i) {
    return fv::while_loop(
        Index{0}, [&](auto state) { return state < limits[2 * i + (state & 1)]; },
        [](auto state) { return state + 1; });
  });
  expect(is(fv::shift(counts, Index{1} << 36, 9), {9, 9, 9}), is(fv::shift(counts, 2, 9), {9, 9, 1}));
}

TEST_F(Guards, ABadReadFromAnEarlierKernelEndsItsLoop) {
  const fv::Scope unfused({.fuse = false});
  const auto stuck = fv::map(Indices{7}, [&](auto place) {
    return fv::while_loop(
        Index{0}, [](auto state) { return state < 10; }, [&](auto state) { return state + x[place]; },
        endless);
  });
  EXPECT_THROW(stuck.to_host(), fv::IndexError);
}

}  // namespace
