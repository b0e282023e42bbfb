// The derivatives of reads, filters and scatters.

#include "derive/rules.hpp"
#include "graph/operands.hpp"
#include "ops/elementwise.hpp"
#include "ops/operator.hpp"

namespace fusevec::derive {
namespace {

constexpr std::string_view name = "grad";

/// If `index` is the position less a single value, as in a concat or a shift: that value.
Ref distance_behind(const Ref& index) {
  const Node& own = node(index);
  if (own.header.kind == Kind::Position) return integer_literal(0);
  return is_operation(index, Op::Subtract) && node(own.operands[0]).header.kind == Kind::Position &&
                 !is_array(own.operands[1])
             ? own.operands[1]
             : Ref{};
}

}  // namespace

Cotangent through_neighbour(const Node& neighbour, const Cotangent& cotangent) {
  const bool forward = (neighbour.header.flags & Forward) != 0;
  return pulled(
      cotangent,
      [&](const Ref& g) {
        const Length length = length_of(g);
        const Ref unread = forward ? is_first(length) : is_last(length),
                  reads_itself = forward ? is_last(length) : is_first(length);
        return only_where(negation(unread), make_neighbour(g, !forward)) + only_where(reads_itself, g);
      },
      Reach::Some);
}

Cotangent through_read(const Length& source, const Ref& index, const Ref& when, const Cotangent& cotangent) {
  // `live` holds the fault of a bad index.
  const Ref mask = cotangent.live ? cotangent.live & when : when;
  const auto pull = [&](const Ref& g) {
    const Ref position = make_position(source);
    if (!is_array(g)) return only_where(mask & equals(position, index), g);
    const Length length = length_of(g);
    if (const Ref distance = distance_behind(index)) {
      const Ref reader = position + distance;
      return make_read(only_where(mask, g), reader, in_range(reader, length_value(length)), AtMostOnce);
    }
    return make_scatter(make_broadcast(real_like(0, g), source, name), make_broadcast(index, length, name), g,
                        make_broadcast(mask, length, name), ScatterOp::Add);
  };
  return pulled(cotangent, pull, Reach::Some);
}

Cotangent through_compact(const Node& compact, const Cotangent& cotangent) {
  const operands::Compact<Ref> named{{compact.operands, 0}};
  const Length length = length_of(named.mask);
  const Type counter = counter_type(length);
  const Ref rank = named.rank ? named.rank
                              : convert(scan_by(Operator(Op::Add, counter, name).monoid(),
                                                {convert(named.mask, counter)}, length, name)
                                            .exclusive.front(),
                                        Type::I64);
  const auto pull = [&](const Ref& g) {
    // As the cotangent of `sum(filter(x, m))`, which needs no ranks.
    const Node& own = node(g);
    if (own.header.kind == Kind::Broadcast && !own.derivative && !is_array(own.operands.front()) &&
        node(own.operands.front()).open == 0)
      return only_where(named.mask, own.operands.front());
    return make_read(g, rank, named.mask, AtMostOnce);
  };
  Cotangent result = pulled(cotangent, pull, Reach::Some);
  result.by_choice = true;
  return result;
}

// The operations see to it that no two varying values are assigned to one place.
Cotangent through_scatter(const Node& scatter, bool to_base, const Cotangent& cotangent) {
  const operands::Scatter<Ref> named{{scatter.operands, 0}};
  const bool keeps_base =
      static_cast<ScatterOp>(scatter.header.detail) == ScatterOp::Add || (scatter.header.flags & Fills) != 0;
  if (keeps_base && to_base) return cotangent;
  const Length length = length_of(named.index);
  // In a chain of small writes, each link stores its part of the cotangent and then clears that in place.
  const bool stores = !keeps_base && (scatter.header.flags & FewWrites) != 0;
  const auto written = [&](const Ref& g) {
    Ref part = make_read(g, named.index, named.mask);
    if (!stores) return part;
    return make_scatter(make_undefined(type_of(g), length), make_position(length), std::move(part),
                        make_broadcast(bool_literal(true), length, name), ScatterOp::Assign, Fills);
  };
  const auto cleared = [&](const Ref& g) {
    const Ref zero = real_like(0, g);
    const Ref zeros = stores ? choose(bool_literal(true), zero, without_derivative(written(g))) : zero;
    return make_scatter(g, named.index, make_broadcast(zeros, length, name), named.mask, ScatterOp::Assign);
  };
  return to_base ? pulled(cotangent, cleared, Reach::Some) : pulled(cotangent, written, Reach::Some);
}

}  // namespace fusevec::derive
