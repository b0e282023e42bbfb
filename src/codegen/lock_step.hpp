#pragma once

#include <set>

#include "codegen/scalar.hpp"

namespace fusevec::codegen {

/// A body for all elements of a row at once. Compilers only vectorise innermost loops, so each stretch of
/// statements between the kernel's own loops becomes a loop over the row, and values that outlive one are
/// arrays.
class LockStepBody final : public Body {
 public:
  explicit LockStepBody(const Body& start);

  void define(int value, const std::string& expression) override;
  /// A statement for each element of the row.
  void line(const std::string& statement) override;
  /// A statement for the whole row.
  void row_line(const std::string& statement);
  std::string name(int value) const override;
  std::string text() const override;

 private:
  /// Statements for the whole row, then statements for each of its elements.
  struct Stretch {
    std::vector<std::string> once, each;
    std::vector<int> defined;
    int indent = 0;
  };

  void write_loop(const plan::Instruction& loop) override;
  std::string state_name(const plan::Instruction& loop, std::size_t field) const;
  bool state_varies(const plan::Instruction& loop, std::size_t field) const;
  std::string expression(const plan::Instruction& instruction) const override;
  Stretch& current();

  std::vector<bool> varies_;
  std::set<std::pair<std::uint64_t, std::size_t>> varying_state_;  // by loop and field
  std::vector<Stretch> stretches_;
  std::vector<std::size_t> stretch_of_;
  mutable std::set<int> outliving_;
};

}  // namespace fusevec::codegen
