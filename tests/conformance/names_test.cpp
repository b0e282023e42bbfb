// Generated names meet neither each other nor a user's, however many there are.

#include <regex>
#include <set>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

/// The tuple of `f(0)` to `f(N - 1)`.
template <int N, class F>
auto tuple_of(F f) {
  return [&]<int... I>(std::integer_sequence<int, I...>) { return std::tuple(f(I)...); }
  (std::make_integer_sequence<int, N>{});
}

/// The record whose field k is `x + k`.
template <int N, class T>
auto shifted_copies(const fv::Expr<T>& x) {
  return std::apply([](auto... fields) { return fv::zip(fields...); },
                    tuple_of<N>([&](int k) { return x + k; }));
}

template <int N, class T>
auto shifted_copies(T x) {
  return tuple_of<N>([x](int k) { return x + static_cast<T>(k); });
}

std::set<std::string> matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), std::sregex_token_iterator()};
}

TEST(Names, OfManySumsInOneEvaluation) {
  const fv::Vector<float> x{1, 2, 3};
  const auto sums = fv::evaluate(tuple_of<33>([&](int k) { return fv::sum(x * k); }));
  int k = 0;
  std::apply([&](const auto&... sum) { (expect(is(sum, 6.0F * static_cast<float>(k++))), ...); }, sums);
}

TEST(Names, OfManyFieldsInASort) {
  const fv::Expr<float> x = fv::Vector<float>{3, 1, 2};
  const auto less = [](auto a, auto b) { return get<32>(a) * 2 < get<32>(b) * 2; };
  expect(is(fv::sort(shifted_copies<40>(x), less),
            {shifted_copies<40>(1.0F), shifted_copies<40>(2.0F), shifted_copies<40>(3.0F)}));
}

// A name that is counted from zero, as v0 is, reaches any number in a large enough kernel.
TEST(Names, ThatAreCountedNeverSpellATypeOrAMacro) {
  const fv::Vector<float> x{3, 1, 2};
  const fv::Vector<int> k{0, 2, 1};
  const fv::Function<float(float)> same({"x"}, "return x;");
  const auto halve = [](auto v) {
    return fv::while_loop(
        v, [](auto s) { return s > 1; }, [](auto s) { return s / 2; });
  };
  const fv::Plan plan =
      fv::explain(fv::sum(same(x[k])), fv::filter(fv::inclusive_scan(x), k > 0), fv::map(x, halve),
                  fv::scatter_reduce(x, k, x), fv::merge(x, x), fv::reduce_segments(x, fv::sort(k)),
                  fv::reduce_by_key(k, fv::shift(x, 1, 0)).second);
  std::set<std::string> counted, numbered;
  for (std::size_t i = 0; i < plan.kernel_count(); ++i) {
    const std::string source = plan.source(i);
    const std::size_t generated = source.rfind("struct Arguments");
    if (generated == std::string::npos) continue;  // a radix sort
    counted.merge(matches(source.substr(generated), R"(\b([A-Za-z_]+)0\b)"));
    numbered.merge(
        matches(source.substr(0, generated), R"((?:using|struct|class|#define) ([A-Za-z_]+)\d+\b)"));
  }
  EXPECT_THAT(counted, testing::Contains("field"));
  EXPECT_THAT(numbered, testing::IsSupersetOf({"f", "u", "c"}));
  for (const std::string& stem : counted) EXPECT_FALSE(numbered.contains(stem)) << stem;
}

TEST(Names, InTextMayBeThoseOfGeneratedCode) {
  const fv::Function<float(float, float, float, int)> mix(
      {"f32", "a0", "p0", "field0"}, "const Fused v0{f32 + a0}; return v0.Arguments * p0 + field0;",
      "struct Fused { float Arguments; };");
  const fv::For copy({"arguments", "fault", "a0", "i"}, "launched",
                     "fault[launched] = arguments[launched] + a0 * i;");
  const fv::Vector<float> x{1, 2};
  fv::Vector<float> y = fv::zeros<float>(2);
  copy.launch(2, mix(x, x, x, 1), fv::out(y), 10, 2);
  expect(is(y, {23, 29}));
}

TEST(Names, OfMacrosInTextReachNoOtherCode) {
  const fv::Function<float(fv::Span<const float>, fv::Index)> own(
      {"x", "i"}, "return f32(x[Index(i)]) + M_PI + Span;",
      "#define f32 float\n#define i64 long\n#define Index int\n#define Span 1\n#define p0 0\n"
      "#undef M_PI\n#define M_PI 3\n#undef INT_MAX\n#ifndef __device__\n#define __device__\n#endif");
  const fv::Function<float(float)> other({"x"}, "return x + one();",
                                         "__device__ float one() { return M_PI > 3.1 && INT_MAX > 0; }");
  const fv::Vector<float> x{10, 20};
  expect(is(own(x, fv::cast<Index>(other(own(x, fv::iota(2))) > 24)), {14, 24}),
         is(other(own(x, fv::iota(2))), {15, 25}));
}

TEST(Names, OfFunctionsInTextAreNotTakenOverByTheLibrary) {
  const fv::Function<float(fv::Span<const fv::half>, fv::half)> own(
      {"x", "y"}, "return smaller(x[0], y) + larger(x, x);",
      "__device__ float smaller(float a, float b) { return a + b; }\n"
      "template <class S> __device__ float larger(S a, S b) { return a.size() + b.size(); }");
  expect(is(own(fv::Vector<fv::half>{5}, fv::Vector<fv::half>{1, 7}), {8, 14}));
}

}  // namespace
