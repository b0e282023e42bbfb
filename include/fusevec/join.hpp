#pragma once

// Finding keys among others, in any order. Keys that `sort` would tie are equal, and the two sides compare in
// their common type. Only the right side is put in a table, so make that the smaller.

#include "fusevec/detail/keys.hpp"
#include "fusevec/reduce.hpp"

namespace fusevec {
namespace qualified {
template <class K>
class Lookup;
}

namespace detail {

/// The right side of a join, in either of its forms.
struct RightSide {
  template <class K>
  static K key_of(const Expr<K>&);
  template <class K>
  static K key_of(const qualified::Lookup<K>&);

  template <class K>
  static SharedJoin table_of(Expr<K> right, std::string_view name) {
    return detail::lazy_join_table(detail::ordered_fields(std::move(right)), name);
  }
  template <class K>
  static SharedJoin table_of(const qualified::Lookup<K>& right, std::string_view) {
    return right.table_;
  }
};

template <class Right>
using right_key_t = decltype(RightSide::key_of(std::declval<Right>()));

template <class Right, class Left>
Fields left_keys(Left left) {
  using K = common_t<Expr<right_key_t<Right>>, Left>;
  detail::check_ordered<K>();
  return detail::fields_as<K>(std::move(left));
}

}  // namespace detail

namespace qualified {

/// A table of `right`, built now, which stands for it in `contains`, `index_of` and the joins. It is a
/// snapshot.
template <class K>
class Lookup {
 public:
  explicit Lookup(Expr<K> right)
      : table_(detail::evaluated_join_table(detail::ordered_fields(std::move(right)))) {}
  // No moves, so that none is ever empty.
  Lookup(const Lookup&) = default;
  Lookup& operator=(const Lookup&) = default;
  ~Lookup() = default;

 private:
  friend detail::RightSide;
  detail::SharedJoin table_;
};

/// For one key or an array of them, its first position in `right`, or -1. The search fuses like a map.
template <class Right, class K = detail::right_key_t<Right>, detail::Operand Left = K>
detail::Lazy<Index, Left> index_of(const Right& right, Left left) {
  return detail::wrap<detail::Lazy<Index, Left>>(detail::index_of(
      detail::RightSide::table_of(right, "index_of"), detail::left_keys<Right>(std::move(left)), "index_of"));
}

/// Likewise, whether `right` has it.
template <class Right, class K = detail::right_key_t<Right>, detail::Operand Left = K>
detail::Lazy<bool, Left> contains(const Right& right, Left left) {
  detail::Ref position = detail::index_of(detail::RightSide::table_of(right, "contains"),
                                          detail::left_keys<Right>(std::move(left)), "contains");
  return detail::wrap<detail::Lazy<bool, Left>>(
      detail::apply(detail::Op::GreaterEqual, std::move(position), detail::literal(detail::Type::I64, 0)));
}

/// The positions in `left` and in `right` of all pairs of equal keys, ordered by the first and then the
/// second.
template <class K, class Right, class = detail::right_key_t<Right>>
std::pair<Expr<Index>, Expr<Index>> inner_join(Expr<K> left, const Right& right) {
  return detail::wrap_pair<Index, Index>(detail::inner_join(detail::RightSide::table_of(right, "inner_join"),
                                                            detail::left_keys<Right>(std::move(left))));
}

/// The same, and -1 beside each position in `left` that has no match.
template <class K, class Right, class = detail::right_key_t<Right>>
std::pair<Expr<Index>, Expr<Index>> left_join(Expr<K> left, const Right& right) {
  return detail::wrap_pair<Index, Index>(detail::left_join(detail::RightSide::table_of(right, "left_join"),
                                                           detail::left_keys<Right>(std::move(left))));
}

}  // namespace qualified
}  // namespace fusevec
