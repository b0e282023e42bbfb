#pragma once

// Complex arithmetic, written as operations on the two parts.

#include "ops/record.hpp"

namespace fusevec::ops {

Ref complex_operation(Op op, const Ref& z);
Ref complex_operation(Op op, const Ref& z, const Ref& w);

}  // namespace fusevec::ops
