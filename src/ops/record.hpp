#pragma once

// What every operation does with its fields: giving them one length, reading them, and calling callables on
// them.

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

template <class Function>
Fields for_fields(Fields fields, Function f) {
  for (Ref& field : fields) field = f(std::move(field));
  return fields;
}

/// The one length of the arrays among `fields`, if there are any.
std::optional<Length> common_length(const Fields& fields, std::string_view name);
Fields broadcast(Fields fields, const Length& length, std::string_view name);
/// Makes arrays of one length out of the user's `record`, and gives that length.
Length conform(Fields& record, std::string_view name);
/// The same for two records that are walked together.
Length conform(Fields& first, Fields& second, std::string_view name);
Length conform(Fields& record, Ref& other, std::string_view name);

/// Calls a user's callable on single values, within the limits of one callable.
Fields call(Callable f, Fields arguments);
/// `f` of single values; or if any argument is an array, the arrays of `f` at each position.
Fields at_each(Fields arguments, const std::function<Fields(Fields)>& f, std::string_view name);
/// A user's callable of two records, each single values or arrays.
Fields call_at_each(Callable f, const Fields& left, const Fields& right, std::string_view name);

/// Unchecked: see Kind::Read.
Fields read(Fields x, const Ref& index, const Ref& when, std::uint8_t flags = 0);
Fields neighbours(Fields x, bool forward);
/// Arrays of bool that are true at one end only.
Ref is_first(const Length& length);
Ref is_last(const Length& length);
/// Whether the I64 `index` is inside `length`: a Literal where the host can prove it.
Ref index_fits(const Ref& index, const Length& length);

}  // namespace fusevec::ops
