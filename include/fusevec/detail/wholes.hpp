#pragma once

#include "fusevec/shape.hpp"

namespace fusevec::detail {

/// A number for each axis, in braces or in a container, of any integer types.
struct Wholes {
  Wholes(std::initializer_list<Whole> given) {
    for (const Whole number : given) values.push_back(number.value);
  }
  template <class Numbers, class = typename Numbers::value_type>
  Wholes(const Numbers& given) {
    for (const Whole number : given) values.push_back(number.value);
  }

  std::vector<Index> values;
};

}  // namespace fusevec::detail
