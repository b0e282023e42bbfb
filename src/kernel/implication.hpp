#pragma once

#include "kernel/kernel.hpp"

namespace fusevec::kernel {

/// A guard that is still open, and another that must hold wherever it does, however it is widened.
struct Promise {
  ValueId open, implied;
};

/// Whether `wide` is seen to hold wherever `narrow` does, by a search of bounded length. With `promises` it
/// may also go by what open guards are now, and appends what must then stay true.
bool implies(const Kernel& kernel, ValueId narrow, ValueId wide, std::vector<Promise>* promises = nullptr);

}  // namespace fusevec::kernel
