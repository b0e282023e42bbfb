// Matrix products. Two matrices of floats go to the BLAS, as they lie in memory if it can address them. All
// else is a sum of products, which fuses with its neighbours.

#include <algorithm>
#include <limits>

#include "fusevec/detail/libraries.hpp"
#include "fusevec/detail/runtime.hpp"
#include "ops/derivatives.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

constexpr std::string_view name = "matmul";
constexpr Index most_tiny_work = 125;
constexpr Index most_for_blas = std::numeric_limits<int>::max();

/// Two factors of rank 2 or more, of (rows, depth) and (depth, columns) in their last axes.
struct Factors {
  Ref left, right;
  Extents batch;  ///< That their other axes broadcast to.
  Index rows, depth, columns;

  Index count() const { return checked_product(batch, name); }
  Extents batched(Index first, Index second) const {
    Extents extents = batch;
    extents.insert(extents.end(), {first, second});
    return extents;
  }
};

Ref transposed(Ref x) { return std::move(transpose(Fields{std::move(x)}).front()); }
Ref stretched(Ref x, Extents extents) {
  return broadcast_into(std::move(x), host_form(std::move(extents), name), name);
}

/// Whether the elements along the last axis are closer in memory than those along the one before.
bool has_dense_rows(const Ref& x) {
  const Extents strides = layout_of(x).second.strides;
  const Index along = std::abs(strides.back()), down = std::abs(strides.end()[-2]);
  return down == 0 || (along != 0 && along <= down);
}

// Flat and of the type of the sums.
Ref sum_of_products(const Factors& given, Type type) {
  const Index count = given.count(), depth = given.depth;
  Index rows = given.rows, columns = given.columns;
  Ref left = with_shape(stretched(given.left, given.batched(rows, depth)), {count, rows, depth});
  Ref right = with_shape(stretched(given.right, given.batched(depth, columns)), {count, depth, columns});
  if (columns == 1 && rows > 1 && !has_dense_rows(left)) {
    left = transposed(std::exchange(right, transposed(left)));
    std::swap(rows, columns);
  }
  // Sums down columns read the right factor in order, but store a total for each piece of the depth.
  const bool down_columns = columns > 1 && has_dense_rows(right) &&
                            (rows == 1 || (depth <= column_piece && columns > tiny_line / 2));
  const Extents all =
      down_columns ? Extents{count, rows, depth, columns} : Extents{count, rows, columns, depth};
  left = with_shape(std::move(left),
                    down_columns ? Extents{count, rows, depth, 1} : Extents{count, rows, 1, depth});
  right = down_columns ? with_shape(std::move(right), {count, 1, depth, columns})
                       : with_shape(transposed(std::move(right)), {count, 1, columns, depth});
  return sum(apply(Op::Multiply, cast(stretched(std::move(left), all), type),
                   cast(stretched(std::move(right), all), type)),
             {axis(down_columns ? 2 : 3), false});
}

/// A factor as the BLAS reads it.
struct Stored {
  Ref source;
  ProductLayout::Factor matrix;
  Extents steps;  ///< Along each axis of the batch.
};

const Node& unwrapped(const Ref& x) {
  const Node* own = &node(x);
  while (own->header.kind == Kind::Broadcast && is_array(own->operands.front()))
    own = &node(own->operands.front());
  return *own;
}

/// Whether the BLAS can read a part of `x` with no kernel over all of it. The CPU widens 16-bit floats first.
bool is_ready(const Ref& x) {
  const Node& own = unwrapped(x);
  if (is_half(own.header.type) && device_of(x).name() == "cpu") return false;
  return own.header.kind == Kind::Buffer ||
         (own.header.kind == Kind::Field && has(node(own.operands.front()).header.kind, Boundary));
}

/// Borrowed complex numbers need only be aligned as their parts are, which cuBLAS does not take.
bool may_be_misaligned(const Ref& x) {
  const Header& header = unwrapped(x).header;
  return is_complex(header.type) && header.kind == Kind::Buffer && (header.flags & Aligned) == 0;
}

std::optional<Stored> addressed(const Ref& source, const Strided& layout, const Form& form,
                                const Extents& batch) {
  const Index rows = form.extents.end()[-2], columns = form.extents.back();
  const Index down = layout.strides.end()[-2], along = layout.strides.back();
  const bool as_stored = along == 1 && down >= columns, swapped = down == 1 && along >= rows;
  if ((!as_stored && !swapped) || layout.moving || std::max(down, along) > most_for_blas ||
      *std::ranges::min_element(layout.strides) < 0)
    return std::nullopt;
  Stored stored{source, {layout.offset, swapped ? 1 : 0, std::max(down, along)}, Extents(batch.size())};
  for (int k = 3; k <= form.rank(); ++k)
    stored.steps.end()[2 - k] = form.extents.end()[-k] == 1 ? 0 : layout.strides.end()[-k];
  return stored;
}

