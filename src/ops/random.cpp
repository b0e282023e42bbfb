// Random numbers from Philox4x32-10. A block holds the draws of four positions, or two of 64 bits.

#include <fmt/core.h>

#include <cmath>

#include "ops/elementwise.hpp"
#include "ops/series.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// The key and the high half of the counter. The low half is a block's number.
struct Sequence {
  Ref key;
  Ref number;
};

Sequence sequence_of(RandomStream stream) {
  return {make_argument(Type::U64, stream.seed), make_argument(Type::U64, stream.number)};
}

// i and j fill the counter, so the stream goes into the key, scattered far from any seed that people choose.
Sequence sequence_of(RandomStream stream, const Ref& i) {
  std::uint64_t mixed = stream.number + 1;
  for (int round = 0; round < 3; ++round) {
    mixed *= 0x9e37'79b9'7f4a'7c15;
    mixed ^= mixed >> 32;
  }
  return {make_argument(Type::U64, stream.seed ^ mixed), convert(i, Type::U64)};
}

struct Block {
  Ref low;
  Ref high;
};

Block block_at(const Sequence& sequence, const Ref& number) {
  const Ref counter = convert(number, Type::U64);
  return {operation(Op::PhiloxLow, counter, sequence.number, sequence.key),
          operation(Op::PhiloxHigh, counter, sequence.number, sequence.key)};
}

Ref is_even(const Ref& position) { return equals(position & integer_literal(1), integer_literal(0)); }

/// The two 32-bit draws that `position` shares with its neighbour.
Block word_pair(const Sequence& sequence, const Ref& position) {
  const Block block = block_at(sequence, shifted_right(position, 2));
  const Ref pair = choose(below(position & integer_literal(3), integer_literal(2)), block.low, block.high);
  return {convert(pair, Type::U32), convert(shifted_right(pair, 32), Type::U32)};
}

/// The two draws, of 32 bits or if `wide` of 64, that `position` shares with its neighbour.
Block draw_pair(const Sequence& sequence, const Ref& position, bool wide) {
  return wide ? block_at(sequence, shifted_right(position, 1)) : word_pair(sequence, position);
}

Ref draw_bits(const Sequence& sequence, const Ref& position, bool wide) {
  const Block pair = draw_pair(sequence, position, wide);
  return choose(is_even(position), pair.low, pair.high);
}

Type working_type(Type type) { return type == Type::F64 ? Type::F64 : Type::F32; }

/// In [0, 1), from as many leading bits as `type` has digits, so that nothing rounds up to 1.
Ref unit_interval(const Ref& bits, Type type) {
  const int digits = type == Type::F64 ? 53 : type == Type::F32 ? 24 : type == Type::F16 ? 11 : 8;
  const Ref leading = shifted_right(bits, 8 * size_of(type_of(bits)) - digits);
  const Type working = working_type(type);
  return convert(convert(leading, working) * real_literal(std::ldexp(1.0, -digits), working), type);
}

Ref uniform_at(const Sequence& sequence, const Ref& position, Type type) {
  return unit_interval(draw_bits(sequence, position, type == Type::F64), type);
}

// Box-Muller: two neighbours share a radius and an angle.
Ref normal_at(const Sequence& sequence, const Ref& position, Type working) {
  const Block pair = draw_pair(sequence, position, working == Type::F64);
  const auto number = [working](double value) { return real_literal(value, working); };
  const Ref positive =
      (convert(pair.low, working) + number(0.5)) * number(working == Type::F64 ? 0x1p-64 : 0x1p-32);
  const Ref radius = operation(Op::Sqrt, number(-2) * series_log(positive));
  const CirclePoint direction = circle_point(unit_interval(pair.high, working));
  return radius * choose(is_even(position), direction.cosine, direction.sine);
}

Ref positions(const Ref& n, std::string_view name) { return make_position(checked_length(n, name)); }

Ref checked_parameter(Ref parameter, Ref ok, std::string_view name) {
  return guarded(std::move(parameter), std::move(ok), integer_literal(0),
                 integer_literal(operation_code(name)), FaultKind::RandomRange);
}

