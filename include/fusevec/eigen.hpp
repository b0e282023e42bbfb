#pragma once

// Copies between Eigen's dense types and arrays.
// It needs Eigen on the include path, so fusevec.hpp leaves it out.

#include <Eigen/Core>

#include "fusevec/views.hpp"

namespace fusevec::qualified {

/// A matrix, block, map or expression of either storage order. A type that is a vector gives rank 1.
template <class Derived>
Vector<typename Derived::Scalar> from_eigen(const Eigen::DenseBase<Derived>& m,
                                            const std::optional<Device>& device = {}) {
  using T = typename Derived::Scalar;
  using RowMajor = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const RowMajor rows = m.derived().array();
  const Shape shape = Derived::IsVectorAtCompileTime ? Shape{m.size()} : Shape{m.rows(), m.cols()};
  return Vector<T>(std::span(rows.data(), static_cast<std::size_t>(rows.size())), shape, device);
}

/// Evaluates an array of rank 2, or of rank 1 as a column, and waits. It converts to either storage order.
template <class T>
Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> to_eigen(Expr<T> x) {
  const int rank = x.rank();
  if (rank > 2) {
    std::string extents;
    for (const Index extent : x.shape()) extents += (extents.empty() ? "(" : ", ") + std::to_string(extent);
    throw ShapeError("to_eigen: the shape " + extents + ") is no matrix; reshape it, or select one");
  }
  const Vector<T> columns = fusevec::transpose(std::move(x));
  Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> m(rank == 2 ? columns.extent(1) : columns.size(),
                                                     rank == 2 ? columns.extent(0) : 1);
  columns.copy_to({m.data(), static_cast<std::size_t>(m.size())});
  return m;
}

}  // namespace fusevec::qualified
