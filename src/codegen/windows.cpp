#include "codegen/windows.hpp"

#include <fmt/format.h>

#include <set>

namespace fusevec::codegen {
namespace {

using fmt::format;

bool follows_position(const Kernel& kernel, ValueId value) {
  for (;;) {
    const Instruction& own = kernel[value];
    if (own.type != graph::Type::I64) return false;
    if (own.code != Code::Operation) return own.code == Code::Position;
    const ValueId first = own.operands.front(), second = own.operands.back();
    const bool times_one =
        own.is(Op::Multiply) && kernel[second].code == Code::Constant && kernel[second].number == 1;
    if (!times_one && !own.is(Op::Add) && !own.is(Op::Subtract)) return false;
    const bool offset_first = own.is(Op::Add) && kernel[first].dependence == 0;
    if (!offset_first && kernel[second].dependence != 0) return false;
    value = offset_first ? second : first;
  }
}

/// The length that `guard` holds `index` below, by itself or as a side of one `&`.
ValueId limit_in(const Kernel& kernel, ValueId guard, ValueId index) {
  const std::vector<ValueId> tests =
      kernel[guard].is(Op::BitAnd) ? kernel[guard].operands : std::vector{guard};
  for (const ValueId each : tests) {
    const Instruction& test = kernel[each];
    if (!test.is(Op::Less) || kernel[test.operands.back()].dependence != 0) continue;
    const Instruction& place = kernel[test.operands.front()];
    if (place.is(Op::Cast) && place.type == graph::Type::U64 && place.operands.front() == index)
      return test.operands.back();
  }
  return none;
}

ValueId limit_of_window(const Kernel& kernel, const Instruction& gather) {
  if (!kernel.target.is_cpu() || kernel.lines() != nullptr || gather.code != Code::Gather ||
      !gather.loops.empty() || !follows_position(kernel, gather.operands.front()))
    return none;
  const ValueId limit = limit_in(kernel, gather.operands.back(), gather.operands.front());
  return limit != none && kernel[limit].loops.empty() ? limit : none;
}

}  // namespace

std::optional<std::string> offset_of_window(const Kernel& kernel, const Instruction& gather) {
  const ValueId limit = limit_of_window(kernel, gather);
  if (limit == none) return std::nullopt;
  return format("away{}_{}_{}", gather.number, gather.operands.front().number(), limit.number());
}

void write_windows(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  std::set<std::string> members;
  Body body = writer.body();
  for (const ValueId value : kernel.code.keys()) {
    const Instruction& gather = kernel[value];
    const std::optional<std::string> member = offset_of_window(kernel, gather);
    if (!member || !members.insert(*member).second) continue;
    writer.line(format("i64 {} = 0;", *member));
    const ValueId index = gather.operands.front(), limit = limit_of_window(kernel, gather);
    body.compute({index, limit});
    body.line(format("{} = offset_to(mapped, p{}, {}, count, {});", *member, gather.number, body.name(index),
                     body.name(limit)));
  }
  writer.constant("has_windows", !members.empty());
  if (!members.empty()) writer.function("void aim(const u8* mapped, i64 first, i64 count, int j = 0)", body);
}

}  // namespace fusevec::codegen
