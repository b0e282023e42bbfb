#pragma once

// `evaluate`, `assign`, `explain` and `profile` where the number of results is only known at run time. They
// take any mix of operands and `std::vector`s of arrays or of values, and make one plan.

#include "fusevec/evaluate.hpp"

namespace fusevec {
namespace detail {

template <class X>
inline constexpr bool is_list = false;
template <Handle X>
inline constexpr bool is_list<std::vector<X>> = true;

template <class... Xs>
concept WithLists = (is_list<Xs> || ...) && ((is_list<Xs> || Operand<Xs>)&&...);

template <Handle X>
struct Evaluated<std::vector<X>> : Is<std::vector<typename Evaluated<X>::type>> {};

/// The fields of several results, one after another.
class Roots {
 public:
  template <class... Xs>
  explicit Roots(Xs... es) : counts{add(std::move(es))...} {}

  /// What the next of the arguments has become.
  template <class Result>
  Result take() {
    const std::size_t count = counts[arguments_taken_++];
    if constexpr (is_list<Result>) {
      Result list;
      while (list.size() < count) list.push_back(take_one<typename Result::value_type>());
      return list;
    } else {
      return take_one<Result>();
    }
  }

  Fields fields;
  std::vector<std::size_t> counts;  ///< Of the results in each argument.

 private:
  template <class X>
  std::size_t add(X x) {
    if constexpr (is_list<X>) {
      for (auto& each : x) add(std::move(each));
      return x.size();
    } else {
      fields.resize(fields.size() + field_count<element_t<X>>);
      detail::put_roots<element_t<X>>(std::move(x), &fields[fields.size() - field_count<element_t<X>>]);
      return 1;
    }
  }

  template <class Result>
  Result take_one() {
    return detail::wrap_results<Result>(
        &fields[std::exchange(fields_taken_, fields_taken_ + field_count<element_t<Result>>)]);
  }

  std::size_t arguments_taken_ = 0, fields_taken_ = 0;
};

/// Appends the fields that `count` results replace. A list may be shorter or longer than that.
template <class D>
void add_destinations(D& destination, std::size_t count, std::vector<const Ref*>& fields) {
  if constexpr (is_list<D>) {
    const std::size_t end = fields.size() + count * field_count<element_t<typename D::value_type>>;
    for (std::size_t k = 0; k < count && k < destination.size(); ++k)
      detail::add_destinations(destination[k], 1, fields);
    fields.resize(end);
  } else {
    fields.resize(fields.size() + field_count<element_t<D>>);
    detail::list_destinations(destination, &fields[fields.size() - field_count<element_t<D>>]);
  }
}

}  // namespace detail

/// Gives a `std::tuple`, with a `std::vector` of `Vector`s or `Scalar`s for each list; or for one list, just
/// that.
template <class... Xs>
requires detail::WithLists<Xs...>
auto evaluate(Xs... es) {
  detail::Roots roots(std::move(es)...);
  if (!roots.fields.empty()) detail::evaluate(roots.fields);
  std::tuple<typename detail::Evaluated<Xs>::type...> results{
      roots.take<typename detail::Evaluated<Xs>::type>()...};
  if constexpr (sizeof...(Xs) == 1) {
    return std::get<0>(std::move(results));
  } else {
    return results;
  }
}

/// A list's destination is a `std::vector` of `Vector`s or `Scalar`s, and takes its length.
template <class... Ds, class... Xs>
requires detail::WithLists<Xs...>
void assign(std::tuple<Ds&...> destinations, Xs... es) {
  constexpr bool fits =
      std::is_same_v<std::tuple<Ds...>, std::tuple<typename detail::Evaluated<Xs>::type...>>;
  static_assert(fits,
                "fusevec: with a std::vector among them, each destination of assign must have the type that "
                "evaluate gives");
  if constexpr (fits) {
    detail::Roots roots(std::move(es)...);
    std::vector<const detail::Ref*> fields;
    auto count = roots.counts.begin();
    std::apply([&](Ds&... each) { (detail::add_destinations(each, *count++, fields), ...); }, destinations);
    if (!roots.fields.empty()) detail::evaluate(roots.fields, fields);
    destinations = std::tuple<Ds...>{roots.take<Ds>()...};
  }
}

template <class... Xs>
requires detail::WithLists<Xs...> Plan explain(Xs... es) {
  return detail::explain(detail::Roots(std::move(es)...).fields);
}

// With these, a braced list can follow an explicit element type.
template <class T>
std::vector<Vector<T>> evaluate(std::vector<Expr<T>> es) {
  return std::get<0>(fusevec::evaluate(std::move(es), std::vector<Expr<T>>{}));
}
template <class T>
Plan explain(std::vector<Expr<T>> es) {
  return detail::explain(detail::Roots(std::move(es)).fields);
}

namespace qualified {

template <class... Xs>
requires detail::WithLists<Xs...>
void prepare(Xs... es) { detail::prepare(detail::Roots(std::move(es)...).fields); }

template <class... Xs>
requires detail::WithLists<Xs...> Profile profile(Xs... es) {
  return detail::profile(detail::Roots(std::move(es)...).fields);
}

}  // namespace qualified
}  // namespace fusevec
