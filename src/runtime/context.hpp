#pragma once

#include "device/device.hpp"

namespace fusevec::runtime {

/// Where and how this thread evaluates now.
struct Context {
  device::Device& device;
  device::Stream& stream;
  bool fuse;
  bool fast_math;
};

/// `place` holds the operands; if it is null, the scope's device or the default one is used.
Context current_context(const graph::Place* place);

}  // namespace fusevec::runtime
