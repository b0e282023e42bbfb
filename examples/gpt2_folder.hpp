#pragma once

// The text files in a GPT-2 model's folder.

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace gpt2 {

[[noreturn]] inline void refuse(const std::filesystem::path& path, const std::string& cause) {
  throw std::runtime_error(path.string() + ": " + cause);
}

/// Without a byte-order mark.
inline std::string read_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, std::strerror(errno));
  const std::string text = (std::ostringstream() << file.rdbuf()).str();
  if (text.find('\0') != std::string::npos)
    refuse(path, "it has zero bytes, as UTF-16 does; save it as UTF-8");
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

/// Gives `use(json)`, and names the file in the errors of both.
template <class Use>
auto read_json(const std::filesystem::path& path, Use use) try {
  return use(nlohmann::json::parse(read_text(path)));
} catch (const nlohmann::json::exception& error) {
  refuse(path, error.what());
}

}  // namespace gpt2
