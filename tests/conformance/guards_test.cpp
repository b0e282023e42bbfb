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
