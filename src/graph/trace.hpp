#pragma once

// Tracing runs a callable once on placeholders. Nodes that depend on them are "open" until a Broadcast, a
// Loop or a boundary closes their trace.

#include <string_view>

#include "graph/node.hpp"

namespace fusevec::graph {

inline constexpr int max_callable_operations = 10'000;
inline constexpr int max_callable_buffers = 128;
inline constexpr int max_loop_depth = 16;

/// One level of this thread's stack of traces.
class Trace {
 public:
  enum class Role : std::uint8_t { Other, UserLoop };

  explicit Trace(Role role = Role::Other);
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// How many traces this thread has open, which is the depth of its next.
  static int open_count();

  int depth() const { return depth_; }
  Ref parameter(Type type) const;
  Ref parameter(Type type, Interval interval) const;
  /// A Parameter with the type of each of `like`.
  Fields parameters(const Fields& like) const;
  Ref element(Ref array) const;
  /// The array of `result`, computed from this trace's Elements at each position.
  Ref close(Ref result, const Length& length, std::string_view name) const;

 private:
  int depth_;
  Role role_;
};

/// While one lives, new open nodes count against the limits of a callable. Nested ones share the count.
class CallableScope {
 public:
  CallableScope();
  ~CallableScope();
  CallableScope(const CallableScope&) = delete;
  CallableScope& operator=(const CallableScope&) = delete;
};

/// Throws the ValueError for `name` if `x` depends on a callable's parameter.
void require_closed(const Ref& x, std::string_view name);

/// Gives a new node with open operands its `open` and `trace`, less the trace that it `closes`, if any.
void inherit_traces(Node& fresh, const Trace* closes, std::string_view name);

}  // namespace fusevec::graph
