#include "codegen/scatters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "graph/fault.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;
using Family = std::vector<std::size_t>;

std::string_view name_of(graph::ScatterOp op) {
  switch (op) {
    case graph::ScatterOp::Add: return "Add";
    case graph::ScatterOp::Minimum: return "Minimum";
    case graph::ScatterOp::Maximum: return "Maximum";
    case graph::ScatterOp::And: return "And";
    case graph::ScatterOp::Or: return "Or";
    case graph::ScatterOp::Xor: return "Xor";
    case graph::ScatterOp::Assign:
    case graph::ScatterOp::Insert: break;
  }
  return "";
}

std::string bins_of(const Scatter& scatter) {
  if (scatter.bin_count == none) return "nullptr, 0, 1";
  return format("memory + {}, {}, {}", scatter.bin_offset, scatter.bin_count, scatter.bin_copies);
}

/// See cpu_tally.cuh.
void write_tally(Writer& writer, Body& constructor, const Family& family) {
  const std::vector<Scatter>& scatters = writer.kernel().main.scatters;
  std::string fields, targets, neutral, combine, add, addresses;
  for (const std::size_t k : family) {
    const std::string how = format("Combine::{}", name_of(scatters[k].op));
    const std::string_view type = memory_type(scatters[k].bin_type);
    fields += format(" {} field{};", type, k);
    targets += format(" {}* target{};", type, k);
    neutral += format("neutral<{}, {}>(), ", how, type);
    combine += format("combined<{0}>(a.field{1}, b.field{1}), ", how, k);
    add += format(" target{1}[i] = combined<{0}>(target{1}[i], row.field{1});", how, k);
    addresses += format("{}, ", scatters[k].binding);
  }
  const std::size_t first = family.front();
  writer.line(format("struct Results{} {{{}", first, targets));
  const auto rounds = [&](std::size_t k) { return scatters[k].needs_order(); };
  writer.line(format("  static constexpr bool needs_order = {};", std::ranges::any_of(family, rounds)));
  writer.line(
      format("  struct alignas({}) Row {{{} }};", std::min(64, writer.kernel().row_bytes(family)), fields));
  writer.line(format("  static FV_INLINE Row none() {{ return {{{}}}; }}", neutral));
  writer.line(
      format("  static FV_INLINE Row combine(const Row& a, const Row& b) {{ return {{{}}}; }}", combine));
  writer.line(format("  FV_INLINE void add(i64 i, const Row& row) {{{} }}", add));
  writer.line("};");
  writer.line(format("Tally<Results{0}, packs * width> scatter{0};", first));
  constructor.line(format("scatter{}.attach({{{}}}, {});", first, addresses, bins_of(scatters[first])));
}

void write_inserts(Writer& writer) {
  for (std::size_t k = 0; k < writer.kernel().main.scatters.size(); ++k) {
    const Scatter& scatter = writer.kernel().main.scatters[k];
    if (!scatter.inserts()) continue;
    const std::string_view cell = value_type(writer.type(scatter.value));
    Body same = writer.body(), insert = writer.body();
    same.compute({scatter.same_key});
    same.line(format("return {};", same.name(scatter.same_key)));
    writer.function(format("bool same_key{0}(Cell<{1}> a, Cell<{1}> b)", k, cell), same);
    insert.line(format(
        "const auto same = [&]({0} a, {0} b) FV_LAMBDA {{ return same_key{1}({{a}}, {{b}}); }};", cell, k));
    insert.line(format("if (!insert({}, index, {}, value, same)) rarely_overflow(faults, {:#x}ULL);",
                       scatter.binding, insert.name(scatter.last_cell),
                       graph::fault_code(graph::FaultKind::TableFull)));
    writer.function(format("void insert{}(i64 index, {} value)", k, cell), insert);
  }
}

}  // namespace

void write_scatterers(Writer& writer, Body& constructor) {
  const Kernel& kernel = writer.kernel();
  for (std::size_t k = 0; k < kernel.main.scatters.size(); ++k) {
    const Scatter& scatter = kernel.main.scatters[k];
    if (!scatter.combines() || scatter.takes_turns) continue;
    writer.line(format("Scatterer<Combine::{}, {}, {}, {}> scatter{};", name_of(scatter.op),
                       memory_type(writer.type(scatter.value)), memory_type(scatter.bin_type),
                       scatter.always_private, k));
    constructor.line(format("scatter{}.attach({}, {});", k, scatter.binding, bins_of(scatter)));
  }
  for (const Family& family : kernel.tallies()) write_tally(writer, constructor, family);
  write_inserts(writer);
}

void write_scatter_steps(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  const std::vector<Family> feeds = feeds_of(kernel);
  for (const char* step : {"clear_bins", "flush_pending", "flush_bins"}) {
    std::vector<std::string> calls;
    for (std::size_t k = 0; k < kernel.main.scatters.size(); ++k) {
      if (kernel.main.scatters[k].combines() && !feeds[k].empty())
        calls.push_back(format("scatter{}.{}();", k, step));
    }
    writer.function(format("void {}()", step), calls);
  }
  if (!writer.on_cpu()) return;
  std::vector<std::string> turns;
  for (const Family& family : kernel.tallies())
    turns.push_back(format("scatter{}.take_turn(turns[{}], chunk, host);", family.front(), turns.size()));
  writer.constant("tallies", std::ssize(turns));
  writer.function("void take_turns(Turns* turns, i64 chunk, const Host& host)", turns);
}

std::vector<Family> feeds_of(const Kernel& kernel) {
  std::vector<Family> feeds(kernel.main.scatters.size());
  for (std::size_t k = 0; k < feeds.size(); ++k) {
    if (!kernel.main.scatters[k].takes_turns) feeds[k].push_back(k);
  }
  for (const Family& family : kernel.tallies()) feeds[family.front()] = family;
  return feeds;
}

std::string put(const Kernel& kernel, const Family& fed, const std::string& mask, const std::string& index,
                const std::function<std::string(std::size_t)>& value_of, const char* turn) {
  const std::size_t k = fed.front();
  const Scatter& scatter = kernel.main.scatters[k];
  if (scatter.inserts()) return format("if ({}) insert{}({}, {});", mask, k, index, value_of(k));
  if (!scatter.combines()) return format("if ({}) {}[{}] = {};", mask, scatter.binding, index, value_of(k));
  std::vector<std::string> fields(fed.size());
  std::ranges::transform(fed, fields.begin(), value_of);
  const std::string value = scatter.takes_turns ? format("{{{}}}", fmt::join(fields, ", ")) : fields.front();
  return format("scatter{}.put({}, {}, {}, {});", k, mask, index, value, turn);
}

}  // namespace fusevec::codegen
