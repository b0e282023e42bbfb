// The math library as CUDA has it built in, for kernels that the host compiler builds.
//
// Equal inputs must give equal bits, but libm and each width of libmvec round differently. So g++ is shown
// vector versions of our own, and they and the scalar one all run libmvec's widest. Other compilers, and
// processors without AVX2, call only libm. The compiler's flags keep it from working out any call by itself.
#ifndef __CUDA_ARCH__

#define FV_SCALAR(name, pad, kinds, FLOATS, DOUBLES)    \
  __attribute__((const)) float name##f FLOATS noexcept; \
  __attribute__((const)) double name DOUBLES noexcept;

#if FUSEVEC_VECTOR_MATH >= 1 && defined(__AVX2__) && !defined(__clang__) && !defined(FUSEVEC_SIMULATOR_CHECKS)

// clang-format off
#ifdef __AVX512F__
#define FV_WIDEST(in_32, in_64) "_ZGVeN" #in_64
#define FV_SPREAD "vpbroadcastq %rax, %zmm2\n"
#define FV_PAD_16(n) "vinsertf32x4 $0, %xmm" #n ", %zmm2, %zmm" #n "\n"
#define FV_PAD_32(n) "vinsertf64x4 $0, %ymm" #n ", %zmm2, %zmm" #n "\n"
#else
#define FV_WIDEST(in_32, in_64) "_ZGVdN" #in_32
#define FV_SPREAD "vmovq %rax, %xmm2; vpbroadcastq %xmm2, %ymm2\n"
#define FV_PAD_16(n) "vinsertf128 $0, %xmm" #n ", %ymm2, %ymm" #n "\n"
#define FV_PAD_32(n)
#endif

// fv_widen_N runs the routine at r11 on arguments of N bytes. The other lanes get the number in rax, which is
// an easy one, since libmvec takes each hard lane through libm.
asm(".pushsection .text\n"
    "fv_widen_4:\n" FV_SPREAD "vmovss %xmm0, %xmm2, %xmm0; vmovss %xmm1, %xmm2, %xmm1; jmp 1f\n"
    "fv_widen_8:\n" FV_SPREAD "vmovsd %xmm0, %xmm2, %xmm0; vmovsd %xmm1, %xmm2, %xmm1; jmp 1f\n"
    "fv_widen_16:\n" FV_SPREAD
    "1:\n" FV_PAD_16(0) FV_PAD_16(1) "push %rax; call *%r11; pop %rax; vzeroupper; ret\n"
    "fv_widen_32:\n" FV_SPREAD FV_PAD_32(0) FV_PAD_32(1) "jmp *%r11\n"
    ".popsection");

#define FV_WIDEN(bytes, routine, pad) \
  "mov " routine "@GOTPCREL(%rip), %r11; movabs $" pad ", %rax; jmp fv_widen_" #bytes "\n"

// Defines fv_NAME and its versions for SSE, AVX, AVX2 and AVX-512, as the x86-64 vector ABI spells them.
// They are in assembly because g++ would drop unused C++ functions before it vectorises.
#define FV_VERSIONS(name, kinds, pad, bytes, in_16, in_32, in_64)                                      \
  asm(".pushsection .text\n"                                                                           \
      "fv_" name ":" FV_WIDEN(bytes, FV_WIDEST(in_32, in_64) kinds "_" name, pad)                      \
      "_ZGVbN" #in_16 kinds "_fv_" name ":" FV_WIDEN(16, FV_WIDEST(in_32, in_64) kinds "_" name, pad)  \
      "_ZGVcN" #in_32 kinds "_fv_" name ":"                                                            \
      "_ZGVdN" #in_32 kinds "_fv_" name ":" FV_WIDEN(32, FV_WIDEST(in_32, in_64) kinds "_" name, pad)  \
      "_ZGVeN" #in_64 kinds "_fv_" name ": jmp *" FV_WIDEST(in_32, in_64) kinds "_" name "@GOTPCREL(%rip)\n" \
      ".popsection");
// clang-format on

// Two floats, or a double, of 0.5 or of 1.5.
#define FV_HALF_4 "0x3F0000003F000000"
#define FV_HALF_8 "0x3FE0000000000000"
#define FV_ABOVE_ONE_4 "0x3FC000003FC00000"
#define FV_ABOVE_ONE_8 "0x3FF8000000000000"

