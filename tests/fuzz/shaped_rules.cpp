// Shapes. A flat value becomes a tensor, takes a few steps along its axes, and is flattened again. The steps
// go by the untyped layer, since they are the same for every element type.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "builder.hpp"

namespace fuzz {
namespace {

namespace untyped = fv::detail;
using Extents = std::vector<Index>;

Index product(std::span<const Index> extents) {
  return std::reduce(extents.begin(), extents.end(), Index{1}, std::multiplies<>{});
}

/// Calls `visit(coordinates)` for each element of a shape, in row-major order.
template <class Visit>
void for_coordinates(const Extents& extents, Visit visit) {
  Extents at(extents.size());
  for (Index left = product(extents); left > 0; --left) {
    visit(at);
    for (std::size_t k = at.size(); k-- > 0 && ++at[k] == extents[k];) at[k] = 0;
  }
}

struct Tensor {
  Fields lazy;
  Extents extents;
  Cells cells;

  int rank() const { return static_cast<int>(extents.size()); }
  /// An extent of 1 broadcasts.
  Index position(const Extents& at) const {
    Index flat = 0;
    for (int k = 0; k < rank(); ++k) flat = flat * extents[k] + (extents[k] == 1 ? 0 : at[k]);
    return flat;
  }
  const Cell& operator[](const Extents& at) const { return cells[position(at)]; }
};

template <class Function>
Tensor tensor_from(Fields lazy, Extents extents, Function cell_at) {
  Cells cells;
  for_coordinates(extents, [&](const Extents& at) { cells.push_back(cell_at(at)); });
  return {std::move(lazy), std::move(extents), std::move(cells)};
}

/// A range along each axis.
struct Box {
  Extents first, steps, extents;

  std::vector<untyped::Selector> selectors() const {
    std::vector<untyped::Selector> all(first.size());
    for (std::size_t k = 0; k < all.size(); ++k) {
      const Index end = first[k] + steps[k] * extents[k];
      all[k] = {untyped::Selector::Kind::Range,
                first[k],
                end < 0 ? std::nullopt : std::optional(end),
                steps[k],
                {}};
    }
    return all;
  }
  Extents source(Extents at) const {
    for (std::size_t k = 0; k < at.size(); ++k) at[k] = first[k] + steps[k] * at[k];
    return at;
  }
  std::string text() const {
    return fmt::format("from {} by {} for {}", fmt::join(first, " "), fmt::join(steps, " "),
                       fmt::join(extents, " "));
  }
};

class Steps {
 public:
  Steps(Builder& builder, const Value& start) : b_(builder), start_(start), clean_(start.clean()) {
    Extents extents = random_extents(start.size());
    b_.note(fmt::format("t = reshape({}, {{{}}});", start.name, fmt::join(extents, ", ")));
    t_ = {untyped::reshape(fields_of({start.lazy}), fv::Shape(extents)), std::move(extents), start.cells};
  }

  void take_one() {
    const std::array all{&Steps::select, &Steps::permute, &Steps::broadcast, &Steps::centre,
                         &Steps::centre, &Steps::centre,  &Steps::reduce,    &Steps::scan,
                         &Steps::sort,   &Steps::write,   &Steps::shift};
    (this->*all[b_.between(0, std::ssize(all) - 1)])();
  }

  void emit() {
    b_.emit("flatten(t)", arrays_of(untyped::flatten(t_.lazy), {start_.lazy}).front(), t_.cells,
            Flow::Across);
  }

 private:
  /// Often a square, and often with an extent of 1.
  Extents random_extents(Index count) {
    Extents extents(b_.between(2, 4));
    for (std::size_t k = 1; k < extents.size(); ++k) {
      Index extent =
          b_.one_in(3) ? static_cast<Index>(std::sqrt(count)) : b_.between(1, b_.one_in(2) ? 8 : 600);
      while (extent > 1 && count % extent != 0) --extent;
      extents[k] = count == 0 ? b_.between(0, 3) : extent;
      if (count != 0) count /= extent;
    }
    extents.front() = count;
    std::swap(extents.front(), extents[b_.between(0, std::ssize(extents) - 1)]);
    return extents;
  }

  int random_axis() { return static_cast<int>(b_.one_in(2) ? t_.rank() - 1 : b_.between(0, t_.rank() - 1)); }

