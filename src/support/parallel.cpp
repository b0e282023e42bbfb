#include "support/parallel.hpp"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace fusevec::support {

void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& function) {
  if (count == 0) return;
  if (count == 1) return function(0);

  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        function(i);
      } catch (...) {
        errors[i] = std::current_exception();
        next = count;
      }
    }
  };

  // Threads of its own, because blocking oneTBB's would starve the kernels that run on them.
  const std::size_t threads = std::min(count, static_cast<std::size_t>(tbb::info::default_concurrency()));
  std::vector<std::thread> helpers;
  helpers.reserve(threads);
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error&) {
    // The threads that did start do all the work.
  }
  work();
  for (std::thread& helper : helpers) helper.join();

  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace fusevec::support
