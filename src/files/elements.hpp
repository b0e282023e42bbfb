#pragma once

// Elements between a file and a device, a piece at a time, so that there is no second copy of them.

#include <functional>

#include "files/input_file.hpp"
#include "graph/form.hpp"

namespace fusevec::files {

struct StoredArray {
  graph::Type type = graph::Type::F32;
  graph::Extents extents;
  Index offset = 0;
  bool big_endian = false;
  bool column_major = false;
};

/// Throws unless the extents make a Shape. `what` names the array.
Shape checked_shape(const InputFile& file, const graph::Extents& extents, std::string_view what);
/// An evaluated array. Its size is checked against the file's before anything is allocated.
graph::Ref load_elements(const InputFile& file, const StoredArray& array, std::string_view what,
                         const std::optional<Device>& device);

/// Hands `write` the bytes of an evaluated array or single value, in order.
void for_each_piece(const graph::Ref& evaluated, const std::function<void(std::string_view bytes)>& write);

}  // namespace fusevec::files
