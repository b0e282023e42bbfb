// Traced callables, what they may capture, their misuse, and loops.

#include <optional>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

fv::Val<int> twice(fv::Val<int> a) { return a + a; }

TEST(Callables, LambdasFunctionsAndFunctionObjects) {
  const fv::Vector<int> x{1, 5, 3}, y{4, 2, 3};
  const fv::Vector<float> z{0.5, 1.5, 2.5};
  expect(is(fv::map(x, twice), {2, 10, 6}), is(fv::map(x, y, std::minus<>{}), {-3, 3, 0}),
         is(fv::map(x, y, std::greater<>{}), {false, true, false}),
         is(fv::map(x, std::negate<>{}), {-1, -5, -3}), is(fv::map(x, y, fv::minimum), {1, 2, 3}),
         is(fv::map(x, [](auto) { return 1.5; }), {1.5, 1.5, 1.5}),
         is(fv::map(x, y, [](const auto&, const auto& b) { return b; }), {4, 2, 3}),
         is(fv::map(x, y, z, [](auto a, auto b, auto c) { return a * b + c; }), {4.5, 11.5, 11.5}));
}

TEST(Callables, AreTracedBeforeTheCallReturns) {
  int factor = 2;
  const auto doubled = fv::map(fv::Vector<int>{1, 2}, [&](auto a) { return a * factor; });
  factor = 100;
  expect(is(doubled, {2, 4}));
}

TEST(Callables, IndexAndSearchCapturedArraysAndUseCapturedValues) {
  const fv::Vector<int> edges{10, 20, 30}, x{5, 20, 25, 30};
  const auto squares = edges * edges;
  const auto top = fv::max(x);
  expect(
      is(fv::map(x, [&](auto a) { return squares[fv::lower_bound(edges, a)] + top; }), {130, 430, 930, 930}),
      is(fv::map(x, [&](auto a) { return fv::binary_search(edges, a); }), {false, true, false, true}),
      is(fv::map(x, [&](auto a) { return a + fv::sum(edges) + fv::length(edges); }), {68, 83, 88, 93}));
}

TEST(Callables, OperatorsAndComparatorsMayCaptureToo) {
  const fv::Vector<int> rank{2, 0, 3, 1}, x{0, 1, 2, 3, 1};
  const fv::Scalar<int> modulus = rank[2] + 4;
  expect(is(fv::sort(x, [&](auto a, auto b) { return rank[a] < rank[b]; }), {1, 1, 3, 0, 2}));
  expect(is(fv::inclusive_scan(x + 2, [&](auto a, auto b) { return a * b % modulus; }), {2, 6, 3, 1, 3}));
}

TEST(Callables, ArrayOperationsOnAParameterPointToFold) {
  const fv::Vector<int> x{1, 2, 3};
  EXPECT_ERROR(fv::ValueError, fv::map(x, [&](auto a) { return fv::sum(x * a); }), "fold");
  EXPECT_ERROR(fv::ValueError, fv::tabulate(3, [&](auto i) { return fv::sum(fv::slice(x, 0, i)); }), "fold");
  EXPECT_ERROR(fv::ValueError, fv::tabulate(3, [&](auto i) { return fv::sum(fv::iota(i)); }), "fold");
  EXPECT_ERROR(fv::ValueError, fv::map(x, [&](auto a) { return fv::reduce(x, a, std::plus<>{}); }), "fold");
  EXPECT_ERROR(fv::ValueError,
               fv::map(x, [&](auto a) { return fv::map(x, [&](auto b) { return a + b; })[0]; }), "fold");
  EXPECT_ERROR(fv::ValueError, fv::map(x, [](auto a) { return a.get(); }), "fold");
}

TEST(Callables, AParameterCannotLeaveItsCallable) {
  const fv::Vector<int> x{1, 2, 3};
  std::optional<fv::Val<int>> escaped;
  const auto copy = fv::map(x, [&](fv::Val<int> a) { return escaped.emplace(a); });
  EXPECT_ERROR(fv::ValueError, escaped->get(), "callable");
  EXPECT_ERROR(fv::ValueError, fv::evaluate(x + *escaped), "callable");
  EXPECT_ERROR(fv::ValueError, fv::evaluate(fv::map(x, [&](auto a) { return a + *escaped; })), "callable");
  expect(is(copy, {1, 2, 3}));
}

TEST(Callables, TheirOwnExceptionsPassThrough) {
  const fv::Vector<int> x{1, 2};
  EXPECT_ERROR(std::logic_error, fv::map(x, [](auto a) -> decltype(a) { throw std::logic_error("mine"); }),
               "mine");
  expect(is(fv::map(x, [](auto a) { return a * 2; }), {2, 4}));
}

TEST(Loops, FoldRunsInOrderBetweenItsBounds) {
  const auto digits = [](auto state, auto i) { return state * 10 + i; };
  const fv::Vector<Index> begin{1, 4, 7, -2}, end{5, 4, 2, 1};
  expect(is(fv::map(begin, end, [&](auto b, auto e) { return fv::fold(b, e, Index{9}, digits); }),
            {91234, 9, 9, 8790}));
  expect(is(fv::fold(1, 4, Index{0}, digits), 123));
}

