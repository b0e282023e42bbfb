#pragma once

#include "ops/record.hpp"

namespace fusevec::ops {

/// An array seen as rows of one width.
struct Rows {
  Length count;  ///< Zero, with a fault, if the device finds that the rows do not make up the array.
  Ref width;     ///< Positive even then, and with the same fault.
};

Rows rows_of(const Length& length, const Ref& width, std::string_view name);
/// Gives `x` the shape of those rows, if it has elements and the host knows how many rows there are.
bool shape_as_rows(Fields& x, const Rows& rows);

}  // namespace fusevec::ops
