#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "codegen/arguments.hpp"
#include "codegen/draws.hpp"
#include "codegen/prelude.hpp"
#include "codegen/text_function.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

using fmt::format;

// clang-format off
constexpr std::string_view packs =
#include "embedded/skeletons/shared/packs.cuh.inc"
, workers =
#include "embedded/codegen/prelude/workers.cuh.inc"
, cpu_memory =
#include "embedded/skeletons/shared/cpu_memory.cuh.inc"
, cpu_draws =
#include "embedded/skeletons/shared/cpu_draws.cuh.inc"
, circular =
#include "embedded/codegen/prelude/circular.cuh.inc"
, scatter =
#include "embedded/skeletons/shared/scatter.cuh.inc"
, cuda_scatter =
#include "embedded/skeletons/shared/cuda_scatter.cuh.inc"
, cpu_scatter =
#include "embedded/skeletons/shared/cpu_scatter.cuh.inc"
, cpu_tally =
#include "embedded/skeletons/shared/cpu_tally.cuh.inc"
, cpu_filled_cells =
#include "embedded/skeletons/shared/cpu_filled_cells.cuh.inc"
, cpu_search =
#include "embedded/skeletons/shared/cpu_search.cuh.inc"
, insert =
#include "embedded/skeletons/shared/insert.cuh.inc"
;
// clang-format on

/// Elements are independent unless one leaves something behind for the next.
bool has_independent_elements(const Kernel& kernel) {
  return (!(kernel.has_combining_scatter() || kernel.inserts()) || kernel.geometry.defers_effects) &&
         !kernel.has(Code::Locate) && !kernel.has(Code::Call);
}

// Flattening could make a user's functions grow without bound, and a large kernel does better by FV_LATE.
bool flattens(const Kernel& kernel) { return !kernel.has(Code::Call) && !kernel.is_large(); }

const Sources& sources_of(const Kernel& kernel) {
  return kernel.target.is_cpu() ? kernel.skeleton->cpu : kernel.skeleton->cuda;
}

std::string user_functions(const Kernel& kernel) {
  std::set<std::uint64_t> called;
  for (const Instruction& each : kernel.code) {
    if (each.code == Code::Call) called.insert(each.number);
  }
  std::string text = called.empty() ? "" : codegen::text_prelude();
  for (const std::uint64_t number : called)
    text += codegen::define_function(*kernel.functions[number], codegen::function_name(number));
  return text;
}

std::string generated_structs(const Kernel& kernel) {
  std::string text = "\nnamespace fv {\n\nstruct Arguments {\n  Services services;\n";
  for (const BindingId binding : kernel.bindings.keys()) {
    text += format("  alignas(8) {} {};\n", codegen::binding_type(kernel.bindings[binding]), binding);
  }
  codegen::Writer writer(kernel);
  kernel.skeleton->write(writer);
  return text + "};\n\nstruct Fused {\n" + writer.take() + "};\n\n}  // namespace fv\n\n";
}

std::string entry_point(const Kernel& kernel, std::string_view skeleton) {
  if (kernel.target.is_cpu()) {
    return format(R"(extern "C" __attribute__((visibility("default"))) FV_ROOT
void fusevec_kernel(const fv::Arguments* arguments, const fv::Host* host) {{
  fv::{}<fv::Fused>(*arguments, *host);
}}
)",
                  skeleton);
  }
  const bool by_address = codegen::takes_arguments_by_address(kernel);
  return format(
      "struct FusevecAddress {{ const fv::Arguments* of_arguments; }};\n"
      "extern \"C\" __global__ void __launch_bounds__({}{}) fusevec_kernel(const {} arguments) {{\n"
      "  fv::{}<fv::Fused>({});\n}}\n",
      kernel.geometry.threads, kernel.geometry.never_spills ? ", 1" : "",
      by_address ? "FusevecAddress" : "fv::Arguments", skeleton,
      by_address ? "*arguments.of_arguments" : "arguments");
}

}  // namespace

std::vector<std::string_view> library_of(const Kernel& kernel) {
  const bool on_cpu = kernel.target.is_cpu();
  std::vector<std::string_view> parts;
  const auto add = [&](bool needed, std::string_view part) {
    if (needed && !part.empty()) parts.push_back(part);
  };
  add(on_cpu, "#define FV_CPU\n");
  add(on_cpu && flattens(kernel), "#define FV_FLATTENS\n");
  add(on_cpu && has_independent_elements(kernel), "#define FV_INDEPENDENT\n");
  add(true, codegen::prelude());
  add(codegen::calls_libraries(kernel), codegen::math_library());
  add(true, packs);
  add(on_cpu, workers);
  add(on_cpu, cpu_memory);
  add(codegen::draws_ahead(kernel), cpu_draws);
  add(!on_cpu && (kernel.has(Op::Sin) || kernel.has(Op::Cos) || kernel.has(Op::Tan)), circular);
  for (const std::string_view part : sources_of(kernel).parts) add(true, part);
  add(kernel.has_combining_scatter(), scatter);
  add(kernel.has_combining_scatter(), on_cpu ? cpu_scatter : cuda_scatter);
  add(kernel.takes_turns(), cpu_tally);
  add(!kernel.searches.empty(), cpu_search);
  add(kernel.inserts(), insert);
  add(on_cpu && std::ranges::any_of(kernel.main.scatters, &Scatter::by_value), cpu_filled_cells);
  return parts;
}

std::string generate(const Kernel& kernel) {
  std::string text;
  for (const std::string_view part : library_of(kernel)) text += part;
  return text + user_functions(kernel) + generated_structs(kernel) +
         entry_point(kernel, sources_of(kernel).entry);
}

}  // namespace fusevec::skeletons
