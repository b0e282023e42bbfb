#include "jit/shared_object.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "fusevec/errors.hpp"
#include "support/files.hpp"
#include "support/fork.hpp"

namespace fusevec::jit {
namespace {

// dlopen takes equal paths for the same library, and descriptor numbers are reused. The inode is not while it
// is mapped, so its bits are spelled into the path as steps that lead nowhere.
std::string unique_path(int descriptor, ino_t inode) {
  // A debugger that opened /proc/self would read its own descriptors.
  std::error_code ignored;
  std::string path = "/proc/" + std::filesystem::read_symlink("/proc/self", ignored).string() + "/fd/";
  for (; inode != 0; inode /= 2) path += inode % 2 == 1 ? "./" : "/";
  return path + std::to_string(descriptor);
}

}  // namespace

// A file in memory can be loaded where the temporary folder is full, or mounted without permission to run.
SharedObject::SharedObject(std::string_view image) {
  const support::Descriptor file(::memfd_create("fusevec-kernel", MFD_CLOEXEC));
  struct stat status {};
  if (!file || !support::write_all(file.get(), image) || ::fstat(file.get(), &status) != 0) {
    throw CompileError("cannot load a compiled kernel: " + std::generic_category().message(errno));
  }
  handle_ = ::dlopen(unique_path(file.get(), status.st_ino).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) throw CompileError(fmt::format("cannot load a compiled kernel: {}", ::dlerror()));
}

SharedObject::~SharedObject() {
  const support::ForkDelay delay;
  ::dlclose(handle_);
}

void* SharedObject::symbol(const char* name) const { return ::dlsym(handle_, name); }

}  // namespace fusevec::jit
