// Arrays above rank 1, as NumPy prints them.

#include "fusevec/print.hpp"

#include <algorithm>
#include <sstream>

namespace fusevec::detail {
namespace {

constexpr Index most_printed = 1'000;
constexpr Index edge = 3;

bool is_abbreviated(const Shape& shape, int axis) {
  return shape.element_count() > most_printed && shape[axis] > 2 * edge;
}
Index shown_extent(const Shape& shape, int axis) {
  return is_abbreviated(shape, axis) ? 2 * edge : shape[axis];
}

class Rows {
 public:
  Rows(const Shape& shape, const std::vector<std::string>& cells) : shape_(shape), next_(cells.begin()) {
    for (const std::string& cell : cells) width_ = std::max(width_, cell.size());
  }

  std::string text(int axis) {
    if (axis == shape_.rank()) {
      const std::string& cell = *next_++;
      return std::string(width_ - cell.size(), ' ') + cell;
    }
    const int deeper = shape_.rank() - 1 - axis;
    const std::string between = std::string(",").append(deeper, '\n').append(deeper == 0 ? 1 : axis + 1, ' ');
    std::string row = "[";
    for (Index k = 0; k < shown_extent(shape_, axis); ++k) {
      if (k != 0) row += between;
      if (k == edge && is_abbreviated(shape_, axis)) row += "..." + between;
      row += text(axis + 1);
    }
    return row + "]";
  }

 private:
  const Shape& shape_;
  std::vector<std::string>::const_iterator next_;
  std::size_t width_ = 0;
};

}  // namespace

Fields shown_elements(Fields evaluated) {
  const Shape shape = shape_of(evaluated.front());
  if (shape.element_count() <= most_printed) return evaluated;
  std::vector<Index> positions{0};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Index shown = shown_extent(shape, axis);
    for (const Index outer : std::exchange(positions, {})) {
      for (Index k = 0; k < shown; ++k)
        positions.push_back(outer * shape[axis] + (k < edge ? k : k + shape[axis] - shown));
    }
  }
  Ref indices = upload(Type::I64, positions.data(), std::ssize(positions), device_of(evaluated.front()));
  return gather(flatten(std::move(evaluated)), std::move(indices));
}

void print_nested(std::ostream& out, const Shape& shape,
                  const std::function<void(std::ostream&, std::size_t)>& print) {
  std::size_t count = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) count *= shown_extent(shape, axis);
  std::ostringstream cell;
  cell.copyfmt(out);
  std::vector<std::string> cells;
  for (std::size_t k = 0; k < count; ++k) {
    cell.str("");
    print(cell, k);
    cells.push_back(cell.str());
  }
  out << (count == 0 ? "[]" : Rows(shape, cells).text(0));
}

}  // namespace fusevec::detail