  /// Somewhere within the tensor, with these extents or else with any.
  Box random_box(Extents extents = {}) {
    for (int k = static_cast<int>(extents.size()); k < t_.rank(); ++k)
      extents.push_back(b_.between(t_.extents[k] / (b_.one_in(9) ? 9 : 2), t_.extents[k]));
    Box box{{}, {}, std::move(extents)};
    for (int k = 0; k < t_.rank(); ++k) {
      const Index gaps = std::max<Index>(0, box.extents[k] - 1),
                  size = 2 * gaps < t_.extents[k] && b_.one_in(3) ? 2 : 1;
      const Index low = b_.between(0, std::max<Index>(0, t_.extents[k] - 1 - size * gaps));
      box.steps.push_back(box.extents[k] != 0 && b_.one_in(3) ? -size : size);
      box.first.push_back(box.steps[k] < 0 ? low + size * gaps : low);
    }
    return box;
  }

  Tensor selected(const Box& box) const {
    return tensor_from(untyped::select(t_.lazy, box.selectors()), box.extents,
                       [&](const Extents& at) { return t_[box.source(at)]; });
  }

  /// What `use(callable)` gives for the operator.
  Fields with_operator(Combiner op, const std::function<Fields(untyped::Callable)>& use) const {
    return with_type<everything, Fields>(start_.type(), [&]<class T>() {
      Combine<T> combine{op};
      return use(untyped::traced_operator<T>(combine));
    });
  }

  Fields single(const Cell& cell) const {
    return with_type<everything, Fields>(
        start_.type(), [&]<class T>() { return untyped::fields_of(Val<T>(from_cell<T>(cell))); });
  }

  /// `other` broadcasts against the tensor.
  void combine_with(const Tensor& other, const std::string& code) {
    const Combiner op = b_.random_combiner(start_.element());
    b_.note(fmt::format("t = map(t, {}, {});", code, text(op)));
    Fields both = t_.lazy;
    both.insert(both.end(), other.lazy.begin(), other.lazy.end());
    t_ =
        tensor_from(with_operator(op, [&](untyped::Callable f) { return untyped::map(both, f); }), t_.extents,
                    [&](const Extents& at) { return combined(start_.element(), op, t_[at], other[at]); });
  }

  std::pair<Tensor, std::string> totals() {
    fv::Axis axes{{random_axis()}};
    if (const int other = random_axis(); other != axes.numbers.front() && b_.one_in(3))
      axes.numbers.push_back(other);
    const Combiner op = b_.random_combiner(start_.element());
    const Cell init = b_.random_cell(start_.type());
    Tensor result{with_operator(op,
                                [&](untyped::Callable f) {
                                  return untyped::reduce(t_.lazy, single(init), f, {axes, true});
                                }),
                  t_.extents};
    for (const Index axis : axes.numbers) result.extents[axis] = 1;
    result.cells.assign(product(result.extents), init);
    for_coordinates(t_.extents, [&](const Extents& at) {
      result.cells[result.position(at)] = combined(start_.element(), op, result[at], t_[at]);
    });
    return {result, fmt::format("reduce(t, {}, {}, axis({}), keepdims)", text(start_.element(), init),
                                text(op), fmt::join(axes.numbers, ", "))};
  }

  void select() {
    const Box box = random_box();
    b_.note(fmt::format("t = t({});", box.text()));
    t_ = selected(box);
  }

  void permute() {
    Extents order(t_.rank()), extents = t_.extents;
    std::iota(order.begin(), order.end(), 0);
    const int first = random_axis(), second = random_axis();
    std::swap(order[first], order[second]);
    std::swap(extents[first], extents[second]);
    b_.note(fmt::format("t = permute(t, {{{}}});", fmt::join(order, ", ")));
    t_ = tensor_from(untyped::permute(t_.lazy, order), extents, [&](Extents at) {
      std::swap(at[first], at[second]);
      return t_[at];
    });
  }

  void broadcast() {
    Extents extents = t_.extents;
    for (Index& extent : extents) extent = b_.one_in(2) ? 1 : extent;
    const Value& other = b_.fresh(start_.type(), product(extents));
    combine_with({untyped::reshape(fields_of({other.lazy}), fv::Shape(extents)), extents, other.cells},
                 fmt::format("reshape({}, {{{}}})", other.name, fmt::join(extents, ", ")));
  }

