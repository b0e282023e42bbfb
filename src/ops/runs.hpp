#pragma once

#include "ops/record.hpp"

namespace fusevec::ops {

/// True at the first, or the last, element of each run of equal keys. With no `equal`, it uses ==.
Ref run_heads(const Fields& keys, const Length& length, Callable equal, std::string_view name);
Ref run_tails(const Fields& keys, const Length& length, Callable equal, std::string_view name);

}  // namespace fusevec::ops
