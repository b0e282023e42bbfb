// Generators, and the operations that only move elements.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

TEST(Generate, EachGenerator) {
  static_assert(std::is_same_v<decltype(fv::iota(4)), fv::Expr<Index>>);
  static_assert(std::is_same_v<decltype(fv::full(4, 1.5f)), fv::Expr<float>>);
  expect(is(fv::full(4, 1.5f), {1.5, 1.5, 1.5, 1.5}), is(fv::zeros<std::int16_t>(4), {0, 0, 0, 0}),
         is(fv::iota(4), {0, 1, 2, 3}), is(fv::iota<float>(4), {0, 1, 2, 3}),
         is(fv::sequence(4, 7), {7, 8, 9, 10}), is(fv::sequence(4, 1.0, -0.5), {1, 0.5, 0, -0.5}),
         is(fv::linspace(1.0, 2.5, 4), {1, 1.5, 2, 2.5}),
         is(fv::tabulate(4, [](auto i) { return i * i; }), {0, 1, 4, 9}),
         is(fv::tabulate(4, [](auto) { return 5; }), {5, 5, 5, 5}));
}

TEST(Generate, FullTakesAComputedValue) { expect(is(fv::full(2, fv::sum(fv::Vector<float>{1, 3})), {4, 4})); }

TEST(Generate, LinspaceHitsBothEndsAndNeverFalls) {
  for (const Index n : {2, 3, 50, 1'001}) {
    const auto points = fv::linspace(0.1f, 0.7f, n).to_host();
    EXPECT_EQ(points.front(), 0.1f);
    EXPECT_EQ(points.back(), 0.7f);
    EXPECT_TRUE(std::is_sorted(points.begin(), points.end()));
  }
  expect(is(fv::linspace(0.1f, 0.7f, 1), {0.1f}));
  expect(is(fv::linspace(0.1f, 0.7f, 0), {}));
  expect(is(fv::linspace(1.0f, infinity32, 3), {1.0f, infinity32, infinity32}));
}

TEST(Generate, ANegativeCountIsRefused) {
  EXPECT_ERROR(fv::ShapeError, fv::full(-7, 1), "full", "-7");
  EXPECT_ERROR(fv::ShapeError, fv::zeros<int>(-7), "-7");
  EXPECT_ERROR(fv::ShapeError, fv::iota(-7), "iota", "-7");
  EXPECT_ERROR(fv::ShapeError, fv::sequence(-7, 1), "sequence", "-7");
  EXPECT_ERROR(fv::ShapeError, fv::linspace(0.0, 1.0, -7), "linspace", "-7");
  EXPECT_ERROR(fv::ShapeError, fv::tabulate(-7, [](auto i) { return i; }), "tabulate", "-7");
}

TEST(RearrangeSweep, SameLengthMoves) {
  sweep(lengths(), [](Index n) {
    const auto host = random_values<std::uint32_t>(n, 1);
    const auto order = random_permutation(n, 2);
    const auto x = upload(host, 1);
    const Index k = n / 3;
    auto rotated = host, differences = host;
    std::rotate(rotated.begin(), rotated.begin() + k, rotated.end());
    std::adjacent_difference(host.begin(), host.end(), differences.begin());
    expect(is(fv::reverse(x), {host.rbegin(), host.rend()}), is(fv::rotate(x, k), rotated),
           is(fv::concat(fv::slice(x, k, n), fv::slice(x, 0, k)), rotated),
           is(fv::adjacent_difference(x), differences), is(x[upload(order)], picked(host, order)),
           is(fv::shift(x, 3, 9), table(n, [&](Index i) { return i < 3 ? 9 : host[i - 3]; })),
           is(fv::shift(x, -k, 9), table(n, [&](Index i) { return i + k < n ? host[i + k] : 9; })));
  });
}

TEST(RearrangeSweep, RepeatAndTile) {
  for (const Index k : {0, 1, 3, 64}) {
    sweep(lengths_up_to(medium_length() / 16), [&](Index n) {
      const auto host = random_values<std::int16_t>(n, 1);
      const auto x = upload(host);
      expect(is(fv::repeat(x, k), table(n * k, [&](Index i) { return host[i / k]; })),
             is(fv::tile(x, k), table(n * k, [&](Index i) { return host[i % n]; })));
    });
  }
}

TEST(Rearrange, IndicesOfAnyIntegerType) {
  const fv::Vector<float> x{10, 20, 30};
  static_assert(std::is_same_v<decltype(x[1]), fv::Val<float>>);
  expect(is(x[fv::Vector<std::uint8_t>{2, 2, 0, 1}], {30, 30, 10, 20}),
         is(fv::gather(x + 1, fv::Vector<std::int16_t>{1, 0, 1, 2}), {21, 11, 21, 31}),
         is(x[fv::Vector<std::uint64_t>{0, 0, 2, 1}], {10, 10, 30, 20}));
  expect(is(x[1], 20), is((x * 2)[std::size_t{2}], 60), is(x[fv::argmax(x) - 1], 20));
  expect(is(fv::Vector<float>()[fv::Vector<int>()], {}));
}

TEST(Rearrange, IndicesThatAreBools) {
  const fv::Vector<bool> flags = fv::iota(300) % 3 == 0;
  const fv::Vector<int> table{10, 20, 30};
  const auto index = fv::cast<Index>(flags);
  const auto either = [&](int if_set, int otherwise) {
    return fv::where(flags, if_set, otherwise).to_host();
  };
  expect(is(table[index], either(20, 10)));
  expect(is(table[index + 1], either(30, 20)));
  expect(is(table[fv::cast<std::uint8_t>(flags && flags[fv::iota(300)])], either(20, 10)));
  expect(is(fv::cast<int>(fv::group_by(flags).ids()), either(0, 1)));
  expect(is(fv::cast<int>(fv::index_of(fv::Vector<bool>{true, false}, flags)), either(0, 1)));
  expect(is(fv::scatter(table, index, fv::where(flags, 5, 4)), {4, 5, 30}));
}

TEST(Rearrange, SlicesWithSteps) {
  const auto host = random_values<int>(100, 1);
  const auto x = upload(host);
  for (const auto& bounds :
       {std::array<Index, 3>{0, 100, 2}, {1, 100, 3}, {5, 6, 7}, {5, 12, 7}, {5, 13, 7}, {100, 100, 2}}) {
    const auto [begin, end, step] = bounds;
    std::vector<int> expected;
    for (Index i = begin; i < end; i += step) expected.push_back(host[i]);
    expect(is(fv::slice(x, begin, end, step), expected));
  }
}

TEST(Rearrange, ViewsCompose) {
  const auto x = upload(table(20, [](Index i) { return static_cast<int>(i); }));
  const auto odd = fv::slice(x, 1, 20, 2);
  expect(is(fv::slice(fv::reverse(odd * 10), 1, 10, 3), {170, 110, 50}),
         is(fv::reverse(fv::reverse(fv::slice(odd, 2, 5))), {5, 7, 9}),
         is(fv::slice(fv::concat(odd, fv::Vector<int>(), x + 100, odd), 9, 31, 10), {19, 109, 119}),
         is(fv::slice(fv::shift(fv::tile(odd, 2), 1, -1), 0, 20, 8), {-1, 15, 11}),
         is(fv::column(fv::transpose(x, 5), 4, 1)[fv::iota(3)], {5, 6, 7}));
}

TEST(Rearrange, ShiftAndRotateAtTheirExtremes) {
  const fv::Vector<int> x{1, 2, 3};
  for (const Index k : {Index{3}, Index{-3}, Index{99}, std::numeric_limits<Index>::max(),
                        std::numeric_limits<Index>::min()}) {
    expect(is(fv::shift(x, k, 7), {7, 7, 7}));
  }
  expect(is(fv::shift(x, 0, 7), {1, 2, 3}), is(fv::rotate(x, 0), {1, 2, 3}), is(fv::rotate(x, 3), {1, 2, 3}));
}

TEST(Rearrange, AdjacentDifferencePassesTheLaterElementFirst) {
  const fv::Vector<int> x{1, 2, 3};
  expect(is(fv::adjacent_difference(x, [](auto later, auto earlier) { return later * 10 + earlier; }),
            {1, 21, 32}));
}

TEST(Rearrange, RowsColumnsAndTransposes) {
  for (const auto& shape : {std::pair<Index, Index>{1, 1}, {1, 9}, {9, 1}, {3, 5}, {67, 33}}) {
    const Index height = shape.first, width = shape.second;
    const auto host = random_values<float>(height * width, 1);
    const auto x = upload(host);
    expect(is(fv::row(x, width, height - 1), {host.end() - width, host.end()}));
    expect(is(fv::column(x, width, width / 2),
              table(height, [&](Index r) { return host[r * width + width / 2]; })));
    expect(is(fv::transpose(x, width),
              table(height * width, [&](Index i) { return host[i % height * width + i / height]; })));
  }
}

TEST(Rearrange, SlicesNeverClamp) {
  const auto x = fv::iota(23);
  EXPECT_ERROR(fv::ShapeError, fv::slice(x, 0, 24), "slice", "24", "23");
  EXPECT_ERROR(fv::ShapeError, fv::slice(x, -4, 5), "slice", "-4");
  EXPECT_ERROR(fv::ShapeError, fv::slice(x, 17, 11), "slice", "17", "11");
  EXPECT_ERROR(fv::ValueError, fv::slice(x, 1, 5, 0), "slice", "step", "0");
}

TEST(Rearrange, BadShapesAreRefusedWhereTheyAreBuilt) {
  const auto x = fv::iota(35);
  EXPECT_ERROR(fv::IndexError, x[41], "41", "35");
  EXPECT_ERROR(fv::IndexError, x[-4], "-4", "35");
  EXPECT_ERROR(fv::ShapeError, fv::repeat(x, -4), "repeat", "-4");
  EXPECT_ERROR(fv::ShapeError, fv::tile(x, -4), "tile", "-4");
  EXPECT_ERROR(fv::ShapeError, fv::transpose(x, 11), "transpose", "11", "35");
  EXPECT_ERROR(fv::ShapeError, fv::column(x, 0, 0), "column", "0");
  EXPECT_ERROR(fv::IndexError, fv::row(x, 7, 19), "row", "19");
  EXPECT_ERROR(fv::IndexError, fv::column(x, 7, 19), "column", "19");
}

}  // namespace
