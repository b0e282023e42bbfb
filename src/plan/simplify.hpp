#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// Merges equal terms. With `fuse`, it also moves the consumers of a filter before it, so that mapping a
/// filter needs no second pass, and reducing or scattering one needs only its mask.
Program simplify(const graph::Signature& signature, bool fuse);

}  // namespace fusevec::plan
