#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace fusevec::support {

/// 128 bits: enough to stand for the text itself.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0
  std::string hex() const;
};

/// Depends on where each part ends, as well as on its bytes.
Digest digest(std::initializer_list<std::string_view> parts);

/// For hash tables.
std::uint64_t hash(std::string_view bytes);

}  // namespace fusevec::support
