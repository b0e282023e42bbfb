#include "device/cpu/load_loops.hpp"

#include <fmt/core.h>

#include <set>

#include "device/batches.hpp"
#include "device/cpu/loop_kernel.hpp"
#include "fusevec/errors.hpp"
#include "jit/host_compiler.hpp"
#include "support/hash.hpp"

namespace fusevec::device::cpu {
namespace {

/// What this reads of a source, `batches_of` must keep the same within a batch.
jit::HostOptions options_for(const Source& source) {
  jit::HostOptions options{.fast_math = source.fast_math,
                           .links_libraries = source.calls_libraries,
                           .on_bad_division = source.has_user_text ? on_bad_division : nullptr};
  const auto add = [&](std::initializer_list<const char*> flags) {
    options.gcc_flags.insert(options.gcc_flags.end(), flags.begin(), flags.end());
  };
  // g++ would split the copies off a loop, and make each a call or a `rep movs`, which are slow to start.
  add({"-fno-tree-loop-distribute-patterns"});
  if (source.is_large) {
    // The limits let g++ inline what is FV_LATE. The passes that are left out gain little, in time that grows
    // fast.
    add({"--param=max-inline-insns-single=100000", "--param=large-function-insns=1000000",
         "--param=large-unit-insns=1000000", "--param=large-stack-frame=10000000", "-fira-region=one",
         "-fno-schedule-insns2", "-fno-gcse", "-fno-gcse-after-reload", "-fno-predictive-commoning"});
    // One of these fuses multiplies with adds.
    if (!source.fast_math) add({"-fno-expensive-optimizations"});
  }
  if (source.is_hurried) {
    // The passes of -O3 that kernels gain most from, without those of -O1 that they do not miss.
    add({"-O1", "-ftree-vectorize", "-funswitch-loops", "-fpeel-loops", "-ftree-pre", "-ftree-vrp",
         "-fpeephole2", "-fexpensive-optimizations", "-freorder-blocks-algorithm=stc", "-falign-loops",
         "-falign-jumps"});
    add({"-fno-ipa-pure-const", "-fno-ipa-reference", "-fno-dse", "-fno-tree-sink", "-fno-tree-reassoc",
         "-fno-tree-slsr", "-fno-shrink-wrap", "-fno-compare-elim", "-fira-region=one", "-fno-exceptions",
         "--param=vect-epilogues-nomask=0"});
  }
  return options;
}

/// The name of its entry point where it is compiled with others.
std::string name_in_batch(const Source& source) {
  return "fusevec_kernel_" + support::digest({source.text}).hex();
}

std::string joined_text(std::span<const Source* const> sources) {
  if (sources.size() == 1) return sources.front()->text;
  std::set<std::string_view> included;
  std::string library, kernels;
  for (const Source* source : sources) {
    for (const std::string_view part : source->library) {
      if (included.insert(part).second) library += part;
    }
    kernels += fmt::format(
        "#define fusevec_kernel {0}\n#define Arguments {0}_arguments\n#define Fused {0}_fused\n{1}\n"
        "#undef fusevec_kernel\n#undef Arguments\n#undef Fused\n",
        name_in_batch(*source), own_text(*source));
  }
  return library + kernels;
}

ExecutablePtr kernel_in(std::shared_ptr<const jit::SharedObject> code, const Source& source) {
  void* entry = code->symbol("fusevec_kernel");
  if (entry == nullptr) entry = code->symbol(name_in_batch(source).c_str());
  if (entry == nullptr) throw CompileError(source.name + " was compiled, but exports no fusevec_kernel");
  return std::make_shared<const LoopKernel>(std::move(code), reinterpret_cast<EntryPoint>(entry));
}

}  // namespace

std::vector<ExecutablePtr> load_loops(std::span<const Source* const> sources) {
  std::vector<std::shared_ptr<const jit::SharedObject>> found;
  std::vector<const Source*> missing;
  std::vector<jit::NamedSource> members;
  for (const Source* source : sources) {
    found.push_back(jit::find_for_host({source->text, source->name}, options_for(*source)));
    if (found.back()) continue;
    missing.push_back(source);
    members.push_back({source->text, source->name});
  }
  const auto fresh = missing.empty()
                         ? nullptr
                         : jit::build_for_host(joined_text(missing), members, options_for(*missing.front()));

  std::vector<ExecutablePtr> kernels;
  kernels.reserve(sources.size());
  for (std::size_t k = 0; k < sources.size(); ++k)
    kernels.push_back(kernel_in(found[k] ? found[k] : fresh, *sources[k]));
  return kernels;
}

}  // namespace fusevec::device::cpu
