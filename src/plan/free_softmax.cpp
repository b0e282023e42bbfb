#include "plan/free_softmax.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "graph/fault.hpp"
#include "plan/rewriter.hpp"

namespace fusevec::plan {
namespace {

/// The array that `result` reduces by `op` alone, in a boundary of that kind, or none.
TermId reduced_by(const Program& program, const Term& result, Op op, Kind kind) {
  if (result.kind() != Kind::Field) return none;
  const Term& reduce = program[result.source()];
  if (reduce.kind() != kind || reduce.header.fields != 1) return none;
  const auto reduction = reduce.as<operands::Reduction>();
  const Term& combined = program[reduction.combined.front()];
  return combined.is(op) && std::ranges::equal(combined.operands, reduction.parameters)
             ? reduction.items.front()
             : none;
}

/// The totals of the pieces of long rows, if `result` totals those by `op`. Shorter rows are read once as it
/// is.
TermId pieces_of(const Program& program, const Term& result, Op op) {
  const TermId pieces = reduced_by(program, result, op, Kind::ReduceAlong);
  if (!pieces || !reduced_by(program, program[pieces], op, Kind::ReduceAlong)) return none;
  const Term &first = program[program[pieces].source()], &second = program[result.source()];
  const bool of_rows = !is_down_columns(program, first) && !is_down_columns(program, second);
  return of_rows && is_huge(program[first.as<operands::Along>().length]) ? pieces : none;
}

/// A total that stands for `sum * exp(reference)`.
struct ScaledSum {
  TermId reference, sum;
};

class RescaledSum {
 public:
  RescaledSum(Type type, Rewriter& out) : type_(type), out_(out) {}

  /// What stands for the Field `sum`, of a whole array.
  TermId of_array(const Term& sum, TermId x, TermId maximum) {
    const ScaledSum total =
        reduced_as(sum, {x, out_.add({{Kind::Broadcast, type_}, {number(1)}, out_[x].domain})});
    // An infinite maximum gives NaN, as it does in the sum as written, unless there are no elements.
    return apply(Op::Select, {apply(Op::Equal, {total.sum, number(0)}), total.sum, rescaled(total, maximum)});
  }

  /// The same of long rows. Each piece goes by its own maximum, which its kernel has at hand.
  TermId of_rows(const Term& sum, TermId x, TermId maximum) {
    const TermId maxima = out_[out_[maximum].source()].source();
    const TermId own = spread(maxima, out_[sum.source()].as<operands::Along>().length, out_[x].domain);
    const TermId reference = apply(Op::Select, {apply(Op::Equal, {own, lowest()}), number(0), own});
    Term field = out_[out_[sum.source()].source()], reduce = out_[field.source()];
    reduce.operands.front() = apply(Op::Exp, {apply(Op::Subtract, {x, reference})});
    field.operands = {out_.add(std::move(reduce))};
    return rescaled(reduced_as(sum, {maxima, out_.add(std::move(field))}), maximum);
  }

 private:
  TermId spread(TermId totals, TermId pieces, DomainId domain) {
    const TermId length = out_[out_[totals].source()].as<operands::Along>().length;
    const TermId position = out_.add({{Kind::Position, Type::I64, 0, true}, {}, domain});
    const TermId first = apply(Op::Multiply, {apply(Op::Divide, {position, length}), pieces});
    const TermId piece =
        apply(Op::Divide, {apply(Op::Modulo, {position, length}), out_.literal(Type::I64, graph::long_line)});
    return out_.add({{Kind::Read, type_, graph::Spreads, true},
                     {totals, apply(Op::Add, {first, piece}), out_.literal(Type::Bool, 1)},
                     domain});
  }

  TermId rescaled(ScaledSum total, TermId maximum) {
    return apply(Op::Multiply,
                 {total.sum, apply(Op::Exp, {apply(Op::Subtract, {total.reference, maximum})})});
  }

  ScaledSum reduced_as(Term field, ScaledSum items) {
    Term reduce = out_[field.source()];
    const auto parameter = [&] {
      return out_.add({{Kind::Parameter, type_, 0, false, reduce.header.detail}});
    };
    const ScaledSum a{parameter(), parameter()}, b{parameter(), parameter()}, both = combine(a, b);
    const auto lines = reduce.operands.erase(reduce.operands.begin(), reduce.operands.begin() + 5);
    reduce.operands.insert(lines, {items.reference, items.sum, lowest(), number(0), a.reference, a.sum,
                                   b.reference, b.sum, both.reference, both.sum});
    reduce.header.fields = 2;
    field.operands = {out_.add(std::move(reduce))};
    const TermId reference = out_.add(field);
    field.header.detail = 1;
    return {reference, out_.add(std::move(field))};
  }

