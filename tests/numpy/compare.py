"""Runs random programs on shapes in NumPy and in interpreter.cpp. Where NumPy refuses one, fusevec must too."""

import argparse
import random
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float64]
OMITTED = 99


def counted(numbers: Sequence[int]) -> list[int]:
    return [len(numbers), *numbers]


def logsumexp(x: Array, axis: int | tuple[int, ...], keepdims: bool) -> Array:
    top = np.max(x, axis, keepdims=True, initial=-np.inf)
    result = np.log(np.exp(x - top).sum(axis, keepdims=True)) + top
    return result if keepdims else np.squeeze(result, axis)


EXACT_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "product": lambda x, **axes: np.prod(np.clip(x, -1, 1), **axes),
    "min": np.min,
    "max": np.max,
    "argmin": np.argmin,
    "argmax": np.argmax,
    "count": lambda x, **axes: np.sum(x > 0, **axes),
    "any": lambda x, **axes: np.any(x > 0, **axes),
    "all": lambda x, **axes: np.all(x > 0, **axes),
}
ROUNDED_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "variance": np.var,
    "stddev": np.std,
    "logsumexp": logsumexp,
}
EXACT_ALONG: dict[str, Callable[..., Any]] = {
    "reverse": np.flip,
    "cumsum": np.cumsum,
    "sort": np.sort,
    "argsort": lambda x, axis: np.argsort(x, axis, kind="stable"),
}
ROUNDED_ALONG: dict[str, Callable[..., Any]] = {
    "softmax": lambda x, axis: np.exp(x - logsumexp(x, axis, True)),
    "log_softmax": lambda x, axis: x - logsumexp(x, axis, True),
}


class RefusedError(Exception):
    """NumPy has refused the last line."""


