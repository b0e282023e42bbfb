#pragma once

// Reduce and Scan nodes take monoids. This makes one out of any associative operator.

#include "graph/field_order.hpp"
#include "ops/record.hpp"

namespace fusevec::ops {

using Combine = std::function<Fields(const Fields& earlier, const Fields& later)>;

struct Monoid {
  Fields identity;
  Combine combine;  ///< Takes single values.
  bool commutative = false;
  std::vector<Op> each;  ///< The operator of each field, if it is `fieldwise`. Only those have derivatives.
};

/// Combines each field by its operator, one that graph::recognise_operator may give.
Monoid fieldwise(const std::vector<Op>& each, const Fields& like);
TracedMonoid trace_monoid(const Trace& trace, const Monoid& monoid);

/// `x` holds the monoid's fields: single values, or arrays at least `length` long.
Fields reduce_by(const Monoid& monoid, Fields x, const Length& length, std::string_view name);
ScanResults scan_by(const Monoid& monoid, Fields x, const Length& length, std::string_view name);
Fields reduce_segments_by(const Monoid& monoid, Fields x, const Length& length, Ref offsets,
                          const Length& count, std::string_view name);
/// Reduces one array by an operator that graph::recognise_operator may give.
Ref reduce_by(Op op, Ref x, std::string_view name);

/// A binary operator on records. Unless each field's is recognised, its identity is unknown, and its state
/// has a leading bool that says whether the other fields hold an element. A field that adds or multiplies
/// 16-bit floats is an F32 in the state, so that it is rounded only as it leaves.
class Operator {
 public:
  Operator(Callable op, const Fields& like, std::string_view name);
  /// One field, combined by an operator that graph::recognise_operator may give.
  Operator(Op op, Type type, std::string_view name);

  /// The operator of each field if all are recognised, else nothing.
  const std::vector<Op>& recognised() const { return recognised_; }
  std::optional<Op> of_field(std::size_t k) const { return of_fields_[k]; }
  /// If it is not recognised, and picks the operand that comes first in some order: that order. The fields
  /// that are set in `apart` may do otherwise.
  std::optional<FieldOrder> pick_order(const Fields& apart) const;
  const Monoid& monoid() const { return monoid_; }
  std::string_view name() const { return name_; }

  // These take single values or arrays.
  Fields state_of(const Fields& elements) const;
  Fields elements_of(const Fields& state) const;
  /// op(init, state), or `init` if the state is the identity.
  Fields after(const Fields& init, const Fields& state) const;

 private:
  Operator(Callable op, const Fields& like, const std::vector<std::optional<Op>>& each,
           std::string_view name);

  std::vector<Type> element_types_;
  std::vector<Type> state_types_;  ///< Without the leading bool, as is what `combine_` takes.
  std::vector<std::optional<Op>> of_fields_;
  std::vector<Op> recognised_;
  Combine combine_;
  Monoid monoid_;
  std::string_view name_;
};

/// Scans `values` afresh from each position where `heads`, a bool or a count of 1, is set. Each result is
/// that field and then the operator's state.
ScanResults scan_runs(const Operator& op, const Ref& heads, const Fields& values, const Length& length);
/// A result of scan_runs, less its first field.
Fields run_state(const Fields& scanned);
/// The inclusive scan of each run's elements.
Fields running_totals(const Operator& op, const Ref& heads, const Fields& values, const Length& length);

}  // namespace fusevec::ops
