// How many blocks of a reduction are resident depends on its registers, which must not change its result.

#include "device/simulator/controls.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;

TEST(ResidentGrid, GroupsAlikeForAnyResidencyAndAlignment) {
  const fv::Scope scope({.device = fv::Device::simulator()});
  const auto add_in_order = [](auto a, auto b) { return a - -b; };
  const auto totals = [&](const fv::Expr<float>& x) {
    const auto [plain, bins] = fv::evaluate(fv::sum(x), fv::bincount(fv::cast<int>(x > 0), 2));
    return std::tuple(plain.get(), fv::reduce(x, 0.0F, add_in_order).get(), bins.to_host());
  };
  sweep({1500, 2049, 9000, 30'011}, [&](Index n) {
    const std::vector<float> host = random_values<float>(n, 1);
    const auto expected = totals(upload(host));
    const Index positive = std::count_if(host.begin(), host.end(), [](float each) { return each > 0; });
    const double exact = std::accumulate(host.begin(), host.end(), 0.0);
    EXPECT_NEAR(std::get<0>(expected), exact, 0.05);
    EXPECT_NEAR(std::get<1>(expected), exact, 0.05);
    EXPECT_THAT(std::get<2>(expected), testing::ElementsAre(n - positive, positive));
    const fv::device::simulator::LimitResidency one_block(64);
    EXPECT_EQ(totals(upload(host, 1)), expected);
  });
}

}  // namespace
