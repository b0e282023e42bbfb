#pragma once

// The columns of TPC-H that five of its queries read. Money is in cents, discounts and taxes are in percent,
// dates count days from 1970, and each text is a number that stands for it.

#include <filesystem>
#include <fusevec/fusevec.hpp>

namespace tpch {

namespace fv = fusevec;
using Whole = std::int64_t;
using Code = std::uint8_t;

struct Tables {
  fv::Vector<Whole> c_custkey;
  fv::Vector<Code> c_mktsegment;
  fv::Vector<Whole> o_orderkey, o_custkey, o_totalprice;
  fv::Vector<int> o_orderdate, o_shippriority;
  fv::Vector<Code> o_orderpriority;
  fv::Vector<Whole> l_orderkey, l_quantity, l_extendedprice, l_discount, l_tax;
  fv::Vector<int> l_shipdate, l_commitdate, l_receiptdate;
  fv::Vector<Code> l_returnflag, l_linestatus;
};

/// From a file NAME.npy for each column.
inline Tables load(const std::filesystem::path& folder) {
  Tables t;
  const auto read = [&]<class T>(fv::Vector<T>& column, const std::string& name) {
    column = fv::load_npy<T>(folder / (name + ".npy"));
  };
#define READ(column) read(t.column, #column)
  READ(c_custkey), READ(c_mktsegment);
  READ(o_orderkey), READ(o_custkey), READ(o_totalprice), READ(o_orderdate), READ(o_shippriority),
      READ(o_orderpriority);
  READ(l_orderkey), READ(l_quantity), READ(l_extendedprice), READ(l_discount), READ(l_tax);
  READ(l_shipdate), READ(l_commitdate), READ(l_receiptdate), READ(l_returnflag), READ(l_linestatus);
#undef READ
  return t;
}

/// Random tables of about the same shape, with four line items for each order. Their keys are far apart.
/// `fill(column, elements)` stores each column.
template <class Fill>
Tables made_up(fv::Index orders, Fill fill) {
  const fv::Index customers = orders / 10 + 1, lines = 4 * orders;
  const auto key = [](const fv::Expr<fv::Index>& number) { return number * 1'000'003; };
  const auto order = fv::iota(lines) / 4;
  fv::Rng rng(1);
  Tables t;
  fill(t.c_custkey, key(fv::iota(customers)));
  fill(t.c_mktsegment, rng.integers<Code>(customers, 0, 5));
  fill(t.o_orderkey, key(fv::iota(orders)));
  fill(t.o_custkey, key(rng.integers<Whole>(orders, 0, customers)));
  fill(t.o_totalprice, rng.integers<Whole>(orders, 100'000, 50'000'000));
  fill(t.o_orderdate, rng.integers<int>(orders, 8035, 10441));
  fill(t.o_shippriority, rng.integers<int>(orders, 0, 1));
  fill(t.o_orderpriority, rng.integers<Code>(orders, 0, 5));
  fill(t.l_orderkey, key(order));
  fill(t.l_quantity, rng.integers<Whole>(lines, 1, 81));
  fill(t.l_extendedprice, rng.integers<Whole>(lines, 90'000, 10'000'000));
  fill(t.l_discount, rng.integers<Whole>(lines, 0, 11));
  fill(t.l_tax, rng.integers<Whole>(lines, 0, 9));
  fill(t.l_shipdate, t.o_orderdate[order] + rng.integers<int>(lines, 1, 122));
  fill(t.l_commitdate, t.o_orderdate[order] + rng.integers<int>(lines, 30, 91));
  fill(t.l_receiptdate, t.o_orderdate[order] + rng.integers<int>(lines, 2, 152));
  fill(t.l_returnflag, rng.integers<Code>(lines, 0, 3));
  fill(t.l_linestatus, rng.integers<Code>(lines, 0, 2));
  return t;
}

}  // namespace tpch
