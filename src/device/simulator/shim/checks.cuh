// The functions that the compiler's address and undefined-behaviour instrumentation calls. No sanitizer's own
// library is involved: each of these hands over to the scheduler.

#define FUSEVEC_HOOK extern "C" FUSEVEC_UNCHECKED __attribute__((visibility("hidden")))

// Most accesses of unoptimised code are to the thread's own stack, which needs no check.
#define FUSEVEC_CHECK(request, address, bytes)                           \
  if (((Word)address ^ (Word)__builtin_frame_address(0)) >= stack_bytes) \
  ask(Request::request, (Word)address, bytes)

#define FUSEVEC_SIZED_HOOKS(bytes)                                                                       \
  FUSEVEC_HOOK void __asan_load##bytes##_noabort(void* address) { FUSEVEC_CHECK(Load, address, bytes); } \
  FUSEVEC_HOOK void __asan_store##bytes##_noabort(void* address) { FUSEVEC_CHECK(Store, address, bytes); }

namespace fusevec_simulator {

FUSEVEC_SIZED_HOOKS(1)
FUSEVEC_SIZED_HOOKS(2)
FUSEVEC_SIZED_HOOKS(4)
FUSEVEC_SIZED_HOOKS(8)
FUSEVEC_SIZED_HOOKS(16)
FUSEVEC_HOOK void __asan_loadN_noabort(void* address, long bytes) { FUSEVEC_CHECK(Load, address, bytes); }
FUSEVEC_HOOK void __asan_storeN_noabort(void* address, long bytes) { FUSEVEC_CHECK(Store, address, bytes); }
FUSEVEC_HOOK void __asan_handle_no_return() {}

// Copies of structs may become calls of these three, which the linker sends here.
extern "C" void* __real_memmove(void* to, const void* from, Word bytes);
extern "C" void* __real_memset(void* to, int value, Word bytes);

FUSEVEC_HOOK void* __wrap_memmove(void* to, const void* from, Word bytes) {
  FUSEVEC_CHECK(Load, from, bytes);
  FUSEVEC_CHECK(Store, to, bytes);
  return __real_memmove(to, from, bytes);
}
FUSEVEC_HOOK void* __wrap_memcpy(void* to, const void* from, Word bytes) {
  return __wrap_memmove(to, from, bytes);
}
FUSEVEC_HOOK void* __wrap_memset(void* to, int value, Word bytes) {
  FUSEVEC_CHECK(Store, to, bytes);
  return __real_memset(to, value, bytes);
}

struct TypeMismatch {
  Location location;
  const void* type;
  unsigned char alignment_bits;
};

FUSEVEC_HOOK void __ubsan_handle_type_mismatch_v1(void* where, void* address) {
  ask(Request::Misaligned, (Word)where, (Word)address, Word{1} << ((TypeMismatch*)where)->alignment_bits);
}
FUSEVEC_HOOK void __ubsan_handle_out_of_bounds(void* where, void* index) {
  ask(Request::OutOfBounds, (Word)where, (Word)index);
}

}  // namespace fusevec_simulator