/// `low` as the working type, once it is known to be finite and below a finite `high`.
Ref checked_low(const Ref& low, const Ref& high) {
  const std::optional<double> first = host_real(low);
  const std::optional<double> last = host_real(high);
  if (!first || !last) {
    const Ref ok = apply(Op::Less, low, high) & apply(Op::IsFinite, low) & apply(Op::IsFinite, high);
    return checked_parameter(widen(low), ok, "uniform");
  }
  if (*first < *last && std::isfinite(*first) && std::isfinite(*last)) return widen(low);
  throw ValueError(fmt::format(
      "uniform: the range [{}, {}) is empty or not finite; pass finite ends with low < high", *first, *last));
}

Ref checked_stddev(const Ref& stddev) {
  const std::optional<double> known = host_real(stddev);
  Ref wide = widen(stddev);
  if (!known) return checked_parameter(wide, at_most(zero_literal(type_of(wide)), wide), "normal");
  if (*known >= 0) return wide;
  throw ValueError(fmt::format("normal: the stddev is {}; pass zero or more", *known));
}

}  // namespace

Ref random_uniform(RandomStream stream, Type type, Ref n) {
  return uniform_at(sequence_of(stream), positions(n, "uniform"), type);
}

Ref random_uniform(RandomStream stream, Ref n, Ref low, Ref high) {
  const Type type = type_of(low);
  const Type working = working_type(type);
  const Ref first = checked_low(low, high);
  const Ref last = widen(high);
  // A range wider than the largest number is worked at half scale.
  const Ref factor =
      choose(operation(Op::IsFinite, last - first), real_literal(1, working), real_literal(2, working));
  const Ref start = first / factor;
  const Ref value =
      (start + (last / factor - start) * random_uniform(stream, working, std::move(n))) * factor;
  return apply(Op::Minimum, convert(value, type), apply(Op::NextAfter, high, low));
}

Ref random_normal(RandomStream stream, Type type, Ref n) {
  return convert(normal_at(sequence_of(stream), positions(n, "normal"), working_type(type)), type);
}

Ref random_normal(RandomStream stream, Ref n, Ref mean, Ref stddev) {
  const Type type = type_of(mean);
  return convert(
      widen(mean) + checked_stddev(stddev) * random_normal(stream, working_type(type), std::move(n)), type);
}

Ref random_integers(RandomStream stream, Ref n, Ref low, Ref high) {
  const Type type = type_of(low);
  const Ref ok = below(low, high);
  if (host_integer(ok) == 0) {
    const auto text = [type](const Ref& x) {
      return is_signed(type) ? std::to_string(*host_integer(x)) : std::to_string(node(x).bits);
    };
    throw ValueError(
        fmt::format("integers: the range [{}, {}) is empty; pass low < high", text(low), text(high)));
  }
  const Ref start = convert(low, Type::U64);
  const Ref span = checked_parameter(convert(high, Type::U64) - start, ok, "integers");
  const Sequence sequence = sequence_of(stream);
  const Ref position = positions(n, "integers");
  // Scaling a fraction with at least twice the type's bits leaves a bias below 2^-32.
  Ref offset;
  if (size_of(type) < 8) {
    offset = operation(Op::MultiplyHigh, draw_bits(sequence, position, true), span);
  } else {
    const Block block = block_at(sequence, position);
    const Ref middle = block.high * span;
    const Ref carry = below(middle + operation(Op::MultiplyHigh, block.low, span), middle);
    offset = operation(Op::MultiplyHigh, block.high, span) + convert(carry, Type::U64);
  }
  Ref result = convert(start + offset, type);
  const Interval first = node(low).interval;
  const Interval last = node(high).interval;
  const bool known = is_host_number(ok) && first.low == first.high && last.low == last.high;
  return known ? within(result, {first.low, last.low - 1}) : result;
}

Ref draw_uniform(RandomStream stream, Type type, Ref i, Ref j) {
  broadcast_each("uniform", i, j);
  return uniform_at(sequence_of(stream, i), convert(std::move(j), Type::I64), type);
}

Ref draw_normal(RandomStream stream, Type type, Ref i, Ref j) {
  broadcast_each("normal", i, j);
  return convert(normal_at(sequence_of(stream, i), convert(std::move(j), Type::I64), working_type(type)),
                 type);
}

}  // namespace fusevec::detail
