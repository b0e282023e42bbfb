#include "programs.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace bench {
namespace {

namespace fv = fusevec;
using Array = fv::Expr<Word>;
using Arrays = std::vector<Array>;
using fv::Index;

// These take a Word, a Val or an array.

/// True of about half of the words, and of another half for each `k`.
auto in_half(const auto& x, Word k) { return x * (2 * k + 0x9e37'79b1U) < 0x8000'0000U; }
/// Three operations.
auto mixed(const auto& x, Word k) { return (x ^ (x >> 7U)) * (2 * k + 3); }

// A loop of up to seven steps.
Word settled(Word x) {
  Word state = x;
  while (state % 8 != 0) state = state * 5 + 1;
  return state / 8 + x;
}
Array settled(const Array& x) {
  return fv::map(x, [](auto start) {
    const auto unsettled = [](auto state) { return state % 8U != 0U; };
    return fv::while_loop(start, unsettled, [](auto state) { return state * 5U + 1U; }) / 8U + start;
  });
}

template <class F>
Words each_of(Words x, F f) {
  std::transform(x.begin(), x.end(), x.begin(), f);
  return x;
}

namespace masked_loops {
Arrays build(const Array& x, Word size, Word) {
  Array e = x;
  for (Word k = 0; k < size; ++k) e = fv::where(in_half(x, k), settled(e), e);
  return {e};
}
Words expected(const Words& x, Word size, Word) {
  return each_of(x, [size](Word first) {
    Word e = first;
    for (Word k = 0; k < size; ++k) e = in_half(first, k) ? settled(e) : e;
    return e;
  });
}
}  // namespace masked_loops

namespace loop_under_masks {
Arrays build(const Array& x, Word size, Word) {
  const Array looped = settled(x);
  Array total = x;
  for (Word k = 0; k < size; ++k) total = total + fv::where(in_half(x, k), looped, k);
  return {total};
}
Words expected(const Words& x, Word size, Word) {
  return each_of(x, [size](Word first) {
    Word total = first;
    for (Word k = 0; k < size; ++k) total += in_half(first, k) ? settled(first) : k;
    return total;
  });
}
}  // namespace loop_under_masks

namespace concat_filters {
Arrays build(const Array& x, Word size, Word) {
  Arrays parts;
  for (Word k = 0; k < size; ++k) parts.push_back(fv::filter(x, in_half(x, k)));
  return {fv::concat(parts)};
}
Words expected(const Words& x, Word size, Word) {
  Words all;
  for (Word k = 0; k < size; ++k)
    std::copy_if(x.begin(), x.end(), std::back_inserter(all), [k](Word word) { return in_half(word, k); });
  return all;
}
}  // namespace concat_filters

namespace concat_in_loop {
Arrays build(const Array& x, Word size, Word) {
  Array e;
  for (Word k = 0; k < size; ++k) e = fv::concat(e, x + k);
  return {e};
}
Words expected(const Words& x, Word size, Word) {
  Words all;
  for (Word k = 0; k < size; ++k) {
    for (const Word word : x) all.push_back(word + k);
  }
  return all;
}
}  // namespace concat_in_loop

namespace chained_scatters {
constexpr Index writes = 64, stride = 13;
Arrays build(const Array& x, Word size, Word) {
  Array e = x;
  for (Word k = 0; k < size; ++k) e = fv::scatter(e, fv::iota(writes) * stride + k % stride, k);
  return {e};
}
Words expected(const Words& x, Word size, Word) {
  Words e = x;
  for (Word k = 0; k < size; ++k) {
    for (Index i = 0; i < writes; ++i) e[i * stride + k % stride] = k;
  }
  return e;
}
}  // namespace chained_scatters

namespace moving_slices {
constexpr Word reach = 8;
Index offset(Word k, Word round) {
  return mixed(mixed(round + 1, 0x4321'9876U) + k, 0x1234'5678U) / 0x1'0000 % reach;
}
Arrays build(const Array& x, Word size, Word round) {
  const Index n = x.size() - reach;
  Array total = fv::zeros<Word>(n);
  for (Word k = 0; k < size; ++k) total = total + fv::slice(x, offset(k, round), offset(k, round) + n);
  return {total};
}
Words expected(const Words& x, Word size, Word round) {
  Words total(x.size() - reach);
  for (Word k = 0; k < size; ++k)
    std::transform(total.begin(), total.end(), x.begin() + offset(k, round), total.begin(), std::plus<>{});
  return total;
}
}  // namespace moving_slices

namespace long_loop_body {
constexpr Index steps = 2;
auto body(auto state, Word size) {
  for (Word k = 0; k < size; ++k) state = mixed(state, k);
  return state;
}
Arrays build(const Array& x, Word size, Word) {
  const auto step = [size](auto state, auto) { return body(state, size); };
  return {fv::map(x, [&](auto start) { return fv::fold(0, steps, start, step); })};
}
Words expected(const Words& x, Word size, Word) {
  return each_of(x, [size](Word state) {
    for (Index i = 0; i < steps; ++i) state = body(state, size);
    return state;
  });
}
}  // namespace long_loop_body

namespace many_results {
Arrays build(const Array& x, Word size, Word) {
  Arrays results;
  for (Word k = 0; k < size; ++k)
    results.push_back(k % 2 == 0 ? mixed(x, k) : fv::full(1, fv::reduce(mixed(x, k))));
  return results;
}
Words expected(const Words& x, Word size, Word) {
  Words all;
  for (Word k = 0; k < size; ++k) {
    Words result = each_of(x, [k](Word word) { return mixed(word, k); });
    if (k % 2 != 0) result = {std::reduce(result.begin(), result.end())};
    all.insert(all.end(), result.begin(), result.end());
  }
  return all;
}
}  // namespace many_results

}  // namespace

std::span<const Program> programs() {
  static constexpr auto all = std::to_array<Program>({
      {"masked_loops", 4, 1, masked_loops::build, masked_loops::expected},
      {"loop_under_masks", 4, 1, loop_under_masks::build, loop_under_masks::expected},
      {"concat_filters", 20, 1, concat_filters::build, concat_filters::expected},
      {"concat_in_loop", 40, 1, concat_in_loop::build, concat_in_loop::expected},
      {"chained_scatters", 20, 1, chained_scatters::build, chained_scatters::expected},
      {"moving_slices", 2, 100, moving_slices::build, moving_slices::expected},
      {"long_loop_body", 100, 1, long_loop_body::build, long_loop_body::expected},
      {"many_results", 10, 1, many_results::build, many_results::expected},
  });
  return all;
}

Words scrambled_words(std::size_t n) {
  Words x(n);
  std::iota(x.begin(), x.end(), Word{1});
  return each_of(std::move(x), [](Word word) { return mixed(mixed(word, 0x4321'9876U), 0x1234'5678U); });
}

}  // namespace bench
