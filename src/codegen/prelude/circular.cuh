// CUDA's sine, cosine and tangent reduce a large argument in an array in local memory, and repeat that code
// at every call. These hide them from generated code, and give them only arguments that they reduce cheaply.

namespace fv {

// The binary digits of 2 / pi, after 64 zeros.
static __constant__ const u64 two_over_pi[] = {
    0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484, 0xE99C7026B45F7E41,
    0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7,
    0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};

// Where CUDA's functions change their method. NVRTC drops the other one only if it sees this very test.
template <class T>
FV_INLINE bool is_far(T x) {
  if constexpr (same_type<T, f32>) {
    return fabsf(x) >= 105615.0F;
  } else {
    return fabs(x) >= 2147483648.0;
  }
}

// A number of quarter turns, and the angle that is left, in [-pi / 4, pi / 4].
struct Turns {
  u32 quarters;
  f64 angle;
};

// Payne and Hanek's reduction: of 2 / pi, only 192 digits matter to the fraction of x * 2 / pi.
FV_INLINE Turns turns_in(f64 x) {
  const u64 bits = bits_of(x), digits = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
  const int start = int(bits >> 52 & 0x7FF) - 1075 + 62;
  const auto window = [&](int word) FV_LAMBDA {
    const u64* from = two_over_pi + start / 64 + word;
    return from[0] << start % 64 | from[1] >> 1 >> (63 - start % 64);
  };
  const u64 carried = multiply_high(digits, window(2)), middle = digits * window(1) + carried;
  const u64 top = digits * window(0) + multiply_high(digits, window(1)) + (middle < carried);

  const bool rounds_up = (top >> 61 & 1) != 0;
  const u64 flip = rounds_up ? ~0ULL : 0;
  const u64 high = (top << 2 | middle >> 62) ^ flip, low = (middle << 2 | digits * window(2) >> 62) ^ flip;
  const f64 angle = (f64(high) + f64(low) * 0x1p-64) * 0x1.921FB54442D18p-64;
  const u32 quarters = u32(top >> 62) + rounds_up;
  return {x < 0 ? 0 - quarters : quarters, rounds_up != (x < 0) ? -angle : angle};
}

enum class Circular { Sine, Cosine, Tangent };

template <Circular Which, class T>
FV_INLINE T near_circular(T x) {
  if constexpr (same_type<T, f32>) {
    return Which == Circular::Sine ? ::sinf(x) : Which == Circular::Cosine ? ::cosf(x) : ::tanf(x);
  } else {
    return Which == Circular::Sine ? ::sin(x) : Which == Circular::Cosine ? ::cos(x) : ::tan(x);
  }
}

template <Circular Which, class T>
FV_COLD T rarely_far_circular(T x) {
  const Turns turns = turns_in(x);
  const T angle = T(turns.angle);
  if (is_far(angle) || !is_finite(x)) return x - x;
  if (Which == Circular::Tangent) {
    const T tangent = near_circular<Which>(angle);
    return turns.quarters % 2 == 0 ? tangent : -1 / tangent;
  }
  const u32 quarters = turns.quarters + (Which == Circular::Cosine);
  const T size =
      quarters % 2 == 0 ? near_circular<Circular::Sine>(angle) : near_circular<Circular::Cosine>(angle);
  return quarters % 4 < 2 ? size : -size;
}

template <Circular Which, class T>
FV_INLINE T circular(T x) {
  if (is_far(x)) return rarely_far_circular<Which>(x);
  return near_circular<Which>(x);
}

FV_INLINE f32 sinf(f32 x) { return circular<Circular::Sine>(x); }
FV_INLINE f32 cosf(f32 x) { return circular<Circular::Cosine>(x); }
FV_INLINE f32 tanf(f32 x) { return circular<Circular::Tangent>(x); }
FV_INLINE f64 sin(f64 x) { return circular<Circular::Sine>(x); }
FV_INLINE f64 cos(f64 x) { return circular<Circular::Cosine>(x); }
FV_INLINE f64 tan(f64 x) { return circular<Circular::Tangent>(x); }

}  // namespace fv
