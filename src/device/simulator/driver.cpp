#include "device/simulator/driver.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <utility>

#include "device/cpu/sort.hpp"
#include "device/simulator/controls.hpp"
#include "device/simulator/cublas.hpp"
#include "device/simulator/queue.hpp"
#include "device/simulator/scheduler.hpp"
#include "fusevec/errors.hpp"
#include "jit/nvrtc.hpp"
#include "support/files.hpp"

namespace fusevec::device::simulator {
namespace {

/// The number in an environment variable, or 0 if it is not set.
template <class Number>
Number setting(const char* name) {
  const std::string text = support::environment(name);
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (!text.empty() && (error != std::errc{} || end != text.data() + text.size())) {
    throw ValueError(fmt::format("{} is \"{}\": set it to a whole number that is not negative", name, text));
  }
  return value;
}

/// Uses up one of the successes that a test has allowed.
bool succeeds(std::atomic<std::int64_t>& left) {
  std::int64_t seen = left;
  while (seen > 0 && !left.compare_exchange_weak(seen, seen - 1)) {
  }
  return seen != 0;
}

void run_checked(const Program& program, const Launch& launch, const MemoryMap& memory, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::uint64_t blocks = count_blocks(launch);
  Scheduler::Share all{.first = random() % blocks, .stride = random() % blocks, .count = blocks};
  while (std::gcd(all.stride, blocks) != 1) ++all.stride;
  Scheduler(program, launch, &memory, random()).run(all);
}

int shared_bytes_of(int architecture) {
  if (architecture == 75) return 64 * 1024;
  if (architecture == 80) return 163 * 1024;
  return kernel::is_large_gpu(architecture) ? 227 * 1024 : shared_limit;
}

/// Without an architecture the tiles are miniature, which brings every edge within the simulator's reach.
kernel::Target target_for(int architecture) {
  using kernel::Target;
  if (architecture == 0)
    return {Target::Language::Cuda, std::nullopt, 2, shared_limit, &kernel::tuning_miniature};
  return {Target::Language::Cuda, architecture, 2, shared_bytes_of(architecture),
          &kernel::tuning_of_gpu(architecture)};
}

class SimulatedDriver final : public Driver {
 public:
  Properties properties() const override {
    return {.description = "CUDA simulator", .target = target_, .memory_bytes = MemoryMap::capacity};
  }

  std::byte* allocate(std::size_t bytes) override {
    const int largest = controls.largest_allocation;
    if (largest != Controls::never && std::cmp_greater(bytes, largest)) return nullptr;
    return succeeds(controls.allocations_left) ? memory_.allocate(bytes) : nullptr;
  }
  void free(std::byte* address) override { memory_.free(address); }
  std::byte* allocate_pinned(std::size_t bytes) override { return memory_.allocate(bytes); }
  void free_pinned(std::byte* address) override { memory_.free(address); }
  void hand_out(StreamHandle stream, std::byte* address, std::size_t bytes) override {
    submit(stream, [=, this](std::uint64_t) { memory_.renew(address, bytes); });
  }
  bool admit(const void* address, std::size_t bytes) override {
    memory_.admit(address, bytes);
    return true;
  }
  void forget(const void* address, std::size_t bytes) override { memory_.forget(address, bytes); }

  StreamHandle create_stream() override {
    const auto queue = std::make_shared<Queue>();
    const std::lock_guard lock(mutex_);
    queues_[queue.get()] = queue;
    return queue.get();
  }
  void check_stream(StreamHandle stream) override {
    const std::lock_guard lock(mutex_);
    if (queues_.contains(stream)) return;
    throw ValueError(fmt::format(
        "Stream::wrap: {} is not a stream of the simulator; pass null, or use Stream(device)", stream));
  }
  void destroy_stream(StreamHandle stream) override {
    const std::lock_guard lock(mutex_);
    queues_.erase(stream);
  }
  bool is_idle(StreamHandle stream) override { return has_reached(end_of(stream)); }
  void synchronize(StreamHandle stream) override { reach(end_of(stream)); }
  void synchronize_device() override {
    std::unique_lock lock(mutex_);
    const auto queues = queues_;
    lock.unlock();
    for (const auto& [handle, queue] : queues) queue->run_until(queue->pushed());
  }

  Event record_event(StreamHandle stream) override { return new Mark(end_of(stream)); }
  void destroy_event(Event event) override { delete static_cast<Mark*>(event); }
  bool has_happened(Event event) override { return has_reached(*static_cast<Mark*>(event)); }
  void synchronize_event(Event event) override { reach(*static_cast<Mark*>(event)); }
  void wait_event(StreamHandle stream, Event event) override {
    submit(stream, [mark = *static_cast<Mark*>(event)](std::uint64_t) { reach(mark); });
  }

