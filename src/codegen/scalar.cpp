#include "codegen/scalar.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace fusevec::codegen {
namespace {

using fmt::format;
using graph::Op;
using graph::Type;
using plan::Code;
using plan::Instruction;

// Bit patterns are exact, and no locale can change them.
std::string constant(Type type, std::uint64_t bits) {
  if (type == Type::Bool) return bits != 0 ? "true" : "false";
  if (graph::is_integer(type)) return format("{}({:#x}ULL)", value_type(type), bits);
  if (bits == 0) return format("{}{{}}", value_type(type));
  return format("bit_cast<{}>(u{}({:#x}ULL))", value_type(type), 8 * graph::size_of(type), bits);
}

}  // namespace

std::string_view value_type(Type type) { return graph::info(type).code; }
std::string_view memory_type(Type type) { return type == Type::Bool ? "u8" : value_type(type); }
std::string_view lane_type(Type type) { return type == Type::Bool ? "i32" : value_type(type); }
std::string choice(Type type, const std::string& first, const std::string& a, const std::string& b) {
  return type == Type::Bool ? format("({0} & {1}) | (!{0} & {2})", first, a, b)
                            : format("{} ? {} : {}", first, a, b);
}
std::string from_memory(Type type, const std::string& stored) {
  return type == Type::Bool ? "(" + stored + ") != 0" : stored;
}
std::string function_name(std::size_t number) { return format("fusevec_function_{}", number); }

Body::Body(const plan::Plan& plan, const plan::Kernel& kernel, std::vector<bool> given,
           std::vector<bool> members)
    : kernel_(kernel), plan_(plan), done_(std::move(given)), members_(std::move(members)) {
  done_.resize(kernel.code.size());
  members_.resize(kernel.code.size());
}

bool Body::is_named(const Instruction& instruction) {
  return instruction.code != Code::Constant && instruction.code != Code::Parameter &&
         instruction.code != Code::LoopState;
}

std::string Body::name(int value) const {
  const Instruction& own = kernel_[value];
  if (own.code == Code::Constant) return constant(own.type, own.number);
  if (own.code == Code::Parameter) return format("p{}", own.number);
  if (own.code == Code::LoopState) return format("s{}_{}", own.number, own.shift);
  return format("v{}", value);
}

void Body::line(const std::string& statement) { text_ += std::string(2 * indent_, ' ') + statement + '\n'; }

void Body::define(int value, const std::string& expression) {
  const std::string declaration = members_[value] ? "" : format("const {} ", value_type(kernel_[value].type));
  line(format("{}{} = {};", declaration, name(value), expression));
  done_[value] = true;
}

void Body::compute(const std::vector<int>& results) { compute_in(plan::none, results); }

void Body::report(const std::vector<plan::Fault>& faults, std::string_view position) {
  for (const plan::Fault& fault : faults) {
    compute({fault.code, fault.value});
    line(format("if ({0} != 0) report(faults, {0}, {1}, {2});", name(fault.code), name(fault.value),
                position));
  }
}

