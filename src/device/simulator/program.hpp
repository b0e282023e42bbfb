#pragma once

#include <memory>
#include <string>

#include "device/simulator/abi.hpp"
#include "device/simulator/executor.hpp"
#include "device/work.hpp"
#include "jit/shared_object.hpp"

namespace fusevec::device::simulator {

/// CUDA source, built by the host compiler between the two halves of the shim.
class Program final : public Executable, public std::enable_shared_from_this<Program> {
 public:
  struct Options {
    bool checked = false;  ///< Whether the scheduler sees every access.
    bool optimize = true;
    int most_shared_bytes = shared_limit;
  };

  /// Throws CompileError.
  Program(const Source& source, Options options);

  const abi::Module& module() const { return *module_; }
  /// The program's own code, constants and global variables.
  Range image() const { return image_; }
  /// The calling thread's copy of the `__shared__` and built-in variables.
  Range static_shared() const;

  int resident_blocks(int threads, int shared_bytes) const override;
  /// Throws DeviceError if a GPU would refuse `launch`.
  void check(const Launch& launch) const;

 private:
  void read_layout();
  std::size_t declared_shared_bytes() const;

  std::shared_ptr<const jit::SharedObject> object_;
  const abi::Module* module_ = nullptr;
  Range image_;
  int most_shared_bytes_;
  std::size_t shared_bytes_ = 0;
  std::size_t thread_index_offset_ = 0;
};

}  // namespace fusevec::device::simulator
