#pragma once

#include <map>
#include <tuple>

#include "plan/kernel.hpp"

namespace fusevec::plan {

/// Appends to a kernel's code. Equal values get one number, and each lands in the outermost loop that it can.
class Builder {
 public:
  explicit Builder(Kernel& kernel) : kernel_(kernel) {}

  int add(Instruction instruction);
  int constant(Type type, std::uint64_t bits) { return add({Code::Constant, type, bits}); }
  int truth(bool value) { return constant(Type::Bool, value ? 1 : 0); }
  int position() { return add({Code::Position, Type::I64}); }
  /// The number of the binding, which is added if it is new.
  int bind(const Binding& binding);
  int parameter(const Binding& binding);

  int operation(Op op, Type type, std::vector<int> operands);
  /// For operations whose result has the type of their last operand, or is a bool.
  int operation(Op op, std::vector<int> operands);
  int select(int condition, int a, int b) { return operation(Op::Select, {condition, a, b}); }
  int both(int a, int b) { return operation(Op::And, {a, b}); }

  /// `a` where `condition` holds, else `b`. Either may be no fault.
  Fault select(int condition, Fault a, Fault b);
  /// `a` if there is one, else `b`.
  Fault first(Fault a, Fault b);
  /// As values, also where there is never a fault.
  Fault spell_out(Fault fault);
  int is_clear(Fault fault);

  bool is_constant(int value, std::uint64_t bits) const;

 private:
  int fold(Op op, const std::vector<int>& operands);
  int divide_by_number(Op op, int dividend, int divisor);

  Kernel& kernel_;
  std::map<std::tuple<Code, Type, std::uint64_t, int, std::vector<int>>, int> values_;
  std::map<std::tuple<Binding::Source, int, bool>, int> bindings_;
};

}  // namespace fusevec::plan
