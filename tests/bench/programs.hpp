#pragma once

// Shapes of program whose cost could grow faster than their size.

#include <cstdint>
#include <fusevec/fusevec.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace bench {

using Word = std::uint32_t;
using Words = std::vector<Word>;

struct Program {
  std::string_view name;
  Word size;    ///< The smaller of the two that are measured.
  Word rounds;  ///< Evaluations in a run, each with other host numbers.
  std::vector<fusevec::Expr<Word>> (*build)(const fusevec::Expr<Word>& x, Word size, Word round);
  /// The same results by plain loops, one after another.
  Words (*expected)(const Words& x, Word size, Word round);
};

std::span<const Program> programs();
/// The input of every program. `n` is at least 1,024.
Words scrambled_words(std::size_t n);

}  // namespace bench
