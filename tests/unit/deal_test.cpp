#include "device/cpu/deal.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

namespace fusevec::device::cpu {
namespace {

/// The chunks in the order that they are taken, by workers that ask in a random order.
std::vector<Index> dealt(const Chunks& chunks, int workers, bool backwards) {
  Deal deal(chunks, workers, backwards);
  std::deque<Deal::Hand> hands;
  for (int k = 0; k < workers; ++k) hands.emplace_back(deal);
  std::minstd_rand random(chunks.count + 1);
  std::vector<Index> order;
  for (Deal::Hand* hand; (hand = &hands[random() % workers])->refill();) {
    while (hand->next < hand->end) order.push_back(hand->next++);
  }
  return order;
}

TEST(Deal, GivesEachChunkOnceBeforeItTurnsAWorkerAway) {
  for (const ChunkOrder order : {ChunkOrder::Rising, ChunkOrder::InRanges, ChunkOrder::Any}) {
    for (const Index count : {0, 1, 2, 17, 1000}) {
      for (const int workers : {1, 2, 3, 40}) {
        std::vector<Index> taken = dealt({count, order, 1000 * count}, workers, true), all(count);
        std::iota(all.begin(), all.end(), 0);
        if (order != ChunkOrder::Rising) std::ranges::sort(taken);
        EXPECT_EQ(taken, all) << count << " chunks for " << workers;
      }
    }
  }
}

TEST(Deal, GoesBackwardsOnlyInAnyOrderAndOverLittleMemory) {
  const auto first = [](ChunkOrder order, Index elements, bool backwards) {
    return dealt({64, order, elements}, 1, backwards).front();
  };
  EXPECT_GT(first(ChunkOrder::Any, 1 << 20, true), 56);
  EXPECT_EQ(first(ChunkOrder::Any, 1 << 20, false), 0);
  EXPECT_EQ(first(ChunkOrder::Any, 1 << 21, true), 0);
  EXPECT_EQ(first(ChunkOrder::InRanges, 1 << 20, true), 0);
}

}  // namespace
}  // namespace fusevec::device::cpu
