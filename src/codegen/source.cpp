#include "codegen/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "codegen/pass_writer.hpp"
#include "codegen/text_function.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;
using plan::Kernel;
using plan::Skeleton;

// clang-format off
namespace common {
constexpr std::string_view prelude =
#include "embedded/codegen/skeletons/common/prelude.cuh.inc"
, host_math =
#include "embedded/codegen/skeletons/common/host_math.cuh.inc"
, pass =
#include "embedded/codegen/skeletons/common/pass.cuh.inc"
, scatter =
#include "embedded/codegen/skeletons/common/scatter.cuh.inc"
, segments =
#include "embedded/codegen/skeletons/common/segments.cuh.inc"
, merge =
#include "embedded/codegen/skeletons/common/merge.cuh.inc"
;
}  // namespace common

namespace cuda {
constexpr std::string_view warp =
#include "embedded/codegen/skeletons/cuda/warp.cuh.inc"
, map =
#include "embedded/codegen/skeletons/cuda/map.cuh.inc"
, fold =
#include "embedded/codegen/skeletons/cuda/fold.cuh.inc"
, reduce =
#include "embedded/codegen/skeletons/cuda/reduce.cuh.inc"
, look_back =
#include "embedded/codegen/skeletons/cuda/look_back.cuh.inc"
, scan =
#include "embedded/codegen/skeletons/cuda/scan.cuh.inc"
, segments =
#include "embedded/codegen/skeletons/cuda/segments.cuh.inc"
, merge =
#include "embedded/codegen/skeletons/cuda/merge.cuh.inc"
;
}  // namespace cuda

namespace cpu {
constexpr std::string_view workers =
#include "embedded/codegen/skeletons/cpu/workers.cuh.inc"
, rows =
#include "embedded/codegen/skeletons/cpu/rows.cuh.inc"
, reduce =
#include "embedded/codegen/skeletons/cpu/reduce.cuh.inc"
, scan =
#include "embedded/codegen/skeletons/cpu/scan.cuh.inc"
, segments =
#include "embedded/codegen/skeletons/cpu/segments.cuh.inc"
, merge =
#include "embedded/codegen/skeletons/cpu/merge.cuh.inc"
;
}  // namespace cpu
// clang-format on

struct Skeletons {
  std::vector<std::string_view> parts;
  std::string_view entry;
};

Skeletons skeletons_for(Skeleton skeleton, bool on_cpu) {
  if (on_cpu) {
    if (skeleton == Skeleton::Scan) return {{cpu::workers, cpu::rows, cpu::scan}, "run_scan"};
    if (skeleton == Skeleton::Merge) return {{cpu::workers, common::merge, cpu::merge}, "run_merge"};
    if (skeleton == Skeleton::Segments) {
      return {{cpu::workers, cpu::rows, common::segments, cpu::segments}, "run_segments"};
    }
    return {{cpu::workers, cpu::rows, cpu::reduce}, "run_reduce"};
  }
  if (skeleton == Skeleton::Scan) return {{cuda::warp, cuda::fold, cuda::look_back, cuda::scan}, "run_scan"};
  if (skeleton == Skeleton::Merge) return {{cuda::warp, common::merge, cuda::merge}, "run_merge"};
  if (skeleton == Skeleton::Reduce) return {{cuda::warp, cuda::map, cuda::fold, cuda::reduce}, "run_reduce"};
  if (skeleton == Skeleton::Segments) {
    return {{cuda::warp, cuda::fold, cuda::look_back, common::segments, cuda::segments}, "run_segments"};
  }
  return {{cuda::map}, "run_map"};
}

std::string user_functions(const plan::Plan& plan, const Kernel& kernel) {
  std::set<std::uint64_t> called;
  for (const plan::Instruction& each : kernel.code) {
    if (each.code == plan::Code::Call) called.insert(each.number);
  }
  std::string text = called.empty() ? "" : text_prelude();
  for (const std::uint64_t number : called)
    text += define_function(*plan.functions[number], function_name(number));
  return text;
}

std::string pass_of(const plan::Plan& plan, const Kernel& kernel) {
  std::string text = "\nnamespace fv {\n\nstruct Arguments {\n  Services services;\n";
  for (std::size_t k = 0; k < kernel.bindings.size(); ++k) {
    text += format("  alignas(8) {} p{};\n", binding_type(kernel.bindings[k]), k);
  }
  PassWriter writer(plan, kernel);
  write_common(writer);
  if (kernel.skeleton == Skeleton::Scan) {
    write_halves(writer);
  } else if (kernel.skeleton == Skeleton::Segments) {
    write_segments(writer);
  } else if (kernel.skeleton == Skeleton::Merge) {
    write_merging(writer);
  } else {
    write_rows(writer);
  }
  return text + "};\n\nstruct Pass {\n" + writer.take() + "};\n\n}  // namespace fv\n\n";
}

std::string entry_point(const Kernel& kernel, const plan::Target& target, std::string_view skeleton) {
  if (target.language == plan::Target::Language::Cpu) {
    return format(R"(extern "C" __attribute__((visibility("default")))
void fusevec_kernel(const fv::Arguments* arguments, const fv::Host* host) {{
  fv::{}<fv::Pass>(*arguments, *host);
}}
)",
                  skeleton);
  }
  const bool by_address = takes_arguments_by_address(kernel, target);
  return format(
      "struct FusevecAddress {{ const fv::Arguments* of_arguments; }};\n"
      "extern \"C\" __global__ void __launch_bounds__({}) fusevec_kernel(const {} arguments) {{\n"
      "  fv::{}<fv::Pass>({});\n}}\n",
      kernel.geometry.threads, by_address ? "FusevecAddress" : "fv::Arguments", skeleton,
      by_address ? "*arguments.of_arguments" : "arguments");
}

}  // namespace

bool takes_arguments_by_address(const Kernel& kernel, const plan::Target& target) {
  return target.language == plan::Target::Language::Cuda &&
         8 * (service_words + kernel.bindings.size()) > 4096;
}

std::string prelude() { return std::string(common::prelude) + std::string(common::host_math); }

std::string binding_type(const plan::Binding& binding) {
  if (binding.source != plan::Binding::Source::Address) return std::string(value_type(binding.type));
  return format("{}{}*", binding.written ? "" : "const ", memory_type(binding.type));
}

std::string generate(const plan::Plan& plan, const Kernel& kernel) {
  const bool on_cpu = plan.target.language == plan::Target::Language::Cpu;
  const bool combines = kernel.has_combining_scatter();
  // Elements are independent unless one leaves something behind for the next.
  const bool independent = (!combines || kernel.geometry.defers_effects) && !kernel.has(plan::Code::Locate) &&
                           !kernel.has(plan::Code::Call);
  std::string text = on_cpu ? format("#define FV_CPU\n#define FV_INDEPENDENT {:d}\n", independent) : "";
  text += prelude();
  text += common::pass;
  if (combines) text += common::scatter;
  const Skeletons skeletons = skeletons_for(kernel.skeleton, on_cpu);
  for (const std::string_view part : skeletons.parts) text += part;
  return text + user_functions(plan, kernel) + pass_of(plan, kernel) +
         entry_point(kernel, plan.target, skeletons.entry);
}

}  // namespace fusevec::codegen
