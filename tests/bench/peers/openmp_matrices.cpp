// The matrices' workloads as vectorised loops on all cores.
// As in a library, widths are known only at run time.

#include <hwy/contrib/sort/vqsort.h>

#include <cstring>

#include "peers/formulas.hpp"
#include "peers/openmp.hpp"

namespace bench {
namespace {

/// Calls `body(in, out)` with the start of each row.
template <class Body>
void for_rows(const Matrix& m, const float* x, float* out, Body body) {
#pragma omp parallel for schedule(static)
  for (int row = 0; row < m.rows; ++row) body(x + Index{row} * m.width, out + Index{row} * m.width);
}

template <class Body>
[[gnu::always_inline]] inline void along(int width, Body body) {
#pragma omp simd
  for (int j = 0; j < width; ++j) body(j);
}

void softmax_row(const float* x, float* out, int width) {
  const float top = largest(x, 0, width);
  const auto scale =
      static_cast<float>(1 / add_up(0, width, [=](Index j) { return out[j] = expf(x[j] - top); }));
  along(width, [=](int j) { out[j] *= scale; });
}

// Rows too short for a vector take their exponentials in one loop.
void softmax_short_rows(const Matrix& m, const float* x, float* out) {
  constexpr int rows_together = 256;
#pragma omp parallel for schedule(static)
  for (int first = 0; first < m.rows; first += rows_together) {
    const int width = m.width, count = std::min(rows_together, m.rows - first) * width;
    const float* from = x + Index{first} * width;
    float* to = out + Index{first} * width;
    for (int i = 0; i < count; i += width) {
      const float top = *std::max_element(from + i, from + i + width);
      for (int j = i; j < i + width; ++j) to[j] = from[j] - top;
    }
    along(count, [=](int i) { to[i] = expf(to[i]); });
    for (int i = 0; i < count; i += width) {
      const float scale = 1 / std::accumulate(to + i, to + i + width, 0.0f);
      for (int j = i; j < i + width; ++j) to[j] *= scale;
    }
  }
}

void layer_norm_row(const float* x, const float* gain, float* out, int width) {
  const auto mean = static_cast<float>(add_up(0, width, [=](Index j) { return x[j]; }) / width);
  const auto variance =
      static_cast<float>(add_up(0, width, [=](Index j) { return (x[j] - mean) * (x[j] - mean); }) / width);
  const float scale = 1 / std::sqrt(variance + norm_epsilon);
  along(width, [=](int j) { out[j] = (x[j] - mean) * scale * gain[j]; });
}

/// The sums of `element(value, column)` down each column: floats within a block of rows, and then doubles.
template <class Element>
std::vector<float> column_sums(const Matrix& m, const float* x, Element element) {
  constexpr int rows_together = 128;
  const int width = m.width;
  const auto parts = over_parts(m.rows, [=](int begin, int end, int) {
    std::vector<double> totals(width);
    std::vector<float> block_sums(width);
    float* __restrict sums = block_sums.data();
    for (int first = begin; first < end; first += rows_together) {
      for (int row = first; row < std::min(first + rows_together, end); ++row)
        along(width, [=, from = x + Index{row} * width](int j) { sums[j] += element(from[j], j); });
      for (int j = 0; j < width; ++j) totals[j] += std::exchange(sums[j], 0);
    }
    return totals;
  });
  std::vector<float> result(width);
  for (int j = 0; j < width; ++j)
    result[j] = static_cast<float>(std::accumulate(
        parts.begin(), parts.end(), 0.0, [j](double sum, const auto& part) { return sum + part[j]; }));
  return result;
}

void standardise(const Matrix& m, const float* x, float* out) {
  const auto rows = static_cast<float>(m.rows);
  std::vector<float> means = column_sums(m, x, [](float value, int) { return value; });
  for (float& mean : means) mean /= rows;
  const float* mean = means.data();
  std::vector<float> scales =
      column_sums(m, x, [=](float value, int j) { return (value - mean[j]) * (value - mean[j]); });
  for (float& scale : scales) scale = 1 / std::sqrt(scale / rows + norm_epsilon);
  for_rows(m, x, out, [=, scale = scales.data(), width = m.width](const float* from, float* to) {
    along(width, [=](int j) { to[j] = (from[j] - mean[j]) * scale[j]; });
  });
}

void stencil(const Matrix& m, const float* x, float* out) {
  const int width = m.width;
#pragma omp parallel for schedule(static) if (m.count() > 1 << 15)
  for (int row = 0; row < m.rows; ++row) {
    const float* from = x + Index{row} * width;
    float* to = out + Index{row} * width;
    if (row == 0 || row == m.rows - 1) {
      std::copy_n(from, width, to);
      continue;
    }
    to[0] = from[0], to[width - 1] = from[width - 1];
    along(width - 2, [=](int j) {
      to[j + 1] = (from[j + 1 - width] + from[j + 1 + width] + from[j] + from[j + 2]) * 0.25f;
    });
  }
}

// Through a tile of its own, so that both the loads and the stores are consecutive.
void transpose(const Matrix& m, const float* x, float* out) {
  constexpr int side = 64;
#pragma omp parallel for schedule(static)
  for (int column = 0; column < m.width; column += side) {
    std::array<std::array<float, side>, side> tile;
    for (int row = 0; row < m.rows; row += side) {
      const int rows = std::min(side, m.rows - row), columns = std::min(side, m.width - column);
      for (int i = 0; i < rows; ++i)
        std::copy_n(x + Index{row + i} * m.width + column, columns, tile[i].data());
      for (int j = 0; j < columns; ++j)
        along(rows, [&, to = out + Index{column + j} * m.rows + row](int i) { to[i] = tile[i][j]; });
    }
  }
}

Entry row_argmax(Setup& in, const Matrix& m) {
  auto* out = in.array<Index>(m.rows);
  const auto run = [=, x = in.x] {
#pragma omp parallel for schedule(static)
    for (int row = 0; row < m.rows; ++row) {
      const float* from = x + Index{row} * m.width;
      float top = from[0];
#pragma omp simd reduction(max : top)
      for (int j = 0; j < m.width; ++j) top = std::max(top, from[j]);
      int first = m.width;
#pragma omp simd reduction(min : first)
      for (int j = 0; j < m.width; ++j) first = std::min(first, from[j] == top ? j : m.width);
      out[row] = first;
    }
  };
  return {run, {{out, m.rows}}};
}

void sort_rows(const Matrix& m, const float* x, float* out) {
  over_parts(m.rows, [&](int begin, int end, int) {
    const hwy::Sorter sort;
    for (Index first = Index{begin} * m.width; first < Index{end} * m.width; first += m.width) {
      std::copy_n(x + first, m.width, out + first);
      sort(out + first, m.width, hwy::SortAscending());
    }
    return 0;
  });
}

void run_task(const Matrix& m, const float* x, const float* y, float* out) {
  const int width = m.width;
  switch (m.task) {
    case Task::Bias:
      return for_rows(m, x, out, [=](const float* from, float* to) {
        along(width, [=](int j) { to[j] = from[j] + y[j]; });
      });
    case Task::Softmax:
      if (width < lane_count) return softmax_short_rows(m, x, out);
      return for_rows(m, x, out, [=](const float* from, float* to) { softmax_row(from, to, width); });
    case Task::LayerNorm:
      return for_rows(m, x, out, [=](const float* from, float* to) { layer_norm_row(from, y, to, width); });
    case Task::ColumnSums:
      return void(std::ranges::copy(column_sums(m, x, [](float value, int) { return value; }), out));
    case Task::Standardise: return standardise(m, x, out);
    case Task::Stencil: return stencil(m, x, out);
    case Task::Transpose: return transpose(m, x, out);
    default: return sort_rows(m, x, out);
  }
}

}  // namespace

Entry openmp_matrix(Setup& in, const Matrix& m) {
  if (m.task == Task::RowArgmax) return row_argmax(in, m);
  auto* out = in.array<float>(m.count());
  return {[=, &in] { run_task(m, in.x, in.y, out); },
          {{out, m.task == Task::ColumnSums ? m.width : m.count()}}};
}

}  // namespace bench
