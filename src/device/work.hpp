#pragma once

// What work on a device is made of: memory, code and launches.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/node.hpp"
#include "graph/product_layout.hpp"
#include "kernel/chunk_order.hpp"
#include "kernel/target.hpp"

namespace fusevec::device {

class Device;
class Holder;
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

/// Where the user's own work on memory that was lent to them may be queued.
enum class Loan : std::uint8_t { ThisStream, AnyStream };

/// A translation unit with one entry point, `extern "C"` and named fusevec_kernel.
/// In CUDA it is `__global__` and takes one struct by value. On the CPU it is a `cpu::EntryPoint`.
struct Source {
  std::string text;
  kernel::Target::Language language = kernel::Target::Language::Cuda;
  bool fast_math = false;
  std::string name;  ///< What it computes, for logs and profilers. Not part of any cache key.
  bool has_user_text = false;
  bool calls_libraries = true;
  bool is_large = false;    ///< As Kernel::is_large.
  bool is_hurried = false;  ///< It may run a little slower, if it then compiles much sooner.
  /// Of a generated kernel, as skeletons::library_of. The rest defines fv::Arguments, fv::Fused and the
  /// entry.
  std::vector<std::string_view> library;
};

/// Loaded code. It is unloaded with its last owner; launches that are still queued stay safe.
class Executable {
 public:
  virtual ~Executable() = default;
  /// How many blocks of this size and dynamic shared memory one multiprocessor runs at once; at least one,
  /// which is what a thread of the CPU runs. Asking the same again is cheap.
  virtual int resident_blocks(int /*threads*/, int /*shared_bytes*/) const { return 1; }
};
using ExecutablePtr = std::shared_ptr<const Executable>;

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

  std::uint64_t* claim;  ///< In device memory. The word after it is `serial` once a loop has proved endless.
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
  const std::byte* keys = nullptr;    ///< Aligned to their size only.
  const std::byte* values = nullptr;  ///< Null for the positions of the keys, in 4 bytes.
  /// The memory that starts at `keys` and at `values`, where the sort may overwrite it and return it.
  MemoryPtr spare_keys, spare_values;
};

struct SortResult {
  MemoryPtr keys, values;
};

/// From this many keys on, a sort on a GPU waits to learn which of their bits vary.
inline constexpr Index sort_probe_threshold = Index{1} << 22;

/// Matrix products of stored factors, whose result overlaps neither.
struct ProductRequest {
  /// Of the factors: F32, F64, C64 or C128, or on a GPU a 16-bit float, whose result is F32.
  graph::Type type = graph::Type::F32;
  graph::ProductLayout layout;
  const std::byte *left = nullptr, *right = nullptr;
  std::byte* result = nullptr;
  bool fast_math = false;
};

namespace cpu {

// Generated source has the same layouts as the types here.

using kernel::ChunkOrder;

struct Chunks {
  Index count = 0;
  ChunkOrder order = ChunkOrder::Rising;
  Index elements = 0;  ///< In all of them, if they go in any order.
};

/// A worker's number, and the chunks that it has taken but not begun.
struct Share {
  Index worker = 0, next = 0, end = 0;
};

/// What a CPU kernel may ask of the library.
struct Host {
  /// Calls `work` for at least one worker and at most `threads`, in parallel where threads are free, and
  /// returns when all have.
  void (*run_workers)(const Chunks* chunks, void (*work)(void* context, Share* share), void* context);
  /// Gives that worker more chunks, if any are left.
  bool (*refill)(Share* share);
  /// Lets another thread run while this one waits for it.
  void (*yield)();
  int threads;
  Index cache_bytes;
};

using EntryPoint = void (*)(const void* arguments, const Host* host);

}  // namespace cpu
}  // namespace fusevec::device
