#include <fmt/format.h>

#include <algorithm>

#include "codegen/scatters.hpp"
#include "codegen/searches.hpp"
#include "codegen/windows.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;

std::string_view name_of(ChunkOrder order) {
  switch (order) {
    case ChunkOrder::Rising: return "Rising";
    case ChunkOrder::InRanges: return "InRanges";
    case ChunkOrder::Any: break;
  }
  return "Any";
}

void write_constants(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  const std::vector<ValueId> needed = needed_by(kernel, kernel.repeated_results());
  const auto reads = [&](int shift) {
    return std::any_of(needed.begin(), needed.end(), [&](ValueId value) {
      return kernel[value].code == Code::Load && kernel[value].shift == shift;
    });
  };
  const Geometry& shape = kernel.geometry;
  writer.constant("threads", shape.threads);
  writer.constant("width", shape.width);
  writer.constant("packs", shape.packs);
  writer.constant("tile_bytes", shape.tile_bytes);
  writer.constant("defers_faults", shape.defers_faults);
  writer.constant("reads_previous", reads(-1));
  writer.constant("reads_next", reads(1));
  writer.constant("reduces", !kernel.total().fields.empty());
  writer.constant("total_commutes", kernel.total().commutes);
  writer.constant("harmless_operators", kernel.has_harmless_operators());
  writer.constant("scatters", kernel.has_combining_scatter());
  if (writer.on_cpu()) {
    writer.constant("lanes", shape.lanes);
    writer.constant("preload_distance", shape.preload_distance);
    writer.constant("has_effects", shape.defers_effects);
    writer.constant("scan_lane_bytes", shape.scan_lane_bytes);
    writer.line(format("static constexpr auto chunk_order = ChunkOrder::{};", name_of(shape.chunk_order)));
    writer.constant("most_chunks", shape.most_blocks);
    writer.constant("long_chunk", shape.long_chunk);
    writer.constant("least_long_chunks", kernel::tuning_cpu.least_long_chunks);
    writer.constant("pairs_blocks", shape.pairs_blocks);
  }
}

void write_members(Writer& writer, const std::vector<Member>& members) {
  const Kernel& kernel = writer.kernel();
  Body constructor = writer.constructor_body();
  writer.line("const Arguments& arguments;");
  writer.line("FaultChannel faults;");
  if (kernel.geometry.defers_faults && !writer.on_cpu()) writer.line("bool suspect = false;");
  if (kernel.geometry.holds_late_faults) writer.line("HeldFault held;");
  writer.line("u8* memory;");
  writer.line("i64 length, bin_bytes = 0;");
  constructor.line(format("length = {};", constructor.name(kernel.length)));
  for (const BindingId k : kernel.bindings.keys()) {
    if (!stays_in_arguments(kernel, k)) writer.line(format("{} {};", binding_type(kernel.bindings[k]), k));
    if (kernel.bindings[k].source == Binding::Source::BinBytes)
      constructor.line(format("bin_bytes = {};", k));
    if (kernel.bindings[k].source == Binding::Source::Splits) {
      writer.line("Splits splits;");
      constructor.line(format("splits = Splits({});", k));
    }
  }
  for (const ValueId value : kernel.code.keys()) {
    if (writer.members()[value]) writer.line(format("{} {};", value_type(writer.type(value)), value));
    if (kernel[value].code == Code::Locate) writer.line(format("SegmentCursor cursor{};", value.number()));
  }

  if (writer.on_cpu()) write_windows(writer);
  write_scatterers(writer, constructor);
  std::vector<std::string_view> names;
  for (const auto& [name, value] : members) {
    names.push_back(name);
    constructor.line(format("{} = {};", name, value));
  }
  if (!names.empty()) writer.line(format("i64 {};", fmt::join(names, ", ")));
  writer.function(
      "Fused(const Arguments& given, u8* own) : arguments(given), faults(given.services.faults), memory(own)",
      constructor);
}

