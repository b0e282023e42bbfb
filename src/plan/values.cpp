#include "plan/values.hpp"

#include <algorithm>
#include <bit>

#include "graph/fault.hpp"
#include "support/internal_error.hpp"

namespace fusevec::plan {
namespace {

// A loop is copied for a guard that cannot join an earlier one. Past this many, it runs unguarded.
constexpr std::size_t most_copies = 16;

bool is_plain(const Term& term) {
  return term.kind() == Kind::Operation || term.kind() == Kind::Check || term.kind() == Kind::SameLength ||
         term.kind() == Kind::Broadcast || term.kind() == Kind::Afresh;
}

}  // namespace

Values::Values(const Layout& layout, GroupId group, TermId period, Kernel& kernel, Builder& builder)
    : layout_(layout),
      program_(layout.program),
      group_(group),
      kernel_(kernel),
      builder_(builder),
      always_(builder.truth(true)),
      guards_(kernel, builder),
      singles_(&scope_at(builder.constant(Type::I64, 0), always_, std::nullopt)),
      own_(&scope_at(builder.position(), always_, 0)) {
  if (!period) return;
  const ValueId line = builder.add({Code::Line, Type::I64});
  own_->at = {line, builder.add({Code::Column, Type::I64}), period};
  const TermId lines = layout.groups.all[group].lines;
  if (!lines) return;
  const bool columns = is_down_columns(program_, program_[lines]);
  const ValueId place = columns || is_huge(program_[period])
                            ? builder.add({.code = Code::Place, .type = Type::I64, .phase = columns ? 1 : 0})
                            : line;
  totals_ = &scope_at(place, always_, std::nullopt);
}

Values::Scope& Values::scope_of(TermId term) {
  return totals_ != nullptr && program_[term].domain != kernel_.domain ? *totals_ : *own_;
}

Value Values::at_position(TermId term, ValueId guard) {
  return lower(term, scope_of(term), guard == none ? always_ : guard);
}

Value Values::at_inner(TermId term) {
  return lower(term, scope_at(builder_.add({Code::Inner, Type::I64}), always_, std::nullopt), always_);
}

void Values::define(TermId term, ValueId value) {
  resolve(term, scope_of(term), always_).scope->known[term] = {{always_, {value}}};
}

std::vector<Value> Values::apply(int depth, std::span<const TermId> parameters,
                                 std::span<const ValueId> arguments, std::span<const TermId> results) {
  Scope& scope = open_trace(*singles_, depth, parameters, arguments);
  scope.repeats = true;
  std::vector<Value> values;
  values.reserve(results.size());
  for (const TermId result : results) values.push_back(lower(result, scope, always_));
  return values;
}

Values::Scope& Values::scope_at(ValueId position, ValueId wanted, std::optional<int> shift) {
  Scope*& scope = positions_[{position, wanted}];
  if (scope == nullptr)
    scope =
        &scopes_.emplace_back(Scope{position, wanted, shift, nullptr, -1, kernel_[position].dependence != 0});
  return *scope;
}

Values::Scope& Values::open_trace(Scope& outer, int depth, std::span<const TermId> parameters,
                                  std::span<const ValueId> arguments) {
  Scope& scope = scopes_.emplace_back(Scope{none, outer.wanted, std::nullopt, &outer, depth, outer.repeats});
  for (std::size_t k = 0; k < parameters.size(); ++k)
    scope.known[parameters[k]] = {{always_, {arguments[k]}}};
  return scope;
}

// Finds the outermost scope in which the term has one value.
Values::Request Values::resolve(TermId term, Scope& scope, ValueId guard) {
  const Term& own = program_[term];
  Scope* home = own.is_single() ? singles_ : &scope;
  const int depth = static_cast<int>(std::bit_width(own.open)) - 1;
  while (home->outer != nullptr && home->depth != depth) home = home->outer;
  return {term, home, layout_.marks[term].loops ? guard : always_};
}

std::optional<Value> Values::recall(const Request& request) {
  const auto known = request.scope->known.find(request.term);
  if (known == request.scope->known.end() || known->second.empty()) return std::nullopt;
  for (const auto& [under, value] : known->second) {
    if (guards_.covers(under, request.guard, false)) return value;
  }
  const bool of_elements = program_[request.term].domain != none && request.scope->repeats;
  for (const auto& [under, value] : known->second) {
    if (guards_.widen(under, request.guard, of_elements) || guards_.covers(under, request.guard, true))
      return value;
  }
  return std::nullopt;
}

// Chooses the guard that a term is computed under.
Values::Request Values::begin(Request request) {
  if (request.guard == always_) return request;
  const auto& copies = request.scope->known[request.term];
  // In `where(where(m, f(x), 0) > 0, f(x), 0)` the second guard needs the first copy's result. It stays
  // closed, so that it is seen to imply the guards below.
  const bool follows_copy = std::any_of(copies.begin(), copies.end(), [&](const auto& copy) {
    return guards_.is_alike(copy.first, request.guard);
  });
  if (copies.size() >= most_copies) {
    request.guard = always_;
  } else if (layout_.marks[request.term].is_shared() && !follows_copy) {
    request.guard = guards_.open(request.guard);
  }
  return request;
}

Value Values::lower(TermId term, Scope& scope, ValueId guard) {
  const Request asked = resolve(term, scope, guard);
  if (const auto value = recall(asked)) return *value;
  const Request request = begin(asked);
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
      const Value value = combine(term, *top.scope, operands);
      top.scope->known[top.term].emplace_back(top.guard, value);
      stack.pop_back();
      if (stack.empty()) return value;
      stack.back().second.push_back(value);
      continue;
    }
    const Request next =
        resolve(term.operands[operands.size()], *top.scope, guard_of_operand(term, operands, top.guard));
    if (is_plain(program_[next.term]) && !is_stored(next.term) && !recall(next)) {
      stack.emplace_back(begin(next), std::vector<Value>{});
    } else {
      operands.push_back(lower(next.term, *next.scope, next.guard));
    }
  }
}

