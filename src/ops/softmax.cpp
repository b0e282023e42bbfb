// Sums of exponentials, which subtract the maximum so that they cannot overflow.

#include <cmath>

#include "ops/elementwise.hpp"
#include "ops/reducer.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// It cancels out of each result, so it has no part in their derivatives.
Ref maximum_of(const Reducer& reducer, const Ref& x) {
  return reducer.by(Op::Maximum, without_derivative(x));
}

// Each piece goes by its own maximum, so one walk over a long row finds both that and its sum.
Ref sum_by_pieces(const Reducer& reducer, const Ref& x, std::string_view name) {
  Fields maxima{reducer.by_pieces(Op::Maximum, x)};
  const Ref own = reducer.spread_pieces(maxima.front());
  const Ref reference = choose(equals(own, real_like(-INFINITY, x)), real_like(0, x), own);
  const Ref sums = reducer.by_pieces(Op::Add, operation(Op::Exp, x - reference));
  const Reducer pieces(maxima, {reducer.piece_axis(), true}, name);
  const Ref scales = operation(Op::Exp, maxima.front() - pieces.spread(maximum_of(pieces, maxima.front())));
  return pieces.by(Op::Add, sums * scales);
}

/// Of `weights`, which are the exponentials of `x` less its maximum.
Ref sum_of(const Reducer& reducer, const Ref& weights, const Ref& x, std::string_view name) {
  if (!reducer.has_long_rows()) return reducer.by(Op::Add, weights);
  const Ref sum = sum_by_pieces(reducer, without_derivative(x), name);
  return is_taped(weights) ? differentiated_as(sum, reducer.by(Op::Add, weights)) : sum;
}

Ref log_of_sum(const Reducer& reducer, const Ref& x) {
  const Ref maximum = maximum_of(reducer, x);
  const Ref finite = operation(Op::IsFinite, maximum);
  const Ref sum = sum_of(reducer, operation(Op::Exp, x - reducer.spread(maximum)), x, "logsumexp");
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
  return weights * reducer.spread(real_like(1, weights) / sum_of(reducer, weights, own.front(), "softmax"));
}

Ref log_softmax(Ref x, const Axis& axis) {
  Fields own{std::move(x)};
  const Reducer reducer(own, {axis, true}, "log_softmax");
  const Ref below_maximum = own.front() - reducer.spread(maximum_of(reducer, own.front()));
  const Ref sum = sum_of(reducer, operation(Op::Exp, below_maximum), own.front(), "log_softmax");
  return below_maximum - reducer.spread(operation(Op::Log, sum));
}

}  // namespace fusevec::detail
