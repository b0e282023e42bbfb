#include "graph/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "fusevec/errors.hpp"
#include "graph/draft.hpp"
#include "graph/interval.hpp"

namespace fusevec::graph {
namespace {

constexpr int max_trace_depth = 64;  // the bits of Node::open

struct Tracing {
  int depth;
  int loops;
  std::array<std::uint64_t, max_trace_depth> serials;

  int callables;
  int operations;
  int buffer_count;
  std::array<const void*, max_callable_buffers> buffers;
};

thread_local Tracing tracing;
std::atomic<std::uint64_t> last_serial{0};

int deepest(std::uint64_t open) { return 63 - std::countl_zero(open); }

[[noreturn]] void refuse_open(std::string_view name) {
  throw ValueError(
      fmt::format("{}: an array operation or a read on the host cannot depend on a callable's parameter; "
                  "inside a callable, index arrays with x[i] and loop over them with fold",
                  display_name(name)));
}

// A trace cannot outlive those around it, so the deepest one speaks for all.
void require_live(const Node& operand, std::string_view name) {
  const int depth = deepest(operand.open);
  if (depth < tracing.depth && tracing.serials[depth] == operand.trace) return;
  throw ValueError(
      fmt::format("{}: a callable's parameter is used outside that callable; "
                  "return the value from it, or carry it in the state of a fold",
                  display_name(name)));
}

bool counts_as_operation(const Header& header) {
  if (header.kind != Kind::Operation) {
    return header.kind == Kind::Read || header.kind == Kind::Call || header.kind == Kind::Loop;
  }
  // Most conversions are the library's own, around what the user wrote.
  return info(static_cast<Op>(header.detail)).result != ResultRule::Other;
}

void count_capture(const Node& captured) {
  const void* key = captured.storage ? static_cast<const void*>(captured.storage.get()) : &captured;
  const auto end = tracing.buffers.begin() + tracing.buffer_count;
  if (std::find(tracing.buffers.begin(), end, key) != end) return;
  if (tracing.buffer_count == max_callable_buffers) {
    throw ValueError(fmt::format(
        "a callable captures more than {} buffers, which is the limit; concat them and index the result",
        max_callable_buffers));
  }
  tracing.buffers[tracing.buffer_count++] = key;
}

void count_against_limits(const Node& fresh) {
  if (counts_as_operation(fresh.header) && ++tracing.operations > max_callable_operations) {
    throw ValueError(
        "a callable has more than 10,000 operations, which is the limit; "
        "write its repeated steps as a fold, or split it");
  }
  for (const Ref& operand : fresh.operands) {
    if (is_array(operand) || node(operand).header.kind == Kind::Buffer) count_capture(node(operand));
  }
}

Ref open_at(Draft fresh, int depth) {
  fresh->header.detail = static_cast<std::uint16_t>(depth);
  fresh->open = std::uint64_t{1} << depth;
  fresh->trace = tracing.serials[depth];
  return Ref(fresh.release());
}

}  // namespace

Trace::Trace(Role role) : depth_(tracing.depth), role_(role) {
  if (role == Role::UserLoop && tracing.loops == max_loop_depth) {
    throw ValueError(fmt::format(
        "fold, while_loop: loops are nested more than {} deep, which is the limit; join some into one loop",
        max_loop_depth));
  }
  if (depth_ == max_trace_depth) {
    throw ValueError(fmt::format(
        "callables are nested more than {} deep, which is the limit; build the inner expressions first",
        max_trace_depth));
  }
  if (role == Role::UserLoop) ++tracing.loops;
  tracing.serials[tracing.depth++] = last_serial.fetch_add(1, std::memory_order_relaxed) + 1;
}

Trace::~Trace() {
  --tracing.depth;
  if (role_ == Role::UserLoop) --tracing.loops;
}

int Trace::open_count() { return tracing.depth; }

Ref Trace::parameter(Type type) const { return parameter(type, range_of(type)); }

Ref Trace::parameter(Type type, Interval interval) const {
  Draft fresh = draft(Kind::Parameter, type);
  fresh->interval = interval;
  return open_at(std::move(fresh), depth_);
}

Fields Trace::parameters(const Fields& like) const {
  Fields fields;
  fields.reserve(like.size());
  for (const Ref& field : like) fields.push_back(parameter(type_of(field)));
  return fields;
}

Ref Trace::element(Ref array) const {
  const Node& source = node(array);
  Draft fresh = draft(Kind::Element, source.header.type, fields_of(std::move(array)));
  fresh->interval = source.interval;
  fresh->place = source.place;
  fresh->below = source.below;
  return open_at(std::move(fresh), depth_);
}

Ref Trace::close(Ref result, const Length& length, std::string_view name) const {
  const Node& value = node(result);
  Draft fresh = draft_array(Kind::Broadcast, value.header.type, length, fields_of(std::move(result)));
  fresh->interval = value.interval;
  return finish(std::move(fresh), name, this);
}

CallableScope::CallableScope() {
  if (tracing.callables++ == 0) tracing.operations = tracing.buffer_count = 0;
}

CallableScope::~CallableScope() { --tracing.callables; }

void require_closed(const Ref& x, std::string_view name) {
  if (node(x).open == 0) return;
  require_live(node(x), name);
  refuse_open(name);
}

void inherit_traces(Node& fresh, const Trace* closes, std::string_view name) {
  for (const Ref& operand : fresh.operands) {
    if (node(operand).open == 0) continue;
    require_live(node(operand), name);
    fresh.open |= node(operand).open;
  }
  if (closes != nullptr) fresh.open &= ~(std::uint64_t{1} << closes->depth());
  if (fresh.open == 0) return;
  if (fresh.header.array || has(fresh.header.kind, Boundary)) refuse_open(name);
  fresh.trace = tracing.serials[deepest(fresh.open)];
  if (tracing.callables > 0) count_against_limits(fresh);
}

}  // namespace fusevec::graph
