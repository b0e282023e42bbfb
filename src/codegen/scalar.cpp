#include "codegen/scalar.hpp"

#include <fmt/format.h>

#include <set>

#include "codegen/windows.hpp"
#include "graph/fault.hpp"
#include "support/internal_error.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;

// A compiler's time grows with the square of what it holds in registers across a loop. So more numbers
// than these stay in the kernel's arguments, and a longer loop body is compiled in parts.
constexpr std::size_t most_held_bindings = 96;
constexpr int statements_in_a_part = 128;

// Bit patterns are exact, and no locale can change them.
std::string constant(Type type, std::uint64_t bits) {
  if (type == Type::Bool) return bits != 0 ? "true" : "false";
  if (graph::is_integer(type)) return format("{}({:#x}ULL)", value_type(type), bits);
  if (bits == 0) return format("{}{{}}", value_type(type));
  return format("bit_cast<{}>(u{}({:#x}ULL))", value_type(type), 8 * graph::size_of(type), bits);
}

/// Whether a compiler might reduce an index to a bool that differs between elements, scaled and shifted.
bool may_be_widened_bool(const Kernel& kernel, ValueId index) {
  std::set<ValueId> seen;
  for (std::vector<ValueId> pending{index}; !pending.empty();) {
    const ValueId value = pending.back();
    const Instruction& own = kernel[value];
    pending.pop_back();
    if ((own.dependence == 0 && own.loops.empty()) || !seen.insert(value).second) continue;
    if (own.type == Type::Bool) return true;
    if (own.code == Code::Result && kernel[own.operands.front()].code == Code::Call) return true;
    if (own.code != Code::Operation) continue;
    const auto is_constant = [&](std::size_t k) { return kernel[own.operands[k]].code == Code::Constant; };
    const bool skips_condition = own.is(Op::Select) && !(is_constant(1) && is_constant(2));
    pending.insert(pending.end(), own.operands.begin() + skips_condition, own.operands.end());
  }
  return false;
}

}  // namespace

std::string_view value_type(Type type) { return graph::info(type).code; }
std::string_view memory_type(Type type) { return type == Type::Bool ? "u8" : value_type(type); }
std::string_view lane_type(Type type) { return type == Type::Bool ? "i32" : value_type(type); }
std::string local_type(Type type) {
  return format("{}{}", graph::is_half(type) ? "" : "const ", value_type(type));
}
std::string choice(Type type, const std::string& first, const std::string& a, const std::string& b) {
  if (graph::is_half(type)) return format("{}{{{} ? ({}).bits : ({}).bits}}", value_type(type), first, a, b);
  return type == Type::Bool ? format("({0} & {1}) | (!{0} & {2})", first, a, b)
                            : format("{} ? {} : {}", first, a, b);
}
std::string from_memory(Type type, const std::string& stored) {
  return type == Type::Bool ? "(" + stored + ") != 0" : stored;
}
std::string function_name(std::size_t number) { return format("fusevec_function_{}", number); }
std::string state_name(const Instruction& loop, std::size_t field) {
  return format("{}_{}", loop.own_loop(), field);
}

bool stays_in_arguments(const Kernel& kernel, BindingId binding) {
  return kernel.bindings.size() > most_held_bindings &&
         kernel.bindings[binding].source == Binding::Source::Number;
}

std::string binding_type(const Binding& binding) {
  const bool is_address =
      binding.source == Binding::Source::Address || binding.source == Binding::Source::Mirror;
  if (!is_address) return std::string(value_type(binding.type));
  return format("{}{}*", binding.written ? "" : "const ", memory_type(binding.type));
}

Body::Body(const Kernel& kernel, ValueSet given, ValueSet members)
    : kernel_(kernel), done_(std::move(given)), members_(std::move(members)) {
  done_.resize(kernel.code.size());
  members_.resize(kernel.code.size());
}

bool Body::is_named(const Instruction& instruction) {
  return instruction.code != Code::Constant && instruction.code != Code::Argument &&
         instruction.code != Code::LoopState;
}

std::string Body::name(ValueId value) const {
  const Instruction& own = kernel_[value];
  if (own.code == Code::Constant) return constant(own.type, own.number);
  if (own.code == Code::Argument)
    return format("{}p{}", stays_in_arguments(kernel_, own.binding()) ? "arguments." : "", own.number);
  if (own.code == Code::LoopState) return state_name(own, own.shift);
  return format("{}", value);
}

