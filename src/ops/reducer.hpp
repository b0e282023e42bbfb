#pragma once

#include "ops/derivatives.hpp"
#include "ops/operator.hpp"
#include "ops/shapes.hpp"

namespace fusevec::ops {

/// Reduces a whole array to single values, or along axes to arrays, so that one formula serves both.
class Reducer {
 public:
  /// Both conform `x`.
  Reducer(Fields& x, std::string_view name);
  Reducer(Fields& x, detail::Over over, std::string_view name);

  bool is_whole() const { return !kept_; }
  /// Of the elements that one total combines.
  const Length& count() const { return count_; }
  Ref count_value() const { return is_whole() ? length_value(count_) : make_size(count_.bound); }
  /// Each element's place among those.
  Ref position() const;

  /// `items` are single values, or have the length of `x`.
  Fields by(const Monoid& monoid, Fields items) const;
  /// By an operator that graph::recognise_operator may give.
  Ref by(Op op, const Ref& x) const;
  /// At each element of `x`, the one of `totals` that it belongs to.
  Ref spread(Ref totals) const;
  /// Whether each total is of adjacent elements, which are so many that they are reduced in pieces.
  bool has_long_rows() const;
  /// Of those: the totals of the pieces, which lie along `piece_axis`, and each element's one of them.
  Ref by_pieces(Op op, const Ref& x) const;
  Ref spread_pieces(Ref totals) const;
  Axis piece_axis() const { return axis(axes_.back()); }
  /// Throws, at once if the host can tell, unless each total has an element.
  Fields unless_empty(Fields totals) const;
  /// Gives what was computed from totals the shape that was asked for.
  Fields finish(Fields totals) const;
  Ref finish(Ref totals) const { return std::move(finish(Fields{std::move(totals)}).front()); }

  /// For derivatives.
  Grouping grouping() const;

 private:
  Fields totals_of(const Monoid& monoid, Fields items) const;
  Ref product_by_scan(const Ref& x) const;

  std::string_view name_;
  Length count_;
  Form form_;
  std::vector<int> axes_;
  std::optional<Form> kept_;  ///< Of the totals, with an extent of 1 along each of the axes.
  Extents result_;
};

/// The totals of the pieces of each line. `form` is theirs.
Fields reduce_pieces(const Monoid& monoid, Fields items, Lines lines, const Form& form,
                     std::string_view name);

/// Plans then show `mean(x)`, and not the arithmetic that follows its sums.
Ref shown_as(Ref total, std::string_view name);

}  // namespace fusevec::ops
