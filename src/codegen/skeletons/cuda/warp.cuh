// Warp and block primitives over any state. Operands are always combined in the order of their threads.

namespace fv {

constexpr u32 all_lanes = 0xFFFFFFFFU;

FV_INLINE int lane_number() { return int(threadIdx.x % 32); }
FV_INLINE int warp_number() { return int(threadIdx.x / 32); }

FV_INLINE u8* block_memory() {
#ifdef __CUDA_ARCH__
  extern __shared__ __align__(16) u8 memory[];
  return memory;
#else
  return fusevec_dynamic_shared();
#endif
}

template <class T>
struct Words {
  static constexpr int count = (sizeof(T) + 3) / 4;
  u32 at[count] = {};

  Words() = default;
  FV_INLINE explicit Words(const T& value) { copy_bytes(at, &value, sizeof value); }
  FV_INLINE T value() const {
    T result;
    copy_bytes(&result, at, sizeof result);
    return result;
  }
};

enum class From { Lane, Below, Above };

template <From Where, class T>
FV_INLINE T shuffle(const T& value, int lanes) {
  Words<T> words(value);
#pragma unroll
  for (u32& word : words.at) {
    if (Where == From::Lane) word = __shfl_sync(all_lanes, word, lanes);
    if (Where == From::Below) word = __shfl_up_sync(all_lanes, word, lanes);
    if (Where == From::Above) word = __shfl_down_sync(all_lanes, word, lanes);
  }
  return words.value();
}

// Lane 0 holds the result.
template <class Pass, class T>
FV_INLINE T warp_fold(Pass& pass, T value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T later = shuffle<From::Above>(value, distance);
    if (Pass::harmless_operators || lane_number() + distance < 32) value = pass.combine(value, later);
  }
  return value;
}

template <class Pass, class T>
FV_INLINE T warp_scan(Pass& pass, T value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T earlier = shuffle<From::Below>(value, distance);
    if (lane_number() >= distance) value = pass.combine(earlier, value);
  }
  return value;
}

}  // namespace fv
