// Reverse-mode differentiation: one walk back over the nodes that vary, which builds ordinary nodes.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "derive/rules.hpp"
#include "fusevec/detail/libraries.hpp"
#include "graph/operands.hpp"
#include "graph/trace.hpp"
#include "ops/shapes.hpp"

namespace fusevec::derive {
namespace {

constexpr std::string_view name = "grad";

bool has_note(const Node& own) { return own.derivative && !own.derivative->inputs.empty(); }

/// The operands, or the inputs of its note, that a derivative can pass to.
std::span<const Ref> inputs_of(const Node& own) {
  if (has_note(own)) return own.derivative->inputs;
  const bool first_only = is_any(own.header.kind, {Kind::Check, Kind::View, Kind::Read, Kind::Compact});
  return std::span(own.operands).first(first_only ? 1 : own.operands.size());
}

/// Whether it only steps as its operands move. Integers that are the bits of a float do not count as such.
bool is_piecewise_constant(const Node& own, bool has_varying_integer) {
  const Type type = own.header.type;
  if (own.header.fields != 0) return false;
  if (type == Type::Bool) return true;
  if (own.header.kind != Kind::Operation) return is_integer(type) && !has_varying_integer;
  const auto op = static_cast<Op>(own.header.detail);
  return is_any(op, {Op::Floor, Op::Ceil, Op::Trunc, Op::Round, Op::Rint}) ||
         (is_integer(type) && op != Op::BitCast && !has_varying_integer);
}

[[noreturn]] void refuse(const Node& own) {
  const Node& maker = own.header.kind == Kind::Field ? node(own.operands.front()) : own;
  const std::string what =
      maker.header.kind == Kind::Loop   ? fmt::format("the loop of {}", maker.operation)
      : maker.header.kind == Kind::Call ? "a function of CUDA text"
      : has(maker.header.kind, Boundary)
          ? fmt::format(
                "{} with this operator, only with +, *, minimum or maximum on real numbers, and + on "
                "complex ones",
                maker.operation)
          : "bit_cast";
  throw ValueError(
      fmt::format("grad: there is no derivative through {}; write it with other operations, or wrap it in "
                  "fv::stop_gradient",
                  what));
}

bool is_scatter_into_zeros(const Node& own) {
  if (own.header.kind != Kind::Scatter || static_cast<ScatterOp>(own.header.detail) != ScatterOp::Add)
    return false;
  const Node& base = node(own.operands.front());
  return base.header.kind == Kind::Broadcast && !base.derivative && host_real(base.operands.front()) == 0.0;
}

Ref added(const Ref& a, const Ref& b) {
  if (is_scatter_into_zeros(node(b))) {
    const operands::Scatter<Ref> named{{node(b).operands, 0}};
    return make_scatter(a, named.index, named.value, named.mask, ScatterOp::Add);
  }
  return by_parts([](const Ref& x, const Ref& y) { return x + y; }, a, b);
}

Cotangent merged(const Cotangent& a, const Cotangent& b) {
  Cotangent both{added(a.value, b.value), {}, a.by_choice || b.by_choice};
  if (a.weights && b.weights) {
    both.weights = added(a.weights, b.weights);
    both.live = differs(both.weights, zero_literal(Type::F32));
  } else if (a.live && b.live) {
    both.live = a.live == b.live ? a.live : a.live | b.live;
  }
  return both;
}

/// `x` with that length. Two that depend on data may differ, which is a fault, but must read nothing stray.
Ref fitted(const Ref& x, const Length& length) {
  if (!is_array(x)) return make_broadcast(x, length, name);
  const Length own = length_of(x);
  if (own.bound == length.bound && own.device == length.device) return x;
  const Ref position = make_position(length);
  return make_read(x, position, in_range(position, length_value(own)), AtMostOnce);
}

class Backward {
 public:
  explicit Backward(const Fields& variables) {
    for (const Ref& variable : variables) leaves_[node(variable).derivative.get()] = {};
  }

