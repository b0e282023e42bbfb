// One test for each row of the table for people who come from ThrustRTC or ILGPU.

#include <span>

#include "support/harness.hpp"

namespace porting {
struct Sale {
  BOOST_HANA_DEFINE_STRUCT(Sale, (int, count), (float, price));
};
}  // namespace porting

namespace {

using namespace fusevec::test;
using porting::Sale;
using testing::ElementsAre;

TEST(Porting, VectorsRangesAndViews) {
  fv::Vector<int> v(std::vector<int>{1, 2, 3, 4, 5, 6});
  EXPECT_THAT(fv::slice(v, 1, 4).to_host(), ElementsAre(2, 3, 4));
  v.write(4, fv::slice(v, 0, 2) * 10);
  EXPECT_THAT(fv::row(v, 3, 1).to_host(), ElementsAre(4, 10, 20));
  EXPECT_THAT(fv::column(v, 3, 2).to_host(), ElementsAre(3, 20));
}

TEST(Porting, CopyMemSetAndSwap) {
  fv::Vector<int> a{1, 2, 3}, b;
  b = a;
  a = fv::full(4, 0);
  a.write(1, b.to(fv::Device::cpu()).to(a.device()));
  std::swap(a, b);
  std::array<int, 6> host{};
  b.copy_to(std::span(host).subspan(1, 4));
  EXPECT_THAT(host, ElementsAre(0, 0, 1, 2, 3, 0));
  EXPECT_THAT(a.to_host(), ElementsAre(1, 2, 3));
}

TEST(Porting, FillsAndSequences) {
  expect(is(fv::full(6, 123), {123, 123, 123, 123, 123, 123}), is(fv::iota<int>(6), {0, 1, 2, 3, 4, 5}),
         is(fv::sequence(6, 1, 3), {1, 4, 7, 10, 13, 16}),
         is(fv::tile(fv::iota<int>(3), 2), {0, 1, 2, 0, 1, 2}),
         is(fv::repeat(fv::iota<int>(3), 2), {0, 0, 1, 1, 2, 2}));
}

TEST(Porting, TabulateAndCustomVectors) {
  const fv::Vector<int> source{10, 20, 30};
  expect(is(fv::tabulate(5, [](auto i) { return -i; }), {0, -1, -2, -3, -4}),
         is(fv::tabulate(5, [&](auto i) { return source[i % source.size()]; }), {10, 20, 30, 10, 20}));
}

TEST(Porting, TransformAndReplace) {
  const fv::Vector<int> x{-5, 0, 2, -3}, y{3, 6, -2, 1}, stencil{1, 0, 1, 0};
  expect(is(fv::map(x, std::negate<>{}), {5, 0, -2, 3}), is(x + y, {-2, 6, 0, -2}),
         is(fv::where(x % 2 != 0, -x, x), {5, 0, 2, 3}), is(fv::where(stencil != 0, x + y, y), {-2, 6, 0, 1}),
         is(fv::where(x == 2, 99, x), {-5, 0, 99, -3}));
}

TEST(Porting, PermutationsReversesAndZips) {
  const fv::Vector<int> values{10, 20, 30}, map{2, -1, 0};
  const fv::Vector<float> prices{0.5f, 1.5f, 2.5f};
  expect(is(fv::gather(values, fv::abs(map)), {30, 20, 10}),
         is(fv::where(map >= 0, fv::gather(values, map), 7), {30, 7, 10}),
         is(fv::reverse(fv::zip(values, prices)), {{30, 2.5f}, {20, 1.5f}, {10, 0.5f}}),
         is(fv::make<Sale>(values, prices), {{10, 0.5f}, {20, 1.5f}, {30, 2.5f}}));
}

TEST(Porting, ScatterAndAtomics) {
  const fv::Vector<int> base{12, 12, 12}, map{2, 0, 2}, values{5, 6, 9};
  expect(is(fv::scatter(base, fv::Vector<int>{1, 2, 0}, values), {9, 5, 6}),
         is(fv::scatter(base, map, values, values < 9), {6, 12, 5}));
  const auto atomic = [&](auto op) { return fv::scatter_reduce(base, map, values, op); };
  expect(is(atomic(std::plus<>{}), {18, 12, 26}),
         is(fv::scatter_reduce(base, map, -values, std::plus<>{}), {6, 12, -2}),
         is(atomic(fv::minimum), {6, 12, 5}), is(atomic(fv::maximum), {12, 12, 12}),
         is(atomic(std::bit_and<>{}), {4, 12, 0}), is(atomic(std::bit_or<>{}), {14, 12, 13}),
         is(atomic(std::bit_xor<>{}), {10, 12, 0}));
}

TEST(Porting, Reductions) {
  const fv::Vector<int> keys{1, 3, 3, 3, 2, 2, 1}, values{9, 8, 7, 6, 5, 4, 3};
  EXPECT_EQ(fv::reduce(values, 1, std::plus<>{}).get(), 43);
  const fv::Scalar<int> later = fv::reduce(values, -1, fv::maximum);
  fv::Vector<int> view{0, 0};
  view.set(1, later);
  const auto [unique_keys, sums] = fv::reduce_by_key(keys, values);
  expect(is(view, {0, 9}), is(unique_keys, {1, 3, 2, 1}), is(sums, {9, 21, 9, 3}));
}

TEST(Porting, Scans) {
  fv::Vector<int> data{1, 0, 2, 2, 1, 3};
  const fv::Vector<int> keys{0, 0, 0, 1, 1, 2};
  expect(is(fv::exclusive_scan(data, 4), {4, 5, 5, 7, 9, 10}),
         is(fv::inclusive_scan(-data), {-1, -1, -3, -5, -6, -9}),
         is(fv::inclusive_scan_by_key(keys, data), {1, 1, 3, 2, 3, 3}),
         is(fv::exclusive_scan_by_key(keys, data, 5), {5, 6, 6, 5, 7, 5}));
  data = fv::inclusive_scan(data);
  expect(is(data, {1, 1, 3, 5, 6, 9}));
}

TEST(Porting, CopyIfRemoveAndUnique) {
  fv::Vector<int> x{1, 4, 4, 8, 5, 5};
  const fv::Vector<int> stencil{0, 1, 0, 1, 0, 0};
  expect(is(fv::filter(x, [](auto a) { return a % 2 == 0; }), {4, 4, 8}),
         is(fv::filter(x, stencil == 0), {1, 4, 5, 5}));
  const auto [keys, values] = fv::unique_by_key(x, stencil);
  expect(is(fv::unique(x), {1, 4, 8, 5}), is(keys, {1, 4, 8, 5}), is(values, {0, 1, 1, 0}));
  x = fv::filter(x, x != 4);
  EXPECT_EQ(x.size(), 4);
}

TEST(Porting, Partitions) {
  const fv::Vector<int> x{1, 2, 3, 4, 5};
  const auto is_even = [](auto a) { return a % 2 == 0; };
  const auto [parts, count] = fv::evaluate(fv::partition(x, is_even));
  expect(is(fv::slice(parts, 0, count), {2, 4}), is(fv::slice(parts, count, parts.size()), {1, 3, 5}),
         is(fv::partition_point(parts, is_even), 2), is(fv::is_partitioned(parts, is_even), true),
         is(fv::is_partitioned(x, is_even), false));
  expect(is(fv::partition(x, fv::Vector<bool>{false, false, true, false, true}).first, {3, 5, 1, 2, 4}));
}

TEST(Porting, SortMergeAndSearch) {
  fv::Vector<int> keys{4, 1, 8, 5}, values{40, 10, 80, 50};
  EXPECT_EQ(fv::is_sorted_until(keys).get(), 1);
  std::tie(keys, values) = fv::evaluate(fv::sort_by_key(keys, values));
  const fv::Vector<int> more{0, 5, 6, 9};
  const auto [all_keys, all_values] = fv::merge_by_key(keys, more, values, -more);
  expect(is(all_keys, {0, 1, 4, 5, 5, 6, 8, 9}), is(all_values, {0, 10, 40, 50, -5, -6, 80, -9}),
         is(fv::is_sorted(keys), true), is(fv::lower_bound(keys, more), {0, 2, 3, 4}),
         is(fv::upper_bound(keys, 5), 3), is(fv::binary_search(keys, more), {false, true, false, false}),
         is(fv::adjacent_difference(keys), {1, 3, 1, 3}));
}

TEST(Porting, Histograms) {
  const auto counts = fv::histogram(fv::iota(600) % 2, 2, 0, 2);
  expect(is(fv::checked_cast<std::int16_t>(counts), {300, 300}));
  EXPECT_ERROR(fv::ValueError, fv::checked_cast<std::uint8_t>(counts).to_host(), "checked_cast", "300");

  // Its own bin type, increment and locator, with each value going to two bins.
  const fv::Vector<float> x{0.25f, 1.5f};
  const auto left = fv::cast<int>(x);
  const auto share = x - left;
  expect(is(fv::scatter_reduce(fv::zeros<float>(3), fv::concat(left, left + 1), fv::concat(1 - share, share),
                               std::plus<>{}),
            {0.75f, 0.75f, 0.5f}));
}

TEST(Porting, FunctorsLoopsAndKernels) {
  const fv::Vector<int> in{1, 2, 3, 4, 5, 6};
  fv::Function<bool(int)> is_even({"x"}, "return x % 2 == 0;");
  expect(is(fv::count(in, is_even), 3));

  auto scaled = fv::Vector<int>::uninitialized(6);
  fv::For scale({"in", "out", "k"}, "i", "out[i] = in[i] * k;");
  scale.launch(6, in, fv::out(scaled), 10);

  fv::Vector<int> turned = scaled, flags{0, 7};
  fv::Kernel turn({"in", "out", "flags"}, R"(
      __shared__ int tile[2][3];
      const int place = threadIdx.y * 3 + threadIdx.x;
      tile[threadIdx.y][threadIdx.x] = in[place];
      __syncthreads();
      out[place] = tile[place % 2][place / 2];
      if (atomicCAS(&flags[0], 0, 1) == 0) atomicExch(&flags[1], 9);)");
  turn.launch({.grid = {1}, .block = {3, 2}}, scaled, fv::out(turned), fv::out(flags));
  expect(is(turned, {10, 40, 20, 50, 30, 60}), is(flags, {1, 9}));
}

TEST(Porting, RandomNumbersStreamsAndAccelerators) {
  fv::For draw({"out"}, "i", "fv::RandomState state(1234, i, 0); out[i] = state.uniform();");
  const auto draws_on = [&](fv::Device device) {
    const fv::Stream stream(device);
    const fv::Scope scope({.device = device, .stream = stream});
    fv::Rng rng(1234);
    auto by_text = fv::Vector<float>::uninitialized(1'000);
    draw.launch(1'000, fv::out(by_text));
    const fv::Vector<float> both = fv::concat(rng.uniform<float>(1'000), by_text);
    stream.synchronize();
    EXPECT_EQ(both.device(), device);
    return both.to_host();
  };
  const auto draws = draws_on(fv::default_device());
  EXPECT_NEAR(std::accumulate(draws.begin(), draws.end(), 0.0) / 2'000, 0.5, 0.03);
  EXPECT_EQ(draws, draws_on(on_cpu() ? fv::Device::simulator() : fv::Device::cpu()));
}

}  // namespace
