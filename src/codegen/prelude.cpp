#include "codegen/prelude.hpp"

namespace fusevec::codegen {

std::string prelude() {
  // The blank line keeps a formatter from sorting them.
  return
#include "embedded/codegen/prelude/prelude.cuh.inc"

#include "embedded/codegen/prelude/host_math.cuh.inc"
      ;
}

}  // namespace fusevec::codegen