  void run(const Ref& result, const Ref& cotangent) {
    find_varying(result);
    pass(result, {cotangent});
    for (auto each = order_.rbegin(); each != order_.rend(); ++each) {
      const Cotangent own = std::exchange(states_[&node(*each)].cotangent, {});
      if (own.value) pull(*each, own);
    }
  }

  Ref gradient(const Ref& variable) const {
    const Type type = type_of(variable);
    const Ref& found = leaves_.at(node(variable).derivative.get()).value;
    Ref value = found ? detail::cast(found, type) : zero_literal(type);
    // One that reads no memory, as that of `sum`, takes its length and its device from the variable.
    if (node(value).place != node(variable).place || !found)
      value = choose(bool_literal(true), std::move(value), node(variable).operands.front());
    return is_array(variable) ? with_shape_of(std::move(value), node(variable)) : value;
  }

 private:
  struct State {
    bool varies = false;
    bool holds_bits = false;  ///< It varies as an integer, or has such an operand and several results.
    Cotangent cotangent;
  };

  State state_of(const Ref& x) const {
    const auto found = states_.find(&node(x));
    return found == states_.end() ? State{} : State{found->second.varies, found->second.holds_bits};
  }
  bool is_leaf(const Node& own) const { return leaves_.contains(own.derivative.get()); }

  void find_varying(const Ref& result) {
    std::vector<std::pair<Ref, std::size_t>> stack;
    const auto visit = [&](const Ref& x) {
      if ((node(x).below & Variable) != 0 && states_.try_emplace(&node(x)).second) stack.emplace_back(x, 0);
    };
    for (visit(result); !stack.empty();) {
      const Node& own = node(stack.back().first);
      const std::span<const Ref> inputs = is_leaf(own) ? std::span<const Ref>{} : inputs_of(own);
      if (const std::size_t next = stack.back().second++; next < inputs.size()) {
        visit(inputs[next]);
        continue;
      }
      const auto any_input = [&](bool State::*flag) {
        return std::ranges::any_of(inputs, [&](const Ref& x) { return state_of(x).*flag; });
      };
      const bool bits = any_input(&State::holds_bits);
      State& state = states_[&own];
      state.varies = is_leaf(own) || (any_input(&State::varies) && !is_piecewise_constant(own, bits));
      state.holds_bits = state.varies && (own.header.fields != 0 ? bits : is_integer(own.header.type));
      if (state.varies) order_.push_back(stack.back().first);
      stack.pop_back();
    }
  }

  /// Whether a callable within the function computed it for each element of an array.
  bool is_per_element(const Ref& x) const { return node(x).open >> outer_traces_ != 0; }

  /// Adds to the cotangent of `x`.
  void pass(const Ref& x, Cotangent g) {
    if (!state_of(x).varies) return;
    const Ref live = g.live;
    if (is_array(x) || is_per_element(x)) {
      const Length length = length_of(is_array(x) ? x : g.value);
      g.value = fitted(g.value, length);
      if (g.live) g.live = fitted(g.live, length);
    } else if (is_array(g.value)) {
      g.value = detail::sum(std::move(g.value));
      if (g.live && is_array(g.live)) g.live = detail::any(std::move(g.live));
    }
    if (g.live != live) g.weights = {};
    Cotangent& total = is_leaf(node(x)) ? leaves_[node(x).derivative.get()] : states_[&node(x)].cotangent;
    if (total.value) g = merged(total, g);
    // A second derivative must drop the same elements.
    if (g.by_choice && g.live && Tape::is_nested()) g.value = as_choice(std::move(g.value));
    total = std::move(g);
  }

