#pragma once

#include "files/elements.hpp"

namespace fusevec::files {

struct NpyHeader {
  std::string type;  ///< As `<f4`. Of a structured array, its list of fields.
  bool column_major = false;
  graph::Extents extents;
  Index data_offset = 0;
};

/// Reads versions 1.0 to 3.0.
NpyHeader read_npy_header(const InputFile& file);
/// All that comes before the elements in version 1.0, padded to a multiple of 64 bytes.
std::string npy_header_bytes(std::string_view type, const graph::Extents& extents);

}  // namespace fusevec::files
