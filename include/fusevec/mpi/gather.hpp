#pragma once

// Rows by their positions in the whole: each rank asks their owners, and puts the answers back in order.

#include "fusevec/mpi/messages.hpp"

namespace fusevec::mpi::detail {

/// What `asker` wants in this round, of the rows that it wants from one rank. Each asker rounds at another
/// place, so that those who want fewer rows than there are rounds do not all ask in the same one.
struct Round {
  Index number, count;

  Run part_of(const Split& wanted, int peer, int asker) const {
    const Index phase = asker * count / wanted.ranks();
    const auto before = [&](Index round) { return (wanted.rows(peer) * round + phase) / count; };
    return {peer, wanted.begin(peer) + before(number), before(number + 1) - before(number)};
  }
};

template <class T, class I>
Vector<T> gather(Channel& channel, Expr<T> x, Expr<I> indices) {
  Vector<T> own;
  const Layout layout = detail::survey(channel, "gather", [&] {
    const Scope scope({.device = indices.device()});  // for an `x` that reads no vector
    return own = std::move(x);
  });
  const Scope scope({.device = own.device()});

  Vector<Index> wanted, places;  // by owner: the row in its piece, and the place in the result
  Shape result_shape;
  std::vector<Index> counts;
  const Split asked(channel.swap_counts([&] {
    const Vector<Index> checked = fusevec::iota(layout.split.total())[std::move(indices)];
    result_shape = checked.shape();
    const Expr<Index> rows = fusevec::flatten(checked);
    const Vector<Index> begins(std::span(layout.split.edges()).first(channel.size()));
    const Vector<std::uint32_t> owners = fusevec::cast<std::uint32_t>(fusevec::upper_bound(begins, rows) - 1);
    std::tie(places, counts) = detail::by_destination(owners, fusevec::iota(checked.size()), channel.size());
    wanted = (rows - begins[owners])[places];
    return counts;
  }));
  const Split asking(counts);

  // A rank whose rows everyone wants answers in rounds, so that its memory does not grow with the whole.
  constexpr Index least_bytes = Index{1} << 19;
  const Index least_round = least_bytes / (layout.width() * Index{sizeof(T)} + Index{sizeof(Index)}) + 1;
  std::optional<std::pair<Parcel<Index>, Parcel<T>>> parcels;
  const Index rounds = std::ranges::max(channel.from_all([&] {
    parcels.emplace(Parcel<Index>(channel, std::move(wanted), Use::Send),
                    Parcel<T>::to_fill(channel, layout.shape_of(asking.total()), own.device()));
    const Index most = 2 * std::max({layout.split.rows(channel.rank()), asking.total(), least_round});
    return (asked.total() + most - 1) / most;
  }));
  const Parcel<Index>& questions = parcels->first;  // NOLINT(bugprone-unchecked-optional-access)
  Parcel<T>& answers = parcels->second;             // NOLINT(bugprone-unchecked-optional-access)

  for (Round round{0, rounds}; round.number < rounds; ++round.number) {
    Runs mine;
    for (int peer = 0; peer < channel.size(); ++peer) {
      mine.push_back(round.part_of(asking, peer, channel.rank()));
      counts[peer] = round.part_of(asked, peer, peer).rows;
    }
    const Split theirs(counts);
    auto heard =
        channel.together([&] { return Parcel<Index>::to_fill(channel, {theirs.total()}, own.device()); });
    detail::exchange(channel, {{questions.buffers(), mine}}, heard, theirs.owners());
    const Parcel<T> found = channel.together([&] {
      return Parcel<T>(channel, fusevec::take(own, std::move(heard).open(), fusevec::axis(0)), Use::Send);
    });
    detail::exchange(channel, {{found.buffers(), theirs.owners()}}, answers, mine, layout.width());
  }
  return channel.together([&]() -> Vector<T> {
    const Expr<Index> sources = fusevec::scatter(places, places, fusevec::iota(places.size()));
    return fusevec::take(std::move(answers).open(), fusevec::reshape(sources, result_shape),
                         fusevec::axis(0));
  });
}

}  // namespace fusevec::mpi::detail
