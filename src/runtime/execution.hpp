#pragma once

#include <optional>

#include "runtime/bounds.hpp"
#include "runtime/launch_shape.hpp"
#include "runtime/plan_cache.hpp"

namespace fusevec::runtime {

/// One run of a plan over the numbers and memory of a graph. The caller holds the stream's mutex.
class Execution {
 public:
  Execution(const CachedPlan& plan, std::span<const graph::Node* const> nodes, device::Stream& stream);

  /// Has the first output written straight to `memory`, if its kernel can do that. `memory` overlaps no
  /// input.
  void offer(device::MemoryPtr memory);
  /// Queues every step. If it throws anything but a DeviceError, no input has been overwritten.
  void run();
  /// The Buffer that holds output `number`.
  graph::Ref result(std::size_t number);

 private:
  struct Held {
    device::MemoryPtr memory;
    std::byte* address = nullptr;
    Index capacity = 0;
    graph::Ref buffer;  ///< Once it is a result.
  };

  std::size_t bytes_of(int slot) const;
  void allocate(int slot);
  void reserve_from(std::size_t step);
  void start(const plan::Step::Write& write);
  void launch(const plan::Step& step, Index run = 0);
  std::uint64_t word_of(const plan::Binding& binding, const LaunchShape& shape, Index run) const;
  void radix_sort(const plan::Step& step);
  void merge_sort(const plan::Step& step);
  void wait(const plan::Step& step);
  const graph::Ref& length_buffer(int slot, Index bound);

  const plan::Plan& plan_;
  const std::vector<device::KernelPtr>& kernels_;
  std::span<const graph::Node* const> nodes_;
  device::Stream& stream_;
  Bounds bounds_;
  std::vector<Held> slots_;
  device::FaultChannel faults_;
  device::MemoryPtr spilled_arguments_;
};

}  // namespace fusevec::runtime
