#pragma once

// The members of the generated struct that load a pack, compute its elements and hand them to the sinks.

#include "codegen/writer.hpp"

namespace fusevec::codegen {

std::string pack_of(Type type);
/// The struct `type` of a pack's inputs to `values`, and the `function` that loads it. On the CPU, also the
/// one that asks memory for it: `preload` for `load`, and `preload_late` for `load_late`.
void write_loads(Writer& writer, const std::vector<ValueId>& values, const char* type, const char* function);
/// `Outputs` and `store`.
void write_stores(Writer& writer);

/// Gathers the monoid's items in `r`, and ends with the statement `last`.
void return_items(Body& body, const Monoid& monoid, const char* type, const char* last = "return r;");
/// Reports or flags `Kernel::input_faults`.
void note_input_faults(Body& body, const Kernel& kernel, std::string_view position);
/// Computes an element and hands it to the main phase. After a look-back its faults go to `reporter`.
void feed_sinks(Body& body, const Kernel& kernel, std::string_view reporter = "report",
                const char* last = "return r;");

/// The whole struct of a kernel that has only a main phase: `load`, `element` and `store`.
void write_one_phase(Writer& writer);

}  // namespace fusevec::codegen
