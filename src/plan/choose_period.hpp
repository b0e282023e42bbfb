#pragma once

#include "plan/lower.hpp"

namespace fusevec::plan {

/// The Size of the lines that a group's kernel walks, or none if it walks position by position. By lines, the
/// views of `x + bias` find their place once for each line, and need no division for each element.
TermId choose_period(const Layout& layout, GroupId group);

}  // namespace fusevec::plan
