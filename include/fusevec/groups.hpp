#pragma once

// Rows with equal keys, in any order. Keys that `sort` would tie are equal.

#include "fusevec/detail/keys.hpp"
#include "fusevec/reduce.hpp"

namespace fusevec::qualified {

/// The groups of some keys, in order of first appearance. All is lazy, and aggregates that are evaluated
/// together share their passes. An `x` has an element for each row, and the types are those of the
/// whole-array functions.
template <class K>
class Groups {
 public:
  explicit Groups(Expr<K> keys) : table_(detail::group_by(detail::ordered_fields(std::move(keys)), {})) {}
  /// Of the rows where `mask` holds.
  Groups(Expr<K> keys, Expr<bool> mask)
      : table_(detail::group_by(detail::ordered_fields(std::move(keys)), detail::take(std::move(mask)))) {}
  // No moves, so that none is ever empty.
  Groups(const Groups&) = default;
  Groups& operator=(const Groups&) = default;
  ~Groups() = default;

  /// Each group's key, as its first row has it.
  Expr<K> keys() const { return detail::wrap<Expr<K>>(detail::group_keys(table_)); }
  /// Each row's group, or -1 where the mask leaves it out.
  Expr<Index> ids() const { return detail::wrap<Expr<Index>>(detail::group_ids(table_)); }
  Expr<Index> count() const { return detail::wrap<Expr<Index>>(detail::group_counts(table_)); }

  template <class T>
  Expr<detail::accumulator_t<T>> sum(Expr<T> x) const {
    using R = detail::accumulator_t<T>;
    return detail::wrap<Expr<R>>(detail::group_sums(table_, detail::addends<R>(std::move(x))));
  }
  template <class T>
  Expr<detail::mean_t<T>> mean(Expr<T> x) const {
    using R = detail::mean_t<T>;
    return detail::wrap<Expr<R>>(
        detail::group_means(table_, detail::addends<T>(std::move(x)), detail::type_code<R>));
  }
  template <class T>
  Expr<T> min(Expr<T> x) const {
    return detail::wrap<Expr<T>>(
        detail::group_extremes(table_, detail::Op::Minimum, detail::ordered_fields(std::move(x))));
  }
  template <class T>
  Expr<T> max(Expr<T> x) const {
    return detail::wrap<Expr<T>>(
        detail::group_extremes(table_, detail::Op::Maximum, detail::ordered_fields(std::move(x))));
  }
  /// Positions in `x`.
  template <class T>
  Expr<Index> argmin(Expr<T> x) const {
    return detail::wrap<Expr<Index>>(
        detail::group_extreme_positions(table_, detail::Op::Minimum, detail::ordered_fields(std::move(x))));
  }
  template <class T>
  Expr<Index> argmax(Expr<T> x) const {
    return detail::wrap<Expr<Index>>(
        detail::group_extreme_positions(table_, detail::Op::Maximum, detail::ordered_fields(std::move(x))));
  }
  /// `op` must be associative and commutative. It keeps the type T.
  template <class T, class Op>
  Expr<T> reduce(Expr<T> x, Op op) const {
    return detail::wrap<Expr<T>>(
        detail::group_totals(table_, detail::fields_of(std::move(x)), detail::traced_operator<T>(op)));
  }

 private:
  detail::SharedGroups table_;
};

template <class K>
Groups<K> group_by(Expr<K> keys) {
  return Groups<K>(std::move(keys));
}
/// `test` is a mask, or a predicate on the keys.
template <class K, class Test>
Groups<K> group_by(Expr<K> keys, Test test) {
  return Groups<K>(keys, detail::wrap<Expr<bool>>(detail::mask_node(keys, std::move(test))));
}

}  // namespace fusevec::qualified
