// The limits of a table of keys, which the public operations stay far from.

#include "graph/arithmetic.hpp"
#include "graph/trace.hpp"
#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
namespace graph = fusevec::graph;

/// Inserts the values 1 to `count`, all from cell 1 on. Those with equal halves have one key.
fv::Expr<std::uint32_t> crowded_table(Index count) {
  const auto node = [](auto x) { return fv::detail::take(std::move(x)); };
  const graph::Trace trace;
  const graph::Ref own = trace.parameter(graph::Type::U32), other = trace.parameter(graph::Type::U32);
  const auto half = [](const graph::Ref& x) { return graph::shifted_right(graph::shifted_left(x, 1), 2); };
  const graph::Ref same = graph::equals(half(own), half(other));
  return fv::detail::wrap<fv::Expr<std::uint32_t>>(graph::make_insert(
      trace, {.bound = 5}, node(fv::full(count, Index{1})), node(fv::iota<std::uint32_t>(count) + 1),
      node(fv::full(count, true)), own, other, same));
}

TEST(KeyTable, KeepsEachKeysLeastValueAndItsLastCellEmpty) {
  const fv::Vector<std::uint32_t> cells = crowded_table(5);
  expect(is(fv::sort(cells & 0x7fff'ffffU), {0, 0, 1, 2, 4}), is(cells >> 31, {0, 0, 1, 1, 0}),
         is(cells[4], 0));
  EXPECT_ERROR(fv::InternalError, crowded_table(6).to_host(), "overflowed");
}

}  // namespace
