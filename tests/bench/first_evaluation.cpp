// How long the first evaluation of a process takes, with an empty disk cache and with a filled one.

#include <fmt/core.h>

#include <fusevec/fusevec.hpp>
#include <numeric>

#include "measure.hpp"
#include "modes.hpp"
#include "new_process.hpp"

namespace bench {
namespace {

namespace fv = fusevec;

constexpr int length = 1 << 16;

// On an array of ones and zeros in turn, with the sum that the result must have.
struct Case {
  const char* name;
  fv::Expr<float> (*build)(const fv::Vector<float>& x);
  double sum;
};

constexpr double ones = length / 2.0;
constexpr std::array<Case, 3> cases{{
    {"map", [](const fv::Vector<float>& x) { return 2.5f * x + 1; }, 2.5 * ones + length},
    {"scan", [](const fv::Vector<float>& x) { return fv::inclusive_scan(x); }, (ones + 1) * ones},
    {"filter", [](const fv::Vector<float>& x) { return fv::filter(x + 2, x > 0.5f); }, 3 * ones},
}};

void print_cell(const Case& timed, bool cached) {
  const Platform platform = open_platform();
  const fv::Scope scope({.stream = platform.stream});
  std::vector<float> host(length);
  for (int i = 0; i < length; i += 2) host[i] = 1;
  const fv::Vector<float> x(host);
  platform.stream.synchronize();

  fv::Vector<float> result;
  const double seconds = host_seconds([&] {
    result = timed.build(x);
    platform.stream.synchronize();
  });
  host = result.to_host();
  if (std::accumulate(host.begin(), host.end(), 0.0) != timed.sum)
    throw std::runtime_error("the result is wrong");
  if ((fv::stats().compiles == 0) != cached) throw std::runtime_error("the disk cache is not as expected");
  fmt::print(" {:19.1f} |", seconds * 1e3);
}

}  // namespace

bool print_first_evaluations() {
  const TemporaryFolder caches;
  fmt::print("Milliseconds for a process's first evaluation, once its device has started.\n\n");
  fmt::print("| Kernel | {:>19} | From the disk cache |\n| ------ | {:->19} | {:->19} |\n", "Compiled", ':',
             ':');
  bool right = true;
  for (const Case& timed : cases) {
    fmt::print("| {:6} |", timed.name);
    for (const bool cached : {false, true}) {
      right &= run_in_new_process(timed.name, caches.path() / timed.name, [&] { print_cell(timed, cached); });
    }
    fmt::print("\n");
  }
  return right;
}

}  // namespace bench
