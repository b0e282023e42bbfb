#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "measure.hpp"
#include "peers/openmp.hpp"
#include "peers/vqsort.hpp"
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
#ifndef __AVX512F__
  // vqsort chooses its vectors as it runs, for fusevec too.
  hwy::DisableTargets(HWY_AVX2 - 1);
#endif
  // The simulator's memory is the host's, so these peers can check it too. Its times mean nothing.
  const bool simulated = fusevec::default_device().name() == "simulator";
  const fusevec::Stream stream(simulated ? fusevec::Device::simulator() : fusevec::Device::cpu());
  std::vector<Peer> peers{with_matrices(with_openmp_keys(openmp_peer()), openmp_matrix), vqsort_peer()};
#ifdef BENCH_HAS_EIGEN
  peers.push_back(with_matrices(eigen_peer(), eigen_matrix, {Task::RowSort}));
#endif
  peers.push_back(standard_peer());
#ifdef BENCH_HAS_CBLAS
  peers.push_back(openblas_peer());
#endif
  return {.stream = stream,
          .peers = peers,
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
