// The type rules of the public interface. Most hold at compile time.

#include <gtest/gtest.h>

#include <fusevec/fusevec.hpp>

namespace fv = fusevec;

namespace types_test {

struct Point {
  BOOST_HANA_DEFINE_STRUCT(Point, (float, x), (float, y));
};
struct Body {
  Point at;
  int id;
  int unlisted;
};

}  // namespace types_test
BOOST_HANA_ADAPT_STRUCT(types_test::Body, at, id);

namespace types_test {

using fv::bfloat16, fv::Expr, fv::half, fv::Index, fv::Scalar, fv::Val, fv::Vector;
using std::int16_t, std::int64_t, std::int8_t, std::uint32_t, std::uint64_t, std::uint8_t;
using C64 = std::complex<float>;
using C128 = std::complex<double>;

template <class T>
const Vector<T> v;
template <class T>
const Val<T> s;

#define GIVES(expression, ...) static_assert(std::is_same_v<decltype(expression), __VA_ARGS__>)

// Promotion
GIVES(v<int8_t> + v<int8_t>, Expr<int8_t>);
GIVES(v<uint8_t> + v<int16_t>, Expr<int16_t>);
GIVES(v<int>* s<long long>, Expr<long long>);
GIVES(v<int64_t> + v<half>, Expr<half>);
GIVES(v<half> + v<bfloat16>, Expr<float>);
GIVES(s<float> / s<double>, Val<double>);
GIVES(v<bool> + v<uint8_t>, Expr<uint8_t>);
GIVES(v<bool> + v<bool>, Expr<int>);
GIVES(v<bool>& v<bool>, Expr<bool>);
GIVES(-v<bool>, Expr<int>);
GIVES(~v<bool>, Expr<bool>);
GIVES(v<C64>* v<double>, Expr<C128>);
GIVES(v<int>* v<C64>, Expr<C64>);

// Host numbers
GIVES(v<float> * 2.0, Expr<float>);
GIVES(v<float>* fv::literal(2.0), Expr<float>);
GIVES(2.0 * v<half>, Expr<half>);
GIVES(v<uint8_t> + 1, Expr<uint8_t>);
GIVES(v<int> + std::size_t{1}, Expr<int>);
GIVES(v<int> * 0.5F, Expr<float>);
GIVES(v<int64_t> * 0.5, Expr<double>);
GIVES(v<bool> * 2, Expr<int>);
GIVES(v<C64> * 2.0, Expr<C64>);
GIVES(C128(0, 1) * v<float>, Expr<C64>);
GIVES(fv::where(v<bool>, 1, 2.0), Expr<double>);
GIVES(fv::clamp(v<uint8_t>, 1, 9), Expr<uint8_t>);
GIVES(fv::fma(2, 0.5, v<float>), Expr<float>);
GIVES(fv::sequence(3, 0, 0.5F), Expr<float>);
GIVES(fv::sequence(3U, int8_t{1}), Expr<int8_t>);
GIVES(fv::linspace(0, 1, s<int>), Expr<double>);
GIVES(fv::full<float>(3, 0), Expr<float>);

// Functions, found by their arguments too
GIVES(sqrt(v<int>), Expr<double>);
GIVES(pow(s<float>, 2), Val<float>);
GIVES(abs(v<C64>), Expr<float>);
GIVES(abs(v<int8_t>), Expr<int8_t>);
GIVES(isnan(v<half>), Expr<bool>);
GIVES(fv::minimum(v<float>, 0), Expr<float>);
GIVES(fv::sqrt(2.0F), float);
GIVES(fv::get<1>(fv::run_lengths(v<int>)), Expr<Index>&&);

// Accumulators
GIVES(fv::sum(v<bool>), Val<int64_t>);
GIVES(fv::sum(v<uint8_t>), Val<uint64_t>);
GIVES(fv::product(v<half>), Val<float>);
GIVES(fv::dot(v<int8_t>, v<int>), Val<int64_t>);
GIVES(fv::cumsum(v<int>), Expr<int64_t>);
GIVES(fv::mean(v<int>), Val<double>);
GIVES(fv::variance(v<bfloat16>), Val<float>);
GIVES(fv::exclusive_scan(v<int64_t>, 0), Expr<int64_t>);
GIVES(fv::reduce(v<float>, 0.0, std::plus<float>{}), Val<float>);

// Records
GIVES(v<Body>[&Body::at][&Point::y], Expr<float>);
GIVES(v<Body>[0][&Body::id], Val<int>);
GIVES(fv::make<Body>(fv::make<Point>(v<float>, 0), 1), Expr<Body>);
GIVES(fv::make<C64>(s<float>, 0), Val<C64>);
GIVES(fv::zip(v<int>, 1.0), Expr<std::tuple<int, double>>);
GIVES(fv::unzip(v<Point>), std::tuple<Expr<float>, Expr<float>>);
GIVES(fv::where(s<bool>, std::tuple(s<float>, 1), std::tuple(0, s<Index>)), Val<std::tuple<float, Index>>);
GIVES(v<Point> < Point{}, Expr<bool>);
GIVES(fv::exclusive_scan(v<Point>, {1, 2}, fv::maximum), Expr<Point>);

// Evaluation keeps shapes
GIVES(fv::evaluate(v<int> + 1, s<float>), std::tuple<Vector<int>, Scalar<float>>);
GIVES(fv::evaluate(fv::partition(v<int>, v<bool>)), std::pair<Vector<int>, Scalar<Index>>);
GIVES(fv::evaluate(fv::run_lengths(v<char>), s<int>),
      std::tuple<std::pair<Vector<char>, Vector<Index>>, Scalar<int>>);
GIVES(Vector({1.0, 2.0}), Vector<double>);
GIVES(Vector(std::vector<bool>{}), Vector<bool>);
GIVES(Vector(v<int> * 2), Vector<int>);

static_assert(std::is_nothrow_move_constructible_v<Vector<Body>> &&
              std::is_nothrow_move_assignable_v<Val<int>>);
static_assert(!std::is_convertible_v<std::vector<Vector<bool>>, Vector<bool>>);
static_assert(sizeof(Vector<float>) == sizeof(void*));
static_assert(std::is_move_constructible_v<fv::Rng> && !std::is_copy_constructible_v<fv::Rng>);

TEST(Types, HostNumbersAloneAreLeftToTheStandardLibrary) {
  using namespace fusevec;
  using namespace std;
  EXPECT_EQ(sqrt(4), 2.0);
  EXPECT_EQ(abs(-3), 3);
  EXPECT_EQ(pow(2, 3), 8.0);
  EXPECT_EQ(max(1, 2), 2);
  EXPECT_EQ(clamp(5, 0, 2), 2);
  EXPECT_EQ(popcount(7U), 3);
  EXPECT_EQ(real(C64(1, 2)), 1);
  EXPECT_EQ(get<1>(tuple(1, 2)), 2);
}

TEST(Types, AHostIntegerMustFit) {
  EXPECT_THROW(s<uint8_t> + 256, fv::ValueError);
  EXPECT_THROW(s<uint32_t> + -1, fv::ValueError);
  EXPECT_THROW(s<int64_t> + ~uint64_t{0}, fv::ValueError);
  EXPECT_THROW(s<int8_t> + fv::literal(128), fv::ValueError);
  EXPECT_NO_THROW(s<int8_t> + -128);
  EXPECT_NO_THROW(s<uint64_t> + ~uint64_t{0});
}

TEST(Types, AMemberThatHanaDoesNotKnowIsRefused) { EXPECT_THROW(s<Body>[&Body::unlisted], fv::ValueError); }

TEST(Types, OperationsConsumeTemporariesAndLeaveNamedOperands) {
  using fv::detail::Access;
  Expr<Index> named = fv::iota(4);
  const auto references = [&] { return Access::refs(named)[0].get()->references.load(); };
  const auto before = references();
  // Within the statement, only the new graph may refer to the operand.
  EXPECT_EQ((named * 2 + 1, references()), before + 1);
  EXPECT_EQ((fv::get<1>(fv::zip(named, fv::iota(4))), references()), before);
  EXPECT_EQ(named.size(), 4);
}

TEST(Types, StructuredBindingsGiveEveryMember) {
  auto [first, second, third] = fv::zip(fv::iota(4), fv::iota(4), 1);
  EXPECT_EQ(first.size() + second.size() + third.size(), 12);
  auto [x, y] = Val<Point>(Point{1, 2});
  EXPECT_EQ((10 * x + y).get(), 12);
}

TEST(Types, MovedFromHandlesStayUsable) {
  Vector<Point> points{{1, 2}};
  Scalar<int> number = 7;
  const auto taken = std::pair(std::move(points), std::move(number));
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_TRUE(points.to_host().empty());
  EXPECT_EQ(fv::concat(points, taken.first).size(), 1);
  EXPECT_EQ((number + taken.second).get(), 7);
  // NOLINTEND(bugprone-use-after-move)
}

TEST(Types, EverySpellingOfAnUpdateKeepsTheMemory) {
  Vector<int> x = fv::iota<int>(8);
  Scalar<Index> total;
  const int* const memory = x.data();
  const std::vector<std::function<void()>> updates{
      [&] { x = x * 2 + 1; },
      [&] { x += fv::where(x > 4, fv::square(x), -x); },
      [&] { x = fv::map(x, [](auto element) { return element % 7; }); },
      [&] { x = fv::get<0>(fv::zip(x + 1, x)); },
      [&] {
        x = fv::scatter(x, {1, 2}, 9);
      },
      [&] {
        x = fv::scatter_reduce(x, {1, 1}, 1, std::plus<>{});
      },
      [&] {
        x.write(6, {3, 4});
      },
      [&] { x.set(0, 5); },
      [&] { fv::assign(std::tie(x, total), x + 1, fv::sum(x)); },
  };
  for (std::size_t i = 0; i < updates.size(); ++i) {
    updates[i]();
    ASSERT_EQ(x.data(), memory) << "update " << i;
  }
}

}  // namespace types_test
