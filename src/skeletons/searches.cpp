#include "skeletons/searches.hpp"

#include <algorithm>

namespace fusevec::skeletons {

using namespace kernel;

void search_ahead(Kernel& kernel) {
  const std::vector<ValueId> needed = needed_by(kernel, kernel.repeated_results());
  const auto repeats = [&](ValueId value) {
    return !kernel[value].is_value() && (kernel[value].dependence != 0 || !kernel[value].loops.empty());
  };
  const auto must_stay = [&](ValueId value) {
    const Instruction& own = kernel[value];
    return repeats(value) && !(own.is_brief && own.dependence == OnPosition && own.loops.empty());
  };
  if (!kernel.target.is_cpu() || std::ranges::any_of(needed, must_stay)) return;

  std::map<ValueId, Search> searches;
  for (const ValueId value : needed) {
    Instruction& own = kernel.code[value];
    if (own.code != Code::Result || !repeats(own.operands.front())) continue;
    Search& search = searches[own.operands.front()];
    search.loop = own.operands.front();
    search.results[own.number] = value;
    own = {.code = Code::Searched, .type = own.type, .dependence = OnPosition};
  }
  for (auto& [loop, search] : searches) kernel.searches.push_back(std::move(search));
}

}  // namespace fusevec::skeletons
