#!/usr/bin/env python3
"""Plants regressions in the kernels of a folder, and fails unless the cost check finds each of them."""

import sys
from dataclasses import dataclass

from check import compiler_for, make_parser, read_limits, violations
from measure import measure


@dataclass(frozen=True)
class Regression:
    description: str
    kernel: str
    old: str
    new: str
    column: str  # that must go out of its limits


REGRESSIONS = (
    Regression("loads by element", "triad.0", "load<Edge, true>", "load<Edge, false>", "load_width"),
    Regression("stores by element", "scan.0", "store_result<Edge>", "store_result<true>", "store_width"),
    Regression(
        "a pack's loop stays rolled",
        "stencil.0",
        "    step(I);\n    unrolled<End, I + 1>(step);",
        "#pragma unroll 1\n    for (int i = I; i < End; ++i) step(i);",
        "local_bytes",
    ),
    Regression("a call reports each fault", "gather_sum.0", "suspect |= ", "report(faults, 1, first, j), ", "calls"),
    Regression("a larger tile", "filter.0", "int tile_bytes = ", "int tile_bytes = 1", "resident"),
    Regression("rounding in software", "bfloat16_triad.0", "__CUDA_ARCH__ >= 800", "0", "instructions"),
)


def main() -> int:
    options = make_parser(__doc__).parse_args()
    compiler, limits = compiler_for(options), read_limits(options.limits)
    missed = 0
    for regression in REGRESSIONS:
        source = (options.folder / f"{regression.kernel}.cu").read_text()
        if regression.old not in source:
            sys.exit(f"{regression.kernel} no longer has {regression.old!r}: plant this regression another way")
        source = source.replace(regression.old, regression.new)
        failures = violations({regression.kernel: measure(source, compiler.build(source))}, limits)
        found = [failure for failure in failures if f": {regression.column} is" in failure]
        print(f"{regression.description}: {found[0] if found else 'NOT FOUND'}")
        missed += not found
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
