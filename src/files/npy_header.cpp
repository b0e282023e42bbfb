// The header of a .npy file is a magic string, a version, a length, and a dictionary as Python writes it.

#include "files/npy_header.hpp"

#include <fmt/format.h>

#include <charconv>
#include <set>

namespace fusevec::files {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr Index most_header_bytes = 65535;

class DictionaryParser {
 public:
  DictionaryParser(const InputFile& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string_view> keys;
    expect("{");
    list_until("}", [&] {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        header.type = type();
      } else if (key == "fortran_order") {
        header.column_major = take("True");
        if (!header.column_major && !take("False")) refuse("True or False");
      } else if (key == "shape") {
        expect("(");
        list_until(")", [&] { header.extents.push_back(extent()); });
      } else {
        file_.refuse(fmt::format("has the unknown key '{}' in its header", excerpt(key)));
      }
      if (!keys.insert(key).second) file_.refuse(fmt::format("has the key '{}' twice in its header", key));
    });
    skip_space();
    if (!rest_.empty()) refuse("nothing more");
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) file_.refuse(fmt::format("has no key '{}' in its header", key));
    }
    return header;
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    file_.refuse(fmt::format("has a malformed header: expected {} at \"{}\"", expected,
                             excerpt(rest_.substr(0, rest_.find_last_not_of(" \n") + 1))));
  }
  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }
  bool take(std::string_view word) {
    skip_space();
    const bool found = rest_.starts_with(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }
  void expect(std::string_view word) {
    if (!take(word)) refuse(word);
  }

  template <class Item>
  void list_until(std::string_view close, Item item) {
    while (!take(close)) {
      item();
      if (!take(",")) return expect(close);
    }
  }

  std::string_view quoted() {
    skip_space();
    const bool opens = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = opens ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) refuse("a string");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1);
  }

  /// A string, or the nested lists of a structured type, which are only skipped.
  std::string_view type() {
    skip_space();
    if (!rest_.starts_with('[')) return quoted();
    const std::string_view start = rest_;
    for (int depth = 0; depth > 0 || rest_.size() == start.size();) {
      if (rest_.empty()) refuse("]");
      if (rest_.front() == '\'' || rest_.front() == '"') {
        quoted();
      } else {
        depth += rest_.front() == '[' ? 1 : rest_.front() == ']' ? -1 : 0;
        rest_.remove_prefix(1);
      }
    }
    return start.substr(0, start.size() - rest_.size());
  }

  Index extent() {
    Index value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{} || value < 0) refuse("an extent from 0 to 2^63");
    rest_.remove_prefix(end - rest_.begin());
    take("L");  // as Python 2 wrote it
    return value;
  }

  const InputFile& file_;
  std::string_view rest_;
};

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
  const std::string start = file.text(0, std::min(file.size(), std::ssize(magic)), "");
  if (start.starts_with("PK"))
    file.refuse("is a zip archive, as a .npz is; unzip it, and load its .npy files");
  if (!magic.starts_with(start))
    file.refuse(fmt::format("is not a .npy file: it starts with \"{}\"", excerpt(start)));
  file.require(0, 8, "its magic string and version");
  const std::uint64_t major = file.little_endian(6, 1, ""), minor = file.little_endian(7, 1, "");
  if (major < 1 || major > 3 || minor != 0)
    file.refuse(
        fmt::format("has version {}.{} of the format, and only 1.0, 2.0 and 3.0 are known", major, minor));
  const Index length_bytes = major == 1 ? 2 : 4;
  const auto length = static_cast<Index>(file.little_endian(8, length_bytes, "the length of its header"));
  if (length > most_header_bytes)
    file.refuse(fmt::format("has a header of {} bytes, and the limit is {}", length, most_header_bytes));
  const std::string text = file.text(8 + length_bytes, length, "its header");
  NpyHeader header = DictionaryParser(file, text).parse();
  header.data_offset = 8 + length_bytes + length;
  return header;
}

std::string npy_header_bytes(std::string_view type, const graph::Extents& extents) {
  constexpr std::size_t alignment = 64, before = magic.size() + 4;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                                 fmt::join(extents, ", "), extents.size() == 1 ? "," : "");
  text.resize((before + text.size() + alignment) / alignment * alignment - before - 1, ' ');
  text += '\n';
  return std::string(magic) + '\1' + '\0' + static_cast<char>(text.size() & 0xFF) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace fusevec::files
