#pragma once

// What operations on shapes share: checking axes, waiting for axis 0, broadcasting, and coordinates.

#include "fusevec/detail/axes.hpp"
#include "graph/view.hpp"
#include "ops/record.hpp"

namespace fusevec::ops {

/// The axes among `rank`, counted from the start and in order. `form` is for messages.
std::vector<int> axes_of(const Axis& axis, int rank, const Form& form, std::string_view name);
/// The same where there must be just one, of `form`.
int one_axis(const Axis& axis, const Form& form, std::string_view name);
[[noreturn]] void refuse_shapes(std::string_view name, const Form& a, const Form& b, std::string_view why);

/// Makes arrays of one shape out of the user's `record`.
Form conform_shaped(Fields& record, std::string_view name);
/// Waits for the extent of axis 0 if the host does not know it, and gives it to the fields.
Form settle(Fields& record);
/// The form with these extents, but for axis 0, which it has from `like`.
Form with_rows_of(const Form& like, Extents extents, std::string_view name);
Form with_rows(Length rows, Extents extents, std::string_view name);
using graph::with_shape;
Fields with_shape(Fields x, const Extents& extents);

/// Gives the arrays among `operands` one shape, by NumPy's rules. Arrays that all have rank 1 are left alone.
void broadcast_shapes(Fields& operands, std::string_view name);
template <class... Refs>
void broadcast_each(std::string_view name, Refs&... operands) {
  if ((!node(operands).shape && ...)) return;
  Fields all{operands...};
  broadcast_shapes(all, name);
  auto next = all.begin();
  ((operands = std::move(*next++)), ...);
}
/// `x`, an array or a single value, in the shape of `form`.
Ref broadcast_into(Ref x, const Form& form, std::string_view name);

/// The I64 array of `offset` plus each coordinate times its stride.
Ref linear(const Form& form, const Extents& strides, Index offset = 0);
Ref coordinate(const Form& form, int axis);

/// A view, by how each of its axes moves through its source.
struct Mapping {
  struct Move {
    Index extent = 1;
    int along = 0;  ///< The source's axis.
    Index step = 0;
  };

  /// The view that changes nothing.
  explicit Mapping(const Form& source);

  support::ShortVector<Move> moves;
  Extents starts;                    ///< For each of the source's axes.
  support::ShortVector<Ref> moving;  ///< Likewise: a start that the host does not know, or null.

  Extents extents() const;
  /// Where the view's elements are, if the source's are at `source`.
  Strided over(const Strided& source) const;
};

/// Each element of a concat tests up to this many parts, and more are written one after another.
inline constexpr std::size_t most_fused_parts = 16;

/// The permutation that swaps `axis` with the last one, and so undoes itself.
std::vector<Index> swapped_with_last(int axis, int rank);

/// If axis 0 of `x` depends on data, the view must leave it as it is.
Fields view(Fields x, const Mapping& mapping, std::string_view name);

}  // namespace fusevec::ops
