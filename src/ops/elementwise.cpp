// Element-wise operations on every element type, in terms of the few types that Operation nodes take.

#include "ops/elementwise.hpp"

#include <fmt/core.h>

#include "graph/draft.hpp"
#include "ops/complex.hpp"
#include "ops/derivatives.hpp"
#include "ops/power.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

Ref narrow(Ref result, Type type) { return type_of(result) == Type::Bool ? result : convert(result, type); }

void require_applies(Op op, Type type) {
  if (!(is_float(type) ? info(op).float_code : info(op).integer_code).empty()) return;
  throw ValueError(fmt::format("{} does not take {}; cast the operands to {} type",
                               display_name(info(op).name), info(type).name,
                               is_float(type) ? "an integer" : "a floating"));
}

/// Before `op` is rewritten to other operations, so that a mismatch of lengths is reported under its name.
void match_arrays(Op op, std::initializer_list<Ref*> operands) {
  Fields all;
  for (const Ref* operand : operands) all.push_back(*operand);
  const std::optional<Length> common = common_length(all, info(op).name);
  for (Ref* operand : operands) {
    if (common && is_array(*operand))
      *operand = with_shape_of(make_broadcast(*operand, *common, info(op).name), node(*operand));
  }
}

/// The sum of two doubles, moved to its odd neighbour if it is inexact, so that it can be rounded again.
Ref sum_rounded_to_odd(const Ref& a, const Ref& b) {
  const Ref total = a + b;
  const Ref from_b = total - a;
  const Ref lost = (a - (total - from_b)) + (b - from_b);
  const Ref inexact = below(zero_literal(Type::F64), operation(Op::Abs, lost));
  const Ref too_far = inexact & differs(operation(Op::SignBit, lost), operation(Op::SignBit, total));
  const Ref truncated = bit_cast(total, Type::U64) - convert(too_far, Type::U64);
  return bit_cast(truncated | convert(inexact, Type::U64), Type::F64);
}

Ref next_half(const Ref& from, const Ref& toward) {
  const Ref a = widen(from);
  const Ref b = widen(toward);
  const Ref zero = zero_literal(Type::F32);
  const auto word = [](Index value) { return integer_literal(value, Type::U16); };
  const Ref outward = equals(below(a, b), below(zero, a));
  const Ref stepped = bit_cast(from, Type::U16) + choose(outward, word(1), word(-1));
  const Ref off_zero = choose(below(b, zero), word(0x8001), word(1));
  const Ref next = bit_cast(choose(equals(a, zero), off_zero, stepped), type_of(from));
  const Ref unordered = operation(Op::IsNan, a) | operation(Op::IsNan, b);
  return choose(unordered, convert(a + b, type_of(from)), choose(equals(a, b), toward, next));
}

}  // namespace

Ref argument(Type type, std::uint64_t bits) { return make_argument(type, bits); }
Ref literal(Type type, std::uint64_t bits) { return make_literal(type, bits); }
Ref length(const Ref& x) { return length_value(length_of(x)); }

Ref apply(Op op, Ref a) {
  const Type type = type_of(a);
  if (op == Op::Not) return negation(cast(std::move(a), Type::Bool));
  if (is_complex(type)) return complex_operation(op, a);
  if (op == Op::Real) return a;
  if (op == Op::Imag) return choose(bool_literal(true), zero_literal(type), std::move(a));
  if (is_half(type)) return narrow(apply(op, widen(std::move(a))), type);
  if (!is_float(type)) {
    if (op == Op::BitNot && type == Type::Bool) return negation(std::move(a));
    if (is_any(op, {Op::Floor, Op::Ceil, Op::Trunc, Op::Round, Op::Rint})) return a;
    if (is_any(op, {Op::IsNan, Op::IsInf, Op::IsFinite, Op::SignBit}))
      return operation(op, convert(std::move(a), Type::F32));
  }
  require_applies(op, type);
  return operation(op, std::move(a));
}

Ref apply(Op op, Ref a, Ref b) {
  broadcast_each(info(op).name, a, b);
  if (op == Op::And || op == Op::Or)
    return operation(op, cast(std::move(a), Type::Bool), cast(std::move(b), Type::Bool));
  const Type type = type_of(a);
  if (op == Op::Pow) {
    if (Ref power = whole_power(a, b)) return power;
  }
  if (is_complex(type) || op == Op::NextAfter) match_arrays(op, {&a, &b});
  if (is_complex(type)) return complex_operation(op, a, b);
  if (is_half(type)) {
    if (op == Op::NextAfter) return differentiated_as(next_half(a, b), a);
    // F32 has more than twice the digits, so rounding twice gives what rounding once would.
    Ref result = apply(op, widen(std::move(a)), widen(std::move(b)));
    return op == Op::MakeComplex ? result : narrow(std::move(result), type);
  }
  require_applies(op, type);
  return operation(op, std::move(a), std::move(b));
}

Ref apply(Op op, Ref a, Ref b, Ref c) {
  broadcast_each(info(op).name, a, b, c);
  if (op == Op::Select) return as_choice(choose(cast(std::move(a), Type::Bool), std::move(b), std::move(c)));
  const Type type = type_of(c);
  if (is_half(type)) match_arrays(op, {&a, &b, &c});
  if (is_complex(type)) return apply(Op::Add, apply(Op::Multiply, std::move(a), std::move(b)), std::move(c));
  if (is_half(type)) {
    const Ref product = cast(a, Type::F64) * cast(b, Type::F64), addend = cast(c, Type::F64);
    return cast(differentiated_as(sum_rounded_to_odd(product, addend), product + addend), type);
  }
  require_applies(op, type);
  return operation(op, std::move(a), std::move(b), std::move(c));
}

Ref conjugate(Ref a) {
  if (!is_complex(type_of(a))) return a;
  return operation(Op::MakeComplex, operation(Op::Real, a), -operation(Op::Imag, a));
}

Ref compare(Op op, Fields a, Fields b) {
  const std::size_t count = a.size();
  a = joined(std::move(a), b);
  broadcast_shapes(a, info(op).name);
  b = part(a, count, count);
  a.resize(count);
  Ref result = apply(op, a.back(), b.back());
  for (std::size_t i = a.size() - 1; i-- > 0;) {
    if (op == Op::Equal || op == Op::NotEqual) {
      result = operation(op == Op::Equal ? Op::BitAnd : Op::BitOr, apply(op, a[i], b[i]), result);
    } else {
      const Op strict = op == Op::Less || op == Op::LessEqual ? Op::Less : Op::Greater;
      result = apply(strict, a[i], b[i]) | (apply(Op::Equal, a[i], b[i]) & result);
    }
  }
  return result;
}

Fields zip(Fields fields) {
  check_record(fields);
  if (std::any_of(fields.begin(), fields.end(), is_array)) conform_shaped(fields, "zip");
  return fields;
}

Fields named(Fields x, std::string_view name) {
  for (std::size_t k = 0; k < x.size(); ++k)
    x[k] = with_name(
        x[k], std::make_shared<const std::string>(x.size() == 1 ? name : fmt::format("{}.{}", name, k)));
  return x;
}

Fields map(Fields arguments, Callable f) {
  return at_each(
      std::move(arguments), [f](Fields elements) { return call(f, std::move(elements)); }, "map");
}

}  // namespace fusevec::detail
