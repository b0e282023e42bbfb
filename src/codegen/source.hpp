#pragma once

#include <string>

#include "plan/plan.hpp"

namespace fusevec::codegen {

/// A kernel's arguments are this many 8-byte words of services, then a word for each binding.
inline constexpr std::size_t service_words = 7;

/// Whether the arguments are too many for a launch, so that the kernel takes their address in device memory.
bool takes_arguments_by_address(const plan::Kernel& kernel, const plan::Target& target);

/// The scalar types and operations that all generated source starts with.
std::string prelude();

std::string binding_type(const plan::Binding& binding);

/// A whole translation unit, which includes no header.
std::string generate(const plan::Plan& plan, const plan::Kernel& kernel);

}  // namespace fusevec::codegen
