#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fusevec::ops {

/// Throws a ValueError that names `operation`, unless `names` can be the parameters of one function.
void check_parameter_names(std::string_view operation, std::span<const std::string> names);

}  // namespace fusevec::ops
