#include "graph/derivative.hpp"

#include <unordered_set>

#include "fusevec/errors.hpp"
#include "graph/draft.hpp"

namespace fusevec::graph {
namespace {

using Notes = std::vector<std::shared_ptr<Derivative>>;

thread_local int tape_depth = 0;
thread_local Notes* notes = nullptr;
std::atomic<int> running_tapes{0};

Draft wrapper(Ref x) {
  const Node& own = node(x);
  Draft fresh = draft(Kind::Broadcast, own.header.type, fields_of(std::move(x)));
  fresh->header.array = own.header.array;
  if (own.header.array) fresh->length = own.length;
  fresh->shape = own.shape;
  fresh->place = own.place;
  fresh->below = own.below;
  fresh->open = own.open;
  fresh->trace = own.trace;
  return fresh;
}

bool depends_on_variable(std::span<const Ref> roots) {
  if (running_tapes.load(std::memory_order_relaxed) == 0) return false;
  std::unordered_set<const Node*> seen;
  std::vector<const Node*> pending;
  for (const Ref& root : roots) pending.push_back(&node(root));
  while (!pending.empty()) {
    const Node& own = *pending.back();
    pending.pop_back();
    if ((own.below & Variable) == 0 || !seen.insert(&own).second) continue;
    if (own.derivative && own.derivative->is_variable) return true;
    for (const Ref& operand : own.operands) pending.push_back(&node(operand));
  }
  return false;
}

}  // namespace

Tape::Tape() {
  if (tape_depth == 0) notes = new Notes;
  ++tape_depth, ++running_tapes;
}

Tape::~Tape() {
  for (const auto& variable : variables_) variable->is_variable = false;
  --running_tapes;
  if (--tape_depth != 0) return;
  const std::unique_ptr<Notes> all(std::exchange(notes, nullptr));
  for (const auto& note : *all) note->inputs.clear(), note->pull = nullptr;
}

Ref Tape::variable(Ref x) {
  Ref fresh = with_derivative(x, {x}, nullptr);
  variables_.push_back(node(fresh).derivative);
  variables_.back()->is_variable = true;
  return fresh;
}

bool Tape::is_nested() { return tape_depth > 1; }

bool is_taped(const Ref& x) {
  if ((node(x).below & Variable) == 0) return false;
  if (tape_depth != 0 || !depends_on_variable({&x, 1})) return tape_depth != 0;
  throw ValueError(
      "grad: part of the function is built on another thread, which cannot note its derivatives; build all "
      "of it on the thread that calls grad");
}

Ref with_derivative(Ref value, Fields inputs, Derivative::Pull pull) {
  Draft fresh = wrapper(std::move(value));
  fresh->below |= Variable;
  fresh->derivative = notes->emplace_back(std::make_shared<Derivative>());
  fresh->derivative->inputs = std::move(inputs);
  fresh->derivative->pull = std::move(pull);
  return Ref(fresh.release());
}

Ref differentiated_as(Ref value, Ref formula) {
  if (!is_taped(value) && !is_taped(formula)) return value;
  return with_derivative(std::move(value), fields_of(std::move(formula)), nullptr);
}

Ref without_derivative(Ref x) {
  if ((node(x).below & Variable) == 0) return x;
  Draft fresh = wrapper(std::move(x));
  fresh->below &= ~Variable;
  return Ref(fresh.release());
}

Ref array_of_elements(const Ref& open, const Length& length) {
  Draft fresh = wrapper(open);
  fresh->header.array = true;
  fresh->length = length;
  fresh->interval = node(open).interval;
  fresh->open = fresh->trace = 0;
  return Ref(fresh.release());
}

void require_constant(std::span<const Ref> roots) {
  if (!depends_on_variable(roots)) return;
  throw ValueError(
      "grad: the function evaluates something that depends on its argument, as a Vector, a Scalar, get() or "
      "<< does, and its derivative would be lost; keep it lazy with auto or fv::Expr, or evaluate "
      "fv::stop_gradient of it");
}

}  // namespace fusevec::graph
