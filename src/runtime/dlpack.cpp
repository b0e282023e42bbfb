#include "fusevec/dlpack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <span>

#include "runtime/device_access.hpp"
#include "runtime/dlpack_versioned.hpp"
#include "runtime/foreign_array.hpp"
#include "runtime/memory.hpp"

namespace fusevec::detail {
namespace {

// kDLBool, which older versions of the header lack.
constexpr std::uint8_t bool_code = 6;

constexpr DLPackVersion own_version{1, 0};

/// `Managed` is either kind of tensor.
template <class Managed>
struct Export {
  Managed tensor;
  graph::Extents extents, strides;
  Ref array;
  Device device;
};

template <class Managed>
void delete_export(Managed* tensor) {
  delete static_cast<Export<Managed>*>(tensor->manager_ctx);
}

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

std::span<const Index> extents_of(const DLTensor& tensor) {
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    throw ValueError(
        fmt::format("from_dlpack: the tensor has {} dimensions and no valid shape", tensor.ndim));
  }
  return {tensor.shape, static_cast<std::size_t>(tensor.ndim)};
}

Index count_elements(const DLTensor& tensor) {
  const std::span<const Index> shape = extents_of(tensor);
  if (std::any_of(shape.begin(), shape.end(), [](Index extent) { return extent < 0; })) {
    throw ShapeError(
        fmt::format("from_dlpack: the shape ({}) has a negative extent", fmt::join(shape, ", ")));
  }
  if (std::count(shape.begin(), shape.end(), 0) > 0) return 0;

  Index count = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    // The stride of an axis with one element means nothing, and producers differ in it.
    if (tensor.strides != nullptr && shape[axis] > 1 && tensor.strides[axis] != count) {
      throw ValueError(
          fmt::format("from_dlpack: the shape ({}) with the strides ({}) is not contiguous; pass "
                      "fv::keep_shape, or export a contiguous copy",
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

template <class Managed>
Device home_of(const Managed& tensor) {
  // To others the simulator's memory is the CPU's, but what comes back returns to the simulator.
  if (tensor.deleter == delete_export<Managed>)
    return static_cast<const Export<Managed>*>(tensor.manager_ctx)->device;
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

template <class Managed>
Managed* export_tensor(Ref& evaluated) {
  detail::unshare(evaluated);
  // The receiver may move on to streams of its own, whatever the Scope's was.
  void* address = runtime::expose(evaluated, device::Access::Write, device::Loan::AnyStream);
  const graph::Form form = graph::form_of(evaluated);
  auto* exported = new Export<Managed>{{}, form.extents, form.strides(), evaluated, device_of(evaluated)};
  const std::optional<int> gpu = DeviceAccess::get(exported->device).properties().gpu_index;
  exported->tensor.dl_tensor = {.data = address,
                                .device = {gpu ? kDLCUDA : kDLCPU, gpu.value_or(0)},
                                .ndim = form.rank(),
                                .dtype = dlpack_type(graph::type_of(evaluated)),
                                .shape = exported->extents.data(),
                                .strides = exported->strides.data(),
                                .byte_offset = 0};
  exported->tensor.manager_ctx = exported;
  exported->tensor.deleter = delete_export<Managed>;
  return &exported->tensor;
}

template <class Managed>
Ref import_tensor(Type type, Managed* tensor, bool keeps_shape) {
  const DLTensor& view = tensor->dl_tensor;
  check_type(type, view.dtype);
  const Shape shape = keeps_shape ? Shape(extents_of(view)) : Shape{count_elements(view)};
  const std::span strides(view.strides, keeps_shape && view.strides != nullptr ? view.ndim : 0);
  void* address = view.data == nullptr ? nullptr : static_cast<std::byte*>(view.data) + view.byte_offset;
  const runtime::ForeignArray array("from_dlpack", type, address, shape, strides);

  device::Device& device = DeviceAccess::get(home_of(*tensor));
  // The tensor stays the caller's until nothing can throw.
  const auto taken = std::make_shared<std::atomic<bool>>(false);
  const auto release = [tensor, taken] {
    if (*taken && tensor->deleter != nullptr) tensor->deleter(tensor);
  };
  const std::size_t bytes = static_cast<std::size_t>(array.span) * graph::size_of(type);
  const Ref memory =
      runtime::import_buffer(type, device.adopt(array.lowest, bytes, release), array.span, device);
  Ref result = array.view_of(memory);
  evaluate({&result, 1});
  *taken = true;
  return result;
}

}  // namespace

DLManagedTensor* to_dlpack(Ref& evaluated) { return export_tensor<DLManagedTensor>(evaluated); }

DLManagedTensorVersioned* to_dlpack_versioned(Ref& evaluated) {
  auto* tensor = export_tensor<DLManagedTensorVersioned>(evaluated);
  tensor->version = own_version;
  return tensor;
}

Ref from_dlpack(Type type, DLManagedTensor* tensor, bool keeps_shape) {
  if (tensor == nullptr) throw ValueError("from_dlpack: the tensor is null; pass a DLManagedTensor");
  return import_tensor(type, tensor, keeps_shape);
}

// No flag matters: an import is never written, so it may be read-only.
Ref from_dlpack(Type type, DLManagedTensorVersioned* tensor, bool keeps_shape) {
  if (tensor == nullptr) throw ValueError("from_dlpack: the tensor is null; pass a DLManagedTensorVersioned");
  if (tensor->version.major != own_version.major) {
    throw ValueError(
        fmt::format("from_dlpack: the tensor is of DLPack {}.{}, whose layout is unknown; ask its producer "
                    "for version {}",
                    tensor->version.major, tensor->version.minor, own_version.major));
  }
  return import_tensor(type, tensor, keeps_shape);
}

}  // namespace fusevec::detail
