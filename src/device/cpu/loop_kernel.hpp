#pragma once

#include <atomic>
#include <memory>

#include "device/work.hpp"
#include "jit/shared_object.hpp"

namespace fusevec::device::cpu {

/// A kernel that moves more than this sends its results past the cache. Tests lower it.
std::atomic<Index>& cache_bytes();

/// Source in the CPU's language, compiled.
class LoopKernel final : public Executable {
 public:
  /// Throws CompileError.
  explicit LoopKernel(const Source& source);

  /// Returns when all its workers have. Throws DeviceError if users' text makes a division that would trap.
  void run(const Launch& launch) const;

 private:
  std::shared_ptr<const jit::SharedObject> code_;
  EntryPoint entry_;
};

}  // namespace fusevec::device::cpu
