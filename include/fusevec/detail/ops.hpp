#pragma once

// The operations without their C++ types. The typed headers promote, cast and flatten, then forward here, so
// operands that must agree in type already do. Counts and positions are single values of type I64.

#include <span>
#include <string_view>
#include <utility>

#include "fusevec/detail/ref.hpp"

namespace fusevec::detail {

/// A user's callable over flattened fields: all its arguments' fields in, its result's fields out.
/// It is only called before the operation that takes it returns, and may be called more than once.
struct Callable {
  void* context = nullptr;
  Fields (*call)(void* context, Fields&& arguments) = nullptr;

  Fields operator()(Fields arguments) const { return call(context, std::move(arguments)); }
  explicit operator bool() const { return call != nullptr; }
};

/// An order: `less` if set, else the default one (lexicographic, NaN last), reversed if `descending`.
struct Ordering {
  Callable less;
  bool descending = false;
};

/// Rows of a width (a single I64), or CSR offsets (an array of any integer type).
using Segments = Ref;

// Single values. `bits` holds the number's bytes, zero-extended; a complex number is MakeComplex of two.
FUSEVEC_API Ref argument(Type type, std::uint64_t bits);
FUSEVEC_API Ref literal(Type type, std::uint64_t bits);
FUSEVEC_API Ref length(const Ref& x);

// Element-wise, on arrays and single values alike, for every type that the public function takes.
FUSEVEC_API Ref apply(Op op, Ref a);
FUSEVEC_API Ref apply(Op op, Ref a, Ref b);
FUSEVEC_API Ref apply(Op op, Ref a, Ref b, Ref c);
FUSEVEC_API Ref conjugate(Ref a);
FUSEVEC_API Ref cast(Ref a, Type to);
FUSEVEC_API Ref checked_cast(Ref a, Type to);
FUSEVEC_API Ref bit_cast(Ref a, Type to);
FUSEVEC_API Ref floored_modulo(Ref a, Ref b);
FUSEVEC_API Ref integer_power(Ref base, Ref exponent);
/// `x`, which `explain` calls `name`.
FUSEVEC_API Fields named(Fields x, std::string_view name);
/// Compares two records of the same type lexicographically; `op` is one of the six comparisons.
FUSEVEC_API Ref compare(Op op, Fields a, Fields b);
/// Gives all fields one length, broadcasting single values if any field is an array.
FUSEVEC_API Fields zip(Fields fields);
FUSEVEC_API Fields map(Fields arguments, Callable f);

// Generate
FUSEVEC_API Fields full(Ref n, Fields value);
FUSEVEC_API Ref iota(Ref n);
FUSEVEC_API Ref sequence(Ref n, Ref start, Ref step);
FUSEVEC_API Ref linspace(Ref first, Ref last, Ref n);
FUSEVEC_API Fields tabulate(Ref n, Callable f);

// Rearrange. `indices` is one index or an array of them, of any integer type.
FUSEVEC_API Fields gather(Fields x, Ref indices);
FUSEVEC_API Fields slice(Fields x, Ref begin, Ref end, Index step);
FUSEVEC_API Fields reverse(Fields x);
FUSEVEC_API Fields concat(std::vector<Fields> parts);
FUSEVEC_API Fields repeat(Fields x, Index times);
FUSEVEC_API Fields tile(Fields x, Index times);
FUSEVEC_API Fields shift(Fields x, Index by, Fields fill);
FUSEVEC_API Fields rotate(Fields x, Index by);
FUSEVEC_API Fields adjacent_difference(Fields x, Callable op);
FUSEVEC_API Fields row(Fields x, Index width, Index number);
FUSEVEC_API Fields column(Fields x, Index width, Index number);
FUSEVEC_API Fields transpose(Fields x, Index width);

// Loops. fold's `f` takes the state's fields, then the position.
FUSEVEC_API Fields fold(Ref begin, Ref end, Fields init, Callable f);
FUSEVEC_API Fields while_loop(Fields init, Callable condition, Callable body, Index max_steps);

// Reduce. sum, product and dot take elements already cast to their accumulator's type.
FUSEVEC_API Fields reduce(Fields x, Fields init, Callable op);
FUSEVEC_API Fields reduce_or(Fields x, Fields fallback, Callable op);
FUSEVEC_API Ref sum(Ref x);
FUSEVEC_API Ref product(Ref x);
FUSEVEC_API Ref dot(Ref x, Ref y);
FUSEVEC_API Ref mean(Ref x);
FUSEVEC_API Ref variance(Ref x);
/// min or max, argmin or argmax: `op` is Minimum or Maximum.
FUSEVEC_API Fields extreme(Op op, Fields x);
FUSEVEC_API Ref extreme_position(Op op, Fields x);
FUSEVEC_API Ref count(Ref mask);
FUSEVEC_API Ref any(Ref mask);
FUSEVEC_API Ref all(Ref mask);
FUSEVEC_API Ref find(Ref mask);
FUSEVEC_API Ref is_partitioned(Ref mask);
FUSEVEC_API Ref partition_point(Ref mask);
FUSEVEC_API Ref is_sorted(Fields x, Ordering order);
FUSEVEC_API Ref is_sorted_until(Fields x, Ordering order);

// Scan
FUSEVEC_API Fields inclusive_scan(Fields x, Callable op);
FUSEVEC_API Fields inclusive_scan_from(Fields x, Fields init, Callable op);
FUSEVEC_API Fields exclusive_scan(Fields x, Fields init, Callable op);
FUSEVEC_API Fields inclusive_scan_by_key(Fields keys, Fields values, Callable op, Callable equal);
FUSEVEC_API Fields exclusive_scan_by_key(Fields keys, Fields values, Fields init, Callable op,
                                         Callable equal);

// Compact
FUSEVEC_API Fields filter(Fields x, Ref mask);
FUSEVEC_API Ref nonzero(Ref mask);
FUSEVEC_API std::pair<Fields, Ref> partition(Fields x, Ref mask);
FUSEVEC_API Fields repeat_each(Fields x, Ref counts);
FUSEVEC_API Fields unique(Fields x, Callable equal);
FUSEVEC_API std::pair<Fields, Fields> unique_by_key(Fields keys, Fields values, Callable equal);
FUSEVEC_API std::pair<Fields, Fields> reduce_by_key(Fields keys, Fields values, Callable op, Callable equal);
FUSEVEC_API std::pair<Fields, Ref> run_lengths(Fields x, Callable equal);

// Segments
FUSEVEC_API Fields reduce_segments(Fields x, Segments segments, Fields init, Callable op);
FUSEVEC_API Fields inclusive_scan_segments(Fields x, Segments segments, Callable op);

// Order. `needles` is one value or an array.
FUSEVEC_API Fields sort(Fields x, Ordering order);
FUSEVEC_API std::pair<Fields, Fields> sort_by_key(Fields keys, Fields values, Ordering order);
FUSEVEC_API Ref argsort(Fields x, Ordering order);
FUSEVEC_API Fields merge(Fields x, Fields y, Ordering order);
FUSEVEC_API std::pair<Fields, Fields> merge_by_key(Fields keys1, Fields keys2, Fields values1, Fields values2,
                                                   Ordering order);
FUSEVEC_API Ref lower_bound(Fields sorted, Fields needles, Ordering order);
FUSEVEC_API Ref upper_bound(Fields sorted, Fields needles, Ordering order);
FUSEVEC_API Ref binary_search(Fields sorted, Fields needles, Ordering order);

// Scatter. `values` may be one value, and `mask` may be null.
FUSEVEC_API Fields scatter(Fields base, Ref indices, Fields values, Ref mask);
FUSEVEC_API Fields scatter_reduce(Fields base, Ref indices, Fields values, Callable op, Ref mask);
/// `base` with `values`, an array, written from `offset` on.
FUSEVEC_API Fields overwrite(Fields base, Index offset, Fields values);
/// `base` with one element replaced.
FUSEVEC_API Fields overwrite_one(Fields base, Index position, Fields value);
FUSEVEC_API Ref bincount(Ref indices, Index bins);
FUSEVEC_API Ref histogram(Ref x, Index bins, long double low, long double high);

// Random. `low` and `high`, or `mean` and `stddev`, are single values of the result's type.
struct RandomStream {
  std::uint64_t seed = 0;
  std::uint64_t number = 0;
};
FUSEVEC_API Ref random_uniform(RandomStream stream, Type type, Ref n);
FUSEVEC_API Ref random_uniform(RandomStream stream, Ref n, Ref low, Ref high);
FUSEVEC_API Ref random_normal(RandomStream stream, Type type, Ref n);
FUSEVEC_API Ref random_normal(RandomStream stream, Ref n, Ref mean, Ref stddev);
FUSEVEC_API Ref random_integers(RandomStream stream, Ref n, Ref low, Ref high);
/// Draw `j` of sequence `i`: element-wise in both.
FUSEVEC_API Ref draw_uniform(RandomStream stream, Type type, Ref i, Ref j);
FUSEVEC_API Ref draw_normal(RandomStream stream, Type type, Ref i, Ref j);

}  // namespace fusevec::detail