  void centre() {
    const auto [result, code] = totals();
    combine_with(result, code);
  }

  void reduce() {
    auto [result, code] = totals();
    b_.note(fmt::format("t = {};", code));
    t_ = std::move(result);
  }

  void scan() {
    const int axis = random_axis();
    const Combiner op = b_.random_combiner(start_.element());
    b_.note(fmt::format("t = inclusive_scan(t, {}, axis({}));", text(op), axis));
    t_.lazy = with_operator(op, [&](untyped::Callable f) {
      return untyped::inclusive_scan(t_.lazy, f, fv::axis(axis), "inclusive_scan");
    });
    for_coordinates(t_.extents, [&](Extents at) {
      Cell& own = t_.cells[t_.position(at)];
      if (at[axis]-- > 0) own = combined(start_.element(), op, t_[at], own);
    });
  }

  void sort() {
    if (!clean_ || !start_.element().in(integers | Record | Bool)) return;
    const int axis = random_axis();
    b_.note(fmt::format("t = sort(t, axis({}));", axis));
    t_.lazy = untyped::sort(t_.lazy, {}, fv::axis(axis));
    const Index length = t_.extents[axis], inner = product(std::span(t_.extents).subspan(axis + 1));
    for_coordinates(t_.extents, [&](const Extents& at) {
      if (at[axis] != 0) return;
      const Index first = t_.position(at);
      Cells line = cells_from(length, [&](Index k) { return t_.cells[first + k * inner]; });
      std::stable_sort(line.begin(), line.end(),
                       [](const Cell& a, const Cell& b) { return before(Sorter::Ascending, a, b); });
      for (Index k = 0; k < length; ++k) t_.cells[first + k * inner] = line[k];
    });
  }

  /// One box takes the elements of another, which it mostly overlaps: lazily, or in the memory of a Vector.
  void write() {
    const Box to = random_box(), from = random_box(to.extents);
    const bool in_place = b_.executes() && clean_ && b_.one_in(2);
    b_.note(fmt::format("{} at({}), t({})", in_place ? "t = evaluate(t); t.write" : "t = update t", to.text(),
                        from.text()));
    if (in_place) untyped::evaluate(t_.lazy);
    Tensor values = selected(from);
    Fields result = untyped::overwrite(t_.lazy, to.selectors(), std::move(values.lazy), in_place);
    std::vector<const untyped::Ref*> destinations;
    for (const untyped::Ref& field : t_.lazy) destinations.push_back(&field);
    if (in_place) untyped::evaluate(result, destinations);
    t_.lazy = std::move(result);
    for_coordinates(to.extents,
                    [&](const Extents& at) { t_.cells[t_.position(to.source(at))] = values[at]; });
  }

  void shift() {
    const int axis = random_axis();
    const Index by = b_.between(-2, 2);
    const Cell fill = b_.random_cell(start_.type());
    b_.note(fmt::format("t = shift(t, {}, {}, axis({}));", by, text(start_.element(), fill), axis));
    t_ = tensor_from(untyped::shift(t_.lazy, by, single(fill), fv::axis(axis)), t_.extents, [&](Extents at) {
      at[axis] -= by;
      return at[axis] >= 0 && at[axis] < t_.extents[axis] ? t_[at] : fill;
    });
  }

  Builder& b_;
  const Value& start_;
  bool clean_;
  Tensor t_;
};

bool has_known_length(const Value& x) {
  std::ostringstream plan;
  plan << fv::explain(
      fv::zeros<bool>(untyped::wrap<Val<Index>>(untyped::length(fields_of({x.lazy}).front()))));
  return plan.str().find(fmt::format("out0: bool[{}]", x.size())) != std::string::npos;
}

void shaped(Builder& b) {
  const Value& x = b.pick(everything);
  // A reshape waits for any other length, which runs kernels and may meet their faults.
  if (!(b.executes() && x.clean()) && !has_known_length(x)) return;
  Steps steps(b, x);
  for (Index left = b.between(1, 5); left > 0; --left) steps.take_one();
  steps.emit();
}

}  // namespace

std::vector<Rule> shaped_rules() {
  return {shaped, shaped, shaped, shaped, shaped, shaped, shaped, shaped, shaped, shaped};
}

}  // namespace fuzz
