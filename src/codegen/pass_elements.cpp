#include <fmt/core.h>

#include <map>
#include <set>

#include "codegen/lock_step.hpp"
#include "codegen/pass_writer.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;
using plan::Code;
using plan::Kernel;

std::string pack_of(graph::Type type) { return format("Pack<{}, width>", memory_type(type)); }

/// The struct of a row's inputs to `values`, and the function that loads it.
void write_loads(PassWriter& writer, const std::vector<int>& values, const char* type, const char* function) {
  const Kernel& kernel = writer.kernel();
  std::map<std::uint64_t, std::set<int>> shifts;  // by binding
  for (const int value : values) {
    if (kernel[value].code == Code::Load) shifts[kernel[value].number].insert(kernel[value].shift);
  }
  std::string members;
  std::vector<std::string> loads, prefetches;
  for (const auto& [k, used] : shifts) {
    const plan::Binding& binding = kernel.bindings[k];
    members += format(" {} row{};", pack_of(binding.type), k);
    loads.push_back(format("in.row{0}.template load<Edge, {1}>(p{0} + first, count);", k, binding.aligned));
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

std::string put(const Kernel& kernel, std::size_t k, const std::string& index, const std::string& value,
                const char* turn) {
  const plan::Scatter& scatter = kernel.scatters[k];
  return scatter.combines() ? format("scatter{}.put({}, {}, {});", k, index, value, turn)
                            : format("p{}[{}] = {};", scatter.binding, index, value);
}

void write_effects(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  std::string members;
  Body apply = writer.body();
  for (std::size_t k = 0; kernel.geometry.defers_effects && k < kernel.faults.size(); ++k) {
    members += format(" alignas(64) u64 code{0}[lanes]; i64 number{0}[lanes];", k);
    apply.line(format("report_all(faults, effects.code{0}, effects.number{0}, first, count);", k));
  }
  for (std::size_t k = 0; kernel.geometry.defers_effects && k < kernel.scatters.size(); ++k) {
    const int value = kernel.scatters[k].value;
    members += format(" alignas(64) u8 mask{0}[lanes]; i64 index{0}[lanes]; {1} value{0}[lanes];", k,
                      memory_type(writer.type(value)));
    const std::string stored =
        kernel[value].code == Code::Constant ? apply.name(value) : format("effects.value{}[i]", k);
    apply.line(format("for_each_set(effects.mask{}, count, [&](int i, u32 turn) FV_LAMBDA {{ {} }});", k,
                      put(kernel, k, format("effects.index{}[i]", k), stored, "turn")));
  }
  writer.line(format("struct Effects {{{} }};", members));
  writer.function("void apply(const Effects& effects, i64 first, int count)", apply);
}

void write_stores(PassWriter& writer) {
  if (writer.on_cpu()) write_effects(writer);
  std::string members = writer.on_cpu() ? " Effects* effects; int lane;" : "";
  std::vector<std::string> stores, prefetches;
  for (const plan::Store& store : writer.kernel().stores) {
    members += format(" {} row{};", pack_of(writer.type(store.value)), store.binding);
    stores.push_back(format("out.row{0}.template store<Edge>(p{0} + first, count);", store.binding));
    prefetches.push_back(format("prefetch(p{} + first, count);", store.binding));
  }
  writer.line(format("struct Outputs {{{} }};", members));
  writer.function("template <bool Edge> void store(const Outputs& out, i64 first, int count)", stores);
  if (writer.on_cpu()) writer.function("void prestore(i64 first, int count)", prefetches);
}

/// Gathers the monoid's items in `r`, and ends with the statement `last`.
void return_items(Body& body, const plan::Monoid& monoid, const char* type, const char* last = "return r;") {
  for (const auto& field : monoid.fields) body.compute({field.item});
  body.line(format("{} r{{}};", type));
  for (std::size_t k = 0; k < monoid.fields.size(); ++k) {
    body.line(format("r.f{} = {};", k, body.name(monoid.fields[k].item)));
  }
  body.line(last);
}

/// Computes an element and hands it to the stores, scatters and reductions.
void feed_sinks(Body& body, const Kernel& kernel, const char* last = "return r;") {
  body.compute(kernel.element_results());
  const bool defers = kernel.geometry.defers_effects;
  const auto defer = [&](const char* array, std::size_t k, int value) {
    body.line(format("out.effects->{}{}[out.lane] = {};", array, k, body.name(value)));
  };
  if (!defers) body.report(kernel.faults, "first + j");
  for (std::size_t k = 0; defers && k < kernel.faults.size(); ++k) {
    defer("code", k, kernel.faults[k].code);
    defer("number", k, kernel.faults[k].value);
  }
  for (const plan::Store& store : kernel.stores) {
    body.line(format("out.row{}.at[j] = {};", store.binding, body.name(store.value)));
  }
  for (std::size_t k = 0; k < kernel.scatters.size(); ++k) {
    const plan::Scatter& scatter = kernel.scatters[k];
    if (defers) {
      defer("mask", k, scatter.mask);
      defer("index", k, scatter.index);
      if (kernel[scatter.value].code != Code::Constant) defer("value", k, scatter.value);
    } else {
      body.line(format("if ({}) {}", body.name(scatter.mask),
                       put(kernel, k, body.name(scatter.index), body.name(scatter.value), "u32(first + j)")));
    }
  }
  return_items(body, kernel.total, "Total", last);
}

/// Divides a tile's memory into an array for each field that it holds.
class TileMemory {
 public:
  explicit TileMemory(const Kernel& kernel) : elements_(kernel.geometry.tile()) {}

  std::string next_array(graph::Type type) {
    const Index offset = std::exchange(used_, used_ + elements_ * graph::size_of(type));
    return format("reinterpret_cast<{}*>(memory + {})", memory_type(type), offset);
  }

 private:
  Index elements_;
  Index used_ = 0;
};

void write_kept(PassWriter& writer, TileMemory& memory) {
  std::string members;
  std::vector<std::string> park, unpark;
  for (const int value : writer.kernel().kept) {
    const std::string array = memory.next_array(writer.type(value));
    members += format(" {} v{};", pack_of(writer.type(value)), value);
    park.push_back(format("kept.v{}.template store<false>({} + place, width);", value, array));
    unpark.push_back(format("kept.v{}.template load<false, true>({} + place, width);", value, array));
  }
  writer.line(format("struct Kept {{{} }};", members));
  writer.function("void park(const Kept& kept, i64 place)", park);
  writer.function("void unpark(Kept& kept, i64 place)", unpark);
}

void write_picks(PassWriter& writer, TileMemory& memory) {
  const Kernel& kernel = writer.kernel();
  std::string members;
  std::vector<std::string> stash, emit;
  for (std::size_t k = 0; k < kernel.filters.size(); ++k) {
    for (const plan::Store& store : kernel.filters[k].stores) {
      const std::string array = memory.next_array(writer.type(store.value));
      members += format(" {} f{}[width];", memory_type(writer.type(store.value)), store.binding);
      stash.push_back(format("if (filter == {}) {}[place] = picks.f{}[j];", k, array, store.binding));
      emit.push_back(format("if (filter == {}) p{}[rank] = {}[place];", k, store.binding, array));
    }
  }
  writer.line(format("struct Picks {{ bool keeps[filters + (filters == 0)][width];{} }};", members));
  writer.function("void stash(int filter, const Picks& picks, int j, int place)", stash);
  writer.function("void emit(int filter, int place, i64 rank)", emit);
}

void write_carry(PassWriter& writer) {
  const auto carry = [&](const char* state, const char* count) {
    std::vector<std::string> lines{"Carry r{};", format("static_cast<State&>(r) = {};", state)};
    for (std::size_t k = 0; k < writer.kernel().filters.size(); ++k) {
      lines.push_back(format("r.counts[{}] = {};", k, format(fmt::runtime(count), k)));
    }
    lines.emplace_back("return r;");
    return lines;
  };
  writer.function("Carry no_carry() const", carry("no_state()", "0"));
  writer.function("Carry carry_of(const State& state, const int* picked)", carry("state", "picked[{0}]"));
  writer.function("Carry combine(const Carry& a, const Carry& b)",
                  carry("combine(static_cast<const State&>(a), static_cast<const State&>(b))",
                        "a.counts[{0}] + b.counts[{0}]"));
}

void write_enter(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  std::vector<int> results = kernel.early_results();
  results.insert(results.end(), kernel.kept.begin(), kernel.kept.end());
  write_loads(writer, needed_by(kernel, results), "Inputs", "load");

  Body body = writer.body();
  body.compute(results);
  body.report(kernel.early_faults, "first + j");
  for (const int value : kernel.kept) body.line(format("kept.v{0}.at[j] = v{0};", value));
  for (std::size_t k = 0; k < kernel.filters.size(); ++k) {
    body.line(format("picks.keeps[{}][j] = {};", k, body.name(kernel.filters[k].mask)));
    for (const plan::Store& store : kernel.filters[k].stores) {
      body.line(format("picks.f{}[j] = {};", store.binding, body.name(store.value)));
    }
  }
  return_items(body, kernel.state, "State");
  writer.function("State enter(const Inputs& in, Kept& kept, Picks& picks, i64 first, int j)", body);
}

void write_leave(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  std::vector<bool> is_kept(kernel.code.size());
  Body leave = writer.body();
  for (const int value : kernel.kept) {
    is_kept[value] = true;
    leave.define(value, from_memory(writer.type(value), format("kept.v{}.at[j]", value)));
  }
  if (!writer.on_cpu() && kernel.skeleton == plan::Skeleton::Scan) {
    Body item = leave;
    return_items(item, kernel.element_results().empty() ? plan::Monoid{} : kernel.state, "State");
    writer.function("State item(const Kept& kept, i64 first, int j)", item);
  }
  write_loads(writer, needed_by(kernel, kernel.element_results(), is_kept), "LateInputs", "load_late");
  write_stores(writer);
  feed_sinks(leave, kernel);
  writer.function(
      "Total leave(const Kept& kept, const LateInputs& in, Outputs& out, "
      "const State& before, const State& after, i64 first, int j)",
      leave);
}

}  // namespace

void write_rows(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  write_loads(writer, needed_by(kernel, kernel.element_results()), "Inputs", "load");
  write_stores(writer);
  Body body = writer.body();
  feed_sinks(body, kernel);
  writer.function("Total element(const Inputs& in, Outputs& out, i64 first, int j)", body);

  writer.constant("lock_step", kernel.geometry.lock_step);
  if (!kernel.geometry.lock_step) return;
  LockStepBody row(writer.body());
  row.row_line("Total total = no_total();");
  feed_sinks(row, kernel, "total = combine(total, r);");
  row.row_line("return total;");
  writer.function("Total whole_row(const Inputs& in, Outputs& out, i64 first)", row);
}

void write_segments(PassWriter& writer) {
  const plan::Segments& segments = writer.kernel().segments;
  Body offset = writer.body(), item = writer.body();
  offset.compute({segments.offset});
  offset.line(format("return {};", offset.name(segments.offset)));
  writer.function("i64 offset(i64 inner)", offset);

  if (segments.fault) {
    item.compute({segments.fault.code, segments.fault.value});
    item.line(format("if (fault.code == 0) fault = {{{}, {}}};", item.name(segments.fault.code),
                     item.name(segments.fault.value)));
  }
  return_items(item, writer.kernel().state, "State");
  writer.function("State item(i64 inner, Fault& fault)", item);
  writer.line("struct Kept {};");
  write_leave(writer);
}

void write_halves(PassWriter& writer) {
  const Kernel& kernel = writer.kernel();
  writer.constant("scans", !kernel.state.fields.empty());

  writer.constant("filters", static_cast<long long>(kernel.filters.size()));
  writer.constant("has_epilogue", !kernel.element_results().empty());

  writer.constant("tile_bytes", kernel.geometry.tile_bytes);
  TileMemory memory(kernel);
  write_kept(writer, memory);
  write_picks(writer, memory);
  write_carry(writer);
  write_enter(writer);
  write_leave(writer);
}

}  // namespace fusevec::codegen
