#include "codegen/prelude.hpp"

#include <algorithm>

namespace fusevec::codegen {

std::string_view prelude() {
  return
#include "embedded/codegen/prelude/prelude.cuh.inc"
      ;
}

std::string_view math_library() {
  return
#include "embedded/codegen/prelude/host_math.cuh.inc"
      ;
}

bool calls_libraries(const kernel::Kernel& kernel) {
  return std::ranges::any_of(kernel.code, [&](const kernel::Instruction& each) {
    if (each.code != kernel::Code::Operation) return each.code == kernel::Code::Call;
    return graph::is_float(kernel[each.operands.back()].type) &&
           graph::info(each.op()).float_code.find("{f}") != std::string_view::npos;
  });
}

}  // namespace fusevec::codegen
