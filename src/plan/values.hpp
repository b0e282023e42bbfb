#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "kernel/guards.hpp"
#include "plan/lower.hpp"

namespace fusevec::plan {

struct Value {
  ValueId value = none;
  FaultValue fault;
};

/// Turns terms into one kernel's instructions, each term once for each position that it is read at.
class Values {
 public:
  /// `period` is as `choose_period` gives it.
  Values(const Layout& layout, GroupId group, TermId period, Kernel& kernel, Builder& builder);

  /// The term at the kernel's own position, or at that of its totals if it has their domain. Its loops only
  /// run where `guard`, if given, holds.
  Value at_position(TermId term, ValueId guard = none);
  /// The array at the inner position of a segmented reduction.
  Value at_inner(TermId term);
  /// Sets what a result of one of this kernel's boundaries is.
  void define(TermId term, ValueId value);
  /// The `results` of an operator or comparator, whose `parameters` are the `arguments`.
  std::vector<Value> apply(int depth, std::span<const TermId> parameters, std::span<const ValueId> arguments,
                           std::span<const TermId> results);
  /// The slot that holds the term before this kernel starts.
  SlotId slot_of(TermId term) const;
  BindingId address(SlotId slot, bool written, bool scattered);

 private:
  /// A position as `line * size + column`.
  struct Coordinates {
    ValueId line, column;
    TermId size;
  };

  /// One evaluation of the terms that depend on a position, or on the parameters of a trace.
  struct Scope {
    ValueId position = none;
    ValueId wanted = none;  ///< Where it is false the position may be out of range, and nothing is loaded.
    std::optional<int>
        shift;               ///< Set if the position is the kernel's own or the nearest to a neighbour of it.
    Scope* outer = nullptr;  ///< Set for a trace.
    int depth = -1;
    bool repeats = false;  ///< It is evaluated for each element, or for each call of an operator.
    std::unordered_map<TermId, std::vector<std::pair<ValueId, Value>>> known;  ///< By term, then by guard.
    Coordinates at;                                                            ///< If they are known.
    Access access = Anywhere;
  };

  struct Request {
    TermId term;
    Scope* scope;
    ValueId guard;
  };

  Request resolve(TermId term, Scope& scope, ValueId guard);
  std::optional<Value> recall(const Request& request);
  Request begin(Request request);
  Value lower(TermId term, Scope& scope, ValueId guard);
  Value lower_operations(const Request& request);
  ValueId guard_of_operand(const Term& term, const std::vector<Value>& earlier, ValueId guard);
  Value combine(const Term& term, const Scope& scope, const std::vector<Value>& operands);
  Value compute(const Request& request);
  Value neighbour(const Term& term, Scope& scope, ValueId guard);
  Value view(const Term& term, Scope& scope, ValueId guard);
  ValueId offset_in_view(const operands::View<TermId>& view, std::size_t axes, ValueId position);
  ValueId times(ValueId value, TermId factor);
  ValueId plus(ValueId a, ValueId b);
  Scope& scope_of(TermId term);
  Value read(const Term& term, Scope& scope, ValueId guard);
  Value call(const Term& term, Scope& scope, ValueId guard);
  Value loop(const Term& term, Scope& scope, ValueId guard);
  Value load(TermId term, const Scope& scope);
  ValueId load_slot(SlotId slot, const Scope& scope);
  bool is_stored(TermId term) const {
    return plan::is_stored(program_, layout_.marks, layout_.groups, term, group_);
  }
  Scope& scope_at(ValueId position, ValueId wanted, std::optional<int> shift);
  Scope& open_trace(Scope& outer, int depth, std::span<const TermId> parameters,
                    std::span<const ValueId> arguments);

  const Layout& layout_;
  const Program& program_;
  GroupId group_;
  Kernel& kernel_;
  Builder& builder_;
  ValueId always_;
  Guards guards_;
  std::deque<Scope> scopes_;
  std::map<std::pair<ValueId, ValueId>, Scope*> positions_;
  Scope* singles_;
  Scope* own_;
  Scope* totals_ = nullptr;  // of a kernel with folds
  int loop_count_ = 0;
};

}  // namespace fusevec::plan
