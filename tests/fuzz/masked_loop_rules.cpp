// Loops under masks. Each would never end on a negative element, so one that runs unmasked is a fault.

#include "builder.hpp"

namespace fuzz {
namespace {

constexpr Index longest_chain = 8;

/// Halves an element until it is at most `limit`, and then spreads the results out again.
struct Halving {
  int limit;

  Expr<int> operator()(const Expr<int>& x) const {
    return fv::map(x, [this](const Val<int>& start) {
      const auto goes_on = [this](const Val<int>& s) { return s > limit || s < 0; };
      return fv::while_loop(
                 start, goes_on, [](const Val<int>& s) { return s >> 1; }, 40) *
                 37 -
             50;
    });
  }
  Index model(Index s) const {
    while (s > limit) s >>= 1;
    return s * 37 - 50;
  }
  std::string code(const std::string& x) const {
    return fmt::format(
        "map({}, [](auto a) {{ return while_loop(a, [](auto s) {{ return s > {} || s < 0; }}, "
        "[](auto s) {{ return s >> 1; }}, 40) * 37 - 50; }})",
        x, limit);
  }
};

const Value& first_operand(Builder& b) {
  return b.clean_partner(type_number<int>, b.pick(everything).size());
}
Index chain_length(Builder& b) { return b.between(2, b.one_in(3) ? longest_chain : 3); }
Halving random_loop(Builder& b) { return {static_cast<int>(b.between(1, 20))}; }

/// `looped`, which is `loop(x)`, where a random mask holds and the loop ends; else `otherwise`.
const Value& masked(Builder& b, const Halving& loop, const Value& x, const Expr<int>& looped,
                    const Value& otherwise) {
  const Value& mask = b.clean_partner(type_number<bool>, x.size());
  const auto model = [&](Index i) {
    const bool runs = mask.cells[i].first != 0 && x.cells[i].first >= 0;
    return runs ? cell_of(loop.model(index_of(x.cells[i]))) : otherwise.cells[i];
  };
  return b.emit(
      fmt::format("where({} && {} >= 0, {}, {})", mask.name, x.name, loop.code(x.name), otherwise.name),
      fv::where(mask.as<bool>() && x.as<int>() >= 0, looped, otherwise.as<int>()),
      cells_from(x.size(), model), Flow::ElementWise);
}

void chained_loops(Builder& b) {
  const Value* x = &first_operand(b);
  for (Index steps = chain_length(b); steps > 0; --steps) {
    const Halving loop = random_loop(b);
    x = &masked(b, loop, *x, loop(x->as<int>()), *x);
  }
}

void one_loop_under_many_masks(Builder& b) {
  const Value& x = first_operand(b);
  const Halving loop = random_loop(b);
  const Expr<int> looped = loop(x.as<int>());
  const Value* total = &x;
  for (Index masks = chain_length(b); masks > 0; --masks) {
    const Value& term = masked(b, loop, x, looped, x);
    const auto model = [&](Index i) {
      return computed(x.element(), Binary::Add, total->cells[i], term.cells[i]);
    };
    total = &b.emit(fmt::format("{} + {}", total->name, term.name), total->as<int>() + term.as<int>(),
                    cells_from(x.size(), model), Flow::ElementWise);
  }
}

}  // namespace

std::vector<Rule> masked_loop_rules() { return {chained_loops, one_loop_under_many_masks}; }

}  // namespace fuzz
