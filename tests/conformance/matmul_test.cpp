// Matrix products. Their elements are small whole numbers, so every order of adding gives the same bits.

#include <complex>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using fv::every, fv::range;

template <class T = float>
fv::Vector<T> numbers(const fv::Shape& shape, Index seed = 1) {
  return {table(shape.element_count(),
                [=](Index i) { return T(static_cast<float>((i * i + seed * i / 3 + seed) % 7)); }),
          shape};
}

/// Both have one batch, and rank 2 or more.
template <class R, class T>
std::vector<R> on_host(const fv::Expr<T>& left, const fv::Expr<T>& right) {
  const Index rows = left.extent(-2), depth = left.extent(-1), columns = right.extent(-1);
  const std::vector<T> a = left.to_host(), b = right.to_host();
  return table(left.size() / depth * columns, [&](Index i) {
    const Index line = i / columns, column = line / rows * depth * columns + i % columns;
    R total{};
    for (Index k = 0; k < depth; ++k)
      total += static_cast<R>(a[line * depth + k]) * static_cast<R>(b[column + k * columns]);
    return total;
  });
}

void expect_product(const fv::Expr<float>& a, const fv::Expr<float>& b, Line line = Line()) {
  expect(is(fv::matmul(a, b), on_host<float>(a, b), line));
}

TEST(Matmul, HasNumPysShapes) {
  const auto shape = [](const fv::Shape& a, const fv::Shape& b) {
    return printed(fv::matmul(fv::zeros<float>(a), fv::zeros<float>(b)).shape());
  };
  EXPECT_EQ(shape({3}, {3}), "()");
  EXPECT_EQ(shape({2, 3}, {3}), "(2)");
  EXPECT_EQ(shape({3}, {5, 3, 4}), "(5, 4)");
  EXPECT_EQ(shape({7, 1, 20, 30}, {5, 30, 40}), "(7, 5, 20, 40)");
  EXPECT_EQ(shape({0, 20, 30}, {30, 40}), "(0, 20, 40)");
  EXPECT_EQ(shape({2, 1, 2, 1, 2, 1, 2, 3}, {2, 1, 2, 1, 2, 3, 2}), "(2, 2, 2, 2, 2, 2, 2, 2)");
  EXPECT_ERROR(fv::ShapeError, shape({2, 3}, {2, 3}), "matmul", "(2, 3) and (2, 3)");
  EXPECT_ERROR(fv::ShapeError, shape({2, 2, 3}, {3, 3, 2}), "(2, 2, 3) and (3, 3, 2)", "broadcast");
  EXPECT_ERROR(fv::ShapeError, shape({}, {1}), "() and (1)");
}

TEST(Matmul, ReadsTransposesAndSlicesWhereTheyLie) {
  const auto big = numbers({140, 150}), other = numbers({150, 140}, 2);
  const fv::Expr<float> a = big(range(3, 104), range(1, 61)), b = other(range(5, 65), range(2, 133));
  const fv::Expr<float> at = fv::transpose(other(range(1, 61), range(7, 108))),
                        bt = fv::transpose(big(range(2, 133), range(0, 60)));
  for (const auto& left : {a, at}) {
    for (const auto& right : {b, bt}) {
      EXPECT_EQ(fv::explain(fv::matmul(left, right)).kernel_count(), 1);
      expect_product(left, right);
    }
  }
  expect_product(big(range(0, 40, 2), range(59, fv::none, -1)), other(range(0, 120, 2), range(0, 90, 3)));
}

