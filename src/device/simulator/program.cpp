#include "device/simulator/program.hpp"

#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <span>

#include "device/simulator/controls.hpp"
#include "device/simulator/scheduler.hpp"
#include "fusevec/errors.hpp"
#include "jit/host_compiler.hpp"

namespace fusevec::device::simulator {
namespace {

constexpr std::size_t static_shared_limit = 48 * 1024;
constexpr std::size_t argument_limit = 4096;
// The built-in variables lie among the shared ones; this covers them and their padding.
constexpr std::size_t builtin_bytes = 192;

constexpr const char* abi_text =
#include "embedded/device/simulator/shim/abi.cuh.inc"
    ;
constexpr const char* language_text =
#include "embedded/device/simulator/shim/language.cuh.inc"
    ;
constexpr const char* intrinsics_text =
#include "embedded/codegen/prelude/host_intrinsics.cuh.inc"
    ;
constexpr const char* checks_text =
#include "embedded/device/simulator/shim/checks.cuh.inc"
    ;
constexpr const char* entry_text =
#include "embedded/device/simulator/shim/entry.cuh.inc"
    ;

std::string with_shim(const std::string& source, bool checked) {
  return std::string(checked ? "#define FUSEVEC_SIMULATOR_CHECKS\n" : "") + abi_text + language_text +
         intrinsics_text + (checked ? checks_text : "") + "#line 1 \"kernel\"\n" + source + "\n" + entry_text;
}

void on_bad_division(const char* file, unsigned line) {
  const abi::Location location{file, line, 0};
  Scheduler::serve(abi::Request::DivisionByZero, reinterpret_cast<std::uintptr_t>(&location), 0, 0);
}

jit::HostOptions compiler_options(const Source& source, Program::Options options) {
  jit::HostOptions result{
      .optimize = options.optimize, .fast_math = source.fast_math, .on_bad_division = on_bad_division};
  if (!options.checked) return result;
  result.flags.insert(result.flags.end(), {"-fsanitize=kernel-address,alignment",
                                           "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset"});
  if (options.optimize) result.flags.emplace_back("-O1");  // more gains nothing between calls of the checks
  result.gcc_flags = {"-fsanitize=bounds", "--param=asan-instrumentation-with-call-threshold=0"};
  result.clang_flags = {"-fsanitize=array-bounds",
                        "-mllvm",
                        "-asan-instrumentation-with-call-threshold=0",
                        "-mllvm",
                        "-asan-stack=0",
                        "-mllvm",
                        "-asan-globals=0"};
  return result;
}

struct Layout {
  std::uintptr_t inside = 0;  // identifies the object that is looked for
  Range image, thread_local_storage;
};

int find_layout(dl_phdr_info* object, std::size_t, void* result) {
  Layout found{.image = {~std::uintptr_t{0}, 0}};
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const std::uintptr_t begin = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_TLS)
      found.thread_local_storage = range_of(object->dlpi_tls_data, segment.p_memsz);
    if (segment.p_type == PT_LOAD) {
      found.image = {std::min(found.image.begin, begin), std::max(found.image.end, begin + segment.p_memsz)};
    }
  }
  auto& wanted = *static_cast<Layout*>(result);
  if (!found.image.holds(wanted.inside)) return 0;
  wanted = found;
  return 1;
}

}  // namespace

Program::Program(const Source& source, Options options)
    : object_(jit::compile_for_host(with_shim(source.text, options.checked),
                                    compiler_options(source, options), source.name)),
      module_(static_cast<const abi::Module*>(object_->symbol("fusevec_module"))),
      most_shared_bytes_(options.most_shared_bytes) {
  *module_->serve = Scheduler::serve;
  read_layout();
  if (declared_shared_bytes() > static_shared_limit) {
    throw CompileError(
        fmt::format("{}: it declares more than {} bytes of __shared__ variables, which is CUDA's limit; "
                    "ask for dynamic shared memory at launch instead",
                    source.name, static_shared_limit));
  }
  if (module_->argument_bytes > argument_limit) {
    throw CompileError(fmt::format("{}: its parameters take {} bytes, and CUDA's limit is {}", source.name,
                                   module_->argument_bytes, argument_limit));
  }
}

void Program::read_layout() {
  const auto thread_index = reinterpret_cast<std::uintptr_t>(module_->builtins().thread_index);
  Layout layout{.inside = reinterpret_cast<std::uintptr_t>(module_)};
  dl_iterate_phdr(find_layout, &layout);
  image_ = layout.image;
  shared_bytes_ = layout.thread_local_storage.size();
  thread_index_offset_ = thread_index - layout.thread_local_storage.begin;
}

std::size_t Program::declared_shared_bytes() const {
  return shared_bytes_ - std::min(shared_bytes_, builtin_bytes);
}

Range Program::static_shared() const {
  return range_of(reinterpret_cast<std::byte*>(module_->builtins().thread_index) - thread_index_offset_,
                  shared_bytes_);
}

int Program::resident_blocks(int threads, int shared_bytes) const {
  const int all_shared_bytes = std::max(1, shared_bytes + static_cast<int>(declared_shared_bytes()));
  return std::max(1, std::min(controls.resident_threads / threads, most_shared_bytes_ / all_shared_bytes));
}

void Program::check(const Launch& launch) const {
  const auto require = [&](std::string_view what, std::uint64_t value, std::uint64_t low,
                           std::uint64_t high) {
    if (value >= low && value <= high) return;
    throw DeviceError(fmt::format("{}: launch past CUDA's limits: {} is {}, and must be from {} to {}",
                                  launch.name, what, value, low, high));
  };
  require("grid.x", launch.grid[0], 1, (1U << 31) - 1);
  require("grid.y", launch.grid[1], 1, 65535);
  require("grid.z", launch.grid[2], 1, 65535);
  require("block.x", launch.block[0], 1, 1024);
  require("block.y", launch.block[1], 1, 1024);
  require("block.z", launch.block[2], 1, 64);
  require("the number of threads in a block",
          std::uint64_t{launch.block[0]} * launch.block[1] * launch.block[2], 1, 1024);
  require("the size of dynamic shared memory", launch.shared_bytes, 0,
          most_shared_bytes_ - declared_shared_bytes());
  require("the size of the arguments", launch.arguments.size(), module_->argument_bytes, argument_limit);
}

}  // namespace fusevec::device::simulator