Stored stored_form(const Ref& x, const Extents& batch) {
  const Form form = form_of(x);
  const auto [source, layout] = layout_of(x);
  if (may_be_misaligned(source))
    return stored_form(operation(Op::MakeComplex, operation(Op::Real, x), operation(Op::Imag, x)), batch);
  const Length whole = length_of(source);
  // A small part of a large lazy array is better computed by itself.
  if (!whole.device && (is_ready(source) || whole.bound / 4 <= form.length.bound)) {
    if (std::optional<Stored> stored = addressed(source, layout, form, batch)) return *stored;
  }
  return addressed(x, {form.strides()}, form, batch).value_or(Stored{});
}

Ref by_blas(const Factors& given) {
  const Stored left = stored_form(given.left, given.batch), right = stored_form(given.right, given.batch);
  struct Level {
    Index count, left_step, right_step;
  };
  std::vector<Level> levels;
  for (std::size_t k = 0; k < given.batch.size(); ++k) {
    const Level own{given.batch[k], left.steps[k], right.steps[k]};
    if (own.count == 1) continue;
    if (!levels.empty() && levels.back().left_step == own.left_step * own.count &&
        levels.back().right_step == own.right_step * own.count) {
      levels.back() = {levels.back().count * own.count, own.left_step, own.right_step};
    } else {
      levels.push_back(own);
    }
  }
  if (levels.size() > 2) {
    // With one axis for the whole batch, a factor that has no single step along it is copied.
    const auto merged = [&](const Ref& x, Index first, Index second) {
      return with_shape(stretched(x, given.batched(first, second)), {given.count(), first, second});
    };
    return by_blas({merged(given.left, given.rows, given.depth),
                    merged(given.right, given.depth, given.columns),
                    {given.count()},
                    given.rows,
                    given.depth,
                    given.columns});
  }
  levels.insert(levels.begin(), 2 - levels.size(), {1, 0, 0});
  ProductLayout layout{given.rows,      given.depth, given.columns, levels[0].count,
                       levels[1].count, left.matrix, right.matrix};
  layout.left.group_step = levels[0].left_step, layout.left.batch_step = levels[1].left_step;
  layout.right.group_step = levels[0].right_step, layout.right.batch_step = levels[1].right_step;
  return make_matmul(left.source, right.source, layout);
}

/// `g` summed over the axes along which `factor` is broadcast.
Ref summed_to(Ref g, const Ref& factor) {
  const Extents all = form_of(g).extents;
  Extents own = form_of(factor).extents;
  own.insert(own.begin(), all.size() - own.size(), 1);
  Axis repeated;
  for (Index k = 0; k < std::ssize(all); ++k) {
    if (own[k] != all[k]) repeated.numbers.push_back(k);
  }
  return repeated.numbers.empty() ? g : sum(std::move(g), {repeated, false});
}

/// The cotangents of both factors. A row or a column that the user's `where` drops may hold NaN.
std::vector<Cotangent> pull_factors(const Factors& given, const Cotangent& cotangent) {
  const Extents extents = given.batched(given.rows, given.columns);
  const Ref g = with_shape(cotangent.value, extents);
  Ref left = conjugate(cast(given.left, type_of(g))), right = conjugate(cast(given.right, type_of(g)));
  Cotangent of_left{.by_choice = cotangent.by_choice}, of_right = of_left;
  if (cotangent.by_choice && cotangent.live) {
    const auto keep_live = [&](Ref& factor, int along, Cotangent& own) {
      const Ref live = any(with_shape(cotangent.live, extents), {axis(along), true});
      const Ref kept = apply(Op::Select, live, factor, zero_literal(type_of(g)));
      own.live =
          convert(summed_to(convert(stretched(live, form_of(kept).extents), Type::I64), factor), Type::Bool);
      factor = kept;
    };
    keep_live(left, -1, of_left), keep_live(right, -2, of_right);
  }
  of_left.value = only_where(of_left.live, summed_to(matmul(g, transposed(right), type_of(g)), given.left));
  // Weights that a whole batch shares need no gradient for each of its members.
  const bool shared = length_of(given.right).bound == given.depth * given.columns;
  const auto stacked = [&](const Ref& x, Index width) {
    return shared ? with_shape(stretched(x, given.batched(given.rows, width)),
                               {given.count() * given.rows, width})
                  : x;
  };
  const Ref product = matmul(transposed(stacked(left, given.depth)), stacked(g, given.columns), type_of(g));
  of_right.value = only_where(of_right.live, shared ? product : summed_to(product, given.right));
  return {of_left, of_right};
}

