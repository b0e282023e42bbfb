#include "codegen/look_back.hpp"

#include <algorithm>
#include <utility>

#include "codegen/elements.hpp"

namespace fusevec::codegen {

using fmt::format;

TileMemory::TileMemory(const Kernel& kernel)
    : elements_(kernel.geometry.tile() / std::max(1, kernel.geometry.threads / 32)) {}

std::string TileMemory::next_array(Type type) {
  const Index offset = std::exchange(used_, used_ + elements_ * graph::size_of(type));
  return format("reinterpret_cast<{}*>(memory + {})", memory_type(type), offset);
}

void write_carry(Writer& writer) {
  const auto carry = [&](const char* state, const char* count) {
    std::vector<std::string> lines{"Carry r{};", format("static_cast<State&>(r) = {};", state)};
    for (std::size_t k = 0; k < writer.kernel().early.filters.size(); ++k) {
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

Body body_with_kept(const Writer& writer) {
  Body body = writer.body();
  for (const ValueId value : writer.kernel().early.kept) {
    body.define(value, from_memory(writer.type(value), format("kept.{}.at[j]", value)));
  }
  return body;
}

void write_leave(Writer& writer, std::string_view reporter) {
  const Kernel& kernel = writer.kernel();
  ValueSet is_kept(kernel.code.size());
  for (const ValueId value : kernel.early.kept) is_kept[value] = true;
  write_loads(writer, needed_by(kernel, kernel.element_results(), is_kept), "LateInputs", "load_late");
  write_stores(writer);
  Body leave = body_with_kept(writer);
  feed_sinks(leave, kernel, reporter);
  writer.function(
      "Total leave(const Kept& kept, const LateInputs& in, Outputs& out, "
      "const State& before, const State& after, i64 first, int j)",
      leave);
}

}  // namespace fusevec::codegen
