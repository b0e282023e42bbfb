// Each pass of the planner, by what it prints. docs/architecture.md shows how to read that.

#include "support/passes.hpp"

#include <gmock/gmock.h>

#include "plan/import_graph.hpp"
#include "plan/lower.hpp"
#include "plan/print.hpp"
#include "plan/verify.hpp"
#include "support/errors.hpp"

namespace {

namespace fv = fusevec;
using namespace fusevec::plan;
using fv::test::after;
using testing::HasSubstr;
using testing::Not;

class Passes : public testing::Test {
 protected:
  template <class T>
  static fv::Vector<T> stored(fv::Index n = 100) {
    return fv::Vector<T>::uninitialized(n, fv::Device::cpu());
  }

  /// For `x = value`, which nothing else refers to.
  std::string after_assigning(const std::string& pass, fv::Expr<float> value) {
    const fv::detail::Fields roots = fv::detail::fields_of(std::move(value));
    const fv::detail::Ref* const destination = fv::detail::Access::refs(x).data();
    return fv::test::passes_of(fv::test::signature_of(roots, {&destination, 1})).at(pass);
  }

  static fv::Expr<float> looped(fv::Expr<float> values) {
    return fv::map(std::move(values), [](auto start) {
      return fv::fold(0, 3, start, [](auto state, auto) { return state * state; });
    });
  }

