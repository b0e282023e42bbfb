#include "jit/host_machine.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <utility>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace fusevec::jit {
namespace {

// "glibc 2.36", or empty with another C library.
std::string c_library() {
  std::array<char, 64> name{};
  ::confstr(_CS_GNU_LIBC_VERSION, name.data(), name.size());
  return name.data();
}

std::string cpu_features() {
#if defined(__x86_64__)
  std::string features;
  for (const auto& [leaf, subleaf] : {std::pair{0U, 0U}, {1U, 0U}, {7U, 0U}, {7U, 1U}, {0x80000001U, 0U}}) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid_count(leaf, subleaf, &a, &b, &c, &d);
    if (leaf == 1) b = 0;  // the number of the core that answered
    features += fmt::format("{:x} {:x} {:x} {:x} ", a, b, c, d);
  }
  // These also depend on which registers the operating system saves.
  return features + (__builtin_cpu_supports("avx") ? "avx " : "") +
         (__builtin_cpu_supports("avx512f") ? "avx512 " : "");
#else
  return fmt::format("{:x} {:x} ", ::getauxval(AT_HWCAP), ::getauxval(AT_HWCAP2));
#endif
}

}  // namespace

const std::string& machine_identity() {
  static const auto* const identity = new std::string(cpu_features() + c_library());
  return *identity;
}

std::vector<std::string> native_flags() {
#if defined(__x86_64__)
  // Under an emulator such as Valgrind, the compiler sees features that this process does not have.
  // Without all of -O2's passes, g++ would leave the vectors' upper halves dirty, which slows the caller.
  return {"-march=native", "-mvzeroupper",
          __builtin_cpu_supports("avx512f") ? "-mprefer-vector-width=512" : "-mno-avx512f"};
#else
  return {"-mcpu=native"};
#endif
}

bool is_amd() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

bool is_amd_before_zen_5() {
#if defined(__x86_64__)
  constexpr unsigned zen_5_family = 0x1a;
  unsigned a = 0, b = 0, c = 0, d = 0;
  __get_cpuid(1, &a, &b, &c, &d);
  return is_amd() && (a >> 8 & 0xf) + (a >> 20 & 0xff) < zen_5_family;
#else
  return false;
#endif
}

int vector_math_level() {
#if defined(__x86_64__)
  // A compiler with a C library of its own, such as conda's, may have an older libmvec or none. So kernels
  // do not link it: they find its functions in the process.
  static void* const library = ::dlopen("libmvec.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (library != nullptr) return ::dlsym(library, "_ZGVbN2v_erf") != nullptr ? 2 : 1;
#endif
  return 0;
}

}  // namespace fusevec::jit
