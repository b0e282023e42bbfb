#pragma once

// A skeleton is a parallel algorithm with holes, which a kernel's generated struct fills. Each has a folder,
// whose .cuh files state what they call, and a row in table.cpp.

#include <array>
#include <string>
#include <vector>

#include "codegen/writer.hpp"
#include "skeletons/grid.hpp"

namespace fusevec::skeletons {

/// The text that goes before the generated struct, and its function that the kernel calls.
struct Sources {
  std::array<std::string_view, 6> parts;
  std::string_view entry;
};

struct Skeleton {
  std::string_view name;  ///< `explain` prints it for a kernel that scans, walks lines or only stores.
  /// Whether it can run a kernel that has just been lowered.
  bool (*takes)(const Kernel& kernel);
  /// Divides the work into phases, binds what the skeleton itself needs, and sizes the tiles.
  void (*fit)(Kernel& kernel);
  /// The blocks and scratch memory of one launch.
  Grid (*grid)(const Kernel& kernel, const Sizes& sizes);
  /// The members of the generated struct.
  void (*write)(codegen::Writer& writer);
  Sources cuda, cpu;
};

/// Gives the kernel the first skeleton of the table that takes it, and fits it to that.
void fit(Kernel& kernel);

/// The fixed pieces of text that its source starts with. Its switches come first, a `#define` each.
std::vector<std::string_view> library_of(const Kernel& kernel);
/// A whole translation unit, which includes no header.
std::string generate(const Kernel& kernel);

}  // namespace fusevec::skeletons
