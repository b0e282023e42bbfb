#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// Replaces each Either by one of its forms. `sort(x)[k]` stays a selection unless `sort(x)` is needed
/// anyway.
Program choose_forms(Program program, const Target& target);

}  // namespace fusevec::plan