ValueId Values::guard_of_operand(const Term& term, const std::vector<Value>& earlier, ValueId guard) {
  const std::size_t k = earlier.size();
  if (!may_discard(term, term.operands[k]) || !layout_.marks[term.operands[k]].loops) return guard;
  // `where(c, a, b)` needs `a` where `c` holds, and `b` elsewhere, as does `c || b`.
  const ValueId condition = earlier.front().value;
  const bool negated = term.is(Op::Or) || &term.operands[k] == &term.as<operands::Select>().otherwise;
  return builder_.both(guard, negated ? builder_.operation(Op::Not, {condition}) : condition);
}

Value Values::combine(const Term& term, const Scope& scope, const std::vector<Value>& operands) {
  if (term.kind() == Kind::Broadcast || term.kind() == Kind::Afresh) return operands[0];
  std::vector<ValueId> values;
  values.reserve(operands.size());
  for (const Value& operand : operands) values.push_back(operand.value);
  const ValueId a = values[0];

  // In `where(i < n, x[i], 0)` a bad index is no fault, as its value is discarded.
  FaultValue fault = operands[0].fault;
  const operands::Select<Value> branches{{operands, 0}};
  if (term.is(Op::Select) || term.is(Op::And)) {
    fault = builder_.first(fault, builder_.select(a, branches.chosen.fault, branches.otherwise.fault));
  } else if (term.is(Op::Or)) {
    fault = builder_.first(fault, builder_.select(a, {}, branches.chosen.fault));
  } else {
    // A check's value and limit only describe its fault.
    const std::size_t count = term.kind() == Kind::Check ? 2 : operands.size();
    for (std::size_t k = 1; k < count; ++k) fault = builder_.first(fault, operands[k].fault);
  }
  if (term.kind() == Kind::Operation) {
    return {builder_.operation(term.op(), term.type(), std::move(values)), fault};
  }

  const auto check = [&](graph::FaultKind kind, ValueId ok, ValueId value, ValueId limit) {
    const ValueId limit_mask =
        builder_.constant(Type::U64, (std::uint64_t{1} << graph::fault_limit_bits) - 1);
    const ValueId bits =
        builder_.operation(Op::BitAnd, {builder_.operation(Op::Cast, Type::U64, {limit}), limit_mask});
    const ValueId code =
        builder_.operation(Op::BitOr, {builder_.constant(Type::U64, graph::fault_code(kind)), bits});
    return builder_.first(fault, builder_.select(ok, {}, {code, value}));
  };
  if (term.kind() == Kind::Check) {
    const operands::Check<ValueId> named{{values, 0}};
    const auto kind = static_cast<graph::FaultKind>(term.header.detail);
    if (kind != graph::FaultKind::LoopSteps || !scope.repeats)
      return {a, check(kind, named.ok, named.value, named.limit)};
    // Once one element of an endless `while_loop` has run out of steps, the others need not each do so.
    const ValueId allowed =
        builder_.both(named.ok, builder_.operation(Op::Not, {builder_.add({Code::Halted, Type::Bool})}));
    return {allowed, check(kind, allowed, named.value, named.limit)};
  }
  const ValueId name =
      builder_.constant(Type::I64, std::uint64_t{term.header.detail} << graph::fault_limit_bits);
  return {builder_.operation(Op::Minimum, values),
          check(graph::FaultKind::LengthMismatch, builder_.operation(Op::Equal, values),
                builder_.operation(Op::BitOr, {a, name}), values[1])};
}

