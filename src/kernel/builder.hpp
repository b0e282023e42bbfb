#pragma once

#include <map>
#include <tuple>

#include "kernel/kernel.hpp"

namespace fusevec::kernel {

/// An id as `Instruction::number` holds it.
template <class Tag>
std::uint64_t number_of(support::Id<Tag> id) {
  return id.number();
}

/// Appends to a kernel's code. Equal values get one number, and each lands in the outermost loop that it can.
class Builder {
 public:
  explicit Builder(Kernel& kernel) : kernel_(kernel) {}

  ValueId add(Instruction instruction);
  ValueId constant(Type type, std::uint64_t bits) { return add({Code::Constant, type, bits}); }
  ValueId truth(bool value) { return constant(Type::Bool, value ? 1 : 0); }
  ValueId position() { return add({Code::Position, Type::I64}); }
  /// Adds the binding if it is new.
  BindingId bind(const Binding& binding);
  ValueId argument(const Binding& binding);

  ValueId operation(Op op, Type type, std::vector<ValueId> operands);
  /// For operations whose result has the type of their last operand, or is a bool.
  ValueId operation(Op op, std::vector<ValueId> operands);
  ValueId select(ValueId condition, ValueId a, ValueId b) { return operation(Op::Select, {condition, a, b}); }
  ValueId both(ValueId a, ValueId b) { return operation(Op::And, {a, b}); }

  /// `a` where `condition` holds, else `b`. Either may be no fault.
  FaultValue select(ValueId condition, FaultValue a, FaultValue b);
  /// `a` if there is one, else `b`.
  FaultValue first(FaultValue a, FaultValue b);
  /// As values, also where there is never a fault.
  FaultValue spell_out(FaultValue fault);
  ValueId is_clear(FaultValue fault);

  bool is_constant(ValueId value, std::uint64_t bits) const;

 private:
  ValueId fold(Op op, const std::vector<ValueId>& operands);
  ValueId divide_by_number(Op op, ValueId dividend, ValueId divisor);

  Kernel& kernel_;
  std::map<std::tuple<Code, Type, std::uint64_t, int, int, std::vector<ValueId>>, ValueId> values_;
  std::map<std::tuple<Binding::Source, SlotId, EntryId, bool>, BindingId> bindings_;
};

}  // namespace fusevec::kernel
