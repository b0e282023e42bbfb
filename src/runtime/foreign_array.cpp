#include "runtime/foreign_array.hpp"

#include <fmt/core.h>

#include "fusevec/errors.hpp"
#include "runtime/memory.hpp"

namespace fusevec::runtime {

ForeignArray::ForeignArray(const char* operation, graph::Type type, const void* first, const Shape& shape,
                           std::span<const Index> strides)
    : form(graph::host_form({shape.begin(), shape.end()}, operation)),
      layout{form.strides()},
      lowest(const_cast<void*>(first)) {
  if (!strides.empty() && std::ssize(strides) != form.rank()) {
    throw ShapeError(fmt::format("{}: the shape {} needs a stride for each axis, not {}", operation,
                                 text_of(form), graph::text_of(strides)));
  }
  check_foreign_memory(operation, type, first, form.length.bound);
  if (form.length.bound == 0) return;
  span = 1;
  for (int k = 0; k < form.rank(); ++k) {
    // The stride of an axis with one element means nothing, and producers differ in it.
    if (form.extents[k] == 1) continue;
    if (!strides.empty()) layout.strides[k] = strides[k];
    const Index steps = form.extents[k] - 1, room = (graph::max_length - span) / steps;
    if (layout.strides[k] > room || layout.strides[k] < -room) {
      throw ValueError(
          fmt::format("{}: the shape {} with the strides {} spans more than the limit of 2^48 elements; "
                      "strides count elements, not bytes",
                      operation, text_of(form), graph::text_of(strides)));
    }
    span += std::abs(layout.strides[k]) * steps;
    layout.offset += std::max<Index>(0, -layout.strides[k]) * steps;
  }
  lowest = static_cast<std::byte*>(lowest) - layout.offset * graph::size_of(type);
}

}  // namespace fusevec::runtime
