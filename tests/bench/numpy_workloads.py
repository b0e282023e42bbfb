"""The scoreboard's matrices and products in NumPy."""

from collections.abc import Callable
from typing import Any

import gpt2_model
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
TITLE = f"NumPy {np.__version__}"
EPSILON = 1e-5


def softmax(x: Array, _: Array) -> Array:
    weights = x - x.max(1, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(1, keepdims=True)
    return weights


def normalised(x: Array, axis: int) -> Array:
    centred = x - x.mean(axis, keepdims=True)
    centred *= 1 / np.sqrt(np.square(centred).mean(axis, keepdims=True) + EPSILON)
    return centred


def stencil(u: Array, _: Array) -> Array:
    result = u.copy()
    result[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) * 0.25
    return result


RANDOM = np.random.default_rng(1)
RIGHT = RANDOM.random((768, 2304), np.float32)
LABELS = RANDOM.random(100_000, np.float32)
BLOCK = {
    name: 0.02 * RANDOM.standard_normal(shape, np.float32) for name, shape in gpt2_model.tensor_shapes(768).items()
}
CACHE = np.zeros((2, 12, 64, 64), np.float32)


def logistic_step(x: Array, y: Array) -> Array:
    weights = 0.02 * y
    return weights - 0.1 / len(x) * ((1 / (1 + np.exp(-(x @ weights))) - LABELS) @ x)


# The shapes are those of peers/matrices.hpp.
WORKLOADS: dict[str, tuple[int, int, Callable[[Array, Array], Any]]] = {
    "bias_add": (1024, 768, np.add),
    "softmax_3": (1 << 18, 3, softmax),
    "softmax_128": (6144, 128, softmax),
    "softmax_16384": (64, 16384, softmax),
    "softmax_1m": (8, 1_000_000, softmax),
    "layer_norm": (1024, 768, lambda x, y: normalised(x, 1) * y),
    "column_sums": (100_000, 50, lambda x, _: x.sum(0)),
    "standardise": (100_000, 50, lambda x, _: normalised(x, 0)),
    "stencil_2d": (1024, 1024, stencil),
    "stencil_64": (64, 64, stencil),
    "transpose": (4096, 4096, lambda x, _: x.T.copy()),
    "row_argmax": (100_000, 50, lambda x, _: x.argmax(1)),
    "row_sort": (100_000, 50, lambda x, _: np.sort(x, 1)),
    "matmul": (64, 768, lambda x, _: x @ RIGHT),
    "matrix_vector": (100_000, 50, np.matmul),
    "vector_matrix": (100_000, 50, lambda x, _: LABELS @ x),
    "logistic": (100_000, 50, logistic_step),
    "gpt2_block": (64, 768, lambda x, _: gpt2_model.block(x, BLOCK, "", CACHE, 0)),
}


def prepare(name: str) -> Callable[[], Any]:
    rows, width, work = WORKLOADS[name]
    x, y = RANDOM.random((rows, width), np.float32), RANDOM.random(width, np.float32)
    return lambda: work(x, y)