Value Values::compute(const Request& request) {
  const Term& term = program_[request.term];
  Scope& scope = *request.scope;
  const Type type = term.type();
  switch (term.kind()) {
    case Kind::Buffer: return {load_slot(slot_of(request.term), scope)};
    case Kind::Size:
    case Kind::Argument:
      return {builder_.argument({.source = term.is_bound ? Binding::Source::Bound : Binding::Source::Number,
                                 .type = type,
                                 .entry = term.origin})};
    case Kind::Literal: return {builder_.constant(type, term.number)};
    case Kind::Position: return {scope.position};
    case Kind::Undefined: return {builder_.constant(type, 0)};
    case Kind::Loop: return loop(term, scope, request.guard);
    case Kind::Call: return call(term, scope, request.guard);
    case Kind::Field: {
      const Value whole = lower(term.source(), scope, request.guard);
      return {builder_.add({Code::Result, type, term.header.detail, {whole.value}}), whole.fault};
    }
    case Kind::Locate: {
      const auto locate = term.as<operands::Locate>();
      const Value count = lower(locate.count, scope, request.guard);
      const Value position = lower(locate.position, scope, request.guard);
      const std::uint64_t offsets = number_of(address(slot_of(locate.offsets), false, true));
      return {builder_.add({Code::Locate, type, offsets, {count.value, position.value}}),
              builder_.first(count.fault, position.fault)};
    }
    case Kind::Neighbour: return neighbour(term, scope, request.guard);
    case Kind::View: return view(term, scope, request.guard);
    case Kind::Read: return read(term, scope, request.guard);
    default:
      support::internal_error(
          fmt::format("{} is a {}, which has no value", request.term, graph::info(term.kind()).name));
  }
}

Value Values::neighbour(const Term& term, Scope& scope, ValueId guard) {
  const auto named = term.as<operands::Neighbour>();
  const Value length = lower(named.length, scope, guard);
  const int shift = term.has(graph::Forward) ? 1 : -1;
  const ValueId moved = builder_.operation(Op::Add, {scope.position, builder_.constant(Type::I64, shift)});
  const ValueId end = shift > 0
                          ? builder_.operation(Op::Subtract, {length.value, builder_.constant(Type::I64, 1)})
                          : builder_.constant(Type::I64, 0);
  const ValueId position = builder_.operation(shift > 0 ? Op::Minimum : Op::Maximum, {moved, end});
  // In `x + shift(x, 1, 0)` the neighbour comes with the pack. In `reverse(shift(x, 1, 0))` it is gathered.
  if (&scope != own_ || term.domain != kernel_.domain || own_->at.size)
    return lower(named.source, scope_at(position, scope.wanted, {}), guard);
  return lower(named.source, scope_at(position, always_, shift), guard);
}

ValueId Values::times(ValueId value, TermId factor) {
  const ValueId by = at_position(factor).value;
  if (builder_.is_constant(by, 0)) return by;
  return builder_.is_constant(by, 1) ? value : builder_.operation(Op::Multiply, {value, by});
}

