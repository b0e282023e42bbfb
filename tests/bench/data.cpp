#include "data.hpp"

#include <cmath>

namespace bench {

Data::Data(Index length, Contents contents)
    : n(length), segments(n / 128), bodies(static_cast<Index>(4 * std::sqrt(n))) {
  const auto make = [&]<class T>(fv::Vector<T>& vector, const fv::Expr<T>& elements) {
    vector = contents == Contents::Filled ? fv::Vector<T>(elements)
                                          : fv::Vector<T>::uninitialized(elements.size());
  };
  fv::Rng rng(1);
  for (auto* floats : {&x, &y, &z, &w}) make(*floats, rng.uniform<float>(n));
  make(bits, rng.integers<std::uint32_t>(n, 0, Index{1} << 32));
  for (auto* rising : {&left, &right})
    make(*rising, fv::inclusive_scan(rng.integers<std::uint32_t>(n / 2, 0, 4)));
  make(small, rng.integers<int>(n, 0, 1000));
  make(runs, fv::iota<int>(n) / 37);

  const auto i = fv::iota(segments + 1);
  make(even_offsets, i * (n / segments));
  make(skewed_offsets, fv::where(i <= segments / 2, i / 2 * 3, n - (segments - i) / 2 * 3));
}

Inputs Data::pointers() const {
  return {.n = static_cast<int>(n),
          .x = x.data(),
          .y = y.data(),
          .z = z.data(),
          .w = w.data(),
          .bits = bits.data(),
          .left = left.data(),
          .right = right.data(),
          .small = small.data(),
          .runs = runs.data(),
          .even_offsets = even_offsets.data(),
          .skewed_offsets = skewed_offsets.data(),
          .segments = static_cast<int>(segments),
          .bodies = static_cast<int>(bodies)};
}

}  // namespace bench
