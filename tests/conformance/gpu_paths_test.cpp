// Ways that only a GPU's kernels take, each with the inputs at which it hands over to another.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

template <class T>
void check_far_angles(int largest_exponent, T nearest_to_a_pole) {
  std::vector<T> x{105'614,          105'615, 2'147'483'520.0, 2'147'483'648.0, std::numeric_limits<T>::max(),
                   nearest_to_a_pole};
  const std::vector<T> digits = whole_numbers<T>(largest_exponent, 1 << 23, (1 << 24) - 1, 1);
  for (int exponent = 0; exponent < largest_exponent; ++exponent) {
    x.push_back(std::ldexp(digits[exponent], exponent - 23) / (exponent % 2 == 0 ? 3 : -3));
  }
  x.insert(x.end(), {std::numeric_limits<T>::infinity(), std::numeric_limits<T>::quiet_NaN()});
  const auto exact = [&](long double (*f)(long double)) {
    return each([&](T angle) { return static_cast<T>(f(angle)); }, x);
  };
  const double tolerance = 8 * std::numeric_limits<T>::epsilon();
  const fv::Expr<T> angles = upload(x);
  expect(near(fv::sin(angles), exact(sinl), tolerance), near(fv::cos(angles), exact(cosl), tolerance),
         near(fv::tan(angles), exact(tanl), tolerance));
}

TEST(FarAngles, OfEveryMagnitudeAreReducedExactly) {
  check_far_angles<float>(128, std::ldexp(16'367'173.0F, 72));
  check_far_angles<double>(1'024, std::ldexp(6'381'956'970'095'103.0, 797));
}

class KeyedSweep : public testing::Test {
 protected:
  struct Runs {
    fv::Expr<int> keys, values;
    std::vector<int> heads, sums;
  };

  static Runs runs(Index n, Index mean_run) {
    const std::vector<int> keys = random_runs(n, mean_run, 1), values = whole_numbers<int>(n, 0, 99, 2);
    std::vector<Index> offsets = run_offsets(keys);
    const std::vector<int> sums = reduced_segments(values, offsets, 0, std::plus<>{});
    offsets.pop_back();
    return {upload(keys), upload(values), picked(keys, offsets), sums};
  }
};

TEST_F(KeyedSweep, RunsFromOneElementToManyTiles) {
  for (const Index mean_run : {Index{1}, Index{3}, Index{200}, large_length()}) {
    sweep({0, 1, 129, medium_length(), large_length()}, [&](Index n) {
      const Runs made = runs(n, mean_run);
      const auto [keys, sums] = fv::reduce_by_key(made.keys, made.values);
      expect(is(keys + 1, each([](int key) { return key + 1; }, made.heads)),
             is(sums * 2, each([](int sum) { return sum * 2; }, made.sums)));
    });
  }
}

TEST_F(KeyedSweep, WithOtherWorkInTheSamePass) {
  const Runs made = runs(medium_length(), 7);
  const auto [keys, sums] = fv::reduce_by_key(made.keys, made.values);
  const auto doubled = fv::reduce_by_key(made.keys, made.values * 2).second;
  const Index total = std::reduce(made.sums.begin(), made.sums.end());
  expect(is(sums, made.sums), is(doubled, each([](int sum) { return sum * 2; }, made.sums)));
  expect(is(keys, made.heads), is(sums, made.sums), is(fv::sum(made.values), total));
  expect(is(keys + sums, each(std::plus<>{}, made.heads, made.sums)));
}

TEST(LongGrids, OfKeyedReductionsSegmentsAndMerges) {
  const Index n = deep_lengths().back(), runs = (n + 36) / 37;
  const fv::Vector<int> keys = fv::iota<int>(n) / 37, ones = fv::full<int>(n, 1);
  const std::vector<int> sizes =
      table(runs, [&](Index run) { return static_cast<int>(std::min<Index>(37, n - 37 * run)); });
  expect(is(fv::reduce_by_key(keys, ones).second, sizes));
  expect(is(fv::reduce_segments(ones, fv::minimum(fv::iota(runs + 1) * 37, n)), sizes));
  const auto merged = fv::merge(fv::iota<int>(n / 2) * 2, fv::iota<int>(n / 2) * 2 + 1);
  expect(is(fv::count(merged == fv::iota<int>(n / 2 * 2)), n / 2 * 2));
}

TEST(BinsSweep, FloatsInEveryNumberOfCopies) {
  const Index n = large_length();
  sweep({1, 2, 31, 100, 2'048, 2'049, 9'000, n}, [&](Index bins) {
    const std::vector<int> places = whole_numbers<int>(n, 0, bins - 1, 1);
    const std::vector<float> values = whole_numbers<float>(n, -3, 3, 2);
    std::vector<float> sums(bins, 1);
    std::vector<double> largest(bins, -2);
    for (Index i = 0; i < n; ++i) {
      sums[places[i]] += values[i];
      largest[places[i]] = std::max<double>(largest[places[i]], values[i]);
    }
    const auto index = upload(places);
    const auto x = upload(values);
    expect(is(fv::scatter_reduce(fv::full(bins, 1.0F), index, x), sums),
           is(fv::scatter_reduce(fv::full(bins, -2.0), index, fv::cast<double>(x), fv::maximum), largest));
  });
}

TEST(DeferredFaultsSweep, NameTheirPositionInEverySkeleton) {
  const fv::Vector<int> values{5, 6, 7};
  const Index n = large_length();
  sweep({0, 4'099, n - 1}, [&](Index bad) {
    std::vector<int> places(n, 1);
    places[bad] = 44;
    const std::string where = "index 44 at position " + std::to_string(bad) + " ";
    fv::Vector<int> index(places);
    EXPECT_ERROR(fv::IndexError, fv::sum(values[index]).get(), where);
    EXPECT_ERROR(fv::IndexError, fv::inclusive_scan(values[index]).to_host(), where);
    EXPECT_ERROR(fv::IndexError, fv::filter(index, values[index] > 5).to_host(), where);
    EXPECT_ERROR(fv::IndexError, fv::reduce_by_key(index, values[index]).second.to_host(), where);
    EXPECT_ERROR(fv::IndexError, fv::reduce_segments(values[index], n).to_host(), where);
    EXPECT_ERROR(fv::IndexError, fv::bincount(index, 3).to_host(), "44",
                 "position " + std::to_string(bad) + " ");
    EXPECT_ERROR(fv::IndexError, values[fv::inclusive_scan(index, fv::maximum) * (index / 44)].to_host(),
                 where);
    // The result overwrites the indices that the report needs.
    EXPECT_ERROR(fv::IndexError, (index = values[index]).to_host(), where);
  });
}

TEST(WideItemsSweep, SortOneToAThread) {
  using Four = std::tuple<Index, Index, Index, Index>;
  using Wide = std::tuple<Index, Four, Four, Four, Four>;
  const auto by_first = [](auto a, auto b) {
    const auto [key_a, a1, a2, a3, a4] = a;
    const auto [key_b, b1, b2, b3, b4] = b;
    return key_a < key_b;
  };
  const std::vector<Index> keys = whole_numbers<Index>(medium_length(), 0, 99, 1);
  std::vector<Wide> items = table(medium_length(), [&](Index i) {
    const Four four{i, -i, i + 1, 2 * i};
    return Wide{keys[i], four, four, four, four};
  });
  const fv::Vector<Wide> unsorted(items);
  std::stable_sort(items.begin(), items.end(), by_first);
  EXPECT_TRUE(fv::sort(unsorted, by_first).to_host() == items);
}

}  // namespace
