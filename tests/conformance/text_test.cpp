// CUDA C++ as text: Function and For, and what any text can see. Kernels are in text_kernel_test.cpp.

#include <complex>
#include <thread>

#include "support/harness.hpp"

using namespace fv::test;

namespace {

using Complex = std::complex<float>;

// ThrustRTC's Functor

TEST(TextFunction, ServesAsAnyCallable) {
  const fv::Function<bool(int)> is_even({"x"}, "return x % 2 == 0;");
  const fv::Function<int(int, int)> larger({"a", "b"}, "return max(a, b);");
  const fv::Function<bool(int, int)> by_last_digit({"a", "b"}, "return a % 10 < b % 10;");
  const fv::Vector<int> x{13, 42, 7, 50, 28};
  expect(is(is_even(x), {false, true, false, true, true}),
         is(fv::map(x, is_even), {false, true, false, true, true}), is(larger(x, 20), {20, 42, 20, 50, 28}),
         is(fv::count(x, is_even), 3), is(fv::filter(x, is_even), {42, 50, 28}),
         is(fv::reduce(x, 0, larger), 50), is(fv::inclusive_scan(x, larger), {13, 42, 42, 50, 50}),
         is(fv::sort(x, by_last_digit), {50, 42, 13, 7, 28}), is(larger(x[0], 3), 13));
}

TEST(TextFunction, FusesWithItsNeighboursAndOtherFunctions) {
  const fv::Function<float(float)> twice({"x"}, "return helper(x) * FACTOR;",
                                         "#define FACTOR 2\n__device__ float helper(float x) { return x; }");
  const fv::Function<float(float)> next({"FACTOR"}, "return helper(FACTOR);",
                                        "__device__ float helper(float x) { return x + 1; }");
  const auto host = whole_numbers<float>(medium_length(), -9, 9, 1);
  const auto total = fv::sum(next(twice(upload(host) - 1)) + twice(3));
  EXPECT_EQ(fv::explain(total).kernel_count(), 1);
  expect(is(total, std::accumulate(host.begin(), host.end(), 0.F,
                                   [](float sum, float x) { return sum + 2 * x + 5; })));
}

// ThrustRTC's DVCustomVector
TEST(TextFunction, ASpanTakesTheWholeArray) {
  const fv::Function<int(fv::Span<const int>, fv::Index)> wrap({"src", "i"}, "return src[i % src.size()];");
  const fv::Vector<int> src{3, 5, 8};
  expect(
      is(wrap(src, fv::iota(7)), {3, 5, 8, 3, 5, 8, 3}), is(wrap(src * 2, 4), 10),
      is(wrap(fv::filter(src, src > 3), fv::iota(7)), {5, 8, 5, 8, 5, 8, 5}),
      is(fv::tabulate(7, [&](auto i) { return wrap(fv::slice(src, 1, 3), i + 1); }), {8, 5, 8, 5, 8, 5, 8}));
}

TEST(TextFunction, ABadIndexFaultsUnlessItIsDiscarded) {
  const fv::Function<int(fv::Span<const int>, fv::Index)> at({"src", "i"}, "return src[i];");
  const fv::Vector<int> src{3, 5, 8};
  const auto i = fv::iota(4);
  EXPECT_ERROR(fv::IndexError, at(src, i).to_host(), "index 3", "length 3");
  EXPECT_ERROR(fv::IndexError, at(src, i - 1).to_host(), "index -1");
  expect(is(fv::where(i < 3, at(src, i), -1), {3, 5, 8, -1}));
}

TEST(TextFunction, TakesAndGivesShortFloatsAndComplexNumbers) {
  const fv::Function<fv::half(fv::Span<const fv::half>, fv::bfloat16)> scale({"h", "b"},
                                                                             "return h[1] * b + 1;");
  const fv::Function<Complex(Complex)> turn({"z"}, "return z * std::complex<float>(0, 1) + abs(z);");
  const fv::Vector<fv::half> h{fv::half(1.F), fv::half(1.5F)};
  const fv::Vector<fv::bfloat16> b{fv::bfloat16(2.F), fv::bfloat16(-4.F)};
  expect(is(fv::cast<float>(scale(h, b)), {4, -5}));
  EXPECT_EQ(turn(fv::Vector<Complex>{Complex(3, 4)}).to_host(), std::vector{Complex(1, 3)});
}

TEST(TextFunction, AMistakeShowsTheUsersLine) {
  const fv::Function<int(int)> good({"x"}, "return x;");
  const fv::Function<int(int)> bad({"x"}, "int y = x;\nreturn y + missing;\n");
  EXPECT_ERROR(fv::CompileError, bad(good(fv::iota<int>(3))).to_host(), "Function", "line 2 of the body",
               "missing", "2 | return y + missing;");
  const fv::Function<int(int)> silent({"x"}, "x + 1; // return");
  EXPECT_ERROR(fv::CompileError, silent(1).get(), "no return");
}

TEST(TextFunction, RefusesBadNamesAndLengths) {
  using Binary = fv::Function<int(int, int)>;
  EXPECT_ERROR(fv::ValueError, Binary({"a"}, "return a;"), "2 parameters", "1 names");
  EXPECT_ERROR(fv::ValueError, Binary({"a", "b) { evil"}, "return a;"), "b) { evil", "identifier");
  EXPECT_ERROR(fv::ValueError, Binary({"a", "a"}, "return a;"), "twice");
  EXPECT_ERROR(fv::ValueError, Binary({"a", "int"}, "return a;"), "reserved");
  EXPECT_ERROR(fv::ValueError, fv::For({"a"}, "", ""), "identifier");
  EXPECT_ERROR(fv::ShapeError, Binary({"a", "b"}, "return a + b;")(fv::iota<int>(3), fv::iota<int>(4)), "3",
               "4");
}

// ThrustRTC's For, and ILGPU's implicitly grouped kernels

TEST(TextFor, RunsEveryStepAndCompilesOncePerArgumentTypes) {
  const fv::For scale({"in", "out", "k"}, "i", "out[i] += in[i] * k;");
  fv::Vector<float> result{1, 1, 1};
  scale.launch(2U, fv::Vector<int>{4, 5}, fv::out(result), 0.5);
  EXPECT_EQ(result.to_host(), (std::vector<float>{3, 3.5, 1}));

  const Meter meter;
  sweep(lengths(), [&](Index n) {
    const auto host = whole_numbers<float>(n, -99, 99, 2);
    result = fv::Vector<float>(std::vector<float>(n, 1));
    scale.launch(n, upload(host, 1), fv::out(result), static_cast<float>(n % 7));
    EXPECT_EQ(result.to_host(), each([&](float x) { return 1 + x * static_cast<float>(n % 7); }, host));
  });
  EXPECT_LE(meter.new_kernels(), 1);
}

TEST(TextFor, OutUnsharesAndAnInputKeepsTheOldContents) {
  const fv::For reverse({"in", "out"}, "i", "out[i] = in[in.size() - 1 - i];");
  fv::Vector<int> v{1, 2, 3};
  const fv::Vector<int> copy = v;
  reverse.launch(3, v, fv::out(v));
  EXPECT_EQ(v.to_host(), (std::vector{3, 2, 1}));
  EXPECT_EQ(copy.to_host(), (std::vector{1, 2, 3}));

  const int* address = v.data();
  reverse.launch(1, copy * 10, fv::out(v));
  EXPECT_EQ(v.data(), address);
  EXPECT_EQ(v.to_host(), (std::vector{30, 2, 1}));
}

TEST(TextFor, TakesSingleValuesAndLengthsThatStayOnTheDevice) {
  const fv::For add(
      {"kept", "largest", "number", "flag", "total"}, "i",
      "if (i >= kept.size() || !flag) return;\natomicAdd(&total[0], kept[i] * largest + number);");
  const fv::Vector<int> x{1, -2, 3, -4};
  fv::Scalar<Index> total;
  const Meter meter;
  add.launch(4, fv::filter(x, x > 0), fv::max(x), fv::Val<std::int8_t>(100), true, fv::out(total));
  EXPECT_EQ(meter.host_waits(), 0);
  EXPECT_EQ(total.get(), 212);
}

TEST(TextFor, RunsWhereItsVectorsAre) {
  const fv::For copy({"inData", "out"}, "i", "out[i] = inData[i];");
  const fv::Device other = on_cpu() ? fv::Device::simulator() : fv::Device::cpu();
  fv::Vector<Index> there({9, 9}, other);
  copy.launch(2, fv::iota(2), fv::out(there));
  EXPECT_EQ(there.to_host(), (std::vector<Index>{0, 1}));
  EXPECT_ERROR(fv::ValueError, copy.launch(2, fv::Vector<Index>{1, 2}, fv::out(there)), "different devices",
               "inData");
}

TEST(TextFor, ABadIndexReadsZeroWritesNothingAndFaults) {
  const fv::For move({"in", "from", "out", "to"}, "i", "if (i == 5) atomicAdd(&out[to], in[from] + 1);");
  const fv::Vector<int> in{7, 8};
  fv::Vector<int> out{0, 0, 0};
  move.launch(9, in, 2, fv::out(out), 0);
  EXPECT_ERROR(fv::IndexError, fv::synchronize(), "index 2", "position 5", "length 2");
  move.launch(9, in, 0, fv::out(out), -1);
  EXPECT_ERROR(fv::IndexError, fv::synchronize(), "index -1", "length 3");
  move.launch(9, fv::Vector<int>(), 0, fv::out(out), 1);
  EXPECT_ERROR(fv::IndexError, fv::synchronize(), "length 0");
  EXPECT_EQ(out.to_host(), (std::vector{1, 1, 0}));
}

TEST(TextFor, RefusesABadLaunchBeforeAnythingRuns) {
  const fv::For fill({"in", "out"}, "i", "out[i] = in[i];");
  fv::Vector<int> v{1};
  const Meter meter;
  EXPECT_ERROR(fv::ValueError, fill.launch(1, v + 1), "For(in, out)", "2 parameters", "1 arguments");
  EXPECT_ERROR(fv::ShapeError, fill.launch(-1, v + 1, fv::out(v)), "-1");
  EXPECT_ERROR(fv::ValueError, fill.launch(SIZE_MAX, v + 1, fv::out(v)), "2^48");
  fill.launch(0, v + 1, fv::out(v));
  EXPECT_EQ(meter.launches(), 0);
}

std::string mistake(const std::string& body, const std::string& preamble = "") {
  fv::Vector<int> v{1};
  try {
    fv::For({"in", "out"}, "i", body, preamble).launch(1, v, fv::out(v));
  } catch (const fv::CompileError& error) {
    EXPECT_EQ(v.to_host(), std::vector{1});
    EXPECT_LT(std::string(error.what()).size(), 400) << error.what();
    return error.what();
  }
  return "it compiled";
}

TEST(TextFor, AMistakeShowsTheUsersLine) {
  EXPECT_TRUE(
      contains(mistake("\nout[i] = nope;"), {"For", "line 2 of the body", "nope", "2 | out[i] = nope;"}));
  EXPECT_TRUE(contains(mistake("out[i] = 1"), {"line 1", ";", "| out[i] = 1"}));
  EXPECT_TRUE(contains(mistake("in[i] = 1;"), {"in[i] = 1;", "fv::out"}));
  EXPECT_TRUE(contains(mistake("\n\natomicAdd(&in[i], 1);\n"), {"line 3", "fv::out"}));
  EXPECT_TRUE(contains(mistake("out[0.5] = 1;"), {"out[0.5] = 1;"}));
  EXPECT_TRUE(contains(mistake("out[i] = f();", "int f() {\n  return nope;\n}"),
                       {"line 2 of the preamble", "return nope;"}));
  EXPECT_TRUE(contains(mistake("if (i) {\nout[i] = '}';"), {"line 1", "expected '}'"}));
  EXPECT_TRUE(contains(mistake("} void escape() {"), {"closes no"}));
  EXPECT_TRUE(contains(mistake("out[i] = 1'000; /* open"), {"never closed"}));
  EXPECT_TRUE(contains(mistake("", "#include <cmath>"), {"without headers"}));
  EXPECT_TRUE(contains(mistake("out[i] = threadIdx.x;"), {"threadIdx", "fv::Kernel"}));
}

TEST(TextFor, ThreadsShareOne) {
  const fv::For fill({"out", "k"}, "i", "out[i] = k;");
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int k = 0; k < 8; ++k) {
    threads.emplace_back([&, k] {
      auto v = fv::Vector<int>::uninitialized(1000);
      fill.launch(1000, fv::out(v), k);
      EXPECT_EQ(v.to_host(), std::vector(1000, k));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// ILGPU's Atomic, with Exchange and CompareExchange

template <class T>
void check_atomics() {
  const fv::For all({"v", "won"}, "i", R"(
    using T = typename decltype(v)::value_type;
    atomicAdd(&v[0], i % 2);
    atomicSub(&v[1], i % 4 == 0);
    atomicMin(&v[2], 5 + i % 9);
    atomicMax(&v[3], i % 90);
    atomicAdd(&won[0], atomicExch(&v[4], 1) == T(100));
    atomicAdd(&won[1], atomicCAS(&v[5], 100, 2) == T(100));)");
  const auto as_elements = [](const std::vector<float>& numbers) {
    return each([](float x) { return T(x); }, numbers);
  };
  fv::Vector<T> v(as_elements({0, 100, 100, 0, 100, 100}));
  fv::Vector<int> won{0, 0};
  all.launch(200, fv::out(v), fv::out(won));
  EXPECT_TRUE(v.to_host() == as_elements({100, 50, 5, 89, 1, 2})) << typeid(T).name();
  EXPECT_EQ(won.to_host(), (std::vector{1, 1})) << typeid(T).name();
}

TEST(TextAtomics, WorkOnEveryRealType) {
  check_atomics<int>();
  check_atomics<Index>();
  check_atomics<std::uint64_t>();
  check_atomics<std::uint8_t>();
  check_atomics<float>();
  check_atomics<double>();
  check_atomics<fv::half>();
}

TEST(TextAtomics, LoseNothingUnderContention) {
  const fv::For all({"wide", "narrow", "counters", "z"}, "i", R"(
    atomicAdd(wide.data(), i);
    atomicOr(&wide[1], fv::Index(1) << i % 40);
    atomicAnd(&wide[2], ~(fv::Index(1) << i % 40));
    atomicXor(&wide[3], i);
    atomicMin(&wide[4], -i);
    atomicAdd(&narrow[i % 2], 1);
    atomicInc(&counters[0], 999);
    atomicDec(&counters[1], 999);
    atomicAdd(&z[0], std::complex<float>(1, -1));)");
  constexpr Index n = 60'002, mask = (Index{1} << 40) - 1;
  fv::Vector<Index> wide{0, 0, -1, 0, 0};
  fv::Vector<std::int16_t> narrow{0, 0};
  fv::Vector<unsigned> counters{0, 0};
  fv::Vector<Complex> z{Complex()};
  all.launch(n, fv::out(wide), fv::out(narrow), fv::out(counters), fv::out(z));
  EXPECT_EQ(wide.to_host(), (std::vector<Index>{n * (n - 1) / 2, mask, ~mask, 1, 1 - n}));
  EXPECT_EQ(narrow.to_host(), (std::vector<std::int16_t>{n / 2, n / 2}));
  EXPECT_EQ(counters.to_host(), (std::vector<unsigned>{2, 998}));
  EXPECT_EQ(z.to_host()[0], Complex(n, -n));
}

TEST(TextLibrary, HasCudasMathAndPartOfStd) {
  // Each is true. `x` is 4.0f and `k` is 6, which the compiler cannot fold.
  const std::vector<std::string> claims{
      "sizeof(std::int8_t) == 1 && sizeof(std::uint16_t) == 2",
      "sizeof(int32_t) == 4 && sizeof(std::size_t) == 8",
      "sqrtf(x) == 2 && sizeof(sqrt(x)) == 4 && sizeof(std::sqrt(k)) == 8 && close(rsqrtf(x), 0.5)",
      "close(pow(x, 2), 16) && close(std::exp(log(x)), 4) && close(sin(M_PI / k), 0.5) && fma(x, x, k) == 22",
      "min(k, 2LL) == 2 && max(x, k) == 6 && std::max(k, 7) == 7",
      "min(NAN, x) == 4 && std::clamp(k, 0, 3) == 3",
      "abs(-k) == 6 && std::abs(-x / 8) == 0.5f && fminf(x, 1) == 1",
      "ldexpf(x, 2) == 16 && lround(x + 0.5f) == 5",
      "isnan(NAN) && std::isinf(x / 0) && isfinite(x) && signbit(-x) && INFINITY > FLT_MAX && INT_MIN < -k",
      "std::numeric_limits<int>::max() == INT_MAX && std::numeric_limits<std::int64_t>::min() == LLONG_MIN",
      "std::numeric_limits<float>::lowest() == -FLT_MAX && std::numeric_limits<double>::infinity() > DBL_MAX",
      "__popc(k) == 2 && __clz(k) == 29 && __ffs(k) == 2",
      "__brev(k) == 0x60000000 && __umulhi(k, 1u << 31) == 3",
      "__float_as_int(x) == 0x40800000 && __longlong_as_double(__double_as_longlong(x)) == 4",
      "close(__expf(x - 4), 1) && close(__fdividef(x, 2), 2)",
      "__saturatef(x) == 1 && __float2int_rn(x + 0.5f) == 4",
      "sinpif(x) == 0 && cospif(x + 1) == -1 && close(normcdff(x - 4), 0.5) && close(exp10f(x - 3), 10)",
      "make_float4(1, 2, 3, x).w == 4 && make_int2(k, 1).x == 6",
      "make_float3(x, 0, 1).z == 1 && alignof(float4) == 16",
      "fv::half(x + 0.001f) == 4 && __half2float(__float2half(x)) == 4",
      "fv::bfloat16(k) * 2 == 12 && sqrt(h) == 3",
      "z * conj(z) == 25.0 && close(real(z / z), 1)",
      "close(sqrt(z).imag(), 1) && close(std::exp(log(z)).real(), 3)"};
  std::string body;
  for (std::size_t i = 0; i < claims.size(); ++i)
    body += "holds[" + std::to_string(i) + "] = " + claims[i] + ";\n";
  auto holds = fv::Vector<bool>::uninitialized(std::ssize(claims));
  fv::For({"holds", "x", "k", "h", "z"}, "i", body,
          "__device__ bool close(double a, double b) { return fabs(a - b) < 1e-5; }")
      .launch(1, fv::out(holds), 4.F, 6, fv::half(9.F), std::complex<double>(3, 4));
  const std::vector<bool> results = holds.to_host();
  for (std::size_t i = 0; i < claims.size(); ++i) EXPECT_TRUE(results[i]) << claims[i];
}

// ThrustRTC's DVRNG and RNGState

TEST(TextRandom, BitsArePhiloxsFromAnyOffset) {
  const fv::For draw({"out", "seed", "subsequence"}, "i", R"(
    fv::RandomState skipped(seed, subsequence, i), walked(seed, subsequence, 0);
    for (int j = 0; j < i; ++j) walked.bits();
    out[i] = skipped.bits() == walked.bits() ? fv::RandomState(seed, subsequence, i).bits() : 0;)");
  auto out = fv::Vector<std::uint32_t>::uninitialized(11);
  draw.launch(11, fv::out(out), 0, 0);
  const auto words = out.to_host();
  // The published answer for a counter and key of zero.
  EXPECT_THAT(std::vector(words.begin(), words.begin() + 4),
              testing::ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(words, testing::Not(testing::Contains(0)));
  for (const int seed : {0, 1}) {
    draw.launch(11, fv::out(out), seed, 1 - seed);
    EXPECT_NE(out.to_host(), words);
  }
}

TEST(TextRandom, UniformsAndNormalsHaveTheirMoments) {
  const fv::For moments({"sums"}, "i", R"(
    fv::RandomState state(1234, i, 0);
    for (int j = 0; j < 50; ++j) {
      const double draws[] = {state.uniform(), state.uniform<double>(), state.normal(), state.normal<double>()};
      for (int k = 0; k < 4; ++k) {
        atomicAdd(&sums[k], draws[k] / 20000);
        atomicAdd(&sums[k + 4], draws[k] * draws[k] / 20000);
      }
    })");
  fv::Vector<double> sums(std::vector<double>(8));
  moments.launch(400, fv::out(sums));
  using testing::DoubleNear;
  EXPECT_THAT(sums.to_host(),
              testing::ElementsAre(DoubleNear(0.5, 0.01), DoubleNear(0.5, 0.01), DoubleNear(0, 0.03),
                                   DoubleNear(0, 0.03), DoubleNear(1 / 3., 0.01), DoubleNear(1 / 3., 0.01),
                                   DoubleNear(1, 0.04), DoubleNear(1, 0.04)));
}

}  // namespace
