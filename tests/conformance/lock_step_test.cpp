// On the CPU, the elements of a pack go through their loops together.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

TEST(LockStep, LoopsThatEndTogetherAndApart) {
  const std::vector<int> weights{3, -1, 4, 1, 5};
  const fv::Vector<int> stored(weights);
  sweep({0, 1, 31, 32, 33, 64, 1000}, [&](Index n) {
    const std::vector<int> starts = table(n, [](Index i) { return static_cast<int>(i * 7 % 101) + 1; });
    const auto x = upload(starts, 1);
    const auto nested = fv::map(x, [&](auto start) {
      return fv::fold(0, 3, start, [&](auto outer, auto) {
        return fv::fold(0, 5, outer, [&](auto inner, auto j) { return (inner * stored[j] + start) & 1023; });
      });
    });
    const auto collatz = fv::get<1>(fv::map(x, [](auto start) {
      return fv::while_loop(
          std::tuple{start, 0}, [](auto state) { return fv::get<0>(state) != 1; },
          [](auto state) {
            const auto [value, steps] = state;
            return std::tuple{fv::where((value & 1) == 0, value >> 1, 3 * value + 1), steps + 1};
          });
    }));

    const std::vector<int> folded = each(
        [&](int start) {
          int state = start;
          for (int step = 0; step < 15; ++step) state = (state * weights[step % 5] + start) & 1023;
          return state;
        },
        starts);
    const std::vector<int> steps = each(
        [](int value) {
          int count = 0;
          for (; value != 1; ++count) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
          return count;
        },
        starts);
    for (const fv::Plan& plan : {fv::explain(nested), fv::explain(collatz), fv::explain(fv::sum(collatz))}) {
      EXPECT_EQ(plan.source(0).find("int lock_step = 1;") != std::string::npos, on_cpu());
    }
    expect(is(nested, folded), is(collatz, steps),
           is(fv::sum(collatz), std::accumulate(steps.begin(), steps.end(), Index{0})));
  });
}

}  // namespace
