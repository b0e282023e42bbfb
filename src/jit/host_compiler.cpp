#include "jit/host_compiler.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <sstream>
#include <system_error>

#include "fusevec/errors.hpp"
#include "jit/diagnostics.hpp"
#include "jit/disk_cache.hpp"
#include "jit/host_machine.hpp"
#include "jit/work_folder.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace fusevec::jit {
namespace {

using Command = std::vector<std::string>;

constexpr const char* division_text =
#include "embedded/jit/division_check.cuh.inc"
    ;

constexpr const char* remedy = "install g++ or clang++, or set FUSEVEC_CXX to the path of a C++ compiler";

// A compiler that knows these works out calls on constants, rewrites powers, and joins a sine with a cosine.
// Each would give other bits than the library gives in another kernel.
constexpr std::array inexact_functions{
    "exp",   "exp2",  "exp10", "expm1", "log",  "log2", "log10",  "log1p",  "pow",   "cbrt",
    "hypot", "sin",   "cos",   "tan",   "asin", "acos", "atan",   "atan2",  "sinh",  "cosh",
    "tanh",  "asinh", "acosh", "atanh", "erf",  "erfc", "tgamma", "lgamma", "sincos"};

// A program, or as build tools allow, a program and its first arguments: "ccache g++".
Command parse_command(const char* variable, const std::string& value) {
  if (const auto program = support::find_program(value)) return {program->string()};
  Command command;
  std::istringstream words(value);
  for (std::string word; words >> word;) command.push_back(word);
  const auto program = command.empty() ? std::nullopt : support::find_program(command[0]);
  if (!program) {
    throw CompileError(
        fmt::format("{} names the compiler \"{}\", which was not found: {}", variable, value, remedy));
  }
  command[0] = program->string();
  return command;
}

Command find_compiler() {
  for (const char* variable : {"FUSEVEC_CXX", "CXX"}) {
    const std::string value = support::environment(variable);
    if (!value.empty()) return parse_command(variable, value);
  }
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (const auto program = support::find_program(name)) return {program->string()};
  }
  throw CompileError(
      fmt::format("kernels for the CPU need a C++ compiler, and there is none on PATH: {}", remedy));
}

std::string identity_of(const Command& compiler) {
  std::string identity;
  for (const std::string& word : compiler) {
    if (const auto program = support::find_program(word)) identity += support::file_identity(*program);
  }
  return identity;
}

void append(Command& command, const Command& words) {
  command.insert(command.end(), words.begin(), words.end());
}

Command arguments_for(const HostOptions& options) {
  Command words{"-std=c++17",
                "-shared",
                "-fPIC",
                "-pipe",
                "-w",
                "-fvisibility=hidden",
                "-fopenmp-simd",
                "-fno-strict-aliasing",
                "-fno-trapping-math",
                "-fno-math-errno",
                "-fno-stack-protector"};
  words.push_back(fmt::format("-DFUSEVEC_VECTOR_MATH={}", vector_math_level()));
  for (const std::string name : inexact_functions)
    append(words, {"-fno-builtin-" + name, "-fno-builtin-" + name + "f"});
  words.emplace_back(options.optimize ? "-O3" : "-O0");
  if (options.optimize) append(words, native_flags());
  // Not -ffast-math: it assumes that there is no NaN, and links code that flushes the process's subnormals.
  append(words, options.fast_math ? Command{"-ffp-contract=fast", "-freciprocal-math"}
                                  : Command{"-ffp-contract=off"});
  if (options.on_bad_division != nullptr)
    append(words, {"-fwrapv", "-fsanitize=integer-divide-by-zero,signed-integer-overflow"});
  append(words, options.flags);

  // Source that comes from stdin is not quoted in diagnostics. Leaving out libstdc++ halves the link.
  append(words, {"-x", "c++", "-"});
  append(words, options.links_libraries ? Command{"-nodefaultlibs", "-lm", "-lc", "-lgcc"}
                                        : Command{"-nostdlib", "-lgcc"});
  return words;
}

