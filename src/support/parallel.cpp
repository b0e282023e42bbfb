#include "support/parallel.hpp"

#include <fmt/core.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "fusevec/errors.hpp"
#include "support/cpu_quota.hpp"
#include "support/files.hpp"
#include "support/fork.hpp"
#include "support/shelter.hpp"

namespace fusevec::support {
namespace {

constexpr int most_threads = 1024;

int choose_thread_count() {
  const std::string text = environment("FUSEVEC_THREADS");
  if (text.empty()) {
    const int processors = tbb::info::default_concurrency();
    return std::min(processors, cpu_quota().value_or(processors));
  }
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr == end && count >= 1 && count <= most_threads)
    return count;
  throw ValueError(
      fmt::format("FUSEVEC_THREADS is \"{}\": set it to a whole number from 1 to {}", text, most_threads));
}

}  // namespace

int thread_count() {
  static const int count = choose_thread_count();
  return count;
}

void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& function) {
  if (count == 0) return;
  if (count == 1) return function(0);

  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next{0};
  const ForkDelay delay;
  const auto work = [&] {
    const ForkDelay shared(ForkDelay::ForHelper{});
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        sheltered([&] { function(i); });
      } catch (...) {
        errors[i] = std::current_exception();
        next = count;
      }
    }
  };

  // Threads of its own, because blocking oneTBB's would starve the kernels that run on them.
  const std::size_t threads = std::min(count, static_cast<std::size_t>(thread_count()));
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
