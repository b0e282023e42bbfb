// On a GPU the host reads a single value from the mirror that its kernel wrote.

#include "device/simulator/controls.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;
namespace simulator = fv::device::simulator;

class SingleValues : public testing::Test {
 protected:
  simulator::DelayStreams delay;
  fv::Scope scope{{.device = fv::Device::simulator()}};
  fv::Vector<int> x{5, 1, 4, 2, 3};
};

TEST_F(SingleValues, ValuesAndLengthsNeedNoCopy) {
  const simulator::FailCopies no_copies;
  const fv::Scalar<Index> total = fv::sum(x);
  EXPECT_EQ(total.get(), 15);
  EXPECT_EQ((total * std::complex<double>(1, 2)).get(), std::complex<double>(15, 30));
  EXPECT_EQ(fv::evaluate(fv::filter(x, x > 2)).size(), 3);
  EXPECT_EQ(fv::sum(fv::iota(fv::sum(x))).get(), 105);
  EXPECT_EQ(fv::evaluate(fv::repeat(x, x)).size(), 15);
}

TEST_F(SingleValues, EachHasItsOwnMirrorWhicheverStreamWroteIt) {
  const std::array streams{fv::Stream(x.device()), fv::Stream(x.device())};
  std::vector<fv::Scalar<Index>> totals;
  for (int i = 0; i < 600; ++i) {
    const fv::Scope on({.stream = streams[i % 2]});
    fv::evaluate(fv::sum(x * -1));
    totals.emplace_back(fv::sum(x * i));
  }
  for (int i = 0; i < 600; ++i) ASSERT_EQ(totals[i].get(), 15 * i);
}

TEST_F(SingleValues, AWriteOnTheDeviceOutdatesTheMirror) {
  fv::Scalar<Index> total = fv::sum(x);
  EXPECT_EQ(total.get(), 15);
  fv::For({"total"}, "i", "total[0] += 1;").launch(1, fv::out(total));
  EXPECT_EQ(total.get(), 16);
}

}  // namespace
