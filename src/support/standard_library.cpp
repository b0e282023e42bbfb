#include "fusevec/detail/standard_library.hpp"

bool fusevec::detail::must_be_built_like_this_program::FUSEVEC_STANDARD_LIBRARY() noexcept { return true; }
