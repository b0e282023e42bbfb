// What the builders decide on the host: errors, lengths, intervals and the operators that they recognise.

#include <gtest/gtest.h>

#include <bit>
#include <optional>
#include <thread>
#include <unordered_set>

#include "fusevec/fusevec.hpp"
#include "graph/arithmetic.hpp"
#include "graph/interval.hpp"
#include "graph/length.hpp"
#include "support/errors.hpp"

namespace {

namespace fv = fusevec;
using namespace fusevec::graph;
using fv::Index;

class NamedPlace : public Place {
 public:
  explicit NamedPlace(std::string_view name) : name_(name) {}
  std::string_view label() const override { return name_; }

 private:
  std::string_view name_;
};

const NamedPlace here("here");
const NamedPlace there("there");

/// An array that is stored, as far as the graph can tell.
template <class T>
fv::Expr<T> stored(const Length& length, const Place& place = here) {
  return fv::detail::wrap<fv::Expr<T>>(
      make_buffer(fv::detail::type_code<T>, std::make_shared<Storage>(), &place, &length, Aligned));
}

template <class T>
fv::Expr<T> stored(Index n, const Place& place = here) {
  return stored<T>(Length{.bound = n}, place);
}

template <class Handle>
Ref root(Handle handle) {
  return fv::detail::fields_of(std::move(handle)).front();
}

/// The shape of each node at or below `top`, in an order that depends only on the wiring.
std::vector<Header> headers(const Ref& top) {
  std::vector<Header> found;
  std::unordered_set<const Node*> seen;
  for (std::vector<const Node*> pending{&node(top)}; !pending.empty();) {
    const Node* next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    found.push_back(next->header);
    for (const Ref& operand : next->operands) pending.push_back(&node(operand));
    if (next->length.device) pending.push_back(&node(next->length.device));
  }
  return found;
}

template <class Handle>
std::vector<Header> of_kind(Kind kind, Handle handle) {
  std::vector<Header> found = headers(root(std::move(handle)));
  std::erase_if(found, [kind](const Header& header) { return header.kind != kind; });
  return found;
}

template <class Handle>
bool has(Kind kind, Handle handle) {
  return !of_kind(kind, std::move(handle)).empty();
}

template <class Handle>
std::pair<Index, Index> interval(Handle handle) {
  const Interval range = node(root(std::move(handle))).interval;
  return {range.low, range.high};
}

std::pair<Index, Index> span(Index low, Index high) { return {low, high}; }

TEST(Graph, ALongChainIsDestroyedWithoutRecursion) {
  fv::Expr<float> chain = stored<float>(4);
  const std::weak_ptr<Storage> memory = node(root(chain)).storage;
  for (int i = 0; i < 300'000; ++i) chain = chain + 1;
  EXPECT_FALSE(memory.expired());
  chain = {};
  EXPECT_TRUE(memory.expired());
}

TEST(Graph, AChainThroughLengthsIsDestroyedWithoutRecursion) {
  fv::Expr<Index> chain = fv::nonzero(stored<bool>(4));
  const std::weak_ptr<Storage> memory = node(node(root(chain)).operands[1]).storage;
  for (int i = 0; i < 100'000; ++i) chain = fv::iota(fv::count(chain > 0));
  chain = {};
  EXPECT_TRUE(memory.expired());
}

TEST(Graph, MixedDevicesAreRefused) {
  EXPECT_ERROR(fv::ValueError, stored<int>(3) + stored<int>(3, there), "add", "here", "there", "to(device)");
  EXPECT_ERROR(fv::ValueError, fv::iota(fv::count(stored<bool>(3))) + stored<Index>(3, there), "here",
               "there");
}

TEST(Graph, NewNumbersAndLengthsKeepTheShape) {
  const auto build = [](Index n, int k) {
    const auto x = stored<int>(n);
    const auto moved = fv::concat(fv::rotate(x, k), fv::tile(x * k, k), fv::repeat(fv::reverse(x), k));
    return headers(root(fv::sum(fv::shift(moved, 2 * k, k)) + fv::length(x) * k));
  };
  EXPECT_EQ(build(0, 0), build(1'000, 7));
  EXPECT_EQ(build(1, 4), build(1'000, 7));
  // Only what is read four times over may be stored first.
  EXPECT_EQ(build(1, 1), build(1'000, 3));
}

TEST(Graph, SlicesOfBuffersShareTheirStorage) {
  const auto x = stored<float>(100);
  const Ref aligned = root(fv::slice(fv::slice(x, 4, 50), 8, 20));
  EXPECT_EQ(node(aligned).storage, node(root(x)).storage);
  EXPECT_EQ(node(aligned).bits, 12U);
  EXPECT_EQ(node(aligned).header.flags & Aligned, Aligned);
  EXPECT_EQ(node(root(fv::slice(x, 3, 50))).header.flags & Aligned, 0);
  EXPECT_TRUE(has(Kind::View, fv::slice(x, 0, 50, 2)));
}

TEST(Lengths, ArithmeticOnHostLengthsStaysOnTheHost) {
  const Length length = length_of(root(fv::iota((fv::length(stored<int>(21)) - 1) / 2)));
  EXPECT_FALSE(length.device);
  EXPECT_EQ(length.bound, 10);
}

TEST(Lengths, HostArithmeticFollowsTheRulesOfKernels) {
  const auto folded = [](Op op, Index a, Index b, Type type) {
    return host_integer(operation(op, integer_argument(a, type), integer_argument(b, type)));
  };
  constexpr Index lowest = std::numeric_limits<Index>::min();
  EXPECT_EQ(folded(Op::Add, 127, 1, Type::I8), -128);
  EXPECT_EQ(folded(Op::Divide, lowest, -1, Type::I64), lowest);
  EXPECT_EQ(folded(Op::Divide, 7, 0, Type::I32), 0);
  EXPECT_EQ(folded(Op::Modulo, 7, 0, Type::I32), 7);
  EXPECT_EQ(folded(Op::ShiftLeft, 1'000, 64, Type::I64), 0);
  EXPECT_EQ(folded(Op::ShiftRight, -1'000, 16, Type::I16), -1);
  EXPECT_EQ(folded(Op::Less, -1, 1, Type::U64), 0);
}

TEST(Lengths, ADeviceLengthIsReusedAndMatchedOnce) {
  const auto x = stored<Index>(9);
  const auto mask = x > 0;
  const auto kept = fv::filter(x, mask);
  EXPECT_EQ(length_of(root(fv::iota(fv::length(kept)))).device, length_of(root(kept)).device);
  EXPECT_FALSE(has(Kind::SameLength, kept * fv::filter(x + 1, mask)));
  const auto other = stored<Index>(5);
  EXPECT_EQ(of_kind(Kind::SameLength, kept + other + other + kept).size(), 1U);
  EXPECT_EQ(length_of(root(kept + other)).bound, 5);
  EXPECT_ERROR(fv::ShapeError, kept + stored<Index>(10), "at most 9", "10");
}

TEST(Lengths, AnyOtherValueIsCheckedAndHasNoBound) {
  const auto counted = fv::iota(fv::sum(stored<int>(9)));
  EXPECT_TRUE(has(Kind::Check, counted));
  EXPECT_EQ(length_of(root(counted)).bound, max_length);
}

TEST(Lengths, ALengthThatTheHostHasSeenIsExact) {
  const auto counter = std::make_shared<Storage>();
  const auto x = stored<int>(Length{100, make_length_buffer(counter, &here, 100), true});
  EXPECT_TRUE(length_of(root(x + 1)).device);
  counter->known_length = 17;
  EXPECT_FALSE(length_of(root(x + 1)).device);
  EXPECT_ERROR(fv::ShapeError, x + stored<int>(23), "17", "23");
  // Operands of a boundary get the very same length, with no copy.
  const Ref sort = node(root(fv::sort_by_key(x, stored<int>(17)).second)).operands[0];
  for (const Ref& operand : node(sort).operands) {
    EXPECT_EQ(node(operand).header.kind, Kind::Buffer);
    EXPECT_FALSE(node(operand).length.device);
  }
}

TEST(Intervals, FollowArithmetic) {
  const auto i = fv::iota(10);
  EXPECT_EQ(interval(i * -3 + 5), span(-22, 5));
  EXPECT_EQ(interval((i - 4) / 2), span(-2, 2));
  EXPECT_EQ(interval((i - 4) % 3), span(-2, 2));
  EXPECT_EQ(interval(fv::clamp(stored<int>(3), 2, 6)), span(2, 6));
  EXPECT_EQ(interval(stored<std::uint64_t>(3) % 7), span(0, 6));
  EXPECT_EQ(interval(stored<Index>(3) & 255), span(0, 255));
  EXPECT_EQ(interval(fv::shift(i + 20, 3, 50)).second, 50);
}

TEST(Intervals, GiveUpWhereAValueMayWrap) {
  const Interval any;
  EXPECT_EQ(interval(fv::iota<std::int8_t>(100) + 100), span(-128, 127));
  EXPECT_EQ(interval(fv::iota<std::uint32_t>(10) - 1), span(0, 0xffff'ffff));
  EXPECT_EQ(interval(fv::abs(stored<std::int8_t>(3))), span(-128, 127));
  EXPECT_EQ(interval(fv::iota(10) * (Index{1} << 62)), span(any.low, any.high));
  EXPECT_EQ(interval(fv::iota(10) % fv::iota(10)), span(any.low, any.high));
  EXPECT_EQ(interval(fv::maximum(stored<std::uint64_t>(3), 5)), span(any.low, any.high));
}

TEST(Intervals, DropOnlyTheChecksThatCannotFail) {
  const auto table = stored<float>(12);
  const auto nested = [&](Index rows, Index width) {
    return fv::tabulate(rows, [&](auto r) {
      return fv::fold(0, width, 0.f, [&](auto total, auto c) { return total + table[r * width + c]; });
    });
  };
  EXPECT_FALSE(has(Kind::Check, nested(3, 4)));
  EXPECT_FALSE(has(Kind::Check, nested(0, 4)));
  EXPECT_TRUE(has(Kind::Check, nested(13, 1)));
  EXPECT_TRUE(has(Kind::Check, table[fv::iota(12) - 1]));
  EXPECT_FALSE(has(Kind::Check, stored<float>(256)[stored<std::uint8_t>(5)]));
  EXPECT_TRUE(has(Kind::Check, stored<float>(255)[stored<std::uint8_t>(5)]));
  EXPECT_FALSE(has(Kind::Check, table[fv::argsort(table)]));
  EXPECT_TRUE(has(Kind::Check, fv::filter(table, table > 0)[fv::iota(3)]));
}

template <class T, class Op>
bool recognised(Op op) {
  const Header scan = of_kind(Kind::Scan, fv::inclusive_scan(stored<T>(5), op)).at(0);
  EXPECT_EQ(scan.fields, scan.flags == Commutative ? 1 : 2);
  return scan.flags == Commutative;
}

TEST(Operators, AreRecognisedByTheirBodies) {
  EXPECT_TRUE(recognised<int>(std::plus<>{}));
  EXPECT_TRUE(recognised<double>([](auto a, auto b) { return b * a; }));
  EXPECT_TRUE(recognised<fv::half>(fv::maximum));
  EXPECT_TRUE(recognised<std::complex<float>>(std::plus<>{}));
  EXPECT_TRUE(recognised<bool>(std::logical_or<>{}));
  EXPECT_TRUE(recognised<int>([](auto a, auto b) { return fv::where(a < b, b, a); }));

  EXPECT_FALSE(recognised<float>([](auto a, auto b) { return fv::where(a < b, b, a); }));
  EXPECT_FALSE(recognised<int>([](auto a, auto) { return a + a; }));
  EXPECT_FALSE(recognised<int>([](auto a, auto b) { return a + b + 1; }));
  EXPECT_FALSE(recognised<std::complex<float>>(std::multiplies<>{}));
}

TEST(Operators, ChooseTheSortAndTheScatter) {
  const auto x = stored<int>(5);
  EXPECT_TRUE(has(Kind::RadixSort, fv::sort(x, [](auto a, auto b) { return b < a; })));
  EXPECT_FALSE(has(Kind::Operation, fv::sort(x)));
  EXPECT_TRUE(has(Kind::MergeSort, fv::sort(x, [](auto a, auto b) { return a / 2 < b / 2; })));
  EXPECT_FALSE(has(Kind::RadixSort, fv::scatter_reduce(x, x, x, fv::maximum)));
  EXPECT_TRUE(has(Kind::RadixSort, fv::scatter_reduce(x, x, x, std::multiplies<>{})));
}

TEST(Tracing, AParameterStaysInsideItsCallable) {
  const auto x = stored<int>(5);
  EXPECT_ERROR(fv::ValueError, fv::map(x, [&](auto a) { return fv::sum(x * a); }), "multiply", "fold");
  std::optional<fv::Val<int>> escaped;
  fv::map(x, [&](auto a) {
    std::thread([&] { EXPECT_ERROR(fv::ValueError, a + 1, "outside"); }).join();
    return *(escaped = a);
  });
  EXPECT_ERROR(fv::ValueError, *escaped + 1, "outside", "fold");
  EXPECT_ERROR(fv::ValueError, fv::map(x, [&](auto a) { return a + *escaped; }), "outside");
  EXPECT_ERROR(fv::ValueError, fv::map(x, [&](auto) { return *escaped; }), "outside");
}

fv::Val<int> nest(fv::Val<int> state, int depth) {
  if (depth == 0) return state + 1;
  return fv::fold(0, 2, state, [depth](auto inner, auto) { return nest(inner, depth - 1); });
}

TEST(Tracing, LimitsAreExactAndLeaveNoTrace) {
  const auto chain = [](int operations) {
    return fv::map(stored<int>(5), [operations](auto a) {
      for (int i = 0; i < operations; ++i) a = a + 1;
      return a;
    });
  };
  const auto capture = [](int buffers) {
    const std::vector<fv::Expr<int>> same(2, stored<int>(5));
    return fv::tabulate(5, [&](auto i) {
      auto total = same[0][i] + same[1][i];
      for (int k = 1; k < buffers; ++k) total = total + stored<int>(5)[i];
      return total;
    });
  };
  EXPECT_ERROR(fv::ValueError, chain(10'001), "10,000");
  EXPECT_ERROR(fv::ValueError, capture(129), "128");
  EXPECT_ERROR(fv::ValueError, nest(0, 17), "16");
  EXPECT_EQ(of_kind(Kind::Operation, chain(10'000)).size(), 10'000U);
  EXPECT_EQ(of_kind(Kind::Buffer, capture(128)).size(), 128U);
  EXPECT_EQ(of_kind(Kind::Loop, nest(0, 16)).size(), 16U);
}

TEST(Faults, NameTheirValues) {
  const auto raise = [](FaultKind kind, Index value, Index limit) {
    std::rethrow_exception(to_error({fault_code(kind) | static_cast<std::uint64_t>(limit), value, 3}));
  };
  EXPECT_ERROR(fv::IndexError, raise(FaultKind::ReadIndex, -7, max_length), "index -7", "position 3",
               "length 281474976710656");
  EXPECT_ERROR(fv::ShapeError, raise(FaultKind::BadLength, -7, operation_code("iota")), "iota", "-7");
  EXPECT_ERROR(fv::ValueError, raise(FaultKind::BadLength, max_length + 1, operation_code("tile")), "tile",
               "2^48");
  EXPECT_ERROR(fv::ShapeError, raise(FaultKind::OffsetFalls, 17, 23), "from 23 to 17");
  EXPECT_ERROR(
      fv::ValueError,
      raise(FaultKind::CastRange, std::bit_cast<Index>(double{300.1f}), cast_code(Type::F32, Type::U8)),
      "300.1 ", "uint8");
}

TEST(Faults, ThatTheHostCanSeeAreThrownAtOnce) {
  EXPECT_ERROR(fv::IndexError, stored<int>(5)[fv::length(stored<int>(7))], "index 7", "length 5");
  EXPECT_ERROR(fv::ValueError, fv::checked_cast<std::int8_t>(fv::Val<int>(128)), "128", "int8");
  EXPECT_ERROR(fv::ValueError, fv::argmax(stored<int>(0)), "argmax", "empty");
  EXPECT_ERROR(fv::IndexError, fv::row(stored<int>(6), 3, 2), "row", "index 2", "2 rows");
}

}  // namespace
