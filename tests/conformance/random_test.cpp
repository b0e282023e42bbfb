#include <cfenv>
#include <numbers>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using Words = std::array<std::uint32_t, 4>;

/// Philox4x32-10, as Salmon, Moraes, Dror and Shaw define it.
Words philox(Words counter, std::array<std::uint32_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0],
                        second = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {
        static_cast<std::uint32_t>(second >> 32) ^ counter[1] ^ key[0], static_cast<std::uint32_t>(second),
        static_cast<std::uint32_t>(first >> 32) ^ counter[3] ^ key[1], static_cast<std::uint32_t>(first)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return counter;
}

/// The seed is the key; the counter is a block's number, then the stream's.
std::uint32_t word(std::uint64_t seed, std::uint32_t stream, Index position) {
  const Words counter{static_cast<std::uint32_t>(position / 4),
                      static_cast<std::uint32_t>(position / 4 >> 32), stream, 0};
  return philox(counter,
                {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)})[position % 4];
}

float unit_float(std::uint32_t bits) { return static_cast<float>(bits >> 8) * 0x1p-24f; }

static_assert(std::is_move_constructible_v<fv::Rng> && !std::is_copy_constructible_v<fv::Rng>);

TEST(Random, TheHostsPhiloxGivesThePublishedAnswers) {
  EXPECT_EQ(philox({0, 0, 0, 0}, {0, 0}), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({~0u, ~0u, ~0u, ~0u}, {~0u, ~0u}),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Random, EveryDeviceGivesPhiloxsWordsInOrder) {
  constexpr Index n = 2'051;
  for (const std::uint64_t seed : {std::uint64_t{0}, std::uint64_t{0xfedc'ba98'7654'3210}}) {
    const auto wide = [&](std::uint32_t stream, Index i) {
      return word(seed, stream, 2 * i) | std::uint64_t{word(seed, stream, 2 * i + 1)} << 32;
    };
    fv::Rng rng(seed);
    const auto floats = rng.uniform<float>(n);
    const auto doubles = rng.uniform<double>(n);
    const auto integers = rng.integers<int>(n, -1'000, 24);
    expect(is(floats, table(n, [&](Index i) { return unit_float(word(seed, 0, i)); })),
           is(doubles, table(n, [&](Index i) { return static_cast<double>(wide(1, i) >> 11) * 0x1p-53; })),
           is(integers, table(n, [&](Index i) { return static_cast<int>(wide(2, i) >> 54) - 1'000; })));
  }
}

TEST(Random, AnElementDependsOnlyOnSeedStreamAndPosition) {
  const auto far = fv::Rng(7).uniform<float>(Index{1} << 40);
  for (const Index begin : {Index{1}, Index{6}, (Index{1} << 39) + 3}) {
    const auto expected = table(9, [&](Index i) { return unit_float(word(7, 0, begin + i)); });
    expect(is(fv::slice(far, begin, begin + 9), expected));
  }
  const auto normals = fv::Rng(7).normal<float>(100).to_host();
  expect(is(fv::slice(fv::Rng(7).normal<float>(12), 3, 12), {normals.begin() + 3, normals.begin() + 12}));
}

TEST(Random, NormalsDoNotDependOnTheCallersRounding) {
  const auto draw = [] {
    return std::pair(fv::Rng(7).normal<float>(1000).to_host(), fv::Rng(7).normal<double>(1000).to_host());
  };
  const auto nearest = draw();
  for (const int mode : {FE_DOWNWARD, FE_UPWARD}) {
    std::fesetround(mode);
    const auto drawn = draw();
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(drawn == nearest);
  }
}

TEST(Random, NormalsAreBoxMullerOfThePhiloxWords) {
  const auto box_muller = [](Index i, double fraction, double turns) {
    const double angle = 2 * std::acos(-1.0) * turns;
    return std::sqrt(-2 * std::log(fraction)) * (i % 2 == 0 ? std::cos(angle) : std::sin(angle));
  };
  const Index n = 2000;
  const auto floats = fv::Rng(7).normal<float>(n).to_host();
  const auto doubles = fv::Rng(7).normal<double>(n).to_host();
  for (Index i = 0; i < n; ++i) {
    const Index pair = i / 2 * 2;
    const float fraction = (static_cast<float>(word(7, 0, pair)) + 0.5f) * 0x1p-32f;
    ASSERT_NEAR(floats[i], box_muller(i, fraction, unit_float(word(7, 0, pair + 1))), 2e-6) << i;
    const auto wide = [](Index k) { return word(7, 0, 2 * k) | std::uint64_t{word(7, 0, 2 * k + 1)} << 32; };
    const double turns = static_cast<double>(wide(pair + 1) >> 11) * 0x1p-53;
    ASSERT_NEAR(doubles[i], box_muller(i, (static_cast<double>(wide(pair)) + 0.5) * 0x1p-64, turns), 1e-14)
        << i;
  }
}

TEST(Pitfalls, UniformReachesOne) {
  constexpr std::uint64_t seed = 454'088'803;
  ASSERT_EQ(word(seed, 0, 1), 0xffff'ffff);
  expect(is(fv::Rng(seed).uniform<float>(4)[1] < 1, true),
         is(fv::Rng(seed).uniform<float>(4, 100, 101)[1] < 101, true),
         is(fv::Rng(seed).uniform<double>(4)[0] < 1, true),
         is(fv::Rng(seed).uniform<fv::half>(4)[1] < 1, true),
         is(fv::Rng(seed).uniform<fv::bfloat16>(4, -1, 3)[1] < 3, true),
         is(fv::Rng(seed).integers<int>(4, 0, 10)[0], 9));
}

/// Fixed seeds, and bounds of five standard errors.
class Distributions : public testing::Test {
 protected:
  template <class T>
  static std::vector<double> sample(const fv::Expr<T>& draws) {
    const auto host = draws.to_host();
    return {host.begin(), host.end()};
  }

  double moment(const std::vector<double>& values, int power) const {
    double total = 0;
    for (const double value : values) total += std::pow(value, power);
    return total / count;
  }

  /// By chi-squared over 64 bins of [0, 1).
  void expect_uniform(const std::vector<double>& values, Line line = Line()) const {
    const testing::ScopedTrace trace(line.file, line.number, "");
    std::array<double, 64> bins{};
    for (const double value : values) {
      ASSERT_TRUE(value >= 0 && value < 1) << value;
      ++bins[static_cast<int>(value * 64)];
    }
    double chi_squared = 0;
    for (const double seen : bins) chi_squared += std::pow(seen - count / 64, 2) / (count / 64);
    EXPECT_NEAR(chi_squared, 63, 5 * std::sqrt(2 * 63));
  }

  void expect_standard_normal(const std::vector<double>& values, Line line = Line()) const {
    const testing::ScopedTrace trace(line.file, line.number, "");
    EXPECT_NEAR(moment(values, 1), 0, 5 * std::sqrt(1 / count));
    EXPECT_NEAR(moment(values, 2), 1, 5 * std::sqrt(2 / count));
    EXPECT_NEAR(moment(values, 3), 0, 5 * std::sqrt(15 / count));
    EXPECT_NEAR(moment(values, 4), 3, 5 * std::sqrt(96 / count));
    expect_uniform(each([](double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }, values));
  }

  const Index n = on_simulator() ? 20'000 : 400'000;
  const double count = static_cast<double>(n);
  fv::Rng rng{2024};
};

TEST_F(Distributions, Uniform) {
  expect_uniform(each([](double a) { return (a + 3) / 8; }, sample(rng.uniform<float>(n, -3, 5))));
  expect_uniform(each([](double a) { return a / 2e-9; }, sample(rng.uniform<double>(n, 0, 2e-9))));
}

TEST_F(Distributions, Normal) {
  expect_standard_normal(sample(rng.normal<float>(n)));
  expect_standard_normal(each([](double a) { return (a - 10) / 3; }, sample(rng.normal<double>(n, 10, 3))));
}

TEST_F(Distributions, IntegersAreUnbiasedOverAwkwardRanges) {
  expect_uniform(each([](double a) { return (a + 32) / 64; }, sample(rng.integers<std::int8_t>(n, -32, 32))));
  expect_uniform(
      each([](double a) { return a / 0x3p30; }, sample(rng.integers<std::uint32_t>(n, 0, 3u << 30))));
  constexpr std::int64_t edge = std::int64_t{3} << 61;
  expect_uniform(
      each([](double a) { return a / 0x3p62 + 0.5; }, sample(rng.integers<std::int64_t>(n, -edge, edge))));
}

TEST_F(Distributions, NeighboursAndStreamsAreUncorrelated) {
  const auto a = sample(rng.normal<float>(n)), b = sample(rng.normal<float>(n));
  EXPECT_NEAR(std::inner_product(a.begin(), a.end(), b.begin(), 0.0), 0, 5 * std::sqrt(count));
  for (const int lag : {1, 2, 4}) {
    EXPECT_NEAR(std::inner_product(a.begin() + lag, a.end(), a.begin(), 0.0), 0, 5 * std::sqrt(count));
  }
}

TEST_F(Distributions, DrawsInsideLoops) {
  const auto draws = rng.draws();
  expect_standard_normal(sample(fv::tabulate(n, [&](auto path) {
    return fv::fold(0, 4, 0.f,
                    [&](auto total, auto step) { return total + draws.normal<float>(path, step); }) /
           2;
  })));
  expect_uniform(sample(fv::tabulate(n, [&](auto i) { return draws.uniform<double>(i / 100, i % 100); })));
}

TEST_F(Distributions, MonteCarloPiIsOneKernelAndStoresNoArray) {
  const auto x = rng.uniform<float>(n), y = rng.uniform<float>(n);
  const auto pi = 4.0 * fv::count(x * x + y * y < 1) / count;
  EXPECT_EQ(fv::explain(pi).kernel_count(), 1);
  EXPECT_LE(fv::explain(pi).bytes_moved(), 16);
  EXPECT_NEAR(pi.get(), std::numbers::pi, 5 * 1.643 / std::sqrt(count));
}

TEST(Random, BadParameters) {
  fv::Rng rng(1);
  EXPECT_ERROR(fv::ShapeError, rng.uniform<float>(-4), "uniform", "-4");
  EXPECT_ERROR(fv::ValueError, rng.uniform<float>(1, 23, 17), "uniform", "23", "17");
  EXPECT_ERROR(fv::ValueError, rng.uniform<float>(1, 0, infinity32), "uniform", "inf");
  EXPECT_ERROR(fv::ValueError, rng.normal<float>(1, 0, -4), "normal", "-4");
  EXPECT_ERROR(fv::ValueError, rng.integers<int>(1, 17, 17), "integers", "17");
}

}  // namespace
