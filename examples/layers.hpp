#pragma once

// The layers of neural networks. They use only the public interface, so they fuse, and have derivatives.

#include <cmath>
#include <fusevec/fusevec.hpp>

namespace layers {

namespace fv = fusevec;
using Tensor = fv::Expr<float>;

/// `weights` has a row for each input, and a column for each output.
inline Tensor linear(const Tensor& x, const Tensor& weights, const Tensor& bias) {
  return fv::matmul(x, weights) + bias;
}

inline Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, float epsilon = 1e-5F) {
  const fv::Axis last = fv::axis(-1);
  return (x - fv::mean(x, last, fv::keepdims)) * fv::rsqrt(fv::variance(x, last, fv::keepdims) + epsilon) *
             gain +
         bias;
}

/// GPT-2's approximation, with its tanh written as the cheaper exp. The clamp keeps its derivative finite.
inline Tensor gelu(const Tensor& x) {
  return x / (1 + fv::exp(fv::minimum(-1.5957691216F * x * (1 + 0.044715F * x * x), 40)));
}

/// From (tokens, width) to (heads, tokens, width / heads).
inline Tensor split_heads(const Tensor& x, fv::Index heads) {
  return fv::permute(fv::reshape(x, {x.extent(0), heads, -1}), {1, 0, 2});
}

/// Each query attends to the keys up to its own place, which for the first is `first`. All three are split
/// into heads, and the result is joined again.
inline Tensor causal_attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                               fv::Index first) {
  const fv::Index tokens = queries.extent(1);
  const auto place = fv::reshape(fv::iota<int>(tokens), {tokens, 1}) + first;
  const auto scores =
      fv::matmul(queries, fv::transpose(keys)) * (1 / std::sqrt(static_cast<float>(queries.extent(2))));
  const auto weights =
      fv::softmax(fv::where(fv::iota<int>(keys.extent(1)) <= place, scores, -INFINITY), fv::axis(-1));
  return fv::reshape(fv::permute(fv::matmul(weights, values), {1, 0, 2}), {tokens, -1});
}

/// The mean over the rows of `logits`, each of which has the number of its right class in `labels`.
inline fv::Val<float> cross_entropy(const Tensor& logits, const fv::Expr<int>& labels) {
  const fv::Axis last = fv::axis(-1);
  return -fv::mean(fv::take_along(fv::log_softmax(logits, last), fv::expand_dims(labels, last), last));
}

/// One block of GPT-2.
struct Block {
  struct Affine {
    Tensor weights, bias;
  };
  Affine attention_norm, attention_in, attention_out, hidden_norm, hidden_in, hidden_out;
  fv::Index heads = 1;
  float epsilon = 1e-5F;

  /// Side by side, each as wide as `x`.
  Tensor queries_keys_values(const Tensor& x) const {
    return linear(layer_norm(x, attention_norm.weights, attention_norm.bias, epsilon), attention_in.weights,
                  attention_in.bias);
  }
  /// Part 0, 1 or 2 of those, split into heads.
  Tensor part(const Tensor& all, fv::Index number) const {
    return fv::split(split_heads(all, 3 * heads), 3, fv::axis(0))[number];
  }
  /// The block's result, given its input and what its attention has found.
  Tensor finish(const Tensor& x, const Tensor& attended) const {
    const Tensor mixed = x + linear(attended, attention_out.weights, attention_out.bias);
    const Tensor normal = layer_norm(mixed, hidden_norm.weights, hidden_norm.bias, epsilon);
    return mixed + linear(gelu(linear(normal, hidden_in.weights, hidden_in.bias)), hidden_out.weights,
                          hidden_out.bias);
  }
};

}  // namespace layers
