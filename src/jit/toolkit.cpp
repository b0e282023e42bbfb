#include "jit/toolkit.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <vector>

#include "support/files.hpp"

namespace fusevec::jit {

std::string toolkit_file(std::string_view library) {
  return fmt::format("lib{}.so.{}", library, FUSEVEC_CUDA_MAJOR);
}

// The loader's own search comes first, then the toolkit of the build, then the usual places of toolkits.
void* open_from_toolkit(const std::string& file) {
  std::vector<std::filesystem::path> folders{"", FUSEVEC_CUDA_LIBRARY_DIR};
  for (const std::string& root : {support::environment("CUDA_HOME"), support::environment("CUDA_PATH"),
                                  std::string("/usr/local/cuda")}) {
    if (!root.empty()) folders.insert(folders.end(), {root + "/lib64", root + "/lib"});
  }
  for (const std::filesystem::path& folder : folders) {
    if (void* handle = ::dlopen((folder / file).c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
  }
  return nullptr;
}

}  // namespace fusevec::jit
