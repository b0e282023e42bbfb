"""GPT-2 in NumPy, as its users write it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Weights = dict[str, Array]


def layer_norm(x: Array, weights: Weights, name: str) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    scale = 1 / np.sqrt(np.square(centred).mean(-1, keepdims=True) + 1e-5)
    return centred * scale * weights[name + ".weight"] + weights[name + ".bias"]


def linear(x: Array, weights: Weights, name: str) -> Array:
    return x @ weights[name + ".weight"] + weights[name + ".bias"]


def block(x: Array, weights: Weights, name: str, cache: Array, first: int) -> Array:
    """`cache` is (2, heads, positions, width / heads), and holds the keys and values of `first` tokens."""
    tokens, end = len(x), first + len(x)
    parts = linear(layer_norm(x, weights, name + "ln_1"), weights, name + "attn.c_attn")
    parts = parts.reshape(tokens, 3, cache.shape[1], -1).transpose(1, 2, 0, 3)
    cache[:, :, first:end] = parts[1:]
    scores = parts[0] @ cache[0, :, :end].transpose(0, 2, 1) * cache.shape[3] ** -0.5
    scores = np.where(np.arange(end) <= np.arange(first, end)[:, None], scores, -np.inf)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    attended = (shares / shares.sum(-1, keepdims=True)) @ cache[1, :, :end]
    x = x + linear(attended.transpose(1, 0, 2).reshape(tokens, -1), weights, name + "attn.c_proj")
    h = linear(layer_norm(x, weights, name + "ln_2"), weights, name + "mlp.c_fc")
    h = 0.5 * h * (1 + np.tanh(0.7978845608 * (h + 0.044715 * h * h * h)))
    return x + linear(h, weights, name + "mlp.c_proj")


def tensor_shapes(width: int) -> dict[str, tuple[int, ...]]:
    """Of one block."""
    matrices = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    shapes = {"ln_1": (width,), "ln_2": (width,)} | {name: (a * width, b * width) for name, (a, b) in matrices.items()}
    weights = {name + ".weight": shape for name, shape in shapes.items()}
    return weights | {name + ".bias": shape[-1:] for name, shape in shapes.items()}


class Model:
    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self.weights = {name.removeprefix("transformer."): values for name, values in weights.items()}
        heads = config["n_head"]
        shape = (config["n_layer"], 2, heads, config["n_positions"], config["n_embd"] // heads)
        self.caches = np.zeros(shape, np.float32)
        self.seen = 0

    def read(self, tokens: list[int]) -> Array:
        """The logits of the token after these."""
        x = self.weights["wte.weight"][tokens] + self.weights["wpe.weight"][self.seen : self.seen + len(tokens)]
        for number, cache in enumerate(self.caches):
            x = block(x, self.weights, f"h.{number}.", cache, self.seen)
        self.seen += len(tokens)
        return self.weights["wte.weight"] @ layer_norm(x[-1], self.weights, "ln_f")