ValueId Values::plus(ValueId a, ValueId b) {
  return builder_.is_constant(a, 0)   ? b
         : builder_.is_constant(b, 0) ? a
                                      : builder_.operation(Op::Add, {a, b});
}

// `position` counts through the outermost axis and `axes` more.
ValueId Values::offset_in_view(const operands::View<TermId>& view, std::size_t axes, ValueId position) {
  ValueId offset = builder_.constant(Type::I64, 0);
  while (axes-- > 0) {
    const TermId size = view.inner[2 * axes], stride = view.inner[2 * axes + 1];
    const ValueId outer = builder_.operation(Op::Divide, {position, at_position(size).value});
    offset = plus(offset, times(builder_.operation(Op::Subtract, {position, times(outer, size)}), stride));
    position = outer;
  }
  return plus(offset, times(position, view.stride));
}

Value Values::view(const Term& term, Scope& scope, ValueId guard) {
  const auto named = term.as<operands::View>();
  const Value offset = lower(named.offset, scope, guard), stride = lower(named.stride, scope, guard);
  const std::size_t axes = named.inner.size() / 2;
  const Coordinates& at = scope.at;
  const bool by_lines = axes != 0 && (at.size == named.last_size() || at.size == named.line);
  ValueId position;
  if (axes == 0) {
    position = builder_.operation(
        Op::Add, {offset.value, builder_.operation(Op::Multiply, {scope.position, stride.value})});
  } else if (by_lines) {
    // `x + bias` divides once for each line, if at all.
    const ValueId start = at.size == named.last_size() ? offset_in_view(named, axes - 1, at.line)
                                                       : offset_in_view(named, axes, times(at.line, at.size));
    position = plus(plus(offset.value, start), times(at.column, named.inner.back()));
  } else {
    position = plus(offset.value, offset_in_view(named, axes, scope.position));
  }
  Scope& source = scope_at(position, scope.wanted, {});
  if (by_lines && &scope == own_)
    source.access = term.has(graph::Packed) ? InPacks : term.has(graph::Across) ? AcrossLines : Anywhere;
  Value value = lower(named.source, source, guard);
  value.fault = builder_.first(builder_.first(offset.fault, stride.fault), value.fault);
  return value;
}

Value Values::read(const Term& term, Scope& scope, ValueId guard) {
  const auto named = term.as<operands::Read>();
  if (spreads(term) && &scope == own_ && totals_ != nullptr && scope.at.size == spread_length(program_, term))
    return lower(named.source, *totals_, guard);
  const Value index = lower(named.index, scope, guard), test = lower(named.when, scope, guard);
  const ValueId when = test.value;
  Scope& source = scope_at(index.value, builder_.both(scope.wanted, when), {});
  if (named.size && !source.at.size)
    source.at = {lower(named.line, scope, guard).value, lower(named.column, scope, guard).value, named.size};
  const Value value = lower(named.source, source, guard);
  // `x[i]` is zero for a bad index as it is loaded, but `(x + 1)[i]` must be made so.
  const bool zero_if_unwanted =
      kernel_[value.value].code == Code::Gather && kernel_[value.value].operands.back() == when;
  return {
      zero_if_unwanted ? value.value : builder_.select(when, value.value, builder_.constant(term.type(), 0)),
      builder_.first(test.fault, builder_.select(when, builder_.first(index.fault, value.fault), {}))};
}

Value Values::call(const Term& term, Scope& scope, ValueId guard) {
  std::vector<ValueId> arguments{builder_.both(guard, scope.wanted)};
  FaultValue fault;
  bool has_spans = false;
  for_each_operand(program_, term, [&](TermId operand, Role role) {
    if (role == Role::Stored) {
      const std::uint64_t binding = number_of(address(slot_of(operand), false, true));
      arguments.push_back(builder_.add({Code::Argument, program_[operand].header.type, binding}));
      has_spans = true;
    } else {
      const Value argument = lower(operand, scope, guard);
      arguments.push_back(argument.value);
      fault = builder_.first(fault, argument.fault);
    }
  });
  const ValueId made = builder_.add({Code::Call, term.type(), term.number, std::move(arguments)});
  const auto result = [&](Type type, std::uint64_t k) {
    return builder_.add({Code::Result, type, k, {made}});
  };
  if (has_spans) fault = builder_.first(fault, {result(Type::U64, 1), result(Type::I64, 2)});
  return {result(term.type(), 0), fault};
}