TEST(Matmul, BatchesBroadcastWithNoCopy) {
  const auto heads = [](const fv::Expr<float>& x) { return fv::permute(x, {0, 2, 1, 3}); };
  for (const Index samples : {2, 5}) {
    const auto q = heads(numbers({samples, 9, 3, 10})),
               k = fv::transpose(heads(numbers({samples, 11, 3, 10}, 2)));
    EXPECT_EQ(fv::explain(fv::matmul(q, k)).kernel_count(), 1);
    expect_product(q, k);
  }
  const auto stack = numbers({4, 12, 12}), one = numbers({12, 12}, 3);
  const auto repeated = fv::broadcast_to(one, {4, 12, 12});
  EXPECT_EQ(fv::explain(fv::matmul(stack, one), fv::matmul(one, stack), fv::matmul(fv::transpose(stack), one))
                .kernel_count(),
            3);
  expect(is(fv::matmul(stack, one), on_host<float>(stack, repeated)),
         is(fv::matmul(one, stack), on_host<float>(repeated, stack)),
         is(fv::matmul(fv::transpose(stack), one), on_host<float>(fv::transpose(stack), repeated)));

  const auto columns = numbers({4, 12, 1});
  expect(is(fv::matmul(one, columns), on_host<float>(repeated, columns)));

  const auto a = numbers({2, 1, 3, 9, 9}), b = numbers({2, 1, 9, 9}, 2);
  expect(is(fv::matmul(a, b),
            on_host<float>(fv::broadcast_to(a, {2, 2, 3, 9, 9}), fv::broadcast_to(b, {2, 2, 3, 9, 9}))));
  expect(is(fv::matmul(fv::evaluate(fv::full({1, 32, 32}, 1.0F)), fv::full({32, 32, 32}, 1.0F)),
            std::vector<float>(32'768, 32)));
}

TEST(Matmul, VectorsAndTinyMatricesFuse) {
  const auto m = numbers({300, 50}), v = numbers({50}, 2), u = numbers({300}, 3), tiny = numbers({100, 3, 3});
  EXPECT_EQ(fv::explain(fv::tanh(fv::matmul(m * 2, v + 1) + u)).kernel_count(), 1);
  EXPECT_EQ(fv::explain(fv::matmul(v, fv::transpose(m)) + u).kernel_count(), 1);
  EXPECT_EQ(fv::explain(fv::matmul(tiny, tiny) + 1).kernel_count(), 1);
  const auto by_v = on_host<float>(m, fv::reshape(v, {50, 1})),
             by_u = on_host<float>(fv::reshape(u, {1, 300}), m);
  expect(is(fv::matmul(m, v), by_v), is(fv::matmul(v, fv::transpose(m)), by_v), is(fv::matmul(u, m), by_u),
         is(fv::matmul(fv::transpose(m), u), by_u), is(fv::matmul(v, v), {fv::dot(v, v).get()}));
  expect_product(tiny, tiny);
}

TEST(Matmul, ABiasAndAnActivationAreOnePassInPlace) {
  const auto x = numbers({40, 30}), w = numbers({30, 20}), bias = numbers({20});
  const fv::Plan plan = fv::explain(fv::tanh(fv::matmul(x, w) + bias));
  EXPECT_EQ(plan.kernel_count(), 2);
  EXPECT_TRUE(contains(printed(plan), {"matrix product", "matmul(in0, in1)", "in place of"}));
}

template <class T>
class MatmulTypes : public testing::Test {};
using BlasTypes = testing::Types<double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(MatmulTypes, BlasTypes);

TYPED_TEST(MatmulTypes, KeepTheirType) {
  using T = TypeParam;
  T unit = 2;
  if constexpr (ComplexNumber<T>) unit = {1, 2};
  const fv::Vector<T> a(each([&](T x) { return x * unit + T(1); }, numbers<T>({110}).to_host()), {10, 11});
  expect(is(fv::matmul(a, fv::transpose(a)), on_host<T>(a, fv::transpose(a))));
}

TEST(Matmul, SixteenBitFloatsAddInFloatAndIntegersWiden) {
  const auto check = [](auto one) {
    const fv::Vector<decltype(one)> ones = fv::full({4, 4'096}, one);
    const decltype(one) total(4'096.0F);
    expect(is(fv::matmul(ones, fv::transpose(ones)), std::vector(16, total)),
           is(fv::matmul(ones, ones(0, every)), std::vector(4, total)));
  };
  check(fv::half(1.0F));
  check(fv::bfloat16(1.0F));
  const fv::Vector<std::int8_t> a = fv::cast<std::int8_t>(numbers({20, 20}) * 18);
  expect(is(fv::matmul(a, a), on_host<std::int64_t>(a, a)),
         is(fv::matmul(a, numbers({20, 20})), on_host<float>(fv::cast<float>(a), numbers({20, 20}))));
}

TEST(Matmul, RoundsFactorsToTheirCommonTypeOnEveryPath) {
  const fv::Vector<int> odd = fv::full({30, 30}, 2'049);
  const fv::Vector<fv::half> thrice = fv::cast<fv::half>(3 * fv::eye<float>(30));
  expect(is(fv::matmul(odd, thrice)(0, 0), fv::half(6'144.0F)),
         is(fv::matmul(odd(0, every), thrice)(0), fv::half(6'144.0F)));
}

TEST(Matmul, ASmallPartOf16BitFloatsCostsOnlyThatPart) {
  const fv::Expr<fv::half> corner =
      fv::Vector<fv::half>::uninitialized({1'000, 1'000})(range(0, 16), range(0, 16));
  const fv::Plan plan = fv::explain(fv::matmul(corner, corner));
  EXPECT_TRUE(on_cpu() ? plan.bytes_moved() < 100'000 : plan.kernel_count() == 2) << plan;
}

TEST(Matmul, TakesComplexNumbersAlignedAsTheirParts) {
  const fv::Vector<float> parts = fv::full(201, 1.0F);
  const auto z =
      fv::borrow(reinterpret_cast<const std::complex<float>*>(parts.data() + 1), {10, 10}, parts.device());
  expect(is(fv::matmul(z, z), std::vector<std::complex<float>>(100, {0, 20})));
}

TEST(Matmul, UsesNoTf32UnlessAsked) {
  const fv::Vector<float> a = fv::full({256, 256}, 1024.5F);
  expect(is(fv::matmul(a, fv::eye<float>(256)), a.to_host()));
}

TEST(Matmul, AnInnerExtentOfZeroGivesZerosFromADirtyPool) {
  fv::evaluate(fv::full(18, nan32));
  const auto product =
      fv::matmul(fv::Vector<float>::uninitialized({3, 2, 0}), fv::Vector<float>::uninitialized({3, 0, 3}));
  EXPECT_EQ(product.shape(), fv::Shape({3, 2, 3}));
  expect(is(product, std::vector<float>(18, 0)));
}

TEST(Matmul, MayReplaceItsOwnOperand) {
  for (const Index batch : {Index{2}, on_simulator() ? Index{3} : Index{300}}) {
    fv::Vector<float> a = fv::full({batch, 99, 99}, 1.0F);
    a = fv::matmul(a, a);
    expect(is(a, std::vector<float>(batch * 99 * 99, 99)));
  }
}

TEST(Matmul, WaitsForRowsThatDependOnDataAndReportsFaults) {
  const auto a = numbers({30, 20}), b = numbers({20, 20});
  expect_product(fv::filter(a, a(every, 0) > 1, fv::axis(0)), b);
  const fv::Vector<Index> rows{1, 30, 2};
  EXPECT_ERROR(fv::IndexError, fv::matmul(fv::take(a, rows, fv::axis(0)), b).to_host(), "30");
}

}  // namespace
