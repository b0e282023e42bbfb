#include <bit>

#include "peers/formulas.hpp"
#include "peers/openmp.hpp"

namespace bench {
namespace {

// Each thread finds where its share of the output starts in the inputs, and merges without branching on keys.
template <class Less>
void parallel_merge(const std::uint32_t* a, int a_size, const std::uint32_t* b, int b_size,
                    std::uint32_t* out, Less less) {
  over_parts(a_size + b_size, [=](int k, int end, int) {
    int i = std::max(0, k - b_size);
    for (int high = std::min(k, a_size); i < high;) {
      const int middle = std::midpoint(i, high);
      if (less(b[k - 1 - middle], a[middle])) {
        high = middle;
      } else {
        i = middle + 1;
      }
    }
    int j = k - i;
    for (; k < end && i < a_size && j < b_size; ++k) {
      const std::uint32_t first = a[i], second = b[j];
      const int from_b = less(second, first);
      out[k] = from_b != 0 ? second : first;
      j += from_b;
      i += 1 - from_b;
    }
    return std::copy_n(i < a_size ? a + i : b + j, end - k, out + k);
  });
}

}  // namespace

Entry openmp_merge(Setup& in) {
  auto* out = in.array<std::uint32_t>(in.n);
  return {[=, &in] { parallel_merge(in.left, in.n / 2, in.right, in.n / 2, out, std::less<>{}); },
          {{out, in.n}}};
}

Entry openmp_sort_comparator(Setup& in) {
  auto *out = in.array<std::uint32_t>(in.n), *spare = in.array<std::uint32_t>(in.n);
  const auto run = [=, n = in.n, bits = in.bits] {
    const int parts = part_count();
    // Each round of merges changes sides, and the last must end in `out`.
    const bool odd_rounds = std::bit_width(static_cast<unsigned>(parts - 1)) % 2 == 1;
    auto *from = odd_rounds ? spare : out, *to = odd_rounds ? out : spare;
    over_parts(n, [=](int begin, int end, int) {
      std::stable_sort(from + begin, std::copy(bits + begin, bits + end, from + begin), ByComparedBits{});
      return end;
    });
    for (int step = 1; step < parts; step *= 2, std::swap(from, to)) {
      for (int part = 0; part < parts; part += 2 * step) {
        const int begin = part_start(n, part), middle = part_start(n, std::min(part + step, parts));
        const int end = part_start(n, std::min(part + 2 * step, parts));
        parallel_merge(from + begin, middle - begin, from + middle, end - middle, to + begin,
                       ByComparedBits{});
      }
    }
  };
  return {run, {{out, in.n}}};
}

}  // namespace bench
