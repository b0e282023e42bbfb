#pragma once

// The members of `Fused` that take a kernel's scatters, and the statements that feed them.

#include <functional>

#include "codegen/writer.hpp"

namespace fusevec::codegen {

/// The members, which `constructor` attaches to their memory.
void write_scatterers(Writer& writer, Body& constructor);
/// `clear_bins`, `flush_pending` and `flush_bins`; on the CPU also `take_turns`.
void write_scatter_steps(Writer& writer);

/// For each scatter, those that its statements feed: itself, or all of a tally if it is the first, else none.
std::vector<std::vector<std::size_t>> feeds_of(const Kernel& kernel);
/// The statement that writes one element of the scatters `fed`. `value_of` spells the value of each.
std::string put(const Kernel& kernel, const std::vector<std::size_t>& fed, const std::string& mask,
                const std::string& index, const std::function<std::string(std::size_t)>& value_of,
                const char* turn);

}  // namespace fusevec::codegen
