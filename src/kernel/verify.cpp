#include "kernel/verify.hpp"

#include "support/internal_error.hpp"

namespace fusevec::kernel {
namespace {

using support::require;

void verify_code(const Kernel& kernel) {
  for (const ValueId value : kernel.code.keys()) {
    const Instruction& own = kernel[value];
    require(own.code != Code::OpenGuard, "the guard {} is still open", value);
    for (const ValueId operand : own.operands)
      require(operand && operand < value, "{} comes before its operand {}", value, operand);
    if (own.code == Code::Operation)
      require(std::ssize(own.operands) == graph::info(own.op()).operands,
              "{} has the wrong number of operands", value);
    if (graph::is_any(own.code, {Code::Argument, Code::Load, Code::Gather, Code::Locate})) {
      require(kernel.bindings.has(own.binding()), "{} has no binding", value);
    }
  }
}

/// `unknown` has the dependences whose values the phase cannot have.
void verify_phase(const Kernel& kernel, const Phase& phase, int unknown) {
  const auto consume = [&](ValueId value) {
    require(!kernel[value].depends(unknown) && kernel[value].loops.empty(),
            "{} is not known in the phase that consumes it", value);
  };
  const auto write = [&](BindingId binding, ValueId value) {
    consume(value);
    require(kernel.bindings.has(binding) && kernel.bindings[binding].written, "{} is not bound for writing",
            binding);
    require(kernel.bindings[binding].type == kernel[value].type, "{} has another type than {}", value,
            binding);
  };
  for (const Store& store : phase.stores) write(store.binding, store.value);
  for (const Scatter& scatter : phase.scatters) {
    write(scatter.binding, scatter.value);
    consume(scatter.index);
    consume(scatter.mask);
  }
  for (const Filter& filter : phase.filters) {
    consume(filter.mask);
    for (const Store& store : filter.stores) write(store.binding, store.value);
  }
  for (const Monoid::Field& field : phase.monoid.fields) {
    consume(field.item);
    require(kernel[field.item].type == kernel[field.combined].type,
            "the operator {} has another type than its item", field.combined);
  }
  for (const FaultValue& fault : phase.faults) consume(fault.code);
  for (const ValueId value : phase.kept) consume(value);
}

}  // namespace

void verify(const Kernel& kernel) {
  verify_code(kernel);
  for_each_consumed(kernel, [&](ValueId value) {
    require(kernel.code.has(value), "a sink consumes {}, which is no value", value);
  });
  require(kernel[kernel.length].dependence == 0, "the length {} is not the same for all elements",
          kernel.length);
  verify_phase(kernel, kernel.early, OnScan | OnTotals | OnOperands);
  verify_phase(kernel, kernel.main, OnTotals | OnOperands | OnInner);
  verify_phase(kernel, kernel.finish, OnPosition | OnOperands | OnInner | OnLine);
  const Lines* lines = kernel.lines();
  if (lines == nullptr) return;
  verify_phase(kernel, lines->totals, OnPosition | OnTotals | OnOperands | OnInner);
  for (const Fold& fold : lines->folds) {
    for (const Monoid::Field& field : fold.monoid.fields)
      require(kernel[field.item].phase <= &fold - lines->folds.data(),
              "{} is not known in the fold that consumes it", field.item);
  }
}

}  // namespace fusevec::kernel
