namespace fv {

// Swaps the word that holds the element. The operators that need this settle, so most threads only read.
template <Combine How, class T>
FV_INLINE void combine_by_swapping(T* target, T value) {
  using Word = decltype(as_word(value));
  const int byte = sizeof(T) == sizeof(Word) ? 0 : int(reinterpret_cast<u64>(target) % sizeof(Word));
  Word* word = reinterpret_cast<Word*>(reinterpret_cast<u8*>(target) - byte);
  for (Word seen = *(volatile Word*)word;;) {
    const Word part = seen >> 8 * byte;
    T old;
    copy_bytes(&old, &part, sizeof old);
    const Word change = (as_word(old) ^ as_word(combined<How>(old, value))) << 8 * byte;
    if (change == 0) return;
    const Word found = atomicCAS(word, seen, seen ^ change);
    if (found == seen) return;
    seen = found;
  }
}

template <Combine How, class T>
constexpr bool has_atomic = is_real<T> ? How == Combine::Add : sizeof(T) >= 4;

template <Combine How, class T>
FV_INLINE void combine_atomically(T* target, T value) {
  using Word = decltype(as_word(value));
  if constexpr (!has_atomic<How, T>) {
    combine_by_swapping<How>(target, value);
  } else if constexpr (is_real<T>) {
    atomicAdd(target, value);
  } else if constexpr (How == Combine::Add) {
    atomicAdd(reinterpret_cast<Word*>(target), Word(value));
  } else if constexpr (How == Combine::Minimum) {
    atomicMin(target, value);
  } else if constexpr (How == Combine::Maximum) {
    atomicMax(target, value);
  } else if constexpr (How == Combine::And) {
    atomicAnd(reinterpret_cast<Word*>(target), Word(value));
  } else if constexpr (How == Combine::Or) {
    atomicOr(reinterpret_cast<Word*>(target), Word(value));
  } else {
    atomicXor(reinterpret_cast<Word*>(target), Word(value));
  }
}

template <class T>
FV_INLINE void rarely_add_tiny(T* target, T value) {
  combine_by_swapping<Combine::Add>(target, value);
}

// In a kernel that has a fence, CUDA's atomic functions wait for the old value. `red` does not.
#define FV_RED(when, operation, constraint) \
  if constexpr (when)                       \
  asm volatile("red.global." operation " [%0], %1;" ::"l"(target), constraint(value) : "memory")
#define FV_RED_INTEGERS(how, operation, signed_kind, unsigned_kind)             \
  FV_RED((How == how && same_type<T, i32>), operation signed_kind "32", "r");   \
  FV_RED((How == how && same_type<T, i64>), operation signed_kind "64", "l");   \
  FV_RED((How == how && same_type<T, u32>), operation unsigned_kind "32", "r"); \
  FV_RED((How == how && same_type<T, u64>), operation unsigned_kind "64", "l")

template <Combine How, class T>
FV_INLINE void combine_in_result(T* target, T value) {
  if constexpr (How == Combine::Add && same_type<T, f32>) {
    // In global memory the hardware flushes subnormal floats to zero, which shows where a tiny one is added.
    if (magnitude(value) < 0x1p-100F) return rarely_add_tiny(target, value);
  }
#ifdef __CUDA_ARCH__
  if constexpr (has_atomic<How, T>) {
    FV_RED((same_type<T, f32>), "add.f32", "f");
    FV_RED((same_type<T, f64>), "add.f64", "d");
    FV_RED_INTEGERS(Combine::Add, "add.", "u", "u");
    FV_RED_INTEGERS(Combine::Minimum, "min.", "s", "u");
    FV_RED_INTEGERS(Combine::Maximum, "max.", "s", "u");
    FV_RED_INTEGERS(Combine::And, "and.", "b", "b");
    FV_RED_INTEGERS(Combine::Or, "or.", "b", "b");
    FV_RED_INTEGERS(Combine::Xor, "xor.", "b", "b");
    return;
  }
#endif
  combine_atomically<How>(target, value);
}

// `Bin` is the type of the private bins: narrower than T where they only count.
template <Combine How, class T, class Bin, bool AlwaysPrivate>
struct Scatterer {
  static constexpr bool only_counts = !same_type<Bin, T>;
  // Shared memory has atomics for 32-bit integers only. For other bins a thread swaps until it wins, so they
  // come in a power of two of copies, up to one for each thread. A bin's copies lie side by side.
  static constexpr bool bears_contention = sizeof(Bin) == 4 && !is_real<Bin>;

  T* target;
  Bin* bins;
  int bin_count;  // zero without private bins
  int copies;
  // A thread gathers consecutive values for one index, so that a hot index is not a queue for atomics.
  i64 pending_index = -1;
  T pending;

  FV_INLINE void attach(T* elements, u8* memory, int count, int copies_of_each) {
    target = elements;
    bins = reinterpret_cast<Bin*>(memory);
    bin_count = count;
    copies = bears_contention ? 1 : copies_of_each;
  }

  FV_INLINE bool is_private() const { return AlwaysPrivate || bin_count != 0; }
  FV_INLINE Bin* own_copy(i64 index) const {
    return bins + int(index) * copies + (threadIdx.x & (copies - 1));
  }

  FV_INLINE void clear_bins() {
#pragma unroll 1
    for (int bin = threadIdx.x; bin < bin_count * copies; bin += blockDim.x)
      bins[bin] = Bin(neutral<How, T>());
  }

  FV_INLINE void put(bool wanted, i64 index, T value, u32) {
    // The hardware adds up a warp's counts for one bin, so a spare one is cheaper than a branch.
    if constexpr (only_counts) {
      if (is_private()) return void(atomicAdd(bins + (wanted ? int(index) : bin_count), 1U));
    }
    if (!wanted) return;
    if (bears_contention && is_private()) {
      combine_atomically<How>(own_copy(index), Bin(value));
    } else if (AlwaysPrivate ? int(index) == int(pending_index) : index == pending_index) {
      pending = combined<How>(pending, value);
    } else {
      flush_pending();
      pending_index = index;
      pending = value;
    }
  }

  FV_INLINE void flush_pending() {
    if (AlwaysPrivate ? int(pending_index) < 0 : pending_index < 0) return;
    if (!bears_contention && is_private()) {
      combine_atomically<How>(own_copy(pending_index), Bin(pending));
    } else {
      combine_in_result<How>(target + pending_index, pending);
    }
  }

  // Each bin gets a team of lanes, which share out its copies.
  FV_INLINE void flush_bins() {
    const int team = smaller(copies, 32), team_bits = __ffs(team) - 1, member = threadIdx.x & (team - 1);
#pragma unroll 1
    for (int first = 0; first < bin_count; first += blockDim.x >> team_bits) {
      const int bin = first + (threadIdx.x >> team_bits);
      T value = neutral<How, T>();
#pragma unroll 1
      for (int copy = member; copy < copies && bin < bin_count; copy += team) {
        value = combined<How>(value, T(bins[bin * copies + copy]));
      }
      for (int distance = team / 2; distance > 0; distance /= 2) {
        value = combined<How>(value, shuffle<From::Above>(value, distance));
      }
      if (member == 0 && as_word(value) != as_word(neutral<How, T>()))
        combine_in_result<How>(target + bin, value);
    }
  }
};

}  // namespace fv