void write_report_of_faults(Writer& writer) {
  const bool inner = writer.kernel().has(Code::Inner);
  LoneBody body(writer.body());
  // A call would take its registers on top of all that the tile still holds.
  body.report(writer.kernel().input_faults(), inner ? "inner" : "first + j", "record_fault");
  writer.function(inner ? "void report_faults(i64 inner)" : "void report_faults(i64 first, int j)", body);
}

void write_finish(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  Body body = writer.body();
  body.report(kernel.finish.faults, "-1");
  for (const Store& store : kernel.finish.stores) {
    body.compute({store.value});
    body.line(format("*{} = {};", store.binding, body.name(store.value)));
    if (store.mirror != none) body.line(format("if ({0}) *{0} = {1};", store.mirror, body.name(store.value)));
  }
  writer.function("void finish(const Total& total, const Carry& carry)", body);
}

}  // namespace

void write_columns(Writer& writer, const Monoid& monoid, const std::string& name,
                   const std::string& element) {
  std::string arrays, get, set, pick, each;
  for (std::size_t k = 0; k < monoid.fields.size(); ++k) {
    const graph::Type type = writer.type(monoid.fields[k].item);
    arrays += format(" alignas(64) {} field{}[Count];", lane_type(type), k);
    pick +=
        format(" r.field{} = {};", k, choice(type, "first", format("a.field{}", k), format("b.field{}", k)));
    get += format(" r.field{} = {};", k, from_memory(type, format("field{}[i]", k)));
    set += format(" field{0}[i] = r.field{0};", k);
    each += format(" f(field{0}, a.field{0}, b.field{0});", k);
  }
  writer.line(format("template <int Count> struct {} {{{}", name, arrays));
  writer.line(format("  FV_INLINE {0} get(i64 i) const {{ {0} r;{1} return r; }}", element, get));
  writer.line(format("  FV_INLINE void set(i64 i, const {}& r) {{{} }}", element, set));
  writer.line(format(
      "  template <class A, class F> FV_INLINE void each_field(const A& a, const A& b, F f) {{{} }}", each));
  writer.line("};");
  writer.line(
      format("FV_INLINE {0} pick(bool first, {0} a, {0} b) {{ {0} r;{1} return r; }}", element, pick));
}

void write_monoid(Writer& writer, const Monoid& monoid, const std::string& name,
                  const std::string& identity_name) {
  std::vector<graph::Type> types;
  Body identity = writer.body(), combine = writer.body();
  for (Body* body : {&identity, &combine}) body->line(format("{} r{{}};", name));
  combine.report(monoid.faults, "-1");
  for (const Monoid::Field& field : monoid.fields) {
    combine.compute({field.combined});
    combine.line(format("r.field{} = {};", types.size(), combine.name(field.combined)));
    identity.line(format("r.field{} = {};", types.size(), identity.name(field.identity)));
    types.push_back(writer.type(field.item));
  }
  for (Body* body : {&identity, &combine}) body->line("return r;");
  writer.record(name, types);
  writer.function(format("{} {}() const", name, identity_name), identity);
  writer.function(format("{0} combine(const {0}& a, const {0}& b)", name), combine);
}

void write_common(Writer& writer, const std::vector<Member>& members) {
  const Kernel& kernel = writer.kernel();
  write_constants(writer);
  write_members(writer, members);
  write_scatter_steps(writer);
  if (writer.on_cpu()) write_searches(writer);
  write_monoid(writer, kernel.total(), "Total", "no_total");
  if (writer.on_cpu()) write_columns(writer, kernel.total(), "Totals", "Total");
  if (kernel.looks_back()) {
    writer.constant("state_commutes", kernel.state().commutes);
    writer.constant("packs_in_flight", kernel.geometry.packs_in_flight);
    write_monoid(writer, kernel.state(), "State", "no_state");
    if (writer.on_cpu()) write_columns(writer, kernel.state(), "States", "State");
    writer.line(kernel.early.filters.empty()
                    ? "struct Carry : State {};"
                    : format("struct Carry : State {{ i64 counts[{}]; }};", kernel.early.filters.size()));
  } else {
    writer.line("struct Carry {};");
  }
  if (kernel.geometry.defers_faults) write_report_of_faults(writer);
  write_finish(writer);
}

}  // namespace fusevec::codegen