std::string Body::index(ValueId value) const {
  const bool hides = kernel_.target.is_cpu() && may_be_widened_bool(kernel_, value);
  return hides ? format("hidden({})", name(value)) : name(value);
}

void Body::line(const std::string& statement) { text_ += std::string(2 * indent_, ' ') + statement + '\n'; }

void Body::define(ValueId value, const std::string& expression) {
  const std::string declaration = members_[value] ? "" : local_type(kernel_[value].type) + " ";
  line(format("{}{} = {};", declaration, name(value), expression));
  done_[value] = true;
}

void Body::compute(const std::vector<ValueId>& results) { compute_in(none, results); }

void Body::report(const std::vector<FaultValue>& faults, std::string_view position,
                  std::string_view function) {
  for (const FaultValue& fault : faults) {
    compute({fault.code, fault.value});
    if (kernel_.has(Code::Halted)) {
      line(format("if ({} == {:#x}ULL) halt(faults, {});", name(fault.code),
                  graph::fault_code(graph::FaultKind::LoopSteps), name(fault.value)));
    }
    line(format("if ({0} != 0) {3}(faults, {0}, {1}, {2});", name(fault.code), name(fault.value), position,
                function));
  }
}

void Body::compute_in(LoopId loop, const std::vector<ValueId>& results) {
  int statements = 0;
  for (const ValueId value : needed_by(kernel_, results, done_)) {
    const Instruction& own = kernel_[value];
    if (own.enclosing_loop() != loop || !is_named(own)) continue;
    if (loop != none && ++statements % statements_in_a_part == 0)
      pack_line(R"(asm volatile("" ::: "memory");)");
    if (own.code == Code::Loop) {
      write_loop(own);
    } else if (own.code == Code::Call) {
      write_call(value);
    } else {
      define(value, expression(own));
    }
    done_[value] = true;
  }
}

void Body::declare_state(const Instruction& loop) {
  const auto init = LoopOperands(loop).init;
  for (std::size_t k = 0; k < init.size(); ++k)
    line(format("{} {} = {};", value_type(kernel_[init[k]].type), state_name(loop, k), name(init[k])));
}

void Body::start_loop(const Instruction& loop, const std::vector<ValueId>& results) {
  const auto init = LoopOperands(loop).init;
  compute({init.begin(), init.end()});
  compute(results);
  declare_state(loop);
  compute_in(loop.own_loop(), results);
}

void Body::write_loop(const Instruction& loop) {
  const auto [init, condition, next] = LoopOperands(loop);
  const LoopId number = loop.own_loop();
  const std::size_t count = init.size();
  declare_state(loop);
  line("for (;;) {");
  ++indent_;
  compute_in(number, {condition});
  line(format("if (!{}) break;", name(condition)));
  compute_in(number, {next.begin(), next.end()});
  // One field's next value may be another's current one.
  for (std::size_t k = 0; k < count; ++k) line(format("const auto next{} = {};", k, name(next[k])));
  for (std::size_t k = 0; k < count; ++k) line(format("{} = next{};", state_name(loop, k), k));
  --indent_;
  line("}");
}

void Body::write_call(ValueId value) {
  const Instruction& call = kernel_[value];
  std::vector<std::string> arguments;
  auto operand = call.operands.begin() + 1;
  for (const auto& parameter : kernel_.functions[call.number]->parameters) {
    std::string argument = name(*operand++);
    if (parameter.span) {
      argument = format("Span<const {0}>(reinterpret_cast<const {0}*>({1}), {2}, &fault{3})",
                        value_type(parameter.type), argument, name(*operand++), value.number());
    }
    arguments.push_back(std::move(argument));
  }
  line(format("Fault fault{}{{}};", value.number()));
  line(format("const {0} {1} = {2} ? {0}(::{3}({4})) : {0}{{}};", value_type(call.type), name(value),
              name(call.operands[0]), function_name(call.number), fmt::join(arguments, ", ")));
}

