// Memory that belongs to others, or goes to them.

#include "device/simulator/controls.hpp"
#include "runtime/dlpack_versioned.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;
using testing::ElementsAre;

/// A host tensor of another library's, which counts the calls of its deleter.
struct Foreign {
  std::vector<float> values{0, 1, 2, 3, 4, 5};
  std::array<Index, 2> shape{6, 1}, strides{1, 1};
  int deleted = 0;
  DLManagedTensor managed{{values.data(), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape.data(), nullptr, 0},
                          this,
                          [](DLManagedTensor* self) { ++static_cast<Foreign*>(self->manager_ctx)->deleted; }};
  DLTensor& tensor = managed.dl_tensor;

  fv::Vector<float> import() { return fv::from_dlpack<float>(&managed); }
};

class Interop : public testing::Test {
 protected:
  fv::device::simulator::DelayStreams delay;
  fv::Device device = fv::default_device();
};

TEST_F(Interop, BorrowReadsWhenEvaluatedAndIsNeverAliased) {
  fv::Vector<int> owner{1, 2, 3, 4};
  int* pointer = owner.mutable_data();
  const fv::Expr<int> borrowed = fv::borrow(pointer + 1, 3, device);
  const fv::Vector<int> before = borrowed;
  fv::evaluate_into(pointer, 4, fv::full(4, 9));
  EXPECT_THAT(before.to_host(), ElementsAre(2, 3, 4));
  EXPECT_THAT(borrowed.to_host(), ElementsAre(9, 9, 9));
}

TEST_F(Interop, EvaluateIntoActsAsIfTheExpressionFinishedFirst) {
  constexpr Index n = 5000;
  fv::Vector<Index> owner = fv::iota(n + 2);
  Index* pointer = owner.mutable_data();
  fv::evaluate_into(pointer + 1, n, fv::borrow(pointer, n, device) * 2);
  EXPECT_EQ(owner.to_host(), table(n + 2, [](Index i) { return i == 0 || i > n ? i : 2 * (i - 1); }));
}

