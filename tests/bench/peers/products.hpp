#pragma once

// The workloads with matrix products, written once over a device's BLAS and its loops. `Device` has:
//   gemm(product)        of row-major matrices
//   gemv(transposed, rows, columns, matrix, vector, result)
//   each(count, f)       calls `f(i)` in parallel
//   rows(count, f)       calls `f(row, Lanes)`, whose `each`, `sum` and `largest` take a width and a function

#include <dlfcn.h>

#include <cmath>
#include <stdexcept>

#include "peers/formulas.hpp"
#include "peers/peer.hpp"

namespace bench {

/// A batch of matrices, with the distances from one row to the next, and from one matrix to the next.
struct Strided {
  const float* start;
  int leading;
  int step = 0;
  bool transposed = false;
};

struct Product {
  int rows, depth, columns;
  Strided left, right;
  float* result;
  int result_leading, result_step = 0, batch = 1;
};

template <class Device>
struct Products {
  using Lanes = typename Device::Lanes;

  static void dense(const Device& device, int rows, int depth, int columns, const float* x,
                    const float* weights, float* out) {
    device.gemm({rows, depth, columns, {x, depth}, {weights, columns}, out, columns});
  }

  static Entry matmul(Setup& in) {
    const ModelSizes size(in.n);
    float* out = in.array<float>(size.tokens * 3 * size.width);
    return {[=, &in, device = Device(in)] {
              dense(device, size.tokens, size.width, 3 * size.width, in.x, in.y, out);
            },
            {{out, size.tokens * 3 * size.width}}};
  }

  template <bool Transposed>
  static Entry with_vector(Setup& in) {
    const ModelSizes size(in.n);
    const int count = Transposed ? size.features : size.samples;
    float* out = in.array<float>(count);
    return {[=, &in, device = Device(in)] {
              device.gemv(Transposed, size.samples, size.features, in.x, in.y, out);
            },
            {{out, count}}};
  }

  static void logistic_step(const Device& device, ModelSizes size, const Inputs& in, float* errors,
                            float* out) {
    const float *labels = in.y, *weights = in.parameters,
                rate = learning_rate / static_cast<float>(size.samples);
    device.gemv(false, size.samples, size.features, in.x, weights, errors);
    device.each(size.samples,
                [=] BENCH_ON_DEVICE(int i) { errors[i] = 1 / (1 + expf(-errors[i])) - labels[i]; });
    device.gemv(true, size.samples, size.features, in.x, errors, out);
    device.each(size.features, [=] BENCH_ON_DEVICE(int j) { out[j] = weights[j] - rate * out[j]; });
  }

  static Entry logistic(Setup& in) {
    const ModelSizes size(in.n);
    float *errors = in.array<float>(size.samples), *out = in.array<float>(size.features);
    return {[=, &in, device = Device(in)] { logistic_step(device, size, in, errors, out); },
            {{out, size.features}}};
  }

  /// Every gain and bias of the block is the start of `shared`.
  static void normalise(const Device& device, ModelSizes size, const float* x, const float* shared,
                        float* out) {
    device.rows(size.tokens, [=, width = size.width] BENCH_ON_DEVICE(int row, Lanes lanes) {
      const float* own = x + row * width;
      const float mean = lanes.sum(width, [=](int j) { return own[j]; }) / static_cast<float>(width);
      const float squares = lanes.sum(width, [=](int j) { return (own[j] - mean) * (own[j] - mean); });
      const float scale = 1 / sqrtf(squares / static_cast<float>(width) + norm_epsilon);
      lanes.each(width,
                 [=](int j) { out[row * width + j] = (own[j] - mean) * scale * shared[j] + shared[j]; });
    });
  }

