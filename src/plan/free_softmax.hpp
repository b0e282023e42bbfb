#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// Makes `sum(exp(x - max(x)))` a sum that is rescaled as it runs, and so need not wait for the maximum.
Program free_softmax(Program program);

}  // namespace fusevec::plan
