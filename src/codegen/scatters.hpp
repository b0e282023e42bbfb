#pragma once

// The members of `Fused` that take a kernel's scatters, and the statements that feed them.

#include <functional>

#include "codegen/writer.hpp"

namespace fusevec::codegen {

/// The members, which `constructor` attaches to their memory.
void write_scatterers(Writer& writer, Body& constructor);
/// `clear_bins`, `flush_pending` and `flush_bins`; on the CPU also `take_turns`.
void write_scatter_steps(Writer& writer);

/// Whether scatter `k` has statements of its own. In a tally, only the first has.
bool is_fed(const Kernel& kernel, std::size_t k);
/// The statement that writes one element of it. `value_of` spells the value of a scatter, by number.
std::string put(const Kernel& kernel, std::size_t k, const std::string& mask, const std::string& index,
                const std::function<std::string(std::size_t)>& value_of, const char* turn);

}  // namespace fusevec::codegen