// A loop that can fault has the fault as two more fields of its state, and ends once it is set.
Value Values::loop(const Term& term, Scope& scope, ValueId guard) {
  const std::size_t count = term.header.fields;
  const auto named = term.as<operands::Loop>();
  std::vector<ValueId> parts;
  const auto append_state = [&](std::span<const TermId> fields, Scope& where, FaultValue fault) {
    for (const TermId field : fields) {
      const Value value = lower(field, where, guard);
      parts.push_back(value.value);
      fault = builder_.first(fault, value.fault);
    }
    if (term.faulty) append_values(parts, {builder_.spell_out(fault)});
  };

  append_state(named.init, scope, {});
  const std::uint64_t number = loop_count_++;
  std::vector<ValueId> state;
  state.reserve(parts.size());
  for (const ValueId init : parts) {
    state.push_back(
        builder_.add({Code::LoopState, kernel_[init].type, number, {}, static_cast<int>(state.size())}));
  }
  guard = builder_.both(guard, scope.wanted);
  // In `fold(0, n, s, [&](auto s, auto) { return s + f(x); })` the loop `f` is hoisted out, and must still
  // only run if this one takes a step.
  if (std::any_of(named.body.begin(), named.body.end(),
                  [&](TermId field) { return layout_.marks[field].loops; })) {
    Scope& start = open_trace(scope, term.header.detail, named.state, parts);
    const Value first_test = lower(named.condition, start, guard);
    if (!first_test.fault) guard = builder_.both(guard, first_test.value);
  }
  Scope& body = open_trace(scope, term.header.detail, named.state, state);
  const Value condition = lower(named.condition, body, guard);
  ValueId goes_on = condition.value;
  if (condition.fault) {
    goes_on = builder_.operation(
        Op::Or, {goes_on, builder_.operation(Op::Not, {builder_.is_clear(condition.fault)})});
  }
  if (term.faulty) goes_on = builder_.both(builder_.is_clear({state[count], state[count + 1]}), goes_on);
  parts.push_back(builder_.both(guard, goes_on));
  append_state(named.body, body, condition.fault);

  const ValueId made = builder_.add(
      {Code::Loop, Type::Bool, number, std::move(parts), 0, term.has(graph::Branch), term.has(graph::Brief)});
  if (!term.faulty) return {made};
  return {made,
          {builder_.add({Code::Result, Type::U64, count, {made}}),
           builder_.add({Code::Result, Type::I64, count + 1, {made}})}};
}

SlotId Values::slot_of(TermId term) const {
  const Home& home = layout_.storage.homes[term];
  return program_[term].kind() == Kind::Buffer ? home.input : home.value;
}

BindingId Values::address(SlotId slot, bool written, bool scattered) {
  support::require(slot != none, "a kernel takes from memory a term that has no slot");
  const Slot& own = layout_.storage.slots[slot];
  return builder_.bind(
      {.type = own.type, .slot = slot, .aligned = own.aligned, .written = written, .scattered = scattered});
}

Value Values::load(TermId term, const Scope& scope) {
  const Home& home = layout_.storage.homes[term];
  Value value{load_slot(home.value ? home.value : home.input, scope)};
  if (home.fault_code) value.fault = {load_slot(home.fault_code, scope), load_slot(home.fault_value, scope)};
  return value;
}

ValueId Values::load_slot(SlotId slot, const Scope& scope) {
  const std::uint64_t binding = number_of(address(slot, false, scope.shift != 0));
  const Type type = layout_.storage.slots[slot].type;
  if (scope.shift) return builder_.add({Code::Load, type, binding, {}, *scope.shift});
  return builder_.add({Code::Gather, type, binding, {scope.position, scope.wanted}, scope.access});
}

}  // namespace fusevec::plan
