// A loop in vectors marks the lanes that need more, and a scalar loop visits those. A mark is a word that is
// not negative. Bytes would have the first loop unrolled to 64 lanes, which is slow to compile.

namespace fv {

FV_INLINE i32 mark(bool wanted) { return wanted ? 0 : -1; }

// A bit for each mark among the first `count` of 64 words. It reads them all, so arrays of marks are in
// whole 64s, or have 64 to spare.
FV_INLINE u64 bits_of_marks(const i32* words, int count) {
  u64 signs = 0;
#ifdef __AVX__
  typedef f32 Eight __attribute__((vector_size(32), aligned(4), may_alias));
  for (int i = 0; i < 64; i += 8)
    signs |= u64(u32(__builtin_ia32_movmskps256(*reinterpret_cast<const Eight*>(words + i)))) << i;
#else
  for (int i = 0; i < 64; ++i) signs |= u64(u32(words[i]) >> 31) << i;
#endif
  return count < 64 ? ~signs & ((1ULL << count) - 1) : ~signs;
}

// Calls `visit(i)` for each i below `count` that is marked, with no branch on any one mark. With `Unrolled`,
// it is faster where all are.
template <bool Unrolled = false, class Visit>
FV_INLINE void for_each_marked(const i32* words, int count, Visit visit) {
  for (int first = 0; first < count; first += 64) {
    u64 bits = bits_of_marks(words + first, count - first);
    if (Unrolled && bits == ~0ULL) {
#pragma GCC unroll 1
      for (int i = 0; i < 16; ++i) unrolled<4>([&](int j) FV_LAMBDA { visit(first + 4 * i + j); });
    } else {
      for (; bits != 0; bits &= bits - 1) visit(first + __builtin_ctzll(bits));
    }
  }
}

}  // namespace fv
