#include "files/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ops/shapes.hpp"
#include "runtime/block.hpp"
#include "runtime/context.hpp"
#include "support/parallel.hpp"

namespace fusevec::files {
namespace {

using namespace graph;

constexpr Index piece_bytes = 8 << 20;

/// Reads elements from number `first` on, as the library holds them.
void read_piece(const InputFile& file, const StoredArray& array, Index first, std::span<std::byte> to) {
  file.read(array.offset + first * size_of(array.type), to);
  // Kernels count on a bool being 0 or 1.
  if (array.type == Type::Bool)
    std::ranges::transform(to, to.begin(), [](std::byte flag) { return std::byte{flag != std::byte{0}}; });
  if (array.big_endian == (std::endian::native == std::endian::big)) return;
  const int word = size_of(is_complex(array.type) ? part_type(array.type) : array.type);
  for (auto start = to.begin(); start != to.end(); start += word) std::reverse(start, start + word);
}

/// Elements [first, first + count) in the file's order.
Ref load_run(const InputFile& file, const StoredArray& array, Index first, Index count,
             const std::optional<Device>& device) {
  Ref result = detail::allocate(array.type, count, device);
  const Index size = size_of(array.type), bytes = count * size,
              pieces = (bytes + piece_bytes - 1) / piece_bytes;
  if (pieces == 0) return result;
  const runtime::Context context = runtime::current_context(node(result).place);
  const device::MemoryPtr memory = runtime::block_of(node(result)).memory();
  const auto read = [&](Index piece, std::byte* to) {
    const auto length = static_cast<std::size_t>(std::min(piece_bytes, bytes - piece * piece_bytes));
    read_piece(file, array, first + piece * piece_bytes / size, {to, length});
    return length;
  };
  if (context.device.properties().synchronous) {
    support::parallel_for_each(pieces, [&](std::size_t piece) {
      read(static_cast<Index>(piece), memory->address() + piece * piece_bytes);
    });
    return result;
  }
  std::vector<std::byte> staged(std::min(piece_bytes, bytes));
  for (Index piece = 0; piece < pieces; ++piece) {
    const std::size_t length = read(piece, staged.data());
    const std::lock_guard lock(context.stream.mutex());
    context.stream.upload(memory->address() + piece * piece_bytes, staged.data(), length);
  }
  return result;
}

/// Each piece is scattered to its places, in the memory of the result.
Ref load_column_major(const InputFile& file, const StoredArray& array, const Form& form,
                      const std::optional<Device>& device) {
  const Scope fused({.fuse = true});
  const Extents strides = form.strides();
  const Ref places = ops::linear({{form.extents.rbegin(), form.extents.rend()}, form.length},
                                 {strides.rbegin(), strides.rend()});
  Ref result = detail::allocate(array.type, form.length.bound, device);
  const Index step = piece_bytes / size_of(array.type);
  for (Index first = 0; first < form.length.bound; first += step) {
    const Length length{.bound = std::min(step, form.length.bound - first)};
    Ref filled = make_scatter(result, make_view(places, integer_argument(first), integer_literal(1), length),
                              load_run(file, array, first, length.bound, device),
                              make_broadcast(bool_literal(true), length, "load_npy"), ScatterOp::Assign);
    const Ref* destination = &result;
    detail::evaluate({&filled, 1}, {&destination, 1});
    result = std::move(filled);
  }
  return result;
}

}  // namespace

Shape checked_shape(const InputFile& file, const Extents& extents, std::string_view what) {
  if (std::ssize(extents) > Shape::max_rank)
    file.refuse(fmt::format("has {} axes in {}, and the limit is {}", extents.size(), what, Shape::max_rank));
  if (!graph::element_count(extents))
    file.refuse(
        fmt::format("gives {} the shape {}, past the limit of 2^48 elements", what, text_of(extents)));
  return Shape(extents);
}

Ref load_elements(const InputFile& file, const StoredArray& array, std::string_view what,
                  const std::optional<Device>& device) {
  const Form form{array.extents, {.bound = checked_shape(file, array.extents, what).element_count()}};
  file.require(array.offset, form.length.bound * size_of(array.type), what);
  const auto is_long = [](Index extent) { return extent > 1; };
  const bool transposed = array.column_major && std::ranges::count_if(array.extents, is_long) > 1;
  return with_shape(transposed ? load_column_major(file, array, form, device)
                               : load_run(file, array, 0, form.length.bound, device),
                    array.extents);
}

void for_each_piece(const Ref& evaluated, const std::function<void(std::string_view bytes)>& write) {
  const Index size = size_of(type_of(evaluated)), step = piece_bytes / size;
  const Index count = is_array(evaluated) ? detail::size(evaluated) : 1;
  std::string piece;
  // Even no elements are waited for, as that throws their faults.
  for (Index first = 0; first == 0 || first < count; first += step) {
    const Index some = std::min(step, count - first);
    piece.resize(some * size);
    detail::download(some == count ? evaluated : make_buffer_slice(evaluated, first, some), piece.data());
    write(piece);
  }
}

}  // namespace fusevec::files
