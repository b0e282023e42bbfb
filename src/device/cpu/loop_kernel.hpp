#pragma once

#include <atomic>
#include <memory>

#include "device/work.hpp"
#include "jit/shared_object.hpp"

namespace fusevec::device::cpu {

/// A kernel that moves more than this sends its results past the cache. Tests lower it.
std::atomic<Index>& cache_bytes();

/// Leaves the kernel that this thread runs. See jit::HostOptions.
void on_bad_division(const char* file, unsigned line);

/// Source in the CPU's language, compiled.
class LoopKernel final : public Executable {
 public:
  LoopKernel(std::shared_ptr<const jit::SharedObject> code, EntryPoint entry)
      : code_(std::move(code)), entry_(entry) {}

  /// Returns when all its workers have. Throws DeviceError if users' text makes a division that would trap.
  void run(const Launch& launch) const;

 private:
  std::shared_ptr<const jit::SharedObject> code_;
  EntryPoint entry_;
};

}  // namespace fusevec::device::cpu
