#pragma once

// What the runtime needs of a device. Devices live until the process ends.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "graph/node.hpp"
#include "plan/target.hpp"

namespace fusevec::device {

class Device;
class Stream;

/// A piece of device memory. The library's own is 256-byte aligned, can be accessed up to the next multiple
/// of 4 bytes, and goes back to the pool with its last owner; work that is still queued on it stays safe.
class Memory {
 public:
  virtual ~Memory() = default;
  std::byte* address() const { return address_; }
  std::size_t bytes() const { return bytes_; }

 protected:
  Memory(std::byte* address, std::size_t bytes) : address_(address), bytes_(bytes) {}

 private:
  std::byte* address_;
  std::size_t bytes_;
};
using MemoryPtr = std::shared_ptr<Memory>;

enum class Access : std::uint8_t { Read, Write };

/// A translation unit with one entry point, `extern "C"` and named fusevec_kernel.
/// In CUDA it is `__global__` and takes one struct by value. On the CPU it is a `cpu::EntryPoint`.
struct Source {
  std::string text;
  plan::Target::Language language = plan::Target::Language::Cuda;
  bool fast_math = false;
  std::string name;  ///< What it computes, for logs and profilers. Not part of any cache key.
};

/// Loaded code. It is unloaded with its last owner; launches that are still queued stay safe.
class Kernel {
 public:
  virtual ~Kernel() = default;
};
using KernelPtr = std::shared_ptr<const Kernel>;

struct Launch {
  std::array<std::uint32_t, 3> grid{1, 1, 1};  ///< Grid, block and shared memory apply to CUDA source only.
  std::array<std::uint32_t, 3> block{1, 1, 1};
  std::uint32_t shared_bytes = 0;
  std::span<const std::byte> arguments;
  const char* name = "";  ///< For the log and the NVTX range.
};

/// How kernels report a fault; generated source has the same layout. The first thread to raise `*claim` to
/// `serial` fills `*record` if its code is zero, writing the code last.
struct FaultChannel {
  struct Record {
    std::uint64_t code;
    Index value;
    Index position;
    std::uint64_t serial;
  };

  std::uint64_t* claim;  ///< In device memory.
  Record* record;        ///< In host memory that the device can reach.
  std::uint64_t serial;  ///< Rises with each call of Stream::fault_channel.
};

/// Scratch memory that the kernels of one stream share, one after another.
struct Workspace {
  std::uint32_t* counters;  ///< 64 words that are zero at launch; a kernel leaves them so.
  std::byte* boards;        ///< No 64-bit word of it has `epoch` in its top half.
  std::byte* partials;      ///< Any contents.
  std::uint64_t epoch;      ///< In [1, 2^32), new for each call of Stream::workspace.
};

/// A stable, ascending sort of stored keys. The two zeros of a float are equal, and keep their bits.
struct SortRequest {
  /// U8, U16, U32, I32, U64, I64, F32 or F64. The only NaN is the positive quiet one with no payload.
  graph::Type key_type = graph::Type::U32;
  int value_bytes = 0;  ///< 0, 4, or with U64 keys 8.
  Index count = 0;
  const std::byte* keys = nullptr;  ///< Aligned to their size only.
  const std::byte* values = nullptr;
  /// The memory that starts at `keys` and at `values`, where the sort may overwrite it and return it.
  MemoryPtr spare_keys, spare_values;
};

struct SortResult {
  MemoryPtr keys, values;
};

/// From this many keys on, a sort on a GPU waits to learn which of their bits vary.
inline constexpr Index sort_probe_threshold = Index{1} << 22;

/// A recursive mutex that counts its turns. What is allocated or used in a turn inherits that turn's faults.
class StreamMutex {
 public:
  void lock() {
    mutex_.lock();
    if (depth_++ == 0) ++turn_;
  }
  void unlock() {
    --depth_;
    mutex_.unlock();
  }
  std::uint64_t turn() const { return turn_; }

 private:
  std::recursive_mutex mutex_;
  int depth_ = 0;
  std::uint64_t turn_ = 0;
};

/// An ordered queue of work. Hold `mutex()` around every call, and across calls that belong together.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual Device& device() const = 0;
  StreamMutex& mutex() { return mutex_; }

  /// Ready to be written by this stream's next work, with no call of `use`. Throws OutOfMemory.
  virtual MemoryPtr allocate(std::size_t bytes) = 0;
  /// Orders this stream's next work after other streams' conflicting work on `memory`, and inherits its
  /// faults. Call it before queueing the work. Other threads may read the same memory meanwhile.
  virtual void use(Memory& memory, Access access) = 0;

  virtual void launch(const Kernel& kernel, const Launch& launch) = 0;
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void zero(std::byte* to, std::size_t bytes) = 0;
  /// `from` may be reused once this returns.
  virtual void upload(std::byte* to, const void* from, std::size_t bytes) = 0;
  /// Copies and then does as `wait`.
  virtual void download(void* to, const std::byte* from, std::size_t bytes) = 0;
  /// Waits for all queued work, then throws the fault that it or the work it used has reported, if any.
  virtual void wait() = 0;
  /// Allocates all that it needs before it overwrites a spare.
  virtual SortResult sort(SortRequest request) = 0;

  virtual FaultChannel fault_channel() = 0;
  /// Allocates only if no earlier call asked for as much. Throws OutOfMemory.
  virtual Workspace workspace(std::size_t board_bytes, std::size_t partial_bytes) = 0;

 private:
  StreamMutex mutex_;
};

class Device : public graph::Place {
 public:
  virtual const plan::Target& target() const = 0;
  /// From the kernels already loaded, the disk cache or the compiler. Threads that want the same source share
  /// one compile. Throws CompileError. The CPU device takes both languages.
  virtual KernelPtr load(const Source& source) = 0;
  /// Wraps someone else's memory; `release` runs once its last owner is gone and queued work on it has ended.
  virtual MemoryPtr adopt(void* address, std::size_t bytes, std::function<void()> release) = 0;
};

namespace cpu {

/// What a CPU kernel may ask of the library; generated source has the same layout.
struct Host {
  /// Calls `work(context)` `count` times, in parallel where threads are free, and returns when all have.
  void (*run_workers)(int count, void (*work)(void* context), void* context);
  /// Lets another thread run while this one waits for it.
  void (*yield)();
  int threads;
};

using EntryPoint = void (*)(const void* arguments, const Host* host);

}  // namespace cpu
}  // namespace fusevec::device
