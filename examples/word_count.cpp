// Counts the lines, words and bytes of a file in one fused kernel, as `LC_ALL=C wc` of GNU coreutils 9.1
// does: white space ends a word, printable ASCII begins one, and any other byte does neither.

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "example.hpp"

namespace {

using Byte = std::uint8_t;
constexpr Byte neither = 0, space = 1, letter = 2;

/// A stretch of text: its counts, and the first and last kinds of byte in it that are not `neither`.
struct Summary {
  BOOST_HANA_DEFINE_STRUCT(Summary, (fv::Index, lines), (fv::Index, words), (Byte, first), (Byte, last));
};

fv::Val<Summary> summarize(const fv::Val<Byte>& c) {
  const auto is_space = c == ' ' || (c >= '\t' && c <= '\r');
  const auto is_letter = c > ' ' && c <= '~';
  const auto kind = fv::where(is_letter, letter, fv::where(is_space, space, neither));
  return fv::make<Summary>(c == '\n', is_letter, kind, kind);
}

// Associative but not commutative, which is all that `reduce` asks.
fv::Val<Summary> join(const fv::Val<Summary>& left, const fv::Val<Summary>& right) {
  const auto [lines1, words1, first1, last1] = left;
  const auto [lines2, words2, first2, last2] = right;
  const auto word_continues = last1 == letter && first2 == letter;
  return fv::make<Summary>(lines1 + lines2, words1 + words2 - word_continues,
                           fv::where(first1 == neither, first2, first1),
                           fv::where(last2 == neither, last1, last2));
}

void word_count(example::Arguments& arguments) {
  const std::string path = arguments.text("FILE");
  arguments.finish();

  const auto close = [](std::FILE* file) { std::fclose(file); };
  using File = std::unique_ptr<std::FILE, decltype(close)>;
  const File file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot open '" + path + "'");

  // A piece at a time, so that pipes and files larger than memory work too.
  constexpr std::size_t capacity = std::size_t{64} << 20;
  const auto piece = std::make_unique_for_overwrite<Byte[]>(capacity);
  example::Progress progress("megabyte");
  Summary total{};
  fv::Index bytes = 0;
  for (std::size_t size = capacity; size == capacity; bytes += static_cast<fv::Index>(size)) {
    size = std::fread(piece.get(), 1, capacity, file.get());
    if (std::ferror(file.get()) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot read '" + path + "'");

    const fv::Vector<Byte> text(std::span(piece.get(), size));
    const fv::Val<Summary> summary = fv::reduce(fv::map(text, summarize), total, join);
    if (arguments.plan && bytes == 0) example::review(arguments, fv::explain(summary), 1);
    total = summary.get();
    progress.report((bytes + text.size()) / 1'000'000);
  }
  std::cout << total.lines << ' ' << total.words << ' ' << bytes << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "word_count", "FILE (or - for standard input)", word_count);
}
