#pragma once

// Instructions as C++ statements, the same for every target.

#include <string>

#include "kernel/kernel.hpp"

namespace fusevec::codegen {

using namespace kernel;

std::string_view value_type(graph::Type type);
/// A bool is stored as a byte, which vectorisers handle and any contents are valid for.
std::string_view memory_type(graph::Type type);
/// In arrays that only vectorised loops use, a bool is as wide as the numbers beside it usually are.
std::string_view lane_type(graph::Type type);
/// Const, but for the 16-bit floats: g++ would keep those structs in memory, and their loop out of vectors.
std::string local_type(graph::Type type);
/// `first ? a : b`, in a form that vectorises for bools and 16-bit floats too.
std::string choice(graph::Type type, const std::string& first, const std::string& a, const std::string& b);
std::string from_memory(graph::Type type, const std::string& stored);
std::string function_name(std::size_t number);
std::string state_name(const Instruction& loop, std::size_t field);
/// Whether the struct reads the binding from its arguments each time, and has no member for it.
bool stays_in_arguments(const Kernel& kernel, BindingId binding);
std::string binding_type(const Binding& binding);

/// Writes the body of a function of `Fused`. In it `first + j` is the position, `in` the loaded pack, `a` and
/// `b` an operator's operands, `before` and `after` the scan's state, and `total` and `carry` the totals.
class Body {
 public:
  /// Values that are `given` are in scope already. Those that are `members` are assigned, not declared.
  Body(const Kernel& kernel, ValueSet given, ValueSet members = {});

  Body(const Body&) = default;
  Body& operator=(const Body&) = delete;
  virtual ~Body() = default;

  /// Appends the statements that compute `results`.
  void compute(const std::vector<ValueId>& results);
  void report(const std::vector<FaultValue>& faults, std::string_view position,
              std::string_view function = "report");
  /// Declares a loop's first state, and computes `results` for that.
  void start_loop(const Instruction& loop, const std::vector<ValueId>& results);
  /// Declares a value that comes from elsewhere.
  virtual void define(ValueId value, const std::string& expression);
  virtual void line(const std::string& statement);
  /// A statement that runs once for the elements that go through this body together.
  virtual void pack_line(const std::string& statement) { line(statement); }

  virtual std::string name(ValueId value) const;
  /// The same, for a value that indexes memory.
  std::string index(ValueId value) const;
  virtual std::string text() const { return text_; }

  /// Whether a value has a statement of its own, rather than being spelled out where it is used.
  static bool is_named(const Instruction& instruction);

 protected:
  void compute_in(LoopId loop, const std::vector<ValueId>& results);
  virtual void write_loop(const Instruction& loop);
  virtual std::string expression(const Instruction& instruction) const;

  const Kernel& kernel_;
  int indent_ = 2;

 private:
  void declare_state(const Instruction& loop);
  void write_call(ValueId value);
  std::string operation(const Instruction& instruction) const;
  std::string gather(const Instruction& instruction) const;
  std::string load(const Instruction& instruction) const;

  ValueSet done_, members_;
  std::string text_;
};

/// A body for one element that has no loaded pack.
class LoneBody final : public Body {
 public:
  explicit LoneBody(const Body& start) : Body(start) {}

 private:
  std::string expression(const Instruction& own) const override;
};

}  // namespace fusevec::codegen
