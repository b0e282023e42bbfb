#include "plan/builder.hpp"

#include <algorithm>

namespace fusevec::plan {
namespace {

std::uint8_t own_dependence(Code code) {
  switch (code) {
    case Code::Position:
    case Code::Load: return OnPosition;
    case Code::Inclusive:
    case Code::Exclusive: return OnPosition | OnScan;
    case Code::ScanTotal:
    case Code::Total:
    case Code::FilterCount: return OnTotals;
    case Code::Inner: return OnInner;
    case Code::Left:
    case Code::Right: return OnOperands;
    default: return 0;
  }
}

}  // namespace

int Builder::add(Instruction instruction) {
  const auto [found, added] = values_.try_emplace(
      {instruction.code, instruction.type, instruction.number, instruction.shift, instruction.operands},
      static_cast<int>(kernel_.code.size()));
  if (!added) return found->second;

  std::vector<int>& loops = instruction.loops;
  instruction.dependence = own_dependence(instruction.code);
  for (const int operand : instruction.operands) {
    instruction.dependence |= kernel_[operand].dependence;
    loops.insert(loops.end(), kernel_[operand].loops.begin(), kernel_[operand].loops.end());
  }
  // An inner loop is numbered after the loops around it.
  const int own_loop = static_cast<int>(instruction.number);
  if (instruction.code == Code::LoopState) loops.push_back(own_loop);
  if (instruction.code == Code::Loop) std::erase(loops, own_loop);
  std::sort(loops.begin(), loops.end());
  loops.erase(std::unique(loops.begin(), loops.end()), loops.end());
  kernel_.code.push_back(std::move(instruction));
  return found->second;
}

int Builder::bind(const Binding& binding) {
  const auto [found, added] = bindings_.try_emplace({binding.source, binding.index, binding.written},
                                                    static_cast<int>(kernel_.bindings.size()));
  if (added) kernel_.bindings.push_back(binding);
  kernel_.bindings[found->second].scattered |= binding.scattered;
  return found->second;
}

int Builder::parameter(const Binding& binding) {
  return add({Code::Parameter, binding.type, static_cast<std::uint64_t>(bind(binding))});
}

bool Builder::is_constant(int value, std::uint64_t bits) const {
  return kernel_[value].code == Code::Constant && kernel_[value].number == bits;
}

int Builder::fold(Op op, const std::vector<int>& operands) {
  const int a = operands.front(), b = operands.back();
  if (op == Op::Select && (is_constant(a, 1) || operands[1] == b)) return operands[1];
  if (op == Op::Select && is_constant(a, 0)) return b;
  if (op == Op::And && (is_constant(a, 1) || a == b)) return b;
  if (op == Op::And && is_constant(b, 1)) return a;
  if (op == Op::Divide || op == Op::Modulo) return divide_by_number(op, a, b);
  return none;
}

// Division is slow on every device, and slowest at 64 bits, so the host passes a reciprocal.
int Builder::divide_by_number(Op op, int dividend, int divisor) {
  const Type type = kernel_[divisor].type;
  const bool varies = kernel_[dividend].dependence != 0 || !kernel_[dividend].loops.empty();
  if (!varies || !graph::is_integer(type) || type == Type::U64 || kernel_[divisor].code != Code::Parameter)
    return none;
  const Binding number = kernel_.bindings[kernel_[divisor].number];
  if (number.source != Binding::Source::Number) return none;

  const auto widen = [&](int value) {
    return type == Type::I64 ? value : operation(Op::Cast, Type::I64, {value});
  };
  int quotient = add(
      {Code::Quotient,
       Type::I64,
       0,
       {widen(dividend), widen(divisor), parameter({Binding::Source::Reciprocal, number.index, Type::U64}),
        parameter({Binding::Source::ReciprocalShift, number.index, Type::I32})}});
  if (type != Type::I64) quotient = operation(Op::Cast, type, {quotient});
  return op == Op::Divide ? quotient
                          : operation(Op::Subtract, {dividend, operation(Op::Multiply, {quotient, divisor})});
}

int Builder::operation(Op op, Type type, std::vector<int> operands) {
  const int folded = fold(op, operands);
  return folded != none ? folded
                        : add({Code::Operation, type, static_cast<std::uint64_t>(op), std::move(operands)});
}

int Builder::operation(Op op, std::vector<int> operands) {
  const Type type =
      graph::info(op).result == graph::ResultRule::Bool ? Type::Bool : kernel_[operands.back()].type;
  return operation(op, type, std::move(operands));
}

Fault Builder::spell_out(Fault fault) {
  return fault ? fault : Fault{constant(Type::U64, 0), constant(Type::I64, 0)};
}

int Builder::is_clear(Fault fault) {
  return fault ? operation(Op::Equal, {fault.code, constant(Type::U64, 0)}) : truth(true);
}

Fault Builder::select(int condition, Fault a, Fault b) {
  if (a == b || is_constant(condition, 1)) return a;
  if (is_constant(condition, 0)) return b;
  const int code = select(condition, spell_out(a).code, spell_out(b).code);
  return {code, a && b ? select(condition, a.value, b.value) : a ? a.value : b.value};
}

Fault Builder::first(Fault a, Fault b) {
  if (!a || !b || a == b) return a ? a : b;
  return select(is_clear(a), b, a);
}

}  // namespace fusevec::plan
