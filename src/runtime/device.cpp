// The public Device and Stream, and `stats`.

#include "fusevec/device.hpp"

#include <fmt/core.h>

#include <charconv>
#include <ostream>

#include "device/registry.hpp"
#include "fusevec/errors.hpp"
#include "runtime/context.hpp"
#include "runtime/device_access.hpp"
#include "support/counters.hpp"
#include "support/files.hpp"
#include "support/fork.hpp"

namespace fusevec {
namespace {

using detail::DeviceAccess;

Device device_named(std::string_view name) {
  if (name == "cpu") return Device::cpu();
  if (name == "simulator") return Device::simulator();
  if (name == "cuda") return Device::cuda();
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    int index = 0;
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, index);
    if (error == std::errc() && stop == end) return Device::cuda(index);
  }
  throw DeviceError("that is not a device: use cuda, cuda:N, cpu or simulator");
}

Device choose_default() {
  const std::string name = support::environment("FUSEVEC_DEVICE");
  if (name.empty()) {
    const std::vector<device::Device*> gpus = device::usable_gpus();
    return gpus.empty() ? Device::cpu() : DeviceAccess::handle(*gpus.front());
  }
  try {
    return device_named(name);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("FUSEVEC_DEVICE is \"{}\", but {}", name, error.what()));
  }
}

}  // namespace

Device Device::cuda(int index) { return DeviceAccess::handle(device::cuda_device(index)); }
Device Device::cpu() { return DeviceAccess::handle(device::cpu_device()); }
Device Device::simulator() { return DeviceAccess::handle(device::simulator_device()); }

std::string Device::name() const { return std::string(DeviceAccess::get(*this).label()); }
std::string Device::description() const { return DeviceAccess::get(*this).properties().description; }

void Device::with_context(const std::function<void()>& work) const {
  DeviceAccess::get(*this).driver().with_context(work);
}

void Device::trim() const {
  device::Device& device = DeviceAccess::get(*this);
  if (!device.spare_capacity().empty()) {
    auto& stream = runtime::current_context(&device).stream;
    const std::lock_guard lock(stream.mutex());
    stream.shrink_all();
  }
  device.pool().trim();
}

std::ostream& operator<<(std::ostream& out, const Device& device) { return out << device.name(); }

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const device::Device* gpu : device::usable_gpus()) all.push_back(DeviceAccess::handle(*gpu));
  all.insert(all.end(), {Device::cpu(), Device::simulator()});
  return all;
}

Device default_device() {
  const support::ForkDelay delay;  // a child would wait for a half-made static
  static const Device chosen = choose_default();
  return chosen;
}

Stream::Stream(Device device)
    : implementation_(std::make_shared<device::Stream>(DeviceAccess::get(device))) {}

Stream Stream::wrap(Device device, void* native_handle) {
  Stream stream;
  stream.implementation_ = std::make_shared<device::Stream>(DeviceAccess::get(device), native_handle);
  return stream;
}

Device Stream::device() const { return DeviceAccess::handle(DeviceAccess::get(*this).device()); }
void* Stream::native_handle() const { return DeviceAccess::get(*this).share_handle(); }

void Stream::synchronize() const {
  device::Stream& stream = DeviceAccess::get(*this);
  const std::lock_guard lock(stream.mutex());
  stream.wait();
}

Stats stats() {
  const support::Counters& counters = support::counters;
  return {.launches = counters.launches.get(),
          .compiles = counters.compiles.get(),
          .disk_hits = counters.disk_hits.get(),
          .host_waits = counters.host_waits.get(),
          .bytes_live = counters.bytes_live.get(),
          .bytes_peak = counters.bytes_peak.get()};
}

}  // namespace fusevec
