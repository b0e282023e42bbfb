#pragma once

// What this rank has asked of MPI, counted through MPI's profiling interface.

#include <cstdint>

namespace fusevec::test {

struct Traffic {
  std::int64_t collectives = 0;
  std::int64_t messages = 0;  ///< To other ranks, outside collectives.
  std::int64_t bytes = 0;     ///< In those messages.
  std::int64_t largest = 0;   ///< Message.
};

Traffic& traffic();

template <class Action>
Traffic traffic_of(const Action& action) {
  traffic() = {};
  action();
  return traffic();
}

}  // namespace fusevec::test
