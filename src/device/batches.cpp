#include "device/batches.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

namespace fusevec::device {
namespace {

using Family = std::tuple<bool, bool, std::vector<std::string_view>>;

/// None for a source that is compiled alone. Errors in a user's text must name their kernel, and where the
/// compiler may choose how to round, or how much to inline, no other kernel is to sway it.
std::optional<Family> family_of(const Source& source) {
  if (source.language != kernel::Target::Language::Cpu || source.library.empty() || source.has_user_text ||
      source.fast_math || source.is_large)
    return std::nullopt;
  const auto is_switch = [](std::string_view part) { return part.starts_with("#define"); };
  return Family{source.is_hurried,
                source.calls_libraries,
                {source.library.begin(), std::ranges::find_if_not(source.library, is_switch)}};
}

/// In proportion to the time that it takes to compile.
std::size_t cost_of(const Source& source) { return own_text(source).size(); }

}  // namespace

std::string_view own_text(const Source& source) {
  std::string_view text = source.text;
  for (const std::string_view part : source.library) text.remove_prefix(part.size());
  return text;
}

std::vector<Batch> batches_of(std::span<const Source* const> sources, int threads) {
  const auto cost = [&](const Batch& batch) {
    std::size_t sum = 0;
    for (const std::size_t k : batch) sum += cost_of(*sources[k]);
    return sum;
  };
  std::vector<std::optional<Family>> families;
  families.reserve(sources.size());
  for (const Source* source : sources) families.push_back(family_of(*source));
  Batch all(sources.size());
  std::iota(all.begin(), all.end(), 0);
  std::ranges::stable_sort(all, [&](std::size_t a, std::size_t b) {
    return families[a] != families[b] ? families[a] > families[b]
                                      : cost_of(*sources[a]) > cost_of(*sources[b]);
  });

  // The list is cut into a share for each thread, and again wherever the family changes.
  const std::size_t share = cost(all) / threads + 1;
  std::vector<Batch> batches;
  std::size_t cost_before = 0, last_thread = 0;
  for (const std::size_t k : all) {
    const std::size_t thread = (cost_before + cost_of(*sources[k]) / 2) / share;
    const bool joins = !batches.empty() && families[k] && families[k] == families[batches.back().front()] &&
                       thread == last_thread && batches.back().size() < largest_batch;
    if (!joins) batches.emplace_back();
    batches.back().push_back(k);
    last_thread = thread;
    cost_before += cost_of(*sources[k]);
  }
  std::ranges::stable_sort(batches, std::greater{}, cost);
  return batches;
}

}  // namespace fusevec::device
