#pragma once

// Shapes and axes.

#include <array>
#include <concepts>
#include <initializer_list>
#include <iosfwd>
#include <limits>
#include <span>

#include "fusevec/detail/ref.hpp"

namespace fusevec {

/// Argument-dependent lookup ignores a using-directive. So the functions in here never compete with a
/// program's own `softmax` or `stack`, and are called as `fv::softmax`.
namespace qualified {}
using namespace qualified;

namespace detail {

/// An extent or an axis, of any integer type. An unsigned one that has wrapped stays far too large.
struct Whole {
  template <std::integral N>
  constexpr Whole(N number)
      : value(std::cmp_less(+number, std::numeric_limits<Index>::max()) ? static_cast<Index>(number)
                                                                        : std::numeric_limits<Index>::max()) {
  }

  Index value;
};

}  // namespace detail

namespace qualified {

/// The extent of each axis of an array, in row-major order.
class FUSEVEC_API Shape {
 public:
  static constexpr int max_rank = 8;

  /// Of rank 0, which has one element.
  Shape() = default;
  Shape(std::initializer_list<detail::Whole> extents);
  explicit Shape(std::span<const Index> extents);

  int rank() const { return rank_; }
  /// A negative axis counts from the end.
  Index operator[](Index axis) const;
  /// The product of the extents.
  Index element_count() const;
  const Index* begin() const { return extents_.data(); }
  const Index* end() const { return extents_.data() + rank_; }
  bool operator==(const Shape&) const = default;

 private:
  std::array<Index, max_rank> extents_{};
  int rank_ = 0;
};

/// Prints `(2, 3)`.
FUSEVEC_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

/// One axis or several, as `axis` gives them.
struct Axis {
  std::vector<Index> numbers;
};

/// `axis(1)`, `axis(0, 2)`. A negative one counts from the end.
template <std::integral... N>
requires(sizeof...(N) > 0) Axis axis(N... numbers) { return {{detail::Whole(numbers).value...}}; }

struct KeepDims {
  bool keep = false;
};
/// Has a reduction leave its axes in place with extent 1, so that its result broadcasts against its input.
inline constexpr KeepDims keepdims{true};

}  // namespace qualified

namespace detail {

/// A Shape, or at least `Least` extents in braces. Shorter lists belong to another overload.
template <std::size_t Least>
struct ShapeOf {
  ShapeOf(const Shape& given) : shape(given) {}
  template <std::integral... N>
  requires(sizeof...(N) >= Least) ShapeOf(N... extents) : shape{extents...} {}

  Shape shape;
};

}  // namespace detail
}  // namespace fusevec
