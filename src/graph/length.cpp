#include "graph/length.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fusevec/errors.hpp"
#include "graph/arithmetic.hpp"
#include "graph/draft.hpp"
#include "graph/trace.hpp"

namespace fusevec::graph {
namespace {

Length stamp(Draft count, Index bound, bool inherited, std::string_view name) {
  count->length = {.bound = bound, .inherited = inherited};
  count->interval = {0, bound};
  return {bound, finish(std::move(count), name), inherited};
}

bool is_length(const Node& count) {
  return count.interval.low >= 0 && count.interval.high == count.length.bound;
}

/// Whether `count` is the value of `length`. Two filters by one mask count it twice.
bool stands_for(const Ref& count, const Length& length) {
  if (!length.device) return host_integer(count) == length.bound;
  const Node& a = node(count);
  const Node& b = node(length.device);
  return &a == &b ||
         (a.header.kind == Kind::Count && b.header.kind == Kind::Count && a.operands == b.operands);
}

/// Whether `a` has been matched with `b` already, as in each later step of `f + x + x`.
bool covers(const Length& a, const Length& b) {
  if (!a.device) return false;
  const Node& count = node(a.device);
  return stands_for(a.device, b) || (count.header.kind == Kind::SameLength &&
                                     (stands_for(count.operands[0], b) || stands_for(count.operands[1], b)));
}

[[noreturn]] void refuse_mismatch(const Length& a, const Length& b, std::string_view name) {
  throw ShapeError(fmt::format(
      "{}: the arrays have lengths {}{} and {}{}, which must be equal; "
      "only single values broadcast, so slice or tile one of them",
      display_name(name), a.device ? "at most " : "", a.bound, b.device ? "at most " : "", b.bound));
}

}  // namespace

Length host_length(Index count, std::string_view name) {
  if (count < 0)
    throw ShapeError(fmt::format("{}: the length {} is negative; pass zero or more", name, count));
  if (count > max_length) {
    throw ValueError(fmt::format(
        "{}: the length {} is past the limit of 2^48 elements; work in smaller pieces", name, count));
  }
  return {.bound = count};
}

Length checked_length(const Ref& count, std::string_view name) {
  if (const auto known = host_integer(count)) return host_length(*known, name);
  require_closed(count, name);
  const Node& value = node(count);
  if (is_length(value)) {
    const Index known = value.storage ? value.storage->known_length.load(std::memory_order_acquire) : -1;
    return known >= 0 ? Length{.bound = known} : Length{value.length.bound, count, value.length.inherited};
  }
  const Ref checked = guarded(count, in_closed_range(count, integer_literal(max_length)), count,
                              integer_literal(operation_code(name)), FaultKind::BadLength);
  // An interval can be far too wide, so like an inherited bound it must not size a large allocation.
  const Index bound = std::clamp(value.interval.high, Index{0}, max_length);
  return bounded_length(checked, bound, true);
}

Length bounded_length(const Ref& count, Index bound, bool inherited) {
  if (const auto known = host_integer(count)) return {.bound = *known};
  return stamp(draft_copy(node(count)), bound, inherited, "length");
}

Ref length_value(const Length& length) {
  return length.device ? length.device : integer_argument(length.bound);
}

Length match_lengths(const Length& a, const Length& b, std::string_view name) {
  if ((!a.device && a.bound > b.bound) || (!b.device && b.bound > a.bound)) {
    refuse_mismatch(a, b, name);
  }
  if ((!a.device && !b.device) || covers(a, b)) return a;
  if (covers(b, a)) return b;
  const bool inherited =
      a.bound == b.bound ? a.inherited && b.inherited : (a.bound < b.bound ? a : b).inherited;
  Draft common = draft(Kind::SameLength, Type::I64, fields_of(length_value(a), length_value(b)));
  common->header.detail = static_cast<std::uint16_t>(operation_code(name));
  return stamp(std::move(common), std::min(a.bound, b.bound), inherited, name);
}

Length add_lengths(const Length& a, const Length& b, std::string_view name) {
  const Ref total = length_value(a) + length_value(b);
  if (a.bound + b.bound > max_length) return checked_length(total, name);
  return bounded_length(total, a.bound + b.bound, a.inherited || b.inherited);
}

Length multiply_length(const Length& length, Index times, std::string_view name) {
  if (times < 0)
    throw ShapeError(fmt::format("{}: the count {} is negative; pass zero or more", name, times));
  const Index largest = max_length / std::max(times, Index{1});
  if (length.bound <= largest) {
    const Index bound = length.bound * times;
    return bounded_length(length_value(length) * integer_argument(times), bound, length.inherited);
  }
  if (!length.device) {
    throw ValueError(
        fmt::format("{}: {} elements {} times is past the limit of 2^48 elements; work in smaller pieces",
                    name, length.bound, times));
  }
  return checked_length(smaller(length.device, integer_argument(largest + 1)) * integer_argument(times),
                        name);
}

}  // namespace fusevec::graph
