#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "measure.hpp"
#include "peers/openmp.hpp"
#include "platform.hpp"

namespace bench {
namespace {

std::shared_ptr<void> allocate_huge_pages(std::size_t bytes) {
  constexpr std::size_t page = 2 << 20;
  const std::size_t size = (bytes / page + 1) * page;
  void* memory = std::aligned_alloc(page, size);
  if (memory == nullptr) throw std::bad_alloc();
  madvise(memory, size, MADV_HUGEPAGE);
  return {memory, std::free};
}

void parallel_copy(void* to, const void* from, std::size_t bytes) {
  over_parts(static_cast<int>(bytes / sizeof(float)), [=](int begin, int end, int) {
    return std::copy_n(static_cast<const float*>(from) + begin, end - begin, static_cast<float*>(to) + begin);
  });
}

}  // namespace

Platform open_platform() {
  const fusevec::Stream stream(fusevec::Device::cpu());
  return {.stream = stream,
          .peers = {openmp_peer(), vqsort_peer(), eigen_peer(), standard_peer()},
          .default_log2_n = 24,
          .growth_first_log2_n = 22,
          .growth_last_log2_n = 27,
          .allocate = allocate_huge_pages,
          .copy = parallel_copy,
          .download = [](void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); },
          .seconds =
              [=](const Work& work) {
                return host_seconds([&] {
                  work();
                  stream.synchronize();
                });
              }};
}

}  // namespace bench
