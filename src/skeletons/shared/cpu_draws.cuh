// Blocks of random bits for a block of lanes, made ahead of their elements. A compiler that vectorises
// `philox` packs and unpacks its words in every round. Here each stays in the low half of a wide lane.

namespace fv {

typedef u64 Words __attribute__((vector_size(vector_bytes)));

FV_INLINE Words multiply_low_halves(Words a, u32 factor) {
  Words b = Words{} + factor;
#ifdef __AVX__
  asm("vpmuludq %2, %1, %0" : "=v"(b) : "v"(a), "v"(b));
  return b;
#else
  return (a & 0xFFFFFFFFU) * b;
#endif
}

// As `philox` of the counters from `first` on. `count` is a whole number of vectors.
__attribute__((noinline)) inline void draw_blocks(u64* low, u64* high, int count, u64 first, u64 counter_high,
                                                  u64 key) {
  constexpr int lanes = vector_bytes / 8;
  Words counters = {};
  unrolled<lanes>([&](int lane) FV_LAMBDA { counters[lane] = first + lane; });
#pragma GCC unroll 1
  for (int i = 0; i < count; i += lanes, counters += lanes) {
    Words c0 = counters, c1 = counters >> 32, c2 = Words{} + counter_high, c3 = c2 >> 32;
    unrolled<10>([&](u32 round) FV_LAMBDA {
      const Words a = multiply_low_halves(c0, philox_factor_0), b = multiply_low_halves(c2, philox_factor_1);
      c0 = b >> 32 ^ c1 ^ (u32(key) + round * philox_step_0);
      c2 = a >> 32 ^ c3 ^ (u32(key >> 32) + round * philox_step_1);
      c1 = b, c3 = a;
    });
    const Words lows = (c0 & 0xFFFFFFFFU) | c1 << 32, highs = (c2 & 0xFFFFFFFFU) | c3 << 32;
    copy_bytes(low + i, &lows, sizeof lows), copy_bytes(high + i, &highs, sizeof highs);
  }
}

template <int Count>
struct Draws {
  alignas(64) u64 low[Count], high[Count];

  FV_INLINE void fill(u64 first, u64 counter_high, u64 key) {
    draw_blocks(low, high, Count, first, counter_high, key);
  }
};

}  // namespace fv
