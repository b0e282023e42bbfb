#pragma once

#include "runtime/bounds.hpp"
#include "runtime/plan_cache.hpp"
#include "skeletons/grid.hpp"

namespace fusevec::runtime {

/// One run of a plan over the numbers and memory of a graph. The caller holds the stream's mutex.
class Execution {
 public:
  Execution(const CachedPlan& plan, std::span<const graph::Node* const> nodes, device::Stream& stream);

  /// Has the first output written straight to `memory`, which overlaps no input, if its kernel can.
  void offer(device::MemoryPtr memory);
  /// Queues every step. If it throws anything but a DeviceError, no input has been overwritten.
  void run();
  /// Queues one step, after those before it.
  void run_step(std::size_t step);
  /// The Buffer that holds output `number`.
  graph::Ref result(std::size_t number);

 private:
  struct Held {
    device::MemoryPtr memory;
    std::byte* address = nullptr;
    Index capacity = 0;
    graph::Ref buffer;     ///< Once it is a result.
    bool awaited = false;  ///< A length that a later step waits for.
  };

  std::size_t bytes_of(SlotId slot) const;
  void allocate(SlotId slot);
  void reserve_from(std::size_t step);
  void start(const plan::Write& write);
  void launch(std::size_t step, Index run = 0);
  void launch(std::size_t step, const skeletons::Grid& grid, Index run);
  std::uint64_t word_of(const kernel::Binding& binding, const skeletons::Grid& grid, Index run) const;
  skeletons::Grid grid_of(std::size_t step) const;
  void perform(std::size_t step, const plan::Launch& action);
  void perform(std::size_t step, const plan::MergeRounds& action);
  void perform(std::size_t step, const plan::RadixSort& action);
  void perform(std::size_t step, const plan::Matmul& action);
  void perform(std::size_t step, const plan::Wait& action);
  const graph::Node& node(kernel::EntryId entry) const { return *nodes_[entry.number()]; }
  const graph::Ref& length_buffer(SlotId slot, Index bound);

  const plan::Plan& plan_;
  const bool fast_math_;
  const std::vector<device::ExecutablePtr>& kernels_;
  std::span<const graph::Node* const> nodes_;
  device::Stream& stream_;
  Bounds bounds_;
  support::Table<SlotId, Held> slots_;
  device::FaultChannel faults_;
  device::MemoryPtr spilled_arguments_;
};

}  // namespace fusevec::runtime
