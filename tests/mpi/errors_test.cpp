#include "device/simulator/controls.hpp"
#include "spread.hpp"

namespace fusevec::test {
namespace {

/// Runs `check(call)` for a call of each kind on `x`.
template <class Check>
void each_call(const mpi::Team& team, const Expr<Index>& x, const Check& check) {
  const std::vector<std::function<void()>> calls{[&] { team.sum(x); },
                                                 [&] { team.mean(x); },
                                                 [&] { team.variance(x); },
                                                 [&] { team.min(x); },
                                                 [&] { team.argmax(x); },
                                                 [&] { team.reduce(x, 0, fv::maximum); },
                                                 [&] { team.combine(fv::sum(x), fv::maximum); },
                                                 [&] { team.inclusive_scan(x); },
                                                 [&] { team.exclusive_scan(x, 0); },
                                                 [&] { team.shift(x, 4, 0); },
                                                 [&] { team.gather(x, fv::iota(2)); },
                                                 [&] { team.gather(fv::iota(4), x); },
                                                 [&] { team.sort(x); },
                                                 [&] { team.sort_by_key(x, x); },
                                                 [&] { team.shuffle(x, x); },
                                                 [&] { team.rebalance(x); },
                                                 [&] { team.all_gather(x); },
                                                 [&] { team.together([&] { fv::evaluate(x); }); }};
  for (const auto& call : calls) {
    SCOPED_TRACE(&call - calls.data());
    check(call);
  }
}

/// The last rank goes wrong. The time limit of the run catches a rank that is left waiting.
class Errors : public Spread {
 protected:
  void TearDown() override { EXPECT_EQ(team.sum(fv::iota(4)).get(), 6 * team.size()); }

  Expr<Index> faulty_on_last() const { return table_[Vector<Index>{0, 1, is_last() ? 77 : 2, 3}]; }

  template <class Thrown>
  void throw_on_last(const Thrown& thrown) {
    team.together([&] {
      if (is_last()) throw Thrown(thrown);
    });
  }

