// Concats of many parts, made at once or a part at a time.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

class ManyParts : public testing::Test {
 protected:
  /// Part k is the first `k % 5` of the numbers from 10k on. Its length is on the device if it is filtered.
  fv::Expr<int> part(int k, bool filtered) const {
    if (!filtered) return fv::slice(digits, 0, k % 5) + 10 * k;
    return fv::evaluate(fv::filter(digits + 10 * k, digits < k % 5));
  }
  static std::vector<int> host_part(int k) {
    return table(k % 5, [k](Index i) { return static_cast<int>(i) + 10 * k; });
  }

  /// The plan for `steps` of `e = concat(e, x)`.
  fv::Plan grown(int steps) const {
    fv::Expr<int> whole;
    for (int k = 0; k < steps; ++k) whole = fv::concat(whole, digits);
    return fv::explain(whole);
  }

  fv::Vector<int> digits{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
};

TEST_F(ManyParts, WithLengthsOnTheDeviceShareAFewKernels) {
  std::vector<fv::Expr<int>> parts;
  std::vector<int> expected;
  for (int k = 0; k < 100; ++k) {
    parts.push_back(part(k, true));
    for (const int value : host_part(k)) expected.push_back(value);
  }
  const auto whole = fv::concat(parts);
  const auto fifth = fv::concat(std::vector(parts.begin(), parts.begin() + 20));
  EXPECT_LE(fv::explain(whole).bytes_moved(), 6 * fv::explain(fifth).bytes_moved());
  const Meter meter;
  const fv::Vector<int> stored = whole;
  EXPECT_LE(meter.new_kernels(), 10);
  EXPECT_EQ(meter.host_waits(), 0);
  EXPECT_EQ(stored.to_host(), expected);
}

TEST_F(ManyParts, AddedAtEitherEndKeepTheirOrder) {
  for (const bool filtered : {false, true}) {
    fv::Expr<int> whole;
    std::vector<int> expected;
    for (int k = 0; k < 90; ++k) {
      const bool before = k % 7 < 3;
      whole = before ? fv::concat(part(k, filtered), whole) : fv::concat(whole, part(k, filtered));
      const std::vector<int> added = host_part(k);
      expected.insert(before ? expected.begin() : expected.end(), added.begin(), added.end());
    }
    expect(is(whole, expected));
  }
}

TEST_F(ManyParts, AddedInALoopAreCopiedAtMostTwice) {
  EXPECT_EQ(grown(10).kernel_count(), 1);
  for (const std::size_t steps : {50, 500}) {
    const fv::Plan plan = grown(static_cast<int>(steps));
    EXPECT_LE(plan.kernel_count(), steps + 16);
    EXPECT_LE(plan.bytes_moved(), 4 * (steps + 1) * 10 * sizeof(int));
  }
}

TEST_F(ManyParts, OfAnArrayThatDoublesStayFew) {
  fv::Expr<int> whole = digits;
  for (int step = 0; step < 40; ++step) whole = fv::concat(whole, whole);
  EXPECT_EQ(whole.size(), Index{10} << 40);
  EXPECT_LE(fv::explain(whole).kernel_count(), 40 * 40);
}

TEST_F(ManyParts, OfRecordsWhoseFieldsWereJoinedApart) {
  const auto head = fv::slice(digits, 0, 1), tail = fv::slice(digits, 0, 2);
  const auto rows = fv::zip(fv::concat(head, tail), fv::concat(tail, head));
  expect(is(fv::concat(fv::concat(rows, fv::zip(head + 7, head)), rows),
            {{0, 0}, {0, 1}, {1, 0}, {7, 0}, {0, 0}, {0, 1}, {1, 0}}));
}

// The CPU points a part's loads elsewhere for each run of 2,048 positions that misses it.
TEST(LongParts, AreReadOnBothSidesOfEveryRunsEnd) {
  for (const Index front : {1, 2'047, 2'048, 4'097}) {
    const auto first = random_values<Index>(front, 1), second = random_values<Index>(4'100, 2);
    std::vector<Index> whole = first;
    whole.insert(whole.end(), second.begin(), second.end());
    const auto n = std::ssize(whole);
    const auto joined = fv::concat(upload(first), upload(second));
    const auto back = table(n, [&](Index i) { return i < front ? whole[i + n - front] : 0; });
    std::vector<Index> running(n);
    std::inclusive_scan(whole.begin(), whole.end(), running.begin(), std::bit_xor<>{});
    expect(is(joined, whole), is(fv::shift(upload(whole), front - n, 0), back),
           is(fv::reduce(joined, 0, std::bit_xor<>{}), running.back()));
    expect(is(fv::inclusive_scan(joined, std::bit_xor<>{}), running));
  }
}

}  // namespace
