#include "support/shelter.hpp"

#include <pthread.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdint>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "fusevec/errors.hpp"
#include "support/float_mode.hpp"
#include "support/fork.hpp"

namespace fusevec::support {
namespace {

namespace context = boost::context;

// CPU kernels keep their chunks on the stack, and NVRTC recurses. oneTBB's threads have 4 MiB.
constexpr std::uintptr_t least_room = 3 << 20;
constexpr std::size_t spare_bytes = 16 << 20;

struct Stack {
  std::uintptr_t bottom = 0;
  std::uintptr_t top = 0;
};

thread_local std::optional<Stack> present_stack;

Stack stack_of_thread() {
  pthread_attr_t attributes;
  if (::pthread_getattr_np(::pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  std::size_t bytes = 0;
  ::pthread_attr_getstack(&attributes, &bottom, &bytes);
  ::pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(bottom), reinterpret_cast<std::uintptr_t>(bottom) + bytes};
}

// An address outside the known stack is in a coroutine's, whose size is unknown.
bool has_room() {
  if (!present_stack) present_stack = stack_of_thread();
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return here >= present_stack->bottom + least_room && here < present_stack->top;
}

/// A fiber's allocator. Stacks are kept for reuse, since fresh pages would cost more than a small evaluation.
class SpareStacks {
 public:
  static context::stack_context allocate() try {
    const std::lock_guard lock(shelf().mutex);
    if (shelf().stacks.empty()) return context::protected_fixedsize_stack(spare_bytes).allocate();
    const context::stack_context stack = shelf().stacks.back();
    shelf().stacks.pop_back();
    return stack;
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("there is no address space for a stack to evaluate on; raise the limit of ulimit -v");
  }

  static void deallocate(const context::stack_context& stack) {
    const std::lock_guard lock(shelf().mutex);
    shelf().stacks.push_back(stack);
  }

 private:
  struct Shelf {
    Mutex mutex;
    std::vector<context::stack_context> stacks;
  };
  static Shelf& shelf() {
    static auto* const instance = new Shelf;
    return *instance;
  }
};

void run_on_spare_stack(const std::function<void()>& work) {
  const std::optional<Stack> callers = present_stack;
  std::exception_ptr error;
  context::fiber(std::allocator_arg, SpareStacks(), [&](context::fiber&& caller) {
    const auto top = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    present_stack = Stack{top - spare_bytes, top};
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
    return std::move(caller);
  }).resume();
  present_stack = callers;
  if (error) std::rethrow_exception(error);
}

}  // namespace

void run_sheltered(const std::function<void()>& work) {
  const ForkDelay delay;
  const DefaultFloatMode mode;
  has_room() ? work() : run_on_spare_stack(work);
}

}  // namespace fusevec::support
