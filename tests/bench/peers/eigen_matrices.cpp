// The matrices' workloads in Eigen, on one thread. A row at a time is its fastest way with row-major data.

#include <Eigen/Core>

#include "peers/formulas.hpp"
#include "peers/peer.hpp"

namespace bench {
namespace {

using Rows = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::Array<float, 1, Eigen::Dynamic>;

/// The sums of `f(row)`, in blocks, or those of many rows would drift.
template <class Function>
Row column_sums(const Eigen::Map<const Rows>& x, Function f) {
  constexpr Index rows_together = 256;
  Row totals = Row::Zero(x.cols()), sums = totals;
  for (Index first = 0; first < x.rows(); first += rows_together, totals += sums) {
    sums.setZero();
    for (Index row = first; row < std::min(first + rows_together, x.rows()); ++row) sums += f(x.row(row));
  }
  return totals;
}

void run_task(const Matrix& m, const Eigen::Map<const Rows>& x, const Eigen::Map<const Row>& y,
              float* result) {
  Eigen::Map<Rows> out(result, m.rows, m.width);
  const auto same = [](const auto& row) { return row; };
  const int rows = m.rows - 2, width = m.width - 2;
  if (m.task == Task::Bias) out = x.rowwise() + y;
  if (m.task == Task::ColumnSums) out.row(0) = column_sums(x, same);
  if (m.task == Task::Transpose) Eigen::Map<Rows>(result, m.width, m.rows) = x.transpose();
  for (int row = 0; m.task == Task::Softmax && row < m.rows; ++row) {
    out.row(row) = (x.row(row) - x.row(row).maxCoeff()).exp();
    out.row(row) *= 1 / out.row(row).sum();
  }
  for (int row = 0; m.task == Task::LayerNorm && row < m.rows; ++row) {
    const auto centred = x.row(row) - x.row(row).mean();
    out.row(row) = centred * (1 / std::sqrt(centred.square().mean() + norm_epsilon)) * y;
  }
  if (m.task == Task::Standardise) {
    const Row mean = column_sums(x, same) / m.rows;
    const Row scale =
        (column_sums(x, [&](const auto& row) { return (row - mean).square(); }) / m.rows + norm_epsilon)
            .rsqrt();
    out = (x.rowwise() - mean).rowwise() * scale;
  }
  if (m.task == Task::Stencil) {
    out.block(1, 1, rows, width) = (x.block(0, 1, rows, width) + x.block(2, 1, rows, width) +
                                    x.block(1, 0, rows, width) + x.block(1, 2, rows, width)) *
                                   0.25f;
    for (const int row : {0, rows + 1}) out.row(row) = x.row(row);
    for (const int column : {0, width + 1}) out.col(column) = x.col(column);
  }
}

}  // namespace

Entry eigen_matrix(Setup& in, const Matrix& m) {
  const Eigen::Map<const Rows> x(in.x, m.rows, m.width);
  if (m.task == Task::RowArgmax) {
    auto* out = in.array<Index>(m.rows);
    const auto run = [=] {
      for (int row = 0; row < m.rows; ++row) x.row(row).maxCoeff(out + row);
    };
    return {run, {{out, m.rows}}};
  }
  auto* out = in.array<float>(m.count());
  return {[=, &in] {
            run_task(m, x, {in.y, m.width}, out);
          },
          {{out, m.task == Task::ColumnSums ? m.width : m.count()}}};
}

}  // namespace bench
