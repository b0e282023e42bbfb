#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "fusevec/detail/export.hpp"
#include "fusevec/detail/standard_library.hpp"

namespace fusevec {

/// The type of lengths and positions.
using Index = std::int64_t;

namespace detail {

/// The type of one field of an element.
enum class Type : std::uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128 };

enum class Op : std::uint8_t {
#define FUSEVEC_OPERATION(name, ...) name,
#include "fusevec/detail/operation_table.inc"
#undef FUSEVEC_OPERATION
};

/// The part of a graph node that handles need to see.
struct Counted {
  std::atomic<std::uint32_t> references{1};

  /// Gives up a reference, and says whether it was the last. A sole owner needs no atomic update.
  bool drop() noexcept {
    return references.load(std::memory_order_acquire) == 1 ||
           references.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }
};

FUSEVEC_API void destroy(Counted* node) noexcept;

/// Shares one immutable graph node. In-place updates rely on exact counts, so move it wherever possible.
class Ref {
 public:
  Ref() = default;
  explicit Ref(Counted* adopted) noexcept : node_(adopted) {}
  Ref(const Ref& other) noexcept : node_(other.node_) {
    if (node_ != nullptr) node_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Ref(Ref&& other) noexcept : node_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Ref() {
    if (node_ != nullptr && node_->drop()) destroy(node_);
  }

  Counted* get() const noexcept { return node_; }
  Counted* release() noexcept { return std::exchange(node_, nullptr); }
  explicit operator bool() const noexcept { return node_ != nullptr; }
  bool operator==(const Ref& other) const noexcept { return node_ == other.node_; }

 private:
  Counted* node_ = nullptr;
};

/// An array or a single value, one node per field of its element.
using Fields = std::vector<Ref>;

}  // namespace detail
}  // namespace fusevec