std::string Body::expression(const Instruction& own) const {
  const auto operand = [&](std::size_t k) { return name(own.operands[k]); };
  switch (own.code) {
    case Code::Position: return "first + j";
    case Code::Inner: return "inner";
    case Code::Line: return "number";
    case Code::Column: return "column + j";
    case Code::Place: return "place";
    case Code::LineTotal: return format("total.field{}", own.number);
    case Code::Halted: return "is_halted(faults)";
    case Code::Load: return from_memory(own.type, load(own));
    case Code::Gather: return from_memory(own.type, gather(own));
    case Code::Operation: return operation(own);
    case Code::Quotient:
      return format("quotient({}, {}, {}, {})", operand(0), operand(1), operand(2), operand(3));
    case Code::Locate:
      return format("cursor{}.seek(p{}, {}, {})", &own - &*kernel_.code.begin(), own.number, operand(0),
                    operand(1));
    case Code::Result: {
      const Instruction& whole = kernel_[own.operands[0]];
      if (whole.code == Code::Loop) return state_name(whole, own.number);
      return own.number == 0
                 ? operand(0)
                 : format("fault{}.{}", own.operands[0].number(), own.number == 1 ? "code" : "value");
    }
    case Code::Searched:
      return format("searched->v{}[first + j - searched_from]", &own - &*kernel_.code.begin());
    case Code::Left: return format("a.field{}", own.number);
    case Code::Right: return format("b.field{}", own.number);
    case Code::Inclusive: return format("after.field{}", own.number);
    case Code::Exclusive: return format("before.field{}", own.number);
    case Code::ScanTotal: return format("carry.field{}", own.number);
    case Code::Total: return format("total.field{}", own.number);
    case Code::FilterCount: return format("carry.counts[{}]", own.number);
    default: support::internal_error("an instruction has no expression");
  }
}

std::string Body::load(const Instruction& own) const {
  if (own.shift < 0) return format("j == 0 ? in.previous{0} : in.pack{0}.at[j - (j != 0)]", own.number);
  if (own.shift > 0)
    return format("j == width - 1 ? in.next{0} : in.pack{0}.at[j + (j != width - 1)]", own.number);
  return format("in.pack{}.at[j]", own.number);
}

// NVRTC unrolls a loop of plain loads, and not one that fetches.
std::string Body::gather(const Instruction& own) const {
  const std::optional<std::string> away = offset_of_window(kernel_, own);
  const std::string address =
      format("p{} + {}{}", own.number, away ? *away + " + " : "", index(own.operands[0]));
  // A bool is a byte here, and must not be read unless it is wanted.
  return choice(own.type == Type::Bool ? Type::U8 : own.type, name(own.operands[1]),
                format("{}({})", own.loops.empty() ? "fetch" : "*", address),
                format("{}{{}}", memory_type(own.type)));
}

std::string Body::operation(const Instruction& own) const {
  const auto op = own.op();
  const Instruction& last = kernel_[own.operands.back()];

  // Packs start at multiples of their width. Saying so lets a pack share what depends on i / 2 or i / 4.
  const bool aligned = kernel_.lines() == nullptr || kernel_.lines()->packed;
  if (aligned && kernel_[own.operands[0]].code == Code::Position && last.code == Code::Constant) {
    const auto width = static_cast<std::uint64_t>(kernel_.geometry.width);
    if (op == Op::BitAnd && last.number < width) return format("j & {}", last.number);
    if (op == Op::ShiftRight && last.number < 8 && 1U << last.number <= width) {
      return format("(first >> {0}) + (j >> {0})", last.number);
    }
  }

  if (op == Op::Select) {
    return choice(own.type, name(own.operands[0]), name(own.operands[1]), name(own.operands[2]));
  }
  const graph::OperationInfo& entry = graph::info(op);
  const bool real = graph::is_float(last.type) || graph::is_complex(last.type);
  const std::string_view code = real ? entry.float_code : entry.integer_code;
  if (code.empty())
    support::internal_error(format("there is no code for {} on {}", entry.name, value_type(last.type)));
  const auto operand = [&](std::size_t k) { return k < own.operands.size() ? name(own.operands[k]) : ""; };
  return format(fmt::runtime(code), operand(0), operand(1), operand(2), fmt::arg("T", value_type(own.type)),
                fmt::arg("U", graph::size_of(own.type) == 8 ? "u64" : "u32"),
                fmt::arg("f", last.type == Type::F32 ? "f" : ""));
}

std::string LoneBody::expression(const Instruction& own) const {
  if (own.code != Code::Load) return Body::expression(own);
  const std::string position = own.shift == 0 && kernel_.target.is_cpu()
                                   ? "first + j"
                                   : format("larger<i64>(0, smaller(first + j + {}, length - 1))", own.shift);
  return from_memory(own.type, format("p{}[{}]", own.number, position));
}

}  // namespace fusevec::codegen
