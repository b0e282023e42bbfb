#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// Leaves one radix sort for each array of keys, as in `evaluate(sort(x), argsort(x))`. Values that are just
/// the positions become a Literal, for which the sort numbers its keys itself.
Program share_sorts(Program program);

}  // namespace fusevec::plan
