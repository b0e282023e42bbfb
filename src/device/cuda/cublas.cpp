#include "device/cuda/cublas.hpp"

#include <fmt/core.h>

#include <complex>

#include "fusevec/errors.hpp"

namespace fusevec::device::cuda {
namespace {

using graph::Type;

CublasApi::Data data_type(Type type) {
  switch (type) {
    case Type::F16: return CublasApi::R16F;
    case Type::BF16: return CublasApi::R16BF;
    case Type::F32: return CublasApi::R32F;
    case Type::F64: return CublasApi::R64F;
    case Type::C64: return CublasApi::C32F;
    default: return CublasApi::C64F;
  }
}

CublasApi::Form form_of(const graph::ProductLayout::Factor& factor) {
  return factor.transposed != 0 ? CublasApi::Transposed : CublasApi::AsStored;
}

}  // namespace

// The sizes that NVIDIA's manual recommends.
Cublas::Cublas(std::function<CublasApi()> load, const kernel::Target& target)
    : load_(std::move(load)), workspace_bytes_(std::size_t{target.architecture >= 90 ? 32U : 4U} << 20) {}

void Cublas::check(CublasApi::Status status, const char* action) const {
  if (status == CublasApi::Success) return;
  const std::string message =
      fmt::format("matmul: cuBLAS failed to {}: {}", action, api_.status_text(status));
  if (status == CublasApi::AllocationFailed) throw OutOfMemory(message);
  throw DeviceError(message);
}

void Cublas::start() {
  api_ = load_();
  CublasApi::Handle handle = nullptr;
  check(api_.create(&handle), "start");
  check(api_.set_math_mode(handle, CublasApi::disallow_reduced_precision_reduction), "set its precision");
  handle_ = handle;
}

void Cublas::multiply(Driver::StreamHandle stream, const ProductRequest& request,
                      const std::function<MemoryPtr(std::size_t bytes)>& allocate) {
  // Streams that shared cuBLAS's own workspace would get other bits from run to run.
  const MemoryPtr workspace = allocate(workspace_bytes_);
  const std::lock_guard lock(mutex_);
  if (handle_ == nullptr) start();
  // In this order, as a new stream resets the workspace.
  check(api_.set_stream(handle_, stream), "take a stream");
  check(api_.set_workspace(handle_, workspace->address(), workspace_bytes_), "take its workspace");

  // A real scale is the first half of the complex one.
  alignas(16) static constexpr std::complex<float> one_float(1);
  alignas(16) static constexpr std::complex<double> one_double(1), zero;
  const bool doubles = request.type == Type::F64 || request.type == Type::C128;
  const void* one = doubles ? static_cast<const void*>(&one_double) : &one_float;
  const CublasApi::Compute compute = doubles ? CublasApi::Compute64F
                                     : request.fast_math && !graph::is_half(request.type)
                                         ? CublasApi::Compute32FFastTf32
                                         : CublasApi::Compute32F;
  const Type result_type = graph::is_half(request.type) ? Type::F32 : request.type;
  const auto& [rows, depth, columns, groups, batch, left, right] = request.layout;
  const Index bytes = graph::size_of(request.type), each = rows * columns;
  const auto narrow = [](Index value) { return static_cast<int>(value); };
  // A call has one step between its products, so the shorter of the two levels is a loop.
  const bool by_group = groups <= batch;
  const auto step = [&](const graph::ProductLayout::Factor& own) {
    return by_group ? own.batch_step : own.group_step;
  };
  for (Index call = 0; call < std::min(groups, batch); ++call) {
    const Index group = by_group ? call : 0, number = by_group ? 0 : call;
    // A row-major matrix is its transpose to cuBLAS, so the factors trade places.
    check(api_.gemm(handle_, form_of(right), form_of(left), narrow(columns), narrow(rows), narrow(depth), one,
                    request.right + right.start(group, number) * bytes, data_type(request.type),
                    narrow(right.leading), step(right), request.left + left.start(group, number) * bytes,
                    data_type(request.type), narrow(left.leading), step(left), &zero,
                    request.result + (group * batch + number) * each * graph::size_of(result_type),
                    data_type(result_type), narrow(columns), by_group ? each : batch * each,
                    narrow(std::max(groups, batch)), compute, CublasApi::default_algorithm),
          "multiply");
  }
}

}  // namespace fusevec::device::cuda
