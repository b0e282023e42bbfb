#include "ops/reducer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "graph/draft.hpp"
#include "graph/trace.hpp"

namespace fusevec::ops {

Fields reduce_pieces(const Monoid& monoid, Fields items, Lines lines, const Form& form,
                     std::string_view name) {
  const Trace trace;
  return make_reduce_along(std::move(items), trace_monoid(trace, monoid), lines, form.length, name);
}

Reducer::Reducer(Fields& x, std::string_view name) : name_(name), count_(conform_flat(x, name)) {}

Reducer::Reducer(Fields& x, detail::Over over, std::string_view name)
    : name_(name),
      count_{.bound = 1},
      form_(conform_shaped(x, name)),
      axes_(axes_of(over.axis, form_.rank(), form_, name)) {
  if (!axes_.empty() && axes_.front() == 0) form_ = settle(x);
  Extents kept = result_ = form_.extents;
  for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) {
    count_.bound *= std::exchange(kept[*axis], 1);
    result_.erase(result_.begin() + *axis);
  }
  if (over.keep && form_.rank() > 1) result_ = kept;
  kept_ = with_rows_of(form_, std::move(kept), name);
}

Ref Reducer::position() const {
  if (is_whole()) return make_position(count_);
  Extents strides(form_.rank());
  Index stride = 1;
  for (auto axis = axes_.rbegin(); axis != axes_.rend(); stride *= form_.extents[*axis++])
    strides[*axis] = stride;
  return linear(form_, strides);
}

Fields Reducer::by(const Monoid& monoid, Fields items) const {
  if (!needs_derivative(items)) return totals_of(monoid, std::move(items));
  items = broadcast(std::move(items), kept_ ? form_.length : count_, name_);
  return differentiable_totals(monoid.each, items, totals_of(monoid, items), grouping());
}

Grouping Reducer::grouping() const {
  return {[*this](const Ref& totals) { return spread(totals); },
          [this](const Ref& x) { return by(Op::Add, x); },
          [this](const Ref& x) { return product_by_scan(x); }};
}

Ref Reducer::product_by_scan(const Ref& x) const {
  if (count_.bound == 0) return without_derivative(by(Op::Add, x));
  const Ref n = length_value(count_), last = n - integer_literal(1);
  if (is_whole()) return make_read(running(Op::Multiply, {}, x), last, below(integer_literal(0), n));
  std::vector<Index> order(form_.rank());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](Index axis) { return std::ranges::count(axes_, axis) == 0; });
  const Ref lines = detail::permute({with_shape(x, form_.extents)}, order).front();
  return make_view(running(Op::Multiply, line_heads(length_of(lines), count_.bound), lines), last, n,
                   kept_->length);
}

// Adjacent axes are one. The last go first, so that the operands stay in row-major order.
Fields Reducer::totals_of(const Monoid& monoid, Fields items) const {
  if (!kept_) return reduce_by(monoid, std::move(items), count_, name_);
  items = broadcast(std::move(items), form_.length, name_);
  if (form_.length.bound == 0) {
    // The unread items keep the totals on their device.
    const Ref never = bool_literal(false);
    items = broadcast(choose(never, read(std::move(items), integer_literal(0), never), monoid.identity),
                      kept_->length, name_);
    return with_shape(std::move(items), kept_->extents);
  }
  Form form = form_;
  for (auto axis = axes_.rbegin(); axis != axes_.rend();) {
    const int last = *axis;
    Lines lines{1, form.inner(last)};
    for (int next = last; axis != axes_.rend() && *axis == next; --next)
      lines.length *= std::exchange(form.extents[*axis++], 1);
    for (; lines.length > 1; lines.length = lines.pieces()) {
      form.extents[last] = lines.pieces();
      items = reduce_pieces(monoid, std::move(items), lines, with_rows_of(form_, form.extents, name_), name_);
    }
  }
  return with_shape(std::move(items), kept_->extents);
}

Ref Reducer::by(Op op, const Ref& x) const { return std::move(by(fieldwise({op}, {x}), {x}).front()); }

Ref Reducer::spread(Ref totals) const {
  if (!kept_) return totals;
  Strided layout{kept_->strides()};
  for (const int axis : axes_) layout.strides[axis] = 0;
  return make_strided(std::move(totals), layout, form_, "broadcast");
}

bool Reducer::has_long_rows() const {
  return kept_ && count_.bound > long_line && form_.length.bound != 0 &&
         form_.product(axes_.front(), form_.rank()) == count_.bound;
}

Ref Reducer::by_pieces(Op op, const Ref& x) const {
  const Lines rows{count_.bound, 1};
  Extents extents = kept_->extents;
  extents[axes_.back()] = rows.pieces();
  const Form form = with_rows_of(form_, extents, name_);
  return with_shape(
      reduce_pieces(fieldwise({op}, {x}), broadcast({x}, form_.length, name_), rows, form, name_).front(),
      form.extents);
}

Ref Reducer::spread_pieces(Ref totals) const {
  const Lines rows{count_.bound, 1};
  const Ref position = make_position(form_.length), length = make_size(rows.length);
  const Ref piece =
      position / length * make_size(rows.pieces()) + position % length / integer_literal(long_line);
  return with_shape(make_read(std::move(totals), piece, bool_literal(true), Spreads), form_.extents);
}

Fields Reducer::unless_empty(Fields totals) const {
  if (kept_ && count_.bound == 0) {
    throw ValueError(fmt::format("{}: the shape {} is empty along that axis; use reduce with an init", name_,
                                 text_of(form_)));
  }
  if (kept_) return totals;
  const Ref n = count_value(), ok = below(integer_literal(0), n),
            code = integer_literal(operation_code(name_));
  return for_fields(std::move(totals), [&](Ref field) {
    return guarded(std::move(field), ok, n, code, FaultKind::EmptyExtreme);
  });
}

Ref shown_as(Ref total, std::string_view name) {
  if (node(total).header.kind != Kind::Operation) return total;
  Draft named = redraft(std::move(total));
  named->operation = name;
  return Ref(named.release());
}

Fields Reducer::finish(Fields totals) const {
  if (is_whole()) return totals;
  return for_fields(with_shape(std::move(totals), result_),
                    [&](Ref total) { return shown_as(std::move(total), name_); });
}

}  // namespace fusevec::ops
