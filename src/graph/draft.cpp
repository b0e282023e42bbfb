#include "graph/draft.hpp"

#include <fmt/core.h>

#include "fusevec/errors.hpp"
#include "graph/interval.hpp"
#include "graph/length.hpp"
#include "graph/trace.hpp"

namespace fusevec::graph {
namespace {

void inherit_place(Node& fresh, const Node& operand, std::string_view name) {
  if (operand.place == nullptr || operand.place == fresh.place) return;
  if (fresh.place != nullptr) refuse_two_places(display_name(name), *fresh.place, *operand.place);
  fresh.place = operand.place;
}

}  // namespace

void refuse_two_places(std::string_view name, const Place& a, const Place& b) {
  throw ValueError(
      fmt::format("{}: the operands are on different devices, {} and {}; move one with to(device)", name,
                  a.label(), b.label()));
}

Draft draft(Kind kind, Type type, Fields operands) {
  Draft fresh(new Node);
  fresh->header.kind = kind;
  fresh->header.type = type;
  fresh->operands = std::move(operands);
  fresh->interval = range_of(type);
  return fresh;
}

Draft draft_array(Kind kind, Type type, const Length& length, Fields operands) {
  Draft fresh = draft(kind, type, std::move(operands));
  fresh->header.array = true;
  fresh->length = length;
  return fresh;
}

Draft draft_copy(const Node& original) {
  Draft fresh(new Node);
  fresh->header = original.header;
  fresh->operands = original.operands;
  fresh->length = original.length;
  fresh->interval = original.interval;
  fresh->bits = original.bits;
  fresh->place = original.place;
  fresh->open = original.open;
  fresh->trace = original.trace;
  fresh->storage = original.storage;
  fresh->function = original.function;
  fresh->below = original.below;
  fresh->shape = original.shape;
  fresh->name = original.name;
  fresh->operation = original.operation;
  fresh->derivative = original.derivative;
  return fresh;
}

Draft redraft(Ref original) {
  if (node(original).references.load(std::memory_order_acquire) != 1) return draft_copy(node(original));
  return Draft(static_cast<Node*>(original.release()));
}

void walk_with(Node& fresh, const Ref& operand, std::string_view name) {
  if (!is_array(operand)) return;
  fresh.length =
      fresh.header.array ? match_lengths(fresh.length, length_of(operand), name) : length_of(operand);
  fresh.header.array = true;
  if (!fresh.shape) fresh.shape = node(operand).shape;
}

Ref finish(Draft fresh, std::string_view name, const Trace* closes) {
  std::uint64_t open = 0;
  for (const Ref& operand : fresh->operands) {
    inherit_place(*fresh, node(operand), name);
    open |= node(operand).open;
    fresh->below |= node(operand).below;
  }
  if (has(fresh->header.kind, Boundary))
    fresh->below = (fresh->below & Variable) | (fresh->header.kind == Kind::ReduceAlong ? LineTotal : 0);
  if (fresh->length.device) {
    require_closed(fresh->length.device, name);
    inherit_place(*fresh, node(fresh->length.device), name);
  }
  if (open != 0) inherit_traces(*fresh, closes, name);
  return Ref(fresh.release());
}

std::string display_name(std::string_view name) {
  if (name == info(Op::Select).name) return "where";
  if (name == info(Op::CopySign).name) return "copysign";
  if (name == info(Op::NextAfter).name) return "nextafter";
  if (name.starts_with("a ")) return std::string(name);
  std::string words;
  for (const char letter : name) {
    const bool capital = letter >= 'A' && letter <= 'Z';
    if (capital && !words.empty()) words += '_';
    words += capital ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return words;
}

}  // namespace fusevec::graph
