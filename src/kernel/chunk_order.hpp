#pragma once

namespace fusevec::kernel {

/// How the CPU's workers may take a kernel's chunks. Generated source has the same.
enum class ChunkOrder : int {
  Rising,    ///< One at a time, so that a worker can wait for the chunk before its own.
  InRanges,  ///< Each worker rises through a range of its own, and then helps with the others.
  Any,       ///< Likewise, but a range may also be taken from its end.
};

}  // namespace fusevec::kernel
