#pragma once

// Joining fields into records and taking them apart. None of it moves any data.

#include "fusevec/operators.hpp"

namespace fusevec {

/// Tuples of the operands' elements. Single values among arrays are repeated.
template <detail::Operand... Xs>
requires(sizeof...(Xs) > 0) auto zip(Xs... xs) {
  using Result = detail::Lazy<std::tuple<detail::element_t<Xs>...>, Xs...>;
  return detail::wrap<Result>(detail::zip(detail::fields_of(std::tuple<Xs...>(std::move(xs)...))));
}

/// A struct, tuple or pair S from its members in order, or a `std::complex` from its two parts.
template <class S, detail::Operand... Xs>
detail::Lazy<S, Xs...> make(Xs... members) {
  using Result = detail::Lazy<S, Xs...>;
  if constexpr (detail::Complex<S> && sizeof...(Xs) == 2) {
    return detail::wrap<Result>(detail::apply(
        detail::Op::MakeComplex,
        std::move(detail::fields_as<detail::part_t<S>, detail::Fit::Widen>(std::move(members))[0])...));
  } else if constexpr (!detail::Record<S> || detail::member_count<S> != sizeof...(Xs)) {
    static_assert(detail::never<S>, "fusevec: make<S> takes one argument for each member of S, in order");
    return {};
  } else {
    detail::Fields fields(detail::field_count<S>);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::put<detail::member_t<S, I>, detail::Fit::Widen>(std::move(members),
                                                               &fields[detail::field_offset<S, I>]),
       ...);
    }
    (detail::Members<S>{});
    return detail::wrap<Result>(detail::zip(std::move(fields)));
  }
}

using std::get;  // So that fv::get also takes the pairs and tuples that operations give.

/// Member I of a record, or of each record in an array.
template <std::size_t I, detail::Handle X>
auto get(X x) {
  if constexpr (I < detail::member_count<detail::element_t<X>>) {
    X whole = std::move(x);  // A parameter would hold the other members to the end of the caller's statement.
    return detail::take_member<I>(whole);
  } else {
    static_assert(detail::never<X>,
                  "fusevec: get<I> needs a record with more than I members: they count from 0");
    return x;
  }
}

/// A `std::tuple` of all members.
template <detail::Handle X>
auto unzip(X x) {
  static_assert(detail::Record<detail::element_t<X>>,
                "fusevec: unzip takes records: make them with fv::zip or fv::make");
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::make_tuple(detail::take_member<I>(x)...);
  }
  (detail::Members<detail::element_t<X>>{});
}

}  // namespace fusevec

// Structured bindings of a handle of records give its members, lazily.
#define FUSEVEC_BINDINGS(Handle, Member)                                          \
  template <fusevec::detail::Record T>                                            \
  struct std::tuple_size<fusevec::Handle<T>>                                      \
      : std::integral_constant<std::size_t, fusevec::detail::member_count<T>> {}; \
  template <std::size_t I, fusevec::detail::Record T>                             \
  struct std::tuple_element<I, fusevec::Handle<T>>                                \
      : std::type_identity<fusevec::Member<fusevec::detail::member_t<T, I>>> {};

FUSEVEC_BINDINGS(Val, Val)
FUSEVEC_BINDINGS(Scalar, Val)
FUSEVEC_BINDINGS(Expr, Expr)
FUSEVEC_BINDINGS(Vector, Expr)
#undef FUSEVEC_BINDINGS
