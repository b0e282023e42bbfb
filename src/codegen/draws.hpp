#pragma once

// Random bits that the CPU makes ahead of each block of lanes. See cpu_draws.cuh.

#include "codegen/writer.hpp"

namespace fusevec::codegen {

bool draws_ahead(const Kernel& kernel);
/// `Drawn`, and `draw`, which fills it.
void write_draws(Writer& writer);
/// Has an element's body take its random bits from there.
void use_draws(Body& body, const Kernel& kernel);

}  // namespace fusevec::codegen
