#pragma once

// Rows that go to other ranks by their positions.

#include "fusevec/mpi/messages.hpp"

namespace fusevec::mpi::detail {

template <class T>
Vector<T> rebalance(Channel& channel, Expr<T> x) {
  Vector<T> own;
  const Layout layout = detail::survey(channel, "rebalance", [&] { return own = std::move(x); });
  const Split &now = layout.split, even = Split::even(now.total(), channel.size());
  const int rank = channel.rank();
  if (now == even && now.total() >= channel.size()) return own;
  return detail::deliver(channel,
                         detail::one_outgoing(std::move(own), even.owners(now.begin(rank), now.rows(rank))),
                         layout.shape_of(even.rows(rank)), now.owners(even.begin(rank), even.rows(rank)));
}

template <class T>
Vector<T> sent_to_all(Channel& channel, Vector<T> own, const Layout& layout) {
  Runs sent;
  // Each begins with the next rank, so that they do not all wait for one.
  for (int k = 1; k <= channel.size(); ++k)
    sent.push_back({(channel.rank() + k) % channel.size(), 0, layout.split.rows(channel.rank())});
  return detail::deliver(channel, detail::one_outgoing(std::move(own), sent),
                         layout.shape_of(layout.split.total()), layout.split.owners());
}

template <class T>
Vector<T> all_gather(Channel& channel, Expr<T> x) {
  Vector<T> own;
  const Layout layout = detail::survey(channel, "all_gather", [&] { return own = std::move(x); });
  return detail::sent_to_all(channel, std::move(own), layout);
}

/// The rows that leave a piece are its edge, and those that enter it its halo. A rank knows the size of both
/// before it hears from any other, so one collective is enough.
template <class T, class Fill>
class Shift {
 public:
  Shift(const Channel& channel, Expr<T> x, Index by, Fill fill)
      : shape_(detail::shape_of_piece(x, "shift")),
        by_(by),
        reach_(std::abs(std::clamp(by, -shape_[0], shape_[0]))),
        x_(std::move(x)),
        parcels_(edge_and_halo(channel, std::move(fill))) {}

  const Shape& shape() const { return shape_; }

  Expr<T> finish(const Channel& channel, const Layout& layout) && {
    const Split& split = layout.split;
    const Index by = std::clamp(by_, -split.total(), split.total()), rows = shape_[0];
    const Index begin = split.begin(channel.rank()), edge = begin + edge_begin(), halo = begin + halo_begin();
    auto& [from, to] = parcels_;
    detail::exchange(channel, {{from.buffers(), split.owners(edge + by, reach_)}}, to,
                     split.owners(halo - by, reach_), layout.width());
    if (rows == 0) return fusevec::reshape(std::move(x_), layout.shape_of(0));
    if (reach_ == 0) return std::move(x_);
    const Expr<T> entered = std::move(to).open();
    return reach_ == rows ? entered : beside(entered);
  }

 private:
  Index edge_begin() const { return by_ > 0 ? shape_[0] - reach_ : 0; }
  Index halo_begin() const { return by_ > 0 ? 0 : shape_[0] - reach_; }

  /// The rows that stay, with the halo before or after them. Unlike a `concat`, this keeps a stencil's form.
  Expr<T> beside(const Expr<T>& halo) const {
    if (shape_.rank() == 1 && reach_ == 1) return fusevec::shift(x_, by_, halo[0]);
    const Expr<Index> place = fusevec::iota(shape_[0]) - halo_begin();
    std::vector<Index> column(shape_.rank(), 1);
    column[0] = shape_[0];
    const Expr<Index> row = fusevec::reshape(place, Shape(column));
    const Expr<T> entered =
        reach_ == 1 ? halo : fusevec::take(halo, fusevec::clamp(place, 0, reach_ - 1), fusevec::axis(0));
    return fusevec::where(by_ > 0 ? row < reach_ : row >= 0, entered,
                          fusevec::shift(x_, by_, T{}, fusevec::axis(0)));
  }

  std::pair<Parcel<T>, Parcel<T>> edge_and_halo(const Channel& channel, Fill fill) const {
    const Scope scope({.device = x_.device()});
    const Expr<T> leaving = x_(fusevec::range(edge_begin(), edge_begin() + reach_));
    // Rows that no rank sends stay `fill`.
    auto [edge, halo] =
        fusevec::evaluate(leaving, fusevec::shift(leaving, reach_, std::move(fill), fusevec::axis(0)));
    return {Parcel<T>(channel, std::move(edge), Use::Send),
            Parcel<T>(channel, std::move(halo), Use::ReceiveSomeRows)};
  }

  Shape shape_;
  Index by_, reach_;
  Expr<T> x_;
  std::pair<Parcel<T>, Parcel<T>> parcels_;
};

template <class T, class Fill>
Expr<T> shift(Channel& channel, Expr<T> x, Index by, Fill fill) {
  std::optional<Shift<T, Fill>> own;
  const auto all = channel.from_all(
      [&] { return std::pair(own.emplace(channel, std::move(x), by, std::move(fill)).shape(), by); });
  std::vector<Shape> pieces;
  for (const auto& [piece, distance] : all) {
    if (distance != all.front().second) {
      throw ValueError("shift: rank 0 shifts by " + std::to_string(all.front().second) + " but rank " +
                       std::to_string(pieces.size()) + " by " + std::to_string(distance));
    }
    pieces.push_back(piece);
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  return std::move(*own).finish(channel, Layout::of(pieces, "shift"));
}

}  // namespace fusevec::mpi::detail