// A compiler finds its assembler and linker on PATH, which a service may have cleared. Its own temporary
// files go where they are removed with ours.
Command settings_for(const Command& command, const std::filesystem::path& folder) {
  const std::string path = support::environment("PATH");
  const std::filesystem::path own_folder = std::filesystem::absolute(command[0]).parent_path();
  return {
      fmt::format("PATH={}{}{}:{}", path, path.empty() ? "" : ":", own_folder.string(), support::system_path),
      "TMPDIR=" + folder.string()};
}

bool is_clang(Command command, const std::filesystem::path& folder) {
  const auto version = folder / "version.txt";
  command.emplace_back("--version");
  support::run_program(command, "/dev/null", version, settings_for(command, folder));
  return support::read_file(version).value_or("").find("clang") != std::string::npos;
}

std::string run_compiler(Command command, const HostOptions& options, std::string_view text,
                         std::string_view name) try {
  const WorkFolder folder;
  const auto source = folder.path() / "kernel.cpp";
  const auto library = folder.path() / "kernel.so";
  const auto output = folder.path() / "output.txt";
  if (!support::write_new_file(source, text)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + source.string());
  }

  Command family_flags = options.gcc_flags;
  if (options.gcc_flags != options.clang_flags && is_clang(command, folder.path()))
    family_flags = options.clang_flags;
  append(command, arguments_for(options));
  append(command, family_flags);
  append(command, {"-o", library.string()});
  const int status = support::run_program(command, source, output, settings_for(command, folder.path()));
  std::optional<std::string> image = support::read_file(library);
  if (status == 0 && image && !image->empty()) return std::move(*image);

  std::string diagnostics = support::read_file(output).value_or("");
  if (WIFSIGNALED(status)) {
    diagnostics = fmt::format("it was ended by signal {}\n{}", WTERMSIG(status), diagnostics);
  } else if (diagnostics.empty()) {
    diagnostics =
        fmt::format("it exited with status {} and made no library: {}", WEXITSTATUS(status), remedy);
  }
  fail_to_compile(name, command[0], diagnostics);
} catch (const std::system_error& error) {
  throw CompileError(
      fmt::format("cannot compile a kernel: {}. TMPDIR must name a writable folder, "
                  "and FUSEVEC_CXX, if set, a C++ compiler",
                  error.what()));
}

std::string whole_text(std::string_view source, const HostOptions& options) {
  return (options.on_bad_division != nullptr ? division_text : "") + std::string(source);
}

support::Digest key_of(std::string_view source, const Command& compiler, const HostOptions& options) {
  Command command = compiler;
  for (const Command& words : {arguments_for(options), options.gcc_flags, options.clang_flags})
    append(command, words);
  return support::digest({identity_of(compiler), machine_identity(),
                          fmt::format("{}", fmt::join(command, "\n")), whole_text(source, options)});
}

std::shared_ptr<const SharedObject> load(std::string_view image, const HostOptions& options) {
  auto code = std::make_shared<const SharedObject>(image);
  if (void* hook = code->symbol("fusevec_bad_division"))
    *static_cast<decltype(HostOptions::on_bad_division)*>(hook) = options.on_bad_division;
  return code;
}

}  // namespace

std::shared_ptr<const SharedObject> find_for_host(NamedSource source, const HostOptions& options) {
  const std::optional<std::string> image =
      find_compiled(key_of(source.text, find_compiler(), options), source.name);
  return image ? load(*image, options) : nullptr;
}

std::shared_ptr<const SharedObject> build_for_host(std::string_view text,
                                                   std::span<const NamedSource> members,
                                                   const HostOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const Command compiler = find_compiler();
  const auto name_of = [&](const NamedSource& member) {
    return members.size() == 1 ? std::string(member.name)
                               : fmt::format("{} and {} more", member.name, members.size() - 1);
  };
  const std::string image =
      run_compiler(compiler, options, whole_text(text, options), name_of(members.front()));
  // Loading comes first, so that what cannot be loaded is not cached.
  auto code = load(image, options);
  for (const NamedSource& member : members)
    keep_compiled(key_of(member.text, compiler, options), name_of(member), image, start);
  return code;
}

std::shared_ptr<const SharedObject> compile_for_host(std::string_view source, const HostOptions& options,
                                                     std::string_view name) {
  const NamedSource named{source, name};
  const auto found = find_for_host(named, options);
  return found ? found : build_for_host(source, {&named, 1}, options);
}

}  // namespace fusevec::jit
