#pragma once

#include "ops/operator.hpp"
#include "ops/shapes.hpp"

namespace fusevec::ops {

/// The running totals of each line along `axis`, in the shape of `form`.
Fields scan_lines(const Monoid& monoid, Fields items, const Form& form, int axis, bool exclusive,
                  std::string_view name);

}  // namespace fusevec::ops