  void copy(StreamHandle stream, std::byte* to, const std::byte* from, std::size_t bytes) override {
    if (bytes == 0) return;
    if (!succeeds(controls.copies_left)) throw DeviceError("injected copy failure");
    submit(stream, [=, this](std::uint64_t) {
      require_valid("reads", from, bytes);
      require_valid("writes", to, bytes);
      std::memmove(to, from, bytes);
    });
  }
  void zero(StreamHandle stream, std::byte* to, std::size_t bytes) override {
    if (bytes == 0) return;
    submit(stream, [=, this](std::uint64_t) {
      require_valid("writes", to, bytes);
      std::memset(to, 0, bytes);
    });
  }

  ExecutablePtr load(const Source& source) override {
    auto program = std::make_shared<Program>(
        source, Program::Options{.checked = true,
                                 .optimize = setting<unsigned>("FUSEVEC_SIMULATOR_OPTIMIZE") != 0,
                                 .most_shared_bytes = target_.shared_bytes});
    if (setting<unsigned>("FUSEVEC_SIMULATOR_NVRTC") != 0) {
      const jit::CudaOptions options{.architecture = target_.architecture.value_or(90),
                                     .fast_math = source.fast_math,
                                     .check_only = true};
      if (jit::nvrtc_obstacle(options.architecture).empty())
        jit::compile_for_cuda(source.text, options, source.name);
    }
    return program;
  }

  void launch(StreamHandle stream, const Executable& kernel, const Launch& launch) override {
    const auto program = static_cast<const Program&>(kernel).shared_from_this();
    program->check(launch);
    if (!succeeds(controls.launches_left))
      throw DeviceError(fmt::format("{}: injected launch failure", launch.name));
    const auto seed = setting<std::uint64_t>("FUSEVEC_SIMULATOR_SEED");
    // Each launch of a stream has another order, so that a result which depends on it does not repeat.
    submit(stream, [=, this, owned = OwnedLaunch(launch)](std::uint64_t number) {
      run_checked(*program, owned.view(), memory_, seed * 0x9e3779b97f4a7c15 + number);
    });
  }

  SortResult sort(StreamHandle stream, SortRequest request,
                  const std::function<MemoryPtr(std::size_t)>& allocate) override {
    synchronize(stream);
    return cpu::radix_sort(std::move(request), [&](std::size_t bytes) {
      MemoryPtr memory = allocate(bytes);
      synchronize(stream);
      return memory;
    });
  }
  void multiply(StreamHandle stream, const ProductRequest& request,
                const std::function<MemoryPtr(std::size_t)>& allocate) override {
    if (!succeeds(controls.launches_left)) throw DeviceError("matmul: injected launch failure");
    cublas_.multiply(stream, request, allocate);
  }

 private:
  /// A point in a queue's work: what an event is.
  struct Mark {
    std::shared_ptr<Queue> queue;
    std::uint64_t count;
  };

  static void reach(const Mark& mark) {
    mark.queue->run_until(mark.count);
    mark.queue->rethrow();
  }

  static bool has_reached(const Mark& mark) {
    if (controls.delays == 0) mark.queue->run_until(mark.count);
    return mark.queue->completed() >= mark.count;
  }

  Mark end_of(StreamHandle stream) {
    const std::lock_guard lock(mutex_);
    const auto found = queues_.find(stream);
    if (found == queues_.end()) {
      throw DeviceError(fmt::format("the simulator's stream {} has been destroyed", stream));
    }
    return {found->second, found->second->pushed()};
  }

  // Unless streams are delayed, work runs at once, so that a debugger shows who queued a kernel that fails.
  void submit(StreamHandle stream, std::function<void(std::uint64_t)> work) {
    const std::shared_ptr<Queue> queue = end_of(stream).queue;
    queue->push(std::move(work));
    if (controls.delays == 0) reach({queue, queue->pushed()});
  }

  void require_valid(const char* verb, const std::byte* address, std::size_t bytes,
                     const char* work = "a copy") const {
    const std::uintptr_t begin = range_of(address, bytes).begin;
    if (memory_.find(begin, bytes).size() != 0) return;
    throw DeviceError(fmt::format("overrun: {} {} {} bytes {}", work, verb, bytes, memory_.describe(begin)));
  }

  const kernel::Target target_ = target_for(setting<std::uint16_t>("FUSEVEC_SIMULATOR_ARCH"));
  MemoryMap memory_;
  support::Mutex mutex_;
  std::map<StreamHandle, std::shared_ptr<Queue>> queues_{{nullptr, std::make_shared<Queue>()}};
  const CublasDevice for_cublas_{[this](StreamHandle stream, const std::function<void()>& work) {
                                   submit(stream, [work](std::uint64_t) { work(); });
                                 },
                                 [this](const char* verb, const std::byte* address, std::size_t bytes) {
                                   require_valid(verb, address, bytes, "a matrix product");
                                 },
                                 target_.architecture.value_or(90)};
  cuda::Cublas cublas_{[this] { return stand_in_for_cublas(for_cublas_); }, target_};
};

}  // namespace

std::unique_ptr<Driver> make_driver() { return std::make_unique<SimulatedDriver>(); }

}  // namespace fusevec::device::simulator
