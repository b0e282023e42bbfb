// The names in namespace fv that users' text is promised.

namespace fv {

using Index = i64;

template <class T>
struct Plain {
  using Type = T;
};
template <class T>
struct Plain<const T> {
  using Type = T;
};

}  // namespace fv

// The classes are outside fv, or a call of the user's own `smaller` or `load` on one would find fv's too.
namespace fusevec {

using namespace fv;

struct HalfFormat {
  using Bits = f16;
};
struct BrainFormat {
  using Bits = bf16;
};

// Arithmetic on it is in float, and rounds when it is stored.
template <class Format>
struct ShortFloat {
  using Bits = typename Format::Bits;
  Bits stored;

  ShortFloat() = default;
  template <class T, class = decltype(f32(T()))>
  FV_INLINE ShortFloat(T value)
      : stored(same_type<T, f32> ? convert<Bits>(f32(value)) : convert<Bits>(f64(value))) {}
  FV_INLINE operator f32() const { return widen(stored); }

  FV_INLINE ShortFloat& operator+=(f32 other) { return *this = *this + other; }
  FV_INLINE ShortFloat& operator-=(f32 other) { return *this = *this - other; }
  FV_INLINE ShortFloat& operator*=(f32 other) { return *this = *this * other; }
  FV_INLINE ShortFloat& operator/=(f32 other) { return *this = *this / other; }
};

template <class T>
class Span {
 public:
  using value_type = typename Plain<T>::Type;

  FV_INLINE Span(T* first, Index size, Fault* fault) : first_(first), size_(size), fault_(fault) {}
  FV_INLINE operator Span<const T>() const { return {first_, size_, fault_}; }

  FV_INLINE Index size() const { return size_; }
  FV_INLINE bool empty() const { return size_ == 0; }
  FV_INLINE T* data() const { return first_; }
  FV_INLINE T* begin() const { return first_; }
  FV_INLINE T* end() const { return first_ + size_; }

  template <class Integer, class = decltype((T*)nullptr + Integer())>
  FV_INLINE T& operator[](Integer index) const {
    if (__builtin_expect(u64(index) < u64(size_), 1)) return first_[index];
    if (fault_->code == 0) *fault_ = {FV_SPAN_FAULT | u64(size_), Index(index)};
    // In global memory, since an atomic on a thread's own memory would end a GPU's context.
    static value_type spare;
    if constexpr (same_type<T, value_type>) spare = value_type();
    return spare;
  }

  template <class To>
  FV_INLINE Span<To> reinterpret() const {
    return {reinterpret_cast<To*>(first_), size_, fault_};
  }

 private:
  T* first_;
  Index size_;
  Fault* fault_;
};

// The 32-bit words of Philox4x32-10 for one key and subsequence, from word `offset` on.
class RandomState {
 public:
  FV_INLINE explicit RandomState(u64 seed, u64 subsequence = 0, u64 offset = 0)
      : seed_(seed),
        subsequence_(subsequence),
        position_(offset),
        block_(philox(offset / 4, subsequence, seed)) {}

  FV_INLINE u32 bits() {
    if (position_ % 4 == 0 && started_) block_ = philox(position_ / 4, subsequence_, seed_);
    started_ = true;
    const u32 word = u32(position_++ % 4);
    return u32((word < 2 ? block_.low : block_.high) >> word % 2 * 32);
  }

  // In [0, 1). A float takes one word, a double two.
  template <class T = f32>
  FV_INLINE T uniform() {
    static_assert(is_real<T>, "RandomState gives float or double");
    if constexpr (same_type<T, f32>) {
      return f32(bits() >> 8) * 0x1p-24F;
    } else {
      const u64 low = bits(), high = bits();
      return f64((high << 32 | low) >> 11) * 0x1p-53;
    }
  }

  // By Box and Muller, from two uniforms.
  template <class T = f32>
  FV_INLINE T normal() {
    const T positive = 1 - uniform<T>(), angle = uniform<T>() * T(6.283185307179586);
    if constexpr (same_type<T, f32>) {
      return sqrtf(-2 * logf(positive)) * cosf(angle);
    } else {
      return sqrt(-2 * log(positive)) * cos(angle);
    }
  }

 private:
  u64 seed_, subsequence_, position_;
  PhiloxBlock block_;
  bool started_ = false;
};

}  // namespace fusevec

namespace fv {

using half = fusevec::ShortFloat<fusevec::HalfFormat>;
using bfloat16 = fusevec::ShortFloat<fusevec::BrainFormat>;
using fusevec::RandomState;
using fusevec::Span;

#if defined(__CUDA_ARCH__) || defined(FUSEVEC_SIMULATOR)
template <class T>
FV_INLINE T* dynamic_shared() {
#ifdef __CUDA_ARCH__
  extern __shared__ __align__(16) u8 text_memory[];
  return reinterpret_cast<T*>(text_memory);
#else
  return reinterpret_cast<T*>(fusevec_dynamic_shared());
#endif
}
#endif

}  // namespace fv
