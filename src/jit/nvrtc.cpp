#include "jit/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "fusevec/errors.hpp"
#include "jit/diagnostics.hpp"
#include "jit/disk_cache.hpp"
#include "jit/toolkit.hpp"
#include "support/files.hpp"

namespace fusevec::jit {
namespace {

// clang-format off
#define FUSEVEC_NVRTC_FUNCTIONS(F)                                                              \
  F(nvrtcVersion) F(nvrtcGetErrorString) F(nvrtcGetNumSupportedArchs) F(nvrtcGetSupportedArchs) \
  F(nvrtcCreateProgram) F(nvrtcDestroyProgram) F(nvrtcCompileProgram)                           \
  F(nvrtcGetProgramLogSize) F(nvrtcGetProgramLog)                                               \
  F(nvrtcGetCUBINSize) F(nvrtcGetCUBIN) F(nvrtcGetPTXSize) F(nvrtcGetPTX)
// clang-format on

struct Library {
#define FUSEVEC_DECLARE(name) decltype(&::name) name = nullptr;
  FUSEVEC_NVRTC_FUNCTIONS(FUSEVEC_DECLARE)
#undef FUSEVEC_DECLARE

  std::string obstacle;  // if it is not empty, nothing else is valid
  std::string identity;
  int major = 0;
  int minor = 0;
  std::vector<int> architectures;  // rising

  bool at_least(int wanted_major, int wanted_minor) const {
    return std::pair(major, minor) >= std::pair(wanted_major, wanted_minor);
  }
  bool knows(int architecture) const {
    return std::binary_search(architectures.begin(), architectures.end(), architecture);
  }
};

Library load_library() {
  Library library;
  const std::string file = toolkit_file("nvrtc");
  void* handle = open_from_toolkit(file);
  bool complete = handle != nullptr;
#define FUSEVEC_RESOLVE(name)                                                               \
  if (complete) library.name = reinterpret_cast<decltype(&::name)>(::dlsym(handle, #name)); \
  complete = library.name != nullptr;
  FUSEVEC_NVRTC_FUNCTIONS(FUSEVEC_RESOLVE)
#undef FUSEVEC_RESOLVE
  int count = 0;
  if (!complete || library.nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1) {
    library.obstacle = fmt::format(
        "NVRTC ({}) was not found: install CUDA {}, or add the folder that holds it to LD_LIBRARY_PATH", file,
        FUSEVEC_CUDA_MAJOR);
    return library;
  }
  library.architectures.resize(static_cast<std::size_t>(count));
  library.nvrtcGetSupportedArchs(library.architectures.data());
  library.nvrtcVersion(&library.major, &library.minor);

  // NVRTC opens its built-ins by bare name, which finds them outside the loader's path once they are loaded.
  Dl_info place{};
  ::dladdr(reinterpret_cast<void*>(library.nvrtcVersion), &place);
  const std::filesystem::path path = place.dli_fname;
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", library.major, library.minor);
  ::dlopen((path.parent_path() / builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
  library.identity = support::file_identity(path);
  return library;
}

const Library& library() {
  static const auto* const loaded = new Library(load_library());
  return *loaded;
}

std::vector<std::string> flags_for(const CudaOptions& options, bool ptx) {
  const Library& nvrtc = library();
  const int architecture = std::min(options.architecture, nvrtc.architectures.back());
  std::vector<std::string> flags{
      fmt::format("--gpu-architecture={}_{}", ptx ? "compute" : "sm", architecture),
      "-std=c++17",
      "-default-device",
      "--device-int128",
      "-w",
      options.fast_math ? "--use_fast_math" : "--fmad=false"};
  if (nvrtc.at_least(12, 4)) flags.emplace_back("--minimal");
  // Its own cache would start the driver.
  if (nvrtc.at_least(12, 9)) flags.emplace_back("--no-cache");
  if (nvrtc.at_least(12, 9) && options.check_only) flags.emplace_back("--Ofast-compile=max");
  return flags;
}

std::string run_nvrtc(const std::string& text, const std::vector<std::string>& flags, bool ptx,
                      std::string_view name) {
  const Library& nvrtc = library();
  const auto check = [&](nvrtcResult result) {
    if (result != NVRTC_SUCCESS) fail_to_compile(name, "NVRTC", nvrtc.nvrtcGetErrorString(result));
  };
  nvrtcProgram program = nullptr;
  check(nvrtc.nvrtcCreateProgram(&program, text.c_str(), "generated", 0, nullptr, nullptr));
  using Owner = std::unique_ptr<nvrtcProgram, decltype(&::nvrtcDestroyProgram)>;
  const Owner owner(&program, nvrtc.nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  };

  std::vector<const char*> words;
  words.reserve(flags.size());
  for (const std::string& flag : flags) words.push_back(flag.c_str());
  const nvrtcResult result = nvrtc.nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data());
  if (result != NVRTC_SUCCESS) {
    const std::string log = fetch(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
    if (log.size() > 1) fail_to_compile(name, "NVRTC", std::string_view(log).substr(0, log.size() - 1));
    check(result);
  }
  return ptx ? fetch(nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
             : fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
}

}  // namespace

std::string nvrtc_obstacle(int architecture) {
  const Library& nvrtc = library();
  if (!nvrtc.obstacle.empty()) return nvrtc.obstacle;
  if (nvrtc.knows(architecture) || architecture > nvrtc.architectures.back()) return "";
  return fmt::format(
      "NVRTC {}.{} cannot compile for sm_{}: build fusevec with a CUDA Toolkit that supports it", nvrtc.major,
      nvrtc.minor, architecture);
}

std::string compile_for_cuda(std::string_view text, const CudaOptions& options, std::string_view name) {
  if (const std::string obstacle = nvrtc_obstacle(options.architecture); !obstacle.empty()) {
    throw CompileError(obstacle);
  }
  const bool ptx = options.check_only || !library().knows(options.architecture);
  const std::vector<std::string> flags = flags_for(options, ptx);
  const support::Digest key =
      support::digest({library().identity, fmt::format("{}", fmt::join(flags, " ")), text});
  // A check loads nothing, so it stays out of the statistics.
  const DiskCache cache = DiskCache::from_environment();
  if (auto found = options.check_only ? cache.find(key) : find_compiled(key, name)) return std::move(*found);
  const auto start = std::chrono::steady_clock::now();
  std::string bytes = run_nvrtc(std::string(text), flags, ptx, name);
  options.check_only ? cache.store(key, bytes) : keep_compiled(key, name, bytes, start);
  return bytes;
}

}  // namespace fusevec::jit
