#pragma once

#include <array>

#include "plan/mark.hpp"
#include "plan/plan.hpp"

namespace fusevec::plan {

/// Which terms are in memory. Kernels are lowered last to first and ask for slots as they load, so a kernel
/// stores just what the later ones have asked for.
class Slots {
 public:
  Slots(const Program& program, std::vector<Slot>& slots);

  /// Where the term's value is stored, or for a Buffer that a kernel copies, where the copy is.
  int of(int term);
  /// Where a Buffer is.
  int of_input(int term);
  /// Where the code and the value of the term's faults are stored.
  std::array<int, 2> of_faults(int term);
  int add(Type type, int domain, Kind producer);

  /// The slot that `of` has given for the term, or none.
  int asked(int term) const { return values_[term]; }
  std::array<int, 2> asked_faults(int term) const { return faults_[term]; }
  int asked_input(int term) const { return inputs_[term]; }
  const Slot& operator[](int slot) const { return slots_[slot]; }

 private:
  const Program& program_;
  std::vector<Slot>& slots_;
  std::vector<int> values_, inputs_;
  std::vector<std::array<int, 2>> faults_;
};

}  // namespace fusevec::plan
