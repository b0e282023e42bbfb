// The builders of leaves, element-wise nodes and reads.

#include "graph/build.hpp"

#include <algorithm>
#include <string>

#include "graph/constant.hpp"
#include "graph/draft.hpp"
#include "graph/interval.hpp"
#include "graph/length.hpp"
#include "graph/text_function.hpp"
#include "support/internal_error.hpp"

namespace fusevec::graph {
namespace {

Ref make_number(Kind kind, Type type, std::uint64_t bits) {
  Node* fresh = draft(kind, type).release();
  Ref number(fresh);
  fresh->bits = bits;
  const std::optional<Index> value = host_integer(number);
  if (value && (*value >= 0 || is_signed(type))) fresh->interval = {*value, *value};
  return number;
}

Type result_type(Op op, Type operand) {
  if (op == Op::MakeComplex) return operand == Type::F32 ? Type::C64 : Type::C128;
  if (op == Op::Real || op == Op::Imag) return part_type(operand);
  return info(op).result == ResultRule::Bool ? Type::Bool : operand;
}

Ref make_operation(Op op, Type type, Fields operands) {
  const std::string_view name = info(op).name;
  if (operands.size() > 1 && type_of(operands.back()) != type_of(operands[operands.size() - 2])) {
    support::internal_error(std::string(name) + " was built of two types");
  }
  if (is_host_number(operands.front())) {
    if (Ref folded = fold_constants(op, type, operands)) return folded;
  }
  Draft fresh = draft(Kind::Operation, type, std::move(operands));
  fresh->header.detail = static_cast<std::uint16_t>(op);
  if (is_integer(type)) fresh->interval = interval_of(op, type, fresh->operands);
  for (const Ref& operand : fresh->operands) walk_with(*fresh, operand, name);
  return finish(std::move(fresh), name);
}

/// A node whose elements all come from its first operand.
Draft draft_over(Kind kind, Fields operands) {
  const Node& source = node(operands.front());
  Draft fresh = draft(kind, source.header.type, std::move(operands));
  fresh->interval = source.interval;
  return fresh;
}

Ref finish_array(Draft fresh, const Length& length, std::string_view name) {
  fresh->header.array = true;
  fresh->length = length;
  return finish(std::move(fresh), name);
}

}  // namespace

void check_places(const Ref& a, const Ref& b, std::string_view name) {
  finish(draft(Kind::Operation, Type::Bool, {a, b}), name);
}

Ref make_argument(Type type, std::uint64_t bits) { return make_number(Kind::Argument, type, bits); }
Ref make_literal(Type type, std::uint64_t bits) { return make_number(Kind::Literal, type, bits); }

Ref make_size(Index value) {
  Ref size = make_number(Kind::Size, Type::I64, value);
  Header& header = static_cast<Node*>(size.get())->header;
  header.flags = value % 4 == 0 ? Aligned : 0;
  const Index magnitude = std::abs(value);
  header.detail = static_cast<std::uint16_t>(magnitude <= tiny_line     ? SizeClass::Tiny
                                             : magnitude <= short_line  ? SizeClass::Short
                                             : magnitude <= medium_line ? SizeClass::Medium
                                             : magnitude <= long_line   ? SizeClass::Long
                                                                        : SizeClass::Huge);
  return size;
}

Ref make_position(const Length& length) {
  Draft fresh = draft(Kind::Position, Type::I64);
  fresh->interval = {0, length.bound - 1};
  return finish_array(std::move(fresh), length, "iota");
}

Ref make_undefined(Type type, const Length& length) {
  return finish_array(draft(Kind::Undefined, type), length, "scatter");
}

Ref make_buffer_slice(const Ref& buffer, Index begin, Index count) {
  Draft fresh = draft_copy(node(buffer));
  fresh->length = {.bound = count};
  fresh->shape = nullptr;
  fresh->name = nullptr;
  fresh->bits += static_cast<std::uint64_t>(begin);
  fresh->header.flags |= Movable;
  if (begin * size_of(type_of(buffer)) % 16 != 0) fresh->header.flags &= ~Aligned;
  return Ref(fresh.release());
}

Ref operation(Op op, Ref a) {
  const Type type = result_type(op, type_of(a));
  return make_operation(op, type, fields_of(std::move(a)));
}

Ref operation(Op op, Ref a, Ref b) {
  const Type type = result_type(op, type_of(b));
  return make_operation(op, type, fields_of(std::move(a), std::move(b)));
}

Ref operation(Op op, Ref a, Ref b, Ref c) {
  const Type type = type_of(c);
  return make_operation(op, type, fields_of(std::move(a), std::move(b), std::move(c)));
}

Ref conversion(Op op, Ref a, Type to) {
  return type_of(a) == to ? std::move(a) : make_operation(op, to, fields_of(std::move(a)));
}

Ref make_broadcast(Ref x, const Length& length, std::string_view name) {
  if (is_array(x)) {
    // Not length_of: the planner tells lengths apart by what each node was built with.
    const Length& own = node(x).length;
    if (own.bound == length.bound && own.device == length.device) return x;
    if (!length.device && node(x).header.kind == Kind::Buffer) return make_buffer_slice(x, 0, length.bound);
  }
  return finish_array(draft_over(Kind::Broadcast, fields_of(std::move(x))), length, name);
}

Ref make_check(Ref x, Ref ok, Ref value, Ref limit, FaultKind kind) {
  if (const auto known = host_integer(ok)) {
    if (*known != 0) return x;
    if (is_host_number(value) && is_host_number(limit)) {
      std::rethrow_exception(to_error({fault_code(kind) | node(limit).bits, *host_integer(value)}));
    }
  }
  Draft fresh =
      draft_over(Kind::Check, fields_of(std::move(x), std::move(ok), std::move(value), std::move(limit)));
  fresh->header.detail = static_cast<std::uint16_t>(kind);
  for (const Ref& operand : fresh->operands) walk_with(*fresh, operand, "a checked operation");
  return finish(std::move(fresh), "a checked operation");
}

Ref make_call(std::shared_ptr<const TextFunction> function, Fields arguments) {
  constexpr std::string_view name = "a call of CUDA text";
  Draft fresh = draft(Kind::Call, function->result);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    fresh->operands.push_back(arguments[i]);
    if (function->parameters[i].span) {
      fresh->operands.push_back(length_value(length_of(arguments[i])));
    } else {
      walk_with(*fresh, arguments[i], name);
    }
  }
  fresh->function = std::move(function);
  return finish(std::move(fresh), name);
}

