// A concat of a few parts is fused: each element tests every part. More are written one after another.
//
// So that `e = concat(e, x)` in a loop does not nest ever deeper, a concat takes its largest operand apart
// if that is a concat too. To keep each such step short, it gathers many small pieces into one, as a binary
// counter carries: a piece is only gathered again with as many others.

#include <algorithm>
#include <numeric>
#include <span>

#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// A record of arrays.
using Piece = Fields;
using Pieces = std::vector<Piece>;

Piece operand_of(const Piece& piece, std::size_t k) {
  return for_fields(piece, [k](const Ref& field) { return node(field).operands[k]; });
}

bool is_written(const Piece& whole) { return node(whole.front()).header.kind == Kind::Scatter; }

/// How many parts one concat has joined into all the fields of `piece`; else 1.
std::size_t weight_of(const Piece& piece) {
  const auto same_concat = [&, wiring = std::size_t{is_written(piece) ? 1U : 0U}](const Ref& field) {
    return joined_parts(field) != 0 && node(field).header.kind == node(piece.front()).header.kind &&
           node(field).operands[wiring] == node(piece.front()).operands[wiring];
  };
  return std::all_of(piece.begin(), piece.end(), same_concat) ? joined_parts(piece.front()) : 1;
}

std::size_t total_weight(std::span<const Piece> pieces) {
  return std::transform_reduce(pieces.begin(), pieces.end(), std::size_t{0}, std::plus<>{}, weight_of);
}

Piece with_weight(Piece piece, std::size_t weight) {
  return for_fields(std::move(piece),
                    [weight](const Ref& field) { return with_joined_parts(field, weight); });
}

Piece fused(const Pieces& pieces) {
  std::vector<Length> ends{length_of(pieces.front().front())};
  for (std::size_t i = 1; i < pieces.size(); ++i)
    ends.push_back(add_lengths(ends.back(), length_of(pieces[i].front()), "concat"));
  const Ref position = make_position(ends.back());
  Piece whole;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Ref local = i == 0 ? position : position - length_value(ends[i - 1]);
    const Ref inside = in_range(local, length(pieces[i].front()));
    Piece elements = read(pieces[i], local, inside, AtMostOnce);
    whole = i == 0 ? std::move(elements) : choose(inside, std::move(elements), whole);
  }
  return whole;
}

/// Has one small kernel store those of `ends` that depend on data. Otherwise the kernel of each piece would
/// add up the lengths before it, and so differ from all the others.
void store_on_device(std::span<Length> ends) {
  if (!ends.back().device) return;
  const Length size{.bound = most_fused_parts};
  const Ref position = make_position(size);
  const auto number = [&](const Length& end) { return &end - ends.data(); };
  Ref values = position;
  for (const Length& end : ends)
    values = choose(equals(position, integer_literal(number(end))), length_value(end), values);
  const Ref table = make_scatter(make_undefined(Type::I64, size), position, values,
                                 make_broadcast(bool_literal(true), size, "concat"), ScatterOp::Assign);
  for (Length& end : ends) {
    if (end.device)
      end = bounded_length(make_read(table, integer_argument(number(end)), bool_literal(true)), end.bound,
                           end.inherited);
  }
}

Piece written(const Pieces& pieces) {
  std::vector<Length> ends{{.bound = 0}};
  for (std::size_t first = 0; first < pieces.size(); first += most_fused_parts) {
    const std::size_t count = std::min(most_fused_parts, pieces.size() - first);
    for (const Piece& piece : std::span(pieces).subspan(first, count))
      ends.push_back(add_lengths(ends.back(), length_of(piece.front()), "concat"));
    store_on_device(std::span(ends).last(count));
  }
  const Length& total = ends.back();
  Piece whole =
      for_fields(pieces.front(), [&](const Ref& field) { return make_undefined(type_of(field), total); });
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Length own = length_of(pieces[i].front());
    const Ref begin = length_value(ends[i]);
    // A total past the limit is a fault, and leaves less room than the pieces need.
    const Ref fits = total.bound < max_length ? bool_literal(true)
                                              : at_most(begin + length_value(own), length_value(total));
    const Ref index = begin + make_position(own);
    const Ref mask = make_broadcast(fits, own, "concat");
    const Piece values = broadcast(pieces[i], own, "concat");
    for (std::size_t k = 0; k < whole.size(); ++k)
      whole[k] = make_scatter(std::move(whole[k]), index, values[k], mask, ScatterOp::Assign, Fills);
  }
  return whole;
}

