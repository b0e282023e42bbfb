// The GPU's kernels build for each architecture, and fit its shared memory. The simulator plans them for the
// one in FUSEVEC_SIMULATOR_ARCH. What they cost on sm_90 is for tests/cost.

#include <gmock/gmock.h>
#include <nvrtc.h>

#include <complex>
#include <cstdlib>
#include <regex>

#include "workloads.hpp"

namespace bench {
namespace {

constexpr Index length = Index{1} << 20;

std::string architecture() {
  const char* number = std::getenv("FUSEVEC_SIMULATOR_ARCH");
  if (number == nullptr) throw std::runtime_error("Set FUSEVEC_SIMULATOR_ARCH, as CTest does");
  return std::string("sm_") + number;
}

// Gives the log.
std::string compile(const std::string& source) {
  const std::string target = "-arch=" + architecture();
  const std::array options{target.c_str(), "-std=c++17", "-default-device", "--fmad=false",
                           "--ptxas-options=-v"};
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  const nvrtcResult status = nvrtcCompileProgram(program, options.size(), options.data());
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  nvrtcDestroyProgram(&program);
  EXPECT_EQ(status, NVRTC_SUCCESS) << log;
  return log;
}

int number_in(const std::string& text, const char* pattern) {
  std::smatch found;
  return std::regex_search(text, found, std::regex(pattern)) ? std::stoi(found[1]) : 0;
}

// Gives how many kernels were built. A radix sort or a matrix product counts as one, but has no source.
int build(const fv::Plan& plan) {
  const int shared_limit = (architecture() == "sm_75" ? 64 : 99) * 1024;
  int built = 0;
  for (const std::string& source : sources_of(plan)) {
    if (source.find("__global__") == std::string::npos) continue;
    const int declared = number_in(compile(source), R"((\d+) bytes smem)");
    EXPECT_LE(declared + number_in(source, R"(int tile_bytes = (\d+);)"), shared_limit) << plan;
    ++built;
  }
  return built;
}

class Kernels : public testing::Test {
 protected:
  fv::Scope scope_{{.device = fv::Device::simulator()}};
  Data data_{length, Data::Contents::Unspecified};
};

TEST_F(Kernels, OfTheScoreboardBuild) {
  for (const Workload& workload : workloads(length)) {
    const std::string name = workload.name;
    EXPECT_EQ(build(workload.plan(data_)) == 0, name == "sort" || name == "sort_pairs" || name == "matmul")
        << name;
  }
}

TEST_F(Kernels, OfWideRecordsFit) {
  const auto four = [](auto field) { return fv::zip(field, field, field, field); };
  const auto z = fv::cast<std::complex<double>>(data_.x);
  const auto wide = fv::zip(data_.x, four(four(z)));
  const auto by_first = [](auto a, auto b) { return fv::get<0>(a) < fv::get<0>(b); };
  EXPECT_GE(build(fv::explain(fv::merge(wide, wide, by_first))), 1);
  EXPECT_GE(build(fv::explain(fv::filter(wide, data_.y > 0))), 1);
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
           fv::explain(fv::cast<fv::bfloat16>(fv::sin(x))),
       }) {
    EXPECT_GE(build(plan), 1) << plan;
  }
}

}  // namespace
}  // namespace bench
