// What can be known of the GPU's kernels without one. The simulator plans them for the architecture in
// FUSEVEC_SIMULATOR_ARCH, and NVRTC builds them for it.

#include <gmock/gmock.h>
#include <nvrtc.h>

#include <cstdlib>
#include <set>
#include <sstream>

#include "workloads.hpp"

namespace bench {
namespace {

using testing::ContainsRegex, testing::HasSubstr, testing::Not;

constexpr Index length = Index{1} << 20;

struct Compiled {
  std::string ptx, log;
};

std::string architecture() {
  const char* number = std::getenv("FUSEVEC_SIMULATOR_ARCH");
  if (number == nullptr) throw std::runtime_error("Set FUSEVEC_SIMULATOR_ARCH, as CTest does");
  return std::string("sm_") + number;
}

Compiled compile(const std::string& source) {
  const std::string target = "-arch=" + architecture();
  const std::array options{target.c_str(), "-std=c++17", "-default-device", "--fmad=false",
                           "--ptxas-options=-v"};
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  const nvrtcResult status = nvrtcCompileProgram(program, options.size(), options.data());
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string text(size, '\0');
    if (size > 0) get(program, text.data());
    return text;
  };
  Compiled compiled{fetch(nvrtcGetPTXSize, nvrtcGetPTX), fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog)};
  EXPECT_EQ(status, NVRTC_SUCCESS) << compiled.log;
  EXPECT_FALSE(fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN).empty());
  nvrtcDestroyProgram(&program);
  return compiled;
}

// A radix sort counts as a kernel, but has no generated source.
std::vector<Compiled> compile(const fv::Plan& plan) {
  std::vector<Compiled> kernels;
  for (std::size_t i = 0; i < plan.kernel_count(); ++i) {
    const std::string source = plan.source(i);
    if (source.find("__global__") != std::string::npos) kernels.push_back(compile(source));
  }
  return kernels;
}

// The first line that matches, so that a failure does not print a whole kernel.
std::string first_line(const std::string& text, const char* pattern) {
  const testing::Matcher<const std::string&> matcher = ContainsRegex(pattern);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (matcher.Matches(line)) return line;
  }
  return {};
}

class Kernels : public testing::Test {
 protected:
  fv::Scope scope_{{.device = fv::Device::simulator()}};
  Data data_{length, Data::Contents::Unspecified};
};

TEST_F(Kernels, OfTheScoreboardBuildAndAreLean) {
  const std::set<std::string> radix_sorts{"sort", "sort_pairs"};
  // These read at positions that depend on data, or read nothing.
  const std::set<std::string> narrow{"sort_comparator", "merge",  "nbody",     "pi",      "segments_even",
                                     "segments_skewed", "rows_3", "rows_1000", "rows_10m"};
  for (const Workload& workload : workloads(length)) {
    SCOPED_TRACE(workload.name);
    const std::vector<Compiled> kernels = compile(workload.plan(data_));
    EXPECT_EQ(kernels.empty(), radix_sorts.contains(workload.name));
    if (kernels.empty() || architecture() != "sm_90") continue;

    bool wide = false;
    for (const Compiled& kernel : kernels) {
      EXPECT_THAT(kernel.log, HasSubstr(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"));
      EXPECT_EQ(first_line(kernel.ptx, R"((div|rem)\.[su]64)"), "");
      wide |= !first_line(kernel.ptx, R"(ld\.global[.a-zA-Z0-9:_]*\.(v4\.[bfsu]32|v2\.[bfsu]64))").empty();
    }
    EXPECT_TRUE(wide || narrow.contains(workload.name)) << "no load takes 16 bytes";
  }
}

TEST_F(Kernels, OfTheOtherSkeletonsBuild) {
  const auto &x = data_.x, &y = data_.y;
  const auto larger = [](auto a, auto b) { return fv::where(a * a < b * b, b, a); };
  for (const fv::Plan& plan : {
           fv::explain(fv::reduce(x, 0.0f, larger)),
           fv::explain(fv::inclusive_scan(fv::cast<double>(x), larger)),
           fv::explain(fv::inclusive_scan_by_key(data_.runs, x)),
           fv::explain(fv::inclusive_scan_segments(x, data_.skewed_offsets)),
           fv::explain(fv::partition(x, y > 0.5f)),
           fv::explain(fv::unique(data_.runs)),
           fv::explain(fv::scatter(x, data_.small, y)),
           fv::explain(fv::scatter_reduce(x, data_.small, y, std::plus<>{})),
           fv::explain(fv::scatter_reduce(x, data_.small, y, larger)),
           fv::explain(fv::argsort(x)),
       }) {
    EXPECT_THAT(compile(plan), Not(testing::IsEmpty())) << plan;
  }
}

}  // namespace
}  // namespace bench
