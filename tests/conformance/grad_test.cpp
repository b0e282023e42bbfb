// Derivatives at the points where finite differences cannot tell. The fuzzer checks the others.

#include <complex>
#include <future>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using Array = fv::Expr<double>;
using Doubles = fv::Vector<double>;

/// The derivative of the sum of `f`.
template <class F, class... Xs>
auto slopes(F f, Xs... xs) {
  return fv::grad([&](const auto&... own) { return fv::sum(f(own...)); }, xs...);
}

TEST(Grad, GivesTheShapesAndTypesOfItsArguments) {
  const fv::Vector<float> column({1, 2, 3, 4}, {4, 1}), row({10, 20, 30, 40}, {1, 4});
  const auto [value, gradients] =
      fv::value_and_grad([](auto a, auto b, auto scale, auto) { return fv::sum(a * b) * scale; }, column, row,
                         fv::Val(2.0F), Doubles{5, 6});
  const auto& [by_column, by_row, by_scale, by_unused] = gradients;
  EXPECT_EQ(by_column.shape(), column.shape());
  EXPECT_EQ(by_row.shape(), row.shape());
  expect(is(value, 2'000), is(by_column, {200, 200, 200, 200}), is(by_row, {20, 20, 20, 20}),
         is(by_scale, 1'000), is(by_unused, {0, 0}));

  const fv::Vector<fv::half> halves = fv::full(4'096, fv::half(1.0F));
  expect(is(fv::grad([&](auto scale) { return fv::sum(halves * scale); }, fv::Val(fv::half(3.0F))),
            fv::half(4'096.0F)));
}

TEST(Grad, TheSideThatIsDroppedGivesZero) {
  const Doubles x{1, -4, 0};
  expect(is(slopes([](auto v) { return fv::where(v >= 0, v, fv::sqrt(-v)); }, x), {1, -0.25, 1}),
         is(slopes([](auto v) { return fv::filter(fv::sqrt(v), v > 0); }, x), {0.5, 0, 0}),
         is(slopes([](auto v) { return fv::slice(fv::log(v), 0, 1); }, x), {1, 0, 0}),
         is(slopes([](auto v) { return fv::where(v == 0, fv::reverse(fv::sqrt(v)), 0); }, x), {0.5, 0, 0}));

  const double nan = std::nan("");
  const Doubles data(table(200, [&](Index i) { return i < 10 ? nan : 1; }), {20, 10});
  const auto valid = fv::reshape(fv::iota(20) > 0, {20, 1});
  const auto loss = [&](auto w) { return fv::where(valid, fv::matmul(data, w), 0); };
  expect(is(slopes(loss, fv::zeros<double>({10, 10})), std::vector<double>(100, 19)),
         is(slopes(loss, fv::zeros<double>({10, 1})), std::vector<double>(10, 19)));

  const Doubles weights = fv::zeros<double>({10, 10});
  const auto kept_rows = [&](auto w) {
    return fv::filter(fv::matmul(data, w), fv::iota(20) > 0, fv::axis(0));
  };
  const auto squares = [&](auto w) { return fv::where(valid, fv::square(fv::matmul(data, w)), 0); };
  expect(is(slopes(kept_rows, weights), std::vector<double>(100, 19)),
         is(slopes([&](auto w) { return slopes(squares, w); }, weights), std::vector<double>(100, 380)));
  expect(is(slopes([](auto v) { return fv::windows(fv::slice(fv::log(v), 0, 3), 2, fv::axis(0)); },
                   Doubles{1, 1, 1, 0}),
            {1, 2, 1, 0}));
}

TEST(Grad, StaysOnItsArgumentsDeviceAndThread) {
  for (const fv::Device& device : {fv::Device::cpu(), fv::Device::simulator()}) {
    const Doubles x({1, 2}, device);
    EXPECT_EQ(slopes([](auto v) { return v; }, x).device(), device);
    EXPECT_EQ(fv::grad([](auto s) { return s * 2; }, x[0]).device(), device);
  }
  const auto elsewhere = [](auto v) { return std::async([&] { return fv::mod(v, 2.0); }).get(); };
  EXPECT_ERROR(fv::ValueError, slopes(elsewhere, Doubles{4}), "another thread");
}

TEST(Grad, OfManyStepsMovesMemoryInProportion) {
  constexpr Index width = 128;
  const auto stacked = [](Index steps) {
    return slopes(
        [=](auto w) {
          return fv::square(fv::stack(table(steps, [&](Index t) { return Array(w * t); }), fv::axis(0)));
        },
        fv::evaluate(fv::full(width, 1.0)));
  };
  const auto updated = [](Index steps) {
    const auto fill = [=](auto w) {
      Array rows = fv::zeros<double>({steps, width});
      for (Index t = 0; t < steps; ++t) rows = fv::update(rows, fv::at(t), w * w * t);
      return fv::square(rows);
    };
    return slopes(fill, fv::evaluate(fv::full(width, 1.0)));
  };
  const auto sliced = [](Index steps) {
    const auto walk = [=](auto x) {
      const Array squares = x * x;
      Array total = fv::zeros<double>(width);
      for (Index t = 0; t < steps; ++t) total = total + squares(t, fv::every) * t;
      return total;
    };
    return slopes(walk, fv::evaluate(fv::full({steps, width}, 1.0)));
  };
  for (const auto& build : std::array<std::function<Array(Index)>, 3>{stacked, updated, sliced})
    EXPECT_LT(fv::explain(build(400)).bytes_moved(), 12 * fv::explain(build(40)).bytes_moved());
  expect(is(stacked(40), std::vector<double>(width, 2 * 20'540)));
  expect(is(updated(40), std::vector<double>(width, 4 * 20'540)));
  expect(
      is(sliced(40), table(40 * width, [](Index i) { return static_cast<double>(2 * Index{i / width}); })));
}

TEST(Grad, TiesShareEqually) {
  const Doubles ones = fv::full({4, 3}, 1.0), x{2, 2, 1, 3}, tall = fv::full({256, 2}, 1.0);
  const auto column_maxima = [](auto v) { return fv::max(v, fv::axis(0)); };
  expect(is(slopes(column_maxima, ones), std::vector<double>(12, 0.25)),
         is(slopes(column_maxima, tall(fv::range(0, 129))), std::vector<double>(258, 1.0 / 129)),
         is(slopes([](auto v) { return fv::maximum(v, 2); }, x), {0.5, 0.5, 0, 1}),
         is(slopes([](auto v) { return fv::inclusive_scan(v, fv::maximum); }, x), {2, 1, 0, 1}),
         is(slopes(
                [](auto v) {
                  return fv::reduce_segments(v, {0, 3}, 0.0, fv::maximum);
                },
                x),
            {0.5, 0.5, 0, 0}));
}

TEST(Grad, ProductsAreRightWithZeros) {
  const auto product = [](auto v) { return fv::product(v); };
  expect(is(fv::grad(product, Doubles{2, 0, 3}), {0, 6, 0}));
  expect(is(fv::grad(product, Doubles{2, 0, 0}), {0, 0, 0}));
  expect(is(fv::grad([&](auto v) { return fv::grad(product, v)[1]; }, Doubles{2, 0, 0}), {0, 0, 2}));
}

TEST(Grad, PowersAtZero) {
  const auto power = [](auto a, auto b) { return fv::pow(a, b); };
  expect(near(std::get<1>(slopes(power, Doubles{0, 2}, Doubles{1, 1})), {0, 2 * std::log(2.0)}, 1e-15),
         is(std::get<0>(slopes(power, Doubles{0, 0, 0, 1e-320}, Doubles{0, 1, 2, 0})), {0, 1, 0, 0}),
         is(slopes([](auto v) { return fv::pow(v, 0) + fv::pow(v, 1) + fv::pow(v, 2); }, Doubles{0, -3}),
            {1, -5}));
}

TEST(Grad, ComplexPowersAtZero) {
  const Doubles exponents{0, 1, 2, 2.5, 5, 2};
  const auto power = [&](auto v) {
    return fv::real(
        fv::pow(fv::make<std::complex<double>>(v, 0.0), fv::cast<std::complex<double>>(exponents)));
  };
  const Doubles x{0, 0, 0, 0, 0, 3};
  expect(near(slopes(power, x), {0, 1, 0, 0, 0, 6}, 1e-14),
         near(slopes([&](auto v) { return slopes(power, v); }, x), {0, 0, 2, 0, 0, 2}, 1e-14));
  const auto of_exponent = [](auto w) {
    using Complex = std::complex<double>;
    return fv::real(fv::pow(fv::Val<Complex>(Complex(0)), fv::make<Complex>(w, 0.0)));
  };
  expect(is(slopes(of_exponent, Doubles{0.5, 1, 2.5}), {0, 0, 0}));
}

TEST(Grad, ComplexFunctionsOnTheRealAxis) {
  const auto of = [](auto f) {
    return fv::grad([&](auto y) { return fv::imag(f(std::complex(4.0, 0.0) + std::complex(0.0, 1.0) * y)); },
                    fv::Scalar(0.0));
  };
  expect(near(of([](auto z) { return fv::exp(z); }), std::exp(4), 1e-14),
         near(of([](auto z) { return fv::sqrt(z); }), 0.25, 1e-14),
         near(of([](auto z) { return 1.0 / z; }), -1.0 / 16, 1e-14),
         near(of([](auto z) { return fv::sin(z); }), std::cos(4), 1e-14));
}

TEST(Grad, RepeatedReadsAddAndOneRepeatedWriteWins) {
  const Doubles x{1, 2};
  expect(is(slopes(
                [](auto v) {
                  return v[{0, 0}];
                },
                x),
            {2, 0}),
         is(fv::sum(slopes(
                [](auto v) {
                  return fv::scatter(fv::zeros<double>(1), {0, 0}, v);
                },
                x)),
            1));
  EXPECT_ERROR(fv::IndexError, slopes([](auto v) { return v[{0, 5}]; }, x).to_host(), "5");
}

TEST(Grad, NestsAndTreatsCapturesAsConstants) {
  const Doubles x{1, 2};
  const auto square = [](auto v) { return (v - 1) * (v - 1); };
  expect(is(slopes([&](auto v) { return v * x; }, x), {1, 2}),
         is(slopes([](auto v) { return v * fv::stop_gradient(v); }, x), {1, 2}),
         is(slopes([&](auto v) { return slopes(square, v); }, x), {2, 2}),
         is(slopes([](auto v) { return v * slopes([&](auto w) { return v + w; }, v); }, x), {1, 1}),
         is(fv::map(x, [&](auto e) { return fv::grad(square, e); }), {0, 2}),
         is(fv::vjp(square, Doubles{5, 7}, x), {0, 14}));
  EXPECT_ERROR(fv::ShapeError, fv::vjp(square, Doubles{1, 2, 3}, x), "(2) and (3)");
  EXPECT_ERROR(fv::ShapeError, fv::vjp(square, fv::filter(x, x > 1), x).to_host(), "vjp");
  EXPECT_ERROR(fv::ShapeError, fv::grad(square, x), "(2)", "vjp");
}

TEST(Grad, NeverGivesASilentZero) {
  const Doubles x{1, 2};
  const fv::Function<double(double)> text({"x"}, "return x;");
  const auto looped = [](auto v) {
    return fv::fold(0, 2, 0.0, [&](auto total, auto i) { return total + v[i]; });
  };
  EXPECT_ERROR(fv::ValueError, fv::grad(looped, x), "grad", "fold");
  EXPECT_ERROR(fv::ValueError, slopes([&](auto v) { return text(v); }, x), "CUDA text");
  EXPECT_ERROR(
      fv::ValueError,
      slopes([](auto v) { return fv::inclusive_scan(v, [](auto a, auto b) { return a + b + a * b; }); }, x),
      "inclusive_scan", "operator");
  EXPECT_ERROR(fv::ValueError,
               slopes([](auto v) { return fv::bit_cast<double>(fv::bit_cast<Index>(v) + 1); }, x),
               "bit_cast");
  EXPECT_ERROR(fv::ValueError, slopes([](auto v) { return Doubles(v * 2); }, x), "evaluates");
  EXPECT_ERROR(fv::ValueError, slopes([](auto v) { return v * fv::sum(v).get(); }, x), "evaluates");

  const Array earlier = slopes([](auto v) { return v * v; }, x);
  const auto needs_none = [&](auto v) {
    return v * looped(fv::stop_gradient(v)) * fv::cast<double>(fv::lower_bound(v, v)) * Doubles(earlier) *
           fv::filter(v, v > 0).size();
  };
  expect(is(slopes(needs_none, x), {0, 24}));
}

TEST(Grad, FusesLikeAnyExpression) {
  const auto x = fv::Vector<float>::uninitialized({20'000, 50}),
             g = fv::Vector<float>::uninitialized(x.shape());
  EXPECT_EQ(fv::explain(fv::vjp([](auto v) { return fv::softmax(v, fv::axis(1)); }, g, x)).kernel_count(), 1);

  const auto y = fv::Vector<float>::uninitialized(20'000), w = fv::Vector<float>::uninitialized(50);
  const auto loss = [&](auto weights) {
    const auto z = fv::matmul(x, weights);
    return fv::mean(fv::log1p(fv::exp(z)) - y * z);
  };
  const fv::Plan step = fv::explain(w - 0.1F * fv::grad(loss, w));
  EXPECT_LT(step.bytes_moved(), 2.15 * 4 * x.size()) << step;
  EXPECT_EQ(step.host_waits(), 0);
}

TEST(Grad, AStepUpdatesInPlace) {
  fv::Vector<float> w{1, 2};
  const float* before = w.data();
  w -= 0.25F * fv::grad([](auto v) { return fv::sum(v * v); }, w);
  EXPECT_EQ(w.data(), before);
  expect(is(w, {0.5, 1}));
}

// A walk that recursed would overflow the stack, and one that followed each path would never end.
TEST(Grad, TakesALongChainOfSharedValues) {
  const auto chain = [](Array v) {
    for (int step = 0; step < 30'000; ++step) v = v * v + v;
    return v;
  };
  EXPECT_EQ(slopes(chain, Doubles{0, 0}).shape(), fv::Shape({2}));
}

}  // namespace
