#include "ops/record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/interval.hpp"
#include "graph/trace.hpp"
#include "ops/shapes.hpp"

namespace fusevec::ops {
namespace {

/// Single values alone make an array of one element.
Length length_or_one(const Fields& fields, std::string_view name) {
  return common_length(fields, name).value_or(Length{.bound = 1});
}

void require_rank_1(Fields& record, std::string_view name) {
  for (Ref& field : record) {
    if (!node(field).shape) continue;
    if (node(field).shape->rank() > 1) refuse_rank(field, name);
    field = with_shape(std::move(field), {1});
  }
}

}  // namespace

void refuse_rank(const Ref& x, std::string_view name) {
  throw ShapeError(
      fmt::format("{}: it takes arrays of rank 1, not the shape {}; flatten that, select "
                  "as x(i, fv::ellipsis), or use a function that takes an fv::axis",
                  name, text_of(form_of(x))));
}

void check_record(const Fields& record) {
  if (record.size() <= max_fields) return;
  throw ValueError(fmt::format("a record has {} fields, and the limit is {}; split it into several arrays",
                               record.size(), max_fields));
}

Fields joined(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Fields part(const Fields& fields, std::size_t begin, std::size_t count) {
  return {fields.data() + begin, fields.data() + begin + count};
}

Fields zeros_like(const Fields& fields) {
  return for_fields(fields, [](const Ref& field) { return zero_literal(type_of(field)); });
}

Ref zeros_beside(const Ref& x) {
  return choose(bool_literal(false), detail::cast(detail::cast(x, Type::Bool), Type::I64),
                integer_literal(0));
}

std::optional<Length> common_length(const Fields& fields, std::string_view name) {
  std::optional<Length> length;
  for (const Ref& field : fields) {
    if (is_array(field)) length = length ? match_lengths(*length, length_of(field), name) : length_of(field);
  }
  return length;
}

Fields broadcast(Fields fields, const Length& length, std::string_view name) {
  return for_fields(std::move(fields),
                    [&](Ref field) { return make_broadcast(std::move(field), length, name); });
}

Length conform(Fields& record, std::string_view name) {
  require_rank_1(record, name);
  return conform_flat(record, name);
}

Length conform_flat(Fields& record, std::string_view name) {
  check_record(record);
  Length length = length_or_one(record, name);
  record = broadcast(std::move(record), length, name);
  return length;
}

Length conform(Fields& first, Fields& second, std::string_view name) {
  check_record(first);
  check_record(second);
  require_rank_1(first, name);
  require_rank_1(second, name);
  Length length = length_or_one(joined(first, second), name);
  first = broadcast(std::move(first), length, name);
  second = broadcast(std::move(second), length, name);
  return length;
}

Length conform(Fields& record, Ref& other, std::string_view name) {
  Fields second{std::move(other)};
  Length length = conform(record, second, name);
  other = std::move(second.front());
  return length;
}

Fields call(Callable f, Fields arguments) {
  const CallableScope scope;
  Fields results = f(std::move(arguments));
  check_record(results);
  if (std::any_of(results.begin(), results.end(), is_array)) {
    throw ValueError("a callable returned an array; return one value, made with x[i] or fold");
  }
  return results;
}

Fields at_each(Fields arguments, const std::function<Fields(Fields)>& f, std::string_view name) {
  broadcast_shapes(arguments, name);
  const std::optional<Length> length = common_length(arguments, name);
  if (!length) return f(std::move(arguments));
  const Ref like = *std::find_if(arguments.begin(), arguments.end(), is_array);
  const Trace trace;
  for (Ref& argument : arguments) {
    if (is_array(argument)) argument = trace.element(make_broadcast(std::move(argument), *length, name));
  }
  return for_fields(f(std::move(arguments)), [&](Ref result) {
    return with_shape_of(trace.close(std::move(result), *length, name), node(like));
  });
}

Fields call_at_each(Callable f, const Fields& left, const Fields& right, std::string_view name) {
  return at_each(
      joined(left, right), [f](Fields elements) { return call(f, std::move(elements)); }, name);
}

Fields read(Fields x, const Ref& index, const Ref& when, std::uint8_t flags) {
  return for_fields(std::move(x), [&](Ref field) { return make_read(std::move(field), index, when, flags); });
}

Fields neighbours(Fields x, bool forward) {
  return for_fields(std::move(x), [&](Ref field) { return make_neighbour(std::move(field), forward); });
}

Ref is_first(const Length& length) { return equals(make_position(length), integer_literal(0)); }

Ref is_last(const Length& length) {
  return equals(make_position(length), length_value(length) - integer_literal(1));
}

Ref index_fits(const Ref& index, const Length& length) {
  if (!length.device && lies_below(index, length.bound)) return bool_literal(true);
  // A narrow index is tested at its own width, which takes one instruction instead of three.
  if (is_operation(index, Op::Cast)) {
    const Ref& narrow = node(index).operands.front();
    if (is_integer(type_of(narrow)) && size_of(type_of(narrow)) <= 4 && type_of(narrow) != Type::U32) {
      const Ref end = smaller(length_value(length), integer_literal(Index{1} << 31));
      return below(convert(narrow, Type::U32), convert(end, Type::U32));
    }
  }
  return in_range(index, length_value(length));
}

}  // namespace fusevec::ops