TEST_F(Interop, BadPointersAndLengthsAreRefused) {
  fv::Vector<int> owner{1, 2, 3, 4};
  int* pointer = owner.mutable_data();
  int* odd = reinterpret_cast<int*>(reinterpret_cast<char*>(pointer) + 1);
  EXPECT_ERROR(fv::ValueError, fv::borrow<int>(nullptr, 3, device), "borrow", "null");
  EXPECT_ERROR(fv::ValueError, fv::borrow(odd, 2, device), "borrow", "aligned");
  EXPECT_ERROR(fv::ShapeError, fv::borrow(pointer, -1, device), "borrow", "-1");
  EXPECT_ERROR(fv::ValueError, fv::evaluate_into(odd, 2, fv::full(2, 9)), "evaluate_into", "aligned");
  EXPECT_ERROR(fv::ShapeError, fv::evaluate_into(pointer, 4, fv::full(3, 9)), "4", "3");
  EXPECT_TRUE(fv::borrow<int>(nullptr, 0, device).to_host().empty());
  EXPECT_THAT(owner.to_host(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Interop, MutableDataCopiesOnlyWhatIsShared) {
  fv::Vector<int> v{1, 2, 3};
  const int* address = v.data();
  EXPECT_EQ(v.mutable_data(), address);
  const fv::Vector<int> tail = fv::slice(v, 1, 3);
  fv::evaluate_into(v.mutable_data(), 3, fv::full(3, 9));
  EXPECT_THAT(v.to_host(), ElementsAre(9, 9, 9));
  EXPECT_THAT(tail.to_host(), ElementsAre(2, 3));
}

TEST_F(Interop, APointerIsReadyForAnyStreamUnlessAScopeChoseOne) {
  const fv::Stream theirs(device);
  const fv::Vector<Index> v = fv::iota(3) * 2;
  const fv::Expr<Index> borrowed = fv::borrow(v.data(), 3, device);
  const fv::Scope scope({.stream = theirs});
  EXPECT_THAT(borrowed.to_host(), ElementsAre(0, 2, 4));
  const Meter meter;
  EXPECT_NE(fv::evaluate(fv::iota(3) * 2).data(), nullptr);
  EXPECT_EQ(meter.host_waits(), 0);
}

TEST_F(Interop, ArraysMoveBetweenAllDevices) {
  const std::vector<int> host = table(3'000'001, [](Index i) { return static_cast<int>(i); });
  const fv::Vector<int> tail = fv::slice(fv::Vector<int>(host), 1, std::ssize(host));
  for (const fv::Device& there : fv::devices()) {
    const fv::Vector<int> moved = tail.to(there);
    EXPECT_EQ(moved.device(), there);
    EXPECT_TRUE(moved.to(device).to_host() == std::vector(host.begin() + 1, host.end())) << there;
    EXPECT_TRUE(fv::Vector<int>().to(there).empty());
  }
}

TEST_F(Interop, AnExportedTensorSharesMemoryAndKeepsItAlive) {
  const Meter meter;
  fv::Vector<float> v{1, 2, 3};
  const float* address = v.data();
  DLManagedTensor* managed = fv::to_dlpack(v);
  const DLTensor& tensor = managed->dl_tensor;
  EXPECT_EQ(tensor.data, address);
  EXPECT_EQ(tensor.device.device_type, device.name().starts_with("cuda") ? kDLCUDA : kDLCPU);
  EXPECT_EQ(std::tuple(tensor.ndim, tensor.shape[0], tensor.strides[0], tensor.byte_offset),
            std::tuple(1, 3, 1, 0U));
  EXPECT_EQ(std::tuple(tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes),
            std::tuple(kDLFloat, 32, 1));

  v *= 2;
  v = {};
  fv::Vector<float> back = fv::from_dlpack<float>(managed);
  EXPECT_EQ(back.device(), device);
  EXPECT_EQ(back.data(), address);
  EXPECT_THAT(back.to_host(), ElementsAre(1, 2, 3));
  back = {};
  fv::synchronize();
  EXPECT_EQ(meter.bytes_live(), 0);
}

TEST_F(Interop, AReceiversWritesDoNotReachACopy) {
  fv::Vector<int> v{1, 2, 3};
  const fv::Vector<int> copy = v;
  DLManagedTensor* managed = fv::to_dlpack(v);
  fv::evaluate_into(static_cast<int*>(managed->dl_tensor.data), 3, fv::full(3, 9));
  EXPECT_THAT(v.to_host(), ElementsAre(9, 9, 9));
  EXPECT_THAT(copy.to_host(), ElementsAre(1, 2, 3));
  managed->deleter(managed);
}

template <class T>
void expect_dlpack_code(int code) {
  DLManagedTensor* managed = fv::to_dlpack(fv::Vector<T>::uninitialized(2));
  EXPECT_EQ(managed->dl_tensor.dtype.code, code);
  EXPECT_EQ(managed->dl_tensor.dtype.bits, 8 * sizeof(T));
  EXPECT_EQ(fv::from_dlpack<T>(managed).size(), 2);
}

TEST_F(Interop, EachKindOfElementHasItsCode) {
  expect_dlpack_code<bool>(6);
  expect_dlpack_code<std::int8_t>(kDLInt);
  expect_dlpack_code<std::uint64_t>(kDLUInt);
  expect_dlpack_code<fv::half>(kDLFloat);
  expect_dlpack_code<fv::bfloat16>(kDLBfloat);
  expect_dlpack_code<std::complex<double>>(kDLComplex);
}

TEST_F(Interop, EmptyAndFilteredArraysAreExportedWithTheirLengths) {
  EXPECT_TRUE(fv::from_dlpack<int>(fv::to_dlpack(fv::Vector<int>())).empty());
  const fv::Vector<Index> x = fv::iota(3000);
  EXPECT_THAT(fv::from_dlpack<Index>(fv::to_dlpack(fv::filter(x, x < 3))).to_host(), ElementsAre(0, 1, 2));
}

TEST_F(Interop, AnImportIsNeverWrittenAndIsDeletedOnce) {
  Foreign foreign;
  foreign.tensor.byte_offset = sizeof(float);
  foreign.shape[0] = 3;
  fv::Vector<float> v = foreign.import();
  EXPECT_EQ(v.data(), &foreign.values[1]);
  EXPECT_EQ(foreign.deleted, 0);
  v *= 2;
  EXPECT_THAT(v.to_host(), ElementsAre(2, 4, 6));
  EXPECT_EQ(foreign.deleted, 1);
  foreign.import().mutable_data()[0] = -1;
  EXPECT_THAT(foreign.values, ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(Interop, AVersionedExportIsWritableAndComesBack) {
  fv::Vector<int> v{1, 2, 3};
  DLManagedTensorVersioned* managed = fv::to_dlpack_versioned(v);
  EXPECT_EQ(std::tuple(managed->version.major, managed->flags), std::tuple(1U, 0U));
  EXPECT_EQ(managed->dl_tensor.data, v.data());
  const fv::Vector<int> back = fv::from_dlpack<int>(managed);
  EXPECT_EQ(back.device(), device);
  EXPECT_THAT(back.to_host(), ElementsAre(1, 2, 3));
  EXPECT_THAT(fv::from_dlpack<int>(fv::to_dlpack_versioned(v * 2)).to_host(), ElementsAre(2, 4, 6));
}

TEST_F(Interop, AReadOnlyTensorIsImportedButNotAnUnknownVersion) {
  static_assert(offsetof(DLManagedTensorVersioned, flags) == 24 &&
                offsetof(DLManagedTensorVersioned, dl_tensor) == 32);
  constexpr std::uint64_t read_only = 1;
  Foreign foreign;
  const auto deleter = [](DLManagedTensorVersioned* self) {
    ++static_cast<Foreign*>(self->manager_ctx)->deleted;
  };
  DLManagedTensorVersioned managed{{2, 0}, &foreign, deleter, read_only, foreign.tensor};
  EXPECT_ERROR(fv::ValueError, fv::from_dlpack<float>(&managed), "DLPack 2.0", "version 1");
  EXPECT_ERROR(fv::ValueError, fv::from_dlpack<float>(decltype (&managed)()), "null");
  managed.version = {1, 7};
  EXPECT_ERROR(fv::ValueError, fv::from_dlpack<int>(&managed), "float", "int32");
  EXPECT_EQ(foreign.deleted, 0);

  fv::Vector<float> v = fv::from_dlpack<float>(&managed);
  EXPECT_EQ(v.data(), foreign.values.data());
  DLManagedTensorVersioned* writable = fv::to_dlpack_versioned(v);
  EXPECT_NE(writable->dl_tensor.data, foreign.values.data());
  writable->deleter(writable);
  EXPECT_EQ(foreign.deleted, 1);
}

TEST_F(Interop, AContiguousMatrixIsFlattened) {
  Foreign foreign;
  foreign.tensor.ndim = 2;
  foreign.tensor.strides = foreign.strides.data();
  foreign.managed.deleter = nullptr;
  foreign.strides = {1, 999};
  EXPECT_EQ(foreign.import().size(), 6);
  foreign.shape = {2, 3};
  foreign.strides = {3, 1};
  EXPECT_EQ(foreign.import().to_host(), foreign.values);
}

TEST_F(Interop, ATensorKeepsItsShapeBothWays) {
  const fv::Vector<int> v({1, 2, 3, 4, 5, 6}, {2, 3});
  DLManagedTensor* managed = fv::to_dlpack(fv::transpose(v));
  const DLTensor& tensor = managed->dl_tensor;
  EXPECT_THAT(std::vector(tensor.shape, tensor.shape + tensor.ndim), ElementsAre(3, 2));
  EXPECT_THAT(std::vector(tensor.strides, tensor.strides + tensor.ndim), ElementsAre(2, 1));
  const void* address = tensor.data;
  const fv::Vector<int> back = fv::from_dlpack<int>(managed, fv::keep_shape);
  EXPECT_EQ(back.shape(), (fv::Shape{3, 2}));
  EXPECT_EQ(back.data(), address);
  EXPECT_EQ(fv::from_dlpack<int>(fv::to_dlpack_versioned(fv::max(v, fv::axis(0, 1))), fv::keep_shape)().get(),
            6);
}

TEST_F(Interop, ATensorThatIsNotRowMajorIsCopiedAndReleased) {
  Foreign foreign;
  foreign.tensor.ndim = 2;
  foreign.tensor.strides = foreign.strides.data();
  foreign.tensor.byte_offset = sizeof(float);
  foreign.shape = {2, 3};
  foreign.strides = {-1, 2};
  const fv::Vector<float> copy = fv::from_dlpack<float>(&foreign.managed, fv::keep_shape);
  EXPECT_THAT(copy.to_host(), ElementsAre(1, 3, 5, 0, 2, 4));
  EXPECT_EQ(copy.shape(), (fv::Shape{2, 3}));
  EXPECT_EQ(foreign.deleted, 1);
}

TEST_F(Interop, AWrongTensorIsRefusedAndStaysTheCallers) {
  const auto import_changed = [](const std::function<void(Foreign&)>& change) {
    Foreign foreign;
    change(foreign);
    try {
      foreign.import();
    } catch (const fv::Error&) {
      EXPECT_EQ(foreign.deleted, 0);
      throw;
    }
  };
  const auto stride_two = [](Foreign& f) {
    f.strides[0] = 2;
    f.tensor.strides = f.strides.data();
  };
  EXPECT_ERROR(fv::ValueError, fv::from_dlpack<float>(nullptr), "null");
  EXPECT_ERROR(fv::ValueError, import_changed([](Foreign& f) { f.tensor.dtype.code = kDLInt; }), "int32",
               "float");
  EXPECT_ERROR(fv::ValueError, import_changed([](Foreign& f) { f.tensor.dtype.lanes = 4; }), "4 lanes");
  EXPECT_ERROR(fv::ValueError, import_changed([](Foreign& f) { f.tensor.device.device_type = kDLMetal; }),
               "device");
  EXPECT_ERROR(fv::ValueError, import_changed(stride_two), "strides (2)", "contiguous");
  EXPECT_ERROR(fv::ValueError, import_changed([](Foreign& f) { f.tensor.byte_offset = 1; }), "aligned");
  EXPECT_ERROR(fv::ValueError, import_changed([](Foreign& f) { f.shape[0] = Index{1} << 60; }), "2^48");
  EXPECT_ERROR(fv::ShapeError, import_changed([](Foreign& f) { f.shape[0] = -6; }), "-6");
}

}  // namespace
