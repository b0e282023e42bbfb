#pragma once

#include "plan/plan.hpp"

namespace fusevec::plan {

/// The number that users know each step by, or none for a wait. A sort counts as one kernel, so the steps
/// that only pack the keys of records, and sort by their earlier words, have the number of the sort's last
/// step.
std::vector<std::optional<std::size_t>> number_kernels(const Plan& plan);

}  // namespace fusevec::plan
