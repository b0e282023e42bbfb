#include "device/simulator/fiber.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <boost/context/detail/fcontext.hpp>
#include <mutex>

#include "device/simulator/abi.hpp"
#include "support/fork.hpp"

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define FUSEVEC_ASAN
#include <sanitizer/asan_interface.h>
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define FUSEVEC_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace fusevec::device::simulator {
namespace {

// Boost's fiber class ends a suspended fiber by throwing through it, which a failed kernel cannot take.
namespace context = boost::context::detail;

constexpr std::size_t stacks_per_slab = 32;
constexpr std::size_t slab_bytes = stacks_per_slab * abi::stack_bytes;

/// Address space for stacks, with one guard page. One for each would pass Linux's limit on mappings.
class SlabPool {
 public:
  std::byte* take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) return map();
    std::byte* slab = free_.back();
    free_.pop_back();
    return slab;
  }

  void give(const std::vector<std::byte*>& slabs) {
    const std::lock_guard lock(mutex_);
    free_.insert(free_.end(), slabs.rbegin(), slabs.rend());
  }

 private:
  static std::byte* map() {
    void* mapping = mmap(nullptr, slab_bytes + abi::stack_bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    std::byte* slab =
        static_cast<std::byte*>(mapping) + -reinterpret_cast<std::uintptr_t>(mapping) % abi::stack_bytes;
    madvise(slab, slab_bytes, MADV_NOHUGEPAGE);
    mprotect(slab, getpagesize(), PROT_NONE);
    return slab;
  }

  support::Mutex mutex_;
  std::vector<std::byte*> free_;
};

SlabPool& slab_pool() {
  static auto* const pool = new SlabPool;
  return *pool;
}

}  // namespace

struct FiberStart {
  static void run(context::transfer_t from) {
    auto& group = *static_cast<FiberGroup*>(from.data);
    group.arrive(from.fctx);
    group.body_(group.argument_);
  }
};

FiberGroup::FiberGroup(void (*body)(void*), void* argument) : body_(body), argument_(argument) {
#ifdef FUSEVEC_TSAN
  // One identity serves the whole group: ThreadSanitizer has only a few thousand to give.
  caller_identity_ = __tsan_get_current_fiber();
  group_identity_ = __tsan_create_fiber(0);
#endif
}

FiberGroup::~FiberGroup() {
#ifdef FUSEVEC_ASAN
  ending_ = true;
  for (Fiber& fiber : fibers_) {
    switch_to(fiber);
    ASAN_UNPOISON_MEMORY_REGION(fiber.context, fiber.top - static_cast<std::byte*>(fiber.context));
  }
#endif
#ifdef FUSEVEC_TSAN
  __tsan_destroy_fiber(group_identity_);
#endif
  slab_pool().give(slabs_);
}

Fiber* FiberGroup::create() {
  const std::size_t number = fibers_.size();
  if (number % stacks_per_slab == 0) {
    std::byte* slab = slab_pool().take();
    if (slab == nullptr) return nullptr;
    slabs_.push_back(slab);
  }
  Fiber& fiber = fibers_.emplace_back();
  fiber.stack = slabs_.back() + number % stacks_per_slab * abi::stack_bytes;
  // Staggered, or the tops of all stacks would compete for the same cache sets.
  fiber.top = fiber.stack + abi::stack_bytes - number % 64 * 320;
  fiber.context = context::make_fcontext(fiber.top, fiber.top - fiber.stack, FiberStart::run);
  return &fiber;
}

void FiberGroup::switch_to(Fiber& next) {
  previous_ = current_;
  current_ = &next;
#ifdef FUSEVEC_ASAN
  const bool last_switch = ending_ && &next == &caller_;
  __sanitizer_start_switch_fiber(last_switch ? nullptr : &previous_->fake_stack, next.stack,
                                 next.top - next.stack);
#endif
#ifdef FUSEVEC_TSAN
  if (&next == &caller_) __tsan_switch_to_fiber(caller_identity_, 0);
  if (previous_ == &caller_) __tsan_switch_to_fiber(group_identity_, 0);
#endif
  arrive(context::jump_fcontext(next.context, this).fctx);
}

void FiberGroup::arrive(void* previous_context) {
  previous_->context = previous_context;
#ifdef FUSEVEC_ASAN
  const void* bottom = nullptr;
  std::size_t bytes = 0;
  __sanitizer_finish_switch_fiber(current_->fake_stack, &bottom, &bytes);
  previous_->stack = static_cast<std::byte*>(const_cast<void*>(bottom));
  previous_->top = previous_->stack + bytes;
  if (ending_ && current_ != &caller_) switch_to(caller_);
#endif
}

__attribute__((no_sanitize("address", "thread"))) std::uint64_t FiberGroup::hash_stack(
    const void* frame) const {
  std::uint64_t hash = 0;
  const auto* end = reinterpret_cast<const std::uint64_t*>(current_->top);
  for (const auto* word = static_cast<const std::uint64_t*>(frame); word < end; ++word) {
    hash = (hash ^ (hash >> 29) ^ *word) * 0x9e3779b97f4a7c15;
  }
  return hash;
}

}  // namespace fusevec::device::simulator
