#pragma once

// The struct `Pass`: everything that is particular to one kernel, in the form that its skeleton calls.

#include <functional>

#include "codegen/scalar.hpp"

namespace fusevec::codegen {

/// The means that the parts of a pass are written with.
class PassWriter {
 public:
  PassWriter(const plan::Plan& plan, const plan::Kernel& kernel);

  const plan::Kernel& kernel() const { return kernel_; }
  bool on_cpu() const { return plan_.target.language == plan::Target::Language::Cpu; }
  graph::Type type(int value) const { return kernel_[value].type; }

  /// A body that sees the values which are the same for all elements.
  Body body() const { return {plan_, kernel_, members_}; }
  /// The body that computes those values.
  Body constructor_body() const;
  const std::vector<bool>& members() const { return members_; }

  void line(const std::string& text) { text_ += "  " + text + '\n'; }
  void constant(std::string_view name, long long value);
  void function(const std::string& signature, const Body& body);
  void function(const std::string& signature, const std::vector<std::string>& statements);
  /// A struct with a member `f0`, `f1`, ... of each type, laid out with no gaps.
  void record(std::string_view name, const std::vector<graph::Type>& types);
  std::string take() { return std::move(text_); }

 private:
  const plan::Plan& plan_;
  const plan::Kernel& kernel_;
  std::vector<bool> members_;
  std::string text_;
};

/// Constants, members, the constructor, the monoids and `finish`.
void write_common(PassWriter& writer);
/// What the map and reduce skeletons call for each row.
void write_rows(PassWriter& writer);
/// What the scan skeletons call before and after the look-back.
void write_halves(PassWriter& writer);
void write_segments(PassWriter& writer);
void write_merging(PassWriter& writer);

}  // namespace fusevec::codegen
