#include "kernel/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <cstdlib>
#include <string>
#include <vector>

#include "fusevec/errors.hpp"
#include "kernel/target.hpp"

namespace fusevec::kernel {
namespace {

struct Setting {
  std::string_view name;
  int Tuning::*number;
  int least, most;
  bool power_of_two = false;
};

constexpr int kilobyte = 1024;

#define FUSEVEC_SETTING(name, ...) \
  Setting { #name, &Tuning::name, __VA_ARGS__ }
constexpr std::array settings{
    FUSEVEC_SETTING(resident_threads, 32, 8192),
    FUSEVEC_SETTING(map_threads, 32, 1024, true),
    FUSEVEC_SETTING(map_bytes_in_flight, 1, 1024),
    FUSEVEC_SETTING(reduce_threads, 32, 1024, true),
    FUSEVEC_SETTING(reduce_bytes_in_flight, 1, 1024),
    FUSEVEC_SETTING(bin_bytes, 0, 200 * kilobyte),
    FUSEVEC_SETTING(bin_copy_bytes_per_thread, 0, 1024),
    FUSEVEC_SETTING(scan_threads, 32, 1024, true),
    FUSEVEC_SETTING(filter_threads, 32, 1024, true),
    FUSEVEC_SETTING(scan_packs, 1, 32, true),
    FUSEVEC_SETTING(scan_tile_bytes, kilobyte, 200 * kilobyte),
    FUSEVEC_SETTING(scan_bytes_in_flight, 1, 1024),
    FUSEVEC_SETTING(segment_threads, 32, 1024, true),
    FUSEVEC_SETTING(segment_packs, 1, 32, true),
    FUSEVEC_SETTING(segment_tile_bytes, kilobyte, 100 * kilobyte),
    FUSEVEC_SETTING(segment_bytes_in_flight, 1, 1024),
    FUSEVEC_SETTING(merge_threads, 32, 1024, true),
    FUSEVEC_SETTING(merge_packs, 1, 31),
    FUSEVEC_SETTING(merge_tile_bytes, kilobyte, 200 * kilobyte),
    FUSEVEC_SETTING(blocks_to_split_ahead, 0, 1 << 20),
    FUSEVEC_SETTING(loop_threads, 32, 1024, true),
};
#undef FUSEVEC_SETTING

const Setting& setting_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Setting& setting : settings) {
    if (setting.name == name) return setting;
    names.push_back(setting.name);
  }
  throw ValueError(fmt::format("FUSEVEC_TUNING: '{}' is no setting; write NAME=NUMBER, with one of {}", name,
                               fmt::join(names, ", ")));
}

int value_for(const Setting& setting, std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size() && value >= setting.least &&
      value <= setting.most && (!setting.power_of_two || std::has_single_bit(static_cast<unsigned>(value)))) {
    return value;
  }
  throw ValueError(fmt::format("FUSEVEC_TUNING: {} is '{}'; pass {} from {} to {}", setting.name, text,
                               setting.power_of_two ? "a power of two" : "a whole number", setting.least,
                               setting.most));
}

}  // namespace

bool is_large_gpu(int architecture) {
  return architecture == 80 || (architecture >= 90 && architecture < 110);
}

const Tuning& tuning_of_gpu(int architecture) {
  return is_large_gpu(architecture) ? tuning_sm_90 : tuning_small_gpu;
}

Tuning changed(Tuning tuning, std::string_view changes) {
  std::vector<std::string> words;
  for (const std::string_view word : boost::split(words, changes, boost::is_any_of(", "))) {
    if (word.empty()) continue;
    const std::size_t equals = std::min(word.find('='), word.size());
    const Setting& setting = setting_named(word.substr(0, equals));
    tuning.*setting.number = value_for(setting, word.substr(std::min(equals + 1, word.size())));
  }
  return tuning;
}

Tuning tuning_for(const Target& target) {
  const char* changes = std::getenv("FUSEVEC_TUNING");
  Tuning tuning = changed(*target.tuning, changes == nullptr ? "" : changes);
  // Kernels declare some shared memory of their own, and segments and merges pad their tiles.
  const int room = target.shared_bytes - 16 * kilobyte;
  tuning.scan_tile_bytes = std::min(tuning.scan_tile_bytes, room);
  tuning.bin_bytes = std::min(tuning.bin_bytes, room);
  tuning.segment_tile_bytes = std::min(tuning.segment_tile_bytes, room * 2 / 3);
  tuning.merge_tile_bytes = std::min(tuning.merge_tile_bytes, room * 2 / 3);
  return tuning;
}

}  // namespace fusevec::kernel
