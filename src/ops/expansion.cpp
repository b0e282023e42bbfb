#include "ops/expansion.hpp"

#include "ops/operator.hpp"

namespace fusevec::ops {

Expansion::Expansion(const Ref& times, std::string_view name) {
  // The sum stops just past the limit, where a plain one could wrap round to a length that looks right.
  const auto add = [](const Fields& a, const Fields& b) {
    return Fields{smaller(a[0] + b[0], integer_literal(max_length + 1))};
  };
  const ScanResults offsets = scan_by({{integer_literal(0)}, add, true}, {times}, length_of(times), name);
  starts = offsets.exclusive.front();
  total = offsets.totals.front();
}

}  // namespace fusevec::ops
