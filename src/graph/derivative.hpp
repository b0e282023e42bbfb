#pragma once

// What `grad` needs beyond the nodes. While it traces, an operation whose nodes do not tell its derivative
// wraps its result in a node that does. That is a Broadcast which changes nothing, so the planner drops it.

#include <functional>
#include <span>

#include "graph/node.hpp"

namespace fusevec::graph {

/// The derivative of the differentiated function by each element of a node, flat. It is F32 for 16-bit
/// floats.
struct Cotangent {
  Ref value;
  /// Null, or false where the function drops the element. The value is zero there, whatever multiplies it.
  Ref live;
  bool by_choice = false;  ///< The user's `where` or `filter` has had a part in `live`.
  Ref weights;             ///< If set, F32s that are positive just where `live` holds.
};

struct Derivative {
  /// Gives a cotangent for each input. `result` is the wrapping node.
  using Pull = std::function<std::vector<Cotangent>(const Ref& result, const Cotangent& cotangent)>;

  Fields inputs;
  Pull pull;  ///< Without one, the one input has the result's own cotangent.
  std::atomic<bool> is_variable{false};
};

/// While one lives, this thread's operations note their derivatives. The notes go with the outermost, so that
/// they hold no memory back from an update in place.
class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// `x` as a new variable, which it is until this tape ends.
  Ref variable(Ref x);
  static bool is_nested();

 private:
  std::vector<std::shared_ptr<Derivative>> variables_;
};

/// Whether a tape is running, and `x` may depend on a variable. Throws if that is another thread's.
bool is_taped(const Ref& x);

/// Only for a running tape.
Ref with_derivative(Ref value, Fields inputs, Derivative::Pull pull);
/// `value`, with the derivatives of `formula`. That is an equal expression, which is not computed for its
/// value.
Ref differentiated_as(Ref value, Ref formula);

/// `x` as a constant.
Ref without_derivative(Ref x);
/// The array of what a mapped callable computed as `open`, after its trace has ended.
Ref array_of_elements(const Ref& open, const Length& length);

/// Throws if a root depends on a variable, since its evaluated value would pass for a constant.
void require_constant(std::span<const Ref> roots);

}  // namespace fusevec::graph
