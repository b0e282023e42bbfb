// What a simulated kernel and the library know of each other. Both compile this file.

struct uint3 {
  unsigned x, y, z;
};

namespace fusevec_simulator {

/// Each CUDA thread's stack has this size and alignment, so that an address on it is quick to recognise.
inline constexpr unsigned long long stack_bytes = 1 << 20;

/// What a kernel asks of the scheduler. The comments give the operands, then any result.
enum class Request : int {
  Load,        ///< address, bytes
  Store,       ///< address, bytes
  Atomic,      ///< address, bytes: before the operation
  AtomicDone,  ///< whether it changed memory
  Fence,
  SyncBlock,       ///< predicate: for how many threads it holds, and above bit 32 for how many it does not
  SyncWarp,        ///< mask
  Shuffle,         ///< mask, value, source lane: that lane's value
  Ballot,          ///< mask, predicate: the lanes for which it holds
  Match,           ///< mask, value: the lanes that have the same
  Misaligned,      ///< const Location*, address, alignment
  OutOfBounds,     ///< const Location*, index
  DivisionByZero,  ///< const Location*
};

using Serve = unsigned long long (*)(Request, unsigned long long, unsigned long long, unsigned long long);

/// A place in the source, as the compilers' checks describe it.
struct Location {
  const char* file;
  unsigned line, column;
};

/// Where the calling host thread's copies of the built-in variables are.
struct Builtins {
  uint3 *thread_index, *block_index, *block_size, *grid_size;
  unsigned char** dynamic_shared;
};

/// The one symbol that a simulated kernel exports, as `fusevec_module`.
struct Module {
  void (*run_thread)(const void* arguments);
  Builtins (*builtins)();
  Serve* serve;
  unsigned long long argument_bytes;
};

}  // namespace fusevec_simulator
