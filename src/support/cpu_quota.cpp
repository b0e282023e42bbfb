#include "support/cpu_quota.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace fusevec::support {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& file) { return read_file(file).value_or(""); }

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

bool lists_cpu(const std::string& names) { return std::ranges::count(split(names, ','), "cpu") > 0; }

// The table of mounts writes a space as \040.
std::string unescaped(std::string path) {
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos && at + 4 <= path.size(); ++at) {
    path.replace(at, 4, 1, static_cast<char>(std::strtol(path.substr(at + 1, 3).c_str(), nullptr, 8)));
  }
  return path;
}

// Each line is "number:controllers:group", and that of version 2 names no controllers.
fs::path group_of(const fs::path& process, bool version_2) {
  for (const std::string& line : split(text_of(process / "cgroup"), '\n')) {
    const std::size_t first = line.find(':') + 1, last = line.find(':', first);
    if (last == std::string::npos) continue;
    if (version_2 ? first == last : lists_cpu(line.substr(first, last - first))) return line.substr(last + 1);
  }
  return {};
}

// No limit reads "max" in version 2, and -1 in version 1.
std::int64_t quota_in(const fs::path& group, bool version_2) {
  std::istringstream numbers(version_2 ? text_of(group / "cpu.max")
                                       : text_of(group / "cpu.cfs_quota_us") +
                                             text_of(group / "cpu.cfs_period_us"));
  std::int64_t quota = 0, period = 0;
  numbers >> quota >> period;
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT_MAX;
}

}  // namespace

std::optional<int> cpu_quota(const fs::path& process) {
  std::int64_t least = INT_MAX;
  for (const std::string& line : split(text_of(process / "mountinfo"), '\n')) {
    // The fields are: three numbers, the root, the mount point, ..., the type, the source, the options.
    const std::vector<std::string> fields = split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool version_2 = type == "cgroup2";
    if (!version_2 && (type != "cgroup" || !lists_cpu(fields.back()))) continue;

    // A container sees only a part of the tree. Every group from there down to its own may set a limit.
    const fs::path below = group_of(process, version_2).lexically_relative(unescaped(fields[3]));
    if (below.empty() || *below.begin() == "..") continue;
    fs::path group = unescaped(fields[4]);
    least = std::min(least, quota_in(group, version_2));
    for (const fs::path& step : below) least = std::min(least, quota_in(group /= step, version_2));
  }
  return least < INT_MAX ? std::optional(static_cast<int>(least)) : std::nullopt;
}

}  // namespace fusevec::support
