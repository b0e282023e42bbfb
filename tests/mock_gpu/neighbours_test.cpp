// What other users of CUDA in the process do: their contexts, captures, pointers, resets and forks.

#include <dlpack/dlpack.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "processes/mock_driver.hpp"
#include "support/forks.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;
using mock::counts;
using testing::ElementsAre;

void use_the_gpu(int gpu) {
  const fv::Scope scope({.stream = fv::Stream(fv::Device::cuda(gpu))});
  fv::Vector<int> v{3, 1, 2};
  EXPECT_THAT(fv::sort(v).to_host(), ElementsAre(1, 2, 3));
  v *= 2;
  v.mutable_data();
  v = {};
  fv::Device::cuda(gpu).trim();
}

TEST(Contexts, TheCallersIsLeftAsFound) {
  std::thread([] {
    use_the_gpu(0);
    EXPECT_EQ(mock::current_context(), nullptr);
    const void* own = mock::push_new_context();
    use_the_gpu(0);
    use_the_gpu(1);
    EXPECT_ERROR(fv::ValueError, fv::borrow(reinterpret_cast<const Index*>(&own), 1, fv::Device::cuda()),
                 "reach");
    EXPECT_EQ(mock::current_context(), own);
    mock::pop_context();
  }).join();
}

TEST(Contexts, AGpusIsLentForAWhile) {
  std::thread([] {
    const void *first = nullptr, *second = nullptr;
    fv::Device::cuda(0).with_context([&] { first = mock::current_context(); });
    fv::Device::cuda(1).with_context([&] { second = mock::current_context(); });
    EXPECT_NE(first, nullptr);
    EXPECT_NE(first, second);
    EXPECT_EQ(mock::current_context(), nullptr);
  }).join();
}

