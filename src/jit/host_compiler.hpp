#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/shared_object.hpp"

namespace fusevec::jit {

/// What `HostOptions::on_bad_division` is called for, as words for a message.
inline constexpr const char* bad_division = "divides an integer by 0, or the lowest one by -1";

struct HostOptions {
  bool optimize = true;  ///< -O3 for this very CPU, else -O0. Neither contracts unless `fast_math` is set.
  bool fast_math = false;
  bool links_libraries = true;  ///< Otherwise the few calls that a compiler adds are found in the process.
  /// If set, signed arithmetic wraps, and a division that would trap calls this, which must not return.
  void (*on_bad_division)(const char* file, unsigned line) = nullptr;
  std::vector<std::string> flags;                   ///< After the library's own, so they override those.
  std::vector<std::string> gcc_flags, clang_flags;  ///< Likewise, for that family of compilers only.
};

/// Builds C++17 `source`, or finds it in the disk cache, and loads it. Only libc and libm are linked, and
/// only symbols marked with default visibility can be looked up. `name` is for the log. Throws CompileError.
std::shared_ptr<const SharedObject> compile_for_host(std::string_view source, const HostOptions& options,
                                                     std::string_view name);

// Its two halves, for code that stands for several sources.

struct NamedSource {
  std::string_view text, name;
};
/// Null if the disk cache lacks it.
std::shared_ptr<const SharedObject> find_for_host(NamedSource source, const HostOptions& options);
/// Builds `text`, and puts the result in the disk cache as that of each of `members`.
std::shared_ptr<const SharedObject> build_for_host(std::string_view text,
                                                   std::span<const NamedSource> members,
                                                   const HostOptions& options);

}  // namespace fusevec::jit
