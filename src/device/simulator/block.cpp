#include "device/simulator/block.hpp"

#include <fmt/core.h>

#include <bit>

namespace fusevec::device::simulator {
namespace {

using abi::Request;

template <class Function>
void for_each_lane(std::uint32_t lanes, Function function) {
  for (; lanes != 0; lanes &= lanes - 1) function(std::countr_zero(lanes));
}

std::string describe_wait(const Thread& thread) {
  const std::string who = "thread " + to_string(thread.index);
  if (thread.request == Request::SyncBlock) return who + " waits in __syncthreads";
  const char* what = thread.request == Request::SyncWarp  ? "__syncwarp"
                     : thread.request == Request::Shuffle ? "a shuffle"
                                                          : "a vote";
  return fmt::format("{} waits in {} with mask {:#010x}", who, what, thread.mask);
}

}  // namespace

std::string to_string(uint3 index) { return fmt::format("({}, {}, {})", index.x, index.y, index.z); }

Block::Block(const std::array<std::uint32_t, 3>& size)
    : threads_(std::size_t{size[0]} * size[1] * size[2]), warps_((threads_.size() + 31) / 32) {
  for (std::uint32_t i = 0; i < threads_.size(); ++i) {
    threads_[i].number = static_cast<int>(i);
    threads_[i].index = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
  }
}

void Block::start() {
  live_threads_ = threads_.size();
  for (std::size_t warp = 0; warp < warps_.size(); ++warp) {
    const std::size_t lanes = threads_.size() - warp * 32;
    warps_[warp].live = lanes >= 32 ? ~0U : (1U << lanes) - 1;
    set_ready(static_cast<int>(warp), warps_[warp].live);
  }
  races.block_barrier();
}

void Block::set_ready(int warp, std::uint32_t lanes) {
  warps_[warp].ready = lanes;
  ready_warps_ = lanes != 0 ? ready_warps_ | 1U << warp : ready_warps_ & ~(1U << warp);
}

void Block::arrive(Thread& thread) {
  Warp& warp = warps_[thread.warp()];
  set_ready(thread.warp(), warp.ready & ~thread.lane_bit());
  if (thread.request == Request::SyncBlock) {
    ++at_barrier_;
    votes_ += thread.value;
    try_open_barrier();
  } else {
    warp.waiting |= thread.lane_bit();
    try_complete(thread);
  }
}

void Block::finish(Thread& thread) {
  Warp& warp = warps_[thread.warp()];
  set_ready(thread.warp(), warp.ready & ~thread.lane_bit());
  warp.live &= ~thread.lane_bit();
  --live_threads_;
  for_each_lane(warp.waiting, [&](int lane) { try_complete(this->thread(thread.warp(), lane)); });
  if (at_barrier_ != 0) try_open_barrier();
}

void Block::try_open_barrier() {
  if (at_barrier_ != live_threads_) return;
  for (Thread& thread : threads_) thread.result = (at_barrier_ - votes_) << 32 | votes_;
  for (std::size_t warp = 0; warp < warps_.size(); ++warp)
    set_ready(static_cast<int>(warp), warps_[warp].live);
  at_barrier_ = votes_ = 0;
  races.block_barrier();
}

void Block::try_complete(const Thread& waiter) {
  Warp& warp = warps_[waiter.warp()];
  const std::uint32_t members = waiter.mask & warp.live;
  if ((members & ~warp.waiting) != 0) return;

  Thread* lanes = &thread(waiter.warp(), 0);
  bool agree = true;
  std::uint32_t ballot = 0;
  for_each_lane(members, [&](int lane) {
    agree = agree && (lanes[lane].mask & warp.live) == members && lanes[lane].request == waiter.request;
    ballot |= static_cast<std::uint32_t>(lanes[lane].value & 1) << lane;
  });
  if (!agree) return;

  for_each_lane(members, [&](int lane) {
    Thread& member = lanes[lane];
    if (waiter.request == Request::Shuffle) {
      member.result =
          (members >> member.source & 1) != 0 ? lanes[member.source].value : poison * 0x0101010101010101ULL;
    } else if (waiter.request == Request::Match) {
      member.result = 0;
      for_each_lane(members, [&](int other) {
        member.result |= std::uint64_t{lanes[other].value == member.value} << other;
      });
    } else {
      member.result = ballot;
    }
  });
  if (waiter.request == Request::SyncWarp) races.warp_barrier(waiter.warp());
  warp.waiting &= ~members;
  set_ready(waiter.warp(), warp.ready | members);
}

std::string Block::describe_waiting() const {
  for (const Thread& waiter : threads_) {
    const Warp& warp = warps_[waiter.warp()];
    if ((warp.waiting & waiter.lane_bit()) == 0) continue;
    for (int lane = 0; lane < 32; ++lane) {
      if (((waiter.mask & warp.live) >> lane & 1) == 0) continue;
      const Thread& other = threads_[waiter.warp() * 32 + lane];
      if (other.request != waiter.request || ((other.mask ^ waiter.mask) & warp.live) != 0) {
        return describe_wait(waiter) + ", but " + describe_wait(other);
      }
    }
  }
  return "its threads wait for each other";
}

}  // namespace fusevec::device::simulator
