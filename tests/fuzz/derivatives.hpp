#pragma once

// Random functions of two arrays of doubles, whose derivatives are checked against finite differences.

#include <fusevec/fusevec.hpp>
#include <optional>
#include <random>
#include <string>

namespace fuzz::derivatives {

namespace fv = fusevec;
using Array = fv::Expr<double>;

/// The choices of one function. The same seed makes the same ones, so the function can be built again.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// From `low` to `high`, both included.
  fv::Index between(fv::Index low, fv::Index high) {
    return std::uniform_int_distribution(low, high)(engine_);
  }
  bool one_in(fv::Index n) { return between(1, n) == 1; }
  template <class Choices>
  const auto& among(const Choices& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }
  /// Between -1 and 1.
  fv::Vector<double> reals(const fv::Shape& shape);
  /// Below `end`.
  fv::Vector<fv::Index> indices(const fv::Shape& shape, fv::Index end);

 private:
  std::mt19937_64 engine_;
};

struct Rule {
  const char* name;
  /// Both arrays have one shape, of rank 1 to 3 and not empty. The result is not empty either.
  Array (*apply)(Dice& dice, const Array& x, const Array& y);
};
std::span<const Rule> rules();

/// What is wrong with the first or second derivatives of that function on the scope's device, if anything.
std::optional<std::string> check(std::uint64_t seed, std::uint64_t number, bool runs);

}  // namespace fuzz::derivatives