#define FV_SIMD __attribute__((const, simd("notinbranch")))
#define FV_VECTOR(name, pad, kinds, FLOATS, DOUBLES)          \
  FV_VERSIONS(#name "f", kinds, pad##_4, 4, 4, 8, 16)         \
  FV_VERSIONS(#name, kinds, pad##_8, 8, 2, 4, 8)              \
  FV_SIMD float name##f FLOATS noexcept asm("fv_" #name "f"); \
  FV_SIMD double name DOUBLES noexcept asm("fv_" #name);

// libmvec misses cbrtf(27) and log10(1000) by an ulp, and programs count on those. So floats are rounded from
// its doubles, and a logarithm that is next to a whole number becomes it.
FV_INLINE double fv_mend_cbrt(double root) { return root; }
FV_INLINE double fv_mend_log10(double power) {
  const double whole = __builtin_rint(power);
  return __builtin_fabs(power - whole) <= __builtin_fabs(whole) * 0x1p-52 ? whole : power;
}
#define FV_MENDED(name, pad, kinds, FLOATS, DOUBLES)                      \
  FV_VERSIONS(#name, kinds, pad##_8, 8, 2, 4, 8)                          \
  FV_SIMD double fv_##name(double) noexcept;                              \
  static FV_INLINE float name##f(float a) { return float(fv_##name(a)); } \
  static FV_INLINE double name(double a) { return fv_mend_##name(fv_##name(a)); }

// The commonest function is inlined. That spares a loop the saving of its registers around each call, and
// libmvec takes the -inf of a masked softmax through libm, a lane at a time.
static FV_INLINE float fv_expf(float a) {
  const float nan_or_zero = fv::bit_cast<float>(-unsigned(a != a));
  // Past 176 or -176, the powers of two below overflow or are 0. g++ clamps integers in fewer instructions.
  a = fv::bit_cast<float>(fv::smaller<unsigned>(fv::smaller(fv::bit_cast<int>(a), 0x43300000), 0xC3300000U));
  // The sum rounds a / log(2) to a whole number, and has it in its low bits with two exponents' biases.
  const float shift = 0x1.8p23F + 254, sum = __builtin_fmaf(a, 0x1.715476p0F, shift), whole = sum - shift;
  const float rest = __builtin_fmaf(whole, 0x1.05c61p-29F, __builtin_fmaf(whole, -0x1.62e43p-1F, a));
  // A minimax fit of the relative error.
  float power = __builtin_fmaf(0x1.0fa77cp-7F, rest, 0x1.573b4cp-5F);
  power = __builtin_fmaf(power, rest, 0x1.555a7p-3F);
  power = __builtin_fmaf(power, rest, 0x1.fffdc2p-2F);
  power = __builtin_fmaf(power, rest, 0x1.fffff6p-1F);
  power = __builtin_fmaf(power, rest, 1.0F);
  // The scale has two factors, to reach subnormals. `root` is the first, times 1.5 if the second is twice
  // that.
  const unsigned root = fv::bits_of(sum) << 22;
  const float first = fv::bit_cast<float>(root & 0xFF800000U);
  const float second = __builtin_fmaf(fv::bit_cast<float>(root), 2.0F, -first);
  return __builtin_fmaf(power * first, second, nan_or_zero);
}
#define FV_INLINED(name, pad, kinds, FLOATS, DOUBLES)    \
  FV_VERSIONS(#name, kinds, pad##_8, 8, 2, 4, 8)         \
  FV_SIMD double name DOUBLES noexcept asm("fv_" #name); \
  static FV_INLINE float name##f(float a) { return fv_##name##f(a); }

#else
#define FV_INLINED FV_SCALAR
#define FV_VECTOR FV_SCALAR
#define FV_MENDED FV_SCALAR
#endif

// glibc 2.35 added these.
#if FUSEVEC_VECTOR_MATH >= 2
#define FV_NEWER FV_VECTOR
#define FV_NEWER_MENDED FV_MENDED
#else
#define FV_NEWER FV_SCALAR
#define FV_NEWER_MENDED FV_SCALAR
#endif

#define FV_MATH_1(declare, name) declare(name, FV_HALF, "v", (float), (double))
#define FV_MATH_2(declare, name) declare(name, FV_HALF, "vv", (float, float), (double, double))

// clang-format off
extern "C" {
FV_MATH_1(FV_INLINED, exp) FV_MATH_1(FV_VECTOR, log) FV_MATH_1(FV_VECTOR, sin) FV_MATH_1(FV_VECTOR, cos)
FV_MATH_2(FV_VECTOR, pow)
FV_MATH_1(FV_NEWER, exp2) FV_MATH_1(FV_NEWER, expm1) FV_MATH_1(FV_NEWER, log2) FV_MATH_1(FV_NEWER, log1p)
FV_MATH_1(FV_NEWER_MENDED, log10) FV_MATH_1(FV_NEWER_MENDED, cbrt)
FV_MATH_1(FV_NEWER, tan) FV_MATH_1(FV_NEWER, asin) FV_MATH_1(FV_NEWER, acos) FV_MATH_1(FV_NEWER, atan)
FV_MATH_1(FV_NEWER, sinh) FV_MATH_1(FV_NEWER, cosh) FV_MATH_1(FV_NEWER, tanh)
FV_MATH_1(FV_NEWER, asinh) FV_NEWER(acosh, FV_ABOVE_ONE, "v", (float), (double)) FV_MATH_1(FV_NEWER, atanh)
FV_MATH_1(FV_NEWER, erf) FV_MATH_1(FV_NEWER, erfc) FV_MATH_2(FV_NEWER, atan2) FV_MATH_2(FV_NEWER, hypot)
FV_MATH_1(FV_SCALAR, sqrt) FV_MATH_1(FV_SCALAR, fabs) FV_MATH_1(FV_SCALAR, floor) FV_MATH_1(FV_SCALAR, ceil)
FV_MATH_1(FV_SCALAR, trunc) FV_MATH_1(FV_SCALAR, round) FV_MATH_1(FV_SCALAR, rint) FV_MATH_1(FV_SCALAR, tgamma)
FV_MATH_2(FV_SCALAR, fmod) FV_MATH_2(FV_SCALAR, remainder)
FV_MATH_2(FV_SCALAR, copysign) FV_MATH_2(FV_SCALAR, nextafter) FV_MATH_2(FV_SCALAR, fmin) FV_MATH_2(FV_SCALAR, fmax)
float fmaf(float, float, float) noexcept;
double fma(double, double, double) noexcept;
// libm's own lgamma writes the sign to a variable that all threads share.
float lgammaf_r(float, int*) noexcept;
double lgamma_r(double, int*) noexcept;
static FV_INLINE float lgammaf(float a) { int sign; return lgammaf_r(a, &sign); }
static FV_INLINE double lgamma(double a) { int sign; return lgamma_r(a, &sign); }
}
// clang-format on

inline float rsqrtf(float a) { return 1.0F / sqrtf(a); }
inline double rsqrt(double a) { return 1.0 / sqrt(a); }

#endif
