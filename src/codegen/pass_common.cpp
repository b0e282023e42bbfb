#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codegen/pass_writer.hpp"
#include "codegen/source.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;
using plan::Code;
using plan::Kernel;
using plan::Monoid;

void write_constants(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  const auto reads = [&](int shift) {
    return std::any_of(kernel.code.begin(), kernel.code.end(),
                       [&](const auto& each) { return each.code == Code::Load && each.shift == shift; });
  };
  const plan::Geometry& shape = kernel.geometry;
  writer.constant("threads", shape.threads);
  writer.constant("width", shape.width);
  writer.constant("rows", shape.rows);
  writer.constant("reads_previous", reads(-1));
  writer.constant("reads_next", reads(1));
  writer.constant("reduces", !kernel.total.fields.empty());
  writer.constant("total_commutes", kernel.total.commutes);
  writer.constant("harmless_operators", kernel.has_harmless_operators());
  writer.constant("scatters", kernel.has_combining_scatter());
  if (writer.on_cpu()) {
    writer.constant("lanes", shape.lanes);
    writer.constant("has_effects", shape.defers_effects);
    writer.constant("scans_in_lanes", shape.scans_in_lanes);
    writer.constant("most_chunks", shape.most_blocks);
    writer.constant("partial_bytes", kernel.bytes_of(kernel.total));
  }
}

void write_members(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  Body constructor = writer.constructor_body();
  writer.line("FaultChannel faults;");
  writer.line("u8* memory;");
  writer.line("i64 length, bin_bytes = 0;");
  constructor.line(format("length = {};", constructor.name(kernel.length)));
  for (std::size_t k = 0; k < kernel.bindings.size(); ++k) {
    writer.line(format("{} p{};", binding_type(kernel.bindings[k]), k));
    if (kernel.bindings[k].source == plan::Binding::Source::BinBytes)
      constructor.line(format("bin_bytes = p{};", k));
  }
  for (int value = 0; value < static_cast<int>(kernel.code.size()); ++value) {
    if (writer.members()[value]) writer.line(format("{} v{};", value_type(writer.type(value)), value));
    if (kernel[value].code == Code::Locate) writer.line(format("SegmentCursor cursor{};", value));
  }

  constexpr std::array operators{"", "Add", "Minimum", "Maximum", "And", "Or", "Xor"};
  for (std::size_t k = 0; k < kernel.scatters.size(); ++k) {
    const plan::Scatter& scatter = kernel.scatters[k];
    if (!scatter.combines()) continue;
    writer.line(format("Scatterer<Combine::{}, {}, {}> scatter{};",
                       operators.at(static_cast<std::size_t>(scatter.op)),
                       memory_type(writer.type(scatter.value)), memory_type(scatter.bin_type), k));
    const std::string bins = scatter.bin_count == plan::none
                                 ? "nullptr, 0"
                                 : format("memory + p{}, p{}", scatter.bin_offset, scatter.bin_count);
    constructor.line(format("scatter{}.attach(p{}, {});", k, scatter.binding, bins));
  }
  if (kernel.skeleton == plan::Skeleton::Segments) {
    writer.line("i64 elements;");
    constructor.line(format("elements = {};", constructor.name(kernel.segments.elements)));
  }
  if (kernel.skeleton == plan::Skeleton::Merge) {
    const plan::Merging& merging = kernel.merging;
    writer.line("i64 first_length, run;");
    constructor.line(format("first_length = {};", constructor.name(merging.first_length)));
    constructor.line(merging.run == plan::none ? "run = 0;" : format("run = p{};", merging.run));
  }
  writer.function(
      "Pass(const Arguments& arguments, u8* own) : faults(arguments.services.faults), memory(own)",
      constructor);
}

