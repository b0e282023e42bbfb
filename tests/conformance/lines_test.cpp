// Reductions, scans and sorts along axes: their kernels, their bits, and the edges of their size classes.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using fv::axis, fv::every, fv::keepdims, fv::Shape;
using Floats = fv::Expr<float>;

/// Around the limit of each class, in whole packs and not.
const std::vector<Index> line_lengths{1, 2, 3, 16, 17, 50, 512, 513, 4'096, 4'100, 16'384, 16'385, 40'000};

Floats layer_norm(const Floats& x) {
  return (x - fv::mean(x, axis(-1), keepdims)) * fv::rsqrt(fv::variance(x, axis(-1), keepdims) + 1e-5F);
}

/// An operator that notices any mistake of order: it composes the maps `v -> a * v + b`.
const auto compose = [](auto f, auto g) {
  const auto [a, b] = f;
  const auto [c, d] = g;
  return std::tuple{c * a, c * b + d};
};
using Affine = std::tuple<unsigned, unsigned>;

/// Checks a sum, an ordered reduction, both scans and a spread along axis 1 of `shape`.
void check_along_the_middle(const Shape& shape) {
  const Index length = shape[1], inner = shape[2];
  const std::vector<unsigned> host = random_values<unsigned>(shape.element_count(), 1);
  const fv::Vector<unsigned> x(host, shape);
  std::vector<Affine> running(host.size()), composed;
  std::vector<unsigned> before(host.size()), sums;
  for (Index i = 0; i < std::ssize(host); ++i) {
    const bool starts = i / inner % length == 0;
    running[i] = compose(starts ? Affine{1, 0} : running[i - inner], Affine{host[i] | 1, host[i]});
    before[i] = starts ? 5 : before[i - inner] + host[i - inner];
    if (i / inner % length != length - 1) continue;
    composed.push_back(running[i]);
    sums.push_back(before[i] + host[i] - 5);
  }
  const auto maps = fv::zip(x | 1U, x);
  const auto total = fv::reduce(x, 0U, std::plus<>{}, axis(1), keepdims);
  expect(is(total, sums), is(fv::reduce(maps, Affine{1, 0}, compose, axis(1)), composed),
         is(fv::exclusive_scan(x, 5U, axis(1)), before),
         is(x ^ total, table(x.size(), [&](Index i) {
              return host[i] ^ sums[i / (length * inner) * inner + i % inner];
            })));
  expect(is(fv::inclusive_scan(maps, compose, axis(1)), running));
}

TEST(LinesSweep, AlongRows) {
  sweep(line_lengths, [](Index length) { check_along_the_middle({length < 600 ? 67 : 3, length, 1}); });
}

TEST(LinesSweep, CutOffFromTheirReductions) {
  const fv::Scope unfused({.fuse = false});
  sweep({3, 5'000, 20'000}, [](Index length) {
    const fv::Vector<float> x = fv::full({3, length}, 1.0F);
    const auto total = static_cast<float>(length);
    expect(is(fv::sum(x, axis(1)) + 1, std::vector(3, total + 1)), is(fv::sum(fv::max(x, axis(1))), 3.0F),
           is(fv::count(x > 0, axis(0)) * 2, std::vector<Index>(length, 6)),
           is(fv::sum(x - fv::sum(x, axis(1), keepdims) / total, axis(1)), std::vector(3, 0.0F)));
  });
}

TEST(LinesSweep, DownColumns) {
  sweep({2, 127, 128, 300}, [](Index length) {
    for (const Index inner : {3, 1'028}) check_along_the_middle({2, length, inner});
  });
}

TEST(LinesSweep, SortsAreStable) {
  sweep({1, 2, 16, 17, 50, 512, 513}, [](Index length) {
    const std::vector<float> host =
        each([](int k) { return k == 3   ? nan32
                                : k == 1 ? -0.0F
                                         : static_cast<float>(k); },
             whole_numbers<int>(19 * length, -5, 5, 1));
    const fv::Vector<float> x(host, {19, length});
    std::vector<Index> order = table(x.size(), [&](Index i) { return i % length; });
    for (Index first = 0; first < x.size(); first += length) {
      std::stable_sort(order.begin() + first, order.begin() + first + length, [&](Index a, Index b) {
        return host[first + a] > host[first + b] ||
               (!std::isnan(host[first + a]) && std::isnan(host[first + b]));
      });
    }
    expect(is(fv::argsort(x, std::greater<>{}, axis(1)), order),
           is(fv::sort(x, std::greater<>{}, axis(1)),
              table(x.size(), [&](Index i) { return host[i - i % length + order[i]]; })));
  });
}

TEST(EqualLines, GiveEqualBitsAloneInABatchAndInAnyCompany) {
  sweep({3, 50, 768, 16'384, 20'001}, [](Index length) {
    const fv::Vector<float> line(random_values<float>(length, 1));
    const fv::Vector<float> batch = fv::broadcast_to(line, {5, length});
    const auto results = [](const Floats& x) {
      return layer_norm(x) + fv::softmax(x / 100, axis(-1)) + fv::cumsum(x, axis(-1));
    };
    const auto alone = results(line).to_host();
    const float sum = fv::sum(line, axis(0))().get();
    const auto last = fv::reduce(
        batch, 0.0F, [](auto, auto later) { return later; }, axis(1));
    expect(is(results(batch)(3, every), alone));
    expect(is(fv::sum(batch, axis(1)), std::vector(5, sum)),
           is(fv::argmax(fv::cast<double>(batch) * 0, axis(1)) * 0, std::vector<Index>(5)),
           is(last, std::vector(5, line[length - 1].get())));
  });
}

TEST(RowKernels, AreOneKernelThatReadsItsInputOnce) {
  for (const Index width : {3, 768, 16'384}) {
    const auto x = fv::Vector<float>::uninitialized({40, width});
    const auto scale = fv::Vector<float>::uninitialized(width);
    const auto labels = fv::Vector<int>::uninitialized({40, 1});
    const auto weights = fv::exp(x - fv::max(x, axis(-1), keepdims));
    const auto takes_one = [&](const auto& result, Index arrays) {
      const fv::Plan plan = fv::explain(result);
      return testing::AssertionResult(plan.kernel_count() == 1 && static_cast<Index>(plan.bytes_moved()) <=
                                                                      4 * (arrays * x.size() + width + 120))
             << plan;
    };
    EXPECT_TRUE(takes_one(weights / fv::sum(weights, axis(-1), keepdims), 2));
    EXPECT_TRUE(takes_one(fv::softmax(layer_norm(x) * scale, axis(1)), 2));
    EXPECT_TRUE(takes_one(fv::softmax(scale, axis(0)), 2));
    EXPECT_TRUE(takes_one(fv::cumsum(fv::softmax(x, axis(1)), axis(1)) > 0.5F, 2));
    EXPECT_TRUE(takes_one(fv::mean(-fv::take_along(fv::log_softmax(x, axis(1)), labels, axis(1))), 1));
    EXPECT_TRUE(takes_one(fv::logsumexp(x, axis(1), keepdims) - fv::take_along(x, labels, axis(1)), 1));
  }
}

TEST(LongRows, AreReadTwiceForASoftmax) {
  const auto x = fv::Vector<float>::uninitialized({3, 100'000});
  for (const Floats& result : {fv::softmax(x, axis(1)), fv::log_softmax(x, axis(1))}) {
    const fv::Plan plan = fv::explain(result);
    EXPECT_EQ(plan.kernel_count(), 3) << plan;
    EXPECT_LE(plan.bytes_moved(), 12 * x.size() + 1'000) << plan;
  }
}

TEST(LongRows, GiveTheSumsOfExponentialsWhateverTheirPiecesHold) {
  constexpr Index width = 33'000;
  const std::vector<std::function<float(Index)>> rows{
      [](Index i) { return static_cast<float>(i) / 100; },
      [](Index i) { return i < 16'384 ? -infinity32 : -1'000; },
      [](Index i) { return i == 16'383 || i == width - 1 ? 3e38F : -3e38F; },
      [](Index) { return -infinity32; },
      [](Index i) { return i == 20'000 ? infinity32 : 0; },
      [](Index i) { return i == 5 ? nan32 : 0; }};
  const fv::Vector<float> x(table(6 * width, [&](Index i) { return rows[i / width](i % width); }),
                            {6, width});
  expect(
      near(fv::logsumexp(x, axis(1)), {334.60017F, -990.2819F, 3e38F, -infinity32, infinity32, nan32}, 1e-6),
      near(fv::softmax(x, axis(1))(every, -1),
           {1 / 100.5008F, 1.0F / (width - 16'384), 0.5F, nan32, nan32, nan32}, 1e-4));
}

TEST(LongRows, GiveEqualBitsWhereverTheyComeFrom) {
  const fv::Vector<float> x(random_values<float>(60'000, 1), {3, 20'000});
  const auto expected = fv::logsumexp(x, axis(1)).to_host();
  const Floats kept = fv::filter(x, fv::Vector<bool>{true, true, true}, axis(0));
  expect(is(fv::logsumexp(kept, axis(1)), expected),
         is(fv::logsumexp(fv::reshape(x, {3, 100, 200}), axis(1, 2)), expected));
  const fv::Scope unfused({.fuse = false});
  expect(is(fv::logsumexp(x, axis(1)), expected));
}

TEST(LongRows, HaveDerivatives) {
  const fv::Vector<float> x = fv::zeros<float>({2, 20'000});
  const auto total = [](const auto& own) { return fv::sum(fv::logsumexp(own, axis(1))); };
  expect(near(fv::grad(total, x), std::vector(40'000, 5e-5F), 1e-5));
}

TEST(RowKernels, UpdateInPlaceWithNoOtherMemory) {
  fv::Vector<float> x = fv::reshape(fv::iota<float>(40 * 768), {40, 768});
  const float* before = x.data();
  x = fv::softmax(layer_norm(x), axis(1));
  EXPECT_EQ(x.data(), before);
  expect(near(fv::sum(x, axis(1)), std::vector(40, 1.0F), 1e-5));
}

TEST(RowKernels, GiveTheCrossEntropyAndCheckItsLabels) {
  const fv::Vector<float> logits({0, 0, 0, 0, 1, 1, 1, -infinity32}, {2, 4});
  const auto loss = [&](const fv::Vector<int>& labels) {
    return fv::mean(
        -fv::take_along(fv::log_softmax(logits, axis(1)), fv::expand_dims(labels, axis(1)), axis(1)));
  };
  expect(near(loss({3, 0}), std::log(12.0F) / 2, 1e-6));
  EXPECT_ERROR(fv::IndexError, loss({0, 4}).get(), "index 4", "extent 4");
}

TEST(RowKernels, ReportTheFaultsOfTheirItemsAndOperators) {
  const fv::Vector<int> table_of{5, 6}, places({0, 1, 1, 2, 0, 0}, {3, 2});
  for (const int along : {0, 1}) {
    EXPECT_ERROR(fv::IndexError, fv::sum(table_of[places], axis(along)).to_host(), "index 2");
    EXPECT_ERROR(fv::IndexError,
                 fv::reduce(
                     places, 0, [&](auto a, auto b) { return a + table_of[b] * 0; }, axis(along))
                     .to_host(),
                 "index 2");
  }
  expect(is(fv::sum(fv::where(places < 2, table_of[places], 0), axis(1)), {11, 6, 10}));
}

TEST(NewShapes, SoonNeedNoNewKernel) {
  const Meter meter;
  for (Index width = 17; width < 60; ++width) {
    const fv::Vector<float> x(std::vector<float>((width % 5 + 2) * width, 1), {width % 5 + 2, width});
    ASSERT_NEAR(fv::Vector(fv::softmax(x, axis(1))).to_host().back(), 1.0 / static_cast<double>(width), 1e-7);
  }
  EXPECT_LE(meter.new_kernels(), 2);
}

TEST(AxisPitfalls, AnEmptyResultIsNoEmptyReduction) {
  const fv::Vector<float> empty = fv::zeros<float>({0, 5});
  EXPECT_EQ(fv::Vector(fv::max(empty, axis(1))).shape(), Shape{0});
  EXPECT_ERROR(fv::ValueError, fv::max(empty, axis(0)), "max", "(0, 5)");
  expect(is(fv::sum(empty, axis(0)), std::vector(5, 0.0F)),
         is(fv::mean(empty, axis(0)), std::vector(5, nan32)),
         is(fv::logsumexp(empty, axis(0)), std::vector(5, -infinity32)));
}

TEST(AxisPitfalls, SumsWidenAlongEveryAxis) {
  const fv::Vector<fv::half> ones = fv::full<fv::half>({4'096, 2}, 1);
  const fv::Vector<std::uint8_t> bytes({200, 200}, {1, 2});
  expect(is(fv::sum(ones, axis(0)), {4'096, 4'096}), is(fv::sum(bytes, axis(1)), {400}),
         is(fv::reduce(ones, 0, std::plus<>{}, axis(0)), {4'096, 4'096}));
}

TEST(AxisPitfalls, LargeGridsAndStrides) {
  const Index side = large_length() < 1'000'000 ? 80 : 1'280;
  expect(is(fv::mean(fv::cumsum(fv::full<int>({2, side, side}, 1), axis(0)), axis(1, 2)), {1, 2}));
  const auto far = fv::reshape(fv::iota<Index>(Index{1} << 32), {1, 32, 1'024, 131'072});
  expect(is(fv::sum(far(every, every, -1, fv::range(-2, fv::none)) >> 27, axis(1)), {496, 496}));
}

TEST(AxisPitfalls, SoftmaxMeetsInfinities) {
  std::vector<float> x(2 * 8'192, -infinity32), expected(8'192, 0);
  x[8'190] = x[8'191] = 0;
  expected[8'190] = expected[8'191] = 0.5F;
  expected.resize(x.size(), nan32);
  expect(is(fv::softmax(fv::Vector<float>(x, {2, 8'192}), axis(1)), expected));
  expect(is(fv::logsumexp(fv::Vector<float>({infinity32, 0, nan32, 0, -infinity32, 7}, {3, 2}), axis(1)),
            {infinity32, nan32, 7}));
}

TEST(AxisPitfalls, MomentsNeitherCancelNorOverflow) {
  expect(near(layer_norm(fv::Vector<float>{1999.25, 2000.5, 2001.75, 1998.5}),
              {-0.6061F, 0.4041F, 1.4142F, -1.2122F}, 2e-4));
  const fv::Vector<float> x({3e38F, 3e38F, 1e8F, 1e8F + 8, 1e-44F, 1e-44F, -1.5e19F, 1.5e19F, -3e38F, 3e38F},
                            {5, 2});
  expect(near(fv::mean(x, axis(1)), {3e38F, 1e8F, 1e-44F, 0, 0}, 1e-6),
         near(fv::variance(x, axis(1)), {0, 16, 0, 2.25e38F, infinity32}, 1e-6),
         is(fv::variance(fv::Vector<Index>({INT64_MAX, INT64_MAX - 2}, {2, 1}), axis(0)), {1}));
}

TEST(AxisPitfalls, HugeMeansLeaveTheVarianceAlone) {
  const auto relative_spread = [](auto value, const fv::Shape& shape, int along) {
    return fv::max(fv::stddev(fv::full(shape, value), axis(along)) / std::abs(value)).get();
  };
  for (const Index n : {7, 100, 40'001}) {
    EXPECT_LT(relative_spread(1.1e27F, {2, n}, 1), 1e-8);
    EXPECT_LT(relative_spread(-3.3e38F, {2, n}, 1), 1e-8);
    EXPECT_LT(relative_spread(1.1e30F, {n, 2}, 0), 1e-8);
    EXPECT_LT(relative_spread(1.1e200, {2, n}, 1), 1e-17);
  }
  std::vector<float> nearly_equal(2'000, 8.60588856e21F);
  nearly_equal[6] = std::nextafter(nearly_equal[6], infinity32);
  expect(near(fv::variance(fv::Vector<float>(nearly_equal, {1'000, 2}), axis(0))[0], 3.166e26F, 0.05));
  expect(is(fv::variance(fv::Vector<float>({0x1p80F, 0x1p80F + 0x1p57F}, {1, 2}), axis(1)), {0x1p112F}));
}

}  // namespace
