// Sorts along an axis. A short line is sorted where its kernel holds it. Longer ones are all sorted together,
// and then by their number, which keeps each in order.

#include <numeric>

#include "graph/trace.hpp"
#include "ops/derivatives.hpp"
#include "ops/order.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

constexpr int most_held_bytes = 16;

struct Sorted {
  Fields keys;
  Ref places;  ///< Along the line, where they are wanted.
};

bool fits_on_chip(const Fields& x, Index length) {
  const auto bytes = [](const Ref& field) { return size_of(type_of(field)); };
  return length <= short_line &&
         std::transform_reduce(x.begin(), x.end(), 0, std::plus<>{}, bytes) <= most_held_bytes;
}

Sorted sort_on_chip(const Fields& x, const Form& form, const Ordering& ordering, bool wants_places,
                    std::string_view name) {
  const Order order(ordering, x, name);
  // The place breaks ties, which only show between floats, or under the user's own order.
  const auto is_real = [](const Ref& field) { return is_float(type_of(field)); };
  const bool has_places = wants_places || !order.built_in() || std::any_of(x.begin(), x.end(), is_real);
  const Fields items = has_places ? joined(x, {convert(coordinate(form, form.rank() - 1), Type::I32)}) : x;
  const Trace trace;
  const Fields a = trace.parameters(items), b = trace.parameters(items);
  const Fields first = part(a, 0, x.size()), second = part(b, 0, x.size());
  Ref less = order.before(first, second);
  if (has_places) less = less | (negation(order.before(second, first)) & below(a.back(), b.back()));
  const Fields sorted = make_sort_along(trace, broadcast(items, form.length, name), joined(a, b), less,
                                        form.extents.back(), name);
  return {part(sorted, 0, x.size()), sorted.back()};
}

Sorted sort_together(Fields x, const Ordering& ordering) {
  const Form form = settle(x);
  x = flatten(std::move(x));
  const Index length = form.extents.back();
  if (length == form.length.bound) return {sort(x, ordering), argsort(x, ordering)};
  const Type type = form.length.bound < Index{1} << 32 ? Type::U32 : Type::I64;
  const Ref size = integer_argument(length, type), by_key = convert(argsort(x, ordering), type);
  const Ref positions = sort_by_key({by_key / size}, {by_key}, {}).second.front();
  return {gather(std::move(x), positions), positions % size};
}

Fields sorted_along(Fields x, const Ordering& ordering, const Axis& axis, bool wants_places,
                    std::string_view name) {
  const Form given = conform_shaped(x, name);
  const int along = one_axis(axis, given, name);
  if (along == 0) settle(x);
  const std::vector<Index> order = swapped_with_last(along, given.rank());
  x = permute(std::move(x), order);

  const Form form = form_of(x.front());
  const Index length = form.extents.back();
  const Sorted sorted = length == 1 || form.length.bound == 0 ? Sorted{x, zeros_beside(x.front())}
                        : fits_on_chip(x, length) ? sort_on_chip(x, form, ordering, wants_places, name)
                                                  : sort_together(x, ordering);
  return permute(
      with_shape(wants_places ? Fields{convert(sorted.places, Type::I64)} : sorted.keys, form.extents),
      order);
}

}  // namespace

Fields sort(Fields x, Ordering order, const Axis& axis) {
  // A gather has a derivative.
  if (needs_derivative(x))
    return take_along(x, sorted_along(for_fields(x, without_derivative), order, axis, true, "sort").front(),
                      axis);
  return sorted_along(std::move(x), order, axis, false, "sort");
}

Ref argsort(Fields x, Ordering order, const Axis& axis) {
  return sorted_along(std::move(x), order, axis, true, "argsort").front();
}

}  // namespace fusevec::detail
