#pragma once

#include "graph/view.hpp"

namespace fusevec::runtime {

/// Someone else's strided array, as the memory that it spans and a view of that.
struct ForeignArray {
  /// Without strides it is in row-major order. Throws an error that names `operation`.
  ForeignArray(const char* operation, graph::Type type, const void* first, const Shape& shape,
               std::span<const Index> strides);

  /// `memory` is the Buffer of `span` elements from `lowest` on.
  graph::Ref view_of(graph::Ref memory) const {
    return graph::make_strided(std::move(memory), layout, form, "strided");
  }

  graph::Form form;
  graph::Strided layout;
  void* lowest;
  Index span = 0;
};

}  // namespace fusevec::runtime
