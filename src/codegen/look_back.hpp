#pragma once

// The members of the generated struct that kernels with a look-back share.

#include "codegen/writer.hpp"

namespace fusevec::codegen {

/// Divides a warp's strip, or a worker's memory, into an array for each field that it holds.
class TileMemory {
 public:
  explicit TileMemory(const Kernel& kernel);
  std::string next_array(Type type);

 private:
  Index elements_;
  Index used_ = 0;
};

/// The monoid of what tiles hand on: the state, and each filter's count.
void write_carry(Writer& writer);
/// A body that sees what the early phase has kept.
Body body_with_kept(const Writer& writer);
/// The main phase: `load_late`, `leave` and `store`. Its faults go to `reporter`.
void write_leave(Writer& writer, std::string_view reporter);

}  // namespace fusevec::codegen
