// What each thread has to itself: its scopes and its default streams.

#include "runtime/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "fusevec/errors.hpp"
#include "runtime/device_access.hpp"
#include "support/log.hpp"

namespace fusevec {
namespace {

using detail::DeviceAccess;
using StreamPtr = std::shared_ptr<device::Stream>;

class ThreadStreams {
 public:
  device::Stream& default_for(device::Device& device) {
    for (const StreamPtr& stream : defaults_) {
      if (&stream->device() == &device) return *stream;
    }
    return *defaults_.emplace_back(std::make_shared<device::Stream>(device));
  }

  void remember(const StreamPtr& stream) {
    std::erase_if(scoped_, [&](const auto& known) { return known.expired() || known.lock() == stream; });
    scoped_.push_back(stream);
    device::Device* device = &stream->device();
    if (std::count(scoped_devices_.begin(), scoped_devices_.end(), device) == 0)
      scoped_devices_.push_back(device);
  }

  /// The streams that this thread has used, if they are still there.
  std::vector<StreamPtr> living() const {
    std::vector<StreamPtr> streams = defaults_;
    for (const auto& known : scoped_) {
      if (StreamPtr stream = known.lock()) streams.push_back(std::move(stream));
    }
    return streams;
  }

  /// A wrapped stream can be gone before its work is; the device has that work's last event.
  void wait_for_departed() const {
    for (device::Device* device : scoped_devices_) device->deferred().run_all();
  }

 private:
  std::vector<StreamPtr> defaults_;
  std::vector<std::weak_ptr<device::Stream>> scoped_;
  std::vector<device::Device*> scoped_devices_;
};

// Plain pointers, which stay valid while static and thread-local objects are destroyed.
thread_local Scope* innermost_scope = nullptr;
thread_local ThreadStreams* own_streams = nullptr;

struct StreamsOwner {
  ~StreamsOwner() { delete std::exchange(own_streams, nullptr); }
};

// A destructor that evaluates after the owner's has run gets new streams, which last until the process ends.
ThreadStreams& thread_streams() {
  if (own_streams == nullptr) {
    thread_local const StreamsOwner owner;
    own_streams = new ThreadStreams;
  }
  return *own_streams;
}

// The option of the innermost scope that sets it.
template <class Value>
std::optional<Value> scoped(std::optional<Value> Scope::Options::*option) {
  for (Scope* scope = innermost_scope; scope != nullptr; scope = DeviceAccess::outer(*scope)) {
    if (const std::optional<Value>& value = DeviceAccess::options(*scope).*option) return value;
  }
  return std::nullopt;
}

device::Stream* scoped_stream(const device::Device& device) {
  for (Scope* scope = innermost_scope; scope != nullptr; scope = DeviceAccess::outer(*scope)) {
    const std::optional<Stream>& stream = DeviceAccess::options(*scope).stream;
    if (stream && &DeviceAccess::get(*stream).device() == &device) return &DeviceAccess::get(*stream);
  }
  return nullptr;
}

}  // namespace

Scope::Scope(Options options) : options_(std::move(options)), outer_(innermost_scope) {
  if (options_.stream) {
    const Device device = options_.stream->device();
    if (options_.device.value_or(device) != device) {
      throw ValueError(
          fmt::format("Scope: the device is {}, but the stream belongs to {}; give only one of them",
                      options_.device->name(), device.name()));
    }
    options_.device = device;
    thread_streams().remember(DeviceAccess::share(*options_.stream));
  }
  innermost_scope = this;
}

// Scopes that are members or optional need not end in order.
Scope::~Scope() {
  Scope** link = &innermost_scope;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

void synchronize() {
  std::exception_ptr first;
  for (const StreamPtr& stream : thread_streams().living()) {
    try {
      const std::lock_guard lock(stream->mutex());
      stream->wait();
    } catch (const Error& error) {
      if (first) support::log(std::string("synchronize found a further error: ") + error.what());
      if (!first) first = std::current_exception();
    }
  }
  thread_streams().wait_for_departed();
  if (first) std::rethrow_exception(first);
}

device::Device& runtime::current_device(const graph::Place* place) {
  if (place != nullptr) return DeviceAccess::get(*place);
  const std::optional<Device> chosen = scoped(&Scope::Options::device);
  return DeviceAccess::get(chosen ? *chosen : default_device());
}

bool runtime::has_scoped_stream(const device::Device& device) { return scoped_stream(device) != nullptr; }

runtime::Context runtime::current_context(const graph::Place* place) {
  device::Device& device = current_device(place);
  device::Stream* stream = scoped_stream(device);
  return {.device = device,
          .stream = stream != nullptr ? *stream : thread_streams().default_for(device),
          .fuse = scoped(&Scope::Options::fuse).value_or(true),
          .fast_math = scoped(&Scope::Options::fast_math).value_or(false)};
}

}  // namespace fusevec
