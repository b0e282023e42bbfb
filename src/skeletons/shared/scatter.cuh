// The operators of scatters that combine. Each device's `Scatterer` applies them: to private bins where those
// fit, which a block or a worker adds to the result at its end, and otherwise by atomics.

namespace fv {

enum class Combine { Add, Minimum, Maximum, And, Or, Xor };

template <Combine How, class T>
FV_INLINE T combined(T a, T b) {
  if constexpr (is_real<T>) {
    if (How == Combine::Add) return a + b;
    // The bits of a NaN would show the order in which the elements came.
    const T extreme = How == Combine::Minimum ? minimum(a, b) : maximum(a, b);
    return extreme == extreme ? extreme : T(bit_cast<f32>(0x7FC00000U));
  } else {
    if (How == Combine::Add) return T(u64(a) + u64(b));
    if (How == Combine::Minimum) return smaller(a, b);
    if (How == Combine::Maximum) return larger(a, b);
    return T(How == Combine::And ? a & b : How == Combine::Or ? a | b : a ^ b);
  }
}

template <Combine How, class T>
FV_INLINE T neutral() {
  if constexpr (is_real<T>) {
    const T infinity = T(bit_cast<f32>(0x7F800000U));
    return How == Combine::Add ? T(-0.0) : How == Combine::Minimum ? infinity : -infinity;
  } else {
    return How == Combine::Minimum   ? highest<T>
           : How == Combine::Maximum ? lowest<T>
           : How == Combine::And     ? T(-1)
                                     : T(0);
  }
}

template <class T>
FV_INLINE auto as_word(T a) {
  if constexpr (sizeof(T) == 8) {
    return bit_cast<u64>(a);
  } else if constexpr (is_real<T>) {
    return bits_of(a);
  } else {
    return u32(zero_extend(a));
  }
}

}  // namespace fv
