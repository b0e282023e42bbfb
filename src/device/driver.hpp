#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "device/work.hpp"

namespace fusevec::device {

/// What differs between devices: a GPU's real driver, the simulator's stand-in for it, or the CPU.
///
/// Any thread may call it at any time, also on a stream that another thread is using, and while that thread
/// or the process is ending. It is never destroyed. Failures throw DeviceError. Calls that take a stream only
/// queue their work, and streams have no order among them but by events. Counting, logging, pooling and
/// reporting faults are the back end's business.
class Driver {
 public:
  using StreamHandle = void*;
  using Event = void*;

  struct Properties {
    std::string description;
    kernel::Target target;
    std::size_t memory_bytes = 0;
    std::optional<int> gpu_index;  ///< Of a real GPU.
    /// Work has ended when its call returns, and `copy` takes any host memory. Events are never asked for.
    bool synchronous = false;
  };

  virtual ~Driver() = default;
  virtual Properties properties() const = 0;

  /// 256-byte aligned, or null if memory has run out. The back end frees only what no queued work uses.
  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void free(std::byte* address) = 0;
  /// The same for pinned host memory, which kernels reach at the same address.
  virtual std::byte* allocate_pinned(std::size_t bytes) = 0;
  virtual void free_pinned(std::byte* address) = 0;
  /// The pool has given out the first `bytes` of an allocation, for the stream's next work. A stand-in can
  /// poison them in stream order, and treat an access past them (rounded up to 4) as an overrun.
  virtual void hand_out(StreamHandle /*stream*/, std::byte* /*address*/, std::size_t /*bytes*/) {}
  /// Device::adopt wraps someone else's memory; a stand-in allows no other. True asks for a call of `forget`
  /// once work on it has ended.
  virtual bool admit(const void* /*address*/, std::size_t /*bytes*/) { return false; }
  virtual void forget(const void* /*address*/, std::size_t /*bytes*/) {}
  /// Throws a ValueError if a kernel would fail on this pointer of a user's.
  virtual void check_pointer(const void* /*address*/) {}
  /// Throws if the device has gone with all its memory, pinned too, as after a reset or in a forked child.
  virtual void check_alive() {}
  virtual void with_context(const std::function<void()>& work) { work(); }

  /// Handles also come from users, through Stream::wrap; null is the legacy stream.
  virtual StreamHandle create_stream() = 0;
  /// Throws a ValueError if a user's handle cannot be wrapped.
  virtual void check_stream(StreamHandle /*stream*/) {}
  /// Whether the user is capturing the stream into a graph. Any other call on it would then spoil the graph.
  virtual bool is_capturing(StreamHandle /*stream*/) { return false; }
  /// Called only once the stream is idle.
  virtual void destroy_stream(StreamHandle stream) = 0;
  virtual bool is_idle(StreamHandle stream) = 0;
  virtual void synchronize(StreamHandle stream) = 0;
  /// Waits for every stream, other libraries' too.
  virtual void synchronize_device() = 0;

  /// A new event, which happens once the work now queued on `stream` has ended.
  virtual Event record_event(StreamHandle stream) = 0;
  /// May be called before the event has happened; streams that wait for it still do.
  virtual void destroy_event(Event event) = 0;
  virtual bool has_happened(Event event) = 0;
  virtual void synchronize_event(Event event) = 0;
  virtual void wait_event(StreamHandle stream, Event event) = 0;

  /// Each side is pinned or device memory, also another GPU's, and is accessed in stream order.
  virtual void copy(StreamHandle stream, std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void zero(StreamHandle stream, std::byte* to, std::size_t bytes) = 0;

  /// Compiles through the disk cache, and loads. Throws CompileError.
  /// The kernel may be destroyed while its launches are queued.
  virtual ExecutablePtr load(const Source& source) = 0;
  /// The same for a batch of device/batches.hpp.
  virtual std::vector<ExecutablePtr> load_batch(std::span<const Source* const> sources) {
    std::vector<ExecutablePtr> kernels;
    for (const Source* source : sources) kernels.push_back(load(*source));
    return kernels;
  }
  /// The grid is not empty. `launch.arguments` and `launch.name` last only until this returns.
  virtual void launch(StreamHandle stream, const Executable& kernel, const Launch& launch) = 0;
  /// As `radix_sort` of device/cuda/sort.hpp, for at least one key. A stand-in that sorts on the host must
  /// synchronize `stream` first, and again after each call of `allocate`.
  virtual SortResult sort(StreamHandle stream, SortRequest request,
                          const std::function<MemoryPtr(std::size_t bytes)>& allocate) = 0;
  /// Loads the device's BLAS at its first call. `allocate` gives scratch memory for this stream's next work.
  virtual void multiply(StreamHandle stream, const ProductRequest& request,
                        const std::function<MemoryPtr(std::size_t bytes)>& allocate) = 0;
};

}  // namespace fusevec::device
