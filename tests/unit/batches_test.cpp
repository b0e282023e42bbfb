#include "device/batches.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <set>
#include <thread>

#include "device/cpu/load_loops.hpp"
#include "plan/plan.hpp"
#include "skeletons/skeleton.hpp"
#include "support/files.hpp"
#include "support/passes.hpp"
#include "support/setting.hpp"

namespace {

namespace fv = fusevec;
using fv::device::Batch;
using fv::device::Source;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

constexpr auto cpu = fv::kernel::Target::Language::Cpu;

Source source_of_size(std::size_t size, std::string_view switches = "#define A\n") {
  return {.text = std::string(switches) + std::string(size, ' '), .language = cpu, .library = {switches}};
}

std::vector<const Source*> addresses(const std::vector<Source>& sources) {
  std::vector<const Source*> all(sources.size());
  std::iota(all.begin(), all.end(), sources.data());
  return all;
}

std::vector<Batch> batches(const std::vector<Source>& sources, int threads) {
  return fv::device::batches_of(addresses(sources), threads);
}

TEST(Batches, GiveEachThreadAnEqualShare) {
  const std::vector sources{source_of_size(100), source_of_size(310), source_of_size(100),
                            source_of_size(100)};
  EXPECT_THAT(batches(sources, 1), ElementsAre(Batch{1, 0, 2, 3}));
  EXPECT_THAT(batches(sources, 2), ElementsAre(Batch{1}, Batch{0, 2, 3}));
  EXPECT_THAT(batches(sources, 64), ElementsAre(Batch{1}, Batch{0}, Batch{2}, Batch{3}));
  EXPECT_THAT(batches({}, 2), ElementsAre());
}

TEST(Batches, HaveALimit) {
  const std::vector sources(2 * fv::device::largest_batch + 1, source_of_size(100));
  const auto full = testing::SizeIs(fv::device::largest_batch);
  EXPECT_THAT(batches(sources, 1), ElementsAre(full, full, testing::SizeIs(1)));
}

TEST(Batches, MixNoOptions) {
  for (bool Source::*option : {&Source::is_hurried, &Source::calls_libraries}) {
    std::vector sources(4, source_of_size(100));
    sources[1].*option = sources[3].*option = !(sources[0].*option);
    EXPECT_THAT(batches(sources, 1), UnorderedElementsAre(Batch{0, 2}, Batch{1, 3}));
  }
  EXPECT_THAT(batches({source_of_size(100), source_of_size(100, "#define B\n")}, 1), testing::SizeIs(2));
}

TEST(Batches, LeaveSomeKernelsAlone) {
  for (bool Source::*reason : {&Source::fast_math, &Source::has_user_text, &Source::is_large}) {
    std::vector sources(2, source_of_size(100));
    sources[0].*reason = sources[1].*reason = true;
    EXPECT_THAT(batches(sources, 1), testing::SizeIs(2));
  }
  std::vector sources(2, source_of_size(100));
  sources[0].language = sources[1].language = fv::kernel::Target::Language::Cuda;
  EXPECT_THAT(batches(sources, 1), testing::SizeIs(2));
}

class Batched : public testing::Test {
 protected:
  /// Polynomials of each degree from `first` up to `end`. Their lengths differ, so each has its own kernel.
  static void expect_polynomials(int first, int end) {
    std::vector<fv::Expr<fv::Index>> polynomials;
    std::vector<fv::Index> expected;
    for (int degree = first; degree < end; ++degree) {
      auto x = fv::iota(degree + 1);
      fv::Index last = degree;
      for (int k = 0; k < degree; ++k) x = x * 3 + k, last = last * 3 + k;
      polynomials.push_back(x);
      expected.push_back(last);
    }
    const fv::Scope scope({.device = fv::Device::cpu()});
    const auto results = fv::evaluate(polynomials);
    for (std::size_t k = 0; k < results.size(); ++k) EXPECT_EQ(results[k].to_host().back(), expected[k]);
  }

