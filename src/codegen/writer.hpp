#pragma once

// The struct `Fused`: everything that is particular to one kernel, in the form that its skeleton calls.

#include "codegen/scalar.hpp"

namespace fusevec::codegen {

/// Collects the members of `Fused`.
class Writer {
 public:
  explicit Writer(const Kernel& kernel);

  const Kernel& kernel() const { return kernel_; }
  bool on_cpu() const { return kernel_.target.is_cpu(); }
  graph::Type type(ValueId value) const { return kernel_[value].type; }

  /// A body that sees the values which are the same for all elements.
  Body body() const { return {kernel_, members_}; }
  /// The body that computes those values.
  Body constructor_body() const;
  const ValueSet& members() const { return members_; }

  void line(const std::string& text) { text_ += "  " + text + '\n'; }
  void constant(std::string_view name, long long value);
  void function(const std::string& signature, const Body& body);
  void function(const std::string& signature, const std::vector<std::string>& statements);
  /// A struct with a member `field0`, `field1`, ... of each type, laid out with no gaps.
  void record(std::string_view name, const std::vector<graph::Type>& types);
  std::string take() { return std::move(text_); }

 private:
  const Kernel& kernel_;
  ValueSet members_;
  std::string text_;
};

/// An `i64` that a skeleton reads, and the expression that the constructor sets it to.
struct Member {
  std::string name, value;
};

/// The struct `name`, its `combine`, and the function that gives its identity.
void write_monoid(Writer& writer, const Monoid& monoid, const std::string& name,
                  const std::string& identity_name);
/// Many of the monoid's values, a field per array, which is how the CPU vectorises them; and `pick`.
void write_columns(Writer& writer, const Monoid& monoid, const std::string& name, const std::string& element);

/// Constants, members, the constructor, the monoids and `finish`.
void write_common(Writer& writer, const std::vector<Member>& members = {});

}  // namespace fusevec::codegen
