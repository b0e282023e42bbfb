#pragma once

// What every operation does with its fields: it gives them one length, reads them, and calls callables.

#include <functional>
#include <string_view>

#include "fusevec/detail/ops.hpp"
#include "fusevec/errors.hpp"
#include "graph/arithmetic.hpp"
#include "graph/length.hpp"

namespace fusevec::ops {

using namespace graph;
using detail::Callable;

inline constexpr std::size_t max_fields = 64;

/// Throws if one of the user's records has too many fields.
void check_record(const Fields& record);

Fields joined(Fields first, const Fields& second);
/// The `count` fields from number `begin` on.
Fields part(const Fields& fields, std::size_t begin, std::size_t count);
Fields zeros_like(const Fields& fields);
/// I64s with the length and the device of `x`.
Ref zeros_beside(const Ref& x);

template <class Function>
Fields for_fields(Fields fields, Function f) {
  for (Ref& field : fields) field = f(std::move(field));
  return fields;
}

/// The one length of the arrays among `fields`, if there are any.
std::optional<Length> common_length(const Fields& fields, std::string_view name);
Fields broadcast(Fields fields, const Length& length, std::string_view name);
/// Makes arrays of one length out of the user's `record`, whatever its shape, and gives that length.
Length conform_flat(Fields& record, std::string_view name);
/// The same for an operation that refuses a rank above 1.
Length conform(Fields& record, std::string_view name);
/// The same for two records that are walked together.
Length conform(Fields& first, Fields& second, std::string_view name);
Length conform(Fields& record, Ref& other, std::string_view name);
[[noreturn]] void refuse_rank(const Ref& x, std::string_view name);

/// `f`, from Fields to Fields, in the form of a user's callable. It must outlive that.
template <class Function>
Callable callable(Function& f) {
  return {&f,
          [](void* context, Fields&& arguments) { return (*static_cast<Function*>(context))(arguments); }};
}
/// Calls a user's callable on single values, within the limits of one callable.
Fields call(Callable f, Fields arguments);
/// `f` of single values; or if any argument is an array, the arrays of `f` at each position.
Fields at_each(Fields arguments, const std::function<Fields(Fields)>& f, std::string_view name);
/// A user's callable of two records, each single values or arrays.
Fields call_at_each(Callable f, const Fields& left, const Fields& right, std::string_view name);

/// Unchecked: see Kind::Read.
Fields read(Fields x, const Ref& index, const Ref& when, std::uint8_t flags = 0);
/// Zero where the index lies outside `length`.
inline Fields guarded_read(Fields x, const Ref& index, const Length& length,
                           std::uint8_t flags = AtMostOnce) {
  return read(std::move(x), index, in_range(index, length_value(length)), flags);
}
Fields neighbours(Fields x, bool forward);
/// The narrower of U32 and U64 that holds every position, and the length too.
inline Type row_type(const Length& length) {
  return length.bound < most_u32_positions ? Type::U32 : Type::U64;
}
/// Arrays of bool that are true at one end only.
Ref is_first(const Length& length);
Ref is_last(const Length& length);
/// Whether the I64 `index` is inside `length`: a Literal where the host can prove it.
Ref index_fits(const Ref& index, const Length& length);

}  // namespace fusevec::ops
