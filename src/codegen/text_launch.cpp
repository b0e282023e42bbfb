#include "codegen/text_launch.hpp"

#include <fmt/format.h>

#include <array>

#include "codegen/prelude.hpp"
#include "codegen/text_definition.hpp"
#include "codegen/text_function.hpp"

namespace fusevec::codegen {
namespace {

constexpr const char* workers_text =
#include "embedded/codegen/prelude/workers.cuh.inc"
    ;
constexpr const char* launch_text =
#include "embedded/codegen/prelude/text_launch.cuh.inc"
    ;

// In these, {0} declares the arguments as locals, {1} calls the body, and {2} is the most threads in a block.

constexpr std::string_view kernel_entry = R"(
extern "C" __global__ void __launch_bounds__({2}) fusevec_kernel(const __grid_constant__ Arguments arguments) {{
  fv::Fault fault{{}};
{0}  {1};
  if (fault.code != 0) fv::report(arguments.faults, fault.code, fault.value, -1);
}}
)";

constexpr std::string_view cuda_for_entry = R"(
extern "C" __global__ void __launch_bounds__({2}) fusevec_kernel(const __grid_constant__ Arguments arguments) {{
  fv::Fault fault{{}};
{0}#pragma unroll 1
  for (fv::i64 i = fv::i64(blockIdx.x) * {2} + threadIdx.x; i < arguments.count; i += fv::i64(gridDim.x) * {2}) {{
    {1};
    if (fault.code != 0) fv::report(arguments.faults, fault.code, fault.value, i);
    fault.code = 0;
  }}
}}
)";

constexpr std::string_view cpu_for_entry = R"(
extern "C" __attribute__((visibility("default"))) void fusevec_kernel(const void* bytes, const fv::Host* host) {{
  const Arguments& arguments = *static_cast<const Arguments*>(bytes);
  fv::run_chunks(*host, arguments.count, [&](fv::i64 begin, fv::i64 end) {{
    fv::Fault fault{{}};
{0}    for (fv::i64 i = begin; i < end; ++i) {{
      {1};
      if (__builtin_expect(fault.code != 0, 0)) fv::report(arguments.faults, fault.code, fault.value, i);
      fault.code = 0;
    }}
  }});
}}
)";

std::array<TextPiece, 2> pieces_of(const LaunchText& text) {
  return {{{text.owner(), "preamble", text.preamble}, {text.owner(), "body", text.body}}};
}

/// How one parameter is stored among the arguments, what the body sees, and how the one becomes the other.
struct Spelling {
  std::string stored, seen, value;
};

Spelling spell(const LaunchParameter& parameter, const std::string& member) {
  const std::string type = text_type(parameter.type);
  if (parameter.passing == Passing::Number) return {type, type, member};
  if (parameter.passing == Passing::Value) return {"const " + type + "*", type, "*" + member};
  const std::string element = parameter.passing == Passing::Output ? type : "const " + type;
  return {"::fv::SpanArgument<" + element + ">", "::fv::Span<" + element + ">", member + ".span(&fault)"};
}

}  // namespace

std::string launch_source(const LaunchText& text, std::span<const LaunchParameter> parameters,
                          int max_threads) {
  std::string members, locals;
  std::vector<TextVariable> declarations;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Spelling spelling = spell(parameters[i], fmt::format("arguments.a{}", i));
    members += fmt::format("  alignas(8) {} a{};\n", spelling.stored, i);
    locals += fmt::format("  const auto a{} = {};\n", i, spelling.value);
    declarations.push_back({spelling.seen, text.names[i]});
    values.push_back(fmt::format("a{}", i));
  }
  if (!text.index.empty()) {
    declarations.push_back({"::fv::Index", text.index});
    values.emplace_back("i");
  }

  const bool cpu = max_threads == 0;
  const auto [preamble, body] = pieces_of(text);
  const std::string_view entry = cpu ? cpu_for_entry : text.index.empty() ? kernel_entry : cuda_for_entry;
  return std::string(cpu ? "#define FV_CPU\n" : "").append(prelude()).append(math_library()) +
         (cpu ? workers_text : "") + text_prelude() + launch_text +
         define_text("launched", preamble, body, "void", declarations) +
         "struct Arguments {\n  fv::FaultChannel faults;\n  fv::i64 count;\n" + members + "};\n" +
         fmt::format(fmt::runtime(entry), locals,
                     fmt::format("fv_text::launched::fusevec_body({})", fmt::join(values, ", ")),
                     max_threads);
}

void rethrow_with_user_lines(const CompileError& error, const LaunchText& text) {
  rethrow_with_user_lines(error, pieces_of(text));
}

}  // namespace fusevec::codegen
