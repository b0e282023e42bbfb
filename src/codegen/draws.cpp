#include "codegen/draws.hpp"

#include <fmt/core.h>

#include <map>
#include <optional>

namespace fusevec::codegen {
namespace {

using fmt::format;

// They wait on the stack.
constexpr std::size_t most_draws = 16;

struct Draw {
  int shift = 0;  ///< From a position to the number of its block of bits.
  std::vector<ValueId> halves;
};

std::optional<int> shift_of_position(const Kernel& kernel, const Instruction& counter) {
  if (!counter.is(Op::Cast)) return std::nullopt;
  const Instruction& number = kernel[counter.operands.front()];
  if (number.code == Code::Position) return 0;
  if (!number.is(Op::ShiftRight) || kernel[number.operands.front()].code != Code::Position)
    return std::nullopt;
  const Instruction& by = kernel[number.operands.back()];
  return by.code == Code::Constant && by.number <= 2 ? std::optional(static_cast<int>(by.number))
                                                     : std::nullopt;
}

/// By the operands that the halves of a block share.
std::map<std::vector<ValueId>, Draw> draws_of(const Kernel& kernel) {
  std::map<std::vector<ValueId>, Draw> draws;
  if (!kernel.target.is_cpu() || kernel.geometry.width != 4) return draws;
  const auto is_fixed = [&](ValueId value) {
    return kernel[value].dependence == 0 && kernel[value].loops.empty();
  };
  for (const ValueId value : needed_by(kernel, kernel.element_results())) {
    const Instruction& own = kernel[value];
    if (!own.is(Op::PhiloxLow) && !own.is(Op::PhiloxHigh)) continue;
    const std::optional<int> shift = shift_of_position(kernel, kernel[own.operands[0]]);
    if (!shift || !is_fixed(own.operands[1]) || !is_fixed(own.operands[2])) continue;
    if (draws.size() == most_draws && !draws.contains(own.operands)) continue;
    draws[own.operands].shift = *shift;
    draws[own.operands].halves.push_back(value);
  }
  return draws;
}

}  // namespace

bool draws_ahead(const Kernel& kernel) { return !draws_of(kernel).empty(); }

void write_draws(Writer& writer) {
  std::string members;
  Body draw = writer.body();
  for (const auto& [operands, own] : draws_of(writer.kernel())) {
    members += format(" Draws<(lanes * width >> {})> {};", own.shift, own.halves.front());
    draw.line(format("drawn.{}.fill(first >> {}, {}, {});", own.halves.front(), own.shift,
                     draw.name(operands[1]), draw.name(operands[2])));
  }
  writer.constant("draws", !members.empty());
  writer.line(format("struct Drawn {{{} }};", members));
  writer.function("void draw(Drawn& drawn, i64 first)", draw);
}

void use_draws(Body& body, const Kernel& kernel) {
  for (const auto& [operands, own] : draws_of(kernel)) {
    for (const ValueId half : own.halves) {
      body.define(half,
                  format("out.effects->drawn.{0}.{1}[out.lane * (width >> {2}) + (j >> {2})]",
                         own.halves.front(), kernel[half].is(Op::PhiloxLow) ? "low" : "high", own.shift));
    }
  }
}

}  // namespace fusevec::codegen
