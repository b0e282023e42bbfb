#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

namespace fusevec::device::simulator {

/// A stack and the place where its code was suspended.
struct Fiber {
  void* context = nullptr;
  std::byte* stack = nullptr;
  std::byte* top = nullptr;
  void* fake_stack = nullptr;  ///< AddressSanitizer's.
};

/// Fibers that take turns on the calling thread. Those still suspended at its end are dropped without
/// unwinding, so their frames must own nothing.
class FiberGroup {
 public:
  /// Every new fiber starts in `body(argument)`, which never returns.
  FiberGroup(void (*body)(void*), void* argument);
  FiberGroup(const FiberGroup&) = delete;
  FiberGroup& operator=(const FiberGroup&) = delete;
  ~FiberGroup();

  /// Null if there is no address space left for a stack.
  Fiber* create();
  Fiber& current() { return *current_; }
  /// Stands for the code that made the group.
  Fiber& caller() { return caller_; }
  /// Returns when another fiber switches back to this one.
  void switch_to(Fiber& next);

  /// A hash of the current fiber's stack, from `frame` up.
  std::uint64_t hash_stack(const void* frame) const;

 private:
  friend struct FiberStart;
  void arrive(void* previous_context);

  void (*body_)(void*);
  void* argument_;
  std::deque<Fiber> fibers_;
  std::vector<std::byte*> slabs_;
  Fiber caller_;
  Fiber* current_ = &caller_;
  Fiber* previous_ = nullptr;
  [[maybe_unused]] bool ending_ = false;
  [[maybe_unused]] void* caller_identity_ = nullptr;  // ThreadSanitizer's names for the two sides
  [[maybe_unused]] void* group_identity_ = nullptr;
};

}  // namespace fusevec::device::simulator
