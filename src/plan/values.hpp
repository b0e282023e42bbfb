#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "plan/builder.hpp"
#include "plan/slots.hpp"

namespace fusevec::plan {

/// What lowering knows of the whole plan.
struct Layout {
  const Program& program;
  const std::vector<Mark>& marks;
  const std::vector<int>& group_of;  ///< For each unit and each of its Fields.
  Slots& slots;
};

struct Value {
  int value = none;
  Fault fault;
};

/// Turns terms into one kernel's instructions, each term once for each position that it is read at.
class Values {
 public:
  Values(const Layout& layout, int group, Kernel& kernel, Builder& builder);

  /// The term at the kernel's own position. Its loops only run where `guard`, if given, holds.
  Value at_position(int term, int guard = none);
  /// The array at the inner position of a segmented reduction.
  Value at_inner(int term);
  /// Sets what a result of one of this kernel's boundaries is.
  void define(int term, int value);
  /// The `results` of an operator or comparator, whose `parameters` are the `arguments`.
  std::vector<Value> apply(int depth, std::span<const int> parameters, std::span<const int> arguments,
                           std::span<const int> results);
  /// The slot that holds the term before this kernel starts.
  int slot_of(int term);
  int address(int slot, bool written, bool scattered);

 private:
  /// One evaluation of the terms that depend on a position, or on the parameters of a trace.
  struct Scope {
    int position = none;
    int wanted = none;  ///< Where it is false the position may be out of range, and nothing is loaded.
    std::optional<int>
        shift;               ///< Set if the position is the kernel's own or the nearest to a neighbour of it.
    Scope* outer = nullptr;  ///< Set for a trace.
    int depth = none;
    std::unordered_map<int, std::vector<std::pair<int, Value>>> known;  ///< By term, then by guard.
  };

  struct Request {
    int term;
    Scope* scope;
    int guard;
  };

  Request resolve(int term, Scope& scope, int guard);
  std::optional<Value> recall(const Request& request) const;
  Value lower(int term, Scope& scope, int guard);
  Value lower_operations(const Request& request);
  int guard_of_operand(const Term& term, const std::vector<Value>& earlier, int guard);
  int narrow(int guard, int condition);
  int wider(int guard) const;
  Value combine(const Term& term, const std::vector<Value>& operands);
  Value compute(const Request& request);
  Value read(const Term& term, Scope& scope, int guard);
  Value call(const Term& term, Scope& scope, int guard);
  Value loop(const Term& term, Scope& scope, int guard);
  Value load(int term, const Scope& scope);
  int load_slot(int slot, const Scope& scope);
  bool is_stored(int term) const;
  Scope& scope_at(int position, int wanted, std::optional<int> shift);
  Scope& open_trace(Scope& outer, int depth, std::span<const int> parameters, std::span<const int> arguments);

  const Layout& layout_;
  const Program& program_;
  int group_;
  Kernel& kernel_;
  Builder& builder_;
  int always_;
  std::deque<Scope> scopes_;
  std::map<std::pair<int, int>, Scope*> positions_;
  Scope* singles_;
  Scope* own_;
  std::unordered_map<int, int> wider_guards_;
  int loop_count_ = 0;
};

}  // namespace fusevec::plan
