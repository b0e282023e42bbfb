// What the host compiler's check of integer division calls. No sanitizer's own library is involved.

extern "C" {

// The library sets this, and it does not return.
__attribute__((visibility("default"))) void (*fusevec_bad_division)(const char* file, unsigned line);

void __ubsan_handle_divrem_overflow(void* where, void*, void*) {
  struct Place {
    const char* file;
    unsigned line;
  };
  fusevec_bad_division(((Place*)where)->file, ((Place*)where)->line);
}

// Other overflows wrap, but clang++ 19 and later report them all the same.
#if __clang_major__ >= 19
void __ubsan_handle_add_overflow(void*, void*, void*) {}
void __ubsan_handle_sub_overflow(void*, void*, void*) {}
void __ubsan_handle_mul_overflow(void*, void*, void*) {}
void __ubsan_handle_negate_overflow(void*, void*) {}
#endif
}
