#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>

#include "fusevec/detail/export.hpp"

namespace fusevec {
namespace detail {
struct Explanation;
}

/// What an evaluation would do, as given by `explain`.
class FUSEVEC_API Plan {
 public:
  explicit Plan(std::shared_ptr<const detail::Explanation> explanation);

  /// The kernels that it launches. A sort counts as one.
  std::size_t kernel_count() const;
  /// How often the host must wait for the device before all work is queued.
  std::size_t host_waits() const;
  /// The bytes that its kernels read and write. A length that depends on data counts at its bound, if any.
  std::uint64_t bytes_moved() const;
  /// The source text of kernel `i`.
  std::string source(std::size_t i) const;
  /// The kernels and the memory between them, for Graphviz.
  std::string to_dot() const;

  /// Prints each kernel, what it reads and writes, and why it ends.
  friend FUSEVEC_API std::ostream& operator<<(std::ostream& out, const Plan& plan);

 private:
  std::shared_ptr<const detail::Explanation> explanation_;
};

}  // namespace fusevec
