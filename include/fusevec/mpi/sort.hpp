#pragma once

// A sort by regular samples: each rank sorts its piece, cuts it at the same splitters, and merges what it
// gets.

#include "fusevec/mpi/moves.hpp"

namespace fusevec::mpi::detail {

/// With every `stride`th key as a sample, no piece passes an even share by more than (ranks + 1) * stride
/// rows. Two samples for each pair of ranks keep that under a share, and small teams can afford more.
inline Index sample_stride(Index rows, Index ranks) {
  const Index for_each_pair = std::clamp<Index>(4096 / (ranks * ranks), 2, 256);
  return std::max<Index>(1, rows / (for_each_pair * ranks * ranks));
}

/// How many of this rank's sorted `keys` go to each rank. Equal keys are told apart by their rank and
/// position, which is also the order of the samples, so they spread like any others.
template <class K, class Less>
std::vector<Index> counts_between_splitters(const Channel& channel, const Expr<K>& keys,
                                            const Vector<K>& samples, const Split& sampled, Index stride,
                                            const Less& less) {
  const int rank = channel.rank();
  const Expr<Index> picked = fusevec::argsort(
      samples, less)[fusevec::sequence<Index>(channel.size() - 1, 1) * samples.size() / channel.size()];
  const Expr<K> splitters = samples[picked];
  const Expr<Index> cuts =
      fusevec::where(picked < sampled.begin(rank), fusevec::lower_bound(keys, splitters, less),
                     fusevec::where(picked >= sampled.end(rank), fusevec::upper_bound(keys, splitters, less),
                                    (picked - sampled.begin(rank) + 1) * stride - 1));
  std::vector<Index> ends = cuts.to_host();
  ends.push_back(keys.size());
  // An inconsistent `less` must lose no row.
  std::partial_sum(ends.begin(), ends.end(), ends.begin(), [](Index a, Index b) { return std::max(a, b); });
  std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
  return ends;
}

/// How rows that are only keys are ordered.
template <class K, class Less>
struct KeysAlone {
  using Row = K;
  static Expr<K> keys_of(const Expr<K>& rows) { return rows; }
  Expr<K> sorted(const Expr<K>& rows) const { return fusevec::sort(rows, less); }
  Expr<K> merged(const Expr<K>& a, const Expr<K>& b) const { return fusevec::merge(a, b, less); }

  Less less;
};

template <class K, class V, class Less>
struct KeysWithValues {
  using Row = std::pair<K, V>;
  static Expr<K> keys_of(const Expr<Row>& rows) { return fusevec::get<0>(rows); }
  static Expr<V> values_of(const Expr<Row>& rows) { return fusevec::get<1>(rows); }
  static Expr<Row> rows_of(const std::pair<Expr<K>, Expr<V>>& both) {
    return fusevec::make<Row>(both.first, both.second);
  }
  Expr<Row> sorted(const Expr<Row>& rows) const {
    return rows_of(fusevec::sort_by_key(keys_of(rows), values_of(rows), less));
  }
  Expr<Row> merged(const Expr<Row>& a, const Expr<Row>& b) const {
    return rows_of(fusevec::merge_by_key(keys_of(a), keys_of(b), values_of(a), values_of(b), less));
  }

  Less less;
};

/// The sorted runs of `rows` as one.
template <class Order, class Row>
Vector<Row> merged_runs(const Order& order, Vector<Row> rows, const Runs& runs) {
  constexpr std::size_t most_merged = 8;  // More take longer than a sort.
  if (runs.size() < 2) return rows;
  if (runs.size() > most_merged) return order.sorted(rows);
  std::vector<Expr<Row>> parts;
  for (const Run& run : runs) parts.push_back(fusevec::slice(rows, run.first, run.first + run.rows));
  rows = Vector<Row>();
  for (std::size_t step = 1; step < parts.size(); step *= 2) {
    for (std::size_t k = 0; k + step < parts.size(); k += 2 * step)
      parts[k] =
          fusevec::evaluate(order.merged(std::exchange(parts[k], {}), std::exchange(parts[k + step], {})));
  }
  return parts.front();
}

/// `sorted_here` gives this rank's rows in order.
template <class Order, class Sorted, class Row = typename Order::Row>
Vector<Row> sort(Channel& channel, const Order& order, const Sorted& sorted_here) {
  Vector<Row> own;
  const Split split = detail::survey(channel, "sort", [&] { return own = sorted_here(); }).split;
  if (channel.size() == 1 || split.total() == 0) return own;
  const Scope scope({.device = own.device()});

  const Index stride = sample_stride(split.total(), channel.size());
  std::vector<Index> counts(channel.size());
  for (int peer = 0; peer < channel.size(); ++peer) counts[peer] = split.rows(peer) / stride;
  const Layout sampled{Split(counts), {1}};
  auto own_samples = channel.together([&] {
    return fusevec::evaluate(Order::keys_of(own)(fusevec::range(stride - 1, fusevec::none, stride)));
  });
  const auto samples = detail::sent_to_all(channel, std::move(own_samples), sampled);

  auto routed = detail::route<Row>(channel, [&] {
    const Split leaving(detail::counts_between_splitters(channel, Order::keys_of(own), samples, sampled.split,
                                                         stride, order.less));
    return detail::one_outgoing(std::move(own), leaving.owners());
  });
  return channel.together(
      [&] { return detail::merged_runs(order, std::move(routed.first), routed.second.owners()); });
}

}  // namespace fusevec::mpi::detail
