// Shapes, broadcasting, views, selections and writes. tests/numpy compares many more with NumPy.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using fv::axis, fv::every, fv::none, fv::range, fv::Shape;

fv::Vector<int> counting(const Shape& shape) {
  return fv::reshape(fv::iota<int>(shape.element_count()), shape);
}

TEST(Shapes, AreValues) {
  const Shape shape{2, std::size_t{3}, 4L};
  EXPECT_EQ(std::tuple(shape.rank(), shape[0], shape[-1], shape.element_count()), std::tuple(3, 2, 4, 24));
  EXPECT_EQ(printed(shape) + printed(Shape{}), "(2, 3, 4)()");
  EXPECT_NE(shape, (Shape{2, 3}));
  EXPECT_EQ(std::span(shape).size(), 3);
  EXPECT_ERROR(fv::ShapeError, shape[3], "3", "(2, 3, 4)");
  EXPECT_ERROR(fv::ShapeError, (Shape{1, 1, 1, 1, 1, 1, 1, 1, 1}), "9 axes", "8");
}

TEST(Shapes, ComeFromEveryGenerator) {
  const Shape shape{2, 3};
  fv::Rng rng(1);
  EXPECT_EQ(fv::zeros<int>({2, 3}).shape(), shape);
  EXPECT_EQ(fv::zeros<int>({6}).shape(), Shape{6});
  EXPECT_EQ(fv::Vector<int>({2, 3}).shape(), Shape{2});
  EXPECT_EQ(fv::Vector<int>({1, 2, 3, 4, 5, 6}, {2, 3}).shape(), shape);
  EXPECT_EQ(fv::Vector<int>::uninitialized(shape).shape(), shape);
  EXPECT_EQ(rng.integers<int>(shape, 0, 9).shape(), shape);
  EXPECT_EQ(fv::Rng(3).normal<float>({2, 3}).to_host(), fv::Rng(3).normal<float>(6).to_host());
  expect(is(fv::full(shape, 7), {7, 7, 7, 7, 7, 7}), is(fv::eye<float>(2), {1, 0, 0, 1}),
         is(fv::tabulate({2, 3}, [](auto i, auto j) { return 10 * i + j; }), {0, 1, 2, 10, 11, 12}),
         is(fv::tabulate(Shape{2, 1, 3}, [](auto... each) { return (each + ...); }), {0, 1, 2, 1, 2, 3}));
  EXPECT_ERROR(fv::ShapeError, fv::tabulate(shape, [](auto i) { return i; }), "1 indices", "(2, 3)");
  EXPECT_ERROR(fv::ShapeError, fv::zeros<int>({2, -3}), "zeros", "(2, -3)");
  EXPECT_ERROR(fv::ValueError, fv::zeros<int>({Index{1} << 40, Index{1} << 40}), "2^48");
  EXPECT_ERROR(fv::ShapeError, fv::Vector<int>({1, 2, 3}, {2, 2}), "(3)", "(2, 2)");
}

