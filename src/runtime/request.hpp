#pragma once

#include <memory>

#include "graph/signature.hpp"

namespace fusevec::runtime {

/// The roots of one `evaluate` or `explain` that need a plan, and the walk over their graph.
class Request {
 public:
  /// Throws ValueError if a root depends on a callable's parameter, or if the roots are on different devices.
  explicit Request(std::span<const graph::Ref> roots, std::span<const graph::Ref* const> destinations = {});
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request();

  /// Which of the roots are planned. The others are evaluated already.
  const std::vector<std::size_t>& planned() const { return scratch_->planned; }
  const graph::Walk& walk() const { return scratch_->walk; }
  const graph::Place* place() const { return place_; }

 private:
  /// The bytes of one storage.
  struct Range {
    std::uintptr_t begin, end;
    const graph::Storage* storage;
    std::uintptr_t reach = 0;  ///< The furthest end of the ranges before it.

    auto operator<=>(const Range&) const = default;
  };
  struct Scratch {
    graph::Walk walk;
    std::vector<Range> ranges;  // in order, once a destination needs them
    std::vector<std::size_t> planned;
    std::vector<const graph::Ref*> roots, destinations;
  };
  static std::atomic<Scratch*> spare_;

  void find_ranges();
  bool is_writable(const graph::Node& buffer);

  std::unique_ptr<Scratch> scratch_;
  const graph::Place* place_ = nullptr;
};

/// Whether any Buffer of the walk has bytes in the range.
bool overlaps(const graph::Walk& walk, const std::byte* begin, std::size_t bytes);

}  // namespace fusevec::runtime
