#pragma once

#include <unistd.h>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/lsan_interface.h>

namespace fusevec::test {
inline const pid_t first_process = ::getpid();
}

// A forked child has the memory of threads that it lacks, which looks like a leak. One source of a program
// that forks includes this.
int __lsan_is_turned_off() { return ::getpid() != fusevec::test::first_process ? 1 : 0; }
#elif defined(__SANITIZE_THREAD__)
// By default the sanitizer ends a child that starts a thread, as one that compiles does.
extern "C" const char* __tsan_default_options() { return "die_after_fork=0"; }
#endif
