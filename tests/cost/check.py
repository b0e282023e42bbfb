#!/usr/bin/env python3
"""Prints the cost of each NAME.cu in a folder on sm_90, and fails if one is outside its limits. Needs no GPU."""

import argparse
import dataclasses
import fnmatch
import operator
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import Cost, measure
from sass import Compiler

COLUMNS = [field.name for field in dataclasses.fields(Cost)]
RELATIONS = {"<=": operator.le, ">=": operator.ge}


@dataclasses.dataclass(frozen=True)
class Limit:
    kernels: str  # a pattern of names
    column: str
    relation: str
    bound: float


def read_limits(path: Path) -> list[Limit]:
    limits = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        words = line.partition("#")[0].split()
        for word in words[1:]:
            rule = re.fullmatch(rf"({'|'.join(COLUMNS)})(<=|>=)(\d+(?:\.\d+)?)", word)
            if rule is None:
                sys.exit(f"{path}:{number}: '{word}' is no limit; write one as resident>=2048")
            limits.append(Limit(words[0], rule[1], rule[2], float(rule[3])))
    return limits


def violations(costs: dict[str, Cost], limits: list[Limit]) -> list[str]:
    return [
        f"{name}: {limit.column} is {getattr(costs[name], limit.column)}, and must be {limit.relation} {limit.bound:g}"
        for limit in limits
        for name in fnmatch.filter(costs, limit.kernels)
        if not RELATIONS[limit.relation](getattr(costs[name], limit.column), limit.bound)
    ]


def unmatched(names: list[str], limits: list[Limit]) -> list[str]:
    """A limit that names no kernel holds nothing, and a kernel with no limit of its own can slow down unseen."""
    patterns = {limit.kernels for limit in limits} - {"*"}
    covered = {name for pattern in patterns for name in fnmatch.filter(names, pattern)}
    stale = [f"{pattern}: no kernel has this name" for pattern in patterns if not fnmatch.filter(names, pattern)]
    return sorted(stale) + [f"{name}: it has no limits" for name in names if name not in covered]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="as write_kernels leaves it")
    parser.add_argument("--nvrtc", type=Path, required=True, help="the library")
    parser.add_argument("--nvdisasm", type=Path, required=True, help="the program")
    parser.add_argument("--limits", type=Path, default=Path(__file__).with_name("limits.txt"))
    return parser


def compiler_for(options: argparse.Namespace) -> Compiler:
    return Compiler(options.nvrtc, options.nvdisasm, options.folder / "listings")


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="PATTERN", help="of the kernels' names")
    options = parser.parse_args()
    compiler, limits = compiler_for(options), read_limits(options.limits)
    sources = {path.stem: path.read_text() for path in sorted(options.folder.glob("*.cu"))}
    chosen = [name for name in sources if any(fnmatch.fnmatch(name, pattern) for pattern in options.only)]
    if not chosen:
        sys.exit(f"{options.folder} has no kernel named {' or '.join(options.only)}")

    distinct = list({sources[name] for name in chosen})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        binaries = dict(zip(distinct, pool.map(compiler.build, distinct)))
    costs = {name: measure(sources[name], binaries[sources[name]]) for name in chosen}

    print(f"{'kernel':<20}", *COLUMNS)
    for name, cost in costs.items():
        print(f"{name:<20}", *(f"{getattr(cost, column):>{len(column)}}" for column in COLUMNS))
    failures = violations(costs, limits) + unmatched(list(sources), limits)
    for failure in failures:
        print("FAIL", failure)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
