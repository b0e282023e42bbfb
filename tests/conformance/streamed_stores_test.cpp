// The CPU sends results that its cache cannot hold past it. Here no result fits.

#include "device/cpu/loop_kernel.hpp"
#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

class StreamedStores : public testing::Test {
 protected:
  void SetUp() override {
    if (!on_cpu()) GTEST_SKIP() << "only the CPU streams";
  }
  ~StreamedStores() override { cache_bytes() = usual_; }

  static std::atomic<Index>& cache_bytes() { return fusevec::device::cpu::cache_bytes(); }

  std::vector<int> host = whole_numbers<int>(70'001, 0, 99, 1);

 private:
  const Index usual_ = cache_bytes().exchange(0);
};

TEST_F(StreamedStores, OfMapsScansAndFilters) {
  const auto is_small = [](auto value) { return value < 40; };
  sweep({70'001, 16'385, 4'096, 65, 64, 63, 1, 0}, [&](Index n) {
    host.resize(n);
    const auto x = upload(host);
    expect(is(fv::shift(x, 1, 7) + x, table(n, [&](Index i) { return host[i] + (i > 0 ? host[i - 1] : 7); })),
           is(is_small(x), each(is_small, host)),
           is(fv::cast<double>(x), each([](int value) { return 1.0 * value; }, host)));
    expect(is(fv::inclusive_scan(x), scanned(host, std::plus<>{})));
    expect(is(fv::filter(x, is_small), selected(host, each(is_small, host))));
  });
}

TEST_F(StreamedStores, OfRowsAndTransposes) {
  for (const Index width : {300, 1'001}) {
    constexpr Index rows = 48;
    const auto x = fv::reshape(fv::slice(upload(host), 0, rows * width), {rows, width});
    const auto inner = fv::range(1, -1);
    const auto is_inner = [&](Index i) {
      return i / width % (rows - 1) != 0 && i % width % (width - 1) != 0;
    };
    expect(is(fv::update(x, fv::at(inner, inner), x(inner, fv::range(2, fv::none))),
              table(rows * width, [&](Index i) { return host[is_inner(i) ? i + 1 : i]; })));
    expect(is(fv::transpose(x),
              table(rows * width, [&](Index i) { return host[i % rows * width + i / rows]; })));
  }
}

TEST_F(StreamedStores, ChangeNoBitOfASum) {
  const auto results = [&] {
    const auto x = fv::shift(fv::Rng(1).uniform<float>(70'001) * fv::cast<float>(upload(host)), 1, 0);
    const auto [values, total] = fv::evaluate(x, fv::sum(x));
    return std::pair(values.to_host(), total.get());
  };
  const auto streamed = results();
  cache_bytes() = std::numeric_limits<Index>::max();
  EXPECT_TRUE(results() == streamed);
}

TEST_F(StreamedStores, WriteNothingBesideTheirResult) {
  for (const Index offset : {0, 4, 8, 12}) {
    std::vector<int> memory(1'200, -1), expected = memory;
    fv::evaluate_into(memory.data() + offset, 1'001, fv::iota<int>(1'001));
    std::iota(expected.begin() + offset, expected.begin() + offset + 1'001, 0);
    EXPECT_EQ(memory, expected);
  }
}

}  // namespace
