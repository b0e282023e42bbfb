#pragma once

// GPT-2's byte-pair encoding, from a model's vocab.json and merges.txt.

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <vector>

#include "gpt2_folder.hpp"

namespace gpt2 {

class Tokenizer {
 public:
  explicit Tokenizer(const std::filesystem::path& folder)
      : vocabulary_path_(folder / "vocab.json"),
        numbers_(read_json(vocabulary_path_,
                           [](const nlohmann::json& all) { return all.get<std::map<std::string, int>>(); })) {
    for (const auto& [spelling, number] : numbers_) spellings_[number] = spelling;
    // The files spell each byte as one printable letter: as itself if it is one, else as the next from 256
    // on.
    for (int byte = 0, spare = 256; byte < 256; ++byte) {
      const int code = (byte > 32 && byte < 127) || (byte > 160 && byte != 173) ? byte : spare++;
      letters_[byte] = code < 128 ? std::string{static_cast<char>(code)}
                                  : std::string{static_cast<char>(0xC0 | code >> 6),
                                                static_cast<char>(0x80 | (code & 63))};
      bytes_[letters_[byte]] = static_cast<char>(byte);
    }
    read_merges(folder / "merges.txt");
  }

  std::vector<int> encode(std::string_view text) const {
    std::vector<int> tokens;
    const auto add = [&](const std::string& piece) {
      if (!numbers_.contains(piece)) refuse(vocabulary_path_, "it lacks the token " + piece);
      tokens.push_back(numbers_.at(piece));
    };
    for (;; add(end_of_text)) {
      const std::size_t end = text.find(end_of_text);
      for (const std::string_view word : words_of(text.substr(0, end)))
        std::ranges::for_each(merged(word), add);
      if (end == std::string_view::npos) break;
      text.remove_prefix(end + std::strlen(end_of_text));
    }
    return tokens;
  }

  std::string decode(int token) const {
    if (!spellings_.contains(token)) refuse(vocabulary_path_, "it has no token " + std::to_string(token));
    std::string text, letter;
    for (const char part : spellings_.at(token)) {
      if (const auto byte = bytes_.find(letter += part); byte != bytes_.end())
        text += byte->second, letter.clear();
    }
    return text + letter;
  }

 private:
  using Pair = std::pair<std::string, std::string>;
  static constexpr const char* end_of_text = "<|endoftext|>";

  void read_merges(const std::filesystem::path& path) {
    std::string text = read_text(path);
    if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
    std::istringstream lines(text);
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
      std::istringstream words(line);
      Pair pair;
      if (!(words >> pair.first) || pair.first.starts_with("#version")) continue;
      if (std::string more;
          !(words >> pair.second) || words >> more || !numbers_.contains(pair.first + pair.second))
        refuse(path, "line " + std::to_string(number) + " is not the two halves of a token, in UTF-8");
      ranks_.try_emplace(std::move(pair), number);
    }
    if (letters_.size() + ranks_.size() + numbers_.count(end_of_text) < numbers_.size())
      refuse(path, "it has too few merges for the tokens of vocab.json, so it may be cut short");
  }

  static std::vector<std::string_view> words_of(std::string_view text) {
    constexpr const char* pattern =
        R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
    int error = 0;
    PCRE2_SIZE place = 0;
    const std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> word(
        pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern), PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_UCP,
                      &error, &place, nullptr),
        pcre2_code_free);
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    std::vector<std::string_view> words;
    for (std::size_t start = 0; start < text.size(); start += words.back().size()) {
      if (pcre2_match(word.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), start,
                      start == 0 ? 0 : PCRE2_NO_UTF_CHECK, match.get(), nullptr) < 0)
        throw std::runtime_error("the prompt is not UTF-8");
      words.push_back(text.substr(start, pcre2_get_ovector_pointer(match.get())[1] - start));
    }
    return words;
  }

  /// Joins the neighbours that come first in merges.txt, until there are none.
  std::vector<std::string> merged(std::string_view word) const {
    std::vector<std::string> pieces;
    for (const char byte : word) pieces.push_back(letters_[static_cast<unsigned char>(byte)]);
    for (;;) {
      auto best = ranks_.end();
      for (std::size_t k = 1; k < pieces.size(); ++k) {
        const auto found = ranks_.find({pieces[k - 1], pieces[k]});
        if (found != ranks_.end() && (best == ranks_.end() || found->second < best->second)) best = found;
      }
      if (best == ranks_.end()) return pieces;
      for (std::string& piece : std::exchange(pieces, {})) {
        const bool joins =
            !pieces.empty() && pieces.back() == best->first.first && piece == best->first.second;
        joins ? void(pieces.back() += piece) : pieces.push_back(std::move(piece));
      }
    }
  }

  std::filesystem::path vocabulary_path_;
  std::map<std::string, int> numbers_;
  std::map<int, std::string> spellings_;
  std::array<std::string, 256> letters_;
  std::map<std::string, char> bytes_;
  std::map<Pair, int> ranks_;
};

}  // namespace gpt2
