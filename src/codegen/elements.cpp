#include "codegen/elements.hpp"

#include <map>
#include <set>

#include "codegen/draws.hpp"
#include "codegen/lock_step.hpp"
#include "codegen/scatters.hpp"
#include "codegen/streams.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;

/// Whether `Effects` has the code and the number of each fault.
bool holds_faults(const Kernel& kernel) {
  return kernel.geometry.defers_effects && !kernel.geometry.defers_faults;
}

/// Whether a scatter's mask and index wait in `Effects` as one narrow number, the place of a private bin.
bool goes_by_slots(const Scatter& scatter) { return scatter.combines() && scatter.always_private; }

/// Gives the members that tell where scatter `k` goes, and has `apply` do its work.
std::string apply_scatter(Body& apply, const Kernel& kernel, const std::vector<std::size_t>& fed) {
  const std::size_t k = fed.front();
  const Scatter& scatter = kernel.main.scatters[k];
  const auto value_of = [&](std::size_t each) {
    const ValueId value = kernel.main.scatters[each].value;
    return kernel[value].code == Code::Constant ? apply.name(value) : format("effects.value{}[i]", each);
  };
  if (goes_by_slots(scatter)) {
    apply.line(
        format("for_each_marked<true>(effects.slot{0}, count, [&](int i) FV_LAMBDA {{ "
               "scatter{0}.put_in(effects.slot{0}[i], {1}); }});",
               k, value_of(k)));
    return format(" alignas(64) i32 slot{}[lanes];", k);
  }
  const std::string visit = format("[&](int i) FV_LAMBDA {{ {} }}",
                                   put(kernel, fed, "true", format("effects.index{}[i]", k), value_of, "i"));
  if (scatter.by_value) {
    apply.line(
        format("effects.filled{0}.for_others(effects.mask{0}, effects.index{0}, count, {1});", k, visit));
    return format(" alignas(64) i32 mask{0}[lanes], index{0}[lanes]; FilledCells filled{0};", k);
  }
  // An atomic operation would wait for each cell in turn.
  if (scatter.inserts())
    apply.line(format("for (int i = 0; i < count; ++i) prefetch_element({}, effects.index{}[i]);",
                      scatter.binding, k));
  // Long statements are not worth unrolling.
  apply.line(format("for_each_marked<{}>(effects.mask{}, count, {});",
                    !scatter.inserts() && !scatter.takes_turns, k, visit));
  return format(" alignas(64) i32 mask{0}[lanes]; i64 index{0}[lanes];", k);
}

void write_effects(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  write_draws(writer);
  std::string members = " Drawn drawn;";
  Body apply = writer.body();
  if (kernel.geometry.defers_faults) {
    members += " alignas(64) i32 suspects[lanes];";
    apply.line("report_suspects(*this, effects.suspects, first, count);");
  }
  for (std::size_t k = 0; holds_faults(kernel) && k < kernel.main.faults.size(); ++k) {
    members += format(" alignas(64) u64 code{0}[lanes]; i64 number{0}[lanes];", k);
    apply.line(format("report_all(faults, effects.code{0}, effects.number{0}, first, count);", k));
  }
  const auto feeds = feeds_of(kernel);
  for (std::size_t k = 0; kernel.geometry.defers_effects && k < kernel.main.scatters.size(); ++k) {
    const Scatter& scatter = kernel.main.scatters[k];
    members += format(" alignas(64) {} value{}[lanes];", memory_type(writer.type(scatter.value)), k);
    if (!feeds[k].empty()) members += apply_scatter(apply, kernel, feeds[k]);
  }
  writer.line(format("struct Effects {{{} }};", members));
  writer.function("void apply(Effects& effects, i64 first, int count)", apply);
}

}  // namespace

std::string pack_of(graph::Type type) { return format("Pack<{}, width>", memory_type(type)); }

void write_loads(Writer& writer, const std::vector<ValueId>& values, const char* type, const char* function) {
  const Kernel& kernel = writer.kernel();
  std::map<BindingId, std::set<int>> shifts;
  for (const ValueId value : values) {
    if (kernel[value].code == Code::Load) shifts[kernel[value].binding()].insert(kernel[value].shift);
  }
  std::string members;
  std::vector<std::string> loads, prefetches;
  for (const auto& [id, used] : shifts) {
    const Binding& binding = kernel.bindings[id];
    const int k = id.number();
    members += format(" {} pack{};", pack_of(binding.type), k);
    loads.push_back(format("in.pack{0}.template load<Edge, {1}>(p{0} + first, count);", k,
                           binding.aligned || writer.on_cpu()));
    prefetches.push_back(format("prefetch(p{} + first, count);", k));
    if (used.contains(-1)) {
      members += format(" {} previous{};", memory_type(binding.type), k);
      loads.push_back(format("in.previous{0} = p{0}[Edge && first == 0 ? 0 : first - 1];", k));
    }
    if (used.contains(1)) {
      members += format(" {} next{};", memory_type(binding.type), k);
      loads.push_back(
          format("in.next{0} = p{0}[Edge ? smaller(first + width, length - 1) : first + width];", k));
    }
  }
  writer.line(format("struct {} {{{} }};", type, members));
  writer.function(format("template <bool Edge> void {}({}& in, i64 first, int count)", function, type),
                  loads);
  if (writer.on_cpu()) writer.function(format("void pre{}(i64 first, int count)", function), prefetches);
}

