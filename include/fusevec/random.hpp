#pragma once

// Random numbers from Philox4x32-10. An element depends only on its seed, stream and position.

#include "fusevec/generate.hpp"

namespace fusevec {

namespace detail {

template <class T>
constexpr Type random_float() {
  static_assert(Floating<T>,
                "fusevec: uniform and normal give real floating numbers: for integers, write integers<T>(n, "
                "low, high)");
  return type_code<T>;
}

template <class T, class X>
Ref random_parameter(X x) {
  return std::move(detail::single_as<T, Fit::Widen>(std::move(x))[0]);
}

}  // namespace detail

/// One stream as a table of numbers, for use inside callables: `(i, j)` is draw `j` of sequence `i`.
class Draws {
 public:
  /// In [0, 1).
  template <class T, detail::IntegerOperand I, detail::IntegerOperand J = int>
  detail::Lazy<T, I, J> uniform(I i, J j = 0) const {
    return detail::wrap<detail::Lazy<T, I, J>>(detail::draw_uniform(stream_, detail::random_float<T>(),
                                                                    detail::node_as<Index>(std::move(i)),
                                                                    detail::node_as<Index>(std::move(j))));
  }

  /// With mean 0 and standard deviation 1.
  template <class T, detail::IntegerOperand I, detail::IntegerOperand J = int>
  detail::Lazy<T, I, J> normal(I i, J j = 0) const {
    return detail::wrap<detail::Lazy<T, I, J>>(detail::draw_normal(stream_, detail::random_float<T>(),
                                                                   detail::node_as<Index>(std::move(i)),
                                                                   detail::node_as<Index>(std::move(j))));
  }

 private:
  friend class Rng;
  explicit Draws(detail::RandomStream stream) : stream_(stream) {}

  detail::RandomStream stream_;
};

/// A source of random arrays. Each call begins a new stream. It is move-only, since a copy would repeat them.
class Rng {
 public:
  explicit Rng(std::uint64_t seed) : next_{seed, 0} {}
  Rng(Rng&&) noexcept = default;
  Rng& operator=(Rng&&) noexcept = default;

  /// In [0, 1), or in [low, high).
  template <class T>
  Expr<T> uniform(detail::Count n) {
    return detail::wrap<Expr<T>>(
        detail::random_uniform(stream(), detail::random_float<T>(), std::move(n.ref)));
  }
  template <class T, class Low, class High>
  Expr<T> uniform(detail::Count n, Low low, High high) {
    detail::random_float<T>();
    return detail::wrap<Expr<T>>(detail::random_uniform(stream(), std::move(n.ref),
                                                        detail::random_parameter<T>(std::move(low)),
                                                        detail::random_parameter<T>(std::move(high))));
  }

  /// Normally distributed, by default with mean 0 and standard deviation 1.
  template <class T>
  Expr<T> normal(detail::Count n) {
    return detail::wrap<Expr<T>>(
        detail::random_normal(stream(), detail::random_float<T>(), std::move(n.ref)));
  }
  template <class T, class Mean, class Deviation>
  Expr<T> normal(detail::Count n, Mean mean, Deviation stddev) {
    detail::random_float<T>();
    return detail::wrap<Expr<T>>(detail::random_normal(stream(), std::move(n.ref),
                                                       detail::random_parameter<T>(std::move(mean)),
                                                       detail::random_parameter<T>(std::move(stddev))));
  }

  /// In [low, high). For a T of under 64 bits, `high` may be one past its largest value.
  template <class T, class Low, class High>
  Expr<T> integers(detail::Count n, Low low, High high) {
    static_assert(detail::Integer<T>,
                  "fusevec: integers<T> gives integers: for floats, write uniform<T>(n, low, high)");
    detail::Ref first = detail::random_parameter<T>(std::move(low));
    if constexpr (detail::Integer<T> && sizeof(T) < 8 && detail::Integer<High>) {
      if (std::cmp_equal(+high, Index{std::numeric_limits<T>::max()} + 1)) {
        return fusevec::cast<T>(detail::wrap<Expr<Index>>(detail::random_integers(
            stream(), std::move(n.ref), detail::cast(std::move(first), detail::Type::I64),
            detail::node_as<Index>(high))));
      }
    }
    return detail::wrap<Expr<T>>(detail::random_integers(stream(), std::move(n.ref), std::move(first),
                                                         detail::random_parameter<T>(std::move(high))));
  }

  // Each of those with a shape in place of `n`.
#define FUSEVEC_SHAPED_DRAW(name)                                                            \
  template <class T, class... Parameters>                                                    \
  Expr<T> name(const detail::ShapeOf<2>& shape, Parameters... parameters) {                  \
    return detail::generated(shape.shape, #name,                                             \
                             [&](Index n) { return name<T>(n, std::move(parameters)...); }); \
  }
  FUSEVEC_SHAPED_DRAW(uniform)
  FUSEVEC_SHAPED_DRAW(normal)
  FUSEVEC_SHAPED_DRAW(integers)
#undef FUSEVEC_SHAPED_DRAW

  /// A new stream to draw from inside callables.
  Draws draws() { return Draws(stream()); }

 private:
  detail::RandomStream stream() { return {next_.seed, next_.number++}; }

  detail::RandomStream next_;
};

}  // namespace fusevec
