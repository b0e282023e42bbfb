// Generators, rearrangements, and assignments that read what they overwrite.

#include <algorithm>

#include "builder.hpp"

namespace fuzz {
namespace {

/// A rearrangement of one array, chosen at random.
struct Move {
  enum Kind { Reverse, Shift, Rotate, Transpose, Slice, SliceTail, Repeat, Tile, Row, Column };

  Kind kind;
  Index a = 0;
  Index b = 0;
  Index step = 1;
  Cell fill;

  template <class T>
  Expr<T> operator()(const Expr<T>& x) const {
    switch (kind) {
      case Reverse: return fv::reverse(x);
      case Shift: return fv::shift(x, a, Val<T>(from_cell<T>(fill)));
      case Rotate: return fv::rotate(x, a);
      case Transpose: return fv::transpose(x, a);
      case Slice: return fv::slice(x, a, b, step);
      case SliceTail: return fv::slice(x, fv::length(x) / 3, fv::length(x), step);
      case Repeat: return fv::repeat(x, a);
      case Tile: return fv::tile(x, a);
      case Row: return fv::row(x, a, b);
      default: return fv::column(x, a, b);
    }
  }

  Cells model(const Cells& x) const {
    const Index n = std::ssize(x);
    const auto strided = [&](Index begin, Index end, Index stride) {
      return cells_from((end - begin + stride - 1) / stride, [&](Index i) { return x[begin + i * stride]; });
    };
    switch (kind) {
      case Reverse: return {x.rbegin(), x.rend()};
      case Shift: return cells_from(n, [&](Index i) { return i - a >= 0 && i - a < n ? x[i - a] : fill; });
      case Rotate: return cells_from(n, [&](Index i) { return x[(i + a) % n]; });
      case Transpose: return cells_from(n, [&](Index i) { return x[i % (n / a) * a + i / (n / a)]; });
      case Slice: return strided(a, b, step);
      case SliceTail: return strided(n / 3, n, step);
      case Repeat: return cells_from(n * a, [&](Index i) { return x[i / a]; });
      case Tile: return cells_from(n * a, [&](Index i) { return x[i % n]; });
      case Row: return strided(a * b, a * b + a, 1);
      default: return strided(b, n, a);
    }
  }

