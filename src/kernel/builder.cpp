#include "kernel/builder.hpp"

#include <algorithm>

namespace fusevec::kernel {
namespace {

std::uint8_t own_dependence(Code code) {
  switch (code) {
    case Code::Position:
    case Code::Column:
    case Code::Running:
    case Code::Load: return OnPosition;
    case Code::Line:
    case Code::Place:
    case Code::LineTotal: return OnLine;
    case Code::Inclusive:
    case Code::Exclusive: return OnPosition | OnScan;
    case Code::ScanTotal:
    case Code::Total:
    case Code::FilterCount: return OnTotals;
    case Code::Inner: return OnInner;
    case Code::Halted: return OnTime;
    case Code::Left:
    case Code::Right: return OnOperands;
    default: return 0;
  }
}

}  // namespace

ValueId Builder::add(Instruction instruction) {
  const auto [found, added] =
      values_.try_emplace({instruction.code, instruction.type, instruction.number, instruction.shift,
                           instruction.operands.empty() ? instruction.phase : 0, instruction.operands},
                          kernel_.code.next());
  if (!added) return found->second;

  std::vector<LoopId>& loops = instruction.loops;
  instruction.dependence = own_dependence(instruction.code);
  for (const ValueId operand : instruction.operands) {
    instruction.dependence |= kernel_[operand].dependence;
    instruction.phase = std::max(instruction.phase, kernel_[operand].phase);
    loops.insert(loops.end(), kernel_[operand].loops.begin(), kernel_[operand].loops.end());
  }
  // An inner loop is numbered after the loops around it.
  const LoopId own_loop = instruction.own_loop();
  if (instruction.code == Code::LoopState) loops.push_back(own_loop);
  if (instruction.code == Code::Loop) std::erase(loops, own_loop);
  std::sort(loops.begin(), loops.end());
  loops.erase(std::unique(loops.begin(), loops.end()), loops.end());
  kernel_.code.add(std::move(instruction));
  return found->second;
}

BindingId Builder::bind(const Binding& binding) {
  const auto [found, added] = bindings_.try_emplace(
      {binding.source, binding.slot, binding.entry, binding.written}, kernel_.bindings.next());
  if (added) kernel_.bindings.add(binding);
  kernel_.bindings[found->second].scattered |= binding.scattered;
  return found->second;
}

ValueId Builder::argument(const Binding& binding) {
  return add({Code::Argument, binding.type, number_of(bind(binding))});
}

bool Builder::is_constant(ValueId value, std::uint64_t bits) const {
  return kernel_[value].code == Code::Constant && kernel_[value].number == bits;
}

ValueId Builder::fold(Op op, const std::vector<ValueId>& operands) {
  const ValueId a = operands.front(), b = operands.back();
  if (op == Op::Select && (is_constant(a, 1) || operands[1] == b)) return operands[1];
  if (op == Op::Select && is_constant(a, 0)) return b;
  if (op == Op::And && (is_constant(a, 1) || a == b)) return b;
  if (op == Op::And && is_constant(b, 1)) return a;
  if (op == Op::Or && (is_constant(a, 1) || a == b)) return a;
  if (op == Op::Or && is_constant(b, 1)) return b;
  if (op == Op::Divide || op == Op::Modulo) return divide_by_number(op, a, b);
  return none;
}

// Division is slow on every device, and slowest at 64 bits, so the host passes a reciprocal.
ValueId Builder::divide_by_number(Op op, ValueId dividend, ValueId divisor) {
  const Type type = kernel_[divisor].type;
  const bool varies = kernel_[dividend].dependence != 0 || !kernel_[dividend].loops.empty();
  if (!varies || !graph::is_integer(type) || type == Type::U64 || kernel_[divisor].code != Code::Argument)
    return none;
  // In a long loop body, a reciprocal for each of hundreds of divisors would take minutes to compile.
  constexpr std::size_t most_bindings = 96;
  if (kernel_.bindings.size() > most_bindings) return none;
  const Binding number = kernel_.bindings[kernel_[divisor].binding()];
  if (number.source != Binding::Source::Number) return none;

  const auto widen = [&](ValueId value) {
    return type == Type::I64 ? value : operation(Op::Cast, Type::I64, {value});
  };
  ValueId quotient = add(
      {Code::Quotient,
       Type::I64,
       0,
       {widen(dividend), widen(divisor),
        argument({.source = Binding::Source::Reciprocal, .type = Type::U64, .entry = number.entry}),
        argument({.source = Binding::Source::ReciprocalShift, .type = Type::I32, .entry = number.entry})}});
  if (type != Type::I64) quotient = operation(Op::Cast, type, {quotient});
  return op == Op::Divide ? quotient
                          : operation(Op::Subtract, {dividend, operation(Op::Multiply, {quotient, divisor})});
}

ValueId Builder::operation(Op op, Type type, std::vector<ValueId> operands) {
  const ValueId folded = fold(op, operands);
  return folded ? folded : add({Code::Operation, type, static_cast<std::uint64_t>(op), std::move(operands)});
}

ValueId Builder::operation(Op op, std::vector<ValueId> operands) {
  const Type type =
      graph::info(op).result == graph::ResultRule::Bool ? Type::Bool : kernel_[operands.back()].type;
  return operation(op, type, std::move(operands));
}

FaultValue Builder::spell_out(FaultValue fault) {
  return fault ? fault : FaultValue{constant(Type::U64, 0), constant(Type::I64, 0)};
}

ValueId Builder::is_clear(FaultValue fault) {
  return fault ? operation(Op::Equal, {fault.code, constant(Type::U64, 0)}) : truth(true);
}

FaultValue Builder::select(ValueId condition, FaultValue a, FaultValue b) {
  if (a == b || is_constant(condition, 1)) return a;
  if (is_constant(condition, 0)) return b;
  const ValueId code = select(condition, spell_out(a).code, spell_out(b).code);
  return {code, a && b ? select(condition, a.value, b.value) : a ? a.value : b.value};
}

FaultValue Builder::first(FaultValue a, FaultValue b) {
  if (!a || !b || a == b) return a ? a : b;
  return select(is_clear(a), b, a);
}

}  // namespace fusevec::kernel
