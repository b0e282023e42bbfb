#pragma once

// What the planner's passes make of an expression, as text.

#include <map>
#include <string>

#include "fusevec/fusevec.hpp"
#include "graph/signature.hpp"

namespace fusevec::test {

/// `destinations` are as for `detail::evaluate`.
graph::Signature signature_of(const detail::Fields& roots,
                              std::span<const detail::Ref* const> destinations = {});

/// What each pass gives, by its name. Planning is for the CPU, whatever the device.
std::map<std::string, std::string> passes_of(const graph::Signature& signature, bool fuse = true);

template <class... Expressions>
graph::Signature signature_for(const Expressions&... expressions) {
  detail::Fields roots;
  const auto append = [&](const detail::Fields& fields) {
    roots.insert(roots.end(), fields.begin(), fields.end());
  };
  (append(detail::fields_of(expressions)), ...);
  return signature_of(roots);
}

/// As in `std::cout << after("stage", x / fv::sum(x))`.
template <class... Expressions>
std::string after(const std::string& pass, const Expressions&... expressions) {
  return passes_of(signature_for(expressions...)).at(pass);
}

}  // namespace fusevec::test
