#pragma once

#include <iosfwd>
#include <string>

#include "fusevec/shape.hpp"

namespace fusevec::qualified {

/// What each step of a plan took, as given by `profile`.
struct Profile {
  struct Step {
    std::string name;  ///< What it computes, as in the plan.
    double seconds = 0;
    Index elements = 0;       ///< That it walked, also where that depends on data.
    std::uint64_t bytes = 0;  ///< That it read and wrote, by those real lengths.

    double bytes_per_second() const { return seconds > 0 ? static_cast<double>(bytes) / seconds : 0; }
  };

  std::vector<Step> steps;
  /// Of all steps together.
  double seconds = 0;
};

/// Prints a line for each step.
FUSEVEC_API std::ostream& operator<<(std::ostream& out, const Profile& profile);

}  // namespace fusevec::qualified