  fv::Vector<float> x = stored<float>(), y = stored<float>();
  fv::Vector<bool> m = stored<bool>();
  fv::Vector<int> i = stored<int>();
};

TEST_F(Passes, ChooseFormsKeepsOneOfEach) {
  const auto sorted = fv::sort(stored<int>(100'000));
  const auto chosen = [](const auto&... results) { return after("choose_forms", results...); };
  EXPECT_THAT(after("import_graph", sorted[5]), HasSubstr("Either"));
  EXPECT_THAT(chosen(sorted[5]), testing::AllOf(HasSubstr("Compact"), Not(HasSubstr("Either"))));
  EXPECT_THAT(chosen(sorted[5], sorted), Not(HasSubstr("Compact")));
  EXPECT_THAT(chosen(fv::group_by(i).sum(x)), Not(HasSubstr("Rint"))) << "the CPU has no need of digits";
}

TEST_F(Passes, ShareSortsLeavesOneThatNumbersItsKeys) {
  EXPECT_EQ(after("share_sorts", fv::sort(i), fv::sort_by_key(i, x).second, fv::sort_by_key(i, y).second),
            "t0: int64 = Length of e0\n"
            "t1: int32[d0] = Buffer e0\n"
            "t3: uint32 = Literal 0x0\n"
            "t4: RadixSort(t1, t3)\n"
            "t5: int32[d0] = Field 0(t4)\n"
            "t6: float[d0] = Buffer e3\n"
            "t8: uint32[d0] = Field 1(t4)\n"
            "t9: int64[d0] = Cast(t8)\n"
            "t10: bool = Literal 0x1\n"
            "t11: float[d0] = Read(t6, t9, t10)\n"
            "t12: float[d0] = Buffer e6\n"
            "t14: float[d0] = Read(t12, t9, t10)\n"
            "result t5\n"
            "result t11\n"
            "result t14\n");
}

TEST_F(Passes, ImportMergesEqualTermsButNotEqualNumbers) {
  EXPECT_EQ(after("import_graph", x * y + x * y),
            "t0: int64 = Length of e0\n"
            "t1: float[d0] = Buffer e0\n"
            "t2: float[d0] = Buffer e1\n"
            "t3: float[d0] = Multiply(t1, t2)\n"
            "t4: float[d0] = Add(t3, t3)\n"
            "result t4\n");
  EXPECT_EQ(after("import_graph", x * 2 + x * 2),
            "t0: int64 = Length of e0\n"
            "t1: float[d0] = Buffer e0\n"
            "t2: float = Argument e1\n"
            "t3: float[d0] = Multiply(t1, t2)\n"
            "t4: float = Argument e3\n"
            "t5: float[d0] = Multiply(t1, t4)\n"
            "t6: float[d0] = Add(t3, t5)\n"
            "result t6\n");
}

TEST_F(Passes, ImportMakesArraysOfWhatACallableComputes) {
  EXPECT_EQ(after("import_graph", fv::map(x, [](auto each) { return -each; })), after("import_graph", -x));
}

TEST_F(Passes, StageKeepsRowsAtHandButNotColumns) {
  const auto matrix = fv::reshape(x, {10, 10});
  const auto centred = [&](int axis) { return matrix - fv::max(matrix, fv::axis(axis), fv::keepdims); };
  EXPECT_THAT(after("stage", centred(1)), Not(HasSubstr("stage 1")));
  EXPECT_THAT(after("stage", centred(0)), HasSubstr("stage 1"));
  EXPECT_THAT(after("lower", centred(1)), HasSubstr("fold 0"));
}

TEST_F(Passes, PushFiltersMapsBeforeAFilter) {
  EXPECT_EQ(after("push_filters", -fv::filter(x, m)),
            "t0: int64 = Length of e0\n"
            "t1: bool[d0] = Buffer e0\n"
            "t2: int64 = Count(t1)\n"
            "t3: float[d0] = Buffer e2\n"
            "t5: float[d0] = Negate(t3)\n"
            "t7: float[d1] = Compact(t5, t1)\n"
            "result t7\n");
}

TEST_F(Passes, PushFiltersMasksAReduction) {
  EXPECT_EQ(after("push_filters", fv::sum(fv::filter(x, m))),
            "t0: int64 = Length of e0\n"
            "t1: bool[d0] = Buffer e0\n"
            "t3: float[d0] = Buffer e2\n"
            "t5: float = Literal 0x80000000\n"
            "t6: float = Parameter\n"
            "t7: float = Parameter\n"
            "t8: float = Add(t6, t7)\n"
            "t9: float[d0] = Select(t1, t3, t5)\n"
            "t10: Reduce(t9, t5, t6, t7, t8)\n"
            "t11: float = Field 0(t10)\n"
            "t12: float = Literal 0x0\n"
            "t13: float = Add(t11, t12)\n"
            "result t13\n");
}

TEST_F(Passes, FreeSoftmaxPutsTheSumInTheStageOfTheMaximum) {
  const auto total = fv::sum(fv::exp(x - fv::max(x)));
  EXPECT_THAT(after("import_graph", total), Not(HasSubstr("Field 1")));
  EXPECT_THAT(after("free_softmax", total), HasSubstr("Field 1"));
  EXPECT_THAT(after("stage", total), Not(HasSubstr("stage 1")));

  const auto other = fv::sum(fv::exp(x - fv::max(y)));
  EXPECT_EQ(after("free_softmax", other), after("import_graph", other));
}

TEST_F(Passes, GuardLoopsMasksTheValuesOfAScatterInPlace) {
  const std::string before = after_assigning("import_graph", fv::scatter(x, i, looped(y), m));
  const std::string guarded = after_assigning("guard_loops", fv::scatter(x, i, looped(y), m));
  const auto selects = [](const std::string& text) {
    int count = 0;
    for (std::size_t at = 0; (at = text.find("float[d0] = Select", at + 1)) != std::string::npos;) ++count;
    return count;
  };
  EXPECT_EQ(selects(before), 0) << before;
  EXPECT_EQ(selects(guarded), 1) << guarded;

  const auto copying = fv::scatter(x, i, looped(y), m);
  EXPECT_EQ(after("guard_loops", copying), after("import_graph", copying));
}

TEST_F(Passes, FindUsesTellsHowEachTermIsRead) {
  const auto product = x * y;
  EXPECT_EQ(after("import_graph", fv::where(m, product, -product)),
            "t0: int64 = Length of e0\n"
            "t1: bool[d0] = Buffer e0\n"
            "t2: float[d0] = Buffer e1\n"
            "t3: float[d0] = Buffer e2\n"
            "t4: float[d0] = Multiply(t2, t3)\n"
            "t5: float[d0] = Negate(t4)\n"
            "t6: float[d0] = Select(t1, t4, t5)\n"
            "result t6\n");
  EXPECT_EQ(after("find_uses", fv::where(m, product, -product)),
            "t0: shared\n"
            "t2: discardable\n"
            "t3: discardable\n"
            "t4: shared discardable\n"
            "t5: discardable\n"
            "t6: root\n");
  EXPECT_THAT(after("find_uses", fv::reverse(product)), HasSubstr("t3: elsewhere"));
  EXPECT_THAT(after("find_uses", fv::scatter(product, i, y)), HasSubstr("t3: in_memory"));
}

TEST_F(Passes, OrderOverwritesStoresWhatReadsTheBase) {
  EXPECT_EQ(after_assigning("order_overwrites", fv::scatter(x, i, fv::reverse(x))), "t12: after t6\n");
  EXPECT_EQ(after_assigning("order_overwrites", fv::scatter(x, i, fv::reverse(y))), "");
  EXPECT_EQ(after("order_overwrites", fv::scatter(x, i, fv::reverse(x))), "");
}

TEST_F(Passes, MarkComputesOnlyCostlyTermsOnce) {
  EXPECT_EQ(after("mark", -x + fv::reverse(-x)), "");
  EXPECT_EQ(after("mark", fv::exp(x) + fv::reverse(fv::exp(x))), "t2: Costly\n");
  EXPECT_EQ(fv::test::passes_of(fv::test::signature_for(-x + y), false).at("mark"),
            "t2: Unfused\n"
            "t4: Unfused\n");
}

TEST_F(Passes, MarkSaysWhyElseATermIsComputedOnce) {
  EXPECT_THAT(after("mark", fv::scatter(-x, i, y)), HasSubstr("t2: InMemory"));
  EXPECT_THAT(after_assigning("mark", fv::scatter(x, i, fv::reverse(x))), HasSubstr("t6: BeforeOverwrite"));
  const auto negated = [](fv::Expr<float> value, int times) {
    while (times-- > 0) value = -value;
    return value;
  };
  EXPECT_THAT(after("mark", negated(x, 200)), HasSubstr("TooLarge"));
  // Only the last term, the `where` itself, is marked.
  EXPECT_THAT(after("mark", fv::where(m, negated(looped(x), 200), 0)), Not(HasSubstr("TooLarge\nt")));
  EXPECT_THAT(after("mark", fv::where(m, negated(looped(x), 5'000), 0)), HasSubstr("TooDeep"));
}

TEST_F(Passes, StageWaitsOnlyForWhatMustBeComplete) {
  EXPECT_EQ(after("stage", -fv::inclusive_scan(x)),
            "t6: stage 0 over d0\n"
            "t8: stage 0 over d0\n");
  EXPECT_EQ(after("stage", fv::reverse(fv::inclusive_scan(x))),
            "t6: stage 0 over d0\n"
            "t10: stage 1 over d0, after OtherPositions of t7\n");
}

TEST_F(Passes, StageMovesAScanToItsReader) {
  EXPECT_EQ(after("stage", fv::inclusive_scan(x) / fv::sum(x)),
            "t6: stage 1 over d0\n"
            "t11: stage 0 over d0\n"
            "t15: stage 1 over d0, after Total of t12\n");
}

TEST_F(Passes, GroupGathersByDomain) {
  EXPECT_EQ(after("group", -x, -y, -stored<float>(7)),
            "g0: t2, t4 over d0, ends OtherLength\n"
            "g1: t7 over d1, ends Complete\n");
}

TEST_F(Passes, GroupRecordsWhyEachEnds) {
  EXPECT_THAT(after_assigning("group", fv::scatter(x, i, fv::reverse(x))),
              HasSubstr("ends Overwritten of t6"));
  EXPECT_THAT(after("group", fv::sort(i), -x), HasSubstr("ends StandsAlone"));
  EXPECT_THAT(after("group", fv::sum(x) + fv::sum(stored<float>(7))), Not(HasSubstr("OtherLength")));
  fv::Expr<float> total = x;
  for (int k = 0; k < 300; ++k) total = total + stored<float>();
  EXPECT_THAT(after("group", total), HasSubstr("ends Full"));
}

TEST_F(Passes, AssignSlotsStoresOnlyWhatALaterGroupReads) {
  EXPECT_EQ(after("assign_slots", fv::sum(fv::inclusive_scan(x))),
            "t1: input m1\n"
            "t14: stored m0\n");
  EXPECT_THAT(after("assign_slots", fv::sort(fv::filter(x, m))), HasSubstr("g1: waits for the length of d1"));
}

TEST_F(Passes, LowerBuildsAKernel) {
  EXPECT_EQ(after("lower", fv::sum(x * y)),
            "reduce over d0: reads [m2, m1], writes [m0]\n"
            "v3: int64 = argument p0\n"
            "v4: float = left 0\n"
            "v5: float = right 0\n"
            "v6: float = Add(v4, v5)\n"
            "v7: float = load p1\n"
            "v8: float = load p2\n"
            "v9: float = Multiply(v7, v8)\n"
            "v10: float = constant 0x80000000\n"
            "v11: float = total 0\n"
            "v12: float = constant 0x0\n"
            "v13: float = Add(v11, v12)\n"
            "main: reduce v9 from v10 by v6\n"
            "finish: store v13 to p3\n");
}

TEST_F(Passes, PlanMemoryReusesAndReleases) {
  EXPECT_EQ(after_assigning("plan_memory", -x), "map over d0: reads [m1], writes [m0 in place of m1]\n");
  EXPECT_EQ(after_assigning("plan_memory", fv::reverse(x)), "map over d0: reads [m1], writes [m0]\n");
  EXPECT_EQ(after("plan_memory", fv::reverse(fv::inclusive_scan(x))),
            "scan over d0: reads [m2], writes [m1]\n"
            "map over d0: reads [m1], writes [m0], releases [m1]\n");
}

TEST_F(Passes, GiveNamesSaysWhatEachStepComputes) {
  const Plan plan = make_plan(fv::test::signature_for(x / fv::count(m)), {}, {});
  ASSERT_EQ(plan.steps.size(), 2);
  EXPECT_EQ(plan.steps.front().name, "count(in1)");
  EXPECT_EQ(plan.steps.front().awaited, "tmp0");
  EXPECT_EQ(plan.steps.back().name, "in0 / cast(tmp0)");
}

/// The passes of `x / sum(x)`, run one by one.
class ByHand : public Passes {
 protected:
  Program program = import_graph(fv::test::signature_for(x / fv::sum(x)));
  Uses uses = find_uses(program);
  Marks marks = mark(program, uses, {}, {}, false);
  Placements placements = stage(program, marks);
  Groups groups = group(program, marks, placements, true);
  Storage storage = assign_slots(program, marks, groups);
  Step last = lower({program, marks, groups, storage}, GroupId(1), {});
  TermId result = program.roots.front().term;
};

TEST_F(ByHand, AGroupIsLoweredAlone) {
  EXPECT_THAT(after("lower", x / fv::sum(x)), testing::EndsWith(print(last)));
}

#define EXPECT_REFUSED(what, ...) EXPECT_ERROR(fv::InternalError, verify(__VA_ARGS__), what, "please report")

TEST_F(ByHand, EachVerifierRefusesAPlantedMistake) {
  Program cyclic = program;
  cyclic.terms[result].operands.front() = result;
  EXPECT_REFUSED("comes before its operand", cyclic);

  uses[program[result].source()].live = false;
  EXPECT_REFUSED("is not live", program, uses);

  EXPECT_REFUSED("overwrites nothing", program, Overwrites{{result, {}}});

  Marks unmarked = marks;
  unmarked[groups.all[GroupId(0)].units.front()].why_once = Once::No;
  EXPECT_REFUSED("must be computed once", program, unmarked);

  placements[result].stage = 0;
  EXPECT_REFUSED("is placed before", program, marks, placements);

  groups.of[result] = none;
  EXPECT_REFUSED("is in no group", program, marks, groups);

  Plan plan{.slots = storage.slots, .steps = {last}};
  EXPECT_REFUSED("is read when it holds nothing", plan);

  storage.slots[storage.homes[result].value].type = Type::I8;
  EXPECT_REFUSED("does not fit", program, storage);

  auto& kernel = std::get<Launch>(last.action).kernel;
  kernel.finish.stores = kernel.main.stores;
  EXPECT_REFUSED("is not known in the phase", last);
}

}  // namespace