TEST(Loops, EveryFieldOfTheStateAdvancesAtOnce) {
  const auto fibonacci = fv::tabulate(8, [](auto n) {
    return fv::get<0>(fv::fold(0, n, std::tuple(0, 1), [](auto state, auto) {
      auto [a, b] = state;
      return std::tuple(b, a + b);
    }));
  });
  const auto swapped = fv::tabulate(8, [](auto n) {
    return fv::get<0>(fv::fold(0, n, std::tuple(0, 1),
                               [](auto s, auto) { return std::tuple(fv::get<1>(s), fv::get<0>(s)); }));
  });
  expect(is(fibonacci, {0, 1, 1, 2, 3, 5, 8, 13}), is(swapped, {0, 1, 0, 1, 0, 1, 0, 1}));
}

TEST(Loops, NestedLoopsFindTheNearestCentreInOneKernel) {
  constexpr Index n = 777, centres = 5, width = 3;
  const auto p = whole_numbers<float>(n * width, -50, 50, 1),
             c = whole_numbers<float>(centres * width, -50, 50, 2);
  const auto points = upload(p), middles = upload(c, 1);
  const auto nearest = fv::tabulate(n, [&](auto i) {
    return fv::get<1>(fv::fold(0, centres, std::tuple(infinity32, Index{-1}), [&](auto best, auto k) {
      const auto distance = fv::fold(0, width, 0.f, [&](auto total, auto d) {
        return total + fv::square(points[i * width + d] - middles[k * width + d]);
      });
      auto [least, which] = best;
      return std::tuple(fv::minimum(least, distance), fv::where(distance < least, k, which));
    }));
  });
  EXPECT_EQ(fv::explain(nearest).kernel_count(), 1);
  expect(is(nearest, table(n, [&](Index i) -> Index {
              const auto distances = table(centres, [&](Index k) {
                float total = 0;
                for (Index d = 0; d < width; ++d) total += std::pow(p[i * width + d] - c[k * width + d], 2.f);
                return total;
              });
              return std::min_element(distances.begin(), distances.end()) - distances.begin();
            })));
}

TEST(Loops, AllPairsAddUpInTheOrderWritten) {
  const auto host = random_values<float>(130, 1);
  const auto x = upload(host);
  const auto pull = [](auto a, auto b) { return (b - a) / ((b - a) * (b - a) + 0.25f); };
  const auto forces = fv::map(x, [&](auto a) {
    return fv::fold(0, x.size(), 0.f, [&](auto total, auto j) { return total + pull(a, x[j]); });
  });
  EXPECT_EQ(fv::explain(forces).kernel_count(), 1);
  expect(is(forces, each(
                        [&](float a) {
                          return std::accumulate(host.begin(), host.end(), 0.f,
                                                 [&](float total, float b) { return total + pull(a, b); });
                        },
                        host)));
}

TEST(Loops, MandelbrotIsOneKernel) {
  constexpr int width = 41, height = 30, most = 50;
  const auto step = [](auto re, auto im) {
    return [=](auto state) {
      auto [x, y, steps] = state;
      return std::tuple(x * x - y * y + re, 2 * x * y + im, steps + 1);
    };
  };
  const auto inside = [=](auto state) {
    auto [x, y, steps] = state;
    return x * x + y * y <= 4 && steps < most;
  };
  const auto image = fv::tabulate(width * height, [&](auto i) {
    return fv::get<2>(
        fv::while_loop(std::tuple(0.f, 0.f, 0), inside, step(i % width / 16.f - 2, i / width / 16.f - 1)));
  });
  EXPECT_EQ(fv::explain(image).kernel_count(), 1);
  expect(is(image, table(width * height, [&](Index i) {
              const Index row = i / width;
              std::tuple state(0.f, 0.f, 0);
              while (inside(state)) state = step(i % width / 16.f - 2, row / 16.f - 1)(state);
              return std::get<2>(state);
            })));
}

TEST(Loops, WhileFaultsAfterMaxSteps) {
  const auto count_to = [](int end, Index max_steps) {
    return fv::map(fv::Vector<int>{0, end}, [=](auto last) {
      return fv::while_loop(
          0, [=](auto i) { return i != last; }, [](auto i) { return i + 1; }, max_steps);
    });
  };
  expect(is(count_to(77, 77), {0, 77}));
  EXPECT_ERROR(fv::ValueError, count_to(78, 77).to_host(), "while_loop", "max_steps", "77");
  EXPECT_ERROR(fv::ValueError, count_to(1, -4), "while_loop", "-4");
}

TEST(Loops, AnEndlessWhileStopsByDefault) {
  const auto endless = fv::while_loop(
      1, [](auto i) { return i != 0; }, [](auto i) { return i + 2; });
  EXPECT_ERROR(fv::ValueError, endless.get(), "while_loop", "16777216");
}

TEST(Loops, WorkHoistedFromALoopThatNeverRunsDoesNotFault) {
  const fv::Vector<int> weights{10, 20};
  const auto totals = fv::map(fv::Vector<int>{1, 99}, fv::Vector<int>{3, 0}, [&](auto which, auto times) {
    return fv::fold(0, times, 0, [&](auto total, auto) { return total + weights[which]; });
  });
  expect(is(totals, {60, 0}));
}

TEST(Loops, RunInsideAReductionsOperator) {
  const auto gcd = [](auto a, auto b) {
    return fv::get<0>(fv::while_loop(
        std::tuple(a, b), [](auto s) { return fv::get<1>(s) != 0; },
        [](auto s) { return std::tuple(fv::get<1>(s), fv::get<0>(s) % fv::get<1>(s)); }));
  };
  expect(is(fv::reduce(upload(whole_numbers<int>(medium_length(), 1, 999, 1)) * 42, 0, gcd), 42));
}

}  // namespace