 private:
  Vector<Index> table_{3, 1, 2, 0};
};

TEST_F(Errors, AFaultInACall) {
  each_call(team, faulty_on_last(),
            [](const auto& call) { EXPECT_ERROR(fv::IndexError, call(), "index 77", "length 4"); });
}

TEST_F(Errors, WorkThatThrowsLeavesNoFaultBehind) {
  const auto work = [&] {
    fv::evaluate(faulty_on_last());
    throw fv::ValueError("the work's own");
  };
  EXPECT_ERROR(fv::ValueError, team.together(work), "the work's own");
}

TEST_F(Errors, AFaultLeftByEarlierWork) {
  const Vector<Index> sound{3, 1, 2, 0};
  const auto check = [&](const auto& call) {
    fv::evaluate(faulty_on_last());
    EXPECT_ERROR(fv::IndexError, call(), "index 77");
  };
  each_call(team, sound, check);
  check([&] { team.length(sound); });
}

TEST_F(Errors, OutOfMemory) {
  const auto huge = fv::iota(is_last() ? Index{1} << 46 : 4);
  EXPECT_ERROR(fv::OutOfMemory, team.sort(huge), "bytes");
  EXPECT_ERROR(fv::OutOfMemory, team.rebalance(huge), "bytes");
  EXPECT_ERROR(fv::OutOfMemory, team.shift(huge, Index{1} << 45, 0), "bytes");
  EXPECT_ERROR(fv::OutOfMemory, team.together([&] { return fv::evaluate(huge); }), "bytes");
}

TEST_F(Errors, OutOfMemoryForWhatArrives) {
  // Only the last rank asks, and for far more than it can hold.
  const Vector<std::int8_t> wide = fv::zeros<std::int8_t>({1, Index{1} << 22});
  EXPECT_ERROR(fv::OutOfMemory, team.gather(wide, fv::zeros<int>(is_last() ? Index{1} << 18 : 0)), "bytes");
}

TEST_F(Errors, OutOfMemoryAtEachAllocationOfEachCall) {
  if (team.device() != Device::simulator()) GTEST_SKIP() << "only the simulator fails on demand";
  const Vector<Index> x{3, 1, 2, 0};
  each_call(team, x + 0, [&](const auto& call) {
    for (int successes = 0, failures = 1; failures > 0; ++successes) {
      // A new stream has no scratch memory yet, and a trimmed pool must ask the driver for everything.
      const Scope fresh({.stream = Stream(team.device())});
      team.device().trim();
      failures = 0;
      try {
        const device::simulator::FailAllocations failing(is_last() ? successes : 1'000'000);
        call();
      } catch (const OutOfMemory&) {
        failures = 1;
      }
      MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
      EXPECT_EQ(failures % team.size(), 0) << "after " << successes << " allocations";
    }
  });
}

TEST_F(Errors, BadShapes) {
  const auto x = fv::iota(4), y = fv::iota(is_last() ? 5 : 4);
  EXPECT_ERROR(fv::ShapeError, team.dot(x, y), "4", "5");
  EXPECT_ERROR(fv::ShapeError, team.sort_by_key(x, y), "4", "5");
  EXPECT_ERROR(fv::ShapeError, team.shuffle(x, y), "4", "5");
  EXPECT_ERROR(fv::ShapeError, team.together([&] { return x + y; }), "4", "5");
  const auto square = is_last() ? fv::reshape(x, {2, 2}) : x;
  EXPECT_ERROR(fv::ShapeError, team.sort(square), "sort");
  EXPECT_ERROR(fv::ShapeError, team.inclusive_scan(square), "inclusive_scan");
  EXPECT_ERROR(fv::ShapeError, team.length(is_last() ? fv::zeros<Index>(Shape{}) : x), "length", "rank 0");
  if (team.size() == 1) return;
  EXPECT_ERROR(fv::ShapeError, team.all_gather(square), "all_gather", "(2, 2)", "(4");
  EXPECT_ERROR(fv::ShapeError, team.shift(square, 1, 0), "shift", "(2, 2)");
  EXPECT_ERROR(fv::ValueError, team.shift(x, is_last() ? 2 : 1, 0), "by 1", "by 2");
}

TEST_F(Errors, AnIndexOutsideTheWhole) {
  const std::string length = "length " + std::to_string(4 * team.size());
  for (const Index bad : {Index{-1}, Index{4} * team.size()})
    EXPECT_ERROR(fv::IndexError, team.gather(fv::iota(4), Vector<Index>{is_last() ? bad : 0}), length);
}

TEST_F(Errors, AnOperatorThatThrows) {
  const auto op = [&](auto a, auto b) {
    if (is_last()) throw std::domain_error("no such operator");
    return a + b;
  };
  EXPECT_ERROR(std::domain_error, team.combine(fv::Val(1), op), "no such operator");
}

TEST_F(Errors, KeepTheirTypeAndMessage) {
  EXPECT_ERROR(fv::FileError, throw_on_last(fv::FileError("gone")), "gone");
  EXPECT_ERROR(fv::Error, throw_on_last(fv::Error("plain")), "plain");
  EXPECT_ERROR(std::out_of_range, throw_on_last(std::out_of_range("far")), "far");
  EXPECT_ERROR(std::runtime_error, throw_on_last(std::runtime_error("odd")), "odd");
  EXPECT_THROW(throw_on_last(std::bad_alloc()), std::bad_alloc);
  EXPECT_ANY_THROW(throw_on_last(42));
  EXPECT_ERROR(fv::ValueError,
               team.together([&] { throw fv::ValueError("from " + std::to_string(team.rank())); }), "from 0");
}

TEST_F(Errors, TogetherGivesItsResultAndRefusesACollective) {
  EXPECT_EQ(team.together([&] { return team.rank(); }), team.rank());
  EXPECT_ERROR(fv::ValueError, team.together([&] { return is_last() ? team.length(fv::iota(1)) : 0; }),
               "together");
}

// It needs a run of its own.
TEST(Devices, DISABLED_OneRankLacksItsDevice) {
  const mpi::Team team(MPI_COMM_WORLD);
  each_call(team, fv::iota(4), [](const auto& call) { EXPECT_ERROR(fv::DeviceError, call(), "cuda:999"); });
  EXPECT_ERROR(fv::DeviceError, team.all_gather(Vector<int>()), "cuda:999");
}

TEST_F(Errors, BadTeams) {
  EXPECT_ERROR(fv::ValueError, mpi::Team(MPI_COMM_NULL), "null");
  EXPECT_ERROR(fv::ValueError, mpi::Team(MPI_COMM_WORLD, {.message_bytes = is_last() ? 0 : 9}),
               "message_bytes");
}

}  // namespace
}  // namespace fusevec::test
