#pragma once

// Instructions as C++ statements, the same for every target.

#include <string>

#include "plan/plan.hpp"

namespace fusevec::codegen {

std::string_view value_type(graph::Type type);
/// A bool is stored as a byte, which vectorisers handle and any contents are valid for.
std::string_view memory_type(graph::Type type);
/// In arrays that only vectorised loops use, a bool is as wide as the numbers beside it usually are.
std::string_view lane_type(graph::Type type);
/// `first ? a : b`, in a form that vectorises for bools too.
std::string choice(graph::Type type, const std::string& first, const std::string& a, const std::string& b);
std::string from_memory(graph::Type type, const std::string& stored);
std::string function_name(std::size_t number);

/// Writes the body of one function of a pass. In it `first + j` is the position, `in` the loaded row, `a` and
/// `b` an operator's operands, `before` and `after` the scan's state, and `total` and `carry` the kernel's
/// totals.
class Body {
 public:
  /// Values that are `given` are in scope already. Those that are `members` are assigned, not declared.
  Body(const plan::Plan& plan, const plan::Kernel& kernel, std::vector<bool> given,
       std::vector<bool> members = {});

  Body(const Body&) = default;
  Body& operator=(const Body&) = delete;
  virtual ~Body() = default;

  /// Appends the statements that compute `results`.
  void compute(const std::vector<int>& results);
  void report(const std::vector<plan::Fault>& faults, std::string_view position);
  /// Declares a value that comes from elsewhere.
  virtual void define(int value, const std::string& expression);
  virtual void line(const std::string& statement);

  virtual std::string name(int value) const;
  virtual std::string text() const { return text_; }

  /// Whether a value has a statement of its own, rather than being spelled out where it is used.
  static bool is_named(const plan::Instruction& instruction);

 protected:
  void compute_in(int loop, const std::vector<int>& results);
  virtual void write_loop(const plan::Instruction& loop);
  virtual std::string expression(const plan::Instruction& instruction) const;

  const plan::Kernel& kernel_;
  int indent_ = 2;

 private:
  void write_call(int value);
  std::string operation(const plan::Instruction& instruction) const;
  std::string load(const plan::Instruction& instruction) const;

  const plan::Plan& plan_;
  std::vector<bool> done_, members_;
  std::string text_;
};

}  // namespace fusevec::codegen
