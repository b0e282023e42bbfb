// Warp and block primitives over any state. Operands are always combined in the order of their threads.

namespace fv {

constexpr u32 all_lanes = 0xFFFFFFFFU;

FV_INLINE int lane_number() { return int(threadIdx.x % 32); }
FV_INLINE int warp_number() { return int(threadIdx.x / 32); }

// A short array gets blocks of fewer than `Fused::threads`, so that it spreads over the multiprocessors.
FV_INLINE int warp_count() { return int(blockDim.x / 32); }

FV_INLINE u8* block_memory() {
#ifdef __CUDA_ARCH__
  extern __shared__ __align__(16) u8 memory[];
  // An address that NVRTC can see through, it works out again in four instructions at every use.
  u32 address;
  asm volatile("mov.u32 %0, %1;" : "=r"(address) : "r"(u32(__cvta_generic_to_shared(memory))));
  return static_cast<u8*>(__cvta_shared_to_generic(address));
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
template <class Fused, class T>
FV_INLINE T warp_fold(Fused& fused, T value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T later = shuffle<From::Above>(value, distance);
    if (Fused::harmless_operators || lane_number() + distance < 32) value = fused.combine(value, later);
  }
  return value;
}

// Fetches `value` from `distance` lanes below, and tells whether there is such a lane. The hardware says so
// too, which spares the predicates that five comparisons would hold.
template <class T>
FV_INLINE bool shuffle_from_below(T& value, int distance) {
#ifdef __CUDA_ARCH__
  Words<T> words(value);
  u32 found;
#pragma unroll
  for (u32& word : words.at) {
    asm volatile("{.reg .pred p; shfl.sync.up.b32 %0|p, %2, %3, 0, -1; selp.u32 %1, 1, 0, p;}"
                 : "=r"(word), "=r"(found)
                 : "r"(word), "r"(distance));
  }
  value = words.value();
  return found != 0;
#else
  value = shuffle<From::Below>(value, distance);
  return lane_number() >= distance;
#endif
}

// A harmless operator runs in any case, as a branch around it costs two moves for each field.
template <class Fused, class T>
FV_INLINE T combine_if(Fused& fused, bool wanted, const T& a, const T& b, const T& otherwise) {
  if (!Fused::harmless_operators && !wanted) return otherwise;
  const Words<T> alone(otherwise);
  Words<T> both(fused.combine(a, b));
#pragma unroll
  for (int i = 0; i < both.count; ++i) both.at[i] = wanted ? both.at[i] : alone.at[i];
  return both.value();
}

template <class Fused, class T>
FV_INLINE T warp_scan(Fused& fused, T value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    T earlier = value;
    const bool present = shuffle_from_below(earlier, distance);
    value = combine_if(fused, present, earlier, value, value);
  }
  return value;
}

}  // namespace fv