Ref within(Ref x, Interval interval) {
  Draft fresh = redraft(std::move(x));
  fresh->interval = interval;
  return Ref(fresh.release());
}

Ref with_name(const Ref& x, std::shared_ptr<const std::string> name) {
  // A copy of a placeholder or of a host number would be another one.
  if (node(x).open != 0 || is_host_number(x)) return x;
  Draft fresh = draft_copy(node(x));
  fresh->name = std::move(name);
  return Ref(fresh.release());
}

Ref with_joined_parts(const Ref& x, std::size_t count) {
  Draft fresh = draft_copy(node(x));
  fresh->bits = count;
  return Ref(fresh.release());
}

std::size_t joined_parts(const Ref& x) {
  const Kind kind = node(x).header.kind;
  return kind == Kind::Operation || kind == Kind::Scatter ? node(x).bits : 0;
}

Ref make_afresh(Ref x, int pass) {
  Draft fresh = draft_over(Kind::Afresh, fields_of(std::move(x)));
  fresh->header.detail = static_cast<std::uint16_t>(pass);
  walk_with(*fresh, fresh->operands.front(), "an array operation");
  return finish(std::move(fresh), "an array operation");
}

Ref make_sorted(Ref result, Ref unsorted, Ref radix_key, const Fields& keys) {
  const Length length = node(result).length;
  Draft fresh =
      draft_over(Kind::Sorted, fields_of(std::move(result), std::move(unsorted), std::move(radix_key)));
  fresh->operands.insert(fresh->operands.end(), keys.begin(), keys.end());
  return finish_array(std::move(fresh), length, "sort");
}

Ref make_either(Preference preference, Ref preferred, Ref otherwise, const Fields& more) {
  Draft fresh = draft_over(Kind::Either, fields_of(std::move(preferred), std::move(otherwise)));
  fresh->operands.insert(fresh->operands.end(), more.begin(), more.end());
  fresh->header.detail = static_cast<std::uint16_t>(preference);
  const Node& form = node(fresh->operands.front());
  fresh->header.array = form.header.array;
  if (form.header.array) fresh->length = form.length;
  return finish(std::move(fresh), "an array operation");
}

Ref make_view(Ref x, Ref offset, Ref stride, const Length& length) {
  return finish_array(draft_over(Kind::View, fields_of(std::move(x), std::move(offset), std::move(stride))),
                      length, "slice");
}

Ref make_neighbour(Ref x, bool forward) {
  const Length length = length_of(x);
  Draft fresh = draft_over(Kind::Neighbour, fields_of(std::move(x)));
  fresh->header.flags = forward ? Forward : 0;
  return finish_array(std::move(fresh), length, "shift");
}

Ref make_read(Ref x, Ref index, Ref when, std::uint8_t flags, const Fields& coordinates) {
  const bool always = host_integer(when) == 1;
  Draft fresh = draft_over(Kind::Read, fields_of(std::move(x), std::move(index), std::move(when)));
  fresh->operands.insert(fresh->operands.end(), coordinates.begin(), coordinates.end());
  fresh->header.flags = flags;
  if (!always) fresh->interval = hull(fresh->interval, {0, 0});
  walk_with(*fresh, fresh->operands[1], "gather");
  walk_with(*fresh, fresh->operands[2], "gather");
  if (flags == 0 && fresh->header.array && fresh->length.bound / 4 >= node(fresh->operands[0]).length.bound) {
    fresh->header.flags = Often;
  }
  return finish(std::move(fresh), "gather");
}

Ref make_locate(Ref offsets, Ref count, Ref position) {
  const Index most = std::max(node(count).interval.high, Index{1});
  Draft fresh =
      draft(Kind::Locate, Type::I64, fields_of(std::move(offsets), std::move(count), std::move(position)));
  fresh->interval = {0, most - 1};
  walk_with(*fresh, fresh->operands[2], "segments");
  return finish(std::move(fresh), "segments");
}

}  // namespace fusevec::graph
