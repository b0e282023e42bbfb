#pragma once

// What stands for an axis in `x(...)` and `at(...)`, besides an integer or a Val of one.

#include "fusevec/detail/indices.hpp"

namespace fusevec {
namespace qualified {

struct None {};
/// An omitted bound of a `range`.
inline constexpr None none;

struct Range {
  std::optional<Index> begin, end;
  Index step = 1;
};
/// A whole axis.
inline constexpr Range every;

struct NewAxis {};
/// A new axis of extent 1.
inline constexpr NewAxis newaxis;

struct Ellipsis {};
/// As many whole axes as the other selectors leave.
inline constexpr Ellipsis ellipsis;

/// The place that `write` and `update` replace, as `at` gives it.
struct Selection {
  std::vector<detail::Selector> selectors;
};

}  // namespace qualified

namespace detail {

struct RangeBound {
  RangeBound(None) {}
  template <Integer N>
  RangeBound(N number) : value(detail::host_cast<Index>(number)) {}
  template <class T>
  RangeBound(const Val<T>&) {
    static_assert(
        never<T>,
        "fusevec: the bounds of a range are host integers: call get(), or write fv::take(x, indices, axis)");
  }

  std::optional<Index> value;
};

template <class S>
concept OneIndex = IntegerOperand<S> && SingleOperand<S>;

template <class S>
Selector selector(S given) {
  using Kind = Selector::Kind;
  if constexpr (Integer<S>) {
    return {Kind::Integer, detail::host_cast<Index>(given), {}, 1, {}};
  } else if constexpr (OneIndex<S>) {
    return {Kind::Value, {}, {}, 1, detail::node_as<Index>(std::move(given))};
  } else if constexpr (std::is_same_v<S, Range>) {
    return {Kind::Range, given.begin, given.end, given.step, {}};
  } else if constexpr (std::is_same_v<S, NewAxis> || std::is_same_v<S, Ellipsis>) {
    return {std::is_same_v<S, NewAxis> ? Kind::NewAxis : Kind::Ellipsis, {}, {}, 1, {}};
  } else {
    static_assert(never<S>,
                  "fusevec: select by an integer, a Val of one, fv::range, fv::every, fv::newaxis or "
                  "fv::ellipsis: for an array of indices write fv::take(x, indices, axis), and for a mask "
                  "fv::filter(x, mask, axis)");
    return {};
  }
}

template <class T, class... S>
using Selected = std::conditional_t<(OneIndex<S> && ...), Val<T>, Expr<T>>;

template <class T, class... S>
Selected<T, S...> selected(Expr<T> x, S... given) {
  const std::array<Selector, sizeof...(S)> all{detail::selector(std::move(given))...};
  const auto pick = (OneIndex<S> && ...) ? detail::select_one : detail::select;
  return detail::wrap<Selected<T, S...>>(pick(detail::fields_of(std::move(x)), all));
}

}  // namespace detail

namespace qualified {

/// As NumPy's `begin:end:step`. Negative bounds count from the end, and bounds past an end are clamped.
inline Range range(detail::RangeBound begin, detail::RangeBound end, detail::HostIndex step = 1) {
  return {begin.value, end.value, step.value};
}

/// `v.write(at(s, ...), e)` replaces what `v(s, ...)` reads.
template <class... S>
Selection at(S... selectors) {
  return {{detail::selector(std::move(selectors))...}};
}

}  // namespace qualified
}  // namespace fusevec
