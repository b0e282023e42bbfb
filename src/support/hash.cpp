#include "support/hash.hpp"

#include <fmt/core.h>

#include <array>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace fusevec::support {

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Digest digest(std::initializer_list<std::string_view> parts) {
  std::array<XXH128_hash_t, 2> chain{};
  for (const std::string_view part : parts) {
    chain[1] = XXH3_128bits(part.data(), part.size());
    chain[0] = XXH3_128bits(chain.data(), sizeof chain);
  }
  return {chain[0].high64, chain[0].low64};
}

std::uint64_t hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace fusevec::support
