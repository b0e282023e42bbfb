// Sums of exponentials, which subtract the maximum so that they cannot overflow.

#include "ops/elementwise.hpp"
#include "ops/reducer.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// It cancels out of each result, so it has no part in their derivatives.
Ref maximum_of(const Reducer& reducer, const Ref& x) {
  return reducer.by(Op::Maximum, without_derivative(x));
}

Ref log_of_sum(const Reducer& reducer, const Ref& x) {
  const Ref maximum = maximum_of(reducer, x);
  const Ref finite = operation(Op::IsFinite, maximum);
  const Ref sum = reducer.by(Op::Add, operation(Op::Exp, x - reducer.spread(maximum)));
  // An infinite maximum has made the sum NaN, and is itself the answer.
  return reducer.finish(choose(finite, operation(Op::Log, sum) + maximum, maximum));
}

}  // namespace

Ref logsumexp(Ref x) {
  Fields own{std::move(x)};
  const Reducer reducer(own, "logsumexp");
  return log_of_sum(reducer, own.front());
}

Ref logsumexp(Ref x, Over over) {
  Fields own{std::move(x)};
  const Reducer reducer(own, over, "logsumexp");
  return log_of_sum(reducer, own.front());
}

Ref softmax(Ref x, const Axis& axis) {
  Fields own{std::move(x)};
  const Reducer reducer(own, {axis, true}, "softmax");
  const Ref weights = operation(Op::Exp, own.front() - reducer.spread(maximum_of(reducer, own.front())));
  return weights * reducer.spread(real_like(1, weights) / reducer.by(Op::Add, weights));
}

Ref log_softmax(Ref x, const Axis& axis) {
  Fields own{std::move(x)};
  const Reducer reducer(own, {axis, true}, "log_softmax");
  const Ref below_maximum = own.front() - reducer.spread(maximum_of(reducer, own.front()));
  return below_maximum -
         reducer.spread(operation(Op::Log, reducer.by(Op::Add, operation(Op::Exp, below_maximum))));
}

}  // namespace fusevec::detail
