#pragma once

// Matrix products.

#include "fusevec/detail/libraries.hpp"
#include "fusevec/operators.hpp"

namespace fusevec::qualified {

/// The product with NumPy's shapes: of matrices, of vectors, and of batches that broadcast. Floats keep their
/// common type, and integers widen as in `dot`.
template <class T, class U>
auto matmul(Expr<T> a, Expr<U> b) {
  static_assert(detail::Number<T> && detail::Number<U>,
                "fusevec: matmul takes arrays of numbers: pick a field of the records first");
  using Common = detail::common_t<Expr<T>, Expr<U>>;
  using R = std::conditional_t<detail::Integral<Common>, detail::accumulator_t<Common>, Common>;
  return detail::wrap<Expr<R>>(
      detail::matmul(detail::take(std::move(a)), detail::take(std::move(b)), detail::type_code<R>));
}

}  // namespace fusevec::qualified
