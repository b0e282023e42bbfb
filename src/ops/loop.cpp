#include <fmt/core.h>

#include "graph/trace.hpp"
#include "ops/record.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// Runs a loop whose state is the user's fields after a counter, which starts at `start`.
Fields counted_loop(const Trace& trace, const Ref& start, const Ref& counter, const Fields& init,
                    const Fields& state, Ref condition, const Fields& next, std::string_view name) {
  const Fields results = make_loop(trace, joined({start}, init), joined({counter}, state),
                                   std::move(condition), joined({counter + integer_literal(1)}, next), name);
  return part(results, 1, init.size());
}

}  // namespace

Fields fold(Ref begin, Ref end, Fields init, Callable f) {
  check_record(init);
  const Interval first = node(begin).interval;
  const Interval last = node(end).interval;
  const Trace trace(Trace::Role::UserLoop);
  const Ref index = trace.parameter(
      Type::I64, first.low < last.high ? Interval{first.low, last.high - 1} : Interval{0, -1});
  const Fields state = trace.parameters(init);
  return counted_loop(trace, begin, index, init, state, below(index, end), call(f, joined(state, {index})),
                      "fold");
}

Fields while_loop(Fields init, Callable condition, Callable body, Index max_steps) {
  if (max_steps < 0)
    throw ValueError(fmt::format("while_loop: max_steps is {}; pass zero or more", max_steps));
  check_record(init);
  const Trace trace(Trace::Role::UserLoop);
  const Ref zero = integer_literal(0);
  const Ref steps = trace.parameter(Type::I64);
  const Fields state = trace.parameters(init);
  const Ref limit = integer_argument(max_steps);
  const Ref allowed = below(steps, limit);
  Ref again = and_then(call(condition, state).front(),
                       make_check(allowed, allowed, limit, zero, FaultKind::LoopSteps));
  return counted_loop(trace, zero, steps, init, state, std::move(again), call(body, state), "while_loop");
}

}  // namespace fusevec::detail