TEST(Shapes, SurviveEvaluationCopiesAndTransfers) {
  fv::Vector<int> v = counting({2, 3}) + 1;
  const fv::Vector<int> copy = v;
  v.mutable_data();
  EXPECT_EQ(v.shape(), copy.to(fv::Device::cpu()).shape());
  EXPECT_EQ(std::tuple(v.rank(), v.extent(0), v.extent(-1), v.size()), std::tuple(2, 2, 3, 6));
  const auto doubled = v * 2;
  const auto [wide, flat] = fv::evaluate(doubled, fv::flatten(doubled));
  EXPECT_EQ(std::pair(wide.rank(), flat.rank()), std::pair(2, 1));
  v = fv::transpose(v);
  EXPECT_EQ(v.shape(), (Shape{3, 2}));
  EXPECT_THAT(v.to_host(), testing::ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST(Broadcasting, FollowsNumPyButForTwoVectors) {
  const fv::Vector<int> x = counting({2, 3}), row{10, 20, 30}, column({100, 200}, {2, 1});
  expect(is(x + row + column, {110, 121, 132, 213, 224, 235}),
         is(fv::where(column > 100, row, x), {0, 1, 2, 10, 20, 30}),
         is(fv::map(row, column, [](auto a, auto b) { return a + b; }), {110, 120, 130, 210, 220, 230}),
         is(fv::get<1>(fv::zip(x, column)), {100, 100, 100, 200, 200, 200}),
         is(row + fv::sum(row, axis(0)), {70, 80, 90}));
  EXPECT_EQ((counting({1, 1}) + counting({0, 1})).shape(), (Shape{0, 1}));
  EXPECT_ERROR(fv::ShapeError, counting({2, 1}) + counting({0, 1}), "(2, 1)", "(0, 1)");
  EXPECT_ERROR(fv::ShapeError, x + counting({3, 2}), "add", "(2, 3)", "(3, 2)");
  EXPECT_ERROR(fv::ShapeError, x + counting({6}), "(2, 3)", "(6)");
  EXPECT_ERROR(fv::ShapeError, row + counting({1}), "3", "1");
}

TEST(Broadcasting, NeverGrowsACompoundAssignment) {
  fv::Vector<int> x = counting({2, 3}), row{1, 1, 1};
  const int* before = x.data();
  x += row;
  EXPECT_EQ(x.data(), before);
  EXPECT_ERROR(fv::ShapeError, row += x, "(3)", "(2, 3)");
  expect(is(x, {1, 2, 3, 4, 5, 6}), is(row, {1, 1, 1}));
}

TEST(Shapes, AboveRank1AreFlatOrRefused) {
  const fv::Vector<int> x = counting({2, 3});
  expect(is(fv::sum(x), 15), is(fv::argmax(x), 5), is(fv::filter(x, x > 2), {3, 4, 5}),
         is(fv::bincount(x / 3, 2), {3, 3}), is(fv::reverse(x), {5, 4, 3, 2, 1, 0}),
         is(fv::cumsum(x), {0, 1, 3, 6, 10, 15}));
  EXPECT_EQ(fv::rotate(x, 1).shape(), x.shape());
  EXPECT_EQ(fv::cumsum(x).rank() + fv::repeat(x, 2).rank(), 2);
  EXPECT_EQ(counting({9})[x].shape(), x.shape());
  EXPECT_ERROR(fv::ShapeError, x[1], "axis", "flatten", "(2, 3)");
  EXPECT_ERROR(fv::ShapeError, fv::slice(x, 0, 1), "axis", "flatten");
  EXPECT_ERROR(fv::ShapeError, fv::sort(x), "axis", "flatten");
  EXPECT_ERROR(fv::ShapeError, fv::dot(x, x), "axis", "flatten");
  EXPECT_ERROR(fv::ShapeError, fv::inclusive_scan(x), "axis", "flatten");
  EXPECT_ERROR(fv::ShapeError, fv::filter(x, counting({3, 2}) > 0), "(2, 3)", "(3, 2)");
}

TEST(Views, KeepTrackOfTheirOrder) {
  const fv::Vector<int> x = counting({3, 4});
  expect(is(fv::flatten(fv::transpose(counting({3, 3}))), {0, 3, 6, 1, 4, 7, 2, 5, 8}),
         is(fv::sum(fv::transpose(x)(range(0, 2)), axis(0)), {1, 9, 17}),
         is(fv::reshape(fv::transpose(x), {2, -1})(1, every), {2, 6, 10, 3, 7, 11}),
         is(fv::windows(counting({4}), 2, axis(0)), {0, 1, 1, 2, 2, 3}),
         is((x + counting({4}))(range(1, none), range(none, none, -2)), {10, 6, 14, 10}));
  EXPECT_EQ(fv::explain(fv::reshape(x, {-1, 2}), fv::transpose(fv::transpose(x)), fv::expand_dims(x, axis(0)))
                .kernel_count(),
            0);
  EXPECT_ERROR(fv::ShapeError, fv::reshape(x, {5, -1}), "(3, 4)", "(5, -1)");
  EXPECT_ERROR(fv::ShapeError, fv::permute(x, {0, 0}), "twice", "(3, 4)");
  EXPECT_ERROR(fv::ShapeError, fv::squeeze(x, axis(0)), "(3, 4)");
  EXPECT_ERROR(fv::ShapeError, fv::broadcast_to(x, {4, 4}), "(3, 4)", "(4, 4)");
  EXPECT_ERROR(fv::ShapeError, fv::split(x, 2, axis(0)), "2 equal parts", "(3, 4)");
  EXPECT_ERROR(fv::ShapeError, fv::sum(x, axis(2)), "axis 2", "(3, 4)");
  EXPECT_ERROR(fv::ShapeError, fv::cumsum(x, axis(2)), "cumsum", "axis 2");
}

TEST(Views, TransposeAcrossTheEdgesOfTiles) {
  for (const auto& [rows, width] : {std::pair<Index, Index>{17, 64}, {64, 17}, {65, 130}, {128, 128}}) {
    const fv::Vector<int> x = counting({2, rows, width});
    const auto turned = table(x.size(), [rows = rows, width = width](Index i) {
      return static_cast<int>(i / (rows * width) * rows * width + i % rows * width + i / rows % width);
    });
    expect(is(fv::transpose(x), turned));
    const fv::Vector<double> wide = fv::cast<double>(x);
    expect(is(fv::cast<int>(fv::transpose(wide) * 2) - fv::transpose(x), turned));
  }
  EXPECT_THAT(printed(fv::explain(fv::transpose(counting({64, 64})))), testing::HasSubstr("tiles"));
}

TEST(Selections, OfIntegersGiveACheckedVal) {
  const fv::Vector<int> x = counting({2, 3});
  const fv::Vector<Index> places{1, 3, -1};
  expect(is(x(1, -1), 5), is(x(places[0], 0), 3), is(x(1, 2, fv::ellipsis)(), 5),
         is(x(every, places[0]), {1, 4}), is(fv::tabulate(2, [&](auto i) { return x(i, i + 1); }), {1, 5}));
  EXPECT_ERROR(fv::IndexError, x(0, 3), "index 3", "axis 1", "(2, 3)");
  EXPECT_ERROR(fv::IndexError, x(0, places[1]).get(), "index 3", "extent 3");
  EXPECT_ERROR(fv::IndexError, x(places[2], every).to_host(), "index -1", "extent 2");
  EXPECT_ERROR(fv::IndexError, fv::take(x, places, axis(1)).to_host(), "extent 3");
  EXPECT_ERROR(fv::IndexError, fv::take(x, {2}, axis(0)).to_host(), "index 2", "extent 2");
  EXPECT_ERROR(fv::ShapeError, x(1), "ellipsis", "(2, 3)");
  EXPECT_ERROR(fv::ShapeError, x(every, every, every), "too many", "(2, 3)");
  EXPECT_ERROR(fv::ValueError, x(range(0, 1, 0)), "step", "(2, 3)");
}

TEST(Writes, ActAsIfTheirValuesFinishedFirst) {
  fv::Vector<int> v = counting({4, 4});
  const auto corner = range(0, 3);
  v.write(fv::at(corner, corner), fv::transpose(v(corner, corner)));
  expect(is(v, {0, 4, 8, 3, 1, 5, 9, 7, 2, 6, 10, 11, 12, 13, 14, 15}));
}

TEST(Writes, WorkInPlaceAndCostTheElementsWritten) {
  fv::Vector<int> v = fv::zeros<int>({300, 300});
  const int* before = v.data();
  v.write(fv::at(7, every), counting({300}));
  v.write(fv::at(range(0, 200), every), v(range(0, 200), every) + 1);
  v.write(fv::at(every, 0), v(7, every));
  EXPECT_EQ(v.data(), before);
  expect(is(v(7, 5), 6), is(v(299, 0), 300), is(v(200, 1), 0));

  const fv::Vector<int> shared = v;
  v.write(fv::at(0, 1), 9);
  expect(is(v(0, 1), 9), is(shared(0, 1), 1));
}

TEST(Writes, ByPositionKeepRankZero) {
  fv::Vector<int> v({1}, Shape{});
  v.set(0, 5);
  EXPECT_EQ(v.rank(), 0);
  v.write(0, {6});
  expect(is(v(), 6));
}

TEST(Writes, ThatAreBadWriteNothing) {
  fv::Vector<int> v = counting({2, 3});
  const fv::Vector<int> bad{2};
  EXPECT_ERROR(fv::ShapeError, v.write(fv::at(0, every), counting({2})), "write", "(2)", "(3)");
  EXPECT_ERROR(fv::IndexError, v.write(fv::at(2, every), 1), "index 2", "(2, 3)");
  EXPECT_ERROR(fv::IndexError, (v.write(fv::at(bad[0], every), 9), fv::synchronize()), "index 2");
  expect(is(v, {0, 1, 2, 3, 4, 5}));
}

TEST(Writes, OfAStencilTakeOneKernelThatNeverDivides) {
  const auto in = range(1, -1), low = range(0, -2), high = range(2, none);
  for (const Index n : {5, 130}) {
    fv::Vector<int> u = fv::square(counting({n, n + 1}));
    const std::vector<int> old = u.to_host();
    const auto average = (u(low, in) + u(high, in) + u(in, low) + u(in, high)) / fv::literal(4);
    const std::string source = fv::explain(fv::update(u, fv::at(in, in), average)).source(0);
    EXPECT_EQ(source.find("quotient(", source.rfind("struct Fused {")), std::string::npos);
    const Meter meter;
    u.write(fv::at(in, in), average);
    EXPECT_EQ(meter.launches(), 1);
    expect(is(
        u, table(u.size(), [&](Index i) {
          const bool border = i / (n + 1) % (n - 1) == 0 || i % (n + 1) % n == 0;
          return border
                     ? old[i]
                     : static_cast<int>((0U + old[i - 1] + old[i + 1] + old[i - n - 1] + old[i + n + 1])) / 4;
        })));
  }
}

TEST(Shapes, HaveBordersOfEveryWidth) {
  constexpr Index width = 70;
  const fv::Vector<int> x = counting({3, width});
  for (const Index by : {-99, -70, -33, -16, -2, 2, 15, 16, 17, 48, 69}) {
    expect(is(fv::shift(x, by, -1, axis(1)), table(x.size(), [&](Index i) {
                return i % width - by >= 0 && i % width - by < width ? static_cast<int>(i - by) : -1;
              })));
  }
}

TEST(RowsThatDependOnData, StayOnTheDeviceUntilTheyMove) {
  const fv::Vector<int> x = counting({4, 3}), bias{100, 200, 300};
  const auto kept = fv::filter(x, x(every, 0) != 3, axis(0));
  const auto centred = kept + bias - fv::max(kept, axis(1), fv::keepdims);
  const Meter meter;
  const fv::Vector<int> stored = centred;
  const fv::Vector<Index> totals = fv::sum(fv::reshape(stored, {-1, 3})(every, range(1, none)), axis(1));
  EXPECT_EQ(std::pair(stored.rank(), stored.extent(1)), std::pair(2, Index{3}));
  EXPECT_EQ(meter.host_waits(), 0);
  EXPECT_LE(fv::explain(centred).kernel_count(), 2);
  expect(is(totals, {499, 499, 499}), is(fv::transpose(kept), {0, 6, 9, 1, 7, 10, 2, 8, 11}),
         is(fv::sum(kept, axis(0)), {15, 18, 21}), is(kept(-1, 0), 9));
  EXPECT_EQ(stored.shape(), (Shape{3, 3}));
  EXPECT_EQ(kept(every, range(0, 0)).shape(), (Shape{3, 0}));
  EXPECT_EQ(fv::take(kept, fv::Vector<int>{}, axis(1)).shape(), (Shape{3, 0}));

  const auto one = fv::filter(x, x(every, 0) == 3, axis(0));
  EXPECT_THROW((one + x).to_host(), fv::ShapeError);
  EXPECT_ERROR(fv::IndexError, one(1, 0).get(), "index 1", "extent 1");
}

TEST(RowsThatDependOnData, NeverBroadcastAs1) {
  fv::Vector<int> x = counting({4, 3});
  const fv::Vector<int> v{5, 6, 7};
  const auto one = fv::filter(v, v == 6);
  EXPECT_ERROR(fv::ShapeError, x + one, "(1)", "(4, 3)", "depends on data");
  EXPECT_ERROR(fv::ShapeError, x.write(fv::at(0, every), one), "(1)", "(3)", "depends on data");
  EXPECT_ERROR(fv::ShapeError, fv::broadcast_to(one, {2, 2}), "(1)", "(2, 2)", "depends on data");
  expect(is((x + fv::filter(v, v > 0))(1, every), {8, 10, 12}), is(fv::broadcast_to(one, {2, 1}), {6, 6}));

  fv::Vector<int> two = fv::filter(x, x(every, 0) < 6, axis(0));
  const fv::Vector<int> shared = two;
  two.mutable_data();
  EXPECT_ERROR(fv::ShapeError, two + x, "(2, 3)", "(4, 3)");
}

TEST(Views, TakeAnyIntegerType) {
  const fv::Vector<int> x = counting({2, 3});
  const std::size_t zero = 0, one = 1, three = 3;
  expect(is(fv::permute(x, {one, zero}), {0, 3, 1, 4, 2, 5}),
         is(fv::permute(x, std::vector{1, 0}), {0, 3, 1, 4, 2, 5}),
         is(fv::borrow(x.data(), {three, 2}, {one, three}, x.device()), {0, 3, 1, 4, 2, 5}));
  EXPECT_ERROR(fv::IndexError, fv::take(x, -1, axis(0)), "index -1", "(2, 3)");
}

TEST(Records, WorkInEveryShape) {
  using Pair = std::tuple<int, double>;
  fv::Vector<Pair> x = fv::zip(counting({2, 2}) % 2, fv::cast<double>(counting({2, 1})));
  x.write(fv::at(0, 0), Pair{5, 0.5});
  expect(is(fv::transpose(x), {{5, 0.5}, {0, 1}, {1, 0}, {1, 1}}),
         is(fv::max(x, axis(0)), {{5, 0.5}, {1, 1}}),
         is(fv::sort(x, axis(1)), {{1, 0}, {5, 0.5}, {0, 1}, {1, 1}}), is(x(1, 1), {1, 1}),
         is(fv::pad(x, 1, 0, Pair{}, axis(1))(0, every), {{0, 0}, {5, 0.5}, {1, 0}}));
}

TEST(Printing, NestsAndAbbreviatesRows) {
  EXPECT_EQ(printed(counting({2, 2}) * 5), "[[ 0,  5],\n [10, 15]]");
  EXPECT_EQ(printed(counting({2, 1, 2})), "[[[0, 1]],\n\n [[2, 3]]]");
  EXPECT_EQ(printed(fv::sum(counting({4}), axis(0))) + printed(counting({3, 0})), "6[]");
  EXPECT_EQ(printed(counting({2, 501})),
            "[[   0,    1,    2, ...,  498,  499,  500],\n [ 501,  502,  503, ...,  999, 1000, 1001]]");
}

TEST(Borrowing, TakesStridesAndNeverCopies) {
  const fv::Vector<int> memory = counting({6});
  const fv::Device device = memory.device();
  const Meter meter;
  const auto rows = fv::borrow(memory.data(), {2, 3}, device);
  const auto backwards = fv::borrow(memory.data() + 5, {3, 2}, {-1, -3}, device);
  EXPECT_EQ(meter.bytes_live() + meter.launches(), 0);
  expect(is(rows(1, every), {3, 4, 5}), is(backwards, {5, 2, 4, 1, 3, 0}),
         is(fv::borrow(memory.data(), {2, 2}, {0, 2}, device), {0, 2, 0, 2}));
  EXPECT_ERROR(fv::ShapeError, fv::borrow(memory.data(), {2, 3}, {1}, device), "(2, 3)", "stride");
  EXPECT_ERROR(fv::ValueError, fv::borrow(memory.data(), {2, 3}, {INT64_MIN, 1}, device), "2^48");
}

TEST(Plans, ShowNamesShapesNumbersAndOperations) {
  const fv::Vector<int> x = counting({2, 3}), sorted{1, 4};
  const auto found = [&](const fv::Expr<int>& needles) { return fv::lower_bound(sorted, needles * 7) + x; };
  const fv::Plan plan = fv::explain(fv::named(found(fv::named(x, "weights")), "places"));
  EXPECT_TRUE(contains(printed(plan), {"weights: int32[2, 3]", "places: int64[2, 3]", "lower_bound("}));
  EXPECT_EQ(plan.source(0), fv::explain(found(x)).source(0));
  EXPECT_TRUE(contains(printed(fv::explain(fv::sum(x * 7, axis(1)))), {"sum(", "in0 * 7", "int64[2]"}));
  const auto floats = fv::cast<float>(x);
  EXPECT_TRUE(contains(printed(fv::explain(floats - fv::mean(floats, axis(1), fv::keepdims))),
                       {"cast(in0) - mean(cast(in0))"}));
  EXPECT_TRUE(contains(fv::explain(fv::named(x, "a \"b\"") + 1).to_dot(), {R"(a \"b\")"}));
}

TEST(Profiles, GiveEachStepItsRealLength) {
  const fv::Vector<int> x = counting({1'000});
  const fv::Profile profile = fv::profile(fv::inclusive_scan(fv::filter(x, x < 10)));
  ASSERT_EQ(profile.steps.size(), 2);
  EXPECT_EQ(std::pair(profile.steps[0].elements, profile.steps[1].elements),
            std::pair(Index{1'000}, Index{10}));
  EXPECT_EQ(profile.steps[1].bytes, 88);
  EXPECT_EQ(profile.seconds, profile.steps[0].seconds + profile.steps[1].seconds);
  EXPECT_TRUE(contains(printed(profile), {"GB/s", "filter(", "in all"}));
}

TEST(NewArithmetic, FloorsWrapsAndCompares) {
  const fv::Vector<int> a{7, -7, 7, -7, 6, 5}, b{3, 3, -3, -3, -3, 0};
  const fv::Vector<float> x{-1, 4, infinity32};
  expect(is(fv::mod(a, b), {1, 2, -2, -1, 0, 0}), is(fv::ipow(b, 3), {27, 27, -27, -27, -27, 0}),
         is(fv::ipow(2, a * 0 + 32 - b / 3 * (b / 3)), {INT_MIN, INT_MIN, INT_MIN, INT_MIN, INT_MIN, 0}));
  expect(is(fv::mod(x, -2), {-1, -0.0F, nan32}), is(fv::allclose(x, x * 1.000001F), true),
         is(fv::allclose(x, x + 1), false), is(fv::allclose(x * nan32, x * nan32), false),
         is(fv::stddev(fv::Vector<int>{1, 5}), 2.0));
  EXPECT_ERROR(fv::ValueError, fv::ipow(a, b).to_host(), "ipow", "-3");
  EXPECT_ERROR(fv::ValueError, fv::ipow(a, -1), "ipow", "-1");
}

// A program's own templates, which it has always called unqualified.
template <class T>
int softmax(const fv::Expr<T>&, int) {
  return 1;
}
template <class T>
int transpose(fv::Expr<T>) {
  return 2;
}
template <class T>
int flatten(fv::Expr<T>) {
  return 3;
}
template <class T>
int stddev(fv::Expr<T>) {
  return 4;
}
template <class A, class B>
int mod(A, B) {
  return 5;
}
template <class T>
int matmul(fv::Expr<T>, fv::Expr<T>) {
  return 6;
}
template <class F, class X>
int grad(F, X) {
  return 7;
}

TEST(NewNames, LoseToAProgramsOwn) {
  const fv::Vector<float> x{1, 2};
  EXPECT_EQ(
      std::tuple(softmax(x, 0), transpose(x), flatten(x), stddev(x), mod(x, 2), matmul(x, x), grad(0, x)),
      std::tuple(1, 2, 3, 4, 5, 6, 7));
}

}  // namespace