  static void attend(const Device& device, ModelSizes size, const float* all, float* scores, float* out) {
    const int tokens = size.tokens, width = size.width, depth = width / size.heads;
    device.gemm({tokens,
                 depth,
                 tokens,
                 {all, 3 * width, depth},
                 {all + width, 3 * width, depth, true},
                 scores,
                 tokens,
                 tokens * tokens,
                 size.heads});
    device.rows(size.heads * tokens, [=] BENCH_ON_DEVICE(int row, Lanes lanes) {
      float* own = scores + row * tokens;
      const int seen = row % tokens + 1;
      const float top = lanes.largest(seen, [=](int j) { return own[j]; }),
                  scale = 1 / sqrtf(static_cast<float>(depth));
      const float share = 1 / lanes.sum(seen, [=](int j) { return own[j] = expf((own[j] - top) * scale); });
      lanes.each(tokens, [=](int j) { own[j] = j < seen ? own[j] * share : 0; });
    });
    device.gemm({tokens,
                 tokens,
                 depth,
                 {scores, tokens, tokens * tokens},
                 {all + 2 * width, 3 * width, depth},
                 out,
                 width,
                 depth,
                 size.heads});
  }

  struct Scratch {
    float *narrow, *wide, *scores, *mixed;
  };

  static void run_block(const Device& device, ModelSizes size, const Inputs& in, Scratch own, float* out) {
    const int tokens = size.tokens, width = size.width, square = width * width;
    const float *x = in.x, *shared = in.y, *weights = in.parameters;
    normalise(device, size, x, shared, own.narrow);
    dense(device, tokens, width, 3 * width, own.narrow, weights, own.wide);
    device.rows(tokens, [=] BENCH_ON_DEVICE(int row, Lanes lanes) {
      lanes.each(3 * width, [=](int j) { own.wide[row * 3 * width + j] += shared[j]; });
    });
    attend(device, size, own.wide, own.scores, own.narrow);
    dense(device, tokens, width, width, own.narrow, weights + 3 * square, own.mixed);
    device.rows(tokens, [=] BENCH_ON_DEVICE(int row, Lanes lanes) {
      lanes.each(width, [=](int j) { own.mixed[row * width + j] += shared[j] + x[row * width + j]; });
    });
    normalise(device, size, own.mixed, shared, own.narrow);
    dense(device, tokens, width, 4 * width, own.narrow, weights + 4 * square, own.wide);
    device.rows(tokens, [=] BENCH_ON_DEVICE(int row, Lanes lanes) {
      lanes.each(4 * width, [=](int j) {
        const float h = own.wide[row * 4 * width + j] + shared[j];
        own.wide[row * 4 * width + j] = h / (1 + expf(-1.5957691216f * h * (1 + 0.044715f * h * h)));
      });
    });
    dense(device, tokens, 4 * width, width, own.wide, weights + 8 * square, out);
    device.rows(tokens, [=] BENCH_ON_DEVICE(int row, Lanes lanes) {
      lanes.each(width, [=](int j) { out[row * width + j] += shared[j] + own.mixed[row * width + j]; });
    });
  }

  static Entry gpt2_block(Setup& in) {
    const ModelSizes size(in.n);
    const int count = size.tokens * size.width;
    const Scratch scratch{in.array<float>(count), in.array<float>(4 * count),
                          in.array<float>(size.heads * size.tokens * size.tokens), in.array<float>(count)};
    float* out = in.array<float>(count);
    return {[=, &in, device = Device(in)] { run_block(device, size, in, scratch, out); }, {{out, count}}};
  }

  static Peer peer(const char* name) {
    return {name,
            {{"matmul", matmul},
             {"matrix_vector", with_vector<false>},
             {"vector_matrix", with_vector<true>},
             {"logistic", logistic},
             {"gpt2_block", gpt2_block}}};
  }
};

/// A function of a library that is opened only if a workload needs it, so that the kit need not carry it.
template <class Function>
Function* library_function(const char* library, const char* name) {
  void* handle = ::dlopen(library, RTLD_NOW);
  void* function = handle == nullptr ? nullptr : ::dlsym(handle, name);
  if (function == nullptr) throw std::runtime_error(::dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace bench
