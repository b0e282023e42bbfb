#include <gtest/gtest.h>

#include <cmath>
#include <fusevec/half.hpp>

namespace {

using fusevec::bfloat16;
using fusevec::half;

template <class T>
class ShortFloat : public testing::Test {};
using ShortFloats = testing::Types<half, bfloat16>;
TYPED_TEST_SUITE(ShortFloat, ShortFloats);

TYPED_TEST(ShortFloat, EveryValueSurvivesFloat) {
  for (unsigned bits = 0; bits <= 0xffff; ++bits) {
    const float value = TypeParam::from_bits(bits);
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(static_cast<float>(TypeParam(value))));
    } else {
      ASSERT_EQ(TypeParam(value).bits(), bits);
    }
  }
}

TYPED_TEST(ShortFloat, RoundsOnceToNearestEvenAroundEveryMidpoint) {
  const unsigned infinity = std::numeric_limits<TypeParam>::infinity().bits();
  for (unsigned bits = 0; bits < infinity; ++bits) {
    const double low = TypeParam::from_bits(bits);
    const double gap =
        bits + 1 < infinity ? TypeParam::from_bits(bits + 1) - low : low - TypeParam::from_bits(bits - 1);
    const double middle = low + gap / 2;
    ASSERT_EQ(TypeParam(std::nextafter(middle, 0.0)).bits(), bits);
    ASSERT_EQ(TypeParam(middle).bits(), bits + bits % 2);
    ASSERT_EQ(TypeParam(-std::nextafter(middle, 1e300)).bits(), 0x8000 | (bits + 1));
  }
}

TYPED_TEST(ShortFloat, ExtremesOfDouble) {
  EXPECT_EQ(TypeParam(1e300), std::numeric_limits<TypeParam>::infinity());
  EXPECT_EQ(TypeParam(-5e-324).bits(), 0x8000);
  EXPECT_EQ(TypeParam(1 + std::numeric_limits<TypeParam>::epsilon()).bits(), TypeParam(1).bits() + 1);
}

TEST(ShortFloats, KnownValues) {
  static_assert(half(1).bits() == 0x3c00 && half(-2.0F).bits() == 0xc000 && bfloat16(1).bits() == 0x3f80);
  EXPECT_EQ(std::numeric_limits<half>::max(), 65504.0F);
  EXPECT_EQ(std::numeric_limits<half>::denorm_min(), 0x1p-24F);
  EXPECT_EQ(half(0.1).bits(), 0x2e66);
  EXPECT_EQ(half(2049), 2048.0F);
  EXPECT_EQ(half(bfloat16(0.5)), 0.5F);
}

TEST(ShortFloats, WideIntegersRoundOnce) {
  // Through double, the last bit would be lost and the tie would round down.
  EXPECT_EQ(bfloat16((1ULL << 63) + (1ULL << 55) + 1), 0x1.02p63F);
  EXPECT_EQ(bfloat16(std::numeric_limits<std::int64_t>::min()), -0x1p63F);
}

}  // namespace