/// Undoes `fused` or `written`. Gives nothing if there are more than `most` pieces.
Pieces taken_apart(Piece whole, std::size_t most) {
  Pieces pieces;
  const bool scatters = is_written(whole);
  const Kind link = node(whole.front()).header.kind;
  while (node(whole.front()).header.kind == link) {
    if (pieces.size() == most) return {};
    pieces.push_back(scatters ? operand_of(whole, 2) : operand_of(operand_of(whole, 1), 0));
    whole = operand_of(whole, scatters ? 0 : 2);
  }
  if (!scatters) pieces.push_back(operand_of(whole, 0));
  std::reverse(pieces.begin(), pieces.end());
  return pieces;
}

/// Joins the parts in `pieces` afresh, but for a piece at either end that outweighs those between.
Pieces gathered(const Pieces& pieces) {
  std::span<const Piece> middle = pieces;
  std::size_t weight = total_weight(middle);
  while (middle.size() > 2) {
    const bool first = weight_of(middle.front()) >= weight_of(middle.back());
    const std::size_t heavier = weight_of(first ? middle.front() : middle.back());
    if (2 * heavier <= weight) break;
    weight -= heavier;
    middle = middle.subspan(first ? 1 : 0, middle.size() - 1);
  }
  Pieces parts;
  for (Pieces pending(middle.rbegin(), middle.rend()); !pending.empty();) {
    Piece piece = std::move(pending.back());
    pending.pop_back();
    if (weight_of(piece) == 1) {
      parts.push_back(std::move(piece));
    } else {
      const Pieces inner = taken_apart(std::move(piece), weight);
      pending.insert(pending.end(), inner.rbegin(), inner.rend());
    }
  }
  Pieces result(pieces.data(), middle.data());
  result.push_back(with_weight(written(parts), weight));
  result.insert(result.end(), middle.data() + middle.size(), pieces.data() + pieces.size());
  return result;
}

}  // namespace

Fields concat(std::vector<Fields> parts) {
  if (parts.empty()) throw ValueError("concat: there are no arrays to join; pass at least one");
  for (Piece& part : parts) conform(part, "concat");
  if (parts.size() == 1) return std::move(parts.front());

  const auto lighter = [](const Piece& a, const Piece& b) { return weight_of(a) < weight_of(b); };
  const Piece* heaviest = &*std::max_element(parts.begin(), parts.end(), lighter);
  Pieces pieces;
  for (Piece& part : parts) {
    const bool is_concat = weight_of(part) > 1;
    if (is_concat && &part != heaviest) {
      // Left whole for good, or `e = concat(e, e)` would double the pieces at each step.
      pieces.push_back(with_weight(std::move(part), 0));
      continue;
    }
    const Pieces inner = is_concat ? taken_apart(part, most_fused_parts) : Pieces{};
    pieces.insert(pieces.end(), inner.begin(), inner.end());
    if (inner.empty()) pieces.push_back(std::move(part));
  }
  if (pieces.size() > most_fused_parts) pieces = gathered(pieces);
  if (pieces.size() == 1) return std::move(pieces.front());
  const std::size_t weight = total_weight(pieces);
  return with_weight(weight > most_fused_parts ? written(pieces) : fused(pieces), weight);
}

}  // namespace fusevec::detail
