#pragma once

// Runs of rows that go from one rank to another.

#include "fusevec/mpi/parcel.hpp"

namespace fusevec::mpi::detail {

/// Runs of a parcel's rows.
struct Posting {
  const std::vector<Buffer>& fields;
  const Runs& runs;
};

/// Rows have `width` elements. Messages between two ranks arrive in order, so one tag serves all.
template <class T>
void exchange(const Channel& channel, const std::vector<Posting>& sent, const Parcel<T>& to,
              const Runs& received, Index width = 1) {
  std::vector<MPI_Request> requests;
  const auto post = [&](const Posting& posting, const auto& start) {
    const Index most = channel.message_bytes();
    for (const Run& run : posting.runs) {
      for (const Buffer& field : posting.fields) {
        const Index row_bytes = width * field.element_bytes, end = (run.first + run.rows) * row_bytes;
        for (Index at = run.first * row_bytes; at < end; at += most) {
          start(field.address + at, static_cast<int>(std::min(end - at, most)), MPI_BYTE, run.peer, 0,
                channel.communicator(), &requests.emplace_back());
        }
      }
    }
  };
  to.lent_on().with_context([&] {
    post({to.buffers(), received}, MPI_Irecv);
    for (const Posting& each : sent) post(each, MPI_Isend);
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  });
}

/// Rows in the order of the ranks that they go to, and how many go to each.
template <class T>
std::pair<Vector<T>, std::vector<Index>> by_destination(const Expr<std::uint32_t>& destinations, Expr<T> rows,
                                                        int ranks) {
  auto [sorted, counts] = fusevec::evaluate(fusevec::sort_by_key(destinations, std::move(rows)).second,
                                            fusevec::bincount(destinations, ranks));
  return {std::move(sorted), counts.to_host()};
}

/// An array, and where its rows go.
template <class T>
struct Outgoing {
  Vector<T> rows;
  Runs runs;
};

template <class T>
std::vector<Outgoing<T>> one_outgoing(Vector<T> rows, Runs runs) {
  std::vector<Outgoing<T>> all;
  all.push_back({std::move(rows), std::move(runs)});
  return all;
}

/// Sends at least one array, and gives one of that shape, which the `received` runs fill.
template <class T>
Vector<T> deliver(Channel& channel, std::vector<Outgoing<T>> outgoing, const Shape& shape,
                  const Runs& received) {
  std::vector<Parcel<T>> from;
  Parcel<T> to = channel.together([&] {
    const Device device = outgoing.front().rows.device();
    from.reserve(outgoing.size());
    for (Outgoing<T>& each : outgoing) from.emplace_back(channel, std::move(each.rows), Use::Send);
    return Parcel<T>::to_fill(channel, shape, device);
  });
  std::vector<Posting> sent;
  for (std::size_t k = 0; k < from.size(); ++k) sent.push_back({from[k].buffers(), outgoing[k].runs});
  detail::exchange(channel, sent, to, received, with_rows(shape, 1).element_count());
  return std::move(to).open();
}

/// The same where no rank knows what it will get. `sort_out` gives the outgoing arrays, of rank 1. The
/// result has one run from each rank.
template <class T, class SortOut>
std::pair<Vector<T>, Split> route(Channel& channel, const SortOut& sort_out) {
  std::vector<Outgoing<T>> outgoing;
  const Split arriving(channel.swap_counts([&] {
    outgoing = sort_out();
    std::vector<Index> counts(channel.size());
    for (const Outgoing<T>& each : outgoing) {
      for (const Run& run : each.runs) counts[run.peer] = run.rows;
    }
    return counts;
  }));
  return {detail::deliver(channel, std::move(outgoing), {arriving.total()}, arriving.owners()), arriving};
}

}  // namespace fusevec::mpi::detail
