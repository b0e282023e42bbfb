#pragma once

// Running expressions, and asking how they would run.

#include "fusevec/plan.hpp"
#include "fusevec/vector.hpp"

namespace fusevec {
namespace detail {

/// What evaluating X gives: a Vector or a Scalar, or the same tuple or pair of those.
template <class X>
struct Evaluated : Is<std::conditional_t<ArrayOperand<X>, Vector<element_t<X>>, Scalar<element_t<X>>>> {};
template <class... Xs>
struct Evaluated<std::tuple<Xs...>> : Is<std::tuple<typename Evaluated<std::remove_cvref_t<Xs>>::type...>> {};
template <class A, class B>
struct Evaluated<std::pair<A, B>> : Is<std::pair<typename Evaluated<std::remove_cvref_t<A>>::type,
                                                 typename Evaluated<std::remove_cvref_t<B>>::type>> {};

template <class Result>
Result wrap_results(Ref* fields) {
  if constexpr (Tuple<Result>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Result(
          detail::wrap_results<member_t<Result, I>>(fields + field_offset<element_t<Result>, I>)...);
    }
    (Members<Result>{});
  } else {
    return detail::wrap<Result>(fields);
  }
}

/// As `put`, but a tuple is several results, not one record, so the limit on fields does not apply to it.
template <class T, class X>
void put_roots(X x, Ref* out) {
  if constexpr (Tuple<X> && SameShape<T, X>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::put_roots<member_t<T, I>>(detail::take_member<I>(x), out + field_offset<T, I>), ...);
    }
    (Members<X>{});
  } else {
    detail::put<T, Fit::Same>(std::move(x), out);
  }
}

template <class T>
Fields all_fields(std::vector<Expr<T>> arrays) {
  Fields roots(arrays.size() * field_count<T>);
  for (std::size_t i = 0; i < arrays.size(); ++i)
    detail::put_roots<T>(std::move(arrays[i]), &roots[i * field_count<T>]);
  return roots;
}

}  // namespace detail

/// Queues the work for `e` without waiting, and gives a `Vector` or a `Scalar`. A pair or tuple keeps its
/// shape.
template <detail::Operand X>
auto evaluate(X e) {
  detail::Refs<detail::element_t<X>> roots;
  detail::put_roots<detail::element_t<X>>(std::move(e), roots.data());
  detail::evaluate(roots);
  return detail::wrap_results<typename detail::Evaluated<X>::type>(roots.data());
}

/// Plans all together, so that they share passes over memory, and gives a `std::tuple`.
template <detail::Operand... Xs>
requires(sizeof...(Xs) > 1) auto evaluate(Xs... es) {
  return fusevec::evaluate(std::tuple<Xs...>(std::move(es)...));
}

/// The same for a number of arrays that is only known at run time.
template <class T>
std::vector<Vector<T>> evaluate(std::vector<Expr<T>> es) {
  detail::Fields roots = detail::all_fields(std::move(es));
  if (!roots.empty()) detail::evaluate(roots);
  std::vector<Vector<T>> results;
  for (std::size_t i = 0; i < roots.size(); i += detail::field_count<T>)
    results.push_back(detail::wrap<Vector<T>>(&roots[i]));
  return results;
}

/// `assign(std::tie(x, r), ex, er)` evaluates all in one plan, as if every right side finished first.
/// One pair or tuple may stand for the right sides.
template <class... Ds, detail::Operand... Xs>
void assign(std::tuple<Ds&...> destinations, Xs... es) {
  if constexpr (sizeof...(Xs) == 1 && sizeof...(Ds) > 1 && (detail::Tuple<Xs> && ...)) {
    std::apply([&](auto&&... each) { fusevec::assign(destinations, std::forward<decltype(each)>(each)...); },
               std::move(es)...);
  } else if constexpr (sizeof...(Xs) != sizeof...(Ds)) {
    static_assert(
        detail::never<Xs...>,
        "fusevec: assign takes one expression for each destination: assign(std::tie(a, b), ea, eb)");
  } else if constexpr (!(std::is_base_of_v<
                             std::conditional_t<detail::ArrayOperand<Xs>, Vector<detail::element_t<Ds>>,
                                                Scalar<detail::element_t<Ds>>>,
                             Ds> &&
                         ...)) {
    static_assert(detail::never<Xs...>,
                  "fusevec: assign stores an array in a Vector and a single value in a Scalar");
  } else {
    using All = std::tuple<detail::element_t<Ds>...>;
    detail::Refs<All> roots;
    detail::put_roots<All>(std::tuple<Xs...>(std::move(es)...), roots.data());
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      std::array<const detail::Ref*, detail::field_count<All>> fields{};
      (detail::list_destinations(std::get<I>(destinations), &fields[detail::field_offset<All, I>]), ...);
      detail::evaluate(roots, fields);
      ((std::get<I>(destinations) = detail::wrap<Ds>(&roots[detail::field_offset<All, I>])), ...);
    }
    (std::index_sequence_for<Ds...>{});
  }
}

/// The plan that `evaluate` would follow. Nothing runs.
template <detail::Operand... Xs>
requires(sizeof...(Xs) > 0) Plan explain(Xs... es) {
  using All = std::tuple<detail::element_t<Xs>...>;
  detail::Refs<All> roots;
  detail::put_roots<All>(std::tuple<Xs...>(std::move(es)...), roots.data());
  return detail::explain(roots);
}
template <class T>
Plan explain(std::vector<Expr<T>> es) {
  return detail::explain(detail::all_fields(std::move(es)));
}

/// Reads `n` elements of someone else's memory on `device` when evaluated, with no copy.
/// They must stay alive and unchanged until that work ends.
template <class T>
Expr<T> borrow(const T* pointer, Index n, const Device& device) {
  detail::check_one_field<T>();
  return detail::wrap<Expr<T>>(detail::borrow(detail::type_code<T>, pointer, n, device));
}

/// Evaluates `e`, of `n` elements, into someone else's memory on its device, as if `e` finished first.
template <class T, detail::Handle X>
void evaluate_into(T* pointer, Index n, X e) {
  detail::check_one_field<T>();
  detail::Fields fields = detail::fields_as<T, detail::Fit::Same>(std::move(e));
  if constexpr (!detail::ArrayOperand<X>)
    fields = detail::full(detail::literal(detail::Type::I64, 1), std::move(fields));
  detail::evaluate_into(pointer, n, std::move(fields[0]));
}

}  // namespace fusevec
