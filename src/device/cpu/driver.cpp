#include "device/cpu/driver.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "device/cpu/blas.hpp"
#include "device/cpu/load_loops.hpp"
#include "device/cpu/loop_kernel.hpp"
#include "device/cpu/sort.hpp"
#include "device/cpu/threads.hpp"
#include "device/simulator/executor.hpp"
#include "fusevec/errors.hpp"
#include "jit/host_machine.hpp"
#include "support/parallel.hpp"

namespace fusevec::device::cpu {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t huge_page = 2 << 20;

class CpuDriver final : public Driver {
 public:
  Properties properties() const override {
    struct sysinfo system {};
    ::sysinfo(&system);
    return {.description = fmt::format("CPU, {} thread{}", threads_, threads_ == 1 ? "" : "s"),
            .target = {.language = kernel::Target::Language::Cpu,
                       .multiprocessors = threads_,
                       .foresees_runs = jit::is_amd(),
                       .wants_preloads = !jit::is_amd_before_zen_5()},
            .memory_bytes = (system.totalram + system.totalswap) * system.mem_unit,
            .synchronous = true};
  }

  // The allocation's own start is kept just before the address that is given out.
  std::byte* allocate(std::size_t bytes) override {
    // Arrays are staggered within their huge pages, or they would fight for the same cache sets.
    const bool huge = bytes >= huge_page;
    const std::size_t offset = alignment + (huge ? large_allocations_++ % 16 * (4096 + alignment) : 0);
    void* start = nullptr;
    if (::posix_memalign(&start, huge ? huge_page : alignment, offset + bytes) != 0) return nullptr;
    if (huge) ::madvise(start, offset + bytes, MADV_HUGEPAGE);
    std::byte* address = static_cast<std::byte*>(start) + offset;
    std::memcpy(address - sizeof start, &start, sizeof start);
    return address;
  }
  void free(std::byte* address) override {
    void* start = nullptr;
    std::memcpy(&start, address - sizeof start, sizeof start);
    std::free(start);
  }
  std::byte* allocate_pinned(std::size_t bytes) override { return allocate(bytes); }
  void free_pinned(std::byte* address) override { free(address); }

  // Nothing is ever queued, so there is nothing to order.
  StreamHandle create_stream() override { return nullptr; }
  void check_stream(StreamHandle stream) override {
    if (stream == nullptr) return;
    throw ValueError("Stream::wrap: the CPU has no native streams; pass null, or use Stream(device)");
  }
  void destroy_stream(StreamHandle /*stream*/) override {}
  bool is_idle(StreamHandle /*stream*/) override { return true; }
  void synchronize(StreamHandle /*stream*/) override {}
  void synchronize_device() override {}
  Event record_event(StreamHandle /*stream*/) override { return nullptr; }
  void destroy_event(Event /*event*/) override {}
  bool has_happened(Event /*event*/) override { return true; }
  void synchronize_event(Event /*event*/) override {}
  void wait_event(StreamHandle /*stream*/, Event /*event*/) override {}

  void copy(StreamHandle /*stream*/, std::byte* to, const std::byte* from, std::size_t bytes) override {
    copy_bytes(to, from, bytes);
  }
  void zero(StreamHandle /*stream*/, std::byte* to, std::size_t bytes) override { zero_bytes(to, bytes); }

  ExecutablePtr load(const Source& source) override {
    if (source.language == kernel::Target::Language::Cuda) return simulator::compile_for_host(source);
    return load_loops(std::array{&source}).front();
  }
  std::vector<ExecutablePtr> load_batch(std::span<const Source* const> sources) override {
    return sources.size() == 1 ? Driver::load_batch(sources) : load_loops(sources);
  }
  void launch(StreamHandle /*stream*/, const Executable& kernel, const Launch& launch) override {
    if (const auto* loop = dynamic_cast<const LoopKernel*>(&kernel)) return loop->run(launch);
    simulator::run_on_host(kernel, launch);
  }
  SortResult sort(StreamHandle /*stream*/, SortRequest request,
                  const std::function<MemoryPtr(std::size_t bytes)>& allocate) override {
    return radix_sort(std::move(request), allocate);
  }
  void multiply(StreamHandle /*stream*/, const ProductRequest& request,
                const std::function<MemoryPtr(std::size_t bytes)>& /*allocate*/) override {
    multiply_by_blas(request);
  }

 private:
  const int threads_ = support::thread_count();
  std::atomic<std::size_t> large_allocations_{0};
};

}  // namespace

std::unique_ptr<Driver> make_driver() { return std::make_unique<CpuDriver>(); }

}  // namespace fusevec::device::cpu
