#include "ops/operator.hpp"
#include "ops/runs.hpp"

namespace fusevec::detail {

using namespace ops;

Fields inclusive_scan(Fields x, Callable op) {
  constexpr std::string_view name = "inclusive_scan";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  return combine.elements_of(scan_by(combine.monoid(), combine.state_of(x), length, name).inclusive);
}

Fields inclusive_scan_from(Fields x, Fields init, Callable op) {
  constexpr std::string_view name = "inclusive_scan";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  return combine.after(init, scan_by(combine.monoid(), combine.state_of(x), length, name).inclusive);
}

Fields exclusive_scan(Fields x, Fields init, Callable op) {
  constexpr std::string_view name = "exclusive_scan";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  return combine.after(init, scan_by(combine.monoid(), combine.state_of(x), length, name).exclusive);
}

Fields inclusive_scan_by_key(Fields keys, Fields values, Callable op, Callable equal) {
  constexpr std::string_view name = "inclusive_scan_by_key";
  const Length length = conform(keys, values, name);
  return running_totals(Operator(op, values, name), run_heads(keys, length, equal, name), values, length);
}

Fields exclusive_scan_by_key(Fields keys, Fields values, Fields init, Callable op, Callable equal) {
  constexpr std::string_view name = "exclusive_scan_by_key";
  const Length length = conform(keys, values, name);
  const Operator combine(op, values, name);
  const Ref heads = run_heads(keys, length, equal, name);
  const Fields earlier = run_state(scan_runs(combine, heads, values, length).exclusive);
  return choose(heads, init, combine.after(init, earlier));
}

}  // namespace fusevec::detail
