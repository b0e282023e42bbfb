#pragma once

// Five queries of TPC-H, with the parameters that it gives for validation. Each is one lazy array of rows.

#include "tpch_tables.hpp"

namespace tpch {

constexpr int july_1993 = 8582, october_1993 = 8674, january_1994 = 8766, january_1995 = 9131,
              march_15_1995 = 9204, september_2_1998 = 10471;
constexpr Code building = 1;

/// The pricing summary: eight aggregates for each return flag and line status.
inline auto q1(const Tables& t) {
  const auto groups = fv::group_by(fv::zip(t.l_returnflag, t.l_linestatus), t.l_shipdate <= september_2_1998);
  const auto discounted = t.l_extendedprice * (100 - t.l_discount);
  const auto [flag, status] = groups.keys();
  const auto rows =
      fv::zip(flag, status, groups.sum(t.l_quantity), groups.sum(t.l_extendedprice), groups.sum(discounted),
              groups.sum(discounted * (100 + t.l_tax)), groups.mean(t.l_quantity),
              groups.mean(t.l_extendedprice), groups.mean(t.l_discount), groups.count());
  return rows[fv::argsort(groups.keys())];
}

/// The ten orders of one market segment with the most revenue yet to be shipped.
inline auto q3(const Tables& t) {
  const auto builders = fv::filter(t.c_custkey, t.c_mktsegment == building);
  const auto orders = fv::filter(fv::zip(t.o_orderkey, t.o_orderdate, t.o_shippriority),
                                 t.o_orderdate < march_15_1995 && fv::contains(builders, t.o_custkey));
  const auto order = fv::index_of(fv::get<0>(orders), t.l_orderkey);
  const auto [own_order, line] =
      fv::filter(fv::zip(order, fv::iota(t.l_orderkey.size())), t.l_shipdate > march_15_1995 && order >= 0);
  const auto groups = fv::group_by(orders[own_order]);
  const auto revenue = groups.sum((t.l_extendedprice * (100 - t.l_discount))[line]);
  const auto [key, date, priority] = groups.keys();
  return fv::zip(key, revenue, date, priority)[fv::top_k(fv::zip(revenue, fv::descending(date)), 10).second];
}

/// For each priority, how many orders of a quarter had a line that came late.
inline auto q4(const Tables& t) {
  const auto [key, priority] = fv::filter(fv::zip(t.o_orderkey, t.o_orderpriority),
                                          t.o_orderdate >= july_1993 && t.o_orderdate < october_1993);
  const auto late =
      fv::filter(t.l_orderkey, t.l_commitdate < t.l_receiptdate && fv::contains(key, t.l_orderkey));
  const auto groups = fv::group_by(priority, fv::contains(late, key));
  return fv::sort(fv::zip(groups.keys(), groups.count()));
}

/// What a year's small discounts have cost.
inline auto q6(const Tables& t) {
  const auto chosen = t.l_shipdate >= january_1994 && t.l_shipdate < january_1995 && t.l_discount >= 5 &&
                      t.l_discount <= 7 && t.l_quantity < 24;
  return fv::zip(fv::sum(fv::filter(t.l_extendedprice * t.l_discount, chosen)));
}

/// The hundred dearest orders of more than 300 items, with their customers.
inline auto q18(const Tables& t) {
  const auto by_order = fv::group_by(t.l_orderkey);
  const auto quantity = by_order.sum(t.l_quantity);
  const auto [large, items] = fv::filter(fv::zip(by_order.keys(), quantity), quantity > 300);
  const auto [order, match] = fv::inner_join(t.o_orderkey, large);
  const auto [buyer, key, date, price] =
      fv::zip(t.o_custkey, t.o_orderkey, t.o_orderdate, t.o_totalprice)[order];
  const auto rows = fv::zip(t.c_custkey[fv::index_of(t.c_custkey, buyer)], key, date, price, items[match]);
  return rows[fv::top_k(fv::zip(price, fv::descending(date)), 100).second];
}

}  // namespace tpch
