#pragma once

#include "graph/field_order.hpp"
#include "ops/record.hpp"

namespace fusevec::ops {

/// How records of one type are ordered. A comparator that is just a < b or a > b becomes the built-in order.
class Order {
 public:
  Order(const detail::Ordering& ordering, const Fields& like, std::string_view name);

  /// Lexicographic, with NaN last and equal zeros, in either direction.
  bool built_in() const { return !less_; }
  /// The fields that it goes by, if it is built in or a comparator does no more than compare them in turn.
  std::optional<FieldOrder> by_fields(const Fields& like) const;
  /// Whether `a` comes before `b`; each is single values or arrays.
  Ref before(const Fields& a, const Fields& b) const;

 private:
  Callable less_;
  bool descending_;
  std::string_view name_;
};

/// Whether the first field in which the records differ puts `a` first. `before` orders one field.
Ref lexicographic(const Fields& a, const Fields& b, const std::function<Ref(const Ref&, const Ref&)>& before);

}  // namespace fusevec::ops
