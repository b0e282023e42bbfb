#pragma once

#include <map>

#include "plan/find_uses.hpp"

namespace fusevec::plan {

/// For each scatter in place that reads what it overwrites, the operands that must be stored before it
/// starts. Such a scatter shares no walk with any of its operands.
using Overwrites = std::map<TermId, std::vector<TermId>>;

/// In `v = scatter(v, i, v[j])`, a write may hit an element that another position has yet to read. So `v[j]`
/// is stored first. Other readers of the base come first because `group` puts scatters last.
Overwrites order_overwrites(const Program& program, const Uses& uses);

}  // namespace fusevec::plan
