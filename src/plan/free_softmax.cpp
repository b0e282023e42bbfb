#include "plan/free_softmax.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "graph/fault.hpp"
#include "plan/rewriter.hpp"

namespace fusevec::plan {
namespace {

/// The array that `result` reduces by `op` alone, or none.
TermId reduced_by(const Program& program, const Term& result, Op op) {
  if (result.kind() != Kind::Field) return none;
  const Term& reduce = program[result.source()];
  if (reduce.kind() != Kind::Reduce || reduce.header.fields != 1) return none;
  const auto reduction = reduce.as<operands::Reduction>();
  const Term& combined = program[reduction.combined.front()];
  return combined.is(op) && std::ranges::equal(combined.operands, reduction.parameters)
             ? reduction.items.front()
             : none;
}

/// A total that stands for `sum * exp(reference)`.
struct ScaledSum {
  TermId reference, sum;
};

class RescaledSum {
 public:
  RescaledSum(Type type, std::uint16_t depth, Rewriter& out) : type_(type), depth_(depth), out_(out) {}

  TermId sum_of_exponentials(TermId x, DomainId domain, TermId maximum) {
    const ScaledSum a{parameter(), parameter()}, b{parameter(), parameter()}, both = combine(a, b);
    const TermId ones = out_.add({{Kind::Broadcast, type_}, {number(1)}, domain});
    const TermId reduce = out_.add({{Kind::Reduce, type_, graph::Commutative, false, depth_, 2},
                                    {x, ones, number(-std::numeric_limits<double>::infinity()), number(0),
                                     a.reference, a.sum, b.reference, b.sum, both.reference, both.sum}});
    const ScaledSum total{field(reduce, 0), field(reduce, 1)};
    // An infinite maximum gives NaN, as it does in the sum as written, unless there are no elements.
    const TermId scale = apply(Op::Exp, {apply(Op::Subtract, {total.reference, maximum})});
    return apply(Op::Select, {apply(Op::Equal, {total.sum, number(0)}), total.sum,
                              apply(Op::Multiply, {total.sum, scale})});
  }

 private:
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
  TermId number(double value) {
    return out_.literal(type_, type_ == Type::F32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                                  : std::bit_cast<std::uint64_t>(value));
  }
  TermId parameter() { return out_.add({{Kind::Parameter, type_, 0, false, depth_}}); }
  TermId field(TermId reduce, std::uint16_t which) {
    return out_.add({{Kind::Field, type_, 0, false, which}, {reduce}});
  }

  Type type_;
  std::uint16_t depth_;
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

TermId add_rescaled(Rewriter& out, Term term) {
  const Program& program = out.program();
  const TermId summed = reduced_by(program, term, Op::Add);
  if (!summed || !out[summed].is(Op::Exp) || !out[out[summed].source()].is(Op::Subtract))
    return out.add(std::move(term));
  const std::vector<TermId>& difference = out[out[summed].source()].operands;
  const TermId x = difference.front(), maximum = unchecked(program, difference.back());
  if (reduced_by(program, out[maximum], Op::Maximum) != x) return out.add(std::move(term));
  return RescaledSum(term.type(), out[term.source()].header.detail, out)
      .sum_of_exponentials(x, out[x].domain, maximum);
}

}  // namespace

Program free_softmax(Program program) {
  const auto is_exp = [](const Term& term) { return term.is(Op::Exp); };
  if (!program.has(Kind::Reduce) || std::none_of(program.terms.begin(), program.terms.end(), is_exp))
    return program;
  Rewriter out;
  return out.rewrite(program, [&](Term term) { return add_rescaled(out, std::move(term)); });
}

}  // namespace fusevec::plan
