#pragma once

// Running expressions, and asking how they would run.

#include "fusevec/detail/wholes.hpp"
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

/// The fields of several results, one after another.
template <class... Xs>
auto roots_of(Xs... es) {
  using All = std::tuple<element_t<Xs>...>;
  Refs<All> roots;
  detail::put_roots<All>(std::tuple<Xs...>(std::move(es)...), roots.data());
  return roots;
}

}  // namespace detail

/// Queues the work for `e` without waiting. Gives a `Vector` or a `Scalar`, or a pair or tuple of them.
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
  return detail::explain(detail::roots_of(std::move(es)...));
}

namespace qualified {

/// `x`, which plans call `name`. It changes no kernel.
template <detail::Handle X>
detail::Lazy<detail::element_t<X>, X> named(X x, std::string_view name) {
  return detail::wrap<detail::Lazy<detail::element_t<X>, X>>(
      detail::named(detail::fields_of(std::move(x)), name));
}

/// Plans and compiles what `evaluate` would run, so that it then starts at once. Nothing runs.
template <detail::Operand... Xs>
requires(sizeof...(Xs) > 0) void prepare(Xs... es) { detail::prepare(detail::roots_of(std::move(es)...)); }

/// Runs the plan once to warm up, and again with a wait after each step. The results are dropped.
template <detail::Operand... Xs>
requires(sizeof...(Xs) > 0) Profile profile(Xs... es) {
  return detail::profile(detail::roots_of(std::move(es)...));
}

}  // namespace qualified

/// Reads `n` elements of someone else's memory on `device` when evaluated, with no copy.
/// They must stay alive and unchanged until that work ends.
template <class T>
Expr<T> borrow(const T* pointer, detail::HostIndex n, const Device& device) {
  detail::check_one_field<T>();
  return detail::wrap<Expr<T>>(detail::borrow(detail::type_code<T>, pointer, n.value, device));
}
/// The same with a shape, in row-major order or by `strides`. Those count elements, and may be negative.
template <class T>
Expr<T> borrow(const T* pointer, const detail::ShapeOf<2>& shape, const Device& device) {
  detail::check_one_field<T>();
  return detail::wrap<Expr<T>>(detail::borrow(detail::type_code<T>, pointer, shape.shape, {}, device));
}
template <class T>
Expr<T> borrow(const T* pointer, const Shape& shape, const detail::Wholes& strides, const Device& device) {
  detail::check_one_field<T>();
  return detail::wrap<Expr<T>>(detail::borrow(detail::type_code<T>, pointer, shape, strides.values, device));
}

/// Evaluates `e`, of `n` elements, into someone else's memory on its device, as if `e` finished first.
template <class T, detail::Handle X>
void evaluate_into(T* pointer, detail::HostIndex n, X e) {
  detail::check_one_field<T>();
  detail::Fields fields = detail::fields_as<T, detail::Fit::Same>(std::move(e));
  if constexpr (!detail::ArrayOperand<X>)
    fields = detail::full(detail::literal(detail::Type::I64, 1), std::move(fields));
  detail::evaluate_into(pointer, n.value, std::move(fields[0]));
}

}  // namespace fusevec
