// What an evaluation asks of the driver.

#include "processes/mock_driver.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;
using mock::counts;

constexpr Index long_length = Index{1} << 30;

unsigned resident_threads() { return counts.last_blocks * counts.last_threads / mock::multiprocessors; }

class ResidentGrid : public testing::Test {
 protected:
  ~ResidentGrid() override { mock::registers = 32; }
};

TEST_F(ResidentGrid, FillsWhatTheRegistersAllowInOneWave) {
  fv::evaluate(fv::sum(fv::iota<float>(long_length)));
  EXPECT_EQ(resident_threads(), 2048);
  mock::registers = 40;
  fv::evaluate(fv::sum(fv::iota<double>(long_length)));
  EXPECT_EQ(resident_threads(), 1536);
  mock::registers = 64;
  fv::evaluate(fv::sum(fv::iota<int>(long_length)));
  EXPECT_EQ(resident_threads(), 1024);
}

TEST_F(ResidentGrid, CountsPrivateBinsAndAsksOnce) {
  const auto count = [](Index bins) { fv::evaluate(fv::bincount(fv::iota<int>(long_length), bins)); };
  count(20'000);
  EXPECT_EQ(counts.last_blocks, 2 * mock::multiprocessors);
  count(100);
  EXPECT_EQ(resident_threads(), 2048);
  const int queries = counts.occupancy_queries;
  count(100);
  EXPECT_EQ(counts.occupancy_queries, queries);
}

TEST(SingleValues, ReachTheHostWithNoCopy) {
  const auto x = fv::Vector<float>::uninitialized(1000);
  const int copies = counts.copies;
  const fv::Scalar<float> total = fv::sum(x);
  EXPECT_EQ(total.get(), 0);
  EXPECT_EQ(fv::evaluate(fv::filter(x, x > 0)).size(), 0);
  EXPECT_EQ(counts.copies, copies);
}

}  // namespace