/// A batch that shares its right factor is one tall product, if its rows are evenly spaced.
Factors with_batch_as_rows(Factors given) {
  if (length_of(given.left).bound == 0 || length_of(given.right).bound == 0) return given;
  // One matrix times a batch of columns is those as rows, times its transpose.
  if (given.columns == 1 && given.count() > 1 && length_of(given.left).bound == given.rows * given.depth) {
    return {with_shape(given.right, {given.count(), given.depth}),
            transposed(with_shape(given.left, {given.rows, given.depth})),
            {},
            given.count(),
            given.depth,
            given.rows};
  }
  if (given.batch.empty() || length_of(given.right).bound != given.depth * given.columns) return given;
  const Index rows = given.count() * given.rows;
  const Ref tall = with_shape(given.left, {rows, given.depth}), source = layout_of(given.left).first;
  if (source != given.left && layout_of(tall).first != source && given.rows > 1) return given;
  return {tall, with_shape(given.right, {given.depth, given.columns}), {}, rows, given.depth, given.columns};
}

bool suits_blas(const Factors& given, Type type) {
  const auto [least, most] = std::minmax({given.rows, given.depth, given.columns});
  return !is_integer(type) && least > 1 && given.count() != 0 &&
         std::max(most, given.count()) <= most_for_blas &&
         given.rows * given.columns > most_tiny_work / given.depth;
}

Extents common_batch(const Form& a, const Form& b) {
  Extents batch(std::max({a.rank(), b.rank(), 2}) - 2, 1);
  for (const Form* own : {&a, &b}) {
    for (int k = 3; k <= own->rank(); ++k) {
      Index& common = batch.end()[2 - k];
      const Index extent = own->extents.end()[-k];
      if (extent != 1 && common != 1 && extent != common)
        refuse_shapes(name, a, b, "do not broadcast before their last two axes; extents must be equal or 1");
      if (extent != 1) common = extent;
    }
  }
  return batch;
}

}  // namespace

Ref matmul(Ref left, Ref right, Type type) {
  // Sums of 16-bit floats are wider than the type that their factors are rounded to.
  if (is_half(type)) left = cast(std::move(left), type), right = cast(std::move(right), type);
  Fields first{std::move(left)}, second{std::move(right)};
  const Form a = settle(first), b = settle(second);
  if (a.rank() == 0 || b.rank() == 0)
    refuse_shapes(name, a, b, "do not multiply, as one has no axis; to scale an array, write *");
  const Index depth = a.extents.back(), other_depth = b.extents.end()[b.rank() == 1 ? -1 : -2];
  if (depth != other_depth) {
    refuse_shapes(name, a, b,
                  "do not multiply; the last extent of the first must equal the " +
                      std::string(b.rank() == 1 ? "length" : "last but one") + " of the second");
  }
  const Factors given{a.rank() == 1 ? with_shape(first.front(), {1, depth}) : first.front(),
                      b.rank() == 1 ? with_shape(second.front(), {depth, 1}) : second.front(),
                      common_batch(a, b),
                      a.rank() == 1 ? 1 : a.extents.end()[-2],
                      depth,
                      b.rank() == 1 ? 1 : b.extents.back()};
  Extents extents = given.batch;
  if (a.rank() > 1) extents.push_back(given.rows);
  if (b.rank() > 1) extents.push_back(given.columns);
  checked_product(extents, name);

  Factors plain = with_batch_as_rows(given);
  if (!suits_blas(plain, type))
    return with_shape(cast(sum_of_products(plain, is_half(type) ? Type::F32 : type), type), extents);
  plain.left = cast(std::move(plain.left), type), plain.right = cast(std::move(plain.right), type);
  Ref product = by_blas(plain);
  if (is_taped(product)) {
    product = with_derivative(std::move(product), {plain.left, plain.right},
                              [plain](const Ref&, const Cotangent& g) { return pull_factors(plain, g); });
  }
  return with_shape(cast(std::move(product), type), extents);
}

}  // namespace fusevec::detail
