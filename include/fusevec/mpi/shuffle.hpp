#pragma once

// Rows that go to the rank that the hash of their key names.

#include "fusevec/mpi/messages.hpp"

namespace fusevec::mpi::detail {

/// The same for numbers of equal value, whatever their types, and for all NaNs.
template <class T>
Expr<std::uint64_t> word_of(const Expr<T>& number) {
  if constexpr (std::is_integral_v<T>) {
    return fusevec::cast<std::uint64_t>(number);
  } else {
    static_assert(std::numeric_limits<T>::is_specialized, "fusevec: a key holds no complex number");
    const Expr<double> wide = fusevec::cast<double>(number);
    const Expr<std::uint64_t> whole =
        fusevec::where(wide < 0, fusevec::cast<std::uint64_t>(fusevec::cast<Index>(wide)),
                       fusevec::cast<std::uint64_t>(wide));
    const Expr<bool> is_fraction = fusevec::trunc(wide) < wide || fusevec::trunc(wide) > wide;
    const Expr<bool> is_huge = wide < -0x1p63 || wide > 0x1p64;
    return fusevec::where(is_fraction || is_huge, fusevec::bit_cast<std::uint64_t>(wide), whole);
  }
}

/// The multipliers are those of SplitMix64.
template <class K, class Seed>
Expr<std::uint64_t> hash_of(const Expr<K>& keys, const Seed& seed) {
  if constexpr (Record<K>) {
    return std::apply(
        [&](const auto& first, const auto&... rest) {
          Expr<std::uint64_t> hash = detail::hash_of(first, seed);
          ((hash = detail::hash_of(rest, hash)), ...);
          return hash;
        },
        fusevec::unzip(keys));
  } else {
    const Expr<std::uint64_t> mixed = (detail::word_of(keys) ^ seed) * 0xbf58'476d'1ce4'e5b9U;
    const Expr<std::uint64_t> again = (mixed ^ (mixed >> 32)) * 0x94d0'49bb'1331'11ebU;
    return again ^ (again >> 29);
  }
}

/// `rows` is stored, so that a key is hashed as it is sent even under fast_math.
template <class K, class V>
auto sorted_out_by_hash(const Vector<std::pair<K, V>>& rows, int ranks) {
  using Row = std::pair<K, V>;
  constexpr int most_filters = 4;  // They share one kernel. More take longer than a sort.
  const Scope scope({.device = rows.device()});
  const Expr<std::uint64_t> hash =
      detail::hash_of(fusevec::get<0>(rows), std::uint64_t{0x9e37'79b9'7f4a'7c15});
  const Expr<std::uint32_t> destinations = fusevec::cast<std::uint32_t>((hash >> 32) * ranks >> 32);
  if (ranks > most_filters) {
    auto [sorted, counts] = detail::by_destination<Row>(destinations, rows, ranks);
    return detail::one_outgoing(std::move(sorted), Split(counts).owners());
  }
  std::vector<Expr<Row>> shares(ranks);
  for (int peer = 0; peer < ranks; ++peer) shares[peer] = fusevec::filter(rows, destinations == peer);
  std::vector<Outgoing<Row>> outgoing;
  for (const Vector<Row>& share : fusevec::evaluate(shares))
    outgoing.push_back({share, {{static_cast<int>(outgoing.size()), 0, share.size()}}});
  return outgoing;
}

template <class K, class V>
Vector<std::pair<K, V>> shuffle(Channel& channel, Expr<K> keys, Expr<V> values) {
  using Row = std::pair<K, V>;
  const auto sort_out = [&] {
    if (keys.rank() != 1 || values.rank() != 1)
      throw ShapeError("shuffle: keys and values must have rank 1; flatten them");
    return detail::sorted_out_by_hash<K, V>(fusevec::make<Row>(std::move(keys), std::move(values)),
                                            channel.size());
  };
  return detail::route<Row>(channel, sort_out).first;
}

}  // namespace fusevec::mpi::detail
