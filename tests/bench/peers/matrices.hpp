#pragma once

// The shapes of the scoreboard's matrices, which are the start of `Inputs::x`.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace bench {

enum class Task { Bias, Softmax, LayerNorm, ColumnSums, Standardise, Stencil, Transpose, RowArgmax, RowSort };

constexpr float norm_epsilon = 1e-5f;

struct Matrix {
  std::string name;
  Task task;
  int rows, width;

  int count() const { return rows * width; }
};

/// Up to 2^24 elements the shapes are as listed, or smaller to fit. Past that, as on a GPU, they fill `n`.
inline std::vector<Matrix> matrices(long long n) {
  std::vector<Matrix> all{
      {"bias_add", Task::Bias, 1024, 768},
      {"softmax_3", Task::Softmax, 1 << 18, 3},
      {"softmax_128", Task::Softmax, 6144, 128},
      {"softmax_16384", Task::Softmax, 64, 16384},
      {"softmax_1m", Task::Softmax, 8, 1'000'000},
      {"layer_norm", Task::LayerNorm, 1024, 768},
      {"column_sums", Task::ColumnSums, 100'000, 50},
      {"standardise", Task::Standardise, 100'000, 50},
      {"stencil_2d", Task::Stencil, 1024, 1024},
      {"stencil_64", Task::Stencil, 64, 64},
      {"transpose", Task::Transpose, 4096, 4096},
      {"row_argmax", Task::RowArgmax, 100'000, 50},
      {"row_sort", Task::RowSort, 100'000, 50},
  };
  for (Matrix& each : all) {
    const bool fills = n > 1 << 24 && each.name != "stencil_64";
    const long long room = std::max(n, 256LL);
    const auto side = static_cast<int>(std::sqrt(room));
    if (each.rows == each.width) {
      each.rows = each.width = fills ? side / 4 * 4 : std::min(each.width, side);
    } else {
      each.width = static_cast<int>(std::min<long long>(each.width, room / 2));
      each.rows =
          static_cast<int>(fills ? room / each.width : std::min<long long>(each.rows, room / each.width));
    }
  }
  return all;
}

constexpr float learning_rate = 0.1f;

/// Of a block of distilgpt2, and of a regression. They shrink to fit `n`, and on a GPU the samples fill it.
struct ModelSizes {
  explicit ModelSizes(long long n)
      : width(std::clamp(static_cast<int>(std::sqrt(n)) / 16 * 8, 8, 768)),
        heads(width == 768 ? 12 : 2),
        tokens(n > 1 << 24 ? 1024 : std::min(64, width)),
        samples(static_cast<int>(n > 1 << 24 ? n / features : std::min(100'000LL, n / features))) {}

  static constexpr int features = 50;
  int width, heads, tokens, samples;
};

}  // namespace bench
