#pragma once

// A loop that builds expressions frees and allocates more small blocks at once than malloc keeps at hand.

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace fusevec::support {

/// Blocks of one size, of which each thread keeps those that it has freed last.
template <std::size_t Bytes>
class SpareBlocks {
 public:
  static void* take() {
    List& own = list_;
    if (own.first == nullptr) return ::operator new(Bytes);
    ++own.room;
    return own.pop();
  }

  static void give(void* block) {
    List& own = list_;
    if (own.room == 0) return ::operator delete(block);
    if (!own.has_owner) adopt();
    --own.room;
    *static_cast<void**>(block) = std::exchange(own.first, block);
  }

 private:
  // Static destructors may still free blocks, so the list outlives the owner that empties it.
  struct List {
#ifdef __SANITIZE_ADDRESS__
    int room = 0;
#else
    int room = 512;
#endif
    bool has_owner = false;
    void* first = nullptr;

    void* pop() { return std::exchange(first, *static_cast<void**>(first)); }
  };
  struct Owner {
    ~Owner() {
      for (list_.room = 0; list_.first != nullptr;) ::operator delete(list_.pop());
    }
  };

  static void adopt() {
    thread_local const Owner owner;
    list_.has_owner = true;
  }

  static inline thread_local List list_{};
};

/// An allocator for vectors that are mostly short.
template <class T>
struct Recycling {
  using value_type = T;
  static constexpr std::size_t block_bytes = 192;

  Recycling() = default;
  template <class Other>
  Recycling(Recycling<Other>) {}

  T* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    return static_cast<T*>(bytes <= block_bytes ? SpareBlocks<block_bytes>::take() : ::operator new(bytes));
  }
  void deallocate(T* items, std::size_t count) {
    count * sizeof(T) <= block_bytes ? SpareBlocks<block_bytes>::give(items) : ::operator delete(items);
  }
  bool operator==(const Recycling&) const = default;
};

template <class T>
using ShortVector = std::vector<T, Recycling<T>>;

}  // namespace fusevec::support
