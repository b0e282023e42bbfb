#include "plan/values.hpp"

#include <algorithm>
#include <bit>

#include "graph/fault.hpp"

namespace fusevec::plan {
namespace {

// A loop is copied for each guard that it is needed under. Past this many, one copy serves them all,
// under the guard that they have in common.
constexpr std::size_t most_guards = 32;

bool is_plain(const Term& term) {
  return term.kind() == Kind::Operation || term.kind() == Kind::Check || term.kind() == Kind::SameLength ||
         term.kind() == Kind::Broadcast;
}

}  // namespace

Values::Values(const Layout& layout, int group, Kernel& kernel, Builder& builder)
    : layout_(layout),
      program_(layout.program),
      group_(group),
      kernel_(kernel),
      builder_(builder),
      always_(builder.truth(true)),
      singles_(&scope_at(builder.constant(Type::I64, 0), always_, std::nullopt)),
      own_(&scope_at(builder.position(), always_, 0)) {}

Value Values::at_position(int term, int guard) { return lower(term, *own_, guard == none ? always_ : guard); }

Value Values::at_inner(int term) {
  return lower(term, scope_at(builder_.add({Code::Inner, Type::I64}), always_, std::nullopt), always_);
}

void Values::define(int term, int value) {
  resolve(term, *own_, always_).scope->known[term] = {{always_, {value}}};
}

std::vector<Value> Values::apply(int depth, std::span<const int> parameters, std::span<const int> arguments,
                                 std::span<const int> results) {
  Scope& scope = open_trace(*singles_, depth, parameters, arguments);
  std::vector<Value> values;
  values.reserve(results.size());
  for (const int result : results) values.push_back(lower(result, scope, always_));
  return values;
}

Values::Scope& Values::scope_at(int position, int wanted, std::optional<int> shift) {
  Scope*& scope = positions_[{position, wanted}];
  if (scope == nullptr) scope = &scopes_.emplace_back(Scope{position, wanted, shift});
  return *scope;
}

Values::Scope& Values::open_trace(Scope& outer, int depth, std::span<const int> parameters,
                                  std::span<const int> arguments) {
  Scope& scope = scopes_.emplace_back(Scope{none, outer.wanted, std::nullopt, &outer, depth});
  for (std::size_t k = 0; k < parameters.size(); ++k)
    scope.known[parameters[k]] = {{always_, {arguments[k]}}};
  return scope;
}

// Finds the outermost scope in which the term has one value.
Values::Request Values::resolve(int term, Scope& scope, int guard) {
  const Term& own = program_[term];
  Scope* home = own.open == 0 && own.domain == none ? singles_ : &scope;
  const int depth = static_cast<int>(std::bit_width(own.open)) - 1;
  while (home->outer != nullptr && home->depth != depth) home = home->outer;
  if (!layout_.marks[term].loops) return {term, home, always_};
  const auto known = home->known.find(term);
  if (known != home->known.end() && known->second.size() >= most_guards) {
    // A guard's number is above that of the guard it narrows.
    for (auto [other, value] : known->second) {
      while (guard != other) {
        int& narrower = guard > other ? guard : other;
        narrower = wider(narrower);
      }
    }
  }
  return {term, home, guard};
}

int Values::wider(int guard) const {
  const auto found = wider_guards_.find(guard);
  return found == wider_guards_.end() ? always_ : found->second;
}

std::optional<Value> Values::recall(const Request& request) const {
  const auto known = request.scope->known.find(request.term);
  if (known == request.scope->known.end()) return std::nullopt;
  for (int guard = request.guard;;) {
    for (const auto& [under, value] : known->second) {
      if (under == guard) return value;
    }
    if (guard == always_) return std::nullopt;
    guard = wider(guard);
  }
}

int Values::narrow(int guard, int condition) {
  const int narrower = builder_.both(guard, condition);
  if (narrower > guard) wider_guards_.try_emplace(narrower, guard);
  return narrower;
}

Value Values::lower(int term, Scope& scope, int guard) {
  const Request request = resolve(term, scope, guard);
  if (const auto value = recall(request)) return *value;
  if (is_plain(program_[term]) && !is_stored(term)) return lower_operations(request);
  const Value value = is_stored(term) ? load(term, *request.scope) : compute(request);
  request.scope->known[term].emplace_back(request.guard, value);
  return value;
}

// Chains of operations can be as long as a callable, so they get a stack of their own.
Value Values::lower_operations(const Request& request) {
  std::vector<std::pair<Request, std::vector<Value>>> stack{{request, {}}};
  for (;;) {
    auto& [top, operands] = stack.back();
    const Term& term = program_[top.term];
    if (operands.size() == term.operands.size()) {
      const Value value = combine(term, operands);
      top.scope->known[top.term].emplace_back(top.guard, value);
      stack.pop_back();
      if (stack.empty()) return value;
      stack.back().second.push_back(value);
      continue;
    }
    const Request next =
        resolve(term.operands[operands.size()], *top.scope, guard_of_operand(term, operands, top.guard));
    if (is_plain(program_[next.term]) && !is_stored(next.term) && !recall(next)) {
      stack.emplace_back(next, std::vector<Value>{});
    } else {
      operands.push_back(lower(next.term, *next.scope, next.guard));
    }
  }
}

int Values::guard_of_operand(const Term& term, const std::vector<Value>& earlier, int guard) {
  const std::size_t k = earlier.size();
  if (!may_discard(term, k) || !layout_.marks[term.operands[k]].loops) return guard;
  const int condition = earlier[0].value;
  return narrow(guard, term.is(Op::Or) || k == 2 ? builder_.operation(Op::Not, {condition}) : condition);
}

Value Values::combine(const Term& term, const std::vector<Value>& operands) {
  if (term.kind() == Kind::Broadcast) return operands[0];
  std::vector<int> values;
  values.reserve(operands.size());
  for (const Value& operand : operands) values.push_back(operand.value);
  const int a = values[0];

  Fault fault = operands[0].fault;
  if (term.is(Op::Select)) {
    fault = builder_.first(fault, builder_.select(a, operands[1].fault, operands[2].fault));
  } else if (term.is(Op::And)) {
    fault = builder_.first(fault, builder_.select(a, operands[1].fault, {}));
  } else if (term.is(Op::Or)) {
    fault = builder_.first(fault, builder_.select(a, {}, operands[1].fault));
  } else {
    // A check's value and limit only describe its fault.
    const std::size_t count = term.kind() == Kind::Check ? 2 : operands.size();
    for (std::size_t k = 1; k < count; ++k) fault = builder_.first(fault, operands[k].fault);
  }
  if (term.kind() == Kind::Operation) {
    return {builder_.operation(static_cast<Op>(term.shape.detail), term.shape.type, std::move(values)),
            fault};
  }

  const auto check = [&](graph::FaultKind kind, int ok, int value, int limit) {
    const int limit_mask = builder_.constant(Type::U64, (std::uint64_t{1} << graph::fault_limit_bits) - 1);
    const int bits =
        builder_.operation(Op::BitAnd, {builder_.operation(Op::Cast, Type::U64, {limit}), limit_mask});
    const int code =
        builder_.operation(Op::BitOr, {builder_.constant(Type::U64, graph::fault_code(kind)), bits});
    return builder_.first(fault, builder_.select(ok, {}, {code, value}));
  };
  if (term.kind() == Kind::Check) {
    return {a, check(static_cast<graph::FaultKind>(term.shape.detail), values[1], values[2], values[3])};
  }
  return {builder_.operation(Op::Minimum, values),
          check(graph::FaultKind::LengthMismatch, builder_.operation(Op::Equal, values), a, values[1])};
}

Value Values::compute(const Request& request) {
  const Term& term = program_[request.term];
  Scope& scope = *request.scope;
  const Type type = term.shape.type;
  switch (term.kind()) {
    case Kind::Buffer: return {load_slot(layout_.slots.of_input(request.term), scope)};
    case Kind::Argument:
      return {builder_.parameter(
          {term.is_bound ? Binding::Source::Bound : Binding::Source::Number, term.origin, type})};
    case Kind::Literal: return {builder_.constant(type, term.identity)};
    case Kind::Position: return {scope.position};
    case Kind::Undefined: return {builder_.constant(type, 0)};
    case Kind::Loop: return loop(term, scope, request.guard);
    case Kind::Call: return call(term, scope, request.guard);
    case Kind::Field: {
      const Value whole = lower(term.operands[0], scope, request.guard);
      return {builder_.add({Code::Result, type, term.shape.detail, {whole.value}}), whole.fault};
    }
    case Kind::Locate: {
      const Value count = lower(term.operands[1], scope, request.guard);
      const Value position = lower(term.operands[2], scope, request.guard);
      const std::uint64_t offsets = address(slot_of(term.operands[0]), false, true);
      return {builder_.add({Code::Locate, type, offsets, {count.value, position.value}}),
              builder_.first(count.fault, position.fault)};
    }
    default: return read(term, scope, request.guard);
  }
}

Value Values::read(const Term& term, Scope& scope, int guard) {
  const Value first = lower(term.operands[1], scope, guard);
  if (term.kind() == Kind::Neighbour) {
    const int shift = (term.shape.flags & graph::Forward) != 0 ? 1 : -1;
    const int moved = builder_.operation(Op::Add, {scope.position, builder_.constant(Type::I64, shift)});
    const int end = shift > 0
                        ? builder_.operation(Op::Subtract, {first.value, builder_.constant(Type::I64, 1)})
                        : builder_.constant(Type::I64, 0);
    const int position = builder_.operation(shift > 0 ? Op::Minimum : Op::Maximum, {moved, end});
    if (&scope != own_ || term.domain != kernel_.domain)
      return lower(term.operands[0], scope_at(position, scope.wanted, {}), guard);
    return lower(term.operands[0], scope_at(position, always_, shift), guard);
  }

  const Value second = lower(term.operands[2], scope, guard);
  if (term.kind() == Kind::View) {
    const int step = builder_.operation(Op::Multiply, {scope.position, second.value});
    Value value = lower(term.operands[0],
                        scope_at(builder_.operation(Op::Add, {first.value, step}), scope.wanted, {}), guard);
    value.fault = builder_.first(builder_.first(first.fault, second.fault), value.fault);
    return value;
  }

  const int when = second.value;
  const Value value =
      lower(term.operands[0], scope_at(first.value, builder_.both(scope.wanted, when), {}), guard);
  const bool zero_if_unwanted =
      kernel_[value.value].code == Code::Gather && kernel_[value.value].operands[1] == when;
  return {zero_if_unwanted ? value.value
                           : builder_.select(when, value.value, builder_.constant(term.shape.type, 0)),
          builder_.first(second.fault, builder_.select(when, builder_.first(first.fault, value.fault), {}))};
}

Value Values::call(const Term& term, Scope& scope, int guard) {
  std::vector<int> arguments{builder_.both(guard, scope.wanted)};
  Fault fault;
  bool has_spans = false;
  for_each_operand(program_, term, [&](int operand, Role role) {
    if (role == Role::Stored) {
      const std::uint64_t binding = address(slot_of(operand), false, true);
      arguments.push_back(builder_.add({Code::Parameter, program_[operand].shape.type, binding}));
      has_spans = true;
    } else {
      const Value argument = lower(operand, scope, guard);
      arguments.push_back(argument.value);
      fault = builder_.first(fault, argument.fault);
    }
  });
  const int made = builder_.add({Code::Call, term.shape.type, term.identity, std::move(arguments)});
  const auto result = [&](Type type, std::uint64_t k) {
    return builder_.add({Code::Result, type, k, {made}});
  };
  if (has_spans) fault = builder_.first(fault, {result(Type::U64, 1), result(Type::I64, 2)});
  return {result(term.shape.type, 0), fault};
}

// A loop that can fault has the fault as two more fields of its state, and ends once it is set.
Value Values::loop(const Term& term, Scope& scope, int guard) {
  const std::size_t count = term.shape.fields;
  const std::span<const int> operands = term.operands;
  std::vector<int> parts;
  const auto append_state = [&](std::span<const int> fields, Scope& where, Fault fault) {
    for (const int field : fields) {
      const Value value = lower(field, where, guard);
      parts.push_back(value.value);
      fault = builder_.first(fault, value.fault);
    }
    if (term.faulty) append_values(parts, {builder_.spell_out(fault)});
  };

  append_state(operands.first(count), scope, {});
  const std::uint64_t number = loop_count_++;
  std::vector<int> state;
  state.reserve(parts.size());
  for (const int init : parts) {
    state.push_back(
        builder_.add({Code::LoopState, kernel_[init].type, number, {}, static_cast<int>(state.size())}));
  }
  guard = narrow(guard, scope.wanted);
  // An inner loop may be hoisted out of this one, and must still only run if this one takes a step.
  const std::span<const int> next = operands.subspan(2 * count + 1, count);
  if (std::any_of(next.begin(), next.end(), [&](int field) { return layout_.marks[field].loops; })) {
    Scope& start = open_trace(scope, term.shape.detail, operands.subspan(count, count), parts);
    const Value first_test = lower(operands[2 * count], start, guard);
    if (!first_test.fault) guard = narrow(guard, first_test.value);
  }
  Scope& body = open_trace(scope, term.shape.detail, operands.subspan(count, count), state);
  const Value condition = lower(operands[2 * count], body, guard);
  int goes_on = condition.value;
  if (condition.fault) {
    goes_on = builder_.operation(
        Op::Or, {goes_on, builder_.operation(Op::Not, {builder_.is_clear(condition.fault)})});
  }
  if (term.faulty) goes_on = builder_.both(builder_.is_clear({state[count], state[count + 1]}), goes_on);
  parts.push_back(builder_.both(guard, goes_on));
  append_state(next, body, condition.fault);

  const int made = builder_.add({Code::Loop, Type::Bool, number, std::move(parts)});
  if (!term.faulty) return {made};
  return {made,
          {builder_.add({Code::Result, Type::U64, count, {made}}),
           builder_.add({Code::Result, Type::I64, count + 1, {made}})}};
}

// An earlier kernel has stored it, or will be asked to. Reading an output back beats computing it again.
bool Values::is_stored(int term) const {
  const int group = layout_.group_of[term];
  if (group == none || group >= group_) return false;
  return layout_.marks[term].once ||
         (program_[term].kind() > Kind::Broadcast && program_[term].domain != none);
}

int Values::slot_of(int term) {
  return program_[term].kind() == Kind::Buffer ? layout_.slots.of_input(term) : layout_.slots.of(term);
}

int Values::address(int slot, bool written, bool scattered) {
  const Slot& own = layout_.slots[slot];
  return builder_.bind({Binding::Source::Address, slot, own.type, own.aligned, written, scattered});
}

Value Values::load(int term, const Scope& scope) {
  Value value{load_slot(layout_.slots.of(term), scope)};
  if (program_[term].faulty && (layout_.marks[term].discardable || layout_.marks[term].feeds_loop)) {
    const auto [code, number] = layout_.slots.of_faults(term);
    value.fault = {load_slot(code, scope), load_slot(number, scope)};
  }
  return value;
}

int Values::load_slot(int slot, const Scope& scope) {
  const Type type = layout_.slots[slot].type;
  const std::uint64_t binding = address(slot, false, scope.shift != 0);
  if (scope.shift) return builder_.add({Code::Load, type, binding, {}, *scope.shift});
  return builder_.add({Code::Gather, type, binding, {scope.position, scope.wanted}});
}

}  // namespace fusevec::plan