  fv::support::TemporaryFolder folder;
  fv::test::Setting cache{"FUSEVEC_CACHE_DIR", folder.path()};
};

TEST_F(Batched, KernelsOfAllSkeletonsFitOneUnitAndAreEachCached) {
  const auto x = fv::Vector<float>::uninitialized(1 << 16, fv::Device::cpu());
  const auto keys = fv::Vector<int>::uninitialized(1 << 16, fv::Device::cpu());
  const auto matrix = fv::reshape(x, {256, 256});
  std::vector<Source> sources;
  std::set<std::string_view> skeletons;
  const auto add = [&](const auto&... results) {
    const fv::plan::Plan plan = fv::plan::make_plan(fv::test::signature_for(results...), {}, {});
    for (const fv::plan::Step& step : plan.steps) {
      if (step.kernel() == nullptr) continue;
      skeletons.insert(step.kernel()->skeleton->name);
      sources.push_back({.text = fv::skeletons::generate(*step.kernel()),
                         .language = cpu,
                         .library = fv::skeletons::library_of(*step.kernel())});
    }
  };
  add(fv::exp(x) + fv::Rng(1).uniform<float>(1 << 16));
  add(fv::inclusive_scan(x));
  add(fv::sum(matrix, fv::axis(0)));
  add(fv::sum(matrix, fv::axis(1)));
  add(fv::transpose(matrix));
  add(fv::merge(x, x));
  add(fv::reduce_by_key(keys, x).second);
  add(fv::reduce_segments(x, keys, 0.0F, std::plus<>{}));
  add(fv::group_by(keys).sum(x));
  add(fv::index_of(keys, keys));
  EXPECT_THAT(skeletons, UnorderedElementsAre("map", "reduce", "scan", "columns", "lines", "tiles", "merge",
                                              "keyed reduce", "segmented reduce"));
  std::set<std::string> seen;
  std::erase_if(sources, [&](const Source& source) { return !seen.insert(source.text).second; });

  const fv::Stats before = fv::stats();
  EXPECT_EQ(fv::device::cpu::load_loops(addresses(sources)).size(), sources.size());
  for (const Source& source : sources) fv::device::cpu::load_loops(std::array{&source});
  EXPECT_EQ(fv::stats().compiles - before.compiles, sources.size());
  EXPECT_EQ(fv::stats().disk_hits - before.disk_hits, sources.size());
}

TEST_F(Batched, OnlyTheIntegerKernelsOfALongPlanAreHurriedAndGiveTheSame) {
  const auto script = folder.path() / "compiler", commands = folder.path() / "commands";
  ASSERT_TRUE(fv::support::write_new_file(
      script, "#!/bin/sh\necho \"$@\" >> " + commands.string() + "\nexec g++ \"$@\"\n"));
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  const fv::test::Setting compiler("FUSEVEC_CXX", script);
  const fv::Scope scope({.device = fv::Device::cpu()});
  const auto hurries = [&]<class T>(T, int kernels) {
    std::vector<fv::Expr<T>> scans;
    scans.reserve(kernels);
    for (int k = 0; k < kernels; ++k)
      scans.push_back(fv::inclusive_scan(fv::cast<T>(fv::iota(1000 + k) % 7 * 3 - 9)));
    const auto results = fv::evaluate(scans);
    std::vector<T> expected(1000);
    T total = 0;
    for (int i = 0; i < 1000; ++i) expected[i] = total += static_cast<T>(i % 7 * 3 - 9);
    EXPECT_EQ(results.front().to_host(), expected);
    const std::string given = fv::support::read_file(commands).value_or("");
    EXPECT_THAT(given, testing::HasSubstr("-O3"));
    std::filesystem::remove(commands);
    return given.find(" -O1 ") != std::string::npos;
  };
  const int many = fv::kernel::tuning_cpu.kernels_to_hurry;
  EXPECT_FALSE(hurries(0, many - 1));
  EXPECT_TRUE(hurries(0, many));
  EXPECT_FALSE(hurries(0.0F, many));
}

TEST_F(Batched, ThreadsWithOverlappingPlansCompileEachKernelOnce) {
  const auto before = fv::stats().compiles;
  {
    const std::jthread low([] { expect_polynomials(1, 9); }), high([] { expect_polynomials(5, 13); });
  }
  EXPECT_EQ(fv::stats().compiles - before, 12);
}

}  // namespace
