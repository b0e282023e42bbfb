// A program's source, its kernels and the memory that it moves grow no faster than the program.

#include <random>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using Ints = fv::Expr<int>;

Index generated_bytes(const fv::Plan& plan) {
  Index bytes = 0;
  for (std::size_t i = 0; i < plan.kernel_count(); ++i) {
    const std::string source = plan.source(i);
    bytes += static_cast<Index>(source.size() - std::min(source.size(), source.rfind("struct Arguments")));
  }
  return bytes;
}

Ints looped(const Ints& x) {
  return fv::map(x, [](auto value) {
    return fv::fold(0, value & 3, value, [](auto state, auto) { return state * 3 + 1; });
  });
}

/// One step of a program. Each uses the latest value twice, so inlining it would double the source.
Ints stepped(unsigned kind, const Ints& latest, const Ints& earlier, const Ints& input) {
  switch (kind % 8) {
    case 0: return fv::where(input > 3, looped(latest), latest);
    case 1: return fv::where(latest > earlier, looped(latest), earlier);
    case 2: return fv::where(looped(input) > 3, looped(latest), latest + earlier);
    case 3: return fv::shift(latest, 1, 0) + fv::shift(latest, -1, 0);
    case 4: return latest[latest & 7] ^ latest;
    case 5: return fv::where(input < 9, latest, 0) + fv::where(earlier > 1, latest, 1);
    case 6: return fv::reverse(latest) - latest;
    default: return latest * latest + earlier;
  }
}

TEST(Growth, OfSourceIsLinearInTheGraph) {
  const fv::Vector<int> input = fv::Vector<int>::uninitialized(1'000);
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    // The first seeds repeat one kind of step, and the others a few.
    const std::vector<unsigned> kinds =
        table(seed < 8 ? 1 : 2 + seed % 3, [&](Index) { return seed < 8 ? seed : unsigned(random()); });
    const auto bytes_for = [&](int rounds) {
      Ints latest = input + 1, earlier = input;
      for (int round = 0; round < rounds; ++round) {
        for (const unsigned kind : kinds)
          earlier = std::exchange(latest, stepped(kind, latest, earlier, input));
      }
      return generated_bytes(fv::explain(latest));
    };
    // A loop has up to 16 guards, so the first rounds are cheaper than the rest.
    const Index short_program = bytes_for(20);
    ASSERT_LE(short_program, 20 * std::ssize(kinds) * 20'000) << "seed " << seed;
    EXPECT_LE(bytes_for(60), 5 * short_program) << "seed " << seed;
  }
}

TEST(Growth, ChangingNumbersLengthsAndOffsetsSoonNeedNoNewKernel) {
  const std::vector<int> host = whole_numbers<int>(3'000, 0, 99, 1);
  const fv::Vector<int> x(host);
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const Meter meter;
  for (int round = 0; round < 200; ++round) {
    const Index n = 1 + below(2'000);
    const int grain = round % 2 == 0 ? 1 : 4;
    Ints total = fv::zeros<int>(n);
    Index expected = 0;
    for (int term = 0; term < 8; ++term) {
      const int offset = below(200) * grain, factor = below(9) - 4;
      const Ints part =
          term < 4 ? fv::slice(x, offset, offset + n) : Ints(fv::borrow(x.data() + offset, n, x.device()));
      total = total + part * factor;
      expected += factor * std::reduce(host.begin() + offset, host.begin() + offset + n);
    }
    ASSERT_EQ(fv::sum(total).get(), expected);
  }
  EXPECT_LE(meter.new_kernels(), 2);
}

class ChainedScatters : public testing::Test {
 protected:
  static constexpr Index n = 10'000;
  static constexpr int steps = 20;

  /// Copies `arrays` arrays once, and otherwise touches only what it writes.
  static testing::AssertionResult copies(const fv::Plan& plan, int arrays) {
    return testing::AssertionResult(static_cast<Index>(plan.bytes_moved()) <=
                                    2 * 4 * n * arrays + 400 * steps)
           << plan;
  }

  const fv::Vector<int> start = fv::iota<int>(n), places{1, 5, 9};
  std::vector<int> expected = table(n, [](Index i) { return static_cast<int>(i); });
};

TEST_F(ChainedScatters, ThatReadTheirBase) {
  Ints chain = start;
  for (int k = 0; k < steps; ++k) {
    chain = fv::scatter(chain, places + 4 * (k % 2), chain[places] + 1, chain[places + 1] != 6);
    const std::vector<int> before = expected;
    for (const int place : {1, 9}) expected[place + 4 * (k % 2)] = before[place] + 1;
  }
  EXPECT_TRUE(copies(fv::explain(chain), 1));
  expect(is(chain, expected));
}

TEST_F(ChainedScatters, ThatCombineBySorting) {
  Ints chain = start;
  for (int k = 0; k < 4; ++k) {
    chain = fv::scatter_reduce(chain, places / 8 + 1, places, std::multiplies<>{});
    expected[1] *= 5;
    expected[2] *= 9;
  }
  EXPECT_TRUE(copies(fv::explain(chain), 1));
  expect(is(chain, expected));
}

TEST_F(ChainedScatters, OfRecordsHoldFewArraysAtOnce) {
  fv::Expr<std::tuple<int, int>> chain = fv::zip(start, start * 1);
  for (int k = 0; k < steps; ++k) {
    chain = fv::scatter(chain, places + k, fv::zip(places, places + k));
    for (const int place : {1, 5, 9}) expected[place + k] = place + k;
  }
  EXPECT_TRUE(copies(fv::explain(chain), 2));
  const Index peak = std::max(fv::stats().bytes_peak, fv::stats().bytes_live + 8 * 4 * n);
  expect(is(fv::get<1>(chain), expected));
  EXPECT_LE(fv::stats().bytes_peak, peak);
}

TEST_F(ChainedScatters, LeaveALinkThatIsKeptAlone) {
  const Ints first = fv::scatter(start, places, 0), second = fv::scatter(first, places, first[places + 1]);
  std::vector<int> later = expected;
  for (const int place : {1, 5, 9}) std::tie(expected[place], later[place]) = std::pair(0, place + 1);
  expect(is(first, expected), is(second, later));
}

TEST(Growth, ALongLoopBodyWithManyNumbersGivesWhatTheHostDoes) {
  const auto body = [](auto state) {
    const auto start = state;
    for (unsigned k = 0; k < 300; ++k) state = (state * (2 * k + 1) + k) ^ start;
    return state;
  };
  const std::vector<unsigned> host = random_values<unsigned>(77, 1);
  const auto twice = [&](auto value) {
    return fv::fold(0, 2, value, [&](auto state, auto) { return body(state); });
  };
  expect(is(fv::map(upload(host), twice), each([&](unsigned value) { return body(body(value)); }, host)));
}

}  // namespace
