// Every atomic on every element type of up to 8 bytes: the hardware's own, or else by compare and swap.

namespace fv {

template <class T, bool Wide = sizeof(T) == 8>
struct Atomic {
  using Word = u32;
  using Signed = i32;
};
template <class T>
struct Atomic<T, true> {
  using Word = u64;
  using Signed = i64;
};

// It takes no part in deduction, so that an operand converts to the element's type.
template <class T>
using AtomicOperand = typename Plain<T>::Type;

template <class T>
constexpr bool is_atomic_word = sizeof(T) >= 4 && !is_real<AtomicOperand<T>>;

template <class T>
FV_INLINE auto* atomic_word(T* address) {
  static_assert(same_type<T, AtomicOperand<T>>, "the element written to is const");
  static_assert(sizeof(T) <= 8, "an atomic takes at most 8 bytes");
  return reinterpret_cast<typename Atomic<T>::Word*>(const_cast<AtomicOperand<T>*>(address));
}

// Swaps the word that holds the element.
template <class T, class Change>
FV_INLINE T atomic_update(T* address, Change change) {
  using Word = typename Atomic<T>::Word;
  const int byte = sizeof(T) < 4 ? int(reinterpret_cast<u64>(address) % 4) : 0;
  Word* word = reinterpret_cast<Word*>(reinterpret_cast<u8*>(atomic_word(address)) - byte);
  for (Word seen = *(volatile Word*)word;;) {
    Word part = seen >> 8 * byte;
    AtomicOperand<T> old;
    copy_bytes(&old, &part, sizeof old);
    const T next = T(change(old));
    copy_bytes(&part, &next, sizeof next);
    const Word found = ::atomicCAS(word, seen, seen ^ (part ^ seen >> 8 * byte) << 8 * byte);
    if (found == seen) return old;
    seen = found;
  }
}

}  // namespace fv

namespace fv_text {

#define FV_BITWISE_ATOMIC(name, symbol)                                                \
  template <class T, class = decltype(T() symbol T())>                                 \
  FV_INLINE T name(T* address, fv::AtomicOperand<T> value) {                           \
    if constexpr (fv::is_atomic_word<T>) {                                             \
      return T(::name(fv::atomic_word(address), typename fv::Atomic<T>::Word(value))); \
    } else {                                                                           \
      return fv::atomic_update(address, [=](T old) { return old symbol value; });      \
    }                                                                                  \
  }
FV_BITWISE_ATOMIC(atomicAnd, &)
FV_BITWISE_ATOMIC(atomicOr, |)
FV_BITWISE_ATOMIC(atomicXor, ^)

#define FV_EXTREME_ATOMIC(name, pick)                                                       \
  template <class T>                                                                        \
  FV_INLINE T name(T* address, fv::AtomicOperand<T> value) {                                \
    using Signed = typename fv::Atomic<T>::Signed;                                          \
    if constexpr (!fv::is_atomic_word<T>) {                                                 \
      return fv::atomic_update(address, [=](T old) { return pick(old, value); });           \
    } else if constexpr (fv::is_signed<T>) {                                                \
      return T(::name(reinterpret_cast<Signed*>(fv::atomic_word(address)), Signed(value))); \
    } else {                                                                                \
      return T(::name(fv::atomic_word(address), typename fv::Atomic<T>::Word(value)));      \
    }                                                                                       \
  }
FV_EXTREME_ATOMIC(atomicMin, min)
FV_EXTREME_ATOMIC(atomicMax, max)

template <class T>
FV_INLINE T atomicAdd(T* address, fv::AtomicOperand<T> value) {
  if constexpr (fv::is_real<T>) {
    return ::atomicAdd(address, value);
  } else if constexpr (fv::is_atomic_word<T>) {
    return T(::atomicAdd(fv::atomic_word(address), typename fv::Atomic<T>::Word(value)));
  } else {
    return fv::atomic_update(address, [=](T old) { return old + value; });
  }
}

// Each part is atomic on its own.
template <class T>
FV_INLINE std::complex<T> atomicAdd(std::complex<T>* address, fv::AtomicOperand<std::complex<T>> value) {
  return {::atomicAdd(&address->re, value.re), ::atomicAdd(&address->im, value.im)};
}

template <class T>
FV_INLINE T atomicSub(T* address, fv::AtomicOperand<T> value) {
  return atomicAdd(address, T(-value));
}

template <class T>
FV_INLINE T atomicExch(T* address, fv::AtomicOperand<T> value) {
  if constexpr (sizeof(T) < 4) {
    return fv::atomic_update(address, [=](T) { return value; });
  } else {
    using Word = typename fv::Atomic<T>::Word;
    return fv::bit_cast<fv::AtomicOperand<T>>(
        ::atomicExch(fv::atomic_word(address), fv::bit_cast<Word>(value)));
  }
}

// Floats are compared by their bits.
template <class T>
FV_INLINE T atomicCAS(T* address, fv::AtomicOperand<T> expected, fv::AtomicOperand<T> value) {
  using Word = typename fv::Atomic<T>::Word;
  if constexpr (sizeof(T) < 4) {
    return fv::atomic_update(address, [=](T old) {
      Word a = 0, b = 0;
      fv::copy_bytes(&a, &old, sizeof old);
      fv::copy_bytes(&b, &expected, sizeof old);
      return a == b ? value : old;
    });
  } else {
    return fv::bit_cast<fv::AtomicOperand<T>>(
        ::atomicCAS(fv::atomic_word(address), fv::bit_cast<Word>(expected), fv::bit_cast<Word>(value)));
  }
}

}  // namespace fv_text