TEST(Capture, AWrappedStreamIsRefusedOnlyMeanwhile) {
  void* handle = mock::create_stream(0);
  const fv::Stream stream = fv::Stream::wrap(fv::Device::cuda(), handle);
  fv::Vector<int> v;
  {
    const fv::Scope scope({.stream = stream});
    v = fv::Vector<int>{3, 1, 2};
    mock::set_capturing(handle, true);
    const int allocations = counts.allocations;
    EXPECT_ERROR(fv::ValueError, fv::Stream::wrap(stream.device(), handle), "captured");
    EXPECT_ERROR(fv::ValueError, v = fv::inclusive_scan(v), "captured", "replayed");
    EXPECT_ERROR(fv::ValueError, fv::Vector<int>::uninitialized(123'456), "captured");
    EXPECT_ERROR(fv::ValueError, fv::For({"v"}, "i", "v[i] = 0;").launch(3, fv::out(v)), "captured");
    EXPECT_ERROR(fv::ValueError, stream.synchronize(), "captured");
    EXPECT_EQ(counts.allocations, allocations);
  }
  EXPECT_ERROR(fv::ValueError, v.to_host(), "captured");
  mock::set_capturing(handle, false);
  EXPECT_THAT(v.to_host(), ElementsAre(3, 1, 2));
}

TEST(Capture, SoIsAStreamOfOursWhoseHandleWasTaken) {
  const fv::Stream stream(fv::Device::cuda());
  const fv::Scope scope({.stream = stream});
  mock::set_capturing(stream.native_handle(), true);
  EXPECT_ERROR(fv::ValueError, fv::evaluate(fv::iota(3)), "captured");
  mock::set_capturing(stream.native_handle(), false);
}

TEST(Capture, EarlierWorkStaysOrderedIfTheStreamIsDroppedMeanwhile) {
  void* handle = mock::create_stream(0);
  fv::Vector<int> v;
  {
    const fv::Scope scope({.stream = fv::Stream::wrap(fv::Device::cuda(), handle)});
    v = fv::Vector<int>{7};
    mock::set_capturing(handle, true);
  }
  mock::set_capturing(handle, false);
  fv::synchronize();
  const int waits = counts.context_waits;
  EXPECT_THAT(v.to_host(), ElementsAre(7));
  EXPECT_EQ(counts.context_waits, waits + 1);
}

TEST(Capture, ATensorThatIsDroppedMeanwhileIsDeletedAfterwards) {
  const fv::Stream stream(fv::Device::cuda());
  const fv::Scope scope({.stream = stream});
  Index length = 3;
  int deleted = 0;
  DLManagedTensor tensor{{mock::allocate(0, 256), {kDLCUDA, 0}, 1, {kDLInt, 32, 1}, &length, nullptr, 0},
                         &deleted,
                         [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  fv::Vector<int> v = fv::from_dlpack<int>(&tensor);
  fv::evaluate(v * 2);
  mock::set_capturing(stream.native_handle(), true);
  v = {};
  mock::set_capturing(stream.native_handle(), false);
  EXPECT_EQ(deleted, 0);
  stream.synchronize();
  EXPECT_EQ(deleted, 1);
}

TEST(Pointers, LentMemoryIsReusedAfterAWaitForTheContext) {
  fv::default_device().trim();
  const int waits = counts.context_waits;
  fv::Vector<int>::uninitialized(5000);
  const int* address = fv::Vector<int>::uninitialized(5000).data();
  EXPECT_EQ(counts.context_waits, waits);
  EXPECT_EQ(fv::Vector<int>::uninitialized(5000).data(), address);
  EXPECT_EQ(counts.context_waits, waits + 1);
}

TEST(TwoGpus, AnothersPointerIsRefusedUnlessItIsMapped) {
  const fv::Device first = fv::Device::cuda(0);
  auto* theirs = static_cast<int*>(mock::allocate(1, 256));
  EXPECT_ERROR(fv::ValueError, fv::borrow(theirs, 3, first), "memory of cuda:1", "cuda:0", "peer access");
  EXPECT_ERROR(fv::ValueError, fv::evaluate_into(theirs, 3, fv::full(3, 1)), "memory of cuda:1");
  Index length = 3;
  DLManagedTensor mislabelled{
      {theirs, {kDLCUDA, 0}, 1, {kDLInt, 32, 1}, &length, nullptr, 0}, nullptr, nullptr};
  EXPECT_ERROR(fv::ValueError, fv::from_dlpack<int>(&mislabelled), "memory of cuda:1");

  EXPECT_EQ(fv::borrow(theirs, 3, fv::Device::cuda(1)).size(), 3);
  EXPECT_EQ(fv::borrow(static_cast<int*>(mock::allocate(1, 256, true)), 3, first).size(), 3);
  mock::set_peer_access(true);
  EXPECT_NO_THROW(fv::borrow(theirs, 3, first));
  mock::set_peer_access(false);
}

TEST(TwoGpus, AnothersStreamIsRefused) {
  EXPECT_ERROR(fv::ValueError, fv::Stream::wrap(fv::Device::cuda(0), mock::create_stream(1)),
               "belongs to cuda:1");
}

TEST(TwoGpus, AVectorMovesInOneCopy) {
  const std::vector<int> host = random_values<int>(3'000'001, 1);
  const fv::Vector<int> v(host);
  const int copies = counts.copies, direct = counts.copies_between_gpus;
  const fv::Vector<int> moved = v.to(fv::Device::cuda(1));
  EXPECT_EQ(counts.copies, copies + 1);
  EXPECT_EQ(counts.copies_between_gpus, direct + 1);
  EXPECT_EQ(moved.device(), fv::Device::cuda(1));
  EXPECT_TRUE(moved.to_host() == host);
}

/// Leaves objects of every kind for the end of the process, some with work queued and some waited for.
const fv::Scalar<Index>& leave_objects_behind() {
  static const fv::Stream wrapped = fv::Stream::wrap(fv::Device::cuda(), mock::create_stream(0));
  static const fv::Vector<int> v{1, 2, 3};
  static const fv::Scalar<Index> total = fv::sum(v);
  const fv::Scope scope({.stream = wrapped});
  static const fv::Vector<int> doubled = v * 2;
  wrapped.synchronize();
  return total;
}

void reset_then_exit(bool used_again) {
  const fv::Scalar<Index>& total = leave_objects_behind();
  mock::reset(0, used_again);
  EXPECT_ERROR(fv::DeviceError, total.get(), "cudaDeviceReset");
  EXPECT_ERROR(fv::DeviceError, (fv::Vector<int>{1, 2}), "cudaDeviceReset");
  EXPECT_ERROR(fv::DeviceError, fv::Stream(fv::Device::cuda()), "cudaDeviceReset");
  EXPECT_THAT(fv::Vector<int>({1, 2}, fv::Device::cuda(1)).to_host(), ElementsAre(1, 2));
  std::exit(testing::Test::HasFailure() ? 1 : 0);
}

TEST(Endings, AResetIsNamedAndTheProcessEndsCleanly) {
  EXPECT_EXIT(reset_then_exit(false), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(reset_then_exit(true), testing::ExitedWithCode(0), "");
}

TEST(Endings, AForkedChildExitsCleanly) {
  const fv::Scalar<Index>& total = leave_objects_behind();
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child == 0) std::exit(0);
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_NO_THROW(total.get());
}

}  // namespace