class Program:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.arrays: list[Array] = []
        self.latest = self.stored([self.extent() for _ in range(self.between(1, 4))])

    @property
    def x(self) -> Array:
        return self.arrays[self.latest]

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, max(low, high))

    def rarely(self) -> bool:
        return self.random.random() < 0.04

    def extent(self) -> int:
        return 0 if self.rarely() else self.random.choice([1, 2, 3, 3, 4, 4, 5, 8, 20])

    def axis(self) -> int:
        return self.x.ndim if self.rarely() else self.between(-self.x.ndim, self.x.ndim - 1)

    def extent_along(self, axis: int) -> int:
        return int(self.x.shape[axis]) if axis < self.x.ndim else 1

    def stored(self, shape: Sequence[int], low: int = -9, high: int = 9) -> int:
        values = [self.between(low, high) for _ in range(int(np.prod(shape)))]
        self.lines.append(" ".join(map(str, ["stored", *counted(shape), *counted(values)])))
        self.arrays.append(np.array(values, np.float64).reshape(shape))
        return len(self.arrays) - 1

    def broadcasting(self, shape: Sequence[int]) -> int:
        """An array that broadcasts to the shape, or rarely not. Two of rank 1 must have one length."""
        earlier = [k for k, each in enumerate(self.arrays) if each.shape == tuple(shape)]
        if earlier and self.between(0, 1):
            return self.random.choice(earlier)
        if len(shape) <= 1:
            return self.stored(shape[: self.between(0, 1)])
        extents = [extent + 2 if self.rarely() else self.random.choice([extent, extent, 1]) for extent in shape]
        return self.stored(extents[self.between(0, len(shape)) :])

    def add(self, name: str, words: Sequence[int], compute: Callable[[], Any]) -> None:
        self.lines.append(" ".join(map(str, [name, self.latest, *words])))
        try:
            result = np.array(compute(), np.float64)
        except (ValueError, IndexError) as error:
            raise RefusedError from error
        self.arrays.append(result)
        self.latest = len(self.arrays) - 1

    def selection(self) -> tuple[list[int], tuple[Any, ...]]:
        parts: list[tuple[list[int], Any]] = []
        for extent in self.x.shape:
            if self.between(0, 7) == 0:
                parts.append(([2, 0, 0, 0], None))
            if self.between(0, 3) == 0:
                index = extent if self.rarely() else self.between(-extent, extent - 1)
                parts.append(([0, index, 0, 0], index))
                continue
            bounds = [self.random.choice([OMITTED, OMITTED, 1, -1, self.between(-22, 22)]) for _ in range(2)]
            step = self.random.choice([1, 1, 1, -1, 2, -3])
            parts.append(([1, *bounds, step], slice(*(None if each == OMITTED else each for each in bounds), step)))
        if self.between(0, 3) == 0:
            parts[: self.between(0, len(parts))] = [([3, 0, 0, 0], Ellipsis)]
        return [len(parts), *(word for words, _ in parts for word in words)], tuple(key for _, key in parts)

    def element_wise(self) -> None:
        x, other = self.x, self.broadcasting(self.x.shape)
        y, same = self.arrays[other], self.latest
        steps: list[tuple[str, list[int], Callable[[], Any]]] = [
            ("add", [other], lambda: x + y),
            ("maximum", [other], lambda: np.maximum(x, y)),
            ("where", [other, same], lambda: np.where(x > 0, y, x)),
            ("mod", [-4], lambda: np.mod(x, -4)),
        ]
        self.add(*self.random.choice(steps))

    def view(self) -> None:
        x, axis = self.x, self.axis()
        order = self.random.sample(range(x.ndim), x.ndim)
        shape = [self.random.choice([1, 2, self.extent_along(axis)]), -1][:: self.random.choice([1, -1])]
        wider = [2, *(3 if extent == 1 else extent for extent in x.shape)]
        size, parts = self.between(1, 3), self.between(1, 2)
        words, key = self.selection()
        steps: list[tuple[str, list[int], Callable[[], Any]]] = [
            *[("select", words, lambda: x[key])] * 4,
            ("reshape", counted(shape), lambda: x.reshape(shape)),
            ("transpose", [], lambda: np.swapaxes(x, -1, -2) if x.ndim > 1 else x),
            ("permute", counted(order), lambda: x.transpose(order)),
            ("broadcast_to", counted(wider), lambda: np.broadcast_to(x, wider)),
            ("expand_dims", [1, axis], lambda: np.expand_dims(x, axis)),
            ("squeeze", [0], lambda: np.squeeze(x)),
            ("windows", [size, 1, axis], lambda: sliding_window_view(x, size, axis)),
            ("split", [parts, 1, axis], lambda: np.split(x, parts, axis)[-1]),
        ]
        self.add(*self.random.choice(steps))

    def write(self) -> None:
        x = self.x.copy()
        words, key = self.selection()
        try:
            shape = x[key].shape
        except IndexError:
            shape = ()
        values = self.broadcasting(shape)

        def written() -> Array:
            x[key] = self.arrays[values]
            return x

        self.add(self.random.choice(["update", "write"]), [values, *words], written)

    def rearrange(self) -> None:
        x, axis, same = self.x, self.axis(), self.latest
        by, times, copies = self.between(-30, 30), self.between(0, 3), self.random.choice([1, 2, 17])
        before, after, mode = self.between(0, 6), self.between(1, 2), self.between(0, 3)

        def padded() -> Array:
            widths = [(0, 0)] * x.ndim
            widths[axis] = (before, after)
            return (
                np.pad(x, widths, constant_values=7)
                if mode == 3
                else np.pad(x, widths, ["edge", "wrap", "reflect"][mode])
            )

        steps: list[tuple[str, list[int], Callable[[], Any]]] = [
            ("rotate", [by, 1, axis], lambda: np.roll(x, -by, axis)),
            ("repeat", [times, 1, axis], lambda: np.repeat(x, times, axis)),
            ("concat", [copies, same, 1, axis], lambda: np.concatenate([x] * (copies + 1), axis)),
            ("stack", [same, 1, axis], lambda: np.stack([x, x], axis)),
            *[("pad", [3, before, after, mode, 1, axis], padded)] * 2,
        ]
        self.add(*self.random.choice(steps))

    def pick(self) -> None:
        x, axis = self.x, self.axis()
        extent, kind = self.extent_along(axis), self.between(0, 2)
        if extent == 0 or x.size == 0:
            return
        if kind == 0:
            mask = self.stored([extent])
            self.add("filter", [mask, 1, axis], lambda: np.compress(self.arrays[mask] > 0, x, axis))
            return
        shape = [self.between(1, 3) if k == axis % x.ndim else each for k, each in enumerate(x.shape)]
        indices = self.stored(shape if kind == 1 else shape[: self.between(1, 2)], 0, extent - 1)
        function = np.take_along_axis if kind == 1 else np.take
        self.add(
            "take_along" if kind == 1 else "take",
            [indices, 1, axis],
            lambda: function(x, self.arrays[indices].astype(int), axis),
        )

    def reduce(self, functions: dict[str, Callable[..., Any]] = EXACT_REDUCTIONS) -> None:
        x, source, name = self.x, self.latest, self.random.choice(list(functions))
        axes = [self.axis() for _ in range(1 if name.startswith("arg") else self.random.choice([1, 1, 2]))]
        keep = self.between(0, 1)
        # Reducing the only axis gives rank 0 in any case.
        options = {"axis": axes[0] if len(axes) == 1 else tuple(axes), "keepdims": bool(keep) and x.ndim > 1}
        self.add(name, [*counted(axes), keep], lambda: functions[name](x, **options))
        if keep and self.between(0, 1):
            self.add("add", [source], lambda: self.x + x)

    def along(self, functions: dict[str, Callable[..., Any]] = EXACT_ALONG) -> None:
        x, axis, name = self.x, self.axis(), self.random.choice(list(functions))
        self.add(name, [1, axis], lambda: functions[name](x, axis=axis))

    def build(self) -> Array | None:
        """Only the last step may round, so that no tie or comparison depends on that."""
        steps = [
            self.element_wise,
            self.view,
            self.view,
            self.write,
            self.rearrange,
            self.pick,
            self.reduce,
            self.along,
        ]
        try:
            for _ in range(self.between(1, 5)):
                if 0 < self.x.ndim < 7 and self.x.size < 20_000:
                    self.random.choice(steps)()
            if self.x.ndim > 0 and self.between(0, 2) == 0:
                self.reduce(ROUNDED_REDUCTIONS) if self.between(0, 1) else self.along(ROUNDED_ALONG)
        except RefusedError:
            self.lines.append(f"print {len(self.arrays)}")
            return None
        self.lines.append(f"print {self.latest}")
        return self.x


def agrees(expected: Array | None, answer: str) -> bool:
    if expected is None or answer.startswith("error: "):
        return expected is None and answer.startswith("error: ") and "a bug in" not in answer
    shape, values = answer.split(";")
    return shape == f"({', '.join(map(str, expected.shape))})" and bool(
        np.allclose([float(value) for value in values.split()], expected.ravel(), 1e-9, 1e-9, equal_nan=True)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interpreter")
    parser.add_argument("--programs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)  # of means of nothing

    programs = [Program(f"{options.seed} {number}") for number in range(options.programs)]
    expected = [program.build() for program in programs]
    text = "".join(line + "\n" for program in programs for line in program.lines)
    answers = subprocess.run([options.interpreter], input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
    failures = 0
    for program, wanted, answer in zip(programs, expected, answers.splitlines(), strict=True):
        if not agrees(wanted, answer):
            failures += 1
            verdict = "an error" if wanted is None else f"{wanted.shape}; {wanted.ravel()[:12]}"
            print(*(line[:120] for line in program.lines), f"NumPy: {verdict}", f"fusevec: {answer[:200]}\n", sep="\n")
    refused = sum(wanted is None for wanted in expected)
    print(f"{len(programs)} programs, of which NumPy refused {refused}; {failures} differ")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
