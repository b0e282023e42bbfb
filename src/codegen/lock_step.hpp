#pragma once

#include <set>

#include "codegen/scalar.hpp"

namespace fusevec::codegen {

/// A body for all elements of a pack at once. Compilers only vectorise innermost loops, so each stretch
/// between the kernel's own loops becomes a loop over the pack. Values that outlive one are arrays.
class LockStepBody final : public Body {
 public:
  explicit LockStepBody(const Body& start);

  void define(ValueId value, const std::string& expression) override;
  /// A statement for each element of the pack.
  void line(const std::string& statement) override;
  void pack_line(const std::string& statement) override;
  std::string name(ValueId value) const override;
  std::string text() const override;

 private:
  /// Statements for the whole pack, then statements for each of its elements.
  struct Stretch {
    std::vector<std::string> once, each;
    std::vector<ValueId> defined;
    int indent = 0;
  };

  void write_loop(const Instruction& loop) override;
  bool state_varies(const Instruction& loop, std::size_t field) const;
  std::string expression(const Instruction& instruction) const override;
  Stretch& current();

  ValueSet varies_;
  std::set<std::pair<std::uint64_t, std::size_t>> varying_state_;  // by loop and field
  std::vector<Stretch> stretches_;
  Table<ValueId, std::size_t> stretch_of_;
  mutable std::set<ValueId> outliving_;
};

}  // namespace fusevec::codegen
