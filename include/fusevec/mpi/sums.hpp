#pragma once

// Sums, means and variances. The host combines the ranks' parts, in rank order, so they take no second
// kernel.

#include <complex>

#include "fusevec/mpi/channel.hpp"

namespace fusevec::mpi::detail {

template <class T>
using Sum = typename decltype(fusevec::sum(Expr<T>{}))::value_type;
template <class T>
using Mean = typename decltype(fusevec::mean(Expr<T>{}))::value_type;
template <class T>
using Variance = typename decltype(fusevec::variance(Expr<T>{}))::value_type;

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<std::complex<T>> = true;
template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

template <class T, class Op>
inline constexpr bool is_plus = std::is_same_v<Op, std::plus<>> || std::is_same_v<Op, std::plus<T>>;

/// Whether `op` is a sum that the host can take as a kernel would.
template <class T, class Op>
inline constexpr bool host_adds = is_plus<T, Op> &&
                                  ((std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) || is_complex<T>);

template <class T>
T wrapping_sum(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  } else {
    return a + b;
  }
}

/// Whether it is a sum of 16-bit floats, which runs in `float` and is rounded once.
template <class T, class Op>
inline constexpr bool adds_in_float = is_plus<T, Op> &&
                                      (std::is_same_v<T, half> || std::is_same_v<T, bfloat16>);

/// `init`, converted as for elements of T and then to `float`.
template <class T, class Init>
Val<float> float_init(const Init& init) {
  return fusevec::cast<float>(fusevec::reduce(Expr<T>{}, init));
}

/// `part` gives a `Val` on each rank. The total becomes an R, if one is named.
template <class R = void, class Part, class T = typename std::invoke_result_t<Part>::value_type>
auto add_up(Channel& channel, const Part& part) {
  using Result = std::conditional_t<std::is_void_v<R>, T, R>;
  Scalar<T> own;
  const std::vector<T> parts = channel.from_all([&] { return (own = part()).get(); });
  T total = parts.front();
  for (std::size_t peer = 1; peer < parts.size(); ++peer) total = detail::wrapping_sum(total, parts[peer]);
  // The part's memory is given back first, so that the result cannot lack any.
  const Device device = std::exchange(own, {}).device();
  return Scalar<Result>(Result(total), device);
}

template <class T>
Scalar<Mean<T>> mean(Channel& channel, const Expr<T>& x) {
  using R = Mean<T>;
  // A sum of integers is exact for longer than their mean, and a mean of floats cannot overflow.
  const auto parts = channel.from_all([&] {
    if constexpr (std::is_integral_v<T>) {
      return fusevec::zip(fusevec::length(x), fusevec::sum(fusevec::cast<R>(x))).get();
    } else {
      return fusevec::zip(fusevec::length(x), fusevec::mean(x)).get();
    }
  });
  // Its range holds any mean times any count.
  std::conditional_t<is_complex<R>, std::complex<long double>, long double> total = 0;
  long double count = 0;
  for (const auto& [own_count, part] : parts) {
    if (own_count > 0) total += decltype(total)(part) * (std::is_integral_v<T> ? 1.0L : own_count);
    count += own_count;
  }
  total /= count;
  return Scalar<R>(static_cast<R>(total), x.device());
}

/// Half of `a - b`, which cannot overflow. Integers are subtracted first, as a double may not tell them
/// apart.
template <class T>
Wide<T> half_difference(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    const auto distance =
        static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
    return static_cast<double>(distance) * (a < b ? -0.5 : 0.5);
  } else {
    return Wide<T>(a) * 0.5 - Wide<T>(b) * 0.5;
  }
}

template <class T>
Expr<Mean<T>> half_difference(const Expr<T>& a, const Val<T>& b) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    const auto distance = fusevec::cast<std::uint64_t>(fusevec::maximum(a, b) - fusevec::minimum(a, b));
    return fusevec::cast<double>(distance) * fusevec::where(a < b, -0.5, 0.5);
  } else {
    return fusevec::cast<Mean<T>>(a) * 0.5 - fusevec::cast<Mean<T>>(b) * 0.5;
  }
}

/// A piece's mean is held as its first element and an offset from that, so a large mean cancels nothing.
template <class T>
struct Moments {
  Index count;
  T pivot;
  Mean<T> half_offset;
  Variance<T> variance;
  double unit = 1;  ///< Of the elements in that. A piece's variance may overflow where the whole's fits.

  static Moments of(const Expr<T>& x) {
    const Expr<T> padded = fusevec::concat(x, T{});
    const Val<T> pivot = padded[0];
    const auto [count, first, offset, variance] =
        fusevec::zip(fusevec::length(x), pivot, fusevec::mean(detail::half_difference(x, pivot)),
                     fusevec::variance(x))
            .get();
    if (!std::isinf(variance)) return {count, first, offset, variance};
    return {count, first, offset, fusevec::variance(fusevec::cast<Mean<T>>(x) * 0x1p-32).get(), 0x1p32};
  }

  Wide<T> half_mean_from(T origin) const {
    return detail::half_difference(pivot, origin) + Wide<T>(half_offset);
  }
};

template <class T>
Scalar<Variance<T>> variance(Channel& channel, const Expr<T>& x) {
  auto parts = channel.from_all([&] { return Moments<T>::of(fusevec::flatten(x)); });
  std::erase_if(parts, [](const Moments<T>& part) { return part.count == 0; });
  double count = 0;
  for (const Moments<T>& part : parts) count += static_cast<double>(part.count);
  const auto share = [&](const Moments<T>& part) { return static_cast<double>(part.count) / count; };

  Wide<T> half_mean = 0;
  for (const Moments<T>& part : parts) half_mean += part.half_mean_from(parts.front().pivot) * share(part);
  double total = parts.empty() ? std::numeric_limits<double>::quiet_NaN() : 0;
  for (const Moments<T>& part : parts) {
    const double apart = std::abs(part.half_mean_from(parts.front().pivot) - half_mean);
    total += share(part) * part.variance * part.unit * part.unit + 4 * share(part) * apart * apart;
  }
  return Scalar<Variance<T>>(static_cast<Variance<T>>(total), x.device());
}

}  // namespace fusevec::mpi::detail
