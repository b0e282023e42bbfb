#include "runtime/memory.hpp"

#include <fmt/core.h>

#include "device/deleters.hpp"
#include "device/registry.hpp"
#include "fusevec/detail/runtime.hpp"
#include "fusevec/errors.hpp"
#include "graph/derivative.hpp"
#include "graph/length.hpp"
#include "graph/view.hpp"
#include "runtime/block.hpp"
#include "runtime/context.hpp"
#include "runtime/device_access.hpp"
#include "runtime/foreign_array.hpp"

namespace fusevec::runtime {
namespace {

using detail::DeviceAccess;
using device::Access;
using device::MemoryPtr;
using graph::Node;
using graph::Ref;
using graph::Type;

std::size_t bytes_of(Type type, Index n) { return static_cast<std::size_t>(n) * graph::size_of(type); }

std::byte* first_element(const Node& buffer, const device::Memory& memory) {
  return memory.address() + bytes_of(buffer.header.type, static_cast<Index>(buffer.bits));
}

// `n` is empty for a single value.
Ref buffer_over(Type type, MemoryPtr memory, std::optional<Index> n, Block::Owner owner,
                const graph::Place* place) {
  const bool aligned = !memory || reinterpret_cast<std::uintptr_t>(memory->address()) % 16 == 0;
  const graph::Length length{.bound = n.value_or(1)};
  return graph::make_buffer(
      type, std::make_shared<Block>(std::move(memory), owner, length.bound), place, n ? &length : nullptr,
      (aligned ? graph::Aligned : 0) | (owner == Block::Owner::Library ? 0 : graph::Movable));
}

// A new Buffer on the current stream of `place`, which `fill(stream, address, bytes)` writes.
template <class Fill>
Ref new_buffer(Type type, std::optional<Index> n, const graph::Place* place, const Fill& fill) {
  const Context context = current_context(place);
  return device::retry_after_deleters([&] {
    const std::lock_guard lock(context.stream.mutex());
    MemoryPtr memory = context.stream.allocate(bytes_of(type, n.value_or(1)));
    fill(context.stream, memory->address(), memory->bytes());
    return buffer_over(type, std::move(memory), n, Block::Owner::Library, &context.device);
  });
}

const graph::Place* place_of(const std::optional<Device>& device) {
  return device ? &DeviceAccess::get(*device) : nullptr;
}

Ref uploaded(Type type, const void* elements, std::optional<Index> n, const std::optional<Device>& device) {
  return new_buffer(type, n, place_of(device), [&](device::Stream& stream, std::byte* to, std::size_t bytes) {
    stream.upload(to, elements, bytes);
  });
}

std::optional<Index> settled_length(const Ref& evaluated) {
  return graph::is_array(evaluated) ? std::optional(settle(evaluated)) : std::nullopt;
}

void read_to_host(const Node& buffer, void* elements, Index n) {
  if (buffer.place == nullptr) return;
  device::Stream& stream = current_context(buffer.place).stream;
  const MemoryPtr memory = block_of(buffer).memory();
  const std::lock_guard lock(stream.mutex());
  const Type type = buffer.header.type;
  stream.read(elements, *memory, bytes_of(type, static_cast<Index>(buffer.bits)), bytes_of(type, n));
}

Index read_length(const Node& buffer) {
  Index length = buffer.storage->known_length;
  if (length < 0) {
    read_to_host(buffer, &length, 1);
    buffer.storage->known_length = length;
  }
  return length;
}

void give_back_capacity(const Node& buffer, Index length) {
  Block& block = block_of(buffer);
  if (block.owner() != Block::Owner::Library || buffer.bits != 0 || buffer.length.bound != block.elements())
    return;
  const MemoryPtr memory = block.memory();
  const std::size_t needed = bytes_of(buffer.header.type, length);
  if (!memory || !device::SpareCapacity::is_worth_moving(memory->bytes(), needed)) return;
  device::Stream& stream = current_context(buffer.place).stream;
  const std::lock_guard lock(stream.mutex());
  stream.shrink(block, needed);
}

bool is_unshared(const Node& buffer) {
  if (buffer.references.load(std::memory_order_acquire) != 1) return false;
  // `use_count` orders nothing, but dropping this copy comes after what the other owners did.
  const std::shared_ptr<graph::Storage> storage = buffer.storage;
  return storage.use_count() == 2 && block_of(buffer).owner() == Block::Owner::Library;
}

// The source is waited for first, because a fault cannot follow the elements to another device. No two
// streams are held at once.
template <class Move>
Ref moved_to(const graph::Place* place, const Node& source, std::optional<Index> n, const Move& move) {
  const MemoryPtr memory = block_of(source).memory();
  read_to_host(source, nullptr, 0);
  return new_buffer(source.header.type, n, place,
                    [&](device::Stream& stream, std::byte* to, std::size_t bytes) {
                      move(stream, to, first_element(source, *memory), bytes);
                    });
}

bool is_gpu(const graph::Place* place) {
  return place != nullptr && DeviceAccess::get(*place).properties().gpu_index;
}

Ref copied_to(const graph::Place* place, const Ref& evaluated) {
  const graph::Node& buffer = graph::node(evaluated);
  const Type type = buffer.header.type;
  const std::optional<Index> n = settled_length(evaluated);

  if (is_gpu(buffer.place) && is_gpu(place)) {
    // The wait keeps the source from being reused during the copy.
    return moved_to(place, buffer, n, [](device::Stream& stream, auto... extent) {
      stream.copy(extent...);
      stream.wait();
    });
  }
  const auto upload = [](device::Stream& stream, auto... extent) { stream.upload(extent...); };
  const graph::Place* cpu = &device::cpu_device();
  if (buffer.place == cpu) return moved_to(place, buffer, n, upload);

  Ref on_host = new_buffer(type, n, cpu, [](device::Stream&, std::byte*, std::size_t) {});
  detail::download(evaluated, block_of(graph::node(on_host)).memory()->address());
  if (place == cpu) return on_host;
  const device::MemoryPtr memory = block_of(graph::node(on_host)).memory();
  return new_buffer(type, n, place, [&](device::Stream& stream, std::byte* to, std::size_t bytes) {
    stream.upload(to, memory->address(), bytes);
  });
}

}  // namespace

// Nobody can order their own work after a default stream, whose handle is private, so that one is waited for.
void* expose(const Ref& evaluated, Access access, device::Loan loan) {
  const Node& buffer = graph::node(evaluated);
  if (buffer.place == nullptr) return nullptr;
  const Context context = current_context(buffer.place);
  const bool scoped = has_scoped_stream(context.device);
  const MemoryPtr memory = block_of(buffer).fixed_memory();
  const std::lock_guard lock(context.stream.mutex());
  context.stream.lend(*memory, access, scoped ? loan : device::Loan::AnyStream);
  if (!scoped) context.stream.wait();
  return first_element(buffer, *memory);
}

Ref import_buffer(Type type, MemoryPtr memory, Index n, const device::Device& device) {
  return buffer_over(type, std::move(memory), n, Block::Owner::Imported, &device);
}

void check_foreign_memory(const char* operation, Type type, const void* pointer, Index n) {
  graph::host_length(n, operation);
  if (n == 0) return;
  if (pointer == nullptr) {
    throw ValueError(fmt::format(
        "{}: the pointer is null, but the length is {}; pass the address of the elements", operation, n));
  }
  const int alignment = graph::size_of(type) / (graph::is_complex(type) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0) {
    throw ValueError(
        fmt::format("{}: the pointer {} is not aligned to the {} bytes that {} needs; copy the data",
                    operation, pointer, alignment, graph::info(type).name));
  }
}

Index settle(const Ref& evaluated_array) {
  const Node& buffer = graph::node(evaluated_array);
  if (!buffer.length.device) return buffer.length.bound;
  const Index length = read_length(graph::node(buffer.length.device));
  give_back_capacity(buffer, length);
  return length;
}

}  // namespace fusevec::runtime