void write_stores(Writer& writer) {
  if (writer.on_cpu()) write_effects(writer), write_streams(writer);
  std::string members = writer.on_cpu() ? " Effects* effects; int lane;" : "";
  std::vector<std::string> stores, prefetches;
  for (const Store& store : writer.kernel().main.stores) {
    members += format(" {} pack{};", pack_of(writer.type(store.value)), store.binding.number());
    stores.push_back(
        format("out.pack{0}.template store_result<Edge>(p{0} + first, count);", store.binding.number()));
    prefetches.push_back(format("if (!streams) prefetch(p{} + first, count);", store.binding.number()));
  }
  writer.line(format("struct Outputs {{{} }};", members));
  writer.function("template <bool Edge> void store(const Outputs& out, i64 first, int count)", stores);
  if (writer.on_cpu()) writer.function("void prestore(i64 first, int count)", prefetches);
}

void return_items(Body& body, const Monoid& monoid, const char* type, const char* last) {
  for (const auto& field : monoid.fields) body.compute({field.item});
  body.line(format("{} r{{}};", type));
  for (std::size_t k = 0; k < monoid.fields.size(); ++k) {
    body.line(format("r.field{} = {};", k, body.name(monoid.fields[k].item)));
  }
  body.line(last);
}

void note_input_faults(Body& body, const Kernel& kernel, std::string_view position) {
  if (!kernel.geometry.defers_faults) return body.report(kernel.input_faults(), position);
  std::string any = "false";
  for (const FaultValue& fault : kernel.input_faults()) {
    body.compute({fault.code});
    if (kernel.target.is_cpu()) {
      any += format(" | ({} != 0)", body.name(fault.code));
    } else {
      body.line(format("suspect |= {} != 0;", body.name(fault.code)));
    }
  }
  if (kernel.target.is_cpu()) body.line(format("out.effects->suspects[out.lane] = mark({});", any));
}

void feed_sinks(Body& body, const Kernel& kernel, std::string_view reporter, const char* last) {
  body.compute(kernel.element_results());
  const bool defers = kernel.geometry.defers_effects;
  const auto defer = [&](const char* array, std::size_t k, ValueId value) {
    body.line(format("out.effects->{}{}[out.lane] = {};", array, k, body.name(value)));
  };
  if (!defers && kernel.looks_back()) body.report(kernel.main.faults, "first + j", reporter);
  if (!holds_faults(kernel) && !kernel.looks_back()) note_input_faults(body, kernel, "first + j");
  for (std::size_t k = 0; holds_faults(kernel) && k < kernel.main.faults.size(); ++k) {
    defer("code", k, kernel.main.faults[k].code);
    defer("number", k, kernel.main.faults[k].value);
  }
  for (const Store& store : kernel.main.stores) {
    body.line(format("out.pack{}.at[j] = {};", store.binding.number(), body.name(store.value)));
  }
  const auto feeds = feeds_of(kernel);
  for (std::size_t k = 0; k < kernel.main.scatters.size(); ++k) {
    const Scatter& scatter = kernel.main.scatters[k];
    if (defers && kernel[scatter.value].code != Code::Constant) defer("value", k, scatter.value);
    if (feeds[k].empty()) continue;
    if (defers && goes_by_slots(scatter)) {
      body.line(format("out.effects->slot{0}[out.lane] = scatter{0}.slot({1}, {2}, out.lane);", k,
                       body.name(scatter.mask), body.name(scatter.index)));
    } else if (defers) {
      body.line(format("out.effects->mask{}[out.lane] = mark({});", k, body.name(scatter.mask)));
      defer("index", k, scatter.index);
    } else {
      const auto value_of = [&](std::size_t each) { return body.name(kernel.main.scatters[each].value); };
      body.line(put(kernel, feeds[k], body.name(scatter.mask), body.index(scatter.index), value_of,
                    "u32(first + j)"));
    }
  }
  return_items(body, kernel.total(), "Total", last);
}

void write_one_phase(Writer& writer) {
  write_common(writer);
  const Kernel& kernel = writer.kernel();
  write_loads(writer, needed_by(kernel, kernel.element_results()), "Inputs", "load");
  write_stores(writer);
  Body body = writer.body();
  use_draws(body, kernel);
  feed_sinks(body, kernel);
  writer.function("Total element(const Inputs& in, Outputs& out, i64 first, int j)", body);

  writer.constant("lock_step", kernel.geometry.lock_step);
  if (!kernel.geometry.lock_step) return;
  LockStepBody pack(writer.body());
  pack.pack_line("Total total = no_total();");
  feed_sinks(pack, kernel, "report", "total = combine(total, r);");
  pack.pack_line("return total;");
  writer.function("Total whole_pack(const Inputs& in, Outputs& out, i64 first)", pack);
}

}  // namespace fusevec::codegen
