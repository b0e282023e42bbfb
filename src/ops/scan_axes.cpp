// Scans along an axis.

#include "ops/scan_axes.hpp"

#include <bit>

#include "graph/trace.hpp"
#include "ops/along_axis.hpp"
#include "ops/reducer.hpp"

namespace fusevec::ops {
namespace {

Fields scan_pieces(const Monoid& monoid, Fields items, Lines lines, bool exclusive, std::string_view name) {
  const Trace trace;
  return make_scan_along(std::move(items), trace_monoid(trace, monoid), lines, exclusive, name);
}

// A line of several pieces also scans their totals, and each piece starts from those before it.
Fields scan_in_pieces(const Monoid& monoid, Fields items, const Form& form, int axis, bool exclusive,
                      std::string_view name) {
  const Lines lines{form.extents[axis], form.inner(axis)};
  if (form.length.bound == 0 || lines.length == 1)
    return with_shape(exclusive ? choose(bool_literal(false), std::move(items), monoid.identity) : items,
                      form.extents);
  Fields within = with_shape(scan_pieces(monoid, items, lines, exclusive, name), form.extents);
  if (lines.pieces() == 1) return within;

  Extents extents = form.extents;
  extents[axis] = lines.pieces();
  const Form pieces = with_rows_of(form, std::move(extents), name);
  Fields earlier =
      scan_in_pieces(monoid, reduce_pieces(monoid, items, lines, pieces, name), pieces, axis, true, name);
  const AlongAxis walk(pieces, axis, {.bound = lines.length}, name);
  const Ref piece =
      shifted_right(walk.coordinate(), std::countr_zero(static_cast<std::uint64_t>(lines.piece())));
  earlier = walk.finish(walk.read(std::move(earlier), piece, bool_literal(true), 0));
  const auto combine = [&, count = within.size()](const Fields& both) {
    return monoid.combine(part(both, 0, count), part(both, count, count));
  };
  return at_each(joined(std::move(earlier), within), combine, name);
}

/// The same scan as one of runs, with the axis moved last.
Ref scan_formula(Op op, const Ref& items, const Ref& inclusive, const Form& form, int axis, bool exclusive) {
  const std::vector<Index> order = swapped_with_last(axis, form.rank());
  const auto swapped = [&](const Ref& x, const Extents& extents) {
    return detail::permute({with_shape(x, extents)}, order).front();
  };
  const Ref lines = swapped(items, form.extents), heads = line_heads(length_of(lines), form.extents[axis]);
  Ref formula = differentiable_scan(op, heads, lines, swapped(inclusive, form.extents));
  if (exclusive) formula = only_where(negation(heads), make_neighbour(formula, false));
  return swapped(formula, form_of(lines).extents);
}

}  // namespace

Fields scan_lines(const Monoid& monoid, Fields items, const Form& form, int axis, bool exclusive,
                  std::string_view name) {
  items = broadcast(std::move(items), form.length, name);
  Fields results = scan_in_pieces(monoid, items, form, axis, exclusive, name);
  if (!needs_derivative(items) || form.length.bound == 0) return results;
  const Fields inclusive = exclusive ? scan_in_pieces(monoid, items, form, axis, false, name) : results;
  for (std::size_t k = 0; k < monoid.each.size(); ++k) {
    if (!has_derivative(type_of(items[k]))) continue;
    results[k] = differentiated_as(
        results[k], scan_formula(monoid.each[k], items[k], inclusive[k], form, axis, exclusive));
  }
  return results;
}

}  // namespace fusevec::ops

namespace fusevec::detail {

using namespace ops;

namespace {

/// `init` is empty for an inclusive scan.
Fields scanned(Fields x, const Fields& init, Callable op, const Axis& axis, std::string_view name) {
  Form form = conform_shaped(x, name);
  const int along = one_axis(axis, form, name);
  if (along == 0) form = settle(x);
  const Operator combine(op, x, name);
  const Fields state = scan_lines(combine.monoid(), combine.state_of(x), form, along, !init.empty(), name);
  return init.empty() ? combine.elements_of(state) : combine.after(init, state);
}

}  // namespace

Fields inclusive_scan(Fields x, Callable op, const Axis& axis, std::string_view name) {
  return scanned(std::move(x), {}, op, axis, name);
}

Fields exclusive_scan(Fields x, Fields init, Callable op, const Axis& axis) {
  return scanned(std::move(x), init, op, axis, "exclusive_scan");
}

}  // namespace fusevec::detail
