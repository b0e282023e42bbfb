// SELECT store, SUM(cents * quantity), COUNT(*) FROM orders WHERE day BETWEEN 90 AND 180 GROUP BY store

#include <map>

#include "example.hpp"

namespace {

struct Order {
  BOOST_HANA_DEFINE_STRUCT(Order, (int, store), (std::int16_t, day), (int, cents), (std::uint8_t, quantity));
};
using Totals = std::tuple<std::int64_t, std::int64_t>;  // Revenue and orders.

std::pair<fv::Expr<int>, fv::Expr<Totals>> query(const fv::Expr<Order>& orders) {
  const auto chosen = fv::filter(orders, orders[&Order::day] >= 90 && orders[&Order::day] <= 180);
  const auto [store, revenue] =
      fv::sort_by_key(chosen[&Order::store], chosen[&Order::cents] * chosen[&Order::quantity]);
  return fv::reduce_by_key(store, fv::make<Totals>(revenue, 1), [](auto a, auto b) {
    return std::tuple(fv::get<0>(a) + fv::get<0>(b), fv::get<1>(a) + fv::get<1>(b));
  });
}

std::vector<std::tuple<int, Totals>> host_query(const std::vector<Order>& orders) {
  std::map<int, Totals> groups;
  for (const Order& order : orders) {
    if (order.day < 90 || order.day > 180) continue;
    auto& [revenue, count] = groups[order.store];
    revenue += order.cents * order.quantity;
    ++count;
  }
  return {groups.begin(), groups.end()};
}

void group_by(example::Arguments& arguments) {
  const fv::Index n = arguments.number("ORDERS", 10'000'000, 0, 2'000'000'000);
  arguments.finish();

  fv::Rng rng(1);
  const auto store = rng.integers<int>(n, 0, 1000);
  const auto day = rng.integers<std::int16_t>(n, 0, 365);
  const auto cents = rng.integers<int>(n, 100, 10'000);
  const fv::Vector<Order> orders = fv::make<Order>(store, day, cents, rng.integers<std::uint8_t>(n, 1, 10));
  example::review(arguments, fv::explain(query(orders)), 3);

  const example::Timer timer;
  const auto [stores, totals] = fv::evaluate(query(orders));
  const fv::Index groups = stores.size();
  const auto table = fv::zip(stores, totals);
  std::cout << n << " orders into " << groups << " groups in " << timer.milliseconds() << " ms\n"
            << "first (store, (cents, orders)): " << fv::slice(table, 0, std::min<fv::Index>(groups, 3))
            << '\n';
  example::check(table.to_host() == host_query(orders.to_host()), "every group is the host's");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "group_by", "[ORDERS]", group_by); }
