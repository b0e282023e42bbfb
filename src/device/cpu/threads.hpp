#pragma once

// Host work on oneTBB's threads. It respects the arena that the application calls from.

#include <cstddef>

namespace fusevec::device::cpu {

int thread_count();

/// See Host::run_workers.
void run_workers(int count, void (*work)(void* context), void* context);

/// As memmove and memset, in parallel where that pays.
void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes);
void zero_bytes(std::byte* to, std::size_t bytes);

}  // namespace fusevec::device::cpu
