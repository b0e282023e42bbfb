#include "fusevec/dlpack.hpp"

#include <dlpack/dlpack.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "runtime/device_access.hpp"
#include "runtime/memory.hpp"

namespace fusevec::detail {
namespace {

// kDLBool, which older versions of the header lack.
constexpr std::uint8_t bool_code = 6;

struct Export {
  DLManagedTensor tensor;
  Index length;
  Index stride;
  Ref array;
  Device device;
};

void delete_export(DLManagedTensor* tensor) { delete static_cast<Export*>(tensor->manager_ctx); }

DLDataType dlpack_type(Type type) {
  std::uint8_t code = kDLFloat;
  if (type == Type::Bool) code = bool_code;
  if (type == Type::BF16) code = kDLBfloat;
  if (graph::is_signed(type)) code = kDLInt;
  if (graph::is_unsigned(type)) code = kDLUInt;
  if (graph::is_complex(type)) code = kDLComplex;
  return {code, static_cast<std::uint8_t>(8 * graph::size_of(type)), 1};
}

void check_type(Type wanted, DLDataType given) {
  const auto matches = [&](Type type) {
    const DLDataType known = dlpack_type(type);
    return known.code == given.code && known.bits == given.bits && known.lanes == given.lanes;
  };
  if (matches(wanted)) return;
  const std::string_view name = graph::info(wanted).name;
  for (std::size_t i = 0; i < graph::type_table.size(); ++i) {
    if (!matches(static_cast<Type>(i))) continue;
    throw ValueError(
        fmt::format("from_dlpack: the tensor's type is {0}, not {1}; import it as {0}, then cast",
                    graph::type_table[i].name, name));
  }
  throw ValueError(
      fmt::format("from_dlpack: the tensor's type (code {}, {} bits, {} lanes) "
                  "is no element type of fusevec; convert it to {}",
                  given.code, given.bits, given.lanes, name));
}

Index count_elements(const DLTensor& tensor) {
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    throw ValueError(
        fmt::format("from_dlpack: the tensor has {} dimensions and no valid shape", tensor.ndim));
  }
  const std::span<const Index> shape(tensor.shape, static_cast<std::size_t>(tensor.ndim));
  if (std::any_of(shape.begin(), shape.end(), [](Index extent) { return extent < 0; })) {
    throw ShapeError(
        fmt::format("from_dlpack: the shape ({}) has a negative extent", fmt::join(shape, ", ")));
  }
  if (std::count(shape.begin(), shape.end(), 0) > 0) return 0;

  Index count = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    // The stride of an axis with one element means nothing, and producers differ in it.
    if (tensor.strides != nullptr && shape[axis] > 1 && tensor.strides[axis] != count) {
      throw ValueError(fmt::format(
          "from_dlpack: the shape ({}) with the strides ({}) is not contiguous; export a contiguous copy",
          fmt::join(shape, ", "), fmt::join(tensor.strides, tensor.strides + tensor.ndim, ", ")));
    }
    if (shape[axis] > graph::max_length / count) {
      throw ValueError(fmt::format("from_dlpack: the shape ({}) is past the limit of 2^48 elements",
                                   fmt::join(shape, ", ")));
    }
    count *= shape[axis];
  }
  return count;
}

Device home_of(const DLManagedTensor& tensor) {
  // To others the simulator's memory is the CPU's, but what comes back returns to the simulator.
  if (tensor.deleter == delete_export) return static_cast<const Export*>(tensor.manager_ctx)->device;
  const DLDevice device = tensor.dl_tensor.device;
  // Read as a number, since a newer producer's value may be outside this header's enumeration.
  const auto kind = std::bit_cast<std::array<int, 2>>(tensor.dl_tensor.device)[0];
  if (kind == kDLCPU || kind == kDLCUDAHost) return Device::cpu();
  if (kind == kDLCUDA || kind == kDLCUDAManaged) return Device::cuda(device.device_id);
  throw ValueError(
      fmt::format("from_dlpack: the tensor's device type is {}, "
                  "which is neither the CPU nor CUDA; move it to one of those",
                  kind));
}

}  // namespace

DLManagedTensor* to_dlpack(Ref& evaluated) {
  void* address = mutable_data(evaluated);
  auto* exported = new Export{{}, size(evaluated), 1, evaluated, device_of(evaluated)};
  const std::optional<int> gpu = DeviceAccess::get(exported->device).properties().gpu_index;
  exported->tensor = {.dl_tensor = {.data = address,
                                    .device = {gpu ? kDLCUDA : kDLCPU, gpu.value_or(0)},
                                    .ndim = 1,
                                    .dtype = dlpack_type(graph::type_of(evaluated)),
                                    .shape = &exported->length,
                                    .strides = &exported->stride,
                                    .byte_offset = 0},
                      .manager_ctx = exported,
                      .deleter = delete_export};
  return &exported->tensor;
}

Ref from_dlpack(Type type, DLManagedTensor* tensor) {
  if (tensor == nullptr) throw ValueError("from_dlpack: the tensor is null; pass a DLManagedTensor");
  const DLTensor& view = tensor->dl_tensor;
  check_type(type, view.dtype);
  const Index n = count_elements(view);
  void* address = view.data == nullptr ? nullptr : static_cast<std::byte*>(view.data) + view.byte_offset;
  runtime::check_foreign_memory("from_dlpack", type, address, n);

  device::Device& device = DeviceAccess::get(home_of(*tensor));
  const auto release = [tensor] {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  };
  return runtime::import_buffer(
      type, device.adopt(address, static_cast<std::size_t>(n) * graph::size_of(type), release), n, device);
}

}  // namespace fusevec::detail
