#pragma once

// Loops that run inside a kernel. The state is one Val of init's own type: a tuple for several values.

#include "fusevec/operators.hpp"

namespace fusevec {

/// Runs `state = f(state, i)` for each `i` from `begin` up to `end`. `i` is a `Val<Index>`.
template <detail::Operand Init, class F>
Val<detail::element_t<Init>> fold(detail::Count begin, detail::Count end, Init init, F f) {
  using T = detail::element_t<Init>;
  return detail::wrap<Val<T>>(detail::fold(std::move(begin.ref), std::move(end.ref),
                                           detail::single_as<T, detail::Fit::Cast>(std::move(init)),
                                           detail::traced<T, detail::Fit::State, T, Index>(f)));
}

/// Runs `state = body(state)` while `condition(state)` holds, and faults after `max_steps` steps.
template <detail::Operand Init, class Condition, class Body>
Val<detail::element_t<Init>> while_loop(Init init, Condition condition, Body body,
                                        detail::HostIndex max_steps = Index{1} << 24) {
  using T = detail::element_t<Init>;
  return detail::wrap<Val<T>>(detail::while_loop(
      detail::single_as<T, detail::Fit::Cast>(std::move(init)), detail::traced_test<T>(condition),
      detail::traced<T, detail::Fit::State, T>(body), max_steps.value));
}

}  // namespace fusevec