  void pull(const Ref& x, const Cotangent& g) {
    const Node& own = node(x);
    if (has_note(own)) {
      const Derivative& note = *own.derivative;
      const std::vector<Cotangent> each = note.pull ? note.pull(x, g) : std::vector{g};
      for (std::size_t k = 0; k < each.size(); ++k) pass(note.inputs[k], each[k]);
      return;
    }
    const auto value_of = [&](const Ref& operand) {
      return is_per_element(operand) ? array_of_elements(operand, length_of(g.value)) : operand;
    };
    const Ref& source = own.operands.front();
    switch (own.header.kind) {
      case Kind::Broadcast:
      case Kind::Sorted:
      case Kind::Either:
      case Kind::Element: return pass(source, g);
      case Kind::Operation: return pull_operation(own, for_fields(own.operands, value_of), value_of(x), g);
      case Kind::Check: {
        const Fields all = for_fields(own.operands, value_of);
        const operands::Check<Ref> check{{all, 0}};
        const Ref ok = make_check(check.ok, check.ok, check.value, check.limit,
                                  static_cast<FaultKind>(own.header.detail));
        return pass(source, {g.value, g.live ? and_then(g.live, ok) : ok, g.by_choice});
      }
      case Kind::View: return pass(source, through_view(own, g));
      case Kind::Neighbour: return pass(source, through_neighbour(own, g));
      case Kind::Read: {
        const operands::Read<Ref> read{{own.operands, 0}};
        return pass(source, through_read(length_of(source), value_of(read.index), value_of(read.when), g));
      }
      case Kind::Compact: return pass(source, through_compact(own, g));
      case Kind::Scatter:
        pass(source, through_scatter(own, true, g));
        return pass(operands::Scatter<Ref>{{own.operands, 0}}.value, through_scatter(own, false, g));
      default: refuse(own);
    }
  }

  void pull_operation(const Node& own, const Fields& values, const Ref& result, const Cotangent& g) {
    const auto op = static_cast<Op>(own.header.detail);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (!state_of(own.operands[k]).varies) continue;
      if (op == Op::BitCast || is_integer(type_of(values[k]))) refuse(own);
      pass(own.operands[k], through_operation(op, k, values, result, g));
    }
  }

  const int outer_traces_ = Trace::open_count();
  std::unordered_map<const Derivative*, Cotangent> leaves_;
  std::unordered_map<const Node*, State> states_;
  Fields order_;  // what varies, operands first
};

/// The user's cotangent, which may be null for 1, as a Cotangent's value.
Ref seed_for(const Ref& result, Ref cotangent) {
  const Type type = is_half(type_of(result)) ? Type::F32 : type_of(result);
  const auto form = [](const Ref& x) { return is_array(x) ? form_of(x) : Form{{}, {.bound = 1}}; };
  const Form wanted = form(result);
  if (!cotangent) {
    if (wanted.rank() == 0) return real_literal(1, type);
    throw ShapeError(
        fmt::format("grad: the function gives the shape {}, not one value; reduce it, as by sum, "
                    "or use vjp",
                    text_of(wanted)));
  }
  const Form given = form(cotangent);
  const int first = wanted.length.device || given.length.device ? 1 : 0;
  if (given.rank() != wanted.rank() ||
      !std::equal(given.extents.begin() + first, given.extents.end(), wanted.extents.begin() + first))
    refuse_shapes("vjp", wanted, given, "of the function's result and of the cotangent must be equal");
  cotangent = detail::cast(std::move(cotangent), type);
  if (!is_array(cotangent) || !is_array(result)) return cotangent;
  return make_broadcast(cotangent, match_lengths(wanted.length, given.length, "vjp"), "vjp");
}

}  // namespace
}  // namespace fusevec::derive

namespace fusevec::detail {

Fields differentiate(Fields arguments, Callable f, Ref cotangent) {
  graph::Tape tape;
  for (Ref& argument : arguments) argument = tape.variable(std::move(argument));
  Fields results = f(arguments);
  derive::Backward backward(arguments);
  backward.run(results.front(), derive::seed_for(results.front(), std::move(cotangent)));
  for (const Ref& argument : arguments) results.push_back(backward.gradient(argument));
  // Or a later `grad` that captures them would walk all that they were made from.
  return graph::Tape::is_nested() ? results : stop_gradient(std::move(results));
}

Fields stop_gradient(Fields x) { return ops::for_fields(std::move(x), graph::without_derivative); }

}  // namespace fusevec::detail
