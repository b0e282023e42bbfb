#pragma once

// Reduce and Scan nodes take monoids. This makes one out of any associative operator.

#include "ops/record.hpp"

namespace fusevec::ops {

using Combine = std::function<Fields(const Fields& earlier, const Fields& later)>;

struct Monoid {
  Fields identity;
  Combine combine;  ///< Takes single values.
  bool commutative = false;
};

/// `x` holds the monoid's fields: single values, or arrays at least `length` long.
Fields reduce_by(const Monoid& monoid, Fields x, const Length& length, std::string_view name);
ScanResults scan_by(const Monoid& monoid, Fields x, const Length& length, std::string_view name);
Fields reduce_segments_by(const Monoid& monoid, Fields x, const Length& length, Ref offsets,
                          const Length& count, std::string_view name);
/// Reduces one array by an operator that graph::recognise_operator may give.
Ref reduce_by(Op op, Ref x, std::string_view name);

/// A binary operator on records. Unless each field's is recognised, its identity is unknown, and its state
/// has a leading bool that says whether the other fields hold an element.
class Operator {
 public:
  Operator(Callable op, const Fields& like, std::string_view name);
  /// One field, combined by an operator that graph::recognise_operator may give.
  Operator(Op op, Type type, std::string_view name);

  /// The operator of each field if all are recognised, else nothing.
  const std::vector<Op>& recognised() const { return recognised_; }
  const Monoid& monoid() const { return monoid_; }
  std::string_view name() const { return name_; }

  /// On elements, as single values or arrays.
  Fields operator()(const Fields& earlier, const Fields& later) const;
  Fields state_of(const Fields& elements) const;
  Fields elements_of(const Fields& state) const;
  /// op(init, state), or `init` if the state is the identity.
  Fields after(const Fields& init, const Fields& state) const;

 private:
  Callable op_;
  std::vector<Op> recognised_;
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