  // The reference moves only for one that is clearly higher. Following every rise of sorted input would round
  // the sum again at each element.
  ScaledSum combine(ScaledSum a, ScaledSum b) {
    const TermId rise = apply(Op::Select, {apply(Op::Equal, {a.reference, b.reference}), number(0),
                                           apply(Op::Subtract, {b.reference, a.reference})});
    const TermId moves = apply(Op::Greater, {rise, number(1)});
    const auto pick = [&](TermId if_moves, TermId otherwise) {
      return apply(Op::Select, {moves, if_moves, otherwise});
    };
    const TermId scale = apply(Op::Exp, {pick(apply(Op::Negate, {rise}), rise)});
    return {pick(b.reference, a.reference),
            apply(Op::Add, {pick(b.sum, a.sum), apply(Op::Multiply, {pick(a.sum, b.sum), scale})})};
  }

  TermId apply(Op op, std::vector<TermId> operands) { return out_.operation(op, std::move(operands)); }
  TermId lowest() { return number(-std::numeric_limits<double>::infinity()); }
  TermId number(double value) {
    return out_.literal(type_, type_ == Type::F32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                                  : std::bit_cast<std::uint64_t>(value));
  }

  Type type_;
  Rewriter& out_;
};

/// `max` checks that there are elements. Without any, nothing is subtracted from them either.
TermId unchecked(const Program& program, TermId maximum) {
  const auto wraps = [](const Term& term) {
    const auto empty = static_cast<std::uint16_t>(graph::FaultKind::EmptyExtreme);
    return term.kind() == Kind::Broadcast || (term.kind() == Kind::Check && term.header.detail == empty);
  };
  while (wraps(program[maximum])) maximum = program[maximum].source();
  return maximum;
}

/// The operands of `exp(x - reference)`, or none.
std::pair<TermId, TermId> exponent_of(const Program& program, TermId summed) {
  if (!summed || !program[summed].is(Op::Exp) || !program[program[summed].source()].is(Op::Subtract))
    return {};
  const std::vector<TermId>& difference = program[program[summed].source()].operands;
  return {difference.front(), difference.back()};
}

TermId freed_in_array(Rewriter& out, const Term& sum) {
  const Program& program = out.program();
  const auto [x, reference] = exponent_of(program, reduced_by(program, sum, Op::Add, Kind::Reduce));
  if (!x) return none;
  const TermId maximum = unchecked(program, reference);
  if (reduced_by(program, out[maximum], Op::Maximum, Kind::Reduce) != x) return none;
  return RescaledSum(sum.type(), out).of_array(sum, x, maximum);
}

TermId freed_in_rows(Rewriter& out, const Term& sum) {
  const Program& program = out.program();
  const TermId sums = pieces_of(program, sum, Op::Add);
  if (!sums) return none;
  const Term& walk = out[out[sums].source()];
  const auto [x, reference] = exponent_of(program, walk.source());
  if (!x || out[reference].kind() != Kind::View || !spreads(out[reference])) return none;
  const TermId maximum = out[reference].source(), maxima = pieces_of(program, out[maximum], Op::Maximum);
  if (!maxima) return none;
  const Term& other = out[out[maxima].source()];
  const TermId length = walk.as<operands::Along>().length;
  const bool same_rows = other.as<operands::Along>().length == length &&
                         spread_length(program, out[reference]) == length &&
                         out[maxima].domain == out[sums].domain && out[maximum].domain == sum.domain;
  return other.source() == x && same_rows ? RescaledSum(sum.type(), out).of_rows(sum, x, maximum) : none;
}

TermId add_rescaled(Rewriter& out, Term term) {
  const TermId freed = term.domain ? freed_in_rows(out, term) : freed_in_array(out, term);
  return freed ? freed : out.add(std::move(term));
}

}  // namespace

Program free_softmax(Program program) {
  const auto is_exp = [](const Term& term) { return term.is(Op::Exp); };
  const bool reduces = program.has(Kind::Reduce) || program.has(Kind::ReduceAlong);
  if (!reduces || std::none_of(program.terms.begin(), program.terms.end(), is_exp)) return program;
  Rewriter out;
  return out.rewrite(program, [&](Term term) { return add_rescaled(out, std::move(term)); });
}

}  // namespace fusevec::plan
