#pragma once

// What a program that links the mock driver can see of it, and do beside fusevec as another library would.

#include <atomic>
#include <cstddef>

namespace mock {

struct Counts {
  std::atomic<int> allocations, copies, copies_between_gpus, context_waits, occupancy_queries, launches;
  std::atomic<unsigned> last_blocks, last_threads;
};
extern Counts counts;

inline constexpr int multiprocessors = 132;
/// What a thread of each kernel that is loaded from now on takes.
extern std::atomic<int> registers;

/// The calling thread's current context, or null.
void* current_context();
/// Makes a context of the caller's own current, until `pop_context`.
void* push_new_context();
void pop_context();
/// As cudaDeviceReset: all of the GPU's memory and handles are gone. With `used_again` its context restarts.
void reset(int gpu, bool used_again);

void* allocate(int gpu, std::size_t bytes, bool managed = false);
/// Lets the kernels of every GPU reach the others' memory.
void set_peer_access(bool enabled);

void* create_stream(int gpu);
/// Any work on a stream that is being captured, or wait for it, breaks the rules.
void set_capturing(void* stream, bool capturing);

}  // namespace mock
