// What a warm evaluation costs the host, on an array too small to keep the device busy.

#include <fmt/core.h>

#include <fusevec/fusevec.hpp>
#include <numeric>

#include "measure.hpp"
#include "modes.hpp"

namespace bench {
namespace {

namespace fv = fusevec;

constexpr int length = 1024;
// Few enough that a GPU's queue never fills and makes the host wait.
constexpr int batch = 200;

template <class X>
auto ten_operations(const X& x, const X& y) {
  return ((x + y) * (x - y) + 2.0f * x) * (y + 0.5f) - x * y - 3.0f;
}

}  // namespace

bool print_overhead(const Platform& platform, const Options& options) {
  std::vector<float> host_x(length), host_y(length), expected(length);
  std::iota(host_x.begin(), host_x.end(), 0.25f);
  std::iota(host_y.rbegin(), host_y.rend(), -7.0f);
  const auto plain_loop = [&] {
    std::transform(host_x.begin(), host_x.end(), host_y.begin(), expected.begin(), ten_operations<float>);
  };
  plain_loop();
  const fv::Vector<float> x(host_x), y(host_y);
  const fv::Expr<float> built = ten_operations(x, y);
  if (built.to_host() != expected) {
    fmt::print(stderr, "small FAILED: fusevec and a plain loop disagree\n");
    return false;
  }

  fmt::print("Host time for ten operations on {} elements, warm.\n\n", length);
  fmt::print("| {:31} | Microseconds |\n| {:-<31} | {:->12} |\n", "small", "", ':');
  const auto row = [&](const char* name, const Work& work) {
    std::vector<double> samples;
    for (double spent = 0; spent < options.budget; spent += samples.back()) {
      samples.push_back(host_seconds([&] {
        for (int i = 0; i < batch; ++i) work();
      }));
      platform.stream.synchronize();
    }
    fmt::print("| {:31} | {:12.2f} |\n", name, median(samples) / batch * 1e6);
  };
  row("build only", [&] { ten_operations(x, y); });
  row("evaluate, with its launch", [&] { fv::evaluate(built); });
  row("build and evaluate", [&] { fv::evaluate(ten_operations(x, y)); });
  if (platform.empty_launch) row("an empty launch", platform.empty_launch);
  row("a plain loop on the host", plain_loop);
  return true;
}

}  // namespace bench