namespace fusevec::detail {

using runtime::Block;

Index size(const Ref& array) {
  if (graph::node(array).header.kind == graph::Kind::Buffer) return runtime::settle(array);
  graph::Length length = graph::length_of(array);
  if (!length.device) return length.bound;
  if (graph::node(length.device).header.kind != graph::Kind::Buffer) {
    length.device = graph::without_derivative(std::move(length.device));
    evaluate({&length.device, 1});
  }
  return runtime::read_length(graph::node(length.device));
}

Device device_of(const Ref& node) {
  return DeviceAccess::handle(runtime::current_device(graph::node(node).place));
}

Ref allocate(Type type, Index n, const std::optional<Device>& device) {
  graph::host_length(n, "Vector::uninitialized");
  return runtime::new_buffer(type, n, runtime::place_of(device),
                             [](device::Stream&, std::byte*, std::size_t) {});
}

Ref upload(Type type, const void* elements, Index n, const std::optional<Device>& device) {
  graph::host_length(n, "Vector");
  return runtime::uploaded(type, elements, n, device);
}

Ref upload_one(Type type, const void* value, const Device& device) {
  return runtime::uploaded(type, value, std::nullopt, device);
}

Ref borrow(Type type, const void* pointer, Index n, const Device& device) {
  runtime::check_foreign_memory("borrow", type, pointer, n);
  device::Device& place = DeviceAccess::get(device);
  device::MemoryPtr memory = place.adopt(const_cast<void*>(pointer), runtime::bytes_of(type, n), nullptr);
  return runtime::buffer_over(type, std::move(memory), n, Block::Owner::Borrowed, &place);
}

Ref borrow(Type type, const void* pointer, const Shape& shape, std::span<const Index> strides,
           const Device& device) {
  const runtime::ForeignArray array("borrow", type, pointer, shape, strides);
  return array.view_of(borrow(type, array.lowest, array.span, device));
}

Ref empty_array(Type type) {
  static const Fields* const arrays = [] {
    auto* made = new Fields;
    for (std::size_t i = 0; i < graph::type_table.size(); ++i) {
      made->push_back(runtime::buffer_over(static_cast<Type>(i), nullptr, 0, Block::Owner::Library, nullptr));
    }
    return made;
  }();
  return (*arrays)[static_cast<std::size_t>(type)];
}

void download(const Ref& evaluated, void* elements) {
  runtime::read_to_host(graph::node(evaluated), elements, runtime::settled_length(evaluated).value_or(1));
}

void unshare(Ref& evaluated) {
  const std::optional<Index> n = runtime::settled_length(evaluated);
  const graph::Node& buffer = graph::node(evaluated);
  if (buffer.place == nullptr) return;
  // What the host knows of a length, its bound and its value, would not hold after a write.
  const bool is_length =
      !n && (buffer.length.bound != graph::max_length || buffer.storage->known_length >= 0);
  if (!is_length && runtime::is_unshared(buffer)) return void(runtime::block_of(buffer).fixed_memory());

  const device::MemoryPtr memory = runtime::block_of(buffer).memory();
  const auto copy = [&](device::Stream& stream, std::byte* to, std::size_t bytes) {
    stream.use(*memory, device::Access::Read);
    stream.copy(to, runtime::first_element(buffer, *memory), bytes);
  };
  evaluated = graph::with_shape_of(runtime::new_buffer(buffer.header.type, n, buffer.place, copy), buffer);
}

void upload_over(const Ref& evaluated, const void* elements) {
  const Index n = runtime::settle(evaluated);
  const graph::Node& buffer = graph::node(evaluated);
  device::Stream& stream = runtime::current_context(buffer.place).stream;
  const device::MemoryPtr memory = runtime::block_of(buffer).memory();
  const std::lock_guard lock(stream.mutex());
  stream.use(*memory, device::Access::Write);
  stream.upload(runtime::first_element(buffer, *memory), elements, runtime::bytes_of(buffer.header.type, n));
}

Ref transfer(const Ref& evaluated, const Device& device) {
  const graph::Place* place = &DeviceAccess::get(device);
  if (graph::node(evaluated).place == place) return evaluated;
  return graph::with_shape_of(runtime::copied_to(place, evaluated), graph::node(evaluated));
}

const void* data(const Ref& evaluated) {
  runtime::settled_length(evaluated);
  return runtime::expose(evaluated, device::Access::Read, device::Loan::ThisStream);
}

void* mutable_data(Ref& evaluated) {
  unshare(evaluated);
  return runtime::expose(evaluated, device::Access::Write, device::Loan::ThisStream);
}

}  // namespace fusevec::detail
