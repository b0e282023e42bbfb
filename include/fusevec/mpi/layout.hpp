#pragma once

// Which rows each rank holds.

#include <numeric>
#include <sstream>

#include "fusevec/mpi/channel.hpp"

namespace fusevec::mpi::detail {

/// Rows of an array on this rank that go to a peer, or come from it.
struct Run {
  int peer;
  Index first, rows;
};
using Runs = std::vector<Run>;

/// Consecutive ranges of rows, one for each rank.
class Split {
 public:
  explicit Split(const std::vector<Index>& counts) : edges_(counts.size() + 1) {
    std::partial_sum(counts.begin(), counts.end(), edges_.begin() + 1);
  }

  static Index even_begin(Index rows, int ranks, int rank) {
    return rank * (rows / ranks) + std::min<Index>(rank, rows % ranks);
  }
  static Split even(Index rows, int ranks) {
    std::vector<Index> counts(ranks);
    for (int rank = 0; rank < ranks; ++rank)
      counts[rank] = even_begin(rows, ranks, rank + 1) - even_begin(rows, ranks, rank);
    return Split(counts);
  }

  int ranks() const { return static_cast<int>(edges_.size()) - 1; }
  Index begin(int rank) const { return edges_[rank]; }
  Index end(int rank) const { return edges_[rank + 1]; }
  Index rows(int rank) const { return end(rank) - begin(rank); }
  Index total() const { return edges_.back(); }
  const std::vector<Index>& edges() const { return edges_; }

  /// The parts of `count` rows from `first` on that each rank has, counted from `first`.
  Runs owners(Index first, Index count) const {
    Runs runs;
    for (int peer = 0; peer < ranks(); ++peer) {
      const Index low = std::max(first, begin(peer)), high = std::min(first + count, end(peer));
      if (low < high) runs.push_back({peer, low - first, high - low});
    }
    return runs;
  }
  Runs owners() const { return owners(0, total()); }

  bool operator==(const Split&) const = default;

 private:
  std::vector<Index> edges_;
};

/// `shape`, with another extent of axis 0.
inline Shape with_rows(const Shape& shape, Index rows) {
  std::array<Index, Shape::max_rank> extents{};
  std::copy(shape.begin(), shape.end(), extents.begin());
  extents[0] = rows;
  return Shape(std::span(extents).first(shape.rank()));
}

template <class T>
Shape shape_of_piece(const Expr<T>& x, const std::string& name) {
  if (x.rank() == 0) throw ShapeError(name + ": an array of rank 0 has no rows to spread over the ranks");
  x.device();  // One that is unavailable throws now, and not after the ranks have agreed.
  return x.shape();
}

/// An array that is spread over the ranks.
struct Layout {
  Split split;
  Shape row;  ///< With an extent of 1 in front.

  Shape shape_of(Index rows) const { return with_rows(row, rows); }
  Index width() const { return row.element_count(); }

  /// Every rank throws the same if the pieces are no one array. An empty vector suits any rows.
  static Layout of(const std::vector<Shape>& pieces, const std::string& name) {
    const auto has_a_row = [](const Shape& piece) { return piece.rank() > 1 || piece[0] > 0; };
    const auto model = std::ranges::find_if(pieces, has_a_row);
    const Shape row = model == pieces.end() ? Shape{1} : with_rows(*model, 1);
    std::vector<Index> counts;
    for (const Shape& piece : pieces) {
      if (has_a_row(piece) && with_rows(piece, 1) != row) {
        std::ostringstream text;
        text << name << ": rank " << model - pieces.begin() << " has the shape " << *model << " but rank "
             << counts.size() << " has " << piece << "; pieces may differ only along axis 0";
        throw ShapeError(text.str());
      }
      counts.push_back(piece[0]);
    }
    return {Split(counts), row};
  }
};

/// `piece` gives this rank's array, and may do any local work first.
template <class Piece>
Layout survey(Channel& channel, const std::string& name, const Piece& piece) {
  return Layout::of(channel.from_all([&] { return detail::shape_of_piece(piece(), name); }), name);
}

}  // namespace fusevec::mpi::detail
