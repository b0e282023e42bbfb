#pragma once

// Users' pure functions, written as CUDA C++, inside generated kernels of either language.

#include <span>
#include <string>
#include <string_view>

#include "fusevec/errors.hpp"
#include "graph/text_function.hpp"

namespace fusevec::codegen {

/// What users' text can see. It goes once, at global scope, after the common prelude.
std::string text_prelude();

/// Defines `name(arguments...)` at global scope. A span is a `fv::Span<const T>(pointer, length, &fault)`,
/// where `fault` is an `fv::Fault` that a bad index sets.
std::string define_function(const graph::TextFunction& function, std::string_view name);

/// Throws a CompileError that shows the lines of `functions` which `error` is about, else `error` itself.
[[noreturn]] void rethrow_with_user_lines(const CompileError& error,
                                          std::span<const graph::TextFunction* const> functions);

}  // namespace fusevec::codegen
