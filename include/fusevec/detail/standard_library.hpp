#pragma once

// Standard types cross the library's boundary, so a program must lay them out as the library's build did.

#include <version>

#if defined(_LIBCPP_VERSION)
#define FUSEVEC_STANDARD_LIBRARY with_stdlib_libcxx
#elif defined(_GLIBCXX_DEBUG) && !_GLIBCXX_USE_CXX11_ABI
#define FUSEVEC_STANDARD_LIBRARY with_GLIBCXX_DEBUG_and_GLIBCXX_USE_CXX11_ABI_0
#elif defined(_GLIBCXX_DEBUG)
#define FUSEVEC_STANDARD_LIBRARY with_GLIBCXX_DEBUG
#elif !_GLIBCXX_USE_CXX11_ABI
#define FUSEVEC_STANDARD_LIBRARY with_GLIBCXX_USE_CXX11_ABI_0
#else
#define FUSEVEC_STANDARD_LIBRARY with_plain_libstdcxx
#endif

// The build defines this where the library may have the same setting. The linker then decides.
#ifndef FUSEVEC_BUILT_ALIKE
#if defined(_LIBCPP_VERSION)
#error "fusevec was built with libstdc++: drop -stdlib=libc++, or build fusevec with it too"
#elif defined(_GLIBCXX_DEBUG)
#error \
    "fusevec was built without -D_GLIBCXX_DEBUG: use -D_GLIBCXX_ASSERTIONS instead, or build fusevec with it too"
#elif !_GLIBCXX_USE_CXX11_ABI
#error "fusevec was built without -D_GLIBCXX_USE_CXX11_ABI=0: drop that flag, or build fusevec with it too"
#endif
#endif

#include "fusevec/detail/export.hpp"

namespace fusevec::detail::must_be_built_like_this_program {

/// The library defines only the name for its own setting.
FUSEVEC_API bool FUSEVEC_STANDARD_LIBRARY() noexcept;
[[maybe_unused]] inline const bool linked = FUSEVEC_STANDARD_LIBRARY();

}  // namespace fusevec::detail::must_be_built_like_this_program