  std::string code(const std::string& x, const Element& element) const {
    constexpr std::array forms{"reverse({0})",
                               "shift({0}, {1}, {4})",
                               "rotate({0}, {1})",
                               "transpose({0}, {1})",
                               "slice({0}, {1}, {2}, {3})",
                               "slice({0}, length({0}) / 3, length({0}), {3})",
                               "repeat({0}, {1})",
                               "tile({0}, {1})",
                               "row({0}, {1}, {2})",
                               "column({0}, {1}, {2})"};
    return fmt::format(fmt::runtime(forms[kind]), x, a, b, step, text(element, fill));
  }
};

Move random_move(Builder& b, const Value& x) {
  const Index n = x.size();
  Move move{static_cast<Move::Kind>(b.between(0, n == 0 ? Move::Tile : Move::Column))};
  Index width = b.between(1, 12);
  while (n % width != 0) --width;
  move.step = b.one_in(3) ? b.between(2, 4) : 1;
  move.fill = b.random_cell(x.type());
  switch (move.kind) {
    case Move::Shift: move.a = b.one_in(3) ? b.between(-n - 1, n + 1) : b.between(-2, 2); break;
    case Move::Rotate: move.a = b.between(0, n); break;
    case Move::Slice:
      move.a = b.between(0, n / 3);
      move.b = b.between(n / 2, n);
      break;
    case Move::Repeat:
    case Move::Tile: move.a = b.between(0, 3); break;
    default: move.a = width; move.b = b.between(0, move.kind == Move::Row ? n / width - 1 : width - 1);
  }
  return move;
}

void rearrange(Builder& b) {
  const Value& x = b.pick(everything);
  const Move move = random_move(b, x);
  b.emit(move.code(x.name, x.element()),
         with_type<everything>(x.type(), [&]<class T>() { return move(x.as<T>()); }), move.model(x.cells),
         Flow::Across);
}

void concat(Builder& b) {
  const Value& x = b.pick(everything);
  const Value& y = b.partner(x.type(), b.one_in(2) ? x.size() : b.between(0, 5));
  Cells cells = x.cells;
  cells.insert(cells.end(), y.cells.begin(), y.cells.end());
  b.emit(fmt::format("concat({}, {})", x.name, y.name),
         with_type<everything>(x.type(), [&]<class T>() { return fv::concat(x.as<T>(), y.as<T>()); }), cells,
         Flow::Across);
}

/// More parts than fuse, added a few at a time at either end.
void growing_concat(Builder& b) {
  const Value* whole = &b.pick(everything);
  const Value& x = *whole;
  const Value& y = b.partner(x.type(), b.between(0, 5));
  for (Index steps = b.between(2, 12); steps > 0; --steps) {
    std::vector<const Value*> parts(b.between(1, b.one_in(4) ? 20 : 3), &y);
    if (x.size() <= 300 && b.one_in(3)) parts.front() = &x;
    parts.insert(b.one_in(3) ? parts.end() : parts.begin(), whole);
    std::string names;
    Cells cells;
    for (const Value* part : parts) {
      names += (names.empty() ? "" : ", ") + part->name;
      cells.insert(cells.end(), part->cells.begin(), part->cells.end());
    }
    const Array lazy = with_type<everything>(x.type(), [&]<class T>() {
      std::vector<Expr<T>> arrays;
      arrays.reserve(parts.size());
      for (const Value* part : parts) arrays.push_back(part->as<T>());
      return fv::concat(arrays);
    });
    whole = &b.emit(fmt::format("concat({})", names), lazy, cells, Flow::Across);
  }
}

void difference(Builder& b) {
  const Value& x = b.pick(everything);
  const Combiner op = b.random_combiner(x.element());
  const auto model = [&](Index i) {
    return i == 0 ? x.cells[0] : combined(x.element(), op, x.cells[i], x.cells[i - 1]);
  };
  b.emit(fmt::format("adjacent_difference({}, {})", x.name, text(op)),
         with_type<everything>(x.type(),
                               [&]<class T>() { return fv::adjacent_difference(x.as<T>(), Combine<T>{op}); }),
         cells_from(x.size(), model), Flow::Across);
}

void sequence(Builder& b) {
  const Value& mask = b.pick(Bool);
  const Index start = b.between(-5, 5);
  const Index n =
      std::count_if(mask.cells.begin(), mask.cells.end(), [](const Cell& c) { return c.first != 0; });
  b.emit(fmt::format("sequence<Index>(count({}), {}, 3)", mask.name, start),
         fv::sequence(fv::count(mask.as<bool>()), start, 3),
         cells_from(n, [&](Index i) { return cell_of(start + 3 * i); }), Flow::Across);
}

// The model is the same draw made alone on the CPU: neither the device nor fusion may change it.
void random_draw(Builder& b) {
  const auto seed = static_cast<std::uint64_t>(b.between(0, 999));
  const bool floats = b.one_in(2);
  const Array lazy = floats ? Array(fv::Rng(seed).uniform<float>(b.length()))
                            : Array(fv::Rng(seed).integers<int>(b.length(), 0, 9));
  Cells cells(b.length());
  if (b.executes()) {
    const fv::Scope scope({.device = fv::Device::cpu(), .fuse = true});
    cells = results_of({lazy}).front();
  }
  b.emit(fmt::format(fmt::runtime(floats ? "Rng({}).uniform<float>({})" : "Rng({}).integers<int>({}, 0, 9)"),
                     seed, b.length()),
         lazy, cells, Flow::ElementWise);
}

void aliasing_assignment(Builder& b) {
  const Value& x = b.pick(everything);
  if (!b.executes() || !x.clean()) return;
  const Move move = random_move(b, x);
  const Cells moved = move.model(x.cells);
  const bool writes = std::ssize(moved) <= x.size() && b.one_in(2);
  const Index offset = writes ? b.between(0, x.size() - std::ssize(moved)) : 0;
  const bool copied = b.one_in(3);
  const std::string source = move.code("v", x.element());
  const std::string statement = writes ? fmt::format("v.write({}, {})", offset, source) : "v = " + source;

  Array copy;
  const Array lazy = with_type<everything>(x.type(), [&]<class T>() {
    fv::Vector<T> v = x.as<T>();
    if (copied) copy = Expr<T>(v);
    if (writes) {
      v.write(offset, move(Expr<T>(v)));
    } else {
      v = move(Expr<T>(v));
    }
    return Expr<T>(v);
  });
  Cells cells = writes ? x.cells : moved;
  std::copy(moved.begin(), moved.end(), cells.begin() + offset);
  if (copied) b.emit(fmt::format("evaluate({})", x.name), copy, x.cells, Flow::Across);
  b.emit(fmt::format("[&] {{ Vector v = {}; {}; return v; }}()", copied ? b.values().back().name : x.name,
                     statement),
         lazy, cells, Flow::Across);
}

void swapping_assignment(Builder& b) {
  const Value& x = b.partner(type_number<int>, b.pick(everything).size());
  const Value& y = b.partner(x.type(), x.size());
  if (!b.executes() || !x.clean() || !y.clean()) return;
  fv::Vector<int> p = x.as<int>() + 0;
  fv::Vector<int> q = y.as<int>() + 0;
  fv::assign(std::tie(p, q), p + q, fv::inclusive_scan(p));
  b.note(fmt::format("Vector p = {} + 0, q = {} + 0;\nassign(std::tie(p, q), p + q, inclusive_scan(p));",
                     x.name, y.name));
  Cell total;
  b.emit("q", Expr<int>(q),
         cells_from(x.size(),
                    [&](Index i) { return total = computed(x.element(), Binary::Add, total, x.cells[i]); }),
         Flow::Across);
  b.emit("p", Expr<int>(p),
         cells_from(x.size(),
                    [&](Index i) { return computed(x.element(), Binary::Add, x.cells[i], y.cells[i]); }),
         Flow::Across);
}

}  // namespace

std::vector<Rule> rearranging_rules() {
  return {rearrange,   rearrange,           rearrange,           rearrange,
          concat,      growing_concat,      difference,          sequence,
          random_draw, aliasing_assignment, aliasing_assignment, swapping_assignment};
}

}  // namespace fuzz
