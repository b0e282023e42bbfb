#include "device/registry.hpp"

#include <cstdlib>
#include <map>

#include "device/cpu/driver.hpp"
#include "device/cuda/driver.hpp"
#include "device/simulator/driver.hpp"
#include "fusevec/errors.hpp"
#include "support/fork.hpp"
#include "support/log.hpp"

namespace fusevec::device {
namespace {

struct Registry {
  support::Mutex mutex;
  std::map<std::string, Device> devices;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void report_faults_at_exit() {
  const std::lock_guard lock(registry().mutex);
  for (auto& entry : registry().devices) ignore_failure([&] { entry.second.faults().report_remaining(); });
}

Device& find_or_make(const std::string& label, const std::function<std::unique_ptr<Driver>()>& make_driver) {
  const std::lock_guard lock(registry().mutex);
  auto& devices = registry().devices;
  if (const auto found = devices.find(label); found != devices.end()) return found->second;
  Device& device = devices.try_emplace(label, label, make_driver()).first->second;
  // Handlers run in reverse, so one that is added after a driver has started runs before that shuts down.
  std::atexit(report_faults_at_exit);
  return device;
}

}  // namespace

Device& cpu_device() {
  const support::ForkDelay delay;  // a child would wait for a half-made static
  static Device& device = find_or_make("cpu", cpu::make_driver);
  return device;
}

Device& simulator_device() {
  const support::ForkDelay delay;
  static Device& device = find_or_make("simulator", simulator::make_driver);
  return device;
}

Device& cuda_device(int index) {
  const support::ForkDelay delay;
  const std::string label = "cuda:" + std::to_string(index);
  try {
    if (const int count = cuda::gpu_count(); index < 0 || index >= count) {
      throw DeviceError("the visible GPUs are numbered from 0 to " + std::to_string(count - 1));
    }
    return find_or_make(label, [&] { return cuda::make_driver(index); });
  } catch (const DeviceError& error) {
    throw DeviceError(label + " is unavailable: " + error.what());
  }
}

std::vector<Device*> usable_gpus() {
  const support::ForkDelay delay;
  const auto unless_unavailable = [](const std::function<void()>& step) {
    try {
      step();
    } catch (const DeviceError& error) {
      if (support::logging()) support::log(std::string("not using a GPU: ") + error.what());
    }
  };
  int count = 0;
  unless_unavailable([&] { count = cuda::gpu_count(); });
  std::vector<Device*> gpus;
  for (int index = 0; index < count; ++index)
    unless_unavailable([&] { gpus.push_back(&cuda_device(index)); });
  return gpus;
}

}  // namespace fusevec::device