void Body::compute_in(int loop, const std::vector<int>& results) {
  for (const int value : needed_by(kernel_, results, done_)) {
    const Instruction& own = kernel_[value];
    if (own.loop() != loop || !is_named(own)) continue;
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

void Body::write_loop(const Instruction& loop) {
  const std::size_t count = loop.operands.size() / 2;
  const int condition = loop.operands[count], number = static_cast<int>(loop.number);
  const std::vector<int> next(loop.operands.end() - static_cast<std::ptrdiff_t>(count), loop.operands.end());
  for (std::size_t k = 0; k < count; ++k) {
    line(format("{} s{}_{} = {};", value_type(kernel_[loop.operands[k]].type), number, k,
                name(loop.operands[k])));
  }
  line("for (;;) {");
  ++indent_;
  compute_in(number, {condition});
  line(format("if (!{}) break;", name(condition)));
  compute_in(number, next);
  // One field's next value may be another's current one.
  for (std::size_t k = 0; k < count; ++k) line(format("const auto next{} = {};", k, name(next[k])));
  for (std::size_t k = 0; k < count; ++k) line(format("s{}_{} = next{};", number, k, k));
  --indent_;
  line("}");
}

void Body::write_call(int value) {
  const Instruction& call = kernel_[value];
  std::vector<std::string> arguments;
  auto operand = call.operands.begin() + 1;
  for (const auto& parameter : plan_.functions[call.number]->parameters) {
    std::string argument = name(*operand++);
    if (parameter.span) {
      argument = format("Span<const {0}>(reinterpret_cast<const {0}*>({1}), {2}, &fault{3})",
                        value_type(parameter.type), argument, name(*operand++), value);
    }
    arguments.push_back(std::move(argument));
  }
  line(format("Fault fault{}{{}};", value));
  line(format("const {0} {1} = {2} ? {0}(::{3}({4})) : {0}{{}};", value_type(call.type), name(value),
              name(call.operands[0]), function_name(call.number), fmt::join(arguments, ", ")));
}

std::string Body::expression(const Instruction& own) const {
  const auto operand = [&](std::size_t k) { return name(own.operands[k]); };
  switch (own.code) {
    case Code::Position: return "first + j";
    case Code::Inner: return "inner";
    case Code::Load: return from_memory(own.type, load(own));
    case Code::Gather:
      return from_memory(own.type, format("{} ? p{}[{}] : {}{{}}", operand(1), own.number, operand(0),
                                          memory_type(own.type)));
    case Code::Operation: return operation(own);
    case Code::Quotient:
      return format("quotient({}, {}, {}, {})", operand(0), operand(1), operand(2), operand(3));
    case Code::Locate:
      return format("cursor{}.seek(p{}, {}, {})", &own - kernel_.code.data(), own.number, operand(0),
                    operand(1));
    case Code::Result: {
      const Instruction& whole = kernel_[own.operands[0]];
      if (whole.code == Code::Loop) return format("s{}_{}", whole.number, own.number);
      return own.number == 0 ? operand(0)
                             : format("fault{}.{}", own.operands[0], own.number == 1 ? "code" : "value");
    }
    case Code::Left: return format("a.f{}", own.number);
    case Code::Right: return format("b.f{}", own.number);
    case Code::Inclusive: return format("after.f{}", own.number);
    case Code::Exclusive: return format("before.f{}", own.number);
    case Code::ScanTotal: return format("carry.f{}", own.number);
    case Code::Total: return format("total.f{}", own.number);
    case Code::FilterCount: return format("carry.counts[{}]", own.number);
    default: throw std::logic_error("fusevec: an instruction has no expression");
  }
}

std::string Body::load(const Instruction& own) const {
  if (own.shift < 0) return format("j == 0 ? in.previous{0} : in.row{0}.at[j - (j != 0)]", own.number);
  if (own.shift > 0)
    return format("j == width - 1 ? in.next{0} : in.row{0}.at[j + (j != width - 1)]", own.number);
  return format("in.row{}.at[j]", own.number);
}

std::string Body::operation(const Instruction& own) const {
  const auto op = static_cast<Op>(own.number);
  const Instruction& last = kernel_[own.operands.back()];

  // Rows start at multiples of their width. Saying so lets a row share what depends on i / 2 or i / 4.
  if (kernel_[own.operands[0]].code == Code::Position && last.code == Code::Constant) {
    const auto width = static_cast<std::uint64_t>(kernel_.geometry.width);
    if (op == Op::BitAnd && last.number < width) return format("j & {}", last.number);
    if (op == Op::ShiftRight && last.number < 8 && 1U << last.number <= width) {
      return format("(first >> {0}) + (j >> {0})", last.number);
    }
  }

  if (op == Op::Select && own.type == Type::Bool) {
    return choice(own.type, name(own.operands[0]), name(own.operands[1]), name(own.operands[2]));
  }
  const graph::OperationInfo& row = graph::info(op);
  const bool real = graph::is_float(last.type) || graph::is_complex(last.type);
  const std::string_view code = real ? row.float_code : row.integer_code;
  if (code.empty())
    throw std::logic_error(format("fusevec: no code for {} on {}", row.name, value_type(last.type)));
  const auto operand = [&](std::size_t k) { return k < own.operands.size() ? name(own.operands[k]) : ""; };
  return format(fmt::runtime(code), operand(0), operand(1), operand(2), fmt::arg("T", value_type(own.type)),
                fmt::arg("U", graph::size_of(own.type) == 8 ? "u64" : "u32"),
                fmt::arg("f", last.type == Type::F32 ? "f" : ""));
}

}  // namespace fusevec::codegen
