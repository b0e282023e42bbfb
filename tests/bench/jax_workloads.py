"""The scoreboard's workloads under jax.jit on the CPU. JAX is told each length that depends on data."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy_workloads
from jax import Array

TITLE = f"JAX {jax.__version__}"
N = 1 << 24
BODIES, RUN, SEGMENT = 16384, 37, 128


@cache
def inputs() -> dict[str, Array]:
    """As in data.cpp."""
    keys = jax.random.split(jax.random.key(1), 6)
    floats = {name: jax.random.uniform(key, (N,)) for name, key in zip("xyzw", keys)}
    return floats | {
        "bits": jax.random.bits(keys[4], (N,)),
        "small": jax.random.randint(keys[5], (N,), 0, 1000),
        "runs": jnp.arange(N) // RUN,
        "segments": jnp.arange(N) // SEGMENT,
    }


def black_scholes(x: Array, y: Array, z: Array) -> tuple[Array, Array]:
    def cdf(value: Array) -> Array:
        return 0.5 + 0.5 * jax.lax.erf(value * 0.70710678)

    spot, strike, years = 5 + 25 * x, 1 + 99 * y, 0.25 + 9.75 * z
    deviation, present = 0.3 * jnp.sqrt(years), strike * jnp.exp(-0.02 * years)
    d1 = (jnp.log(spot / strike) + 0.065 * years) / deviation
    call = spot * cdf(d1) - present * cdf(d1 - deviation)
    return call, call - spot + present


def stats(x: Array, y: Array) -> tuple[Array, ...]:
    difference = x - y
    return difference.sum(), jnp.square(difference).sum(), difference.min(), difference.max()


def filtered(x: Array, y: Array) -> Array:
    """jnp.compress takes many times as long."""
    places = jnp.where(x > 0.5, jnp.cumsum(x > 0.5) - 1, N)
    return jnp.zeros(N // 2).at[places].set(x * y, mode="drop")


def nbody(x: Array, y: Array, z: Array, w: Array) -> Array:
    places, mass = jnp.stack([x[:BODIES], y[:BODIES], z[:BODIES]]), w[:BODIES]

    def pull(place: Array) -> Array:
        distances = places - place[:, None]
        squared = jnp.square(distances).sum(0) + 0.01
        return (distances * (mass / (squared * jnp.sqrt(squared)))).mean(1)

    return jax.lax.map(pull, places.T, batch_size=16)


def pi(bits: Array) -> Array:
    x, y = jax.random.uniform(jax.random.key(bits[0]), (2, N))
    return (x * x + y * y < 1).sum()


def rows(width: int) -> Callable[[Array], Array]:
    return lambda x: x[: N // width * width].reshape(-1, width).sum(1)


def histogram(scale: float) -> Callable[[Array, Array], Array]:
    return lambda x, y: jnp.bincount((x * y * scale).astype(int), length=256)


def normalised(x: Array, axis: int) -> Array:
    return (x - x.mean(axis, keepdims=True)) * jax.lax.rsqrt(x.var(axis, keepdims=True) + numpy_workloads.EPSILON)


def stencil(u: Array, _: Array) -> Array:
    return u.at[1:-1, 1:-1].set((u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) * 0.25)


def softmax(x: Array, _: Array) -> Array:
    return jax.nn.softmax(x, 1)


# The inputs that each takes, and what it computes.
ON_VECTORS: dict[str, tuple[str, Callable[..., Any]]] = {
    "triad": ("x y", lambda x, y: 2.5 * x + y),
    "black_scholes": ("x y z", black_scholes),
    "sum": ("x", jnp.sum),
    "stats": ("x y", stats),
    "softmax": ("x", jax.nn.softmax),
    "query": ("x y z w", lambda x, y, z, w: jnp.where((x < 0.5) & (y > 0.2) & (z < 0.7), w * y, 0).sum()),
    "scan": ("x", jnp.cumsum),
    "drawdown": ("x", lambda x: (jax.lax.cummax(x) - x).max()),
    "filter": ("x y", filtered),
    "histogram": ("x y", histogram(256)),
    "histogram_hot": ("x y", histogram(0.5)),
    "reduce_by_key": ("runs x y", lambda runs, x, y: jax.ops.segment_sum(x * y, runs, N // RUN + 1, True)),
    "segments_even": ("segments x", lambda segments, x: jax.ops.segment_sum(x, segments, N // SEGMENT, True)),
    "rows_3": ("x", rows(3)),
    "rows_1000": ("x", rows(1000)),
    "rows_10m": ("x", rows(10_000_000)),
    "sort": ("bits", lambda bits: jnp.sort(bits, stable=False)),
    "sort_pairs": ("small x", jax.lax.sort_key_val),
    "nbody": ("x y z w", nbody),
    "pi": ("bits", pi),
}

# Of a matrix and a vector as long as its rows, with the shapes of numpy_workloads.py.
ON_MATRICES: dict[str, Callable[[Array, Array], Array]] = {
    "bias_add": jnp.add,
    "softmax_3": softmax,
    "softmax_128": softmax,
    "softmax_16384": softmax,
    "softmax_1m": softmax,
    "layer_norm": lambda x, y: normalised(x, 1) * y,
    "column_sums": lambda x, _: x.sum(0),
    "standardise": lambda x, _: normalised(x, 0),
    "stencil_2d": stencil,
    "stencil_64": stencil,
    "transpose": lambda x, _: x.T,
    "row_argmax": lambda x, _: x.argmax(1),
    "row_sort": lambda x, _: jnp.sort(x, 1),
    "matrix_vector": jnp.matmul,
}
WORKLOADS = ON_VECTORS.keys() | ON_MATRICES.keys()


def prepare(name: str) -> Callable[[], Any]:
    data = inputs()
    if name in ON_VECTORS:
        names, function = ON_VECTORS[name]
        arguments = [data[each] for each in names.split()]
    else:
        height, width, _ = numpy_workloads.WORKLOADS[name]
        function = ON_MATRICES[name]
        arguments = [data["x"][: height * width].reshape(height, width), data["y"][:width]]
    compiled = jax.jit(function)
    return lambda: jax.block_until_ready(compiled(*arguments))
