#include "device/simulator/cublas.hpp"

#include <bit>
#include <complex>
#include <cstring>

#include "fusevec/half.hpp"

namespace fusevec::device::simulator {
namespace {

using Api = cuda::CublasApi;

struct Session {
  CublasDevice device;
  Driver::StreamHandle stream = nullptr;
  const std::byte* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  int math_mode = 0;
};

thread_local const CublasDevice* current_device = nullptr;

Session& session(Api::Handle handle) { return *static_cast<Session*>(handle); }

/// A batch of column-major matrices, with the extents that they have after `form`.
struct Matrices {
  const void* start;
  Api::Form form;
  Index rows, columns, leading, step;

  Index place(Index number, Index row, Index column) const {
    return number * step + (form == Api::AsStored ? row + column * leading : column + row * leading);
  }
  bool is_valid() const {
    return (form == Api::AsStored || form == Api::Transposed) && rows >= 0 && columns >= 0 && step >= 0 &&
           leading >= std::max<Index>(1, form == Api::AsStored ? rows : columns);
  }
};

struct Call {
  Matrices a, b, c;
  int batch;
  bool in_tf32;
};

/// TF32 has ten bits of fraction.
float as_tf32(float x) { return std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) & 0xFFFFE000U); }

template <class Factor, class Result>
void multiply(const CublasDevice& device, const Call& call, Result alpha, Result beta) {
  const auto& [a, b, c, batch, in_tf32] = call;
  const auto require = [&](const char* verb, const Matrices& own, std::size_t bytes) {
    if (own.rows == 0 || own.columns == 0 || call.batch == 0) return;
    device.require_valid(verb, static_cast<const std::byte*>(own.start),
                         (own.place(call.batch - 1, own.rows - 1, own.columns - 1) + 1) * bytes);
  };
  require("reads", a, sizeof(Factor)), require("reads", b, sizeof(Factor)),
      require("writes", c, sizeof(Result));
  const auto element = [&](const Matrices& own, Index number, Index row, Index column) {
    const auto value =
        static_cast<Result>(static_cast<const Factor*>(own.start)[own.place(number, row, column)]);
    if constexpr (std::is_same_v<Result, float>) return call.in_tf32 ? as_tf32(value) : value;
    return value;
  };
  for (Index number = 0; number < batch; ++number) {
    for (Index column = 0; column < c.columns; ++column) {
      for (Index row = 0; row < c.rows; ++row) {
        Result total{};
        for (Index k = 0; k < a.columns; ++k)
          total += element(a, number, row, k) * element(b, number, k, column);
        Result& out = static_cast<Result*>(const_cast<void*>(c.start))[c.place(number, row, column)];
        out = beta == Result{} ? alpha * total : alpha * total + beta * out;
      }
    }
  }
}

template <class Factor, class Result = Factor>
Api::Status queue(const Session& own, const Call& call, const void* alpha, const void* beta) {
  const auto is_aligned = [](const Matrices& matrices, std::size_t bytes) {
    return reinterpret_cast<std::uintptr_t>(matrices.start) % bytes == 0;
  };
  if (!is_aligned(call.a, sizeof(Factor)) || !is_aligned(call.b, sizeof(Factor)) ||
      !is_aligned(call.c, sizeof(Result)))
    return Api::InvalidValue;
  std::array<Result, 2> scales;
  std::memcpy(scales.data(), alpha, sizeof(Result));
  std::memcpy(&scales[1], beta, sizeof(Result));
  own.device.submit(own.stream, [own, call, scales] {
    own.device.require_valid("writes", own.workspace, own.workspace_bytes);
    multiply<Factor, Result>(own.device, call, scales[0], scales[1]);
  });
  return Api::Success;
}

Api::Status gemm(Api::Handle handle, Api::Form a_form, Api::Form b_form, int m, int n, int k,
                 const void* alpha, const void* a, Api::Data a_type, int lda, long long a_step, const void* b,
                 Api::Data b_type, int ldb, long long b_step, const void* beta, void* c, Api::Data c_type,
                 int ldc, long long c_step, int batch, Api::Compute compute, int algorithm) {
  const Session& own = session(handle);
  const Call call{{a, a_form, m, k, lda, a_step},
                  {b, b_form, k, n, ldb, b_step},
                  {c, Api::AsStored, m, n, ldc, c_step},
                  batch,
                  compute == Api::Compute32FFastTf32};
  const bool results_overlap = batch > 1 && c_step < Index{ldc} * n;
  if (!call.a.is_valid() || !call.b.is_valid() || !call.c.is_valid() || batch < 0 || results_overlap ||
      alpha == nullptr || beta == nullptr || algorithm != Api::default_algorithm)
    return Api::InvalidValue;
  // The real library would go on, with results that differ from run to run, or lose digits.
  if (own.workspace == nullptr || own.math_mode != Api::disallow_reduced_precision_reduction)
    return Api::InvalidValue;

  const auto is = [&](Api::Data factors, Api::Data result, bool computes) {
    return a_type == factors && b_type == factors && c_type == result && computes;
  };
  const bool in_float = compute == Api::Compute32F, in_double = compute == Api::Compute64F;
  if (is(Api::R16F, Api::R32F, in_float)) return queue<half, float>(own, call, alpha, beta);
  if (is(Api::R16BF, Api::R32F, in_float && own.device.architecture >= 80))
    return queue<bfloat16, float>(own, call, alpha, beta);
  if (is(Api::R32F, Api::R32F, in_float || call.in_tf32)) return queue<float>(own, call, alpha, beta);
  if (is(Api::C32F, Api::C32F, in_float || call.in_tf32))
    return queue<std::complex<float>>(own, call, alpha, beta);
  if (is(Api::R64F, Api::R64F, in_double)) return queue<double>(own, call, alpha, beta);
  if (is(Api::C64F, Api::C64F, in_double)) return queue<std::complex<double>>(own, call, alpha, beta);
  return Api::NotSupported;
}

}  // namespace

cuda::CublasApi stand_in_for_cublas(const CublasDevice& device) {
  current_device = &device;
  return {.create =
              [](Api::Handle* handle) {
                *handle = new Session{*current_device};
                return Api::Success;
              },
          .set_math_mode =
              [](Api::Handle handle, int mode) {
                session(handle).math_mode = mode;
                return Api::Success;
              },
          .set_stream =
              [](Api::Handle handle, Driver::StreamHandle stream) {
                session(handle).stream = stream;
                session(handle).workspace = nullptr;
                return Api::Success;
              },
          .set_workspace =
              [](Api::Handle handle, void* memory, std::size_t bytes) {
                if (reinterpret_cast<std::uintptr_t>(memory) % 256 != 0) return Api::InvalidValue;
                session(handle).workspace = static_cast<const std::byte*>(memory);
                session(handle).workspace_bytes = bytes;
                return Api::Success;
              },
          .gemm = gemm,
          .status_text =
              [](Api::Status status) {
                return status == Api::InvalidValue ? "an argument is invalid" : "the types are not supported";
              }};
}

}  // namespace fusevec::device::simulator
