#pragma once

#include "device/stream.hpp"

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

/// The device of that context, without making a stream for it.
device::Device& current_device(const graph::Place* place);

/// Whether this thread works on a stream of `device` that a Scope chose, rather than on its default one.
bool has_scoped_stream(const device::Device& device);

}  // namespace fusevec::runtime
