// Tuples and Boost.Hana structs as elements, through every kind of operation.

#include "support/harness.hpp"

namespace records {

struct Point {
  BOOST_HANA_DEFINE_STRUCT(Point, (float, x), (float, y));
};

/// Nested, padded, and adapted from outside.
struct Body {
  std::int8_t kind;
  Point place;
  double mass;
  bool alive;
};

}  // namespace records

BOOST_HANA_ADAPT_STRUCT(records::Body, kind, place, mass, alive);

namespace {

using namespace fusevec::test;
using records::Body;
using records::Point;

/// Few values in each field, so that comparisons reach the last one.
std::vector<Body> random_bodies(Index n) {
  return each(
      [](int bits) {
        return Body{static_cast<std::int8_t>(bits % 3 - 1),
                    {float(bits / 3 % 2), float(bits / 6 % 4)},
                    bits / 24 % 5 + 0.5,
                    bits / 120 == 1};
      },
      whole_numbers<int>(n, 0, 239, 1));
}

auto key_of(const Body& body) {
  return std::tuple(body.kind, body.place.x, body.place.y, body.mass, body.alive);
}
bool before(const Body& a, const Body& b) { return key_of(a) < key_of(b); }

constexpr auto add_points = [](fv::Val<Point> a, fv::Val<Point> b) {
  return fv::make<Point>(a[&Point::x] + b[&Point::x], a[&Point::y] + b[&Point::y]);
};

TEST(Tuples, ZipGetAndUnzip) {
  const fv::Vector<int> a{1, 2};
  const fv::Vector<double> b{0.5, 1.5};
  const auto both = fv::zip(a + 1, b);
  const auto nested = fv::zip(both, a > 1);
  const auto [first, second] = fv::unzip(both);
  static_assert(std::is_same_v<decltype(nested), const fv::Expr<std::tuple<std::tuple<int, double>, bool>>>);
  expect(is(both, {{2, 0.5}, {3, 1.5}}), is(nested, {{{2, 0.5}, false}, {{3, 1.5}, true}}), is(first, {2, 3}),
         is(second, {0.5, 1.5}), is(fv::get<1>(fv::get<0>(nested)), {0.5, 1.5}));
}

TEST(Tuples, CallablesTakeAndReturnThem) {
  const fv::Vector<std::tuple<int, float>> x{{1, 0.5f}, {2, 1.5f}};
  const auto swapped = fv::map(x, [](auto element) {
    auto [count, weight] = element;
    return std::tuple(weight * count, count, 7);
  });
  const auto [count, weight] = x[1];
  expect(is(swapped, {{0.5f, 1, 7}, {3.f, 2, 7}}), is(count + weight, 3.5f), is(x[0], {1, 0.5f}));
}

TEST(Tuples, CompareLexicographically) {
  using Pair = std::tuple<int, float>;
  const auto a = table(16, [](Index i) { return Pair(i & 1, i >> 1 & 1); });
  const auto b = table(16, [](Index i) { return Pair(i >> 2 & 1, i >> 3); });
  const auto x = upload(a), y = upload(b);
  expect(
      is(x < y, each(std::less<>{}, a, b)), is(x <= y, each(std::less_equal<>{}, a, b)),
      is(x > y, each(std::greater<>{}, a, b)), is(x >= y, each(std::greater_equal<>{}, a, b)),
      is(x == y, each(std::equal_to<>{}, a, b)), is(x != y, each(std::not_equal_to<>{}, a, b)),
      is(fv::where(x < y, x, Pair(7, 7)), each([](Pair p, Pair q) { return p < q ? p : Pair(7, 7); }, a, b)));
}

TEST(Structs, UploadDownloadAndUpdate) {
  auto host = random_bodies(777);
  fv::Vector<Body> bodies(host);
  const fv::Vector<Body> copy = bodies;
  const Body marker{9, {1, 2}, 3, true};
  bodies.set(5, marker);
  bodies.write(700, fv::full(3, marker));
  expect(is(copy, host));
  host[5] = host[700] = host[701] = host[702] = marker;
  expect(is(bodies.to(fv::Device::cpu()), host));
}

TEST(Structs, MakeAndMemberAccess) {
  const auto host = random_bodies(100);
  const auto bodies = upload(host, 1);
  const auto place = bodies[&Body::place];
  const auto turned = fv::make<Point>(place[&Point::y], 2.f);
  const auto moved = fv::map(bodies, [](auto body) {
    return fv::make<Body>(body[&Body::kind], add_points(body[&Body::place], Point{1, 2}),
                          body[&Body::mass] * 2, !body[&Body::alive]);
  });
  expect(is(bodies[&Body::mass], each([](Body b) { return b.mass; }, host)),
         is(turned, each(
                        [](Body b) {
                          return Point{b.place.y, 2};
                        },
                        host)),
         is(moved, each(
                       [](Body b) {
                         return Body{b.kind, {b.place.x + 1, b.place.y + 2}, b.mass * 2, !b.alive};
                       },
                       host)),
         is(bodies[7], host[7]));
}

TEST(Structs, AKernelLoadsOnlyTheFieldsItUses) {
  const auto bodies = upload(random_bodies(1'000));
  const auto weights = fv::map(fv::reverse(bodies), [](auto body) { return body[&Body::mass] * 2; });
  EXPECT_EQ(fv::explain(weights).bytes_moved(), 2 * sizeof(double) * 1'000);
}

TEST(Structs, Rearrange) {
  const Point a{1, 2}, b{3, 4}, c{5, 6}, zero{0, 0};
  const fv::Vector<Point> x{a, b, c}, two{a, b};
  expect(is(fv::concat(fv::reverse(x), fv::slice(x, 1, 2)), {c, b, a, b}),
         is(fv::repeat(two, 2), {a, a, b, b}), is(fv::shift(fv::tile(two, 2), 1, c), {c, a, b, a}),
         is(x[fv::Vector<int>{2, 0, 0, 1}], {c, a, a, b}),
         is(fv::where(fv::iota(4) < 1, a, fv::zeros<Point>(4)), {a, zero, zero, zero}));
}

TEST(Structs, ReduceAndScan) {
  const auto host = random_bodies(medium_length());
  const auto bodies = upload(host);
  const auto places = each([](Body b) { return b.place; }, host);
  const auto sums = scanned(places, [](Point a, Point b) { return Point{a.x + b.x, a.y + b.y}; });
  const auto least = std::min_element(host.begin(), host.end(), before);
  const auto greatest = std::max_element(host.begin(), host.end(), before);
  expect(is(fv::reduce(bodies[&Body::place], Point{0, 0}, add_points), sums.back()),
         is(fv::min(bodies), *least), is(fv::argmax(bodies), greatest - host.begin()));
  expect(is(fv::inclusive_scan(bodies[&Body::place], add_points), sums));
}

TEST(Structs, Compact) {
  const auto host = random_bodies(medium_length());
  const auto bodies = upload(host);
  expect(is(fv::filter(bodies, [](auto body) { return body[&Body::alive]; }),
            selected(host, each([](Body b) { return b.alive; }, host))));

  const auto places = each([](Body b) { return b.place; }, host);
  const auto masses = each([](Body b) { return b.mass; }, host);
  auto starts = run_offsets(each([](Point p) { return std::pair(p.x, p.y); }, places));
  const auto totals = reduced_segments(masses, starts, 0.0, std::plus<>{});
  starts.pop_back();
  const auto [keys, sums] = fv::reduce_by_key(bodies[&Body::place], bodies[&Body::mass]);
  expect(is(keys, picked(places, starts)), is(sums, totals));
}

TEST(Structs, SegmentsAndLoops) {
  const fv::Vector<Point> x{{1, 2}, {3, 4}, {5, 6}, {7, 8}};
  expect(is(fv::reduce_segments(x, 2, Point{100, 0}, add_points), {{104, 6}, {112, 14}}));
  expect(
      is(fv::fold(0, 4, Point{0, 0}, [&](auto total, auto i) { return add_points(total, x[i]); }), {16, 20}));
}

TEST(Structs, SortAsKeysAndSearch) {
  const auto host = random_bodies(5'003);
  const auto sorted = picked(host, stable_order(host, before));
  const fv::Vector<Body> result = fv::sort(upload(host));
  expect(is(result, sorted), is(fv::is_sorted(result), true),
         is(fv::lower_bound(result, upload(host)),
            each(
                [&](Body b) -> Index {
                  return std::lower_bound(sorted.begin(), sorted.end(), b, before) - sorted.begin();
                },
                host)));
}

TEST(Structs, SortAsPayload) {
  const auto host = random_bodies(5'003);
  const auto bodies = upload(host);
  expect(is(fv::sort_by_key(bodies[&Body::mass], bodies).second,
            picked(host, stable_order(host, [](Body a, Body b) { return a.mass < b.mass; }))));
}

TEST(Structs, Scatter) {
  const auto host = random_bodies(777);
  const auto order = random_permutation(777, 1);
  const auto bodies = upload(host);
  expect(is(fv::scatter(bodies, upload(order), upload(picked(host, order))), host));
  expect(is(fv::scatter_reduce(fv::zeros<Point>(3), fv::iota(1'000) % 2, Point{1, 2}, add_points),
            {{500, 1'000}, {500, 1'000}, {0, 0}}));
}

}  // namespace
