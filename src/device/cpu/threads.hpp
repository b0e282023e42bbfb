#pragma once

// Host work on oneTBB's threads. It respects the arena that the application calls from.

#include <cstddef>
#include <functional>

namespace fusevec::device::cpu {

/// Calls `function` once for each index below `count`, each as a task of its own.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& function);

/// As memmove and memset, in parallel where that pays.
void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes);
void zero_bytes(std::byte* to, std::size_t bytes);

}  // namespace fusevec::device::cpu