void write_scatter_phases(PassWriter& writer) {
  const auto for_all = [&](const std::string& signature, const char* call) {
    std::vector<std::string> calls;
    for (std::size_t k = 0; k < writer.kernel().scatters.size(); ++k) {
      if (writer.kernel().scatters[k].combines()) calls.push_back(format("scatter{}.{};", k, call));
    }
    writer.function(signature, calls);
  };
  for_all("void clear_bins(int thread, int stride)", "clear_bins(thread, stride)");
  for_all("void flush_pending()", "flush_pending()");
  for_all("void flush_bins(int thread, int stride)", "flush_bins(thread, stride)");
}

/// Many of the monoid's values, a field per array, which is how the CPU vectorises them.
void write_columns(PassWriter& writer, const Monoid& monoid, const char* name, const char* element) {
  std::string arrays, get, set, pick;
  for (std::size_t k = 0; k < monoid.fields.size(); ++k) {
    const graph::Type type = writer.type(monoid.fields[k].item);
    arrays += format(" alignas(64) {} f{}[Count];", lane_type(type), k);
    pick += format(" r.f{} = {};", k, choice(type, "first", format("a.f{}", k), format("b.f{}", k)));
    get += format(" r.f{} = {};", k, from_memory(type, format("f{}[i]", k)));
    set += format(" f{0}[i] = r.f{0};", k);
  }
  writer.line(format("template <int Count> struct {} {{{}", name, arrays));
  writer.line(format("  FV_INLINE {0} get(i64 i) const {{ {0} r;{1} return r; }}", element, get));
  writer.line(format("  FV_INLINE void set(i64 i, const {}& r) {{{} }}", element, set));
  writer.line("};");
  writer.line(
      format("FV_INLINE {0} pick(bool first, {0} a, {0} b) {{ {0} r;{1} return r; }}", element, pick));
}

void write_monoid(PassWriter& writer, const Monoid& monoid, const char* name, const char* identity_name) {
  std::vector<graph::Type> types;
  Body identity = writer.body(), combine = writer.body();
  for (Body* body : {&identity, &combine}) body->line(format("{} r{{}};", name));
  combine.report(monoid.faults, "-1");
  for (const Monoid::Field& field : monoid.fields) {
    combine.compute({field.combined});
    combine.line(format("r.f{} = {};", types.size(), combine.name(field.combined)));
    identity.line(format("r.f{} = {};", types.size(), identity.name(field.identity)));
    types.push_back(writer.type(field.item));
  }
  for (Body* body : {&identity, &combine}) body->line("return r;");
  writer.record(name, types);
  writer.function(format("{} {}() const", name, identity_name), identity);
  writer.function(format("{0} combine(const {0}& a, const {0}& b)", name), combine);
}

void write_finish(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  Body body = writer.body();
  body.report(kernel.final_faults, "-1");
  for (const plan::Store& store : kernel.final_stores) {
    body.compute({store.value});
    body.line(format("*p{} = {};", store.binding, body.name(store.value)));
  }
  writer.function("void finish(const Total& total, const Carry& carry)", body);
}

}  // namespace

void write_common(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  write_constants(writer);
  write_members(writer);
  write_scatter_phases(writer);
  write_monoid(writer, kernel.total, "Total", "no_total");
  if (writer.on_cpu()) write_columns(writer, kernel.total, "Totals", "Total");
  if (kernel.skeleton == plan::Skeleton::Scan || kernel.skeleton == plan::Skeleton::Segments) {
    writer.constant("state_commutes", kernel.state.commutes);
    writer.constant("rows_in_flight", kernel.geometry.rows_in_flight);
    write_monoid(writer, kernel.state, "State", "no_state");
    if (writer.on_cpu()) write_columns(writer, kernel.state, "States", "State");
    writer.line(kernel.filters.empty()
                    ? "struct Carry : State {};"
                    : format("struct Carry : State {{ i64 counts[{}]; }};", kernel.filters.size()));
  } else {
    writer.line("struct Carry {};");
  }
  write_finish(writer);
}

}  // namespace fusevec::codegen
