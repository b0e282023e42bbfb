#pragma once

#include "device/stream.hpp"
#include "fusevec/device.hpp"

namespace fusevec::detail {

/// Converts between the public handles and what they stand for.
struct DeviceAccess {
  /// Every Place is a device, and the graph's view of one is const only because it needs no more.
  static device::Device& get(const graph::Place& place) {
    return static_cast<device::Device&>(const_cast<graph::Place&>(place));
  }
  static device::Device& get(const Device& device) {
    return *static_cast<device::Device*>(device.implementation_);
  }
  static device::Stream& get(const Stream& stream) {
    return *static_cast<device::Stream*>(stream.implementation_.get());
  }
  static std::shared_ptr<device::Stream> share(const Stream& stream) {
    return std::static_pointer_cast<device::Stream>(stream.implementation_);
  }
  static Device handle(const graph::Place& place) { return Device(&get(place)); }

  static const Scope::Options& options(const Scope& scope) { return scope.options_; }
  static Scope*& outer(Scope& scope) { return scope.outer_; }
};

}  // namespace fusevec::detail
